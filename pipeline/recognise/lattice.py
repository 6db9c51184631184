"""What the network makes of a strip: for each step along it, the chance of every character."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pipeline.detect import Image
from pipeline.recognise.transcript import Character

BLANK = 0
SPACE = -1
SPACE_ODDS = 7.0
"""The model drops far more spaces than it adds, so the odds of one are raised this much."""
FEW_CHARACTERS = 4
FIRST_WIDE_LETTER = "\u2e80"
"""From here on are Chinese and Japanese, whose wide gaps are not spaces."""


class Alphabet(list[str]):
    """What each class spells: a blank, the characters, and a space."""

    @cached_property
    def _classes(self) -> dict[str, int]:
        return {letter: index for index, letter in enumerate(self)}

    def either_case(self, letter: str) -> list[int]:
        return [self._classes[form] for form in {letter, letter.upper()} if form in self._classes]


@dataclass(frozen=True)
class Lattice:
    scores: Image
    """Steps by classes. A character peaks at one or two steps, with blanks between (CTC)."""
    alphabet: Alphabet
    steps: float
    """How many of the steps lie on the strip; any others are padding."""

    @cached_property
    def characters(self) -> tuple[Character, ...]:
        """The likeliest reading."""
        labels = self.scores.argmax(axis=1)
        starts = np.flatnonzero(np.diff(labels, prepend=-1))
        ends = np.r_[starts[1:], len(labels)]
        inked = (labels[starts] != BLANK) & (labels[starts] != len(self.alphabet) - 1)
        starts, ends = starts[inked], ends[inked]
        if not len(starts):
            return ()
        letters = [self.alphabet[label] for label in labels[starts]]
        middles = (starts + ends) / 2
        reach = 0.7 * float(np.median(np.diff(middles))) if len(middles) > 1 else self.steps / 3
        halfway = np.r_[0, (middles[1:] + middles[:-1]) / 2, self.steps]
        lefts = (np.maximum(halfway[:-1], middles - reach) / self.steps).clip(0, 1).tolist()
        rights = (np.minimum(halfway[1:], middles + reach) / self.steps).clip(0, 1).tolist()
        found: list[Character] = []
        for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
            chance = float(self.scores[start:end, labels[start]].max())
            if index:
                wide = max(letters[index - 1 : index + 1]) >= FIRST_WIDE_LETTER
                space, nothing_lost = self._gap(ends[index - 1], start, 1 if wide else SPACE_ODDS)
                if space > 0.5:
                    found.append(Character(" ", rights[index - 1], lefts[index], space))
                chance *= nothing_lost * (1 if space > 0.5 else 1 - space)
            found.append(Character(letters[index], lefts[index], rights[index], chance))
        return tuple(found)

    @property
    def pitch(self) -> float:
        """Steps for each character. A double letter needs three, with the blank that parts it."""
        found = self.characters
        if len(found) < FEW_CHARACTERS:
            return math.inf
        return (found[-1].right - found[0].left) * self.steps / len(found)

    def _gap(self, start: int, end: int, odds: float) -> tuple[float, float]:
        """The chance of a space between two letters, and that no letter there went unread."""
        space = float(self.scores[start - 1 : end + 1, SPACE].max())
        between = self.scores[start:end]
        before, after = self.scores[[start - 1, end]].argmax(axis=1)
        harmless = between[:, list({BLANK, SPACE, before, after})].sum(axis=1)
        return odds * space / (odds * space + 1 - space), float(harmless.min(initial=1))
