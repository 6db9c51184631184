"""The features that need only rows, on a store from search_corpus.py."""

import io
import json
import os
from itertools import cycle
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.interfaces.feature import Feature
from framegrep.exporting import export
from indexer import folding
from indexer.clauses import phrase

PARQUET = "pyarrow.parquet"
COMMON_WORD = "people"


def features(archive, corpus, searching):
    names = cycle(list(json.loads((corpus / "names.json").read_text()))[:100])
    view, files = archive.searcher.index.view(), archive.store.folder
    video, *others = (video.id for video in archive.store.catalogue if video.has_rows)

    def scan(name):
        return pq.ParquetFile(io.BytesIO(files.read(name))).read()

    def scan_catalogue():
        return [scan(f"catalog/{name}") for name in files.names("catalog")]

    def scan_rows():
        return sum(len(scan(f"rows/{name}").to_pylist()) for name in files.names("rows"))

    def exported(format, **what):
        with Path(os.devnull).open("w") as nowhere:
            export(archive, nowhere, format, **what)

    return {
        "search": Feature(
            lambda: view.page(phrase("words", folding.words(next(names))), 0, 20),
            searching,
            lambda: archive.search(next(names)),
            lambda: ["search", next(names)],
            lambda: f"api/search?q={next(names)}",
        ),
        "export hits": Feature(
            lambda: list(view.scan(phrase("words", [COMMON_WORD]))),
            searching,
            lambda: exported("csv", query=COMMON_WORD),
            lambda: ["export", COMMON_WORD, "--format", "csv"],
            lambda: f"hits.csv?q={COMMON_WORD}",
        ),
        "status": Feature(
            scan_catalogue,
            PARQUET,
            lambda: archive.status().counts,
            lambda: ["status"],
            lambda: "api/status",
            takes=("store",),
        ),
        "export a video": Feature(
            lambda: scan(f"rows/{video}.parquet").to_pylist(),
            PARQUET,
            lambda: exported("csv", video=video),
            lambda: ["export", video, "--format", "csv"],
            lambda: f"videos/{video}/text.csv",
        ),
        "export all": Feature(scan_rows, PARQUET, lambda: exported("jsonl"), lambda: ["export"]),
        "reindex": Feature(
            scan_rows, f"{searching}, {PARQUET}", archive.reindex, lambda: ["reindex"]
        ),
        "forget": Feature(
            scan_catalogue,
            f"{searching}, {PARQUET}",
            lambda: archive.forget(others.pop()),
            lambda: ["forget", others.pop()],
        ),
    }
