"""One line of text, followed from its first frame to its last."""

import math
from collections.abc import Sequence

from numpy.typing import ArrayLike

from pipeline.detect import Polygon
from pipeline.integrate.views import Views
from pipeline.sample.keyframes import Keyframe, Picture, changeover
from pipeline.track.ground import carries_ground
from pipeline.track.lookout import Lookout, Sighting
from pipeline.track.patch import Patch
from pipeline.track.template import WEAK, Verdict
from pipeline.track.trajectory import Fix, Trajectory

FASTEST = 25.0
"""Line heights a second, which bounds the search for a new line's motion."""
SWERVE = 6.0
"""Line heights a second by which a moving line may leave its course."""
BLINK = {Verdict.GONE: 0.3, Verdict.EDITED: 0.1, Verdict.GROWN: 0.1}
"""Seconds that a line may be hidden, or look different, and yet go on."""
WHOLE = 0.97
"""The share of a line that must be in the frame for a view of it to be kept."""
NOISY = 0.93
"""A weak line with less correlation gains from every frame."""
SCROLL_CHECK, SCROLL_FIXES = 1.3, 5
"""Seconds between looks at a line of a roll, once it has been seen so many times."""
SCROLL_HIDDEN = 0.7
"""Seconds for which its ground may hide such a line."""
SCROLL_STEP = 0.3
"""Seconds between looks for such a line's start."""
IN_STEP = 0.25
"""The share of a roll's speed by which a line that joined it may seem to differ."""
CREEP = 0.25
"""Seconds. A new line that has barely stirred is looked for this far ahead, to see if it moves."""
PARTED = 0.16
"""Line heights by which a line must roll before it can be told from its ground."""
OUTGROWN = 1.7
"""A line that has grown or shrunk by this factor is better found afresh."""


class Track:
    def __init__(self, polygon: Polygon, picture: Picture) -> None:
        self.patch, pose = Patch.around(polygon, picture)
        self.trajectory = Trajectory(self.patch, Fix(picture.time, pose))
        self.views = Views(self.patch)
        self.start = self.since = picture.time
        """`since` is when it took its present form, which is later if it was typed or wiped in."""
        self.end = math.inf
        self.ending = Verdict.SAME
        """What ended it."""
        self.last_tick: float | None = None
        """Set once it is known to be a running clock, whose edits do not end it."""
        self.on_moving_ground = self.rolls = False
        self._roll = 0j
        """The velocity of the roll that it joined, which is better known than its own."""
        self._latest = picture
        self._lookout = Lookout(self.patch, self.trajectory, picture)
        self.views.add(picture, pose, self._lookout.template.energy**0.5, noisy=False)

    def polygon(self, time: float) -> Polygon:
        return self.patch.polygon(self.trajectory.expected(time))

    def to_display(self, points: ArrayLike) -> Polygon:
        return self._latest.frame.to_display(points)

    def scrolls(self) -> bool:
        """Whether it moves as an overlay does, or keeps pace with the roll that it joined."""
        velocity = self.trajectory.velocity
        keeps_pace = abs(velocity - self._roll) < IN_STEP * abs(self._roll)
        return keeps_pace or self.trajectory.scrolls()

    def begin(self, keyframe: Keyframe, roll: complex) -> bool:
        """Learn how the line moves, and go back to its start. False if it only flickered.

        `roll` is the velocity of the lines that are rolling, or 0.
        """
        seen = self._first_sightings(keyframe, roll)
        held = keyframe.picture.frame.duration > BLINK[Verdict.GONE]
        if seen and not held and all(sighting.verdict is Verdict.GONE for sighting in seen):
            return False
        if same := [sighting for sighting in seen if sighting.verdict is Verdict.SAME]:
            self._take(max(same, key=lambda sighting: sighting.likeness.correlation))
        elif seen and not held and self._is_cut_by_the_frame(keyframe.picture):
            return False  # it is on its way in or out
        self._judge_motion(keyframe)
        self.start = self.since = self._go_back(keyframe)
        self._judge_motion(keyframe)
        return True

    def follow(self, keyframe: Keyframe) -> None:
        """Go on to a keyframe, or find where the line ended before it."""
        picture = keyframe.picture
        if picture.time <= self._latest.time or self._coasts(keyframe):
            return
        between = [earlier for earlier in keyframe.before if earlier.time > self._latest.time]
        sighting = self._sight(picture, self._roll_witnesses(keyframe, self.trajectory.velocity))
        # A rolling line meets new grounds at its keyframes anyway.
        hungry = self.views.hungry and self.last_tick is None and not self.rolls
        if sighting.verdict is Verdict.SAME and hungry:
            for earlier in between:
                self._accept(self._lookout.glimpse(earlier))
        moved_before = self.trajectory.moves
        if self._accept(sighting):
            if not moved_before:
                self._judge_motion(keyframe)
        else:
            rolled_out = sighting.left_the_frame and self._rolls_evenly()
            pictures = [picture] if rolled_out else [*between, picture, *keyframe.after]
            self._go_on(pictures, until=picture.time)
        growth = abs(self.trajectory.fixes[-1].pose.step / self.trajectory.origin.pose.step)
        if not 1 / OUTGROWN < growth < OUTGROWN:
            self.end = min(self.end, picture.time)

    def keeps_going(self, keyframe: Keyframe) -> bool:
        """Whether a moving line holds its course for as far ahead as can be seen."""
        if not keyframe.after:
            return True
        ahead = keyframe.after[-1]
        sighting, expected = (
            self._lookout.sight(ahead, SWERVE),
            self.trajectory.expected(ahead.time),
        )
        way = expected.centre - self.trajectory.origin.pose.centre
        on_course = abs(sighting.pose.centre - expected.centre) < abs(way) / 3
        return sighting.left_the_frame or (sighting.verdict is Verdict.SAME and on_course)

    def keep_ticking(self, keyframe: Keyframe) -> None:
        """Take back an end that was only the tick of a clock."""
        self.last_tick, self.end, self.ending = self.end, math.inf, Verdict.SAME
        self.follow(keyframe)

    def _first_sightings(self, keyframe: Keyframe, roll: complex) -> list[Sighting]:
        """A new line may join the roll, or stand still; only failing those is it sought."""
        lookout, pictures = self._lookout, keyframe.neighbours
        for picture in self._roll_witnesses(keyframe, roll):
            pose = self.trajectory.origin.carried(roll, picture.time)
            if rolling := lookout.sight_rolling(picture, pose, keyframe.picture, roll):
                self._roll = roll
                return [rolling]
        seen = [lookout.sight(picture) for picture in pictures]
        if any(self._creeps(sighting) for sighting in seen):
            later = lookout.sight(keyframe.apart(CREEP)[0], SWERVE)
            if later.is_certain and self.trajectory.strays(later.pose):
                return [later]
        if any(sighting.is_certain for sighting in seen):
            return seen
        return [lookout.sight(picture, FASTEST) for picture in pictures]

    def _creeps(self, sighting: Sighting) -> bool:
        pose = sighting.pose
        return pose != self.trajectory.origin.pose and not self.trajectory.strays(pose)

    def _roll_witnesses(self, keyframe: Keyframe, velocity: complex) -> list[Picture]:
        return keyframe.apart(PARTED * self.trajectory.height / abs(velocity)) if velocity else []

    def _sight(self, picture: Picture, others: Sequence[Picture], reach: float = 0) -> Sighting:
        """A line of a roll is there as long as something keeps to its course."""
        lookout, trajectory = self._lookout, self.trajectory
        if not self._rolls_evenly():
            return lookout.sight(picture, reach)
        young = trajectory.fixes[-1].time - trajectory.fixes[0].time < SCROLL_CHECK
        velocity = self._roll if young and self._roll else trajectory.velocity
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

    def _judge_motion(self, keyframe: Keyframe) -> None:
        trajectory = self.trajectory
        self.on_moving_ground = self.rolls = False
        if self.scrolls():
            self.on_moving_ground = carries_ground(self.patch, trajectory, keyframe)
            upright = abs(trajectory.velocity.imag) > abs(trajectory.velocity.real)
            self.rolls = upright and len(self.patch.outline) == 4 and not self.on_moving_ground

    def _is_cut_by_the_frame(self, picture: Picture) -> bool:
        return self.patch.inside(picture, self.trajectory.origin.pose) is not None

    def _coasts(self, keyframe: Keyframe) -> bool:
        time, trajectory = keyframe.picture.time, self.trajectory
        return (
            time < self._latest.time + SCROLL_CHECK
            and len(trajectory.fixes) >= SCROLL_FIXES
            and bool(keyframe.after)
            and self._rolls_evenly()
            and self.patch.inside(keyframe.picture, trajectory.expected(time + 0.5)) is None
        )

    def _rolls_evenly(self) -> bool:
        return self.rolls and self.scrolls()

    def _swerve(self) -> float:
        """A line that has stirred at all may be about to move."""
        trajectory = self.trajectory
        return SWERVE * (trajectory.moves or trajectory.fixes[-1].pose != trajectory.origin.pose)

    def _go_back(self, keyframe: Keyframe) -> float:
        """When the line came into view, or the earliest time that is still held."""
        later, miss = keyframe.picture, None
        for picture in reversed(keyframe.before):
            near = later.time - picture.time < SCROLL_STEP and picture is not keyframe.before[0]
            if near and len(self.trajectory.fixes) > 2 and self._rolls_evenly():
                continue
            sighting = self._sight(picture, [later], self._swerve())
            if sighting.left_the_frame:
                return self.trajectory.time_outside(self.trajectory.fixes[0], picture.size, -1)
            if self._accept(sighting):
                later, miss = picture, None
                continue
            miss = miss or picture
            if not self._roll or later.time - picture.time > SCROLL_HIDDEN:
                break
        return changeover(miss, later) if miss else later.time

    def _go_on(self, pictures: Sequence[Picture], until: float) -> None:
        """Step through pictures until the line is seen at or after a time, or is clearly over."""
        miss = None
        for index, picture in enumerate(pictures):
            others = pictures[index + 1 : index + 2]
            if miss and (
                miss.left_the_frame or picture.time - miss.picture.time > BLINK[miss.verdict]
            ):
                break
            sighting = self._sight(picture, others, 0 if miss else self._swerve())
            miss = None if self._accept(sighting) else miss or sighting
            if not miss and picture.time >= until:
                return
        if miss and miss.left_the_frame:
            self.end = self.trajectory.time_outside(self.trajectory.fixes[-1], miss.picture.size, 1)
        elif miss:
            self.end, self.ending = changeover(self._latest, miss.picture), miss.verdict

    def _accept(self, sighting: Sighting) -> bool:
        """Take a sighting in, if it shows this line."""
        if sighting.verdict is Verdict.SAME:
            self._take(sighting)
            return True
        if self.last_tick is None or sighting.verdict is Verdict.GONE:
            return False
        self.last_tick = sighting.picture.time
        self._note(sighting._replace(pose=self.trajectory.expected(self.last_tick)))
        self._lookout.relearn(sighting)
        return True

    def _take(self, sighting: Sighting) -> None:
        if not self._note(sighting) or sighting.strokes is None or sighting.visible < WHOLE:
            return
        (gain, correlation), template = sighting.likeness, self._lookout.template
        if self.last_tick is None:
            noisy = correlation < NOISY and template.peak < WEAK
            strength = gain * correlation * template.energy**0.5
            self.views.add(sighting.picture, sighting.pose, strength, noisy)
        self._lookout.learn(sighting)

    def _note(self, sighting: Sighting) -> bool:
        """False if that picture was noted before."""
        self._latest = max(self._latest, sighting.picture, key=lambda picture: picture.time)
        return self.trajectory.add(Fix(sighting.picture.time, sighting.pose))
