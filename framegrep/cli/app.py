"""The `framegrep` command. It loads only the subcommand that was asked for, to start quickly."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from framegrep.cli.configured import configured
from framegrep.cli.help import PlainCommand, PlainGroup
from pipeline.errors import FramegrepError

COMMANDS = {
    "Everyday": {
        "read": "Print the text in videos or still images.",
        "index": "Read what is new or changed, and make it searchable.",
        "search": "Find text that was on screen.",
        "serve": "Search and watch in a browser.",
        "status": "Show what is done, and what failed and why.",
        "export": "Write rows or hits as subtitles, CSV or JSON lines.",
        "clip": "Cut a hit out of its video, or erase text from one.",
    },
    "Keeping an archive": {
        "schedule": "Run `index` every night.",
        "submit": "Run `index` on a Ray cluster.",
        "reindex": "Rebuild the search index, reading no video.",
        "forget": "Take videos out of the store, and keep them out.",
    },
    "Learning from it": {
        "evaluate": "Score what is read against your own labels.",
        "categorize": "Sort videos into your own categories.",
        "dataset": "Write confident lines as training data.",
    },
}


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"framegrep {version('framegrep')}")
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version)
]


def _root(version: Version = False) -> None:
    """Read the text on screen in a video archive, and search it."""


def build(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(
        cls=PlainGroup,
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    asked = next((word for word in arguments if not word.startswith("-")), None)
    for panel, summaries in COMMANDS.items():
        for name, summary in summaries.items():
            add = app.command(name, cls=PlainCommand, short_help=summary, rich_help_panel=panel)
            add(configured(name) if name == asked else lambda: None)  # the others are only listed
    return app


def main() -> None:
    gc.set_threshold(50_000)  # at the usual 2,000, importing spends a tenth of its time collecting
    atexit.register(gc.freeze)  # and leaving would look through every module for garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        build(sys.argv[1:])()
    except SystemExit as leaving:
        # Typer gives 1 when `head` closes the pipe, but 1 means "no hits".
        sys.exit(0 if isinstance(leaving.__context__, BrokenPipeError) else leaving.code)
    except FramegrepError as error:
        print(f"framegrep: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except Exception as bug:
        sys.__excepthook__(type(bug), bug, bug.__traceback__)
        sys.exit(FramegrepError.exit_code)
