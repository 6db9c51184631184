"""`framegrep read`: print the text of videos and still images."""

import gc
import os
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from framegrep.cli.options import reading_options
from framegrep.cli.read_report import Report, print_table
from framegrep.outputs import check_new
from pipeline.errors import UnavailableError, UnreadableError, UsageError
from pipeline.rows import Row
from pipeline.settings import ReadSettings
from pipeline.threads import ONE_THREAD

if TYPE_CHECKING:
    from framegrep.reading.text_reader import ReadResult

OUTPUT = "Output"


@reading_options
def command(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE", help="Videos or still images: paths or s3:// URLs."),
    ],
    format: Annotated[
        Literal["table", "jsonl", "csv", "srt", "vtt"],
        typer.Option(help="How to print the rows.", case_sensitive=False, rich_help_panel=OUTPUT),
    ] = "table",
    annotate: Annotated[
        Path | None,
        typer.Option(
            metavar="OUT.mp4",
            help="Also write the video with each line outlined and its reading beside it.",
            rich_help_panel=OUTPUT,
        ),
    ] = None,
    stats: Annotated[
        bool, typer.Option("--stats", help="Show where the time went.", rich_help_panel=OUTPUT)
    ] = False,
    workers: Annotated[
        int | None,
        typer.Option(min=1, show_default="one per core", help="Processes that share a long video."),
    ] = None,
    *,
    settings: ReadSettings,
) -> None:
    """Print the text in videos or still images, one row each time a line appears."""
    with _lean_start():
        from framegrep import writers
        from framegrep.reading.text_reader import TextReader, check_source

    if len(files) > 1 and (annotate or format in ("srt", "vtt")):
        option = "--annotate" if annotate else f"--format {format}"
        raise UsageError(f"{option} takes one video, but {len(files)} files were given")
    if annotate:
        check_new(annotate)
    sources = [check_source(file) for file in files]
    reader, report = TextReader(settings, workers=workers), Report(settings)
    annotated: list[Row] = []

    def parts() -> Generator[ReadResult]:
        for source in sources:
            try:
                for part in reader.parts(source):
                    if annotate:
                        annotated.extend(part.rows + part.unread_lines)
                    yield part
                    sys.stdout.flush()
                    report.add(part)
            except (UnreadableError, UnavailableError) as error:
                report.fail(source, error)

    with closing(parts()) as results:  # a closed pipe must end the helper processes at once
        if format == "table":
            print_table(results, headings=len(sources) > 1)
        else:
            records = (
                writers.record(row, part.media.timecode, part.media.streams[0].fps)
                for part in results
                for row in part
            )
            writers.write(records, format, sys.stdout)
    if annotate and not report.failures:
        from framegrep.video.annotation import annotate as write_annotated

        write_annotated(sources[0], annotated, annotate)
    report.close(stats=stats)
    if report.failures or report.partial:
        raise typer.Exit(UnreadableError.exit_code)


@contextmanager
def _lean_start() -> Iterator[None]:
    """For the heavy imports. Modules are never garbage, and looking for it in them would take
    a tenth of the time of a short clip."""
    os.environ.update(ONE_THREAD)
    gc.disable()
    yield
    gc.freeze()
    gc.enable()
