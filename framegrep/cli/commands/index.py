"""`framegrep index`: read what is new or changed, and make it searchable."""

import re
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from framegrep.cli.options import DEFAULT_STORE, Elasticsearch, IndexName, Store, reading_options
from framegrep.cli.summary import describe_estimate, describe_run
from jobs.options import SHARD_SECONDS, IndexOptions
from pipeline.errors import UnreadableError, UsageError
from pipeline.printable import printable
from pipeline.settings import ReadSettings

WHAT, HOW, LABELS = "What to read", "Workers", "Your catalogue"
UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_AMOUNT = re.compile(
    r"(\d+(?:\.\d+)?)\s*(d(?:ays?)?|h(?:(?:ou)?rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)\s*"
)


def _option(panel: str, text: str, *names: str, **details: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **details)


@reading_options
def command(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH_OR_URL", help="Files, folders, globs or s3:// URLs."),
    ],
    store: Store = DEFAULT_STORE,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would be read, and estimate its cost.")
    ] = False,
    exclude: Annotated[
        list[str] | None,
        _option(WHAT, "Leave out files and folders of this name or pattern.", metavar="GLOB"),
    ] = None,
    images: Annotated[bool, _option(WHAT, "Take still images from folders.", "--images")] = False,
    mounts: Annotated[
        list[str] | None,
        _option(WHAT, "What was under OLD is now under NEW.", "--map", metavar="OLD=NEW"),
    ] = None,
    prune: Annotated[bool, _option(WHAT, "Drop the rows of missing files.", "--prune")] = False,
    refresh: Annotated[bool, _option(WHAT, "Read stale videos again.", "--refresh")] = False,
    retry_failed: Annotated[
        bool, _option(WHAT, "Read failed and partial videos again.", "--retry-failed")
    ] = False,
    workers: Annotated[
        int | None, _option(HOW, "How many at most.", show_default="one per core", metavar="N")
    ] = None,
    ray: Annotated[
        str | None, _option(HOW, "Use this running cluster: auto or HOST:PORT.", metavar="ADDRESS")
    ] = None,
    shard_seconds: Annotated[
        float, _option(HOW, "How much of a video a worker takes at a time.", metavar="SECONDS")
    ] = SHARD_SECONDS,
    shard_timeout: Annotated[
        str | None,
        _option(HOW, "When a worker counts as hung.", show_default="by length", metavar="TIME"),
    ] = None,
    stop_after: Annotated[
        str | None, _option(HOW, "End cleanly after this long, such as 6h.", metavar="TIME")
    ] = None,
    manifest: Annotated[
        Path | None,
        _option(LABELS, "A CSV or xlsx of asset ids, titles, dates and more.", metavar="FILE"),
    ] = None,
    link: Annotated[
        str | None,
        _option(LABELS, "Each hit's link, as https://host/{asset_id}?t={start}.", metavar="URL"),
    ] = None,
    watch: Annotated[
        list[str] | None, _option(LABELS, "Report the new hits of this query.", metavar="QUERY")
    ] = None,
    elasticsearch: Elasticsearch = None,
    index_name: IndexName = "framegrep",
    *,
    settings: ReadSettings,
) -> None:
    """Read the videos that are new or changed, and make them searchable."""
    from framegrep.archive import Archive
    from framegrep.cli.progress import showing_progress

    options = IndexOptions(
        settings=settings,
        exclude=exclude or (),
        images=images,
        map=dict(map(_mount, mounts or ())),
        prune=prune,
        refresh=refresh,
        retry_failed=retry_failed,
        workers=workers,
        ray=ray,
        shard_seconds=shard_seconds,
        shard_timeout=parse_seconds("--shard-timeout", shard_timeout),
        stop_after=parse_seconds("--stop-after", stop_after),
        manifest=manifest,
        link=link,
        watch=watch or (),
    )
    archive = Archive(store, elasticsearch=elasticsearch, index_name=index_name)
    if dry_run:
        print(*map(printable, describe_estimate(archive.estimate(paths, options))), sep="\n")
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as systemd and Ray's Jobs API stop
    try:
        with showing_progress() as on_progress:
            report = archive.index(paths, options, on_progress=on_progress)
    except KeyboardInterrupt:
        print("Interrupted. The next run goes on from here.", file=sys.stderr)
        raise
    print(*map(printable, describe_run(report)), sep="\n", file=sys.stderr)
    raise typer.Exit(0 if report.ok else UnreadableError.exit_code)


def _mount(text: str) -> tuple[str, str]:
    # Paths hold `=` too, as in year=2024; the one that counts comes before a whole path.
    found = re.fullmatch(r"(.+?)=((?:[/~.]|\w+://).*)", text) or re.fullmatch(r"([^=]+)=(.+)", text)
    if not found:
        raise UsageError(f"--map is {text!r}; give OLD=NEW, such as /mnt/nas=/Volumes/nas")
    return found[1], found[2]


def parse_seconds(option: str, text: str | None) -> float | None:
    if text is None:
        return None
    amounts = _AMOUNT.findall(text.lower())
    if not amounts or _AMOUNT.sub("", text.lower()).strip():
        raise UsageError(f"{option} is {text!r}; give a time with its unit, such as 6h, 90m or 45s")
    return sum(float(number) * UNIT_SECONDS[unit[0]] for number, unit in amounts)
