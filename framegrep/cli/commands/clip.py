"""`framegrep clip`: cut a hit out of its video, or paint text out of one."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from framegrep.cli.filters import filter_options
from framegrep.cli.options import DEFAULT_STORE, Elasticsearch, Exact, IndexName, Store
from framegrep.outputs import file_or_folder, make_folder
from indexer.filters import Filters
from pipeline.errors import FramegrepError, UnreadableError, UsageError
from pipeline.printable import printable
from pipeline.timecode import clock, parse_clock

if TYPE_CHECKING:
    from framegrep.archive import Archive
    from indexer.hits import Hit


def _part(text: str, *names: str, **details: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Which part", **details)


@filter_options
def command(
    what: Annotated[
        str,
        typer.Argument(
            metavar="QUERY|VIDEO",
            help="A query, whose hit is cut out; or an indexed video's path, name or id.",
            show_default=False,
        ),
    ] = "",
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="OUT.mp4|DIR", parser=file_or_folder, help="Where to write."
        ),
    ] = Path(),
    erase: Annotated[
        str | None, typer.Option(metavar="QUERY", help="Paint out the lines that this finds.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that exists.")] = False,
    hit: Annotated[int, _part("Which of the query's hits, in search's order.", min=1)] = 1,
    every: Annotated[bool, _part("Cut every hit, into the output folder.", "--all")] = False,
    pad: Annotated[float, _part("Seconds before and after a hit.", min=0)] = 2.0,
    start: Annotated[str | None, _part("Start here, such as 1:05.", metavar="TIME")] = None,
    end: Annotated[str | None, _part("End here.", metavar="TIME")] = None,
    exact: Exact = False,
    store: Store = DEFAULT_STORE,
    elasticsearch: Elasticsearch = None,
    index_name: IndexName = "framegrep",
    *,
    filters: Filters,
) -> None:
    """Cut a hit out of its video as an MP4, or copy a video with some of its text erased."""
    from framegrep.archive import Archive
    from framegrep.lookup import video_or_query
    from framegrep.video.clipping import clip, video_showing

    first, last = _time("--start", start), _time("--end", end)
    if every:
        make_folder(output)
    archive = Archive(store, elasticsearch=elasticsearch, index_name=index_name)
    video, query = video_or_query(archive.store, what)
    targets: list[Hit] | list[str]
    if video:
        targets = [video.id]
    elif query:
        targets = _hits(archive, query, filters, exact, None if every else hit)
    elif erase is not None:
        targets = [video_showing(archive, erase, filters, exact=exact)]
    else:
        raise UsageError("give a query, a video, or --erase QUERY")
    cut = partial(clip, archive, output=output, start=first, end=last, pad=pad, force=force)
    failures = 0
    for target in targets:
        try:
            made = cut(
                target, erase=erase, erase_filters=Filters() if query else filters, exact=exact
            )
        except FramegrepError as error:
            if len(targets) == 1:
                raise
            print(f"failed: {error}", file=sys.stderr)
            failures += 1
            continue
        for row in made.erased:
            times = f"{clock(row.start, 1)} to {clock(row.end, 1)}"
            print(f"erased {times}  {printable(row.text)}", file=sys.stderr)
        print(printable(made.path), flush=True)
    if failures:
        raise typer.Exit(UnreadableError.exit_code)


def _hits(
    archive: Archive, query: str, filters: Filters, exact: bool, number: int | None
) -> list[Hit]:
    """The hit of that number, or all."""
    from framegrep.video.clipping import NoHitsError

    limit, offset = (1, number - 1) if number else (0, 0)
    results = archive.search(query, filters=filters, exact=exact, limit=limit, offset=offset)
    if not results.total:
        raise NoHitsError("; ".join(["no hits", *results.notes]))
    if not results:
        raise UsageError(f"--hit is {number}, but there are only {results.total:,}")
    if number:
        hit = results[0]
        where = f"{printable(hit.source)} at {clock(hit.start)}"
        print(f"hit {number} of {results.total:,}: {printable(hit.text)}, {where}", file=sys.stderr)
    return list(results)


def _time(option: str, text: str | None) -> float | None:
    seconds = None if text is None else parse_clock(text)
    if text is not None and seconds is None:
        raise UsageError(f"{option} is {text!r}; give a time such as 65.5, 1:05 or 1:02:03")
    return seconds
