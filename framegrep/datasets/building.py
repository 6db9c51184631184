"""Choose the pictures that hold an archive's confident lines, and write them with their labels."""

import os
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from framegrep.archive import Archive
from framegrep.datasets import augmenting
from framegrep.datasets.formats import Writer
from framegrep.datasets.labels import STRIP_HEIGHT, Label, label_line
from framegrep.lookup import footage
from framegrep.video.snapshots import snapshots
from pipeline.detect import Image, rectify, size_of
from pipeline.errors import FramegrepError, UnavailableError, UnreadableError, UsageError
from pipeline.recognise import Recogniser, load_recogniser
from pipeline.rows import Row
from pipeline.settings import ReadSettings
from pipeline.store import Video

CONFIDENT = 0.9
MOST_COPIES = 100
SETTLING = 0.3  # seconds; nearer its start or end, a line may be fading
CROP_RISE = 0.3  # heights; a crop's turn lifts one end by at most this, or its letters get tiny


@dataclass(frozen=True, kw_only=True)
class DatasetReport:
    """What was written. The counts include augmented copies."""

    images: int
    crops: int
    lines: int
    words: int
    characters: int
    ignored: int
    """Lines in those images that are marked as not to be learnt from."""
    problems: tuple[str, ...]
    """Videos that could not be opened, each with the cause."""


def write_dataset(
    archive: Archive,
    folder: str | os.PathLike[str],
    *,
    confidence: float = CONFIDENT,
    augment: int = 0,
    models: Path | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> DatasetReport:
    """Write the lines of at least that confidence into a new folder, which appears only when whole.

    `augment` adds that many altered copies of each image and crop. Give `models` if the archive was
    read with its own. `progress` is told how many videos are done, and of how many.
    """
    folder = Path(folder).resolve()
    if not 0 <= confidence <= 1:
        raise UsageError(f"confidence is {confidence}; give a number from 0 to 1")
    if not 0 <= augment <= MOST_COPIES:
        raise UsageError(f"augment is {augment}; give a number from 0 to {MOST_COPIES}")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} exists already; choose a new or empty folder")
    archive.store.catalogue.refresh()
    videos = [video for video in archive.store.catalogue if video.has_rows and video.lines]
    recogniser_for = cache(
        lambda codes: load_recogniser(ReadSettings(languages=codes, models=models))
    )
    problems = []
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".part", ".", folder.parent) as holder:
            (draft := Path(holder, "dataset")).mkdir()
            with Writer(draft) as writer:
                for done, video in enumerate(sorted(videos, key=lambda video: video.id), 1):
                    rows, recogniser = archive.store.rows(video), recogniser_for(video.languages)
                    try:
                        for sample in _samples(video, rows, confidence, recogniser):
                            _write(writer, video, sample, augment)
                    except (UnavailableError, UnreadableError) as error:
                        problems.append(f"{video.source}: {error}")
                    if progress:
                        progress(done, len(videos))
            if not writer.counts["images"]:
                if problems:
                    raise UnavailableError(f"no video could be opened: {problems[0]}")
                raise UsageError(f"the store has no line with a confidence of {confidence} or more")
            for part in draft.iterdir() if folder.exists() else ():
                part.rename(folder / part.name)
            if not folder.exists():
                draft.rename(folder)
    except OSError as error:
        raise FramegrepError(f"cannot write {folder}: {error.strerror or error}") from error
    counts = writer.counts
    return DatasetReport(
        images=counts["images"],
        crops=counts["crops"],
        lines=counts["line"],
        words=counts["word"],
        characters=counts["character"],
        ignored=counts["ignored"],
        problems=tuple(problems),
    )


@dataclass(frozen=True)
class _Sample:
    stream: int
    time: float
    picture: Image
    labels: list[Label]
    """Every line that shows: to a detector, one left out would be an example of no text."""
    new: list[Label]
    """The confident lines that no earlier sample holds."""


def _samples(
    video: Video, rows: Sequence[Row], confidence: float, recogniser: Recogniser
) -> Iterator[_Sample]:
    def is_confident(row: Row) -> bool:
        return row.text is not None and row.confidence >= confidence

    for index in sorted({row.stream for row in rows if is_confident(row)}):
        own = [row for row in rows if row.stream == index]
        starts, ends = np.array([(row.start, row.end) for row in own]).T
        source, media, stream = footage(video, index)
        labelled: dict[Row, Label] = {}
        for time, picture in snapshots(source, media, stream, _times(filter(is_confident, own))):
            labels, new = [], []
            for place in np.flatnonzero((starts <= time) & ((time < ends) | media.still)).tolist():
                row = own[place]
                is_same = row in labelled and not row.path and row.role != "clock"
                reader = recogniser if is_confident(row) else None
                if label := labelled[row] if is_same else label_line(picture, row, time, reader):
                    labels.append(label)
                    if label.text and row not in labelled:
                        labelled[row] = label
                        new.append(label)
            if new:
                yield _Sample(index, time, picture, labels, new)


def _times(rows: Iterator[Row]) -> list[float]:
    """Few times at which, between them, all the rows show well."""
    spans = []
    for row in rows:
        if row.path or row.role == "clock" or row.end - row.start <= 2 * SETTLING:
            spans.append((row.best_time, row.best_time))
        else:
            spans.append((row.start + SETTLING, row.end - SETTLING))
    times: list[float] = []
    for first, last in sorted(spans, key=lambda span: span[1]):
        if not times or times[-1] < first:
            times.append(last)
    return times


def _write(writer: Writer, video: Video, sample: _Sample, copies: int) -> None:
    name = f"{video.id}_{sample.stream}_{round(sample.time * 1000):09d}"
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    facts = {"video": video.id, "time": round(sample.time, 3)}
    writer.add_picture(name, sample.picture, sample.labels, **facts)
    smallest = min(size_of(label.polygon)[1] for label in sample.labels if label.text)
    for copy in range(1, copies + 1):
        picture, matrix = augmenting.augment(sample.picture, rng, smallest)
        labels = [label.moved(matrix) for label in sample.labels]
        writer.add_picture(f"{name}_aug{copy}", picture, labels, **facts)
    for number, label in enumerate(sample.new):
        assert label.text
        strip = rectify(sample.picture, label.polygon, STRIP_HEIGHT)
        writer.add_crop(f"{name}_{number}", strip, label.text)
        turn = min(np.degrees(CROP_RISE * STRIP_HEIGHT / strip.shape[1]), augmenting.MOST_TURN)
        for copy in range(1, copies + 1):
            altered, _ = augmenting.augment(strip, rng, STRIP_HEIGHT / 2, turn)
            writer.add_crop(f"{name}_{number}_aug{copy}", altered, label.text)
