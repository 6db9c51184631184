"""One stream of a video, as frames in time order."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from typing import Self

from pipeline.decode.ahead import Ahead
from pipeline.decode.codec import Codec
from pipeline.decode.damage import Damage
from pipeline.decode.frame import Frame, Normaliser
from pipeline.decode.seeking import open_at
from pipeline.decode.skipping import PACES, Picture, plan, thinned
from pipeline.decode.streams import geometry, outgrown, video_streams
from pipeline.errors import UnreadableError
from pipeline.rows import Span
from pipeline.settings import WHOLE_FRAME, Effort, Region


class Decoder:
    """Frames from the one that shows at `start`, for as long as they are asked for.

    Use it in a `with` block, and go through it once.
    """

    def __init__(
        self,
        source: str,
        stream_index: int,
        start: float = 0.0,
        effort: Effort = "normal",
        region: Region = WHOLE_FRAME,
        *,
        full_size: bool = False,
        ahead: bool = False,
    ) -> None:
        """`full_size` keeps a very large picture as large as it is. `ahead` decodes on a thread
        of its own, for those who take every frame: `unread` runs ahead too."""
        self.end = start
        """The first instant after the latest picture; once exhausted, after the stream's last."""
        self._start, self._pace = start, PACES[effort]
        self._region, self._full_size = region, full_size
        self._damage = Damage()
        self._ahead = Ahead() if ahead else None
        with ExitStack() as stack:
            self._timeline, self._slots = stack.enter_context(open_at(source, stream_index, start))
            self._display = geometry(self._timeline.stream)
            if self._ahead:
                stack.callback(self._ahead.close)
            self._close = stack.pop_all().close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    @property
    def unread(self) -> list[Span]:
        """The times from `start` on that were found to be missing or damaged."""
        spans = self._damage.spans(until=self.end)
        clipped = (Span(round(max(s.start, self._start), 6), round(s.end, 6)) for s in spans)
        return [span for span in clipped if span.start < span.end]

    @property
    def seconds_ahead(self) -> float:
        """CPU time that was spent on the other thread."""
        return self._ahead.seconds if self._ahead else 0.0

    def __iter__(self) -> Iterator[Frame]:
        """Frames that are all of one size, even if the stream's own changes."""
        normaliser = Normaliser(self._display, self._display, self._region, self._full_size)
        return (self._frame(picture, normaliser) for picture in self._pictures())

    def runs(self) -> Iterator[Iterator[Frame]]:
        """The frames in runs of one size, so that a stream that grows is read in all its detail.

        Nearly every stream is one run. There is none after a run that is not taken to its end.
        """
        pictures, shape = self._pictures(), self._display
        first = next(pictures, None)

        def run(opening: Picture) -> Iterator[Frame]:
            nonlocal first, shape
            shape = outgrown(shape, opening[1], opening[0].pixel_aspect) or shape
            normaliser = Normaliser(self._display, shape, self._region, self._full_size)
            for picture in chain([opening], pictures):
                if outgrown(shape, picture[1], picture[0].pixel_aspect):
                    first = picture
                    return
                yield self._frame(picture, normaliser)

        while first:
            frames, first = run(first), None
            yield frames

    def _frame(self, picture: Picture, normaliser: Normaliser) -> Frame:
        slot, pixels = picture
        self.end = round(slot.time + slot.duration, 6)
        return Frame(pixels, slot.time, slot.duration, normaliser)

    def _pictures(self) -> Iterator[Picture]:
        codec = Codec(self._timeline, self._damage, self._pace.rough)
        steps = plan(self._slots, self._pace, self._start, codec.true_keyframes)
        pictures = thinned(codec.pictures(steps), self._pace, self._start)
        yield from self._ahead.pictures(pictures) if self._ahead else pictures

        if found_none := self.end == self._start:
            self.end = round(self._timeline.end, 6)
        if missing := self._timeline.missing_end():
            self._damage.spoil(missing)
        if found_none and self._start <= 0:
            if len(video_streams(self._timeline.container)) == 1:
                raise UnreadableError("no picture in it can be decoded; it is damaged or encrypted")
            self._damage.spoil(Span(0, self.end))
