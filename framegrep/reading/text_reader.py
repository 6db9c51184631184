"""Read a video or a still image here and now, with no store and no Ray."""

import math
import os
import stat
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from framegrep.reading.streaming import settle_in_turn
from pipeline.decode import probe
from pipeline.errors import UsageError
from pipeline.media import MediaInfo
from pipeline.printable import printable
from pipeline.reader import Reader
from pipeline.recognise import check_settings
from pipeline.rows import Reading, Row, Span
from pipeline.settings import Effort, ReadSettings, Region
from pipeline.settle import settle
from pipeline.sources import is_url
from pipeline.threads import allowed_cores

if TYPE_CHECKING:
    import pyarrow

Source = str | os.PathLike[str]

SHORTEST_SHARD = 45.0
"""Seconds of video. Starting a process costs about as much as reading ten."""
LONGEST_SHARD = 180.0
"""Seconds of video. Rows come a shard at a time, and each cut costs one detection of every line."""


class IncompleteWarning(UserWarning):
    """A damaged file was read only in part."""


@dataclass(frozen=True, kw_only=True)
class ReadResult:
    """What a file shows. Iterate over it for the rows."""

    source: str
    media: MediaInfo
    rows: tuple[Row, ...]
    unread_lines: tuple[Row, ...] = ()
    """Lines that were seen but could not be read, often in another script. Their text is None."""
    unread: tuple[Span, ...] = ()
    """Times that are damaged or missing."""
    stats: dict[str, float] = field(default_factory=dict)
    """CPU seconds by stage."""

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def to_arrow(self) -> pyarrow.Table:
        """The rows, with the store's columns, but `source` in place of the video's id."""
        import pyarrow

        from pipeline.store.schemas import ROWS, rows_to_table

        name = os.fsencode(self.source).decode(errors="backslashreplace")
        table = rows_to_table(name, self.rows, ROWS).drop_columns("row")
        return table.set_column(0, pyarrow.field("source", pyarrow.string()), table[0])


def read(
    source: Source,
    *,
    effort: Effort | None = None,
    region: Region | None = None,
    languages: Iterable[str] | None = None,
    settings: ReadSettings | None = None,
    workers: int | None = None,
) -> ReadResult:
    """Read a video or a still image, from a path or an `s3://` URL.

    `effort`, `region` and `languages` override `settings`, which holds the rarer choices.
    For many files, keep one `TextReader`, which loads the models once.
    """
    settings = settings or ReadSettings()
    if languages is not None:
        codes = (languages,) if isinstance(languages, str) else tuple(languages)
        settings = replace(settings, languages=codes)
    settings = replace(settings, effort=effort or settings.effort, region=region or settings.region)
    return TextReader(settings, workers=workers).read(source)


class TextReader:
    """Reads files one after another. A long video is shared among `workers` processes."""

    def __init__(self, settings: ReadSettings | None = None, *, workers: int | None = None) -> None:
        self.settings = settings or ReadSettings()
        if workers is not None and workers < 1:
            raise UsageError(f"workers is {workers}; give 1 or more")
        # Each process takes its own share of a GPU's memory, so there the user must say how many.
        self.workers = workers or (allowed_cores() if self.settings.device == "cpu" else 1)
        self._checked = False
        check_settings(self.settings)

    def read(self, source: Source) -> ReadResult:
        """All of a file's rows, in time order. Warns if some of it could not be read."""
        source = check_source(source)
        media = probe(source)
        readings = self._readings(source, media, self._spans(media))
        result = _result(source, media, settle(readings, media))
        if not result.rows:
            self._check_models()
        if result.unread:
            message = f"{printable(source)} is damaged; see `unread` for the times not read"
            warnings.warn(message, IncompleteWarning, stacklevel=2)
        return result

    def parts(self, source: Source) -> Iterator[ReadResult]:
        """A file's rows a few minutes at a time, each once it has ended. The last has `unread`."""
        source = check_source(source)
        media = probe(source)
        spans, rows = self._spans(media), 0
        for reading in settle_in_turn(self._readings(source, media, spans), spans, media):
            part = _result(source, media, reading)
            rows += len(part)
            yield part
        if not rows:
            self._check_models()

    def _spans(self, media: MediaInfo) -> list[Span]:
        """Equal shards, as many as make whole rounds of the workers."""
        duration = media.duration or 0
        rounds = max(1, math.ceil(duration / (self.workers * LONGEST_SHARD)))
        return media.shards(max(SHORTEST_SHARD, duration / (rounds * self.workers)))

    def _readings(self, source: str, media: MediaInfo, spans: list[Span]) -> Iterator[Reading]:
        if (workers := min(self.workers, len(spans))) == 1:
            return (self._reader.read(source, media, span) for span in spans)
        from framegrep.reading.cores import read_shards

        return read_shards(source, media, spans, self.settings, workers)

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.settings, spare_core=self.workers > 1)

    def _check_models(self) -> None:
        """No text at all is also what a broken model gives, so try it on a known picture, once."""
        if not self._checked:
            self._reader.check()
            self._checked = True


def check_source(source: Source) -> str:
    """The path or URL as text. A path must name a file."""
    source = os.fspath(source)
    if not is_url(source):
        try:
            if stat.S_ISDIR(Path(source).stat().st_mode):
                raise UsageError(f"{printable(source)} is a folder; name its files, or use `index`")
        except FileNotFoundError, NotADirectoryError:
            raise UsageError(f"{printable(source)} does not exist") from None
        except OSError:
            pass  # opening it will tell why
    return source


def _result(source: str, media: MediaInfo, reading: Reading) -> ReadResult:
    return ReadResult(
        source=source,
        media=media,
        rows=tuple(row for row in reading.rows if row.text is not None),
        unread_lines=tuple(row for row in reading.rows if row.text is None),
        unread=reading.unread,
        stats=reading.stats,
    )
