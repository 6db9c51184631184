"""Files that the user asks for appear whole or not at all, and replace nothing unasked."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pipeline.errors import FramegrepError, UsageError
from pipeline.printable import printable


def check_new(path: Path, *, force: bool | None = None, sources: Iterable[str] = ()) -> None:
    """`force` lets a file be replaced, unless it is one of `sources`. None: it is not on offer."""
    if path.exists() and not (force and path.is_file() and not _is_among(path, sources)):
        remedy = "give --force" if force is False else "remove it"
        raise UsageError(f"{printable(path)} exists already; {remedy} or choose another name")
    if not path.parent.is_dir():
        raise UsageError(f"there is no folder {printable(path.parent)}")


def file_or_folder(typed: str | Path) -> Path:
    """A final slash, which a Path forgets, asks for a folder."""
    if os.fspath(typed).endswith(("/", os.sep)):
        _create(Path(typed))
    return Path(typed)


def make_folder(path: Path) -> None:
    if not path.is_dir() and path.suffix:
        raise UsageError(f"there will be several files, so {printable(path)} must be a folder")
    _create(path)


def _create(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make the folder {printable(path)}: {error.strerror}") from error


@contextmanager
def new_file(
    path: Path, *, force: bool | None = None, sources: Iterable[str] = ()
) -> Iterator[Path]:
    """A name to write to, which becomes `path` if the block ends well."""
    check_new(path, force=force, sources=sources)
    draft = path.absolute().with_name(f".{secrets.token_hex(8)}.part")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        raise FramegrepError(
            f"cannot write {printable(path)}: {error.strerror or error}"
        ) from error
    finally:
        draft.unlink(missing_ok=True)


def _is_among(path: Path, others: Iterable[str]) -> bool:
    return any(Path(other).exists() and path.samefile(other) for other in others)
