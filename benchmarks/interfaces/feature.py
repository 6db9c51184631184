"""A feature, the ways to call it, and how each is timed."""

import statistics
import subprocess
import time
from collections.abc import Callable
from typing import NamedTuple

TIMES, PATIENCE = 7, 3.0
"""Calls after the first, and the seconds after which there are no more."""


class Feature(NamedTuple):
    floor: Callable[[], object]
    """The least that could do: the decode alone, the Parquet scan, the bare query."""
    libraries: str
    """What the command cannot do without importing."""
    python: Callable[[], object] | None
    command: Callable[[], list] | None
    route: Callable[[], str] | None = None
    takes: tuple[str, ...] = ("store", "index")
    """Which of the archive's options the command has."""


def milliseconds(work):
    """The median after one call that fills the caches, unless that one used up the time."""
    took = []
    while len(took) <= TIMES and sum(took) < PATIENCE:
        began = time.perf_counter()
        work()
        took.append(time.perf_counter() - began)
    return 1000 * statistics.median(took[1:] or took)


def run(*command):
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 0, done.stderr


def options(archive, takes=("store", "index")):
    """What names an archive on the command line."""
    words = ["--store", archive.location] if "store" in takes else []
    if archive.elasticsearch and "index" in takes:
        words += ["--elasticsearch", archive.elasticsearch, "--index-name", archive.index_name]
    return words
