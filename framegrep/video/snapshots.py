"""A video's pictures at chosen times."""

from collections import deque
from collections.abc import Iterable, Iterator

import cv2

from pipeline.decode import Decoder, Frame, load_still
from pipeline.detect import Image
from pipeline.media import MediaInfo, StreamInfo

LONGEST_WAIT = 4.0  # seconds; a seek costs about as much as decoding this far
EARLY = 0.001  # seconds; stored times are rounded


def snapshots(
    source: str, media: MediaInfo, stream: StreamInfo, times: Iterable[float]
) -> Iterator[tuple[float, Image]]:
    """Each time, in order, with the BGR picture that shows then, in displayed pixels.

    Times past the last picture are left out.
    """
    waiting = deque(sorted(set(times)))
    if media.still and waiting:
        yield waiting[0], _sized(load_still(source, stream.index), stream)
        return
    while waiting:
        with Decoder(
            source, stream.index, waiting[0], effort="thorough", full_size=True
        ) as decoder:
            for frame in decoder:
                took = False
                while waiting and waiting[0] + EARLY < frame.time + frame.duration:
                    took = True
                    yield waiting.popleft(), displayed(frame, stream)
                if not waiting or (
                    took and media.shardable and waiting[0] > frame.time + LONGEST_WAIT
                ):
                    break
            else:
                return


def displayed(frame: Frame, stream: StreamInfo) -> Image:
    """The whole frame in BGR, in displayed pixels."""
    return _sized(frame.colour(0, 0, *frame.luma.shape[::-1]), stream)


def _sized(picture: Image, stream: StreamInfo) -> Image:
    size = stream.width, stream.height
    return picture if picture.shape[1::-1] == size else cv2.resize(picture, size)
