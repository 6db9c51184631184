"""Gives every command `--config` for its defaults, and `--env-file` for its secrets."""

import functools
import importlib
import io
import os
import pkgutil
from pathlib import Path
from typing import Annotated, Any

import typer

from framegrep.cli import commands
from framegrep.cli.options import Command, option_group
from pipeline.errors import UsageError
from pipeline.textfiles import read_text

SETTINGS = "Settings"
DEFAULT_FILE = Path("framegrep.toml")
LOCATIONS = {"store", "paths", "output"}
"""Settings that name a path though they are parsed as text: for a URL, or for a final slash."""


def variables_in(file: Path) -> dict[str, str]:
    """The `NAME=value` lines of an environment file. A `$` in a value is just a character."""
    from dotenv.parser import parse_stream

    lines = list(parse_stream(io.StringIO(read_text(file), newline=None)))
    for line in lines:
        if line.error or (line.key and line.value is None):
            raise UsageError(f"{file}, line {line.original.line}: write it as NAME='value'")
    return {line.key: line.value for line in lines if line.key and line.value}


def _load_variables(file: Path | None) -> Path | None:
    if file:
        os.environ.update(variables_in(file))
    return file


EnvFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        envvar="FRAMEGREP_ENV_FILE",
        help="Take secrets from this file of NAME=value lines.",
        rich_help_panel=SETTINGS,
        callback=_load_variables,
        is_eager=True,
    ),
]


def configured(name: str) -> Command:
    """The command of that name, with those two options."""

    def load(context: typer.Context, file: Path | None) -> Path | None:
        if file is None and not DEFAULT_FILE.exists():
            return None
        file = file or DEFAULT_FILE
        context.default_map = defaults(file, name)
        return file

    option = typer.Option(
        metavar="FILE",
        envvar="FRAMEGREP_CONFIG",
        show_default=str(DEFAULT_FILE),
        help="Take defaults for the options from this file.",
        rich_help_panel=SETTINGS,
        callback=load,
        is_eager=True,
    )

    def accept(*, config: Annotated[Path | None, option] = None, env_file: EnvFile = None) -> None:
        """Their callbacks have done the work."""

    return option_group(None, accept)(_function(name))


def defaults(file: Path, name: str) -> dict[str, Any]:
    """What a settings file gives to a command, by parameter."""
    from framegrep.cli.config import Setting, read_config

    @functools.cache
    def settings_of(command: str) -> dict[str, Setting]:
        settings = {}
        for parameter in parsed(command).params:
            if parameter.param_type_name == "option":
                key = option_name(parameter)
            elif command in ("index", "submit"):
                key = "paths"
            else:
                continue  # a file must never choose what `forget` removes
            is_path = key in LOCATIONS or parameter.type_descriptor.is_path
            many = parameter.multiple or parameter.nargs == -1
            settings[key] = Setting(parameter.name, many, is_path)
        return settings

    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    return read_config(file, name, names, settings_of, also="index" if name == "submit" else None)


def parsed(name: str) -> Any:
    """A command as its parser sees it."""
    app = typer.Typer(add_completion=False)
    app.command(name)(_function(name))
    return typer.main.get_command(app)


def option_name(parameter: Any) -> str:
    return str(max(parameter.opts, key=len).lstrip("-"))


def _function(name: str) -> Command:
    command: Command = importlib.import_module(f"{commands.__name__}.{name}").command
    return command
