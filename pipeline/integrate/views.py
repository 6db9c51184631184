"""The best aligned pictures of one line, and the strips fused from them."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from pipeline.detect import Image, Polygon, rectify
from pipeline.finish import Finish, finish_of
from pipeline.sample.keyframes import LUMA, Picture
from pipeline.track.patch import Patch, Pose, as_polygon
from pipeline.track.template import correlate

ZOOM = 2
"""Views are twice as fine as the tracked patch, so that sub-pixel shifts add detail."""
FEW, MANY = 6, 24
"""Views kept of a clean line, and of one that noise or its ground disturbs."""
BETTER = 1.1
"""A view displaces another only if it is this much stronger."""
WEAK = 0.75
"""Of the best view's strength. Weaker ones are blurred, or from a fade."""
SLIPPED = 0.2
"""A view whose upright strokes correlate less with the portrait's shows other letters there."""
STRIP_HEIGHT = 48


class View(NamedTuple):
    strength: float
    pixels: Image


class Portrait(NamedTuple):
    """The line in colour, at its keyframe."""

    time: float
    view: View
    pixels: Image
    polygon: Polygon
    """In `pixels`."""


class Views:
    def __init__(self, patch: Patch) -> None:
        self._patch = patch
        self._views: list[View] = []
        self._noisy = 0
        self._portrait: Portrait | None = None

    @property
    def hungry(self) -> bool:
        """Whether the frames between keyframes are worth looking at too."""
        return self._noisy >= 2 and len(self._views) < MANY

    @property
    def best_time(self) -> float:
        assert self._portrait
        return self._portrait.time

    def add(self, picture: Picture, pose: Pose, strength: float, noisy: bool) -> None:
        self._noisy += noisy
        if len(self._views) >= (MANY if self._noisy >= 2 else FEW):
            if strength < BETTER * self._views[-1].strength:
                return
            self._views.pop()
        self._views.append(view := View(strength, self._patch.cut(picture, pose, zoom=ZOOM)))
        self._views.sort(key=lambda each: -each.strength)
        if self._portrait is None or strength > BETTER * self._portrait.view.strength:
            polygon = self._patch.polygon(pose)
            low, high = polygon.min(axis=0).clip(0).astype(int), polygon.max(axis=0).astype(int) + 2
            if (pixels := picture.frame.colour(*low, *high)).size:
                self._portrait = Portrait(picture.time, view, pixels, polygon - low)

    @cached_property
    def finish(self) -> Finish:
        assert self._portrait
        return finish_of(self._portrait.pixels)

    def portrait(self) -> Image:
        assert self._portrait
        return rectify(self._portrait.pixels, self._portrait.polygon, STRIP_HEIGHT)

    def strips(self) -> Iterator[Image]:
        """Straight strips of the line, likeliest to read well first."""
        views = self._in_place()
        strengths = sorted(view.strength for view in views)
        least = WEAK * strengths[len(strengths) * 3 // 4]
        stack = np.stack([view.pixels for view in views if view.strength >= least])
        mean = stack.mean(axis=0, dtype=np.float32)
        yield self._straight(mean)
        yield self.portrait()
        if len(stack) > 2:
            # Whatever passes behind light letters is at some time darker than they are.
            light = np.mean((mean - mean.mean()) ** 3) > 0
            yield self._straight(
                np.quantile(stack, 0.2 if light else 0.8, axis=0, method="nearest")
            )
            yield self._straight(stack[: len(stack) // 3 + 1].mean(axis=0, dtype=np.float32))

    def _in_place(self) -> list[View]:
        """A track can slip along a sign, whose long edges match anywhere; upright strokes don't."""
        assert self._portrait
        anchor = _uprights(self._portrait.view.pixels)
        kept = [v for v in self._views if correlate(anchor, _uprights(v.pixels)) > SLIPPED]
        return kept or [self._portrait.view]

    def _straight(self, fused: Image) -> Image:
        low, high = float(fused.min()), float(fused.max())
        gain = min(255 / max(high - low, 1), 4 if self._patch.channel == LUMA else 8)
        pixels = cv2.convertScaleAbs(fused, alpha=gain, beta=127.5 - gain * (low + high) / 2)
        if len(self._patch.outline) == 4:
            return pixels
        corner = complex(self._patch.width, self._patch.height) / 2
        return rectify(pixels, as_polygon((self._patch.outline + corner) * ZOOM), STRIP_HEIGHT)


def _uprights(pixels: Image) -> Image:
    return cv2.Sobel(pixels, cv2.CV_32F, 1, 0)
