"""Running the codec, and matching each picture that comes out with its place on the timeline."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import av

from pipeline.decode.clock import JITTER
from pipeline.decode.container import MOST_PIXELS
from pipeline.decode.damage import Damage
from pipeline.decode.skipping import Need, Picture
from pipeline.decode.timeline import REORDER_PACKETS, Slot, Timeline
from pipeline.rows import Span

ROUGH_FROM = 1280 * 720
"""Pixels. In a smaller picture a codec's blocks are as large as the letters."""

_TRUE_KEYFRAMES = {"h264", "hevc", "mpeg1video", "mpeg2video", "mpeg4", "vp8", "vp9", "av1"}


class Codec:
    def __init__(self, timeline: Timeline, damage: Damage, rough: bool) -> None:
        self._timeline, self._damage = timeline, damage
        self._context = timeline.stream.cctx
        self._context.thread_count = 1
        rough = rough and self._context.width * self._context.height >= ROUGH_FROM
        self._context.options = {
            "max_pixels": str(MOST_PIXELS),
            "skip_loop_filter": "nokey" if rough else "default",
        }
        self._pending: dict[int, Slot] = {}  # by serial number, which the codec carries as the pts

    @property
    def true_keyframes(self) -> bool:
        """Whether FFmpeg can tell keyframes from the data. Otherwise a file may just claim them."""
        codec = self._context.codec
        return codec.intra_only or codec.canonical_name in _TRUE_KEYFRAMES

    def pictures(self, steps: Iterable[tuple[Slot, Need]]) -> Iterator[Picture]:
        """The codec gives pictures in their true order. Those whose times disagree are dropped."""
        latest = -math.inf
        for picture, following in pairwise(chain(self._decoded(steps), [None])):
            assert picture
            time = picture[0].time
            if time < latest - JITTER:
                self._damage.spoil(Span(time, latest))
            is_stray = following is not None and latest < following[0].time < time - JITTER
            if time > latest and not is_stray:
                latest = time
                yield picture

    def _decoded(self, steps: Iterable[tuple[Slot, Need]]) -> Iterator[Picture]:
        for serial, (slot, need) in enumerate(steps):
            if need is Need.RESTART:
                yield from self._decode(None)
                self._context.flush_buffers()
                self._pending.clear()
            self._context.skip_frame = "NONREF" if need is Need.REFERENCE else "DEFAULT"
            slot.packet.pts = slot.packet.dts = serial
            self._pending[serial] = slot
            self._pending.pop(serial - 2 * REORDER_PACKETS, None)  # it was skipped
            self._damage.fed(slot, picture_due=need is not Need.REFERENCE)
            yield from self._decode(slot)
        yield from self._decode(None)

    def _decode(self, slot: Slot | None) -> Iterator[Picture]:
        """Feed one packet, or with None, take out the pictures that the codec still holds."""
        pending = self._pending
        try:
            pictures = self._context.decode(slot.packet if slot else None)
        except av.FFmpegError:
            if slot:
                self._damage.fault(slot.time, slot.time + slot.duration)
            return
        if slot:
            slot.pixel_aspect = float(self._context.sample_aspect_ratio or 1)
        # With no stamps to tell the order of showing, the order of coming out is all there is.
        held = self._context.reorder_depth
        in_turn = held and not self._timeline.reordered
        if in_turn and slot:
            for dropped in list(pending)[: -(held + len(pictures))]:
                del pending[dropped]
        for picture in pictures:
            serial = None if in_turn or picture.pts not in pending else picture.pts
            if pending:
                own = pending.pop(next(iter(pending)) if serial is None else serial)
                spoilt = picture.is_corrupt or bool(picture.decode_error_flags)
                self._damage.shown(own, own.key or picture.key_frame, spoilt)
                yield own, picture
