"""One line drawn twice in the same place: plainly, and as the reader gets it from a poor video."""

import random
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from pipeline.detect import Image
from training import lettering

PLAIN_HEIGHT = 48
CORNERS = ((-1, 1), (1, 1), (1, -1), (-1, -1))
"""Clockwise from the top left: which side each is on, and whether it is up."""
LUMA = np.array([0.114, 0.587, 0.299], np.float32)


class Pair(NamedTuple):
    plain: Image
    spoilt: Image


def pair(rng: random.Random, text: str, font: ImageFont.FreeTypeFont, size: float) -> Pair:
    """The letters come out `size` pixels high, whatever size the font draws them at."""
    planes = _cropped(rng, _planes(rng, text, font), font.size)
    height, width = planes.shape[:2]
    plain = cv2.resize(255 - planes[..., 0], (width * PLAIN_HEIGHT // height, PLAIN_HEIGHT))
    scale = size / font.size
    shape = (
        max(4, round(width * scale * rng.choice([1, 1, rng.uniform(0.7, 1.2)]))),
        max(4, round(height * scale)),
    )
    shares = cv2.resize(planes, shape, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    return Pair(cv2.cvtColor(plain, cv2.COLOR_GRAY2BGR), _spoilt(rng, shares, size))


def _planes(rng: random.Random, text: str, font: ImageFont.FreeTypeFont) -> Image:
    """The letters, their outline or shadow, and the lines above and below, with room around."""
    size = round(font.size)
    tracking = size * rng.uniform(-0.05, 0.25) if rng.random() < 0.08 else 0
    canvas = Pillow.new(
        "L", (int(font.getlength(text) + len(text) * tracking) + 3 * size, 4 * size)
    )
    x = size + rng.choice([0, rng.random()])
    for part in text if tracking else [text]:
        ImageDraw.Draw(canvas).text((x, 2.3 * size // 1), part, 255, font, anchor="ls")
        x += font.getlength(part) + tracking
    ink = np.asarray(canvas)
    reach = max(1, round(size * rng.uniform(0.03, 0.11)))
    if rng.random() < 0.7:
        shape = cv2.MORPH_RECT if reach == 1 and rng.random() < 0.5 else cv2.MORPH_ELLIPSE
        edge = cv2.dilate(ink, cv2.getStructuringElement(shape, (2 * reach + 1,) * 2))
    else:
        edge = np.roll(ink, (reach, reach), axis=(0, 1))
    if rng.random() < 0.25:
        edge = cv2.GaussianBlur(edge, (0, 0), reach)
    pitch = round(size * rng.uniform(1.1, 1.5)) * rng.choice([-1, 1])
    others = np.roll(ink[:, ::-1], pitch, axis=0) * (rng.random() < 0.15)
    return cv2.merge([ink, edge, others])


def _cropped(rng: random.Random, planes: Image, size: float) -> Image:
    """As a detector would outline it, or a little askew, as a filmed sign is."""
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(planes[..., 0]))
    above, below = (size * rng.triangular(-0.02, 0.45, 0.15) for _ in range(2))
    before, after = (size * rng.triangular(0, 0.6, 0.2) for _ in range(2))
    lack = max(0, 0.7 * size - height) / 2
    left, top = round(x - before), round(y - above - lack)
    right, bottom = round(x + width + after), round(y + height + below + lack)
    if rng.random() < 0.7:
        return planes[top:bottom, left:right]
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float32)
    lean = abs(slant := rng.gauss(0, 0.12) * size)
    moved = corners + [
        (side * lean + up * slant, rng.gauss(0, 0.06) * size) for side, up in CORNERS
    ]
    warp = cv2.getPerspectiveTransform(moved.astype(np.float32), corners - corners[0])
    return cv2.warpPerspective(planes, warp, (right - left, bottom - top))


def _spoilt(rng: random.Random, shares: Image, size: float) -> Image:
    height, width = shares.shape[:2]
    letters, edge = np.maximum(shares[..., :1], shares[..., 2:]), shares[..., 1:2]
    ground = lettering.backdrop(rng, width, height).astype(np.float32)
    # Fusing frames smears a ground that moves, and leaves a still one as it is.
    ground = cv2.blur(ground, (rng.choice([1, 1, 3, 7, 15]), rng.choice([1, 1, 3, 7])))
    ink, backing = _colours(rng)
    contrast = abs((ink - backing) @ LUMA)
    style = rng.choices(["edged", "plate", "bare"], [5, 4, 1])[0]
    if style == "bare":
        mean = ground.mean(axis=(0, 1))
        ground = mean + (ground - mean) * rng.uniform(0.2, 0.8)
        ink = np.full(3, rng.uniform(0, 40) if mean @ LUMA > 140 else rng.uniform(225, 255), "f")
    cover = {"edged": edge, "plate": rng.choice([1, rng.uniform(0.5, 1)]), "bare": 0}[style]
    painted = ground + (backing - ground) * cover
    painted += (ink - painted) * letters
    opacity = (
        rng.uniform(0.4, 0.8) if style == "edged" and contrast > 150 and rng.random() < 0.7 else 1
    )
    picture = ground + (painted - ground) * opacity
    return _as_read(rng, _coded(rng, _blurred(rng, picture, size)))


def _colours(rng: random.Random) -> tuple[Image, Image]:
    """Letters and what is behind them."""
    if rng.random() < 0.5:
        return np.full(3, rng.uniform(215, 255), "f"), np.full(3, rng.uniform(0, 30), "f")
    while True:
        ink, backing = (np.array([rng.uniform(0, 255) for _ in "bgr"], "f") for _ in range(2))
        if rng.random() < 0.5:
            ink, backing = ink / 5, 255 - backing / 4
        if abs((ink - backing) @ LUMA) > 60:
            return ink, backing


def _blurred(rng: random.Random, picture: Image, size: float) -> Image:
    if rng.random() < 0.4:
        picture = cv2.GaussianBlur(picture, (0, 0), size * rng.uniform(0.015, 0.06))
    elif rng.random() < 0.15:
        picture = cv2.blur(picture, (1 + round(size * rng.uniform(0.05, 0.2)), 1))
    return picture


def _coded(rng: random.Random, picture: Image) -> Image:
    """The mean of a few noisy frames, each through a codec."""
    noise, quality = rng.choice([0, 3, 8, 14]) * rng.random(), rng.randint(30, 90)
    x, y, count = rng.randrange(8), rng.randrange(8), rng.choice([1, 1, 2, 3])
    picture = cv2.copyMakeBorder(picture, y, 0, x, 0, cv2.BORDER_REFLECT)
    grain = np.random.default_rng(rng.getrandbits(32))
    total = np.zeros_like(picture)
    for _ in range(count):
        noisy = picture + noise * grain.standard_normal((*picture.shape[:2], 1), np.float32)
        frame = noisy.clip(0, 255).astype(np.uint8)
        _, data = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, quality])
        total += cv2.imdecode(data, cv2.IMREAD_COLOR)
    return total[y:, x:] / count


def _as_read(rng: random.Random, picture: Image) -> Image:
    """In colour, or as a fused strip is: grey, enlarged, and with its contrast stretched."""
    if rng.random() < 0.4:
        return picture.astype(np.uint8)
    grey = cv2.resize(picture @ LUMA, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    low, high = float(grey.min()), float(grey.max())
    gain = min(255 / max(high - low, 1), 4)
    stretched = cv2.convertScaleAbs(grey, alpha=gain, beta=127.5 - gain * (low + high) / 2)
    return cv2.cvtColor(stretched, cv2.COLOR_GRAY2BGR)
