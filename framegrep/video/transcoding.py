"""A time range of any video as an MP4 that plays everywhere.

The pictures come from the reader's own decoder, so a clip starts where its rows say, in any file.
ffmpeg encodes them, and adds the sound.
"""

import math
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import av
import ffmpeg
import numpy as np
from numpy.typing import NDArray

from framegrep.video.ranges import relay
from framegrep.video.snapshots import displayed
from pipeline.decode import Decoder, Frame, clock
from pipeline.decode.container import open_container
from pipeline.decode.streams import video_stream
from pipeline.errors import FramegrepError, UsageError
from pipeline.media import MediaInfo, StreamInfo
from pipeline.printable import printable
from pipeline.rows import Span
from pipeline.sources import is_url

Paint = Callable[[NDArray[np.uint8], float], None]
"""Changes the BGR picture, in displayed pixels, that shows at a time."""


class Quality(NamedTuple):
    preset: str
    crf: int
    most_pixels: float
    most_fps: float


CLIP = Quality("veryfast", 18, math.inf, 60)
PREVIEW = Quality("ultrafast", 26, 1280 * 720, 30)
"""Someone is waiting for it, and small print must still be legible."""

SOUND_LEAD_IN = 3.0
"""Seconds. A seek may land after its target, so the sound is sought early and then trimmed."""
_MATRICES = {1: "bt709", 5: "smpte170m", 6: "smpte170m", 9: "bt2020nc"}  # ITU-T H.273


def transcode(
    source: str,
    media: MediaInfo,
    stream: StreamInfo,
    span: Span,
    output: Path,
    quality: Quality = CLIP,
    paint: Paint | None = None,
) -> None:
    """Write H.264 and AAC to `output`, upright and with square pixels."""
    if not shutil.which("ffmpeg"):
        raise FramegrepError("clips and previews need the program ffmpeg; install it on PATH")
    fps = stream.fps / math.ceil(stream.fps / quality.most_fps - 0.01)
    with ExitStack() as stack:
        decoder = stack.enter_context(
            Decoder(source, stream.index, span.start, "thorough", full_size=quality is CLIP)
        )
        frames = _at_a_steady_rate(iter(decoder), span, fps)
        if (first := next(frames, None)) is None:
            raise UsageError(f"{printable(source)} ends before {span.start:g} seconds")
        pictures, options = _pictures(first, stream, fps, quality, painted=paint is not None)
        sound, others = _sound(source, media, stream, span, stack)
        movie = ffmpeg.output(
            pictures,
            *sound,
            f"file:{output}",
            format="mp4",
            movflags="+faststart",
            map_metadata=-1,
            map_chapters=-1,
            **options,
        )
        _run(
            ffmpeg.merge_outputs(movie, *others),
            (_pixels(frame, stream, paint) for frame in chain([first], frames)),
        )


def _at_a_steady_rate(frames: Iterator[Frame], span: Span, fps: float) -> Iterator[Frame]:
    """The frame that shows at each tick. One that is held is repeated; a gap is filled."""
    ticks = 0
    for frame in frames:
        # Looking a little past the tick keeps rounding from choosing the frame before.
        while span.start + (ticks + 0.1) / fps < min(frame.time + frame.duration, span.end):
            ticks += 1
            yield frame
        if frame.time + frame.duration >= span.end:
            return


def _pixels(frame: Frame, stream: StreamInfo, paint: Paint | None) -> bytes:
    if paint is None:
        return b"".join(plane.tobytes() for plane in (frame.luma, *frame.chroma))
    picture = displayed(frame, stream)
    paint(picture, frame.time)
    return picture.tobytes()


def _pictures(
    first: Frame, stream: StreamInfo, fps: float, quality: Quality, *, painted: bool
) -> tuple[Any, dict[str, object]]:
    """The pictures on standard input as a stream of ffmpeg's, and how to encode it."""
    space, full_range = first.coding
    height, width = (stream.height, stream.width) if painted else first.luma.shape
    shrink = min(1, math.sqrt(quality.most_pixels / (stream.width * stream.height)))
    size = (max(2, int(side * shrink) // 2 * 2) for side in (stream.width, stream.height))
    matrix = _MATRICES.get(space)
    if painted:
        colours = {"out_color_matrix": (matrix or "bt601").removesuffix("nc")}
    else:
        colours = {"in_range": "full" if full_range else "limited"}
    pictures = ffmpeg.input(
        "pipe:",
        format="rawvideo",
        pix_fmt="bgr24" if painted else "yuv420p",
        s=f"{width}x{height}",
        framerate=fps,
    )
    options: dict[str, object] = {"vcodec": "libx264", "preset": quality.preset, "crf": quality.crf}
    options |= {"pix_fmt": "yuv420p"} | ({"colorspace": matrix} if matrix else {})
    return pictures.filter("scale", *size, out_range="limited", **colours).filter(
        "setsar", 1
    ), options


def _sound(
    source: str, media: MediaInfo, stream: StreamInfo, span: Span, stack: ExitStack
) -> tuple[list[Any], list[Any]]:
    """The stream's sound, if it has any, and any other output that this needs."""
    with open_container(source) as container:
        # A broadcast may announce a track that it never sends; such a one has no rate.
        tracks = [one.index for one in container.streams.audio if one.cctx and one.cctx.sample_rate]
        if not tracks:
            return [], []
        # Where a file holds several programmes, each one's sound follows its pictures.
        track = next((index for index in tracks if index > stream.index), tracks[0])
        zero = clock.origin(container, video_stream(container, stream.index))
        start = span.start + zero - (container.start_time or 0) / av.time_base
        seekable = media.shardable and not (clock.may_jump(container) and clock.is_small(container))
    sought = max(0, start - SOUND_LEAD_IN) if seekable else 0
    original = ffmpeg.input(
        stack.enter_context(relay(source)) if is_url(source) else f"file:{source}",
        format=media.container.partition(",")[0],  # never a playlist, whatever the file now holds
        **({"ss": sought} if sought else {}),
    )
    length = {"duration": span.end - span.start} if math.isfinite(span.end) else {}
    sound = (
        original[str(track)]
        .filter("asetpts", f"PTS-{start - sought:f}/TB")
        .filter("atrim", start=0)
        .filter("aresample", first_pts=0, **{"async": 1})
        .filter("atrim", start=0, **length)
        .filter("aformat", channel_layouts="mono|stereo")
    )
    # ffmpeg moves a broadcast's zero to the first stream in use, so the pictures must be in use.
    kept = ffmpeg.output(original[str(stream.index)], "-", format="null", vcodec="copy", vframes=1)
    return [sound], [kept] if media.container in ("mpegts", "mpeg") else []


def _run(job: Any, pictures: Iterator[bytes]) -> None:
    command = job.global_args("-loglevel", "error").overwrite_output().compile()
    environment = os.environ | {"no_proxy": "127.0.0.1"}
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log, env=environment)
        assert process.stdin
        try:
            with suppress(BrokenPipeError), process.stdin:  # the log says why it left
                process.stdin.writelines(pictures)
            failed = process.wait()
        finally:
            process.kill()
            process.wait()
        if failed:
            log.seek(0)
            last_lines = log.read().decode(errors="replace").splitlines()[-3:]
            raise FramegrepError(f"ffmpeg failed: {printable('; '.join(last_lines))}")
