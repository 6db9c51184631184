"""`framegrep evaluate`: score what was read against the user's own labels."""

import dataclasses
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from framegrep.cli.options import DEFAULT_STORE, Store, reading_options
from pipeline.printable import printable
from pipeline.settings import ReadSettings
from pipeline.timecode import clock

if TYPE_CHECKING:
    from framegrep.evaluation import Score

MISTAKES_SHOWN = 10


@reading_options
def command(
    videos: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="VIDEO",
            help="Read these now. Without any, the store's rows are scored.",
            show_default=False,
        ),
    ] = None,
    *,
    labels: Annotated[
        Path,
        typer.Option(
            metavar="FILE",
            help="Subtitles, or a CSV or xlsx table with the columns text, start and end.",
            exists=True,
            dir_okay=False,
        ),
    ],
    role: Annotated[
        list[str] | None,
        typer.Option(metavar="ROLE", help="Judge only these rows, if the labels hold no others."),
    ] = None,
    format: Annotated[
        Literal["table", "jsonl"],
        typer.Option(help="jsonl lists every mistake.", case_sensitive=False),
    ] = "table",
    stored: Annotated[
        bool, typer.Option("--stored", help="Score the store's rows of these videos; read nothing.")
    ] = False,
    store: Store = DEFAULT_STORE,
    settings: ReadSettings,
) -> None:
    """Score the text that is read against your own SRT or CSV labels."""
    from framegrep.archive import Archive
    from framegrep.evaluation import evaluate
    from framegrep.writers import json_line

    archive = Archive(store) if stored or not videos else None
    scores = evaluate(labels, videos or (), archive=archive, settings=settings, roles=role or ())
    if format == "jsonl":
        sys.stdout.writelines(json_line(_record(score)) for score in scores)
    else:
        _print_figures(scores)
        for score in scores:
            _print_mistakes(score)


def _record(score: Score) -> dict[str, object]:
    return {
        "source": score.source,
        "labels": score.labels,
        "rows": score.rows,
        **score.figures(),
        "missed": [dataclasses.asdict(line) | {"read_as": read} for line, read in score.missed],
        "extra": [dataclasses.asdict(line) for line in score.extra],
    }


def _print_figures(scores: list[Score]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from framegrep.evaluation import Score

    total = Score.total(scores)
    names = [name for name, value in total.figures().items() if value is not None]
    headings = ("labels", "rows", *(name.replace("_", " ") for name in names))
    table = Table(
        Column("video", overflow="fold"),
        *(Column(heading, justify="right") for heading in headings),
        box=None,
        pad_edge=False,
    )
    for score in [*scores, total] if len(scores) > 1 else scores:
        figures = map(score.figures().get, names)
        table.add_row(
            Text(printable(score.source.rpartition("/")[2])),
            f"{score.labels:,}",
            f"{score.rows:,}",
            *("" if value is None else f"{value:.3f}" for value in figures),
        )
    Console().print(table)


def _print_mistakes(score: Score) -> None:
    missed = [
        (line, f"  (read as: {' / '.join(read)})" if read else "") for line, read in score.missed
    ]
    extra = [(line, f"  ({line.role})") for line in score.extra]
    for heading, lines in (("not read exactly", missed), ("read, but not labelled", extra)):
        if lines:
            print(f"\n{printable(score.source)}: {len(lines):,} {heading}")
        for line, note in lines[:MISTAKES_SHOWN]:
            print(f"  {clock(line.start, 1):>9}  {printable(line.text + note)}")
        if len(lines) > MISTAKES_SHOWN:
            print(f"  and {len(lines) - MISTAKES_SHOWN:,} more; --format jsonl lists them all")
