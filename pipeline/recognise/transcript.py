"""What a recogniser returns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import log, prod
from statistics import fmean
from typing import NamedTuple, Protocol

from pipeline.detect import Image
from pipeline.rows import Word


class Character(NamedTuple):
    """A character or a space, and where it lies along the upright line, from 0 to 1."""

    text: str
    left: float
    right: float
    probability: float

    @property
    def position(self) -> float:
        return (self.left + self.right) / 2


@dataclass(frozen=True, slots=True, kw_only=True)
class Transcript:
    """The reading of one line."""

    text: str | None = None
    """None if there is no text, or if it could not be read."""
    raw_text: str | None = None
    """The recogniser's own reading, before a vocabulary or a doubt changed it."""
    confidence: float = 0.0
    """The chance that the whole line is exactly right."""
    characters: tuple[Character, ...] = ()
    flipped: bool = False
    """The views were upside down. Positions are along the line as it reads."""
    is_text: bool = True
    foreign: float = 0.0
    """The chance that the line is in a script that this recogniser does not know."""

    @property
    def words(self) -> tuple[Word, ...]:
        runs = (list(run) for gap, run in groupby(self.characters, _is_space) if not gap)
        return tuple(
            Word(spell(run), min(c.left for c in run), max(c.right for c in run)) for run in runs
        )

    def confidence_in(self, part: Sequence[Character]) -> float:
        """The chance that some of the characters are right: their share of the line's doubt."""
        doubt = _doubt(self.characters)
        return float(self.confidence ** (_doubt(part) / doubt)) if doubt else self.confidence


class Recogniser(Protocol):
    def read(self, views: Iterable[Image], *, upright: bool, fused: bool = False) -> Transcript:
        """Read strips of one line, best first. Later ones are drawn only while in doubt.

        `fused` strips come from a track in a video, and not from one picture.
        """


def spell(characters: Iterable[Character]) -> str:
    return "".join(character.text for character in characters)


def _is_space(character: Character) -> bool:
    return character.text == " "


def _doubt(characters: Sequence[Character]) -> float:
    return -sum(log(max(c.probability, 1e-6)) for c in characters)


def legibility(characters: Sequence[Character]) -> float:
    """The mean probability."""
    return fmean(c.probability for c in characters) if characters else 0.0


def certainty(characters: Sequence[Character]) -> float:
    """The chance that all of them are right."""
    return prod(c.probability for c in characters) if characters else 0.0
