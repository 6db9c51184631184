"""Join the pieces of one appearance: across shards, flashes, cuts, fades and wipes."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from pipeline.motion import STRAIGHTNESS, motion_of, polygon_at, velocity_of
from pipeline.rows import Kind, Row, Waypoint

PAUSE = {"caption": 0.7, "scene": 2.0}
"""Seconds that a line may be out of sight and yet be one appearance. People walk past signs."""
SAME_PLACE = 0.5
"""The share of the smaller box that two pieces must have in common."""
INSIDE = 0.85
"""A box with this share inside another, shown with it, is a part of the same line."""
TOGETHER = 0.3
"""Seconds. One place cannot hold two lines for this long, however differently they were read."""
STAGE = 1.0
"""Seconds. Part of a line, shown for less next to the whole, is a stage of a wipe or of typing."""
WANDERING = 1.5
"""Seconds. A caption may fly in for less, and be taken for filmed text meanwhile."""
SLIPS = 4.0
"""Wrong letters that a caption may have each time its confidence falls by a factor of e."""
MISREAD = 0.25
"""The share of its characters by which a doubtful reading may differ from the same line's."""
OFF_COURSE = 0.6
"""Line heights. The next line of a roll is further off."""
STOPPED = 2.2
"""Seconds. A running clock that shows one time for this long has stopped; that time is a row."""
CLOCK_ROW = 30.0
"""Seconds. A running clock gives one row for each such stretch of the timeline."""

Box = tuple[float, float, float, float]


def stitch(rows: Iterable[Row]) -> list[Row]:
    """One row for each appearance, in order of time and then from the top."""
    done: list[Row] = []
    recent: list[_Piece] = []
    for row in sorted(rows, key=_order):
        done += (piece.row for piece in recent if piece.expires < row.start)
        recent = [piece for piece in recent if piece.expires >= row.start]
        new = _Piece(row)
        while (old := next((p for p in reversed(recent) if p.continues_in(new)), None)) is not None:
            recent.remove(old)
            new = _Piece(_joined(old, new))
        recent.append(new)
    return sorted([*done, *(piece.row for piece in recent)], key=_order)


def _order(row: Row) -> tuple[float, float, float, int]:
    return row.start, row.polygon[0][1], row.polygon[0][0], row.stream


class _Piece:
    def __init__(self, row: Row) -> None:
        self.row, self.expires = row, row.end + PAUSE["scene"]
        self.duration = row.end - row.start
        self.letters = re.sub(r"[\W_]", "", (row.text or "").casefold())
        self.height = max(1.0, math.dist(row.polygon[0], row.polygon[-1]))
        self.scrolls = row.kind == "caption" and len(row.path) == 2 and self.duration > 0
        self.stands = motion_of(row, self.height) == "still"
        across, down = (0, 0) if self.stands else abs(velocity_of(row))
        self.rolls = row.kind == "caption" and down > STRAIGHTNESS * across
        self.pause = PAUSE["scene" if self.scrolls or self.rolls else row.kind]
        self._box = self.box_at(row.best_time, cached=False)

    def box_at(self, time: float, cached: bool = True) -> Box:
        if cached and not self.row.path:
            return self._box
        polygon = polygon_at(row := self.row, time)
        if self.scrolls:  # it goes on while its ground hides it
            beyond = (time - min(max(time, row.start), row.end)) / self.duration
            polygon += beyond * (polygon_at(row, row.end) - polygon_at(row, row.start))
        return (*polygon.min(axis=0).tolist(), *polygon.max(axis=0).tolist())

    def continues_in(self, other: _Piece) -> bool:
        first, second = self.row, other.row
        meeting = max(first.start, second.start), min(first.end, second.end)
        shared, time = meeting[1] - meeting[0], sum(meeting) / 2
        if first.stream != second.stream or -shared > max(self.pause, other.pause):
            return False
        if _share_a_course(self, other):
            return True
        # A filmed line may have moved by about its own size each second that it was out of sight.
        drift = max(0, -shared) + 0.2 if "scene" in (first.kind, second.kind) else 0
        of_smaller, of_larger = _overlap(self.box_at(time), other.box_at(time), drift)
        if of_smaller < SAME_PLACE:
            return False
        if "clock" in (first.role, second.role):
            same_stretch = len({(r.start + r.end) / 2 // CLOCK_ROW for r in (first, second)}) == 1
            ticking = all(p.row.role == "clock" or p.duration < STOPPED for p in (self, other))
            return same_stretch and ticking and of_larger > SAME_PLACE
        together = shared > min(TOGETHER, 0.7 * self.duration, 0.7 * other.duration)
        alike = 0.6 < self.height / other.height < 1 / 0.6
        within = of_smaller > INSIDE and alike and self.stands and other.stands
        if together and not drift and (within or self._keeps_with(other, meeting)):
            return True
        if self.letters == other.letters:
            return bool(self.letters) or together or of_larger > 0.9
        short, long = sorted((self, other), key=lambda piece: len(piece.letters))
        passing = together or short.duration < STAGE or bool(drift)
        return (passing and _is_part(short, long)) or _is_misreading(self, other)

    def _keeps_with(self, other: _Piece, times: tuple[float, float]) -> bool:
        """Lines whose ways only cross are two."""
        return all(_overlap(self.box_at(t), other.box_at(t), 0)[1] > SAME_PLACE for t in times)


def _share_a_course(*pieces: _Piece) -> bool:
    """Whether they are one line of a roll, which its ground hid or drew aside for a while.

    Only where each was seen best counts, since a track strays most just before it is lost.
    """
    other, roll = sorted(pieces, key=lambda piece: (piece.rolls, piece.duration))
    if not roll.rolls or not (other.rolls or other.duration < WANDERING):
        return False
    way = velocity_of(roll.row) * (other.row.best_time - roll.row.best_time)
    expected, found = np.add(roll.row.polygon, way), np.array(other.row.polygon)
    (across, down), (length, _) = abs(expected.mean(0) - found.mean(0)), np.ptp(expected, axis=0)
    short, long = sorted(pieces, key=lambda piece: len(piece.letters))
    slips = (
        Levenshtein.distance(short.letters, long.letters) - len(long.letters) + len(short.letters)
    )
    in_place = across < length / 2 and down < OFF_COURSE * roll.height
    return bool(in_place and short.letters and slips <= MISREAD * len(short.letters))


def _overlap(first: Box, second: Box, drift: float) -> tuple[float, float]:
    """What two boxes share, as fractions of the smaller and of the larger."""
    sizes = [(box[2] - box[0], box[3] - box[1]) for box in (first, second)]
    reach = drift * min(max(size) for size in sizes)
    across = min(first[2], second[2]) - max(first[0], second[0]) + reach
    down = min(first[3], second[3]) - max(first[1], second[1]) + reach
    smaller, larger = sorted(max(math.prod(size), 1) for size in sizes)
    shared = max(0, across) * max(0, down)
    return shared / smaller, shared / larger


def _is_part(short: _Piece, long: _Piece) -> bool:
    if not short.letters:
        return short.duration < STAGE
    # The letter at the moving edge of a wipe is only half there.
    cores = {short.letters} | (
        {short.letters[1:], short.letters[:-1]} if len(short.letters) > 3 else set()
    )
    # Gate 1 may follow Gate 12, but a line that slides may have just one letter out of the frame.
    lacking = len(long.letters) - len(short.letters)
    return lacking >= (2 if short.stands else 1) and any(core in long.letters for core in cores)


def _is_misreading(first: _Piece, second: _Piece) -> bool:
    rows = first.row, second.row
    allowed = MISREAD * max(len(first.letters), len(second.letters))
    if all(row.kind == "caption" for row in rows):
        if re.findall(r"\d", first.letters) != re.findall(r"\d", second.letters):
            return False
        doubt = -sum(math.log(max(row.confidence, 1e-3)) for row in rows)
        allowed = min(allowed, SLIPS * doubt)
    return Levenshtein.distance(first.letters, second.letters) <= allowed


def _joined(first: _Piece, second: _Piece) -> Row:
    role = "clock" if second.row.role == "clock" else first.row.role

    def merit(piece: _Piece) -> float:
        if role == "clock":
            return -piece.row.start
        shown = 1 + min(piece.duration, STAGE) / 4
        return len(piece.letters) * (1 + piece.row.confidence / 2) * shown

    best, other = (piece.row for piece in sorted((first, second), key=merit, reverse=True))
    return replace(
        best,
        start=min(best.start, other.start),
        end=max(best.end, other.end),
        kind=_kind(first, second),
        role=role,
        path=_joined_path(best, other),
    )


def _kind(*pieces: _Piece) -> Kind:
    """A car that parks stands as still as a caption, but no caption wanders as it did before."""
    shorter, longer = sorted(pieces, key=lambda piece: piece.duration)
    wanders = shorter.row.kind == "scene" and not shorter.stands and shorter.duration > WANDERING
    return "scene" if wanders and longer.stands else longer.row.kind


def _joined_path(best: Row, other: Row) -> tuple[Waypoint, ...]:
    """The better piece's path, carried on through the time that only the other covers."""
    if not (best.path or other.path):
        return ()
    own = best.path or (Waypoint(best.start, 0, 0), Waypoint(best.end, 0, 0))
    centre = np.mean(best.polygon, axis=0)
    times = [point.time for point in other.path] or [other.start, other.end]
    more = [
        Waypoint(time, *(polygon_at(other, time).mean(axis=0) - centre).round(1).tolist())
        for time in times
        if not best.start <= time <= best.end
    ]
    return tuple(sorted([*own, *more]))
