"""Which of a container's streams are video, and how a player would show them."""

import struct
from typing import NamedTuple

import av
from av.container import InputContainer
from av.stream import Disposition

from pipeline.decode.container import MOST_PIXELS
from pipeline.errors import UnreadableError

USUAL_RATE = 25.0
"""Frames a second, where a file gives no hint. Players assume the same."""
TOLERATED_STRETCH = 1.2
"""Letters that are shrunk or squeezed by less than this read as well as before."""

_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails


class Geometry(NamedTuple):
    """The size on screen, and how the stored picture gets there: mirrored first, then turned."""

    width: int
    height: int
    mirrored: bool
    turns: int
    """Quarter turns anticlockwise."""
    stored: tuple[int, int]
    """The width and height of the decoded picture."""


def video_streams(container: InputContainer) -> list[av.VideoStream]:
    """Every stream of footage: no cover art, and none that a broadcast lists but never sends."""
    footage = [s for s in container.streams.video if not s.disposition & _NOT_FOOTAGE]
    if not footage:
        sound = ", only sound" if container.streams.audio else ""
        raise UnreadableError(f"it has no video stream{sound}")
    known = [stream for stream in footage if stream.cctx is not None]
    if not known:
        raise UnreadableError("its video is encrypted, or in a codec that FFmpeg cannot decode")
    if sized := [stream for stream in known if stream.cctx.width and stream.cctx.height]:
        return sized
    raise UnreadableError(
        f"its video is empty, damaged, or over the limit of {MOST_PIXELS:,} pixels a frame"
    )


def video_stream(container: InputContainer, index: int) -> av.VideoStream:
    for stream in video_streams(container):
        if stream.index == index:
            return stream
    raise UnreadableError(f"it has no video stream number {index}")


def geometry(stream: av.VideoStream) -> Geometry:
    stored, height = stream.cctx.width, stream.cctx.height
    width = round(stored * float(stream.sample_aspect_ratio or 1)) or 1
    if max(stored, width) * height > MOST_PIXELS:
        raise UnreadableError(
            f"its frames of {max(stored, width)}x{height} are over the limit of "
            f"{MOST_PIXELS:,} pixels; scale it down first"
        )
    mirrored, turns = _orientation(stream.cctx.coded_side_data.get("display_matrix"))
    upright = (height, width) if turns % 2 else (width, height)
    return Geometry(*upright, mirrored, turns, (stored, height))


def outgrown(shape: Geometry, picture: av.VideoFrame, pixel_aspect: float) -> Geometry | None:
    """The picture's own geometry, if bringing it to `shape` would lose detail or distort it."""
    if (picture.width, picture.height) == shape.stored:
        return None
    width = round(picture.width * pixel_aspect) or 1
    width, height = (picture.height, width) if shape.turns % 2 else (width, picture.height)
    less, more = sorted((width / shape.width, height / shape.height))
    if max(more, more / less) < TOLERATED_STRETCH or width * height > MOST_PIXELS:
        return None
    return shape._replace(width=width, height=height, stored=(picture.width, picture.height))


def frame_rate(stream: av.VideoStream) -> float:
    # average_rate is 60,000 for DV, and always 25 for a raw stream.
    return float(stream.guessed_rate or USUAL_RATE)


def _orientation(matrix: bytes | None) -> tuple[bool, int]:
    """FFmpeg's display matrix takes (x, y) to (ax + cy, bx + dy), with y pointing down."""
    if not matrix:
        return False, 0
    a, b, _, c, d = struct.unpack_from("=5i", matrix)
    turns = (0 if d >= 0 else 2) if abs(d) >= abs(c) else (1 if c > 0 else 3)
    return a * d < b * c, turns
