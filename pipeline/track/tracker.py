"""All the lines on screen: start a track for each new one, and hand over those that end."""

import math
from collections.abc import Callable
from statistics import median

import numpy as np

from pipeline.detect import Polygon, size_of
from pipeline.errors import UnreadableError
from pipeline.integrate.mosaic import Piece
from pipeline.sample.keyframes import Keyframe
from pipeline.stitch import CLOCK_ROW, STOPPED
from pipeline.track.crawl import Crawl, is_crawl
from pipeline.track.ends import completed, joined
from pipeline.track.line import Track
from pipeline.track.places import Meeting, Places
from pipeline.track.template import Verdict

Finished = Track | tuple[Crawl, Piece]

WITHIN = 0.65
"""An outline lies within others if they cover this share of it."""
LONGER = 0.7
"""Line heights. An outline that much longer than a track holds more letters than it does."""
TALLER = 1.7
"""An outline this many times as high as a track holds other text, not more of the same."""
MOST_LINES = 2000
"""On screen at once. A page of a newspaper has fewer."""
TYPING = 1.0
"""Seconds. A line that grows within this time of its last growth is still being written."""
TICK = 1.25
"""Seconds. A clock that changes this often is running."""


class Tracker:
    """For each keyframe: `follow`, `admit` each line that `is_new`, and take what is `finished`."""

    def __init__(self, is_clock: Callable[[Track], bool]) -> None:
        self._is_clock = is_clock
        self._tracks: list[Track] = []
        self._crawls: list[Crawl] = []
        self._pieces: list[Finished] = []
        self._places = Places[Track | Crawl]()
        self._time, self._height = 0.0, 0

    @property
    def known(self) -> list[Polygon]:
        """Where there is text that needs no detecting."""
        shown = [(line, polygon) for line, polygon in self._places if line.end > self._time]
        rolling = [
            (line, polygon)
            for line, polygon in shown
            if isinstance(line, Track) and line.course.rolls
        ]
        return [polygon for _, polygon in shown] + [self._way_in(*each) for each in rolling[-3:]]

    def crawling_since(self) -> float:
        """When the oldest unfinished item of any crawl came into view."""
        return min((crawl.unread_since() for crawl in self._crawls), default=math.inf)

    def follow(self, keyframe: Keyframe) -> None:
        self._time, self._places = keyframe.picture.time, Places()
        self._height = keyframe.picture.size[1]
        for track in self._tracks:
            if track.end == math.inf:
                track.follow(keyframe)
                self._mind_the_clock(track, keyframe)
            self._places.put(track, track.polygon(self._time))
        for crawl in self._crawls:
            self._pieces += ((crawl, piece) for piece in crawl.follow(keyframe.picture))
            self._places.put(crawl, crawl.polygon())
        self._crawls = [crawl for crawl in self._crawls if crawl.end > self._time]

    def is_new(self, polygon: Polygon) -> bool:
        """Whether an outline holds letters that no track does."""
        length, height = size_of(polygon)
        live = [
            meeting
            for meeting in self._places.under(polygon)
            if meeting.line.end > self._time and not _is_emblem(meeting.polygon, height)
        ]
        if sum(meeting.of_outline for meeting in live) > 0.9:
            return False
        if spanned := sum(size_of(m.polygon)[0] for m in live if m.of_line > WITHIN):
            return length > spanned + LONGER * height
        return sum(meeting.of_outline for meeting in live) < WITHIN

    def admit(self, polygon: Polygon, keyframe: Keyframe) -> None:
        polygon = completed(polygon, keyframe.picture)
        pieces = [m.polygon for m in self._places.under(polygon) if self._is_piece(m)]
        polygon = joined(polygon, pieces)
        track = Track(polygon, keyframe.picture)
        began = track.begin(keyframe, self._roll())
        if not began or any(crawl.carries(track) for crawl in self._crawls):
            return
        if is_crawl(track) and track.keeps_going(keyframe):
            self._crawls.append(crawl := Crawl(track, keyframe.picture))
            self._places.put(crawl, crawl.polygon())
        elif not _half_in_view(track, keyframe):
            for meeting in self._places.under(polygon):
                if isinstance(meeting.line, Track) and _is_part(meeting.line, meeting, track):
                    self._supersede(meeting.line, track)
            self._tracks.append(track)
            self._places.put(track, polygon)
        if len(self._tracks) > MOST_LINES:
            raise UnreadableError(
                f"more than {MOST_LINES:,} lines are on screen at {self._time:.1f} s; "
                "read a part of the frame with --region"
            )

    def end_lines(self, time: float) -> None:
        for track in self._tracks:
            track.end = min(track.end, time)
        self._time = max(self._time, time)

    def end_crawls(self, time: float) -> None:
        for crawl in self._crawls:
            self._pieces += ((crawl, piece) for piece in crawl.finish(time))
        self._crawls = []

    def finished(self) -> list[Finished]:
        ended = [track for track in self._tracks if track.end <= self._time]
        self._tracks = [track for track in self._tracks if track.end > self._time]
        pieces, self._pieces = self._pieces, []
        return [*ended, *pieces]

    def _roll(self) -> complex:
        """The velocity of the lines that are rolling, or 0."""
        rolling = [line for line in self._tracks if line.course.rolls and line.end > self._time]
        return 1j * median(line.trajectory.velocity.imag for line in rolling) if rolling else 0

    def _is_piece(self, meeting: Meeting[Track | Crawl]) -> bool:
        """Whether it is a still line, itself new, that reaches out of a new outline."""
        line = meeting.line
        still = isinstance(line, Track) and not line.trajectory.moves and line.end == math.inf
        return still and meeting.of_line <= WITHIN and self._time - line.start < TYPING

    def _way_in(self, track: Track, polygon: Polygon) -> Polygon:
        """The strip of the frame's edge by which a roll enters. Lines there are not yet whole."""
        edge = self._height if track.trajectory.velocity.imag < 0 else 0
        reach = np.array([-1, -1, 1, 1]) * track.trajectory.height
        return np.column_stack([polygon[:, 0] + reach[[0, 2, 2, 0]], edge + reach]).astype(
            np.float32
        )

    def _mind_the_clock(self, track: Track, keyframe: Keyframe) -> None:
        time = keyframe.picture.time
        if track.last_tick is None:
            edited = track.ending in (Verdict.EDITED, Verdict.GROWN)
            if edited and track.end - track.start < TICK and self._is_clock(track):
                track.keep_ticking(keyframe)
        elif time - track.last_tick > STOPPED:
            track.end = min(track.end, track.last_tick)
        elif time // CLOCK_ROW > (track.start + TICK) // CLOCK_ROW:
            track.end = min(track.end, time // CLOCK_ROW * CLOCK_ROW)

    def _supersede(self, part: Track, whole: Track) -> None:
        """A longer line takes the place of a part of it, and its start if that was only a stage."""
        end = min(part.end, whole.since)
        if end - part.since < TYPING:
            whole.start = min(whole.start, part.start)
            self._tracks.remove(part)
            self._places.remove(part)
        else:
            part.end = end


def _is_emblem(polygon: Polygon, height: float) -> bool:
    """Whether an outline is so large that a line of that height is not its text."""
    length, own_height = size_of(polygon)
    return own_height > (2.5 if length < TALLER * own_height else 3.5) * height


def _is_part(track: Track, meeting: Meeting[Track | Crawl], whole: Track) -> bool:
    return (
        track.ending in (Verdict.SAME, Verdict.GROWN)
        and track.last_tick is None
        and meeting.of_line > WITHIN
        and whole.trajectory.height < TALLER * size_of(meeting.polygon)[1]
    )


def _half_in_view(track: Track, keyframe: Keyframe) -> bool:
    """Whether a line is crossing the frame's top or bottom, and so has no whole letter to show."""
    trajectory, rows = track.trajectory, track.polygon(keyframe.picture.time)[:, 1]
    at_edge = rows.min() < 0.1 * trajectory.height or (
        rows.max() > keyframe.picture.size[1] - 0.1 * trajectory.height
    )
    return bool(at_edge and np.abs(trajectory.velocity.imag) > 0.5 * trajectory.height)
