"""The user's own catalogue: a table that gives videos an asset id, a title, a date and more."""

import datetime
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from jobs.tables import Entry, column_name, read_table
from pipeline.errors import UsageError

KEY_COLUMNS = (
    *("path", "file_path", "filepath", "file", "filename", "file_name", "video_file", "source"),
    *("video", "stem", "url", "name", "asset_id"),
)
"""The first of these that a manifest has names each entry's video."""
OTHER_NAMES = {
    "asset_id": ("assetid", "id", "identifier"),
    "date": ("air_date", "broadcast_date", "tx_date", "recording_date", "date_recorded"),
}
EXCEL_EPOCH = datetime.date(1899, 12, 30)
_WINDOWS_ROOT = re.compile(r"^([a-z]:|//[^/]+/[^/]+)/")
"""A drive or a share, which is mounted here under some other name."""

Fields = dict[str, str]


@dataclass(frozen=True)
class Joined:
    fields: dict[str, Fields]
    """By video. A date is ISO 8601."""
    problems: list[str]


@dataclass(frozen=True)
class Manifest:
    file: Path
    key: str
    columns: list[str]
    entries: list[Entry]
    problems: list[str]

    def join(self, videos: Mapping[str, str]) -> Joined:
        """Match entries to `videos`, the video at each path, by whole path, its end, or stem.

        An entry that fits no video or several, and a video that differing entries fit, get
        nothing and are reported: a wrong asset id is worse than none.
        """
        problems = list(self.problems)
        named = [(entry, _parts(entry.cells[self.key])) for entry in self.entries]
        depths = {len(parts) for _, parts in named}
        by_name, by_stem = _index_paths(videos, depths)
        claims: dict[str, list[tuple[int, Fields]]] = defaultdict(list)
        paths = {}
        for entry, parts in named:
            name = entry.cells[self.key]
            fits = by_name.get(parts) or by_stem.get(parts, [])
            if len(fits) > 1:  # letter case decides only where it must
                fits = [path for path in fits if path.endswith(name)] or fits
            if len({videos[path] for path in fits}) == 1:
                kept = {c: v for c, v in entry.cells.items() if c != self.key or c == "asset_id"}
                claims[videos[fits[0]]].append((entry.line, kept))
                paths[videos[fits[0]]] = fits[0]
                continue
            if fits:
                why = f"matches {len(fits)} videos, such as {fits[0]} and {fits[1]}; add its folder"
            elif elsewhere := by_name.get(parts[-1:]):
                why = f"matches no video, though there is {elsewhere[0]}; give the end of that path"
            else:
                why = "matches no video"
            problems.append(f"{self.file.name}, line {entry.line}: {name} {why}")
        fields = {}
        for video, claimants in claims.items():
            if all(other == claimants[0][1] for _, other in claimants):
                fields[video] = claimants[0][1]
            else:
                lines = ", ".join(str(line) for line, _ in claimants)
                problems.append(f"{self.file.name}, lines {lines}: all describe {paths[video]}")
        return Joined(fields, problems)


def load_manifest(file: Path) -> Manifest:
    def is_header(names: list[str]) -> bool:
        return len(names) > 1 and not set(KEY_COLUMNS).isdisjoint(_usual_names(names).values())

    table = read_table(file, is_header, "a column named path, file or asset id, and one more")
    usual = _usual_names(table.columns)
    key = next(name for name in KEY_COLUMNS if name in usual.values())
    entries, problems = [], []
    for line, cells in table.entries:
        entry = Entry(line, {usual[column]: value for column, value in cells.items()})
        if key in entry.cells:
            entries.append(entry)
        else:
            problems.append(f"{file.name}, line {line}: no {key} is given")
    dates = _iso_dates(file, {e.cells["date"]: e.line for e in entries if "date" in e.cells})
    for line, cells in entries:
        if written := cells.pop("date", None):
            if written in dates:
                cells["date"] = dates[written]
            else:
                cells["date_as_written"] = written
                problems.append(f"{file.name}, line {line}: {written} is not a whole date")
    return Manifest(file, key, list(usual.values()), entries, problems)


def _usual_names(columns: list[str]) -> dict[str, str]:
    names = {column: column for column in columns}
    for usual, others in OTHER_NAMES.items():
        if usual not in columns and (other := next((o for o in others if o in columns), None)):
            names[other] = usual
    return names


Parts = tuple[str, ...]


def _parts(path: str) -> Parts:
    """A path's folders and name, alike for Windows and POSIX, in any case or Unicode form."""
    folded = unicodedata.normalize("NFC", path).casefold().replace("\\", "/")
    folded = _WINDOWS_ROOT.sub("", folded)
    return tuple(part for part in folded.split("/") if part not in ("", ".", ".."))


def _index_paths(
    paths: Iterable[str], depths: set[int]
) -> tuple[dict[Parts, list[str]], dict[Parts, list[str]]]:
    by_name, by_stem = defaultdict(list), defaultdict(list)
    for path in paths:
        parts = _parts(path)
        bare = (*parts[:-1], PurePosixPath(parts[-1]).stem)
        for depth in depths | {1}:
            if 0 < depth <= len(parts):
                by_name[parts[-depth:]].append(path)
                by_stem[bare[-depth:]].append(path)
    return by_name, by_stem


def _iso_dates(file: Path, written: Mapping[str, int]) -> dict[str, str]:
    """Read a column of dates. Whether day or month comes first is settled by the whole column."""
    readings = {text: (_date(text, True), _date(text, False)) for text in written}
    either_way = {text: pair for text, pair in readings.items() if pair[0] != pair[1]}
    orders = {
        int(numbers[1]) > 12
        for text, pair in readings.items()
        if pair[0] and text not in either_way
        if (numbers := re.match(r"(\d\d?)[/-](\d\d?)[/-]\d", text)) and numbers[1] != numbers[2]
    }
    if either_way and len(orders) != 1:
        text, (day_first, month_first) = next(iter(either_way.items()))
        raise UsageError(
            f"{file}, line {written[text]}: {text} may be {day_first} or {month_first}; "
            "write dates as YYYY-MM-DD, or save the sheet as xlsx"
        )
    chosen = {text: pair[orders == {False}] for text, pair in readings.items()}
    return {text: date.isoformat() for text, date in chosen.items() if date}


def _date(text: str, day_first: bool) -> datetime.date | None:
    from dateutil.parser import parse

    if re.fullmatch(r"\d{5}(\.\d+)?", text):  # a spreadsheet's day number that lost its format
        return EXCEL_EPOCH + datetime.timedelta(int(float(text)))
    if re.match(r"\d{4}", text):
        day_first = False
    elif re.match(r"\d\d?\. ?\d\d?\.", text):
        day_first = True  # no country that writes dots puts the month first
    try:
        # With two defaults, any part that the text lacks comes out differently.
        date, other = (
            parse(text, default=default, dayfirst=day_first, ignoretz=True).date()
            for default in (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3))
        )
    except ValueError, OverflowError:
        return None
    if date.year > datetime.date.today().year and str(date.year) not in text:
        return date.replace(year=date.year - 100) if date == other else None  # 68 is 1968
    return date if date == other else None


class LinkTemplate:
    """A URL with places for manifest columns, and for a hit's `{start}` and `{end}`."""

    _PLACE = re.compile(r"\{([^{}]*)\}")
    _OF_A_HIT = ("start", "end")

    def __init__(self, template: str, columns: Iterable[str]) -> None:
        if not template.lower().startswith(("http://", "https://")):
            raise UsageError(f"link is {template!r}; it must begin with http:// or https://")
        self._template = self._PLACE.sub(lambda place: f"{{{column_name(place[1])}}}", template)
        known = [*columns, "file", "stem", *self._OF_A_HIT]
        for name in self._PLACE.findall(self._template):
            if name not in known:
                raise UsageError(f"link uses {{{name}}}; it may use {', '.join(known)}")

    def for_video(self, path: str, fields: Fields) -> str | None:
        """The link with only a hit's times left to fill in; None if the video lacks a field."""
        file = PurePosixPath(path)
        values = {"file": file.name, "stem": file.stem} | fields
        quoted = {k: quote(v, safe="", errors="surrogateescape") for k, v in values.items()}
        quoted |= {name: f"{{{name}}}" for name in self._OF_A_HIT}
        try:
            return self._PLACE.sub(lambda place: quoted[place[1]], self._template)
        except KeyError:
            return None
