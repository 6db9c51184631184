"""The order in which a line's strips are put to the networks, cheapest and likeliest first."""

from collections.abc import Iterator
from typing import NamedTuple

from pipeline.detect import Image
from pipeline.recognise.network import GLANCE, PADDED, Look, Network

WIDER = GLANCE._replace(stretch=1.5)
"""The second glance, which has room for letters that the first may have crowded out."""
RETRIES = (PADDED._replace(stretch=1.35), PADDED._replace(stretch=0.8))
"""For when the views run out: crowded letters read better stretched, and spaced ones squeezed."""
SQUAT = 3.5
"""Heights. In video, most shorter strips are eyes, wheels and windows, and get two glances."""


class Attempt(NamedTuple):
    network: Network
    strip: Image
    look: Look


def attempts(
    strips: Iterator[Image], network: Network, tuned: Network | None, *, clean: bool
) -> Iterator[Attempt]:
    """The `tuned` network reads faint lines better and photographs worse, so it comes second."""
    if (best := next(strips, None)) is None:
        return
    tuned = None if is_squat(best) else tuned
    if clean:  # One photograph of a sign is too often misread at a glance.
        yield Attempt(network, best, GLANCE)
        if tuned:
            yield Attempt(tuned, best, WIDER)
        if (second := next(strips, None)) is not None:
            yield Attempt(network, second, GLANCE if is_squat(best) else PADDED)
    if tuned:
        yield Attempt(tuned, best, PADDED)
    yield Attempt(network, best, PADDED)
    yield from (Attempt(tuned or network, strip, PADDED) for strip in strips)
    yield from (Attempt(network, best, look) for look in RETRIES)


def is_squat(strip: Image) -> bool:
    return bool(strip.shape[1] < SQUAT * len(strip))
