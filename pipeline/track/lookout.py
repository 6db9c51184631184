"""Finding a known line in one more picture."""

from typing import NamedTuple

import cv2
import numpy as np

from pipeline.detect import Image
from pipeline.sample.keyframes import Picture
from pipeline.track.patch import Patch, Pose
from pipeline.track.template import Likeness, Template, Verdict, correlate
from pipeline.track.trajectory import Trajectory

UNTOUCHED = 0.2
"""Of its strokes' contrast. If no pixel changed by more, the line needs no closer look."""
HOPELESS, FOUND, EXACT = 0.25, 0.75, 0.97
"""Correlations: too low to align from; high enough to search no further; in place already."""
ON_COURSE, OFF_COURSE = 0.38, 0.5
"""Correlations that confirm a moving line where it was expected, and where it had to be sought."""
ASIDE = 0.1
"""Line heights by which a line of a roll may be off its course."""
CARRIED = 0.2
"""By so much must a line of a roll correlate better along its course than against it."""
FADED = 0.1
"""The share of its contrast that a moving line needs. It may pass over a ground of its own tone."""
DEAD_BAND = 0.45
"""Pixels of the patch. A smaller offset is no reason to think that a line moves."""
ALIGNED, LOST = 0.3, 5.0
"""Pixels of the patch. Aligning is done at a step this small, and in vain at one this large."""
MOST_STEPS = 4
LONGEST_STEP = 0.2
"""Seconds of motion that one search allows for."""
VISIBLE = 0.4
"""A line with less than this share in the frame is on its way out."""
LEARNING = 4
"""The template averages this many sightings, and then takes in one of every so many."""
BRIGHTER = 1.4
"""A line that gains this much contrast was found while fading in, and is learnt afresh."""


class Sighting(NamedTuple):
    picture: Picture
    pose: Pose
    verdict: Verdict
    likeness: Likeness
    pixels: Image
    strokes: Image | None
    """None if nothing has changed since the last sighting."""
    visible: float = 1.0

    @property
    def left_the_frame(self) -> bool:
        return self.visible < VISIBLE

    @property
    def is_certain(self) -> bool:
        return self.verdict is Verdict.SAME and self.likeness.correlation > FOUND


class Lookout:
    def __init__(self, patch: Patch, trajectory: Trajectory, picture: Picture) -> None:
        self._patch, self._trajectory = patch, trajectory
        pose = trajectory.origin.pose
        self._pixels = patch.cut(picture, pose)
        self.template = Template(patch, self._pixels, patch.strokes(self._pixels))
        inside = patch.inside(picture, pose)
        self._whole = 1.0 if inside is None else max(float(inside.mean()), 0.01)
        self._learnt = 1

    def sight(self, picture: Picture, reach: float = 0) -> Sighting:
        """Look where the line should be, and then as far as `reach` line heights a second go."""
        pose = self._trajectory.expected(picture.time)
        sighting = self._align(picture, pose)
        correlation = sighting.likeness.correlation
        if not reach or sighting.is_certain or sighting.left_the_frame:
            return sighting
        ends = self._trajectory.fixes[0], self._trajectory.fixes[-1]
        elapsed = min(LONGEST_STEP, *(abs(picture.time - fix.time) for fix in ends))
        radius = 3 + round(reach * elapsed * self._patch.line_height)
        surroundings = self._patch.cut(picture, pose, margin=complex(radius, radius))
        if abs(shift := self.template.search(self._patch.strokes(surroundings))) <= 1:
            return sighting
        moved = self._align(picture, pose.moved(shift))
        return (
            moved if moved.likeness.correlation > max(OFF_COURSE, correlation + 0.1) else sighting
        )

    def glimpse(self, picture: Picture) -> Sighting:
        """Look between two sightings of the same words, where no edit need be feared."""
        return self._align(picture, self._trajectory.expected(picture.time), unedited=True)

    def sight_at(self, picture: Picture, pose: Pose) -> Sighting:
        """Look only there. What would draw the line aside is its ground."""
        sighting = self._align(picture, pose)
        if abs(sighting.pose.centre - pose.centre) < ASIDE * self._trajectory.height:
            return sighting
        return sighting._replace(verdict=Verdict.GONE)

    def sight_rolling(
        self, picture: Picture, pose: Pose, other: Picture, velocity: complex
    ) -> Sighting | None:
        """Take for the line whatever is at a pose, if it has that velocity towards another picture.

        On a busy ground, a thin line matches the template less than the ground does. But what
        stands still looks as like itself when shifted one way as when shifted the other.
        """
        patch, way = self._patch, velocity * (other.time - picture.time)
        pixels = patch.cut(picture, pose)
        strokes = patch.strokes(pixels)
        along, against = (
            correlate(strokes, patch.strokes(patch.cut(other, pose._replace(centre=centre))))
            for centre in (pose.centre + way, pose.centre - way)
        )
        if along - max(0, against) < CARRIED:
            return None
        likeness = Likeness(cv2.norm(strokes) / self.template.energy**0.5, along)
        whole = patch.inside(picture, pose) is None
        return Sighting(picture, pose, Verdict.SAME, likeness, pixels, strokes if whole else None)

    def learn(self, sighting: Sighting) -> None:
        """Take a sighting of the same words into the template."""
        if sighting.strokes is None:
            return
        self._pixels, self._learnt, gain = sighting.pixels, self._learnt + 1, sighting.likeness.gain
        if gain > BRIGHTER:
            self.relearn(sighting)
        elif self._learnt <= LEARNING or self._learnt % LEARNING == 0:
            strokes = sighting.strokes * np.float32(1 / min(1.0, gain))
            share = 1 / min(self._learnt, LEARNING)
            self.template = self.template.blended(sighting.pixels, strokes, share)

    def relearn(self, sighting: Sighting) -> None:
        self._pixels = sighting.pixels
        self.template = Template(self._patch, self._pixels, self._patch.strokes(self._pixels))

    def _align(self, picture: Picture, pose: Pose, unedited: bool = False) -> Sighting:
        patch, template, still = self._patch, self.template, pose == self._trajectory.origin.pose
        for remaining in reversed(range(MOST_STEPS)):
            pixels = patch.cut(picture, pose)
            if still and cv2.norm(pixels, self._pixels, cv2.NORM_INF) < UNTOUCHED * template.peak:
                return Sighting(picture, pose, Verdict.SAME, Likeness(1, 1), pixels, None)
            strokes, visible = patch.strokes(pixels), 1.0
            if not still and (inside := patch.inside(picture, pose)) is not None:
                strokes = np.where(inside, strokes, template.strokes)
                visible = float(inside.mean()) / self._whole
            likeness = template.resemblance(strokes)
            if visible < VISIBLE:
                return Sighting(picture, pose, Verdict.GONE, likeness, pixels, strokes, visible)
            if likeness.correlation < HOPELESS or (still and likeness.correlation > EXACT):
                break
            shift, stretch = template.offset(strokes, likeness.gain)
            error = abs(shift) + abs(stretch - 1) * patch.width / 2
            if error > LOST or (still and error < DEAD_BAND):
                break
            if remaining or error < ALIGNED:
                pose, still = pose.moved(shift, stretch), False
            if error < ALIGNED:
                break
        if self._is_moving(pose, picture.time):
            # Motion blurs and aliases a line in ever new ways, and its words seldom change.
            least = ON_COURSE if self._trajectory.moves else OFF_COURSE
            same = likeness.correlation > least and likeness.gain > FADED
            verdict = Verdict.SAME if same else Verdict.GONE
        elif unedited:
            verdict = Verdict.SAME if likeness.is_present else Verdict.GONE
        else:
            verdict = template.judge(pixels, strokes, likeness)
        return Sighting(picture, pose, verdict, likeness, pixels, strokes, visible)

    def _is_moving(self, pose: Pose, time: float) -> bool:
        trajectory = self._trajectory
        if not trajectory.moves:
            return len(trajectory.fixes) == 1 and trajectory.strays(pose)
        return not trajectory.is_at_rest(pose, time)
