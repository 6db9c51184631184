"""Excerpts of indexed videos, with text painted out of them if wanted."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path

from framegrep.archive import Archive
from framegrep.lookup import file_name, footage, read_video
from framegrep.outputs import new_file
from framegrep.video.transcoding import Paint, transcode
from indexer.filters import Filters
from indexer.hits import Hit
from indexer.searching import NO_FILTERS
from pipeline.errors import FramegrepError, UsageError
from pipeline.printable import printable
from pipeline.rows import Row, Span
from pipeline.store import Video
from pipeline.timecode import clock

PAD = 2.0
"""Seconds before and after a hit: enough to see it come and go."""


@dataclass(frozen=True, kw_only=True)
class Clip:
    """A file that was written."""

    path: Path
    source: str
    start: float
    end: float
    """In the source's time. Infinite if it runs to an end that is not known."""
    erased: tuple[Row, ...] = ()


def clip(
    archive: Archive,
    what: Hit | str | os.PathLike[str],
    output: str | os.PathLike[str] = ".",
    *,
    start: float | None = None,
    end: float | None = None,
    pad: float = PAD,
    erase: str | None = None,
    erase_filters: Filters = NO_FILTERS,
    exact: bool = False,
    force: bool = False,
) -> Clip:
    """Cut a hit, or a video given by path or id, from `start` to `end`, into an MP4.

    If `output` is a folder, the file is named after the video and the time. `erase` is a query:
    the lines that it finds are painted out, and it is an error if it finds none in the clip.
    """
    if isinstance(what, Hit):
        video, index = read_video(archive.store, what.video), what.stream
        span = Span(max(0, what.start - pad), what.end + pad)
    else:
        video, index, span = read_video(archive.store, os.fspath(what)), None, Span()
    source, media, stream = footage(video, index)
    if media.still:
        raise UsageError(f"{printable(video.source)} is a still image; only a video can be clipped")
    first = span.start if start is None else start
    last = min(span.end if end is None else end, media.duration or math.inf)
    if not 0 <= first < last:
        raise UsageError(f"there is nothing from {first:g} to {last:g} seconds in that video")
    span = Span(first, last)

    paint = None
    erased: list[Row] = []
    if erase is not None:
        hits = archive.searcher.hits(
            erase, filters=replace(erase_filters, videos=[video.id]), exact=exact
        )
        paint, erased = _erasing(archive, video, stream.index, span, hits)
    path = Path(output)
    if path.is_dir():
        path = _unused(path / clip_name(video, span.start))
    elif path.suffix.lower() != ".mp4":
        raise UsageError(f"a clip is an MP4, so {printable(path)} must end in .mp4 or be a folder")
    with new_file(path, force=force, sources=[file.location for file in video.files]) as draft:
        transcode(source, media, stream, span, draft, paint=paint)
    return Clip(path=path, source=video.source, start=first, end=last, erased=tuple(erased))


def video_showing(archive: Archive, query: str, filters: Filters, *, exact: bool = False) -> str:
    """The id of the one video in which the query has hits."""
    sources = {}
    for hit in archive.searcher.hits(query, filters=filters, exact=exact):
        sources[hit.video] = printable(hit.source)
        if len(sources) > 1:
            raise UsageError(
                f"that text is in more than one video, such as {' and '.join(sources.values())}; "
                "name the one to copy"
            )
    if not sources:
        raise NoHitsError("no hits")
    return next(iter(sources))


def clip_name(video: Video, start: float) -> str:
    """Such as `news_1-05.2.mp4`."""
    return f"{file_name(video).stem}_{clock(start, 1).replace(':', '-')}.mp4"


def _unused(path: Path) -> Path:
    """Two videos may have one name, and two hits one time."""
    names = chain([path], (path.with_stem(f"{path.stem}_{number}") for number in count(2)))
    return next(name for name in names if not name.exists())


def _erasing(
    archive: Archive, video: Video, stream: int, span: Span, hits: Iterable[Hit]
) -> tuple[Paint, list[Row]]:
    from framegrep.video.erase import eraser

    found = {line.row for hit in hits for line in hit.lines if line.matched}
    rows = [(n, row) for n, row in enumerate(archive.store.rows(video)) if row.stream == stream]
    unwanted = [row for number, row in rows if number in found]
    erased = [row for row in unwanted if row.start < span.end and row.end > span.start]
    if not erased:
        raise NoHitsError(
            f"there is no such text to erase in that part of {printable(video.source)}"
        )
    return eraser(unwanted, spare=[row for number, row in rows if number not in found]), erased


class NoHitsError(FramegrepError):
    """A query found nothing to cut or to erase."""

    exit_code = 1
