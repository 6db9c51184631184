"""A crawl: a band in which text moves along its own line, and may be wider than the frame."""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from pipeline.detect import Image, Polygon
from pipeline.integrate.mosaic import Mosaic, Piece
from pipeline.sample.keyframes import Picture
from pipeline.track.line import Track
from pipeline.track.patch import strokes

SLOWEST = 0.7
"""Line heights a second. Slower text is an ordinary track, like a drifting watermark."""
LEAST_STEP = 0.75
"""Line heights. Over a shorter step, a letter passes for its neighbour, and the errors add up."""
SPEED_CHANGE, STUTTER = 0.25, 3.0
"""The fraction by which a step may differ from the last: as a rule, and where frames were lost."""
AGREEMENT = 0.55
"""Correlation with the last step, once shifted, that marks columns as crawling."""
STILL = 0.7
"""The same, not shifted, that marks them as part of a label."""
FAINT = 0.06
"""Of the text's mean energy. Columns with less are blank."""
MEMORY = 4096
"""Steps. Twenty minutes of them outlast any item."""


class Step(NamedTuple):
    time: float
    travelled: float


def is_crawl(track: Track) -> bool:
    trajectory = track.trajectory
    return (
        trajectory.origin.pose.step.imag == 0
        and abs(trajectory.velocity.real) > SLOWEST * trajectory.height
        and trajectory.scrolls()
        and not track.course.on_moving_ground
    )


class Crawl:
    """Works on a mirror image if need be, so that text always enters at the right.

    A `place` is a column of the mosaic: a column of the band, plus the distance travelled.
    """

    def __init__(self, seed: Track, picture: Picture) -> None:
        polygon, velocity = seed.polygon(picture.time), seed.trajectory.velocity.real
        self.scale = abs(seed.trajectory.origin.pose.step)
        self._halvings, self._channel = round(math.log2(self.scale)), seed.patch.channel
        (left, top), (right, bottom) = polygon.min(axis=0), polygon.max(axis=0)
        self._rows = slice(max(0, round(top / self.scale)), round(bottom / self.scale))
        self.mirrored, self.speed = velocity > 0, abs(velocity) / self.scale
        self.to_display, self._picture = picture.frame.to_display, picture
        self._last = self._strokes(picture)
        self._width, self.height = self._last.shape
        self._exit, self._entry = sorted(self._column(x / self.scale) for x in (left, right))
        self._exit, self._entry = max(0, self._exit), min(self._width, self._entry)
        self._moving = np.zeros(self._width, bool)
        self._moving[int(self._exit) : int(self._entry)] = True
        self._energy = float(np.square(self._last[self._moving]).sum(axis=1).mean())
        self._steps = deque([Step(picture.time, 0)], MEMORY)
        self._mosaic = Mosaic(self.height, self.scale)
        self.start, self.end = seed.start, math.inf

    def polygon(self) -> Polygon:
        """The part of the band in which text has been seen to move."""
        return self._box(self._exit - self.height, self._entry + self.height)

    def carries(self, track: Track) -> bool:
        """Whether a new line is only more of this crawl."""
        row = track.trajectory.origin.pose.centre.imag / self.scale
        speed = track.trajectory.velocity.real / self.scale * (1 if self.mirrored else -1)
        return self._rows.start < row < self._rows.stop and speed > self.speed / 2

    def follow(self, picture: Picture) -> Iterator[Piece]:
        """Take one step, and give the pieces of the mosaic that are complete."""
        last = self._steps[-1]
        expected = self.speed * (picture.time - last.time)
        if expected < LEAST_STEP * self.height:
            return
        now = self._strokes(picture)
        for leeway in (SPEED_CHANGE * expected, STUTTER * expected):
            shift = self._shift(now, expected, 2 + leeway)
            moving = self._crawling(now, shift)
            if moving.sum() > self._moving.sum() / 2:
                break
        if not moving.any():
            yield from self.finish((last.time + picture.time) / 2)
            return
        band = self._band(self._picture, max(0, self._halvings - 1))
        clear = slice(max(0, int(self._exit + self.height / 2)), int(self._entry))
        self._mosaic.add(band, last.travelled, moving, clear)
        columns = np.flatnonzero(moving)
        self._exit = min(self._exit, columns[0] - shift)
        self._entry = max(self._entry, float(columns[-1]))
        self._moving = np.roll(moving, -round(shift))
        self.speed *= float(np.clip(shift / expected, 1 - SPEED_CHANGE, 1 + SPEED_CHANGE)) ** 0.25
        self._steps.append(Step(picture.time, last.travelled + shift))
        self._picture, self._last = picture, now
        yield from self._mosaic.take(before=last.travelled + self._exit)

    def finish(self, time: float) -> Iterator[Piece]:
        self.end = time
        return self._mosaic.take(before=math.inf)

    def unread_since(self) -> float:
        """When the oldest text that is still in the mosaic came into view."""
        return self.entered(self._mosaic.first_ink())

    def entered(self, place: float) -> float:
        return max(self.start, self._when(place - self._entry))

    def left(self, place: float) -> float:
        return min(self.end, self._when(place - self._exit))

    def span_at(self, first: float, last: float, time: float) -> Polygon:
        """Where a stretch of the mosaic is in the frame at a time."""
        times, travelled = self._course()
        shift = float(np.interp(time, times, travelled))
        return self._box(first - shift, last - shift)

    def _when(self, distance: float) -> float:
        times, travelled = self._course()
        return float(np.interp(distance, travelled, times))

    def _course(self) -> Image:
        """Times and distances, carried on for an hour at each end."""
        hour = np.array([3600, 3600 * self.speed])
        return np.array([self._steps[0] - hour, *self._steps, self._steps[-1] + hour]).T

    def _box(self, first: float, last: float) -> Polygon:
        left, right = sorted((self._column(first), self._column(last)))
        top, bottom = self._rows.start, self._rows.start + self.height
        corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
        return np.array(corners, np.float32) * np.float32(self.scale)

    def _column(self, x: float) -> float:
        return self._width - x if self.mirrored else x

    def _band(self, picture: Picture, halvings: int) -> Image:
        zoom = 1 << (self._halvings - halvings)
        band = picture.level(halvings, self._channel)[
            self._rows.start * zoom : self._rows.stop * zoom
        ]
        return cv2.flip(band, 1) if self.mirrored else band

    def _strokes(self, picture: Picture) -> Image:
        """A row for each column, so that a shifted band is one stretch of memory."""
        band = self._band(picture, self._halvings)
        detail = strokes(band, len(band))
        # The band's own edges look the same at any shift, so they must not count as a match.
        return cv2.transpose(detail - cv2.blur(detail, (2 * len(band), 1)))

    def _shift(self, now: Image, expected: float, reach: float) -> float:
        text = self._last * self._moving[:, None]
        shifts = range(max(0, int(expected - reach)), int(expected + reach) + 2)
        scores = [float(np.vdot(text[shift:], now[: len(text[shift:])])) for shift in shifts]
        best = int(np.argmax(scores))
        if not 0 < best < len(scores) - 1:
            return expected
        before, peak, after = scores[best - 1 : best + 2]
        return shifts[best] + (after - before) / (2 * (2 * peak - before - after) + 1e-6)

    def _crawling(self, now: Image, shift: float) -> Image:
        """Which columns of the last step's band moved by `shift`."""
        back = np.array([[1, 0, 0], [0, 1, shift]], float)
        moved = cv2.warpAffine(now, back, now.shape[::-1])

        def alike(first: Image, second: Image) -> Image:
            products: Image = np.einsum("ij,ij->i", first, second)
            return cv2.blur(products, (1, self.height)).ravel()

        shared, own = alike(self._last, moved), alike(self._last, self._last)
        stayed = alike(self._last, now)
        still = stayed > STILL * (own + alike(now, now)) / 2
        agree = (
            (shared > AGREEMENT * (own + alike(moved, moved)) / 2)
            & (shared > stayed)
            & ~(still | np.roll(still, round(shift)))  # where it came from, and where it went
            & (shared > FAINT * self._energy)
        )
        # In a line that stands still, one letter here and there matches another by chance.
        runs = cv2.morphologyEx(agree.view(np.uint8), cv2.MORPH_OPEN, np.ones((self.height | 1, 1)))
        return np.asarray(runs.ravel() > 0)
