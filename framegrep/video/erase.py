"""Paint lines of text out of a video's pictures.

A caption loses only its strokes, so the picture between them survives. Filmed text, such as a
plate, loses its whole outline, since it turns and blurs too much for a mask to be trusted.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import cv2
import numpy as np

from pipeline.detect import Detector, Image, Polygon, load_detector, size_of
from pipeline.masks import stroke_mask
from pipeline.motion import polygon_at
from pipeline.rows import Row
from pipeline.settings import ReadSettings

OVERRUN = 0.5  # seconds before and after a row; a fade is legible before the reader is sure of it
MOVING_OVERRUN = 1.0  # seconds; a tracker loses filmed text before the eye does
# Sizes are in heights of the line's outline.
MARGIN = 0.2  # for accents, descenders and a path that is slightly off
HALO = 0.12  # round each stroke: its outline, its shadow and the codec's ringing
STROKE = 0.3  # wider than any stroke
SURROUNDINGS = 2.5  # in which filmed text is looked for again in each picture
FAINTEST = 0.25  # of the letters' contrast; weaker detail is the picture's own
DETECTED_HEIGHT = 32  # pixels; enough for the detector
FILLED_HEIGHT = 16  # pixels; a hole is filled at this size, which leaves no streaks


def eraser(rows: Iterable[Row], spare: Iterable[Row] = ()) -> Callable[[Image, float], None]:
    """A function that paints `rows` out of a BGR picture at a time, and leaves `spare` legible."""
    return _Eraser(list(rows), list(spare)).paint


class _Showing:
    """Which rows are on screen at a time."""

    def __init__(self, rows: Sequence[Row], overruns: Sequence[float] | float = 0) -> None:
        self._rows = rows
        self._starts = np.subtract([row.start for row in rows], overruns)
        self._ends = np.add([row.end for row in rows], overruns)

    def at(self, time: float) -> list[Row]:
        showing = np.flatnonzero((self._starts <= time) & (time < self._ends))
        return [self._rows[index] for index in showing.tolist()]


class _Eraser:
    def __init__(self, rows: Sequence[Row], spare: Sequence[Row]) -> None:
        overruns = [MOVING_OVERRUN if row.kind == "scene" else OVERRUN for row in rows]
        self._rows, self._spare = _Showing(rows, overruns), _Showing(spare)

    @cached_property
    def _detector(self) -> Detector:
        return load_detector(ReadSettings())

    def paint(self, picture: Image, time: float) -> None:
        for row in self._rows.at(time):
            spared = [polygon_at(other, time) for other in self._spare.at(time)]
            polygon = polygon_at(row, time)
            height = size_of(polygon)[1]
            reach = height * (SURROUNDINGS if row.kind == "scene" else 3 * MARGIN)
            left, top = np.floor(polygon.min(axis=0) - reach).clip(0).astype(int)
            right, bottom = np.ceil(polygon.max(axis=0) + reach).clip(0).astype(int)
            patch, corner = picture[top:bottom, left:right], np.array([left, top], np.float32)
            if min(patch.shape[:2]) < 2:
                continue
            outlines = [polygon - corner]
            if row.kind == "scene":
                outlines += self._found_again(patch, outlines[0], height)
            hole = _grown(_filled(patch, outlines), MARGIN * height)
            others = _filled(patch, [outline - corner for outline in spared])
            if row.start <= time < row.end:
                # Where two outlines meet, erasing comes first.
                others &= ~_filled(patch, [polygon - corner])
            hole &= ~others
            if row.kind == "caption" and hole.any():
                hole &= _grown(_strokes(patch, hole, height), HALO * height)
            if hole.any():
                _fill(patch, hole, height)

    def _found_again(self, patch: Image, expected: Polygon, height: float) -> list[Polygon]:
        """Where the line is now. A path follows its centre, but not its size or its angle."""
        scale = min(DETECTED_HEIGHT / height, 2)
        size = np.maximum(np.rint(np.multiply(patch.shape[1::-1], scale)), 1).astype(int)
        outlines = self._detector.detect(cv2.resize(patch, size.tolist()))
        polygons = [outline.polygon / np.float32(scale) for outline in outlines]
        area = _filled(patch, [expected])
        return [
            polygon
            for polygon in polygons
            if ((own := _filled(patch, [polygon])) & area).sum() > min(own.sum(), area.sum()) / 4
        ]


def _strokes(patch: Image, inside: Image, height: float) -> Image:
    """The letters' mask, and any other thin detail of their contrast that the mask has missed."""
    kernel = np.ones((_odd(STROKE * height),) * 2, np.uint8)
    closed, opened = (
        cv2.morphologyEx(patch, op, kernel) for op in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN)
    )
    contrast = np.maximum(cv2.subtract(closed, patch), cv2.subtract(patch, opened)).max(axis=2)
    strong = contrast > FAINTEST * np.percentile(contrast[inside], 95)
    return np.asarray(stroke_mask(patch) | strong)


def _fill(patch: Image, hole: Image, height: float) -> None:
    """Fill the hole from the pixels round it, so that nothing of its own shows through."""
    step = max(1, int(height / FILLED_HEIGHT))
    size = max(1, patch.shape[1] // step), max(1, patch.shape[0] // step)
    small_hole = cv2.resize(hole.astype(np.float32), size, interpolation=cv2.INTER_AREA) > 0
    small = cv2.resize(patch, size, interpolation=cv2.INTER_AREA)
    small[small_hole] = np.median(patch[:: step + 1, :: step + 1], axis=(0, 1))
    filled = cv2.inpaint(small, small_hole.astype(np.uint8), 3, cv2.INPAINT_TELEA)
    patch[hole] = cv2.resize(cv2.blur(filled, (3, 3)), patch.shape[1::-1])[hole]


def _filled(patch: Image, polygons: Sequence[Polygon]) -> Image:
    mask = np.zeros(patch.shape[:2], np.uint8)
    for polygon in polygons:
        cv2.fillPoly(mask, [np.rint(polygon).astype(np.int32)], 1)
    return mask > 0


def _grown(mask: Image, pixels: float) -> Image:
    kernel = np.ones((_odd(2 * pixels),) * 2, np.uint8)
    return np.asarray(cv2.dilate(mask.astype(np.uint8), kernel) > 0)


def _odd(pixels: float) -> int:
    return max(3, round(pixels) | 1)
