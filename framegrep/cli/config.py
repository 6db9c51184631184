"""`framegrep.toml`: defaults for the commands' options, under the options' own names.

A setting at the top applies to every command that has that option, and one in a table such as
`[search]` to that command alone. Paths are relative to the file.
"""

import difflib
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.errors import UsageError
from pipeline.sources import is_url
from pipeline.textfiles import read_text

_SECRET_NAME = re.compile(r"password|secret|token|api-?key|access-key|credentials|webhook")
_REMEDY = "secrets go in the environment, or in a file named by --env-file"
_URL_WITH_PASSWORD = re.compile(r"://[^/\s]*@")


@dataclass(frozen=True)
class Setting:
    """What one option of a command accepts."""

    parameter: str
    many: bool = False
    is_path: bool = False


def read_config(
    file: Path,
    command: str,
    commands: Iterable[str],
    settings_of: Callable[[str], Mapping[str, Setting]],
    also: str | None = None,
) -> dict[str, Any]:
    """The defaults that `file` gives to a command, by parameter. Every name in it is checked.

    `also` is another command, whose table counts for this one too.
    """
    commands = list(commands)
    document = _normalise(_parse(file), file)
    tables = {name: value for name, value in document.items() if isinstance(value, dict)}
    shared = {name: value for name, value in document.items() if name not in tables}
    for name, table in tables.items():
        if name not in commands:
            raise UsageError(f"{file}: there is no command [{name}]{_suggest(name, commands)}")
        tables[name] = _normalise(table, file)
        for key in tables[name].keys() - settings_of(name).keys():
            raise _unknown(file, key, settings_of(name), f" for [{name}]")
    own = settings_of(command)
    for key in shared.keys() - own.keys():
        # One command at a time, since each must be imported to be asked.
        if not any(key in settings_of(other) for other in commands):
            raise _unknown(file, key, {key for other in commands for key in settings_of(other)})
    return {
        own[key].parameter: _as_typed(value, own[key], key, file)
        for key, value in (shared | tables.get(also or "", {}) | tables.get(command, {})).items()
        if key in own
    }


def _parse(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(file))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f"{file} is not valid TOML: {error}. Write each setting as name = 'value', "
            "with straight quotes"
        ) from error


def _normalise(table: dict[str, Any], file: Path) -> dict[str, Any]:
    """Spell each name as its option is spelt, so that `Shard_Seconds` is `shard-seconds`."""
    normal: dict[str, Any] = {}
    for key, value in table.items():
        name = key.lower().replace("_", "-").lstrip("-")
        if name in normal:
            raise UsageError(f"{file}: {name} is set twice")
        if not isinstance(value, dict) and _URL_WITH_PASSWORD.search(str(value)):
            raise UsageError(f"{file}: {name} holds a password; {_REMEDY}")
        normal[name] = value
    return normal


def _unknown(file: Path, key: str, known: Iterable[str], where: str = "") -> UsageError:
    if _SECRET_NAME.search(key):
        return UsageError(f"{file}: {key} is a secret; {_REMEDY}")
    return UsageError(f"{file}: there is no setting {key!r}{where}{_suggest(key, known)}")


def _suggest(name: str, known: Iterable[str]) -> str:
    known = sorted(known)
    begun = [other for other in known if name.startswith(other) or other.startswith(name)]
    if close := difflib.get_close_matches(name, known, n=1, cutoff=0.7) or begun:
        return f"; did you mean {close[0]!r}?"
    return f"; use one of {', '.join(known)}"


def _as_typed(value: Any, setting: Setting, key: str, file: Path) -> Any:
    """The value as it would be typed on the command line, whose parser then checks it."""
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict | list) for item in items):
        raise UsageError(f"{file}: {key} must be a value or a list of values")
    words = [str(item).strip() for item in items]
    if setting.is_path:
        if "" in words or (len(words) != 1 and not setting.many):
            raise UsageError(f"{file}: {key} must be a path")
        folder = file.absolute().parent
        words = [word if is_url(word) else _beside(folder, word) for word in words]
    return words if setting.many else ",".join(words)


def _beside(folder: Path, path: str) -> str:
    """A final slash is kept, since it asks for a folder."""
    return str(folder / Path(path).expanduser()) + ("/" if path.endswith("/") else "")
