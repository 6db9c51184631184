"""Score what was read against the user's own labels."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath
from typing import get_args

from framegrep.archive import Archive
from framegrep.evaluation.labels import read_labels
from framegrep.evaluation.scoring import Line, Score, score
from framegrep.lookup import read_video
from jobs.tables import column_name
from pipeline.errors import UsageError
from pipeline.printable import printable
from pipeline.rows import Role, Row
from pipeline.settings import ReadSettings

__all__ = ["Line", "Score", "evaluate"]

Location = str | os.PathLike[str]


def evaluate(
    labels: Location,
    videos: Iterable[Location] = (),
    *,
    archive: Archive | None = None,
    settings: ReadSettings | None = None,
    roles: Collection[str] = (),
) -> list[Score]:
    """A score for each of `videos`, read now; or, given an archive, for its rows of them.

    With an archive and no videos, the labels name them: by a column, or by their file's own name.
    `labels` is an SRT, WebVTT, CSV or xlsx file. Only rows in `roles` are judged, if any are given.
    """
    wanted = {column_name(role) for listed in roles for role in listed.split(",")}
    if wrong := wanted.difference(get_args(Role)):
        raise UsageError(f"there is no role {min(wrong)!r}; use one of {', '.join(get_args(Role))}")
    file, sources = Path(labels), [os.fspath(video) for video in videos]
    by_name = read_labels(file)

    def judge(source: str, rows: Iterable[Row], truth: list[Line]) -> Score:
        lines = [
            Line(row.text, row.start, row.end, row.kind, row.role)
            for row in rows
            if row.text and (not wanted or row.role in wanted)
        ]
        return score(source, lines, truth)

    def labels_of(source: str) -> list[Line]:
        return _labels_of(source, by_name, file, alone=len(sources) == 1)

    if archive is None:
        from framegrep.reading.text_reader import TextReader

        if not sources:
            raise UsageError("give the videos that were labelled, or an archive that holds them")
        truths, reader = [labels_of(source) for source in sources], TextReader(settings)
        return [judge(s, reader.read(s), truth) for s, truth in zip(sources, truths, strict=True)]
    stored = [read_video(archive.store, name or file.stem) for name in sources or by_name]
    truths = [labels_of(video.source) for video in stored] if sources else list(by_name.values())
    return [
        judge(video.source, archive.store.rows(video), truth)
        for video, truth in zip(stored, truths, strict=True)
    ]


def _labels_of(
    source: str, by_name: dict[str, list[Line]], file: Path, *, alone: bool
) -> list[Line]:
    if "" in by_name:
        if not alone:
            raise UsageError(f"{file} does not say which video each label is of; give one video")
        return by_name[""]
    path = PurePosixPath(os.path.abspath(source))  # noqa: PTH100
    names = (path.as_posix(), path.with_suffix("").as_posix(), f"/{source}")
    fitting = [name for name in by_name if any(n.endswith(f"/{name.lstrip('/')}") for n in names)]
    if not fitting:
        raise UsageError(f"{file} has no labels for {printable(source)}")
    return by_name[max(fitting, key=len)]
