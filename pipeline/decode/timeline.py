"""The one timeline: each packet gets the time at which a player shows it, before it is decoded."""

import math
from bisect import bisect_right, insort
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise

import av
from av.container import InputContainer

from pipeline.decode import clock
from pipeline.decode.packets import Packet, Packets
from pipeline.decode.streams import frame_rate
from pipeline.rows import Span

REORDER_PACKETS = 34
"""How far ahead in the file the next picture to be shown can lie: two runs of 16 B-frames."""


@dataclass(slots=True)
class Slot:
    """A packet's place on the timeline."""

    packet: Packet
    time: float
    duration: float
    key: bool
    lost_from: float | None = None
    """Set if the packets from that time up to this one are missing from the file."""
    pixel_aspect: float = 1.0
    """Known once it is decoded. A broadcast may change it at any keyframe."""


class Timeline:
    """A stream's packets in the file's order, from wherever the container stands."""

    def __init__(
        self, container: InputContainer, stream: av.VideoStream, kept_jump: float = 0.0
    ) -> None:
        self.container, self.stream = container, stream
        self.reordered = False
        """Whether the packets' own stamps have been seen to tell the order of showing."""
        self.end = 0.0
        """The end of the latest picture so far."""
        self._packets = Packets(container, stream)
        self._period = 1 / frame_rate(stream)
        self._depth = stream.cctx.reorder_depth
        self._look_ahead = REORDER_PACKETS if self._depth else 1
        self._clock = clock.Clock(container, stream, kept_jump)

    def missing_end(self) -> Span | None:
        """What a cut-off file lacks. Ask once the slots have run out."""
        return self._packets.missing_after(self.end)

    def slots(self, sought: bool = False) -> Iterator[Slot]:
        """`sought` says that the container is not at its start."""
        waiting: deque[Slot] = deque()
        times: list[float] = []  # at which the picture on screen changes
        latest, suspect = -math.inf, False

        def measured(slot: Slot) -> Slot:
            """A picture lasts until the next one, whatever its packet says."""
            following = bisect_right(times, slot.time)
            if following < len(times):
                slot.duration = times[following] - slot.time
            del times[: max(0, following - 2 * REORDER_PACKETS)]
            return slot

        for slot, after_loss in self._stamped(sought):
            if not slot.packet.is_discard:  # cut by an edit list, but what follows is built on it
                suspect = suspect or after_loss
                self.reordered = self.reordered or slot.time < latest
                if slot.time > latest:
                    # The B-frames that are still to come fill a shorter gap.
                    hole = slot.time - self.end > self._period * (1 + 2 * self._depth)
                    if suspect and hole and times:
                        slot.lost_from = self.end
                        insort(times, self.end)
                    latest, self.end, suspect = slot.time, slot.time + slot.duration, False
                insort(times, slot.time)
            waiting.append(slot)
            if len(waiting) > self._look_ahead:
                yield measured(waiting.popleft())
        if (end := self._packets.known_end()) and end > self.end:
            times.append(end)
            self.end = end
        yield from map(measured, waiting)

    def _stamped(self, sought: bool) -> Iterator[tuple[Slot, bool]]:
        """Time each packet by its own stamp, or where those are missing, by its turn."""
        tick = float(self.stream.time_base)
        packets = iter(self._packets)
        head = list(islice(packets, self._look_ahead))
        is_avi = self.container.format.name == "avi"  # its pts are only FFmpeg's guesses
        has_pts = not is_avi and all(packet.pts is not None for packet, _ in head)
        # Where there are no pts at all, the first picture is at zero however it is reordered.
        delay = self._clock.delay if has_pts or clock.may_jump(self.container) else 0.0
        due: float | None = None  # the next packet's time of decoding, by the file's clock
        for packet, after_loss in _without_strays(chain(head, packets), clock.JITTER / tick):
            pts = packet.pts * tick if has_pts and packet.pts is not None else None
            if packet.dts is not None:
                decoded = packet.dts * tick
                seam = after_loss or packet.is_keyframe
                if not packet.is_discard and self._clock.follow(decoded, due, packet.pos, seam):
                    after_loss = False
            elif pts is None and due is None and sought:
                continue
            else:
                decoded = (due or 0.0) if pts is None else pts
            if pts is None or abs(pts - decoded) > self._clock.longest_wait:
                pts = decoded + delay
            duration = (packet.duration or 0) * tick or self._period
            due = decoded + duration
            yield Slot(packet, self._clock.time(pts), duration, packet.is_keyframe), after_loss


def _without_strays(
    packets: Iterator[tuple[Packet, bool]], leeway: float
) -> Iterator[tuple[Packet, bool]]:
    """Clear the stamps of a packet that is far from both its neighbours, while they agree."""
    before: int | None = None
    for current, following in pairwise(chain(packets, [None])):
        assert current
        packet, after = current[0], following[0].dts if following else None
        stamp = packet.dts
        if before is not None and stamp is not None and after is not None:
            agree = 0 <= after - before < leeway
            if agree and not before - leeway < stamp < after + leeway:
                packet.dts = packet.pts = None
        before = packet.dts
        yield current
