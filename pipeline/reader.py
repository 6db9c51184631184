"""From one video, or one shard of it, to rows."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from pipeline.decode import Decoder, Frame, load_still
from pipeline.detect import Outline, Polygon, load_detector, rectify
from pipeline.errors import FramegrepError
from pipeline.media import MediaInfo
from pipeline.meter import Meter
from pipeline.recognise import load_recogniser
from pipeline.rows import ALL_TIME, Reading, Row, Span
from pipeline.sample.keyframes import Picture, keyframes
from pipeline.sample.proposals import Proposal, Proposer
from pipeline.sample.spotter import Spotter
from pipeline.settings import ReadSettings
from pipeline.stills import read_still
from pipeline.track.finding import find_lines, is_squat
from pipeline.track.tracker import Tracker
from pipeline.transcribe import Transcriber


class Pace(NamedTuple):
    interval: float
    """The most seconds between keyframes, and so the shortest text that is sure to be seen."""
    watched_pixels: int
    """Frames are halved until they are no larger; letters must then be 5 pixels high."""
    sweep_interval: float
    """Seconds between runs of the detector on a whole frame."""


PACES = {
    "fast": Pace(1.5, 960 * 544, 120),
    "normal": Pace(0.401, 960 * 544, 60),
    "thorough": Pace(0.1, 1920 * 1088, 2),
}
UNDOUBTED = 0.9
"""A score of the detector's that needs no support from the spotter."""
OVERLAP = 1.6
"""Keyframe intervals read past a shard's end, so that both shards see a line that crosses it."""
LONGEST_CRAWL = 180.0
"""Seconds past a shard's end that it reads on, for an item of a crawl that entered in it."""
KNOWN_TEXT = "Gate 12 is open"


class Reader:
    """Holds the models, so that they are loaded once for any number of videos."""

    def __init__(self, settings: ReadSettings, *, spare_core: bool = False) -> None:
        """With a `spare_core`, a video that is read whole is decoded there."""
        cv2.setNumThreads(1)
        self._settings, self._spare_core, self._meter = settings, spare_core, Meter()
        self._detector, self._recogniser = load_detector(settings), load_recogniser(settings)

    @cached_property
    def _spotter(self) -> Spotter:
        return Spotter()

    def check(self) -> None:
        """Read a known picture, so that a broken model is an error and not a video without text."""
        picture = np.full((96, 352, 3), 30, np.uint8)
        cv2.putText(picture, KNOWN_TEXT, (40, 58), cv2.FONT_HERSHEY_SIMPLEX, 1, (255,) * 3, 2)
        strips = (rectify(picture, line.polygon, 48) for line in self._detector.detect(picture))
        read = " ".join(self._recogniser.read([strip], upright=True).text or "" for strip in strips)
        neutral = np.full(picture.shape[:2], 128, np.uint8)
        if "12" not in read or self._spotter.look([picture[..., 0], neutral, neutral])[0].max() < 0:
            raise FramegrepError(
                f"the OCR models are broken: they read {read!r} in a picture of {KNOWN_TEXT!r}. "
                "Reinstall framegrep, or check the folder given as --models"
            )

    def read(self, source: str, info: MediaInfo, span: Span = ALL_TIME) -> Reading:
        """The rows of every stream in a span. `settle` makes one reading of a video's spans."""
        self._meter = Meter()
        rows: list[Row] = []
        unread: list[Span] = []
        for stream in info.streams:
            if info.still:
                found = self._still(source, stream.index)
            else:
                found = self._stream(source, stream.index, span, unread)
            rows += (replace(row, source=source, stream=stream.index) for row in found)
        return Reading(tuple(rows), tuple(unread), dict(self._meter.seconds))

    def _still(self, source: str, page: int) -> Iterator[Row]:
        with self._meter.stage("decode"):
            picture = load_still(source, page)
        with self._meter.stage("still"):
            rows = read_still(picture, self._detector, self._recogniser)
        left, top, right, bottom = self._settings.region
        for row in rows:
            x, y = np.mean(row.polygon, axis=0) / picture.shape[1::-1]
            if left <= np.clip(x, 0, 1) <= right and top <= np.clip(y, 0, 1) <= bottom:
                yield row

    def _stream(self, source: str, stream: int, span: Span, unread: list[Span]) -> Iterator[Row]:
        effort, region = self._settings.effort, self._settings.region
        overlap = OVERLAP * max(PACES[effort].interval, PACES["normal"].interval)
        ahead = self._spare_core and span == ALL_TIME
        with Decoder(source, stream, span.start, effort, region, ahead=ahead) as decoder:
            for frames in decoder.runs():
                rows = self._rows(frames, decoder, limit=span.end + overlap)
                yield from (row for row in rows if _belongs(row, span, overlap))
            unread += decoder.unread
            self._meter.seconds["decode"] += decoder.seconds_ahead

    def _rows(self, frames: Iterable[Frame], decoder: Decoder, limit: float) -> Iterator[Row]:
        """Decode, sample keyframes, detect, track, integrate and recognise, up to `limit`."""
        meter, pace = self._meter, PACES[self._settings.effort]
        proposer = Proposer(self._spotter, pace.watched_pixels)
        transcriber = Transcriber(self._recogniser)
        tracker = Tracker(meter.stage("recognise")(transcriber.is_clock))
        for keyframe in keyframes(meter.each("decode", frames), pace.interval):
            picture = keyframe.picture
            with meter.stage("track"):
                tracker.follow(keyframe)
            if picture.time <= limit:
                for polygon in meter.each("sample", self._new_lines(picture, proposer, tracker)):
                    with meter.stage("track"):
                        tracker.admit(polygon, keyframe)
            else:
                tracker.end_lines(picture.time)
            yield from meter.each("recognise", transcriber.rows(tracker.finished()))
            owed = transcriber.in_mid_item or tracker.crawling_since() < limit
            if picture.time > limit + (LONGEST_CRAWL if owed else 0):
                end = picture.time
                break
        else:
            end = decoder.end
        tracker.end_lines(end)
        tracker.end_crawls(end)
        yield from meter.each("recognise", transcriber.rows(tracker.finished()))

    def _new_lines(
        self, picture: Picture, proposer: Proposer, tracker: Tracker
    ) -> Iterator[Polygon]:
        def wanted(outline: Outline) -> bool:
            undoubted = outline.score > UNDOUBTED and not is_squat(outline.polygon)
            likely = undoubted or proposer.supports(outline.polygon)
            return likely and tracker.is_new(outline.polygon)

        def detect(regions: list[Proposal]) -> Iterator[Polygon]:
            return self._meter.each("detect", find_lines(self._detector, picture, regions, wanted))

        for scale in proposer.watch(picture):
            if regions := scale.propose(picture.time, tracker.known):
                yield from detect(regions)
                yield from filter(tracker.is_new, scale.insists(tracker.known))
                scale.remember(picture.time, tracker.known)
        yield from detect(proposer.sweep(picture, PACES[self._settings.effort].sweep_interval))


def _belongs(row: Row, span: Span, overlap: float) -> bool:
    """A crawl's item belongs to the shard in which it enters; other lines, to all they touch."""
    if row.role == "ticker":
        entered = span.start == 0 or row.start > span.start + overlap / 3
        return entered and row.start < span.end + overlap
    return row.start < min(row.end, span.end + overlap / 3)
