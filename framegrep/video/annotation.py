"""Draws rows on their video, so that what was read can be checked by eye."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace
from numpy.typing import NDArray

from framegrep.outputs import new_file
from framegrep.video.snapshots import displayed
from pipeline.decode import Decoder, probe
from pipeline.errors import UsageError
from pipeline.media import StreamInfo
from pipeline.motion import polygon_at
from pipeline.printable import printable
from pipeline.rows import Row

SURE, DOUBTFUL, UNREAD = (120, 230, 90), (40, 200, 255), (110, 110, 255)
"""Green, amber and red, as BGR."""
SURE_FROM = 0.9
LABELS_PER_FRAME_HEIGHT = 42
SMALLEST_LABEL = 11
"""Pixels; below this the font cannot be read."""
FURTHEST_LABEL = 12
"""Heights of a label from its line. Further off, the eye cannot pair them."""
ROUNDING = 0.001
"""Seconds. Rows keep their times to the millisecond."""
TICK = Fraction(1, 90_000)

Timed = tuple[NDArray[np.uint8], float, float]
"""A BGR picture, when it is shown, and for how long."""


def annotate(
    source: str | os.PathLike[str], rows: Iterable[Row], output: str | os.PathLike[str]
) -> None:
    """Write a silent MP4 of the video's first stream, with each line outlined and labelled."""
    source = os.fspath(source)
    info = probe(source)
    if info.still:
        raise UsageError(f"{printable(source)} is a still image; only a video can be annotated")
    stream = info.streams[0]
    with new_file(Path(output)) as draft:
        pictures = _drawn_on(source, stream, (row for row in rows if row.stream == stream.index))
        _encode(pictures, stream, draft)


def _drawn_on(source: str, stream: StreamInfo, rows: Iterable[Row]) -> Iterator[Timed]:
    waiting = deque(sorted(rows, key=lambda row: row.start))
    showing: list[Row] = []
    font = cv2.FontFace("uni")
    with Decoder(source, stream.index, effort="thorough", full_size=True) as decoder:
        for frame in decoder:
            while waiting and waiting[0].start <= frame.time + ROUNDING:
                showing.append(waiting.popleft())
            showing = [row for row in showing if row.end > frame.time + ROUNDING]
            picture = displayed(frame, stream)
            _draw(picture, showing, frame.time, font)
            yield picture, frame.time, frame.duration


def _encode(pictures: Iterable[Timed], stream: StreamInfo, output: Path) -> None:
    """With PyAV, so that `read` needs no other program. Each picture keeps its own times."""
    with output.open("wb") as file, av.open(file, "w", format="mp4") as container:
        rate = Fraction(stream.fps).limit_denominator(1001)
        video = container.add_stream("libx264", rate, {"preset": "veryfast", "bf": "0"})
        size = video.cctx.width, video.cctx.height = stream.width // 2 * 2, stream.height // 2 * 2
        video.time_base = video.cctx.time_base = TICK
        video.cctx.colorspace = Colorspace.ITU709
        durations: dict[int | None, int] = {}

        def put(frame: av.VideoFrame | None) -> None:
            for packet in video.encode(frame):
                packet.duration = durations.pop(packet.pts)
                container.mux(packet)

        for picture, time, duration in pictures:
            frame = av.VideoFrame.from_ndarray(picture, format="bgr24").reformat(
                *size, "yuv420p", dst_colorspace=Colorspace.ITU709
            )
            frame.pts, frame.time_base = round(max(time, 0) / TICK), TICK
            durations[frame.pts] = round(duration / TICK)
            put(frame)
        put(None)


def _draw(picture: NDArray[np.uint8], rows: list[Row], time: float, font: cv2.FontFace) -> None:
    height, width = picture.shape[:2]
    size = max(SMALLEST_LABEL, height // LABELS_PER_FRAME_HEIGHT)
    polygons = [np.rint(polygon_at(row, time)).astype(np.int32) for row in rows]
    taken = np.zeros((height, width), np.uint8)
    for polygon in polygons:
        cv2.fillPoly(taken, [polygon], 1)
    labels = []
    for row, polygon in zip(rows, polygons, strict=True):
        colour, text = _caption(row)
        _, up, length, tall = cv2.getTextSize((width, height), text, (0, size), font, size)
        left, top, _, down = cv2.boundingRect(polygon)
        # A label rides with a line that is entering or leaving, and otherwise stays in the frame.
        x = left if row.path else max(0, min(left, width - length))
        y = _claim(taken[:, max(x, 0) : max(x + length, 0)], top, top + down, tall)
        cv2.polylines(picture, [polygon], True, colour, max(1, size // 8), cv2.LINE_AA)
        cv2.line(picture, (left, top), (left, y), colour)
        labels.append((text, colour, (x, y, length + 2, tall), (x + 1, y + size - up)))
    for text, colour, box, origin in labels:
        cv2.rectangle(picture, box, colour, cv2.FILLED)
        cv2.putText(picture, text, origin, (0, 0, 0), font, size)


def _caption(row: Row) -> tuple[tuple[int, int, int], str]:
    if row.text is None:
        return UNREAD, "unread"
    colour = SURE if row.confidence >= SURE_FROM else DOUBTFUL
    return colour, f"{printable(row.text)}  · {row.role} {row.confidence:.2f}"


def _claim(taken: NDArray[np.uint8], top: int, bottom: int, tall: int) -> int:
    """The nearest place above or below a line where a label hides no line and no other label."""
    steps = range(0, FURTHEST_LABEL * tall, tall)
    places = (y for step in steps for y in (top - tall - step, bottom + step))
    free = (y for y in places if 0 <= y <= len(taken) - tall and not taken[y : y + tall].any())
    y = next(free, max(0, top - tall))
    taken[y : y + tall] = 1
    return y
