"""Where a line is at a given time, and how it moves."""

import math
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pipeline.rows import Row

Motion = Literal["still", "crawl", "roll", "drift"]

SLOWEST_MOTION = 0.2  # text heights a second; below it, a path is a tracker's jitter
SHORTEST_TRAVEL = 1.5  # text heights; less is a wobble
STRAIGHTNESS = 6  # a crawl or a roll goes this many times further along its axis than across it


def polygon_at(row: Row, time: float) -> NDArray[np.float32]:
    """The line's outline in displayed pixels, moved along its path."""
    polygon = np.array(row.polygon, np.float32)
    if row.path:
        times, across, down = zip(*row.path, strict=True)
        polygon += (np.interp(time, times, across), np.interp(time, times, down))
    return polygon


def velocity_of(row: Row) -> NDArray[np.float64]:
    """Pixels a second, across and down, over the longest leg of its path."""
    before, after = max(pairwise(row.path), key=lambda leg: leg[1].time - leg[0].time)
    return np.asarray(np.subtract(after[1:], before[1:]) / (after.time - before.time))


def motion_of(row: Row, height: float) -> Motion:
    """What the line does for most of its time, so that one that slides in and rests is still."""
    moving = sum(
        after.time - before.time
        for before, after in pairwise(row.path)
        if math.dist(before[1:], after[1:]) > SLOWEST_MOTION * height * (after.time - before.time)
    )
    if moving <= (row.end - row.start) / 2:
        return "still"
    _, dxs, dys = zip(*row.path, strict=True)
    across, down = max(dxs) - min(dxs), max(dys) - min(dys)
    if max(across, down) < SHORTEST_TRAVEL * height:
        return "still"
    if across > STRAIGHTNESS * down:
        return "crawl"
    return "roll" if down > STRAIGHTNESS * across else "drift"
