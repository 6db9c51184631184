"""Settles a video while it is still being read, so that its rows can be printed as they end."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from pipeline.describe import describe
from pipeline.media import MediaInfo
from pipeline.rows import Reading, Row, Span
from pipeline.settle import settle
from pipeline.stitch import stitch

SETTLED_AFTER = 10.0
"""Seconds. A block that ended this long before a cut cannot be continued or joined after it."""
CONTEXT = 600.0
"""Seconds of finished rows that are kept in view, since a line's role depends on its neighbours."""


def settle_in_turn(
    readings: Iterable[Reading], spans: Sequence[Span], media: MediaInfo
) -> Iterator[Reading]:
    """For each shard, the blocks that are over by its end. The last has all the unread times."""
    if len(spans) == 1:
        yield settle(readings, media)
        return
    context: list[Row] = []
    still_open: list[Row] = []
    unread: list[Span] = []
    numbers = count(1)
    for reading, span in zip(readings, spans, strict=True):
        stitched = stitch([*still_open, *reading.rows])
        described = describe([*context, *stitched], media)[len(context) :]
        going_on = {row.block for row in described if row.end > span.end - SETTLED_AFTER}
        context = [row for row in context if row.end > span.end - CONTEXT]
        still_open = []
        for bare, row in zip(stitched, described, strict=True):
            (still_open if row.block in going_on else context).append(bare)

        over = [row for row in described if row.block not in going_on]
        renumbered = {block: next(numbers) for block in sorted({row.block for row in over})}
        unread += reading.unread
        yield Reading(
            tuple(replace(row, block=renumbered[row.block]) for row in over),
            settle([Reading((), tuple(unread))], media).unread if span is spans[-1] else (),
            reading.stats,
        )
