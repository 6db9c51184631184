"""An index follows its store."""

import dataclasses
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from framegrep.search import Searcher
from indexer.cache import cache_folder
from pipeline.store import File, Store, Video
from tests.search.corpus import apart, block, put


def texts(searcher, query=""):
    searcher.index.catch_up()
    return sorted(hit.text for hit in searcher.hits(query))


def change(store, video_id, **fields):
    store.catalogue.update([video_id], lambda video: dataclasses.replace(video, **fields))


def test_changes_replace_whole_videos(store, backend, indexed):
    searcher = indexed(store, backend)
    assert texts(searcher) == []
    put(store, "a", apart("one", "two", "three"))
    put(store, "b", apart("other"))
    assert searcher.index.catch_up() == 4
    assert searcher.index.catch_up() == 0

    put(store, "a", [*block(0, 0, None), *block(1, 10, "second")])
    assert texts(searcher) == ["other", "second"]

    change(store, "a", files=(File("/moved/", "a.mp4", 1, 1),), metadata={"channel": "Five"})
    assert texts(searcher, "channel:five source:moved") == ["second"]

    change(store, "a", files=(File("/moved/", "a.mp4", 1, 1, "missing"),))
    assert searcher.index.catch_up() == 0  # an unmounted disk reloads nothing

    change(store, "a", state="forgotten")
    assert texts(searcher) == ["other"]
    assert searcher.reindex() == 1
    assert texts(searcher) == ["other"]


def test_a_store_restored_from_a_backup_takes_the_index_back_too(store, backend, indexed, tmp_path):
    put(store, "a", apart("old"))
    catalogue = Path(store.location, "catalog")
    shutil.copytree(catalogue, tmp_path / "backup")
    put(store, "b", apart("new"))
    searcher = indexed(store, backend)
    shutil.rmtree(catalogue)
    shutil.copytree(tmp_path / "backup", catalogue)
    name = getattr(searcher.index, "_name", "unused")
    assert texts(Searcher(store.location, backend, name)) == ["old"]


def test_all_hits_come_past_ten_thousand(store, backend, indexed):
    put(store, "many", [row for i in range(10_050) for row in block(i, 10 * i, "again")])
    searcher = indexed(store, backend)
    assert [hit.block for hit in searcher.search("again", limit=0)] == list(range(10_050))
    page = searcher.search("again", offset=10_020, limit=3)
    assert (page.total, [hit.block for hit in page]) == (10_050, [10_020, 10_021, 10_022])


def test_no_hits_says_what_could_not_be_searched(store, indexed):
    put(
        store, "a", [*block(0, 0, "We ask the"), *block(1, 2, "minister"), *block(2, 9, None, None)]
    )
    waiting = [("b", "pending"), ("c", "pending"), ("d", "failed")]
    store.catalogue.put(Video(id=n, state=s, files=(File("/", n, 1, 1),)) for n, s in waiting)
    searcher = indexed(store)
    assert searcher.search("minister").notes == ()
    hint, pending, failed, unread = searcher.search("the minister").notes
    assert '"the minister"' in hint
    assert pending.startswith("2 videos have not been read")
    assert failed.startswith("1 video has failed")
    assert unread.startswith("2 lines were seen but unread")


WRITER = """
import sys
from framegrep.search import Searcher
from pipeline.store import Store
from tests.search.corpus import apart, put
store = Store(sys.argv[1])
searcher = Searcher(store)
for number in range(12):
    put(store, f"v{number % 4}", apart(*[f"take {number}"] * 3))
    searcher.reindex() if number % 3 == 0 else searcher.index.catch_up()
"""


def test_eight_threads_search_while_another_process_writes(store):
    put(store, "v0", apart(*["take none"] * 3))
    searcher, done = Searcher(store.location), threading.Event()

    def keep_searching():
        totals = [searcher.search("take").total]
        while not done.wait(0.03):
            totals.append(searcher.search("take", facets=["role"]).total)
        return totals

    with ThreadPoolExecutor(8) as pool:
        searches = [pool.submit(keep_searching) for _ in range(8)]
        try:
            root = Path(__file__).parents[2]
            subprocess.run([sys.executable, "-c", WRITER, store.location], check=True, cwd=root)
        finally:
            done.set()
    for search in searches:
        assert set(search.result()) <= {3, 6, 9, 12}  # whole videos, each once
        assert search.result() == sorted(search.result())
    assert texts(searcher) == sorted([f"take {number}" for number in (8, 9, 10, 11)] * 3)


@pytest.mark.parametrize("lost", ["state.json", "meta.json", "*.term", "*.store"])
def test_a_damaged_embedded_index_is_made_again(store, indexed, lost):
    put(store, "a", apart("still here"))
    indexed(store)
    [file] = cache_folder(store).rglob(lost)
    file.write_bytes(file.read_bytes()[:5])
    assert [hit.text for hit in Searcher(store.location).search("here")] == ["still here"]


def test_a_read_only_store_is_searched_from_the_users_cache(store, monkeypatch, tmp_path):
    put(store, "a", apart("look but do not touch"))
    before = sorted(Path(store.location).rglob("*"))
    access = os.access  # root may write anywhere, whatever a folder's mode
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK and access(path, mode))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assert Searcher(Store(store.location)).search("touch").total == 1
    assert sorted(Path(store.location).rglob("*")) == before
    assert list((tmp_path / "cache").rglob("meta.json"))


FEEDING = """
import sys, psutil
from framegrep.search import Searcher
from pipeline.store import Store
from tests.search.corpus import apart, put

store = Store(sys.argv[1], create=True)
index = Searcher(store).index
for feed in range(6):
    put(store, f"v{feed}", apart(*(f"{feed}x{n}y {n**3:x} {n**4:o}" for n in range(3000))))
    index.catch_up()
    memory = psutil.Process().memory_info()
    print((memory.rss - memory.shared) / 1e6)
"""


def test_feeding_the_index_again_and_again_keeps_no_memory(tmp_path):
    command = [sys.executable, "-c", FEEDING, tmp_path / "store"]
    steady = os.environ | {"MALLOC_ARENA_MAX": "1"}  # which thread gets which arena is chance
    first, *_, last = map(float, subprocess.check_output(command, env=steady).split())
    assert last < first + 10  # megabytes; 22 if freed memory is not given back
