"""Time every feature through Python, HTTP and the command, each beside its floor.

    python -m benchmarks.interfaces CORPUS_OR_VIDEO [--elasticsearch URL] [--bucket] [--only ...]

A corpus is a store from search_corpus.py; it is copied, since `forget` changes it. --bucket puts
the store and the video in SeaweedFS (`weed`, on loopback). The command's floor adds starting Python
and importing the libraries that it cannot do without. The server keeps the indices that are made.
"""

import argparse
import os
import shutil
import sys
import tempfile
import uuid
from contextlib import ExitStack
from pathlib import Path

import httpx

from benchmarks.interfaces import footage, rows
from benchmarks.interfaces.feature import milliseconds, options, run
from benchmarks.web import server
from framegrep.archive import Archive
from tests.buckets import Bucket, s3_server


def in_bucket(folder, stack):
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    bucket = Bucket(stack.enter_context(s3_server(scratch)))
    for file in filter(Path.is_file, folder.rglob("*")):
        bucket.put(str(file.relative_to(folder)), file.read_bytes())
    bucket.start()
    stack.callback(bucket.stop)
    os.environ.update(bucket.environment, XDG_CACHE_HOME=str(scratch / "cache"))
    return bucket.url


def measure(feature, archive, client):
    floor = milliseconds(feature.floor)
    took = {"floor": floor}
    if feature.python:
        took["Python"] = milliseconds(feature.python)
    if feature.route:
        took["HTTP"] = milliseconds(lambda: client.get(feature.route()).raise_for_status())
    if feature.command:
        shared = options(archive, feature.takes)
        took["command"] = milliseconds(lambda: run("framegrep", *feature.command(), *shared))
        importing = f"import typer, pydantic.type_adapter, {feature.libraries}"
        took["its floor"] = floor + milliseconds(lambda: run(sys.executable, "-c", importing))
    return took


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("--elasticsearch", metavar="URL")
    parser.add_argument("--bucket", action="store_true")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    args = parser.parse_args()
    searching = "elasticsearch" if args.elasticsearch else "tantivy"
    searching += ", pyarrow.fs" if args.bucket else ""
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if args.input.is_dir():
            shutil.copytree(args.input, scratch / "store", ignore=shutil.ignore_patterns("cache"))
        else:
            shutil.copy(args.input, scratch)
        home = in_bucket(scratch, stack) if args.bucket else scratch
        name = f"framegrep-benchmark-{uuid.uuid4().hex[:8]}"
        archive = Archive(f"{home}/store", elasticsearch=args.elasticsearch, index_name=name)
        if args.input.is_dir():
            archive.reindex()
            features = rows.features(archive, args.input, searching)
        else:
            archive.index(f"{home}/{args.input.name}")
            features = footage.features(archive, args.input, searching, scratch)
        url = stack.enter_context(server(archive, *options(archive, ["index"])))
        client = stack.enter_context(httpx.Client(base_url=url, timeout=600, trust_env=False))
        for name in args.only or features:
            took = measure(features[name], archive, client)
            times = "  ".join(f"{way} {ms:8,.1f}" for way, ms in took.items())
            print(f"{name:15} {times} ms", flush=True)


if __name__ == "__main__":
    main()
