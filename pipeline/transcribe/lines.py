"""The row of a tracked line: its text, times, place, path and kind."""

import cmath
import math

import cv2

from pipeline.detect import Polygon, turned
from pipeline.masks import text_colour
from pipeline.pictures import line_picture
from pipeline.recognise import Transcript
from pipeline.rows import Kind, Row, Waypoint
from pipeline.sample.keyframes import LUMA
from pipeline.track.line import Track

TILT = 0.05
"""Radians. Captions are level; a line that leans more was filmed."""
FLEETING = 0.25
"""Seconds. A line that is gone sooner is kept only if it reads this surely."""
SURE = 0.9
STIR = 0.3
"""Line heights. A caption that never strays further from its rest needs no path."""


def row_of(track: Track, transcript: Transcript) -> Row | None:
    """None if the track turns out not to be text."""
    fleeting = track.end - track.start < FLEETING and transcript.confidence < SURE
    if not transcript.is_text or fleeting:
        return None
    kind, time = kind_of(track), track.views.best_time
    slides = kind == "caption" and track.trajectory.moves and track.trajectory.only_slides()
    if slides:
        time = (track.start + track.end) / 2  # where it came to rest
    path = _path(track, time)
    if slides and max(math.hypot(dx, dy) for _, dx, dy in path) < STIR * track.trajectory.height:
        path = ()
    polygon, portrait = track.to_display(track.polygon(time)), track.views.portrait()
    if transcript.flipped:
        polygon, portrait = turned(polygon), cv2.rotate(portrait, cv2.ROTATE_180)
    return Row(
        text=transcript.text,
        raw_text=transcript.raw_text,
        confidence=transcript.confidence,
        words=transcript.words,
        start=max(0.0, track.start),
        end=track.end,
        best_time=time,
        polygon=points_of(polygon),
        path=path,
        kind=kind,
        role="other" if track.last_tick is None else "clock",
        colour=text_colour(portrait),
        picture=line_picture(portrait),
    )


def points_of(polygon: Polygon) -> tuple[tuple[float, float], ...]:
    return tuple((round(x, 1), round(y, 1)) for x, y in polygon.tolist())


def kind_of(track: Track) -> Kind:
    trajectory = track.trajectory
    askew = len(track.patch.outline) > 4 or abs(cmath.phase(trajectory.origin.pose.step)) > TILT
    if askew or track.course.on_moving_ground:
        return "scene"
    if trajectory.moves:
        return "caption" if track.course.scrolls() or trajectory.only_slides() else "scene"
    return (
        "scene" if track.patch.channel == LUMA and track.views.finish.surely_filmed else "caption"
    )


def _path(track: Track, best_time: float) -> tuple[Waypoint, ...]:
    trajectory = track.trajectory
    if not trajectory.moves:
        return ()
    times = [max(0.0, track.start), track.end]
    if not track.course.scrolls():
        times[1:1] = [time for time in trajectory.turning_times() if times[0] < time < track.end]
    centres = [trajectory.expected(time).centre for time in (best_time, *times)]
    points = track.to_display([(centre.real, centre.imag) for centre in centres])
    return tuple(
        Waypoint(time, *shift)
        for time, shift in zip(times, points_of(points[1:] - points[0]), strict=True)
    )
