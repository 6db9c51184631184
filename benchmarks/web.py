"""Measure the web app on a store from search_corpus.py, which this adds to.

python -m benchmarks.web FOLDER [--only pictures,pages,crowd]
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import cv2
import httpx

from framegrep.archive import Archive
from pipeline.pictures import line_picture
from tests.drawing import Line, clouds, draw_video, paste, sprite
from tests.web.browser import chromium

NAMES = 20
PEOPLE = 8
LOADED = """() => [
  performance.getEntriesByType("navigation")[0].loadEventEnd,
  [...document.querySelectorAll(".picture img")].map((image) => image.naturalWidth),
]"""


def pictures(archive, queries):
    """The corpus has none, so give a drawn one to every row of each video that will be shown."""
    drawn = []
    for seed in range(256):
        strip = clouds(480, 40, 12, seed).copy()
        paste(strip, sprite(f"A line of ordinary length, number {seed}"), 2, 0)
        drawn.append(line_picture(cv2.cvtColor(strip, cv2.COLOR_RGB2BGR)))
    asked = [query for group in queries.values() for query in group]
    for video_id in {hit.video for query in asked for hit in archive.search(query)}:
        if not archive.store.picture(video_id, 0):
            rows = archive.store.rows(archive.store.catalogue.get(video_id))
            filled = [replace(row, picture=one) for row, one in zip(rows, cycle(drawn))]
            archive.store.write_rows(video_id, filled)


def pages(archive, queries):
    """From the request to the load event, pictures included, in a browser that has seen none."""
    with server(archive) as url, chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(f"{url}status")
        for kind, group in queries.items():
            loads, bare, shown = [], [], []
            for query in group:
                page.goto(str(httpx.URL(url, params={"q": query})))
                milliseconds, widths = page.evaluate(LOADED)
                assert widths and all(widths), query
                loads.append(milliseconds)
                shown.append(len(widths))
                began = time.perf_counter()
                archive.search(query, facets=("role", "kind", "category", "channel", "date"))
                bare.append(1000 * (time.perf_counter() - began))
            print(f"{kind}: page {spread(loads)}, {statistics.mean(shown):.0f} pictures;", end=" ")
            print(f"the search alone {spread(bare)}")


def crowd(archive, queries):
    """Eight people search without a pause for as long as `index` takes to add videos."""
    with server(archive) as url, tempfile.TemporaryDirectory() as folder:
        for number in range(8):
            lines = [Line(f"Arrival {time.time():.0f} {number}")]
            os.utime(draw_video(Path(folder, f"{number}.mp4"), lines, 2), (0, 0))
        command = ["framegrep", "index", folder, "--store", archive.location, "--workers", "1"]
        before = archive.search("arrival", limit=1).total
        indexing = subprocess.Popen(command, stderr=subprocess.DEVNULL)

        def person(seed):
            replies, chance = [], random.Random(seed)
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                while indexing.poll() is None:
                    query = chance.choice(queries["a name"] + queries["a common word"])
                    replies.append(client.get("/", params={"q": query}))
                    replies.append(client.get("/api/search", params={"q": "arrival"}))
            return [(reply.status_code, 1000 * reply.elapsed.total_seconds()) for reply in replies]

        with ThreadPoolExecutor(PEOPLE) as people:
            replies = [reply for some in people.map(person, range(PEOPLE)) for reply in some]
        added = archive.search("arrival", limit=1).total - before
        errors = sum(status != 200 for status, _ in replies)
        print(f"crowd: {len(replies):,} requests, {errors} errors,", end=" ")
        print(f"{spread([ms for _, ms in replies])}; index added {added}, exit {indexing.wait()}")


@contextmanager
def server(archive, *options):
    archive.search(limit=1)
    command = ["framegrep", "serve", "--store", archive.location, "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process.stderr.readline().split()[2]
        finally:
            process.terminate()
            print(process.stderr.read(), end="")


def spread(milliseconds):
    return f"median {statistics.median(milliseconds):.0f} ms, slowest {max(milliseconds):.0f} ms"


def main():
    steps = {"pictures": pictures, "pages": pages, "crowd": crowd}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default=",".join(steps))
    options = parser.parse_args()
    names = json.loads((options.folder / "names.json").read_text())
    frequent = sorted(names, key=lambda name: -len(names[name]))[:500]
    queries = {
        "a name": random.Random(1).sample(frequent, NAMES),
        "a common word": ["the", "people", "government", "new york", '"of the"', "elect*"],
        "no query": [""],
    }
    archive = Archive(options.folder)
    for step in options.only.split(","):
        steps[step](archive, queries)


if __name__ == "__main__":
    main()
