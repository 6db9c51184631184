"""Reading a line with PP-OCR: one look when sure; when not, more looks and a vote."""

import math
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from pipeline.detect import Image
from pipeline.recognise.attempts import WIDER, Attempt, attempts, is_squat
from pipeline.recognise.enhance import enhance
from pipeline.recognise.lattice import Lattice
from pipeline.recognise.network import Network
from pipeline.recognise.transcript import Character, Transcript, certainty, spell
from pipeline.recognise.triage import Triage, triage
from pipeline.recognise.vocabulary import Vocabulary
from pipeline.recognise.vote import vote
from pipeline.settings import Enhancement

SURE = 0.85
"""Further looks at a line this certain change almost no readings."""
CERTAIN, WHOLE = 0.9, 0.7
"""A look that needs no vote, and the share of the others' length that it must have."""
LIKELY = 0.9
"""A verdict of the triage that is acted on without a second opinion."""
MAX_LOOKS = 6
CROWDED = 1.55
"""Steps for each letter. A glance with fewer may lose a letter and yet be sure."""
LEGIBLE = 0.6
"""A reading with less for each character is nearly always wrong, and the line counts as unread."""
CLEAR_LETTER = 0.9
CLEAR_LETTERS = 3
"""Foliage and fences never yield this many clear letters."""
FOREIGN_ODDS = (2.0, 6.0)
"""The log odds that mark another script, for a worthless reading and for a certain one."""
READABLE = Triage(1.0, 0.0, 0.0, 0.0)


class Sighting(NamedTuple):
    lattice: Lattice
    triage: Triage

    @property
    def merit(self) -> float:
        """Larger the right way up than upside down."""
        clear = sum(character.probability**4 for character in self.lattice.characters)
        return clear * (1.1 - self.triage.upside_down) * (1.1 - self.triage.foreign)


class PaddleRecogniser:
    def __init__(
        self,
        network: Network,
        *,
        tuned: Network | None,
        enhancement: Enhancement,
        vocabulary: Vocabulary | None,
    ) -> None:
        """Only the built-in network has a twin `tuned` for video, and only it can be triaged."""
        self._network, self._tuned = network, tuned
        self._triaged = tuned is not None
        self._enhancement: Enhancement = enhancement
        self._vocabulary = vocabulary

    def read(self, views: Iterable[Image], *, upright: bool, fused: bool = False) -> Transcript:
        seen: list[Sighting] = []
        flipped = False
        strips = (enhance(view, self._enhancement) for view in views if view.size)
        tuned = self._tuned if fused else None
        order = attempts(strips, self._network, tuned, clean=upright or fused)
        for attempt in islice(order, MAX_LOOKS):
            first = not seen
            sighting = self._sight(attempt, flipped)
            if first and not (upright or self._looks_upright(sighting)):
                turned = self._sight(attempt, flipped=True)
                if flipped := _is_upside_down(sighting, turned):
                    sighting = turned
            seen = [sighting] if fused and _prevails(sighting, seen) else [*seen, sighting]
            seen = _worth_keeping(seen)
            if first and fused and sighting.lattice.pitch < CROWDED:
                continue
            # Two glances at one strip may agree on that strip's faults.
            if _is_sure(seen) or (attempt.look != WIDER and _is_settled(seen)):
                break
            if fused and is_squat(attempt.strip) and _is_hopeless(seen):
                return Transcript(is_text=False)
        return self._transcribe(seen, flipped) if seen else Transcript(is_text=False)

    def _sight(self, attempt: Attempt, flipped: bool) -> Sighting:
        network, strip, look = attempt
        lattice = network.look(strip[::-1, ::-1] if flipped else strip, look)
        return Sighting(lattice, triage(lattice) if self._triaged else READABLE)

    def _looks_upright(self, sighting: Sighting) -> bool:
        """Upside down, ZOU reads as noz; a line that passes for upright is taken to be."""
        return sighting.triage.readable > LIKELY if self._triaged else _is_sure([sighting])

    def _transcribe(self, seen: list[Sighting], flipped: bool) -> Transcript:
        characters, kind = _reading(seen), _kind(seen)
        raw_text = spell(characters) or None
        if _is_nothing(characters, kind):
            return Transcript(is_text=False, foreign=kind.foreign)
        if _is_foreign(characters, kind) or certainty(characters) < LEGIBLE ** len(characters):
            return Transcript(raw_text=raw_text, flipped=flipped, foreign=kind.foreign)
        if self._vocabulary:
            characters = self._vocabulary.settle(characters, [each.lattice for each in seen])
        return Transcript(
            text=spell(characters),
            raw_text=raw_text,
            confidence=certainty(characters),
            characters=characters,
            flipped=flipped,
            foreign=kind.foreign,
        )


def _prevails(sighting: Sighting, seen: list[Sighting]) -> bool:
    """Strips fused from the same frames share their faults, and must not outvote a clear one."""
    characters = sighting.lattice.characters
    whole = all(len(characters) >= WHOLE * len(each.lattice.characters) for each in seen)
    return whole and certainty(characters) >= CERTAIN and sighting.triage.readable > LIKELY


def _worth_keeping(seen: list[Sighting]) -> list[Sighting]:
    """Once a view has shown clear text, those that showed nothing have no say."""
    if max(sighting.merit for sighting in seen) < CLEAR_LETTERS:
        return seen
    return [each for each in seen if each.triage.nothing < 0.5 or each.merit >= CLEAR_LETTERS]


def _reading(seen: list[Sighting]) -> tuple[Character, ...]:
    return vote([sighting.lattice.characters for sighting in seen])


def _kind(seen: list[Sighting]) -> Triage:
    """The looks' verdicts, joined by their geometric mean."""
    odds = np.exp(np.log(np.array([each.triage for each in seen]) + 1e-12).mean(axis=0))
    return Triage(*(odds / odds.sum()).tolist())


def _is_sure(seen: list[Sighting]) -> bool:
    return certainty(_reading(seen)) >= SURE and _kind(seen).readable > LIKELY


def _is_settled(seen: list[Sighting]) -> bool:
    """Whether more looks would only say the same again."""
    kind = _kind(seen)
    if _foreign_odds(kind) > FOREIGN_ODDS[1] and kind.nothing < 0.01:
        return True
    if len(seen) < 2:
        return False
    before, last = (sighting.lattice.characters for sighting in seen[-2:])
    return spell(before) == spell(last) or kind.nothing > LIKELY


def _is_hopeless(seen: list[Sighting]) -> bool:
    return len(seen) == 2 and all(
        _is_nothing(each.lattice.characters, each.triage) for each in seen
    )


def _is_upside_down(given: Sighting, turned: Sighting) -> bool:
    """Most text is the right way up, so a near tie or a poor reading leaves it so."""
    if len(turned.lattice.characters) < 2:  # a 6 makes as good a 9
        return False
    plausible = turned.triage.readable > 0.5 or given.triage.upside_down > 0.5
    return plausible and turned.merit > 1.2 * given.merit + 0.2


def _foreign_odds(kind: Triage) -> float:
    return math.log(kind.foreign / (kind.readable + kind.upside_down))


def _is_foreign(characters: tuple[Character, ...], kind: Triage) -> bool:
    return bool(_foreign_odds(kind) > np.interp(certainty(characters), (0, 1), FOREIGN_ODDS))


def _is_nothing(characters: tuple[Character, ...], kind: Triage) -> bool:
    letters = [character for character in characters if character.text.isalnum()]
    clear = sum(letter.probability > CLEAR_LETTER for letter in letters)
    if clear >= CLEAR_LETTERS:
        return False
    if kind.nothing > 0.5:
        return True
    # Any post or ring passes for a lone letter, so one or two must be clear to count.
    return kind.foreign < LIKELY and len(letters) < CLEAR_LETTERS and not clear
