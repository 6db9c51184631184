"""Read a crawl piece by piece, and make one row for each item, parted by a gap or a mark."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from math import prod
from typing import NamedTuple

import cv2
import numpy as np

from pipeline.detect import Image
from pipeline.integrate.mosaic import Piece
from pipeline.masks import text_colour
from pipeline.pictures import line_picture
from pipeline.recognise import Recogniser
from pipeline.recognise.transcript import spell
from pipeline.rows import Row, Waypoint, Word
from pipeline.track.crawl import Crawl
from pipeline.transcribe.lines import points_of

LONGEST = 400
"""Line heights, or some 800 letters. A crawl that never pauses is cut into rows this long."""
HOLE = 1.5
"""Line heights. Words this far apart have a symbol between them that the recogniser lacks."""
LONGEST_WORD = 12
"""Line heights. A longer run of letters is in a script without spaces, and may be cut anywhere."""
_MARK = r"[•·●○◆◇■□▪►▶◄★☆|¦‖*]+|[+/<>=~](?: ?[+/<>=~]){2,}|(?<!\S)[+/.<>=~_-]{2,}(?!\S)"
_TOKEN = re.compile(rf"(?P<mark>{_MARK})|(?:(?!{_MARK})\S)+")


class Token(NamedTuple):
    """A word at its places in the mosaic. An unreadable piece is one token without text."""

    text: str | None
    first: float
    last: float
    confidence: float
    pixels: Image
    is_mark: bool = False


class Items:
    """The item that one crawl is in the middle of."""

    def __init__(self, crawl: Crawl, recogniser: Recogniser) -> None:
        self._crawl, self._recogniser = crawl, recogniser
        self._tokens: list[Token] = []
        self._cut_word: Piece | None = None

    @property
    def open(self) -> bool:
        return bool(self._tokens or self._cut_word)

    def feed(self, piece: Piece) -> Iterator[Row]:
        height = self._crawl.height
        if carried := self._cut_word:
            piece = piece._replace(
                pixels=np.hstack([carried.pixels, piece.pixels]), first=carried.first
            )
        tokens, self._cut_word = self._read(piece), None
        if (
            not piece.closed
            and len(tokens) > 1
            and tokens[-1].first > piece.last - LONGEST_WORD * height
        ):
            # The last word may have been cut in two, so it is read again with the next piece.
            pixels = tokens.pop().pixels
            first = piece.last - pixels.shape[1] * height / len(pixels)
            self._cut_word = Piece(pixels, first, piece.last, closed=False)
        for token in tokens:
            if self._tokens and (
                token.is_mark
                or token.first - self._tokens[-1].last > HOLE * height
                or token.last - self._tokens[0].first > LONGEST * height
                or (token.text is None) != (self._tokens[-1].text is None)
            ):
                yield from self.close()
            if not token.is_mark:
                self._tokens.append(token)
        if piece.closed:
            yield from self.close()

    def close(self) -> Iterator[Row]:
        tokens, self._tokens = self._tokens, []
        if tokens and tokens[-1].last - tokens[0].first > 0.5 * self._crawl.height:
            yield self._row(tokens)

    def _read(self, piece: Piece) -> list[Token]:
        mirrored, length = self._crawl.mirrored, piece.last - piece.first
        if length < self._crawl.height:  # a mark between gaps
            return []
        strip = cv2.flip(piece.pixels, 1) if mirrored else piece.pixels
        transcript = self._recogniser.read([strip], upright=True)
        if transcript.text is None:
            unread = Token(None, piece.first, piece.last, 0, piece.pixels)
            return [unread] if transcript.is_text else []
        found, since = [], 0
        for match in _TOKEN.finditer(spell(transcript.characters)):
            characters = transcript.characters[match.start() : match.end()]
            left, right = min(c.left for c in characters), max(c.right for c in characters)
            left, right = (1 - right, 1 - left) if mirrored else (left, right)
            # A word answers for the space before it, but not for a mark or the next item.
            confidence = transcript.confidence_in(transcript.characters[since : match.end()])
            found.append((left, right, match, confidence))
            since = match.end() + bool(match["mark"])
        found.sort(key=lambda word: word[0])
        middles = np.array([(one[1] + two[0]) / 2 for one, two in pairwise(found)])
        parts = np.split(piece.pixels, (middles * strip.shape[1]).astype(int), axis=1)
        return [
            Token(
                match[0],
                piece.first + left * length,
                piece.first + right * length,
                confidence,
                part,
                is_mark=bool(match["mark"]),
            )
            for (left, right, match, confidence), part in zip(found, parts, strict=True)
        ]

    def _row(self, tokens: list[Token]) -> Row:
        crawl, first, last = self._crawl, tokens[0].first, tokens[-1].last
        start, end = max(0.0, crawl.entered(first)), crawl.left(last)
        middle = (start + end) / 2
        boxes = [crawl.to_display(crawl.span_at(first, last, t)) for t in (start, middle, end)]
        words = [
            Word(token.text, *sorted(self._along(place, first, last) for place in token[1:3]))
            for token in tokens
            if token.text
        ]
        right_to_left = any(unicodedata.bidirectional(w.text[0]) in ("R", "AL") for w in words)
        words.sort(key=lambda word: word.left, reverse=right_to_left)
        grey = np.hstack([token.pixels for token in tokens])
        strip: Image = cv2.cvtColor(grey[:, ::-1] if crawl.mirrored else grey, cv2.COLOR_GRAY2BGR)
        text = " ".join(word.text for word in words) or None
        return Row(
            text=text,
            raw_text=text,
            confidence=prod(token.confidence for token in tokens),
            words=tuple(words),
            start=start,
            end=end,
            best_time=middle,
            polygon=points_of(boxes[1]),
            path=tuple(
                Waypoint(time, float(box[0, 0] - boxes[1][0, 0]), 0)
                for time, box in ((start, boxes[0]), (end, boxes[2]))
            ),
            role="ticker",
            colour=text_colour(strip),
            picture=line_picture(strip),
        )

    def _along(self, place: float, first: float, last: float) -> float:
        share = (place - first) / (last - first)
        return 1 - share if self._crawl.mirrored else share
