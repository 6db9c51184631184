"""Keyframes, each with the seconds of video around it."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2

from pipeline.decode import Frame
from pipeline.detect import Image

LOOK_BACK = 1.5
"""Seconds. A line that is noticed this late still gets its true start."""
LOOK_AHEAD = 0.4
"""Seconds. Enough to see past a flash, and to tell how a new line moves."""
MOST_PICTURES = 64
"""Bounds memory where every frame of a fast video is decoded."""

LUMA = 0
"""A channel number; U and V are 1 and 2."""


class Picture:
    """A frame and its halvings, each made once."""

    __slots__ = ("_levels", "frame", "time")

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.time = frame.time
        self._levels: dict[tuple[int, int], Image] = {}

    @property
    def size(self) -> tuple[int, int]:
        height, width = self.frame.luma.shape
        return width, height

    def level(self, halvings: int, channel: int = LUMA) -> Image:
        """One channel at `2 ** -halvings` of the frame's size."""
        if (found := self._levels.get((halvings, channel))) is None:
            found = self._levels[halvings, channel] = self._make(halvings, channel)
        return found

    def _make(self, halvings: int, channel: int) -> Image:
        if channel == LUMA and halvings == 0:
            return self.frame.luma
        if channel != LUMA and halvings <= 1:
            plane = self.frame.chroma[channel - 1]
            return plane if halvings else cv2.resize(plane, self.size)
        larger = self.level(halvings - 1, channel)
        height, width = (max(1, side // 2) for side in larger.shape)
        even = larger[: 2 * height, : 2 * width]
        return cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)


def changeover(earlier: Picture, later: Picture) -> float:
    """The likeliest time of a change between two pictures; exact if none was skipped."""
    return (min(earlier.time + earlier.frame.duration, later.time) + later.time) / 2


@dataclass(frozen=True, slots=True)
class Keyframe:
    picture: Picture
    before: list[Picture]
    after: list[Picture]
    """Both in time order."""

    @property
    def neighbours(self) -> list[Picture]:
        return self.apart(0)

    def apart(self, seconds: float) -> list[Picture]:
        """The next picture and the last that are so far away, or else as far as any is."""
        return [
            next((each for each in side if abs(each.time - self.picture.time) >= seconds), side[-1])
            for side in (self.after, self.before[::-1])
            if side
        ]


def keyframes(frames: Iterable[Frame], interval: float) -> Iterator[Keyframe]:
    """As few frames as leave no gap longer than `interval`; the first and last are among them."""
    before: deque[Picture] = deque(maxlen=MOST_PICTURES)
    after: deque[Picture] = deque()
    due = -1.0

    def advance() -> Iterator[Keyframe]:
        nonlocal due
        picture = after.popleft()
        if not after or after[0].time > due:
            due = picture.time + interval
            yield Keyframe(picture, list(before), list(after))
        before.append(picture)
        while len(before) > 2 and before[1].time < picture.time - LOOK_BACK:
            before.popleft()

    for frame in frames:
        after.append(Picture(frame))
        while len(after) > 2 and after[-1].time - after[0].time >= LOOK_AHEAD:
            yield from advance()
    while after:
        yield from advance()
