"""How a line moves, and so where to look for it: above all, in rolling credits."""

from collections.abc import Sequence

from pipeline.sample.keyframes import Keyframe, Picture
from pipeline.track.ground import carries_ground
from pipeline.track.lookout import Lookout, Sighting
from pipeline.track.patch import Patch, Pose
from pipeline.track.template import Verdict
from pipeline.track.trajectory import Trajectory

FASTEST = 25.0
"""Line heights a second, which bounds the search for a new line's motion."""
SWERVE = 6.0
"""Line heights a second by which a moving line may leave its course."""
CREEP = 0.25
"""Seconds. A new line that has barely stirred is looked for this far ahead, to see if it moves."""
SCROLL_CHECK, SCROLL_FIXES = 1.3, 5
"""Seconds between looks at a line of a roll, once it has been seen so many times."""
IN_STEP = 0.25
"""The share of a roll's speed by which a line that joined it may seem to differ."""
PARTED = 0.16
"""Line heights by which a line must roll before it can be told from its ground."""


class Course:
    def __init__(self, patch: Patch, trajectory: Trajectory, lookout: Lookout) -> None:
        self._patch, self._trajectory, self._lookout = patch, trajectory, lookout
        self.on_moving_ground = self.rolls = False
        self.joined = 0j
        """The velocity of the roll that it joined, which is better known than its own."""

    def scrolls(self) -> bool:
        """Whether it moves as an overlay does, or keeps pace with the roll that it joined."""
        keeps_pace = abs(self._trajectory.velocity - self.joined) < IN_STEP * abs(self.joined)
        return keeps_pace or self._trajectory.scrolls()

    def rolls_evenly(self) -> bool:
        return self.rolls and self.scrolls()

    def swerve(self) -> float:
        """A line that has stirred at all may be about to move."""
        trajectory = self._trajectory
        return SWERVE * (trajectory.moves or trajectory.fixes[-1].pose != trajectory.origin.pose)

    def judge(self, keyframe: Keyframe) -> None:
        trajectory = self._trajectory
        self.on_moving_ground = self.rolls = False
        if self.scrolls():
            self.on_moving_ground = carries_ground(self._patch, trajectory, keyframe)
            upright = abs(trajectory.velocity.imag) > abs(trajectory.velocity.real)
            self.rolls = upright and len(self._patch.outline) == 4 and not self.on_moving_ground

    def coasts(self, keyframe: Keyframe, last_seen: float) -> bool:
        """Whether it is so surely on its way that this keyframe needs no look."""
        time, trajectory = keyframe.picture.time, self._trajectory
        return (
            time < last_seen + SCROLL_CHECK
            and len(trajectory.fixes) >= SCROLL_FIXES
            and bool(keyframe.after)
            and self.rolls_evenly()
            and self._patch.inside(keyframe.picture, trajectory.expected(time + 0.5)) is None
        )

    def first_sightings(self, keyframe: Keyframe, roll: complex) -> list[Sighting]:
        """A new line may join the roll, or stand still; only failing those is it sought."""
        lookout, trajectory, pictures = self._lookout, self._trajectory, keyframe.neighbours
        for picture in self._witnesses(keyframe, roll):
            pose = trajectory.origin.carried(roll, picture.time)
            if rolling := lookout.sight_rolling(picture, pose, keyframe.picture, roll):
                self.joined = roll
                return [rolling]
        seen = [lookout.sight(picture) for picture in pictures]
        if any(self._creeps(sighting.pose) for sighting in seen):
            later = lookout.sight(keyframe.apart(CREEP)[0], SWERVE)
            if later.is_certain and trajectory.strays(later.pose):
                return [later]
        if any(sighting.is_certain for sighting in seen):
            return seen
        return [lookout.sight(picture, FASTEST) for picture in pictures]

    def sight_in(self, keyframe: Keyframe) -> Sighting:
        return self.sight(keyframe.picture, self._witnesses(keyframe, self._trajectory.velocity))

    def sight(self, picture: Picture, others: Sequence[Picture], reach: float = 0) -> Sighting:
        """A line of a roll is there as long as something keeps to its course."""
        lookout, trajectory = self._lookout, self._trajectory
        if not self.rolls_evenly():
            return lookout.sight(picture, reach)
        young = trajectory.fixes[-1].time - trajectory.fixes[0].time < SCROLL_CHECK
        velocity = self.joined if young and self.joined else trajectory.velocity
        pose = trajectory.around(picture.time)[0].carried(velocity, picture.time)
        sighting = lookout.sight_at(picture, pose)
        if sighting.is_certain or sighting.left_the_frame:
            return sighting
        if sighting.verdict is Verdict.SAME:
            pose = sighting.pose
        for other in others:
            if rolling := lookout.sight_rolling(picture, pose, other, velocity):
                return rolling
        return sighting

    def _creeps(self, pose: Pose) -> bool:
        """Whether it has stirred up or down, as the first line of a slow roll does."""
        way = pose.centre - self._trajectory.origin.pose.centre
        return abs(way.imag) > abs(way.real) and not self._trajectory.strays(pose)

    def _witnesses(self, keyframe: Keyframe, velocity: complex) -> list[Picture]:
        return keyframe.apart(PARTED * self._trajectory.height / abs(velocity)) if velocity else []
