"""Reading the strips that a track fuses from its frames."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from pipeline.integrate.views import Views
from pipeline.sample.keyframes import Picture
from pipeline.track.patch import Patch
from tests.drawing import clouds, paste, sprite
from tests.ocr.pictures import noisy, strip

NAMES = [
    f"{first} {last}"
    for first in ("Mary", "Ryan", "Timothy", "Sarah", "Kenneth", "Emily")
    for last in ("Walker", "Thornton", "Murray", "Nichols", "Baker")
]


def faint(text, seed):
    """Small, translucent and compressed, and then enlarged as a fused strip is."""
    letters = sprite(text, 11)
    picture = clouds(letters.shape[1], len(letters) + 2, grain=9, seed=seed).copy()
    paste(picture, letters, 0, 0, opacity=0.5)
    _, data = cv2.imencode(".jpg", noisy(picture, 4, seed), [cv2.IMWRITE_JPEG_QUALITY, 60])
    grey = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE)
    large = cv2.resize(grey, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    return cv2.normalize(large, None, 0, 255, cv2.NORM_MINMAX)


def doubled(picture, shift):
    return cv2.addWeighted(picture, 0.5, np.roll(picture, shift, axis=1), 0.5, 0)


def test_the_tuned_network_reads_faint_lines_that_the_original_does_not(recogniser):
    def right(fused):
        return sum(
            recogniser.read([faint(name, seed)], upright=True, fused=fused).text == name
            for seed, name in enumerate(NAMES)
        )

    assert right(fused=True) >= 0.85 * len(NAMES) > right(fused=False)


@pytest.mark.parametrize("shift", [20, 35, 50])
def test_spoilt_strips_do_not_outvote_a_clear_portrait(recogniser, shift):
    clear = strip("  Another rock  ")
    ghost = doubled(clear, shift)
    read = recogniser.read([ghost, clear, ghost.copy(), ghost.copy()], upright=True, fused=True)
    assert read.text == "Another rock" and read.confidence > 0.9


def test_a_loose_outline_seldom_loses_a_double_letter(recogniser):
    def read(text, margin):
        loose = np.pad(strip(text), [(margin, margin), (0, 0), (0, 0)], "edge")
        return recogniser.read([loose], upright=True, fused=True).text

    texts = "Committee meeting", "Matthew Bennett", "Phillip Williams"
    assert sum(read(text, margin) != text for text in texts for margin in range(15)) <= 2


@pytest.mark.parametrize("slip", [14, 30, -45])
def test_views_in_which_the_track_had_slipped_are_not_fused(slip):
    sign = np.pad(strip("Lake John"), [(20, 20), (80, 80), (0, 0)], "edge")
    frame = SimpleNamespace(
        time=0, luma=sign[..., 0], colour=lambda left, top, right, low: sign[top:low, left:right]
    )
    picture, (height, width) = Picture(frame), sign.shape[:2]
    corners = [(70, 20), (width - 70, 20), (width - 70, height - 20), (70, height - 20)]
    patch, pose = Patch.around(np.float32(corners), picture)

    def fused(*shifts):
        views = Views(patch)
        for shift in shifts:
            views.add(picture, pose._replace(centre=pose.centre + shift), 1, noisy=False)
        return next(views.strips())

    assert np.array_equal(fused(0, 0, slip, slip, slip, slip), fused(0, 0))
    assert not np.array_equal(fused(0, 0, 1, 1), fused(0, 0))
