"""`framegrep export`: rows and hits as files for other tools."""

import sys
from pathlib import Path
from typing import Annotated, get_args

import typer

from framegrep.cli.filters import filter_options
from framegrep.cli.options import DEFAULT_STORE, Elasticsearch, Exact, IndexName, Store
from framegrep.outputs import file_or_folder, make_folder
from framegrep.wording import counted
from framegrep.writers import Format
from indexer.filters import Filters
from pipeline.errors import UsageError
from pipeline.printable import printable


@filter_options
def command(
    what: Annotated[
        str,
        typer.Argument(
            metavar="VIDEO|QUERY",
            help="An indexed video's path, name or id, or a query. Neither: the whole store.",
            show_default=False,
        ),
    ] = "",
    format: Annotated[
        Format | None,
        typer.Option(case_sensitive=False, show_default="the output's suffix, else jsonl"),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE|DIR",
            parser=file_or_folder,
            help="Write here. A folder gets a file for each video.",
            show_default="standard output",
        ),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
    exact: Exact = False,
    store: Store = DEFAULT_STORE,
    elasticsearch: Elasticsearch = None,
    index_name: IndexName = "framegrep",
    *,
    filters: Filters,
) -> None:
    """Write a video's text, a query's hits or the whole store as SRT, WebVTT, CSV or JSON lines."""
    from framegrep.archive import Archive
    from framegrep.exporting import export
    from framegrep.lookup import video_or_query

    archive = Archive(store, elasticsearch=elasticsearch, index_name=index_name)
    video, query = video_or_query(archive.store, what)
    format = format or _format_of(output)
    if output and not output.suffix and not output.exists() and format in ("srt", "vtt"):
        make_folder(output)  # no player would take a file without a suffix
    written = export(
        archive,
        output or sys.stdout,
        format,
        query=query,
        video=video.id if video else None,
        filters=filters,
        exact=exact,
        force=force,
    )
    if query and not written:
        print("no hits, and no video has that file name", file=sys.stderr)
        raise typer.Exit(1)
    if output or not written:
        print(f"exported {counted(written, 'line')}", file=sys.stderr)


def _format_of(output: Path | None) -> Format:
    """A file's suffix must not promise another format than it holds."""
    suffix = output.suffix.lower() if output and not output.is_dir() else ""
    names: tuple[Format, ...] = get_args(Format)
    if format := next((name for name in names if suffix in ("", f".{name}")), None):
        return format
    listed = ", ".join(f".{name}" for name in names)
    raise UsageError(
        f"cannot write {printable(suffix)} files; use one of {listed}, or give --format"
    )
