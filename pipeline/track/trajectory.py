"""Where a line has been, and so where it will be."""

from bisect import bisect_left
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from pipeline.motion import SLOWEST_MOTION
from pipeline.track.patch import Patch, Pose

MOVED = 0.12
"""Line heights. A line that strays less only jitters, as film and tape do."""
JITTER = 1.0
"""Pixels. A smaller step says nothing of where the next will go."""
RESTING, IN_PLACE = 0.25, 0.3
"""A line is at rest if in so many seconds it moves less than so many pixels of its patch."""
WOBBLE = 0.06
"""Line heights. A drawn scroll keeps this close to a straight, even course; a camera does not."""
STRETCH = 0.02
"""Nor does a scroll turn or grow by more than this fraction."""
LEAP = 0.5
"""Seconds. To look further ahead than this, the speed is taken over as long a time."""
LONGEST_SLIDE = 3.0
"""Seconds, in and out together. What travels for longer and then stops is a vehicle or a camera."""
MOST_FIXES = 512
"""Older fixes are thinned, so that memory does not grow with a line's life."""


class Fix(NamedTuple):
    time: float
    pose: Pose

    def carried(self, velocity: complex, time: float) -> Pose:
        return self.pose._replace(centre=self.pose.centre + velocity * (time - self.time))


class Trajectory:
    def __init__(self, patch: Patch, origin: Fix) -> None:
        self._patch, self.origin = patch, origin
        self.fixes = [origin]
        self.height = patch.line_height * abs(origin.pose.step)
        """The line's, in the frame's pixels."""
        self.moves = False

    def add(self, fix: Fix) -> bool:
        """False if there is a fix at that time already."""
        place = self._place(fix.time)
        if place < len(self.fixes) and self.fixes[place].time == fix.time:
            return False
        self.fixes.insert(place, fix)
        self.moves |= self.strays(fix.pose)
        if len(self.fixes) > MOST_FIXES:
            del self.fixes[1 : MOST_FIXES // 2 : 2]
        return True

    def strays(self, pose: Pose) -> bool:
        return abs(pose.centre - self.origin.pose.centre) > MOVED * self.height

    def is_at_rest(self, pose: Pose, time: float) -> bool:
        """Whether a line that has moved is now just where it was a moment ago."""
        earlier = self.fixes[max(0, self._place(time - RESTING) - 1)]
        return time - earlier.time >= RESTING and _same_place(earlier.pose, pose)

    def only_slides(self) -> bool:
        """Whether it moves briefly and otherwise stands still, as a caption that slides in does."""
        rest = travel = 0.0
        for one, two in pairwise(self.fixes):
            seconds, way = two.time - one.time, abs(two.pose.centre - one.pose.centre)
            rest += seconds * _same_place(one.pose, two.pose)
            travel += seconds * (way > SLOWEST_MOTION * self.height * seconds)
        return rest > (self.fixes[-1].time - self.fixes[0].time) / 2 and travel < LONGEST_SLIDE

    def turning_times(self) -> list[float]:
        """The times of the fixes, less those in the middle of a rest."""
        fixes = self.fixes
        resting = [False, *(one.pose == two.pose for one, two in pairwise(fixes)), False]
        return [f.time for f, both in zip(fixes, pairwise(resting), strict=True) if not all(both)]

    def _place(self, time: float) -> int:
        return bisect_left(self.fixes, time, key=lambda fix: fix.time)

    def around(self, time: float) -> list[Fix]:
        """The fixes on either side of a time, or the two at the nearer end; the nearer first."""
        later = min(max(1, self._place(time)), len(self.fixes) - 1)
        return sorted(self.fixes[later - 1 : later + 1], key=lambda fix: abs(fix.time - time))

    def expected(self, time: float) -> Pose:
        """Carried on from the nearer end, or from between the fixes on either side."""
        fixes = self.fixes
        if len(fixes) == 1:
            return fixes[0].pose
        near, far = self.around(time)
        if self.moves and (leap := time - fixes[-1].time) > LEAP:
            far = fixes[min(self._place(near.time - leap), len(fixes) - 2)]
        if not self.moves and abs(near.pose.centre - far.pose.centre) < JITTER:
            return near.pose
        onwards = (time - near.time) / (near.time - far.time)
        return near.pose._replace(
            centre=near.pose.centre + onwards * (near.pose.centre - far.pose.centre)
        )

    @property
    def velocity(self) -> complex:
        """Pixels a second, over its whole life."""
        first, last = self.fixes[0], self.fixes[-1]
        if not self.moves:
            return 0
        return (last.pose.centre - first.pose.centre) / (last.time - first.time)

    def scrolls(self) -> bool:
        """Whether it moves as a drawn overlay does: straight along one axis, at one speed."""
        velocity, first = self.velocity, self.fixes[0]
        drift, speed = sorted((abs(velocity.real), abs(velocity.imag)))
        if not self.moves or drift > WOBBLE * speed:
            return False
        strays = [
            abs(pose.centre - first.pose.centre - velocity * (time - first.time))
            for time, pose in self.fixes
        ]
        stretches = [abs(pose.step / first.pose.step - 1) for _, pose in self.fixes]
        # A scroll is drawn at whole pixels, and its frames may be repeated or a field apart.
        allowed = WOBBLE * self.height + 0.5 + 0.02 * speed
        short = 0.5 / self._patch.width  # half a pixel, which is much to a short line
        return bool(median(strays) < allowed and median(stretches) < STRETCH + short)

    def time_outside(self, fix: Fix, size: tuple[int, int], direction: int) -> float:
        """When, going on (1) or back (-1) from a fix at its speed, the letters are out of sight."""
        polygon, velocity = self._patch.polygon(fix.pose), direction * self.velocity
        low, high = polygon.min(axis=0), polygon.max(axis=0)
        waits = [
            ((side - low[axis]) if speed > 0 else -high[axis]) / speed
            for axis, (side, speed) in enumerate(
                zip(size, (velocity.real, velocity.imag), strict=True)
            )
            if speed
        ]
        return fix.time + direction * max(0.0, float(min(waits, default=0)))


def _same_place(first: Pose, second: Pose) -> bool:
    return abs(first.centre - second.centre) < IN_PLACE * abs(first.step)
