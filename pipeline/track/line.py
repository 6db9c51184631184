"""One line of text, followed from its first frame to its last."""

import math
from collections.abc import Sequence

from numpy.typing import ArrayLike

from pipeline.detect import Polygon
from pipeline.integrate.views import Views
from pipeline.sample.keyframes import Keyframe, Picture, changeover
from pipeline.track.course import SWERVE, Course
from pipeline.track.lookout import Lookout, Sighting
from pipeline.track.patch import Patch
from pipeline.track.template import WEAK, Verdict
from pipeline.track.trajectory import Fix, Trajectory

BLINK = {Verdict.GONE: 0.3, Verdict.EDITED: 0.1, Verdict.GROWN: 0.1}
"""Seconds that a line may be hidden, or look different, and yet go on."""
WHOLE = 0.97
"""The share of a line that must be in the frame for a view of it to be kept."""
NOISY = 0.93
"""A weak line with less correlation gains from every frame."""
SCROLL_HIDDEN = 0.7
"""Seconds for which its ground may hide a line of a roll."""
SCROLL_STEP = 0.3
"""Seconds between looks for such a line's start."""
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
        self._latest = picture
        self._lookout = Lookout(self.patch, self.trajectory, picture)
        self.course = Course(self.patch, self.trajectory, self._lookout)
        self.views.add(picture, pose, self._lookout.template.energy**0.5, noisy=False)

    def polygon(self, time: float) -> Polygon:
        return self.patch.polygon(self.trajectory.expected(time))

    def to_display(self, points: ArrayLike) -> Polygon:
        return self._latest.frame.to_display(points)

    def begin(self, keyframe: Keyframe, roll: complex) -> bool:
        """Learn how the line moves, and go back to its start. False if it only flickered.

        `roll` is the velocity of the lines that are rolling, or 0.
        """
        seen = self.course.first_sightings(keyframe, roll)
        held = keyframe.picture.frame.duration > BLINK[Verdict.GONE]
        if seen and not held and all(sighting.verdict is Verdict.GONE for sighting in seen):
            return False
        if same := [sighting for sighting in seen if sighting.verdict is Verdict.SAME]:
            self._take(max(same, key=lambda sighting: sighting.likeness.correlation))
        elif seen and not held and self._is_cut_by_the_frame(keyframe.picture):
            return False  # it is on its way in or out
        self.course.judge(keyframe)
        self.start = self.since = self._go_back(keyframe)
        self.course.judge(keyframe)
        return True

    def follow(self, keyframe: Keyframe) -> None:
        """Go on to a keyframe, or find where the line ended before it."""
        picture = keyframe.picture
        if picture.time <= self._latest.time or self.course.coasts(keyframe, self._latest.time):
            return
        between = [earlier for earlier in keyframe.before if earlier.time > self._latest.time]
        sighting = self.course.sight_in(keyframe)
        # A rolling line meets new grounds at its keyframes anyway.
        hungry = self.views.hungry and self.last_tick is None and not self.course.rolls
        if sighting.verdict is Verdict.SAME and hungry:
            for earlier in between:
                self._accept(self._lookout.glimpse(earlier))
        moved_before = self.trajectory.moves
        if self._accept(sighting):
            if not moved_before:
                self.course.judge(keyframe)
        else:
            rolled_out = sighting.left_the_frame and self.course.rolls_evenly()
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

    def _is_cut_by_the_frame(self, picture: Picture) -> bool:
        return self.patch.inside(picture, self.trajectory.origin.pose) is not None

    def _go_back(self, keyframe: Keyframe) -> float:
        """When the line came into view, or the earliest time that is still held."""
        later, miss = keyframe.picture, None
        for picture in reversed(keyframe.before):
            near = later.time - picture.time < SCROLL_STEP and picture is not keyframe.before[0]
            if near and len(self.trajectory.fixes) > 2 and self.course.rolls_evenly():
                continue
            sighting = self.course.sight(picture, [later], self.course.swerve())
            if sighting.left_the_frame:
                return self.trajectory.time_outside(self.trajectory.fixes[0], picture.size, -1)
            if self._accept(sighting):
                later, miss = picture, None
                continue
            miss = miss or picture
            if not self.course.joined or later.time - picture.time > SCROLL_HIDDEN:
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
            sighting = self.course.sight(picture, others, 0 if miss else self.course.swerve())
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
