"""`framegrep status`: what is done, what failed and why, and the last runs."""

import sys
from collections.abc import Iterator
from dataclasses import fields
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from framegrep.cli.options import DEFAULT_STORE, Store, reading_options
from framegrep.cli.summary import describe_run, headline, unread_advice, watchlist_hits
from framegrep.wording import counted, length
from pipeline.errors import UsageError
from pipeline.printable import printable
from pipeline.settings import ReadSettings
from pipeline.timecode import clock

if TYPE_CHECKING:
    from jobs.status import FileStatus, State, Status
    from pipeline.store import RunReport

LISTED = 40
"""Files of each state, unless --state asks for that one."""
RUNS_LISTED = 5


@reading_options
def command(
    context: typer.Context,
    store: Store = DEFAULT_STORE,
    state: Annotated[
        list[str] | None,
        typer.Option(
            "--state",
            metavar="STATE",
            help="List all that are done, partial, failed, pending, stale or missing.",
        ),
    ] = None,
    runs: Annotated[
        bool, typer.Option("--runs", help="Show the last runs' reports in full.")
    ] = False,
    format: Annotated[
        Literal["table", "jsonl"], typer.Option(help="jsonl gives one object a line.")
    ] = "table",
    *,
    settings: ReadSettings,
) -> None:
    """Show what is done, what failed and why, and the last runs.

    A video is stale if it was read with other settings than those given, or else the last run's.
    """
    from framegrep.archive import Archive
    from framegrep.writers import json_line
    from jobs.status import STATES

    words = " ".join(state or ()).lower().replace(",", " ").split()
    if unknown := set(words).difference(STATES):
        raise UsageError(f"state is {min(unknown)!r}; use one of {', '.join(STATES)}")
    states = [one for one in STATES if one in words]
    status = Archive(store).status(settings if _names_settings(context) else None)
    if format == "jsonl" and runs:
        sys.stdout.writelines(json_line(report.to_record()) for report in status.runs)
    elif format == "jsonl":
        sys.stdout.writelines(json_line(file._asdict()) for file in status.files(*states))
    else:
        lines = _reports(status) if runs else _overview(status, states)
        sys.stdout.writelines(f"{printable(line)}\n" for line in lines)


def _names_settings(context: typer.Context) -> bool:
    options = {"lang", *(field.name for field in fields(ReadSettings))} - {"device"}
    sources = map(context.get_parameter_source, options)
    return any(source and source.name != "DEFAULT" for source in sources)


def _overview(status: Status, states: list[State]) -> Iterator[str]:
    if states:
        yield from map(_line, status.files(*states))
        return
    for state, count in status.counts.items():
        yield from map(_line, islice(status.files(state), LISTED))
        if count > LISTED:
            yield f"{state:8} ... and {count - LISTED:,} more; --state {state} lists them all"
    counts = [f"{count:,} {state}" for state, count in status.counts.items() if count]
    counts += [f"{status.forgotten:,} forgotten"] if status.forgotten else []
    yield ""
    yield f"{', '.join(counts) or 'No videos'}."
    yield f"{counted(status.lines, 'line')} of text in {length(status.video_seconds)} of video."
    if status.unread_lines:
        yield unread_advice(status.unread_lines)
    if status.runs:
        yield from ("", "Last runs:")
    for report in status.runs[:RUNS_LISTED]:
        yield f"{_heading(report)}  {headline(report)}"
        details = [*(f"error: {error}" for error in report.errors), *watchlist_hits(report)]
        yield from (f"    {line}" for line in details)


def _reports(status: Status) -> Iterator[str]:
    for report in status.runs:
        yield f"{_heading(report)}  {', '.join(report.inputs[:3])}"
        yield from (f"    {line}" for line in describe_run(report))


def _heading(report: RunReport) -> str:
    return f"{report.started[:16].replace('T', ' ')}  {report.ending:11}"


def _line(file: FileStatus) -> str:
    duration = clock(file.duration) if file.duration else ""
    lines = counted(file.lines, "line") if file.state not in ("failed", "pending") else ""
    notes = [file.reason, file.unread_lines and f"{counted(file.unread_lines, 'line')} unread"]
    note = "; ".join(str(note) for note in notes if note)
    return f"{file.state:8} {duration:>8} {lines:>12}  {file.source}" + (note and f"  ({note})")
