"""What `read` tells people: the table on stdout, and everything else on stderr."""

import os
import sys
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from typer import echo, style

from pipeline.errors import UnavailableError
from pipeline.printable import printable
from pipeline.rows import Row, Span
from pipeline.settings import ReadSettings
from pipeline.timecode import clock

if TYPE_CHECKING:
    from framegrep.reading.text_reader import ReadResult

MOST_RANGES_SHOWN = 10


def print_table(parts: Iterable[ReadResult], headings: bool) -> None:
    """Columns have fixed widths, so that each row can be printed as soon as it is known."""
    current = None
    for part in parts:
        for row in part:
            if part.source != current:
                if headings:
                    echo(("\n" if current else "") + style(printable(part.source), "magenta"))
                names = ("START", "END", "STREAM", "CONF", "ROLE")
                echo(style(f"{_columns(part, *names)}  TEXT", bold=True))
                current = part.source
            echo(f"{style(_columns(part, *_cells(row)), dim=True)}  {printable(row.text)}")


def _cells(row: Row) -> tuple[str, ...]:
    times = clock(row.start, 2), clock(row.end, 2)
    return *times, str(row.stream), f"{row.confidence:.2f}", row.role


def _columns(part: ReadResult, *cells: str) -> str:
    start, end, stream, confidence, role = cells
    width = len(clock(part.media.duration or 3600, 2))
    times = [] if part.media.still else [start.rjust(width), end.rjust(width)]
    streams = [stream.rjust(6)] if len(part.media.streams) > 1 else []
    return "  ".join([*times, *streams, confidence, role.ljust(len("lower_third"))])


class Report:
    """Counts what was not read, and says so."""

    def __init__(self, settings: ReadSettings) -> None:
        self.failures = self.partial = 0
        self._languages = settings.languages
        self._rows = self._unread_lines = 0
        self._durations: dict[str, float] = {}
        self._stats: Counter[str] = Counter()

    def add(self, part: ReadResult) -> None:
        self._rows += len(part)
        self._unread_lines += len(part.unread_lines)
        self._durations[part.source] = part.media.duration or 0
        self._stats.update(part.stats)
        if part.unread:
            self.partial += 1
            _say(f"{part.source}: damaged or cut off; not read: {_ranges(part.unread)}")

    def fail(self, source: str, error: Exception) -> None:
        self.failures += 1
        _say(error if isinstance(error, UnavailableError) else f"{source}: {error}")

    def close(self, stats: bool) -> None:
        if count := self._unread_lines:
            lines = "1 line was" if count == 1 else f"{count} lines were"
            hint = "add it to --lang" if self._languages else "name it, as in --lang ru"
            _say(f"{lines} seen but not read; for a language in another script, {hint}")
        elif not self._rows and not self.failures:
            _say("no text found")
        if stats:
            self._print_stats()

    def _print_stats(self) -> None:
        total = max(sum(os.times()[:4]), self._stats.total())  # with the helpers'
        stages = [*self._stats.most_common(), ("start-up, other", total - self._stats.total())]
        for name, seconds in stages:
            echo(f"{name:<16}{seconds:9.2f} s {seconds / total:5.0%}", err=True)
        video = sum(self._durations.values())
        speed = f", {video / total:.1f} times real time on one core"
        echo(f"{'CPU in all':<16}{total:9.2f} s{speed if video else ''}", err=True)


def _ranges(spans: tuple[Span, ...]) -> str:
    shown = [f"{clock(start, 2)}-{clock(end, 2)}" for start, end in spans[:MOST_RANGES_SHOWN]]
    more = len(spans) - len(shown)
    return ", ".join(shown) + (f" and {more} more ranges" if more else "")


def _say(message: object) -> None:
    sys.stdout.flush()
    echo(f"framegrep: {printable(message)}", err=True)
