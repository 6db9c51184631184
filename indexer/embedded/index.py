"""Keep the embedded index up to date with the store.

`state.json` names the live folder and the changes that it holds. It is written after tantivy's
commit, and replaying a change does no harm, so a writer may be killed at any moment.
"""

import json
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import tantivy

from indexer.cache import cache_folder
from indexer.clauses import has
from indexer.documents import FORMAT, documents, edition
from indexer.embedded.view import GRAMS, SCHEMA, EmbeddedView
from indexer.lookalikes import forget_pictures
from pipeline.errors import FramegrepError
from pipeline.store import Store, Video

if TYPE_CHECKING:
    from pipeline.store.catalogue import Changes

WRITER_BYTES = 200_000_000
"""The most that tantivy holds before it writes a segment."""


class _State(NamedTuple):
    folder: str
    cursor: str
    format: int = FORMAT


class EmbeddedIndex:
    def __init__(self, store: Callable[[], Store]) -> None:
        self._store = store
        self._latest: tuple[_State, EmbeddedView] | None = None

    @cached_property
    def _home(self) -> Path:
        return cache_folder(self._store()) / "search"

    def check(self) -> None:
        """A cache is always ours to write."""

    def behind(self) -> int:
        if self._current():
            return 0
        state = self._state()
        return len(self._store().catalogue.changes(state.cursor if state else None))

    def catch_up(self) -> int:
        if self._current():
            return 0
        with self._writing():
            state = self._state()
            if state is None or self._view_of(state) is None:
                return self._rebuild()
            changes = self._store().catalogue.changes(state.cursor)
            return self._rebuild() if changes.reset else self._apply(changes, state.folder)

    def rebuild(self, *, take_over: bool = False) -> int:
        with self._writing():
            return self._rebuild()

    def view(self) -> EmbeddedView:
        if view := self._current():
            return view
        self.catch_up()
        if view := self._view_of(self._state()):
            return view
        with self._writing():  # a rebuild took the folder away between those two steps
            view = self._view_of(self._state())
        if view is None:
            raise FramegrepError(f"the search index in {self._home} cannot be opened; delete it")
        return view

    def _current(self) -> EmbeddedView | None:
        """A view, if the index is whole and has nothing to catch up on."""
        state = self._state()
        if state is None or not self._store().is_current(state.cursor):
            return None
        return self._view_of(state)

    def _state(self) -> _State | None:
        try:
            state = _State(*json.loads((self._home / "state.json").read_bytes()))
        except OSError, ValueError, TypeError:
            return None
        return state if state.format == FORMAT else None

    def _view_of(self, state: _State | None) -> EmbeddedView | None:
        if state is None:
            return None
        if (latest := self._latest) is None or latest[0] != state:
            try:
                searcher = _open(self._home / state.folder).searcher()
            except KeyboardInterrupt, SystemExit:
                raise
            except BaseException:  # a cut-off file makes tantivy panic, which is no `Exception`
                return None
            latest = self._latest = state, EmbeddedView(searcher)
        return latest[1]

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Tantivy takes one writer at a time. The system frees this lock if its holder dies."""
        import psutil
        from filelock import FileLock

        try:
            self._home.mkdir(parents=True, exist_ok=True)
            with FileLock(self._home / "lock"):
                yield
        except OSError as error:
            raise FramegrepError(
                f"cannot write the search index in {self._home}: {error}"
            ) from error
        finally:
            # Each writer has new threads, and malloc would keep what every one of them freed.
            psutil.heap_trim()

    def _rebuild(self) -> int:
        folder = self._home / uuid.uuid4().hex[:12]
        folder.mkdir()
        tantivy.Index(SCHEMA, str(folder))
        rows = self._apply(self._store().catalogue.changes(None), folder.name)
        for other in self._home.iterdir():
            if other.is_dir() and other != folder:
                shutil.rmtree(other, ignore_errors=True)
        return rows

    def _apply(self, changes: Changes, folder: str) -> int:
        store, rows = self._store(), 0
        try:
            index = _open(self._home / folder)
            before = EmbeddedView(index.searcher())
            writer = index.writer(WRITER_BYTES, num_threads=1)
            try:
                for video in changes:
                    if not before.page(has("tags", f"edition={edition(video)}"), 0, 0).total:
                        rows += _replace(writer, store, video)
                writer.commit()
                forget_pictures(store, changes)
                scratch = self._home / "state.new"
                scratch.write_text(json.dumps(_State(folder, changes.cursor)))
                scratch.replace(self._home / "state.json")
            finally:
                writer.wait_merging_threads()  # searches need not wait for this
        except ValueError as error:  # tantivy's name for every failure, a full disk included
            raise OSError(error) from error
        return rows


def _replace(writer: tantivy.IndexWriter, store: Store, video: Video) -> int:
    writer.delete_documents_by_term("tags", f"video={video.id}")
    rows = 0
    for fields, record, lines in documents(store, video):
        fields["record"] = record
        writer.add_document(tantivy.Document.from_dict(fields, SCHEMA))
        rows += len(lines)
    return rows


def _open(folder: Path) -> tantivy.Index:
    index = tantivy.Index.open(str(folder))
    index.config_reader("manual")
    index.register_tokenizer("grams", GRAMS)
    return index
