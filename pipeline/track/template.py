"""What a line looks like, and whether and where a new picture still shows it."""

from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from pipeline.detect import Image
from pipeline.track.patch import Patch
from pipeline.track.proofreader import proofread

PRESENT = 0.45
"""A line is there while it keeps this share of its contrast, so a fade counts from its middle."""
ALIKE = 0.4
"""Correlation. Different words in one font reach about 0.25; a faint line on a new ground, 0.5."""
INK = 0.45
"""Of the strongest strokes. Weaker detail may belong to the ground."""
CALM = 0.3
"""Of the strongest strokes. Where no character's worth changed by more, none needs proofreading."""
WEAK = 40.0
"""Grey levels. Noise and the ground show through weaker strokes."""
EDIT, WEAK_EDIT = -0.5, 2.5
"""The proofreader's logit. Ending a track too soon costs a reading; too late, a row."""


class Verdict(Enum):
    SAME = auto()
    GROWN = auto()
    EDITED = auto()
    GONE = auto()


class Likeness(NamedTuple):
    gain: float
    """Contrast, relative to the template's."""
    correlation: float

    @property
    def is_present(self) -> bool:
        return self.gain >= PRESENT and self.correlation >= ALIKE


def correlate(first: Image, second: Image) -> float:
    norm = (float(np.vdot(first, first)) * float(np.vdot(second, second))) ** 0.5
    return float(np.vdot(first, second)) / max(norm, 1e-3)


class Template:
    """A line's pixels and strokes, averaged over the pictures that it was seen in."""

    def __init__(self, patch: Patch, pixels: Image, strokes: Image) -> None:
        self._patch, self._pixels, self.strokes = patch, pixels, strokes
        self.energy = max(float(np.vdot(strokes, strokes)), 1e-3)
        light = np.vdot(strokes * strokes, strokes) > 0
        strength = (strokes if light else -strokes) * patch.core
        rank = strength.size * 96 // 100
        self.peak = max(float(np.partition(strength.ravel(), rank)[rank]), 1.0)
        self._letters = strokes * (strength > INK * self.peak)
        self._letter_energy = max(float(np.vdot(self._letters, strokes)), 1e-3)

    def blended(self, pixels: Image, strokes: Image, share: float) -> Template:
        means = (
            cv2.addWeighted(old, 1 - share, new, share, 0, dtype=cv2.CV_32F)
            for old, new in ((self._pixels, pixels), (self.strokes, strokes))
        )
        return Template(self._patch, *means)

    def resemblance(self, strokes: Image) -> Likeness:
        """A quick comparison of the line as a whole."""
        gain = float(np.vdot(self._letters, strokes)) / self._letter_energy
        return Likeness(gain, correlate(self.strokes, strokes))

    def judge(self, pixels: Image, strokes: Image, likeness: Likeness) -> Verdict:
        """A comparison character by character."""
        if not likeness.is_present:
            return Verdict.GONE
        change = cv2.absdiff(strokes * np.float32(1 / likeness.gain), self.strokes)
        change = cv2.blur(change, (3, 3))
        if change.max() < CALM * self.peak:
            return Verdict.SAME
        changed, lost = proofread(self._pixels, pixels)
        if changed < (EDIT if self.peak > WEAK else WEAK_EDIT):
            return Verdict.SAME
        return Verdict.GROWN if changed > 0 > lost else Verdict.EDITED

    def offset(self, strokes: Image, gain: float) -> tuple[complex, complex]:
        """One Lucas-Kanade step: the shift and stretch that bring a near miss onto the template."""
        x, y, scale, turn = self._solver @ (self.strokes - strokes * np.float32(1 / gain)).ravel()
        return complex(x, y), 1 + complex(scale, turn) / (self._patch.width / 2)

    def search(self, surroundings: Image) -> complex:
        """How far from the middle of a larger picture the best match lies."""
        scores = cv2.matchTemplate(surroundings, self.strokes, cv2.TM_CCORR)
        x, y = cv2.minMaxLoc(scores)[3]
        return complex(x - scores.shape[1] // 2, y - scores.shape[0] // 2)

    @cached_property
    def _solver(self) -> Image:
        dx, dy = (
            cv2.Sobel(self.strokes, -1, *axis, ksize=1, scale=0.5) for axis in ((1, 0), (0, 1))
        )
        grid = self._patch.grid() / np.float32(self._patch.width / 2)
        x, y = grid.real, grid.imag
        effects = np.stack([dx, dy, dx * x + dy * y, dy * x - dx * y]).reshape(4, -1)
        normal = effects @ effects.T
        # A little damping keeps a line of bare upright strokes from sliding along them.
        damped = normal + np.eye(4) * (1e-3 * normal.trace() + 1e-6)
        return np.asarray(np.linalg.inv(damped).astype(np.float32) @ effects)
