"""Where a line sits in the frame, and how it moves."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from pipeline.motion import Motion, motion_of
from pipeline.rows import Point, Row


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """A row with its measurements, in displayed pixels."""

    row: Row
    left: float
    top: float
    right: float
    bottom: float
    height: float
    """Across the line, whatever its angle."""
    length: float
    angle: float
    """Radians from level."""
    motion: Motion
    frame_width: int
    frame_height: int

    @classmethod
    def of(cls, row: Row, frame_width: int, frame_height: int) -> Self:
        points = row.polygon
        xs, ys = zip(*points, strict=True)
        upper = points[: len(points) // 2]
        height = (math.dist(points[0], points[-1]) + math.dist(upper[-1], points[len(upper)])) / 2
        height = max(height, 1.0)
        return cls(
            row=row,
            left=min(xs),
            top=min(ys),
            right=max(xs),
            bottom=max(ys),
            height=height,
            length=sum(math.dist(*side) for side in pairwise(upper)),
            angle=math.atan2(upper[-1][1] - upper[0][1], upper[-1][0] - upper[0][0]),
            motion=motion_of(row, height),
            frame_width=frame_width,
            frame_height=frame_height,
        )

    @property
    def text(self) -> str:
        return self.row.text or ""

    @property
    def duration(self) -> float:
        return self.row.end - self.row.start

    @property
    def x(self) -> float:
        """The centre, as a fraction of the frame's width."""
        return (self.left + self.right) / 2 / self.frame_width

    @property
    def y(self) -> float:
        """The centre, as a fraction of the frame's height."""
        return (self.top + self.bottom) / 2 / self.frame_height

    def reading_order(self) -> tuple[float, float, float, float, str]:
        return self.row.start, self.top, self.left, self.row.end, self.text

    def offset_at(self, time: float) -> Point:
        """How far the line is from its polygon then."""
        path = self.row.path
        if not path:
            return 0.0, 0.0
        index = bisect_left(path, time, key=lambda point: point.time)
        before, after = path[max(index - 1, 0)], path[min(index, len(path) - 1)]
        share = (time - before.time) / (after.time - before.time) if after.time > before.time else 0
        return (
            before.dx + share * (after.dx - before.dx),
            before.dy + share * (after.dy - before.dy),
        )
