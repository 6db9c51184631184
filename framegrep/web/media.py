"""Pictures, video and downloads. A video is named by its id, never by a path."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Annotated
from urllib.parse import quote

import anyio
import cv2
from fastapi import APIRouter, Header, HTTPException, Path, Query, Request, Response
from fastapi.responses import StreamingResponse

from framegrep import writers
from framegrep.exporting import csv_columns, hit_record, video_records
from framegrep.lookup import file_name, footage
from framegrep.video.clipping import clip_name
from framegrep.video.ranges import Reply, answer
from framegrep.video.transcoding import CLIP, PREVIEW, Quality, transcode
from framegrep.web.cache import Cache
from framegrep.web.searches import Search, TheArchive, TheVideo, indexed_video
from framegrep.writers import Format
from indexer.hits import Hit
from pipeline.decode import clock, load_still
from pipeline.decode.container import open_container
from pipeline.decode.streams import video_stream
from pipeline.rows import Span
from pipeline.store import Video

PREVIEW_SECONDS = 15
"""Short enough to be made while someone waits. The player asks for the next as this one plays."""
LONGEST_CLIP = 300
"""Seconds. Someone is waiting; `framegrep clip` has no limit."""
CONTAINERS = {"mov": "video/mp4", "matroska": "video/webm"}
CODECS = {"h264", "vp8", "vp9", "av1", "aac", "mp3", "opus", "vorbis", "flac"}
"""What the main browsers all play."""
LATEST_ZERO = 0.1
"""Seconds. Browsers differ on how they count a file whose own clock starts later."""
TEXT_TYPES: dict[Format, str] = {
    "csv": "text/csv",
    "jsonl": "application/jsonl",
    "srt": "application/x-subrip",
    "vtt": "text/vtt",
}
LINES_AT_ONCE = 1000
"""Each piece of a download costs a switch of thread."""

Range = Annotated[str | None, Header(alias="range")]
Seconds = Annotated[float, Query(ge=0, le=10**7)]

router = APIRouter()


def plays_in_browser(video: Video) -> bool:
    source, media, stream = footage(video)
    if media.still or len(media.streams) > 1 or media.container.partition(",")[0] not in CONTAINERS:
        return False
    with open_container(source) as container:
        pictures = video_stream(container, stream.index)
        codecs = [track.cctx for track in (pictures, *container.streams.audio[:1])]
        return (
            all(codec and codec.codec.canonical_name in CODECS for codec in codecs)
            and pictures.cctx.pix_fmt in ("yuv420p", "yuvj420p")
            and abs(clock.origin(container, pictures)) <= LATEST_ZERO
            and container.duration is not None  # a browser cannot seek in its own recordings
        )


@router.get("/videos/{video_id}/pictures/{row}", response_class=Response)
def picture(archive: TheArchive, video_id: str, row: Annotated[int, Path(ge=0)]) -> Response:
    """A line, upright, as a small WebP."""
    # A page asks for dozens, and in a bucket each look at the catalogue is a request.
    video = archive.store.catalogue.get(video_id) or indexed_video(archive, video_id)
    if not (webp := archive.store.picture(video.id, row)):
        raise HTTPException(404, "That line has no picture.")
    return Response(webp, headers={"Cache-Control": "private, max-age=60"}, media_type="image/webp")


@router.get("/videos/{video_id}/media", response_class=Response)
def media(video: TheVideo, wanted: Range = None, stream: int | None = None) -> Response:
    """The file itself, by ranges; a still image as a JPEG."""
    source, info, chosen = footage(video, stream)
    if info.still:
        jpeg = cv2.imencode(".jpg", load_still(source, chosen.index))[1]
        return Response(jpeg.tobytes(), media_type="image/jpeg")
    kind = CONTAINERS.get(info.container.partition(",")[0], "application/octet-stream")
    return _streamed(answer(source, wanted), kind)


@router.get("/videos/{video_id}/preview.mp4", response_class=Response)
async def preview(
    request: Request, video: TheVideo, start: Seconds = 0, stream: int | None = None
) -> Response:
    """Fifteen seconds from `start`, which any browser plays."""
    return await _excerpt(request, video, stream, Span(start, start + PREVIEW_SECONDS), PREVIEW)


@router.get("/videos/{video_id}/clip.mp4", response_class=Response)
async def clip(
    request: Request, video: TheVideo, start: Seconds, end: Seconds, stream: int | None = None
) -> Response:
    """An excerpt at full size, to download."""
    if not 0 < end - start <= LONGEST_CLIP:
        raise HTTPException(400, f"A clip ends after it starts, within {LONGEST_CLIP} seconds.")
    response = await _excerpt(request, video, stream, Span(start, end), CLIP)
    response.headers.update(_attachment(clip_name(video, start)))
    return response


@router.get("/videos/{video_id}/text.{format}", response_class=Response)
def text(
    archive: TheArchive,
    video: TheVideo,
    format: Format,
    role: Annotated[list[str], Query()] = [],  # noqa: B006
) -> Response:
    """A video's text, or that in some roles, to download."""
    rows = (row for row in video_records(archive.store, video) if not role or row["role"] in role)
    pieces = writers.render(
        rows, format, csv_columns(archive, hits=False) if format == "csv" else ()
    )
    return _download(pieces, file_name(video).stem, format)


@router.get("/hits.csv", response_class=Response)
def hits(archive: TheArchive, asked: Annotated[Search, Query()]) -> Response:
    """Every hit of a search, to download."""
    found: Iterator[Hit]
    if asked.like:
        found = iter(asked.run(archive, 0, 0))
    else:
        found = archive.searcher.hits(asked.q, filters=asked.filters, exact=asked.exact)
    records = ({**hit_record(hit), "text": hit.text or ""} for hit in found)  # unread lines too
    pieces = writers.render(records, "csv", csv_columns(archive, hits=True))
    return _download(pieces, "-".join(["hits", *re.findall(r"\w+", asked.q[:60])]), "csv")


async def _excerpt(
    request: Request, video: Video, stream: int | None, span: Span, quality: Quality
) -> Response:
    cache: Cache = request.app.state.cache
    key, wanted = (video.id, video.reading, stream, span, quality), request.headers.get("range")
    if video.media and video.media.still:
        raise HTTPException(400, "This is a still image.")

    def make() -> Reply:
        if anyio.from_thread.run(request.is_disconnected):
            raise HTTPException(408, "The player moved on while this waited for its turn.")
        write = partial(transcode, *footage(video, stream), span, quality=quality)
        return cache.make(key, wanted, write)

    # Encoders queue among themselves, so that they never take the threads that searches need.
    encoders = request.app.state.encoders[quality]
    reply = cache.get(key, wanted) or await anyio.to_thread.run_sync(make, limiter=encoders)
    return _streamed(reply, "video/mp4")


def _streamed(reply: Reply, media_type: str) -> Response:
    return StreamingResponse(reply.body, reply.status, reply.headers, media_type)


def _download(pieces: Iterator[str], stem: str, format: Format) -> Response:
    batches = iter(lambda: "".join(islice(pieces, LINES_AT_ONCE)), "")
    first = "\ufeff" * (format == "csv") + next(batches, "")  # Excel needs the mark
    headers = _attachment(f"{stem}.{format}")
    return StreamingResponse(chain([first], batches), 200, headers, TEXT_TYPES[format])


def _attachment(name: str) -> dict[str, str]:
    """RFC 6266: percent-encoded, so that nothing in a name can end the header."""
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
