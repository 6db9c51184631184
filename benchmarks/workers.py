"""What Ray and the driver cost.

    python -m benchmarks.workers scaling VIDEOS   `index` on one worker, and on two
    python -m benchmarks.workers clips VIDEOS     `index`, beside one plain process per core
    python -m benchmarks.workers driver           the driver's CPU time a shard, and its memory

For `driver` the workers read nothing, and make up 1,000 rows for each hour-long video. All else is
the real run, the feeding of the embedded index included.
"""

import argparse
import math
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import batched
from pathlib import Path
from unittest.mock import patch

from pipeline.threads import ONE_THREAD, allowed_cores


def time_index(videos, *options):
    with tempfile.TemporaryDirectory() as store:
        command = [Path(sys.executable).with_name("framegrep"), "index", videos, "--store", store]
        began = time.perf_counter()
        subprocess.run([*command, *options], check=True)
        return time.perf_counter() - began


def scaling(args):
    one, two = (time_index(args.videos, "--workers", workers) for workers in "12")
    print(f"one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f} times as fast")


def read_plainly(paths):
    from pipeline.decode import probe
    from pipeline.reader import Reader
    from pipeline.settings import ReadSettings
    from pipeline.settle import settle

    reader = Reader(ReadSettings())
    for path in paths:
        media = probe(path)
        settle([reader.read(path, media)], media)


def clips(args):
    paths, cores = sorted(map(str, args.videos.iterdir())), allowed_cores()
    began = time.perf_counter()
    with (
        patch.dict(os.environ, ONE_THREAD),
        multiprocessing.get_context("spawn").Pool(cores) as pool,
    ):
        pool.map(read_plainly, [paths[core::cores] for core in range(cores)])
    plain = time.perf_counter() - began
    indexed = time_index(args.videos)
    print(f"{len(paths)} clips: plain {plain:.1f} s, index {indexed:.1f} s, {indexed / plain:.2f}x")


def driver(args):
    import psutil

    from benchmarks.search_corpus import Writer
    from framegrep.archive import Archive
    from jobs.options import SHARD_SECONDS
    from jobs.working.tasks import Open, Opened, Read, ShardRead, Written
    from pipeline.media import MediaInfo, StreamInfo
    from pipeline.store import Store

    media = MediaInfo(duration=3600, streams=(StreamInfo(0, 1280, 720, 25),))

    class Instant:
        def start(self, admission, store, settings):
            self.store, self.writer = Store(store), Writer(os.getpid())

        def do(self, task):
            if isinstance(task, Open):
                return Opened(task.job.video.id, media)
            if isinstance(task, Read):
                return ShardRead(resumed=False)
            rows = self.writer.video(task.job.video.id, defaultdict(list))
            self.store.write_rows(task.job.video.id, rows)
            return Written("made up", len(rows), 0, ())

    samples = []

    def sample(progress):
        if progress.videos_done:
            memory = psutil.Process().memory_info().rss / 1e6
            samples.append((progress.seconds_done, time.process_time(), memory))

    with tempfile.TemporaryDirectory() as folder, patch("jobs.working.pool.Actor", Instant):
        for number in range(args.hours):
            Path(folder, f"{number}.mp4").write_bytes(bytes(number + 1))
        Archive(Path(folder, "store")).index(folder, on_progress=sample)
    shards = (samples[-1][0] - samples[0][0]) / SHARD_SECONDS
    print(f"{shards:,.0f} shards: {(samples[-1][1] - samples[0][1]) / shards * 1000:.2f} ms each")
    for fifth in batched(samples, math.ceil(len(samples) / 5), strict=False):
        memory = [megabytes for *_, megabytes in fifth]
        print(
            f"up to {fifth[-1][0] / 3600:6,.0f} hours: least {min(memory):.0f} MB,",
            f"median {statistics.median(memory):.0f}, most {max(memory):.0f}",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for measure in (scaling, clips, driver):
        command = commands.add_parser(measure.__name__)
        command.set_defaults(measure=measure)
        if measure is driver:
            command.add_argument("--hours", type=int, default=1000)
        else:
            command.add_argument("videos", type=Path)
    args = parser.parse_args()
    args.measure(args)


if __name__ == "__main__":
    main()
