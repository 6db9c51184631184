"""The features that open a video."""

import io
import os
import tempfile
from itertools import count, cycle
from pathlib import Path

import av
import pyarrow.parquet as pq

import framegrep
from benchmarks.interfaces.feature import Feature, options, run
from framegrep.categories.edges import SAMPLES
from framegrep.video.snapshots import snapshots
from framegrep.video.transcoding import CLIP, PREVIEW
from indexer.cache import cache_folder

PICTURES = "av, cv2, pyarrow.parquet"
MODELS = "av, cv2, onnxruntime"


def features(archive, path, searching, scratch):
    """`archive` holds the video at `path`, or a copy of it in a bucket."""
    [video], files = archive.store.catalogue, archive.store.folder
    source, media, rows = video.location, video.media, archive.store.rows(video)
    word, labels, examples = (scratch / name for name in ("word.webp", "labels.srt", "examples"))
    word.write_bytes(archive.store.picture(video.id, 0))
    framegrep.export(archive, labels, "srt", video=video.id)
    for name in ("one", "other"):
        (examples / name).mkdir(parents=True)
        run("ffmpeg", "-i", path, "-frames:v", "1", examples / name / "a.mp4")
    starts = (5 + number / 2 for number in cycle(range(60)))  # so that no cache has the answer
    numbers = count()

    def new(suffix=""):
        return Path(tempfile.mkdtemp(dir=scratch), f"new{suffix}")

    def decode():
        with av.open(path) as container:
            stream = container.streams.video[0]
            stream.cctx.thread_count = 1
            return sum(1 for _ in container.decode(stream))

    def cut(quality, *part):
        encoder = ["-preset", quality.preset, "-crf", str(quality.crf)]
        run("ffmpeg", *part, "-i", path, *encoder, new(".mp4"))

    def excerpt(quality):
        return lambda: cut(quality, "-ss", str(next(starts)), "-t", "15")

    def between(spell):
        start = next(starts)
        return spell(start, start + 15)

    def scan(directory):
        file = io.BytesIO(files.read(f"{directory}/{video.id}.parquet"))
        return pq.ParquetFile(file).read().to_pylist()

    def frames_at(times):
        return sum(1 for _ in snapshots(os.fspath(path), media, media.streams[0], times))

    def elsewhere():
        number = next(numbers)
        name = f"{archive.index_name}-{number}"
        store = f"{archive.location}-{number}"
        return framegrep.Archive(store, elasticsearch=archive.elasticsearch, index_name=name)

    def categorizing(call):
        (cache_folder(archive.store) / "edges.json").unlink(missing_ok=True)
        return call()

    return {
        "read": Feature(
            decode,
            MODELS,
            lambda: framegrep.read(source),
            lambda: ["read", source],
            takes=(),
        ),
        "annotate": Feature(
            lambda: cut(CLIP._replace(crf=23)),
            MODELS,
            lambda: framegrep.annotate(source, framegrep.read(source), new(".mp4")),
            lambda: ["read", source, "--annotate", new(".mp4")],
            takes=(),
        ),
        "index": Feature(
            decode,
            f"{MODELS}, ray, {searching}",
            lambda: elsewhere().index(source),
            lambda: ["index", source, *options(elsewhere())],
            takes=(),
        ),
        "index, no news": Feature(
            lambda: [
                pq.read_table(io.BytesIO(files.read(f"catalog/{name}")))
                for name in files.names("catalog")
            ],
            f"pyarrow.parquet, {searching}",
            lambda: archive.index(source),
            lambda: ["index", source],
        ),
        "search --like": Feature(
            lambda: scan("pictures"),
            f"cv2, {searching}",
            lambda: archive.searcher.like(word),
            lambda: ["search", "--like", word],
            lambda: f"api/search?like={video.id}-0",
        ),
        "clip": Feature(
            excerpt(CLIP),
            PICTURES,
            lambda: between(
                lambda a, b: framegrep.clip(archive, video.id, new(".mp4"), start=a, end=b)
            ),
            lambda: between(
                lambda a, b: ["clip", video.id, f"--start={a}", f"--end={b}", "-o", new(".mp4")]
            ),
            lambda: between(lambda a, b: f"videos/{video.id}/clip.mp4?start={a}&end={b}"),
        ),
        "preview": Feature(
            excerpt(PREVIEW),
            PICTURES,
            None,
            None,
            lambda: f"videos/{video.id}/preview.mp4?start={next(starts)}",
        ),
        "evaluate": Feature(
            lambda: scan("rows"),
            "pyarrow.parquet",
            lambda: framegrep.evaluate(labels, [source], archive=archive),
            lambda: ["evaluate", source, "--stored", "--labels", labels],
            takes=("store",),
        ),
        "categorize": Feature(
            lambda: frames_at(media.duration * (n + 0.5) / SAMPLES for n in range(SAMPLES)),
            f"{MODELS}, pyarrow.parquet",
            lambda: categorizing(lambda: framegrep.categorize(archive, examples)),
            lambda: categorizing(lambda: ["categorize", "--examples", examples]),
            takes=("store",),
        ),
        "dataset": Feature(
            lambda: frames_at(row.best_time for row in rows),
            f"{MODELS}, pyarrow.parquet",
            lambda: framegrep.write_dataset(archive, new()),
            lambda: ["dataset", new()],
            takes=("store",),
        ),
    }
