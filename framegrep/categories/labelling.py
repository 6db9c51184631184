"""Learn from the examples, judge every video in the store, and record the verdicts."""

import json
import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from framegrep.archive import Archive
from framegrep.categories.classifier import Classifier
from framegrep.categories.edges import edge_features
from framegrep.categories.profile import Profile
from framegrep.lookup import footage
from framegrep.reading.text_reader import TextReader
from indexer.cache import cache_folder
from jobs.planning.discovery import discover
from pipeline.errors import UnavailableError, UnreadableError, UsageError
from pipeline.store import Store, Video
from pipeline.store.videos import as_text
from pipeline.threads import allowed_cores

BATCH = 500  # videos judged between writes to the catalogue; an interruption loses no more

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Verdict:
    video: str
    source: str
    category: str
    """The name of a folder of examples, or "unknown"."""
    score: float
    """About 1 for a video just like the category's examples."""


@dataclass(frozen=True)
class Categorization:
    verdicts: tuple[Verdict, ...]
    examples: int
    held_out_right: int
    """Examples that get their own category when the others alone are learnt from."""
    problems: tuple[str, ...]
    """Videos that could not be opened, each with the cause. They keep the category they had."""


def categorize(
    archive: Archive,
    examples: str | os.PathLike[str],
    *,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Categorization:
    """Give each video in the archive the name of one folder in `examples`, or "unknown".

    Examples that are not in the archive are read now. `progress` is told how many videos are done,
    and of how many.
    """
    store = archive.store
    store.catalogue.refresh()
    videos = sorted((v for v in store.catalogue if v.has_rows), key=lambda video: video.source)
    labels = find_examples(Path(examples))
    steps = iter(range(1, len(labels) + len(videos) + 1))

    def advance() -> None:
        if progress:
            progress(next(steps), len(labels) + len(videos))

    profiles = _Profiles(store, videos)
    taught, known = [], {}
    for location, category in labels.items():
        profile, video = profiles.of_example(location)
        taught.append((category, profile))
        if video:
            known[video.id] = category
        advance()
    classifier = Classifier(taught)

    verdicts, problems = [], []
    for first in range(0, len(videos), BATCH):
        judged = {}
        for video, outcome in profiles.of_videos(videos[first : first + BATCH]):
            if isinstance(outcome, str):
                problems.append(outcome)
            else:
                answer = (known[video.id], 1) if video.id in known else classifier.classify(outcome)
                judged[video.id] = answer[0]
                verdicts.append(Verdict(video.id, video.source, answer[0], round(answer[1], 3)))
            advance()
        if not dry_run:
            _record(store, judged)
    right = sum(
        answer == label for answer, (label, _) in zip(classifier.held_out(), taught, strict=True)
    )
    return Categorization(tuple(verdicts), len(taught), right, tuple(problems))


def find_examples(folder: Path) -> dict[str, str]:
    """Each example's path, with the name of the folder that it is under."""
    if not folder.is_dir():
        raise UsageError(f"there is no folder {folder}")
    labels: dict[str, str] = {}
    for child in sorted(folder.iterdir()):
        # One search for each, since links in two categories may lead to the same folder.
        if child.is_dir() and not child.name.startswith((".", "@", "#")):
            found = discover([child])
            if found.unlisted:
                raise UsageError(found.unlisted[0])
            if not found.files:
                raise UsageError(f"{child} holds no video; give it examples, or remove it")
            labels |= dict.fromkeys(found.files, as_text(child.name))
    if len(set(labels.values())) < 2:
        raise UsageError(f"{folder} needs two or more folders of example videos, one a category")
    return labels


def _record(store: Store, categories: dict[str, str]) -> None:
    store.catalogue.update(categories, lambda video: replace(video, category=categories[video.id]))


class _Profiles:
    """Profiles of videos. Edges are cached, so that trying other examples opens no video again."""

    def __init__(self, store: Store, videos: Sequence[Video]) -> None:
        self._store = store
        self._file = cache_folder(store) / "edges.json"
        self._reader = TextReader()
        self._by_size_and_time: dict[tuple[int, int], list[Video]] = {}
        for video in videos:
            for file in video.files:
                self._by_size_and_time.setdefault((file.size, file.modified), []).append(video)
        cached = {}
        with suppress(FileNotFoundError, ValueError):
            cached = json.loads(self._file.read_bytes())
        self._edges: dict[str, dict[str, float]] = {
            _key(video): cached[_key(video)] for video in videos if _key(video) in cached
        }

    def of_example(self, location: str) -> tuple[Profile, Video | None]:
        """An example that is a video in the store, or a link to one, is not read again."""
        facts = Path(location).stat()
        try:
            for video in self._by_size_and_time.get((facts.st_size, facts.st_mtime_ns), ()):
                with suppress(OSError):
                    if any(Path(location).samefile(file.location) for file in video.files):
                        return self._of_video(video), video
            result = self._reader.read(location)
            rows = result.rows + result.unread_lines
            return Profile.of(edge_features(location, result.media), rows, result.media), None
        except UnreadableError as error:
            raise UsageError(f"the example {location} cannot be read: {error}") from error

    def of_videos(self, videos: Sequence[Video]) -> Iterator[tuple[Video, Profile | str]]:
        """Each video's profile, or why it has none."""

        def attempt(video: Video) -> Profile | str:
            try:
                return self._of_video(video)
            except (UnavailableError, UnreadableError) as error:
                return str(error) if video.source in str(error) else f"{video.source}: {error}"

        before = len(self._edges)
        pool = ThreadPoolExecutor(allowed_cores())
        try:
            yield from zip(videos, pool.map(attempt, videos), strict=True)
        finally:
            pool.shutdown(cancel_futures=True)
            if len(self._edges) > before or not self._file.exists():
                self._save()

    def _of_video(self, video: Video) -> Profile:
        assert video.media
        if _key(video) not in self._edges:
            self._edges[_key(video)] = edge_features(footage(video)[0], video.media)
        return Profile.of(self._edges[_key(video)], self._store.rows(video), video.media)

    def _save(self) -> None:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        draft = self._file.with_name(f"{uuid.uuid4().hex}.part")
        draft.write_text(json.dumps(self._edges))
        draft.replace(self._file)


def _key(video: Video) -> str:
    return f"{video.id} {video.reading}"
