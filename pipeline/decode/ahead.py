"""Decoding on a spare core, a little ahead of the reader."""

import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from pipeline.decode.skipping import Picture

PIXELS_AHEAD = 24 * 1920 * 1080
"""About 75 MB of pictures: enough to go on decoding while the reader loads a model."""
MOST_AHEAD = 48
"""Pictures, however small they are."""


class Ahead:
    """One thread runs the same one-threaded codec, so pictures and faults are as without it.

    FFmpeg's own threads would report a fault some packets late, and so for the wrong time.
    """

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self.seconds = 0.0
        """The CPU time that the thread has spent."""

    def pictures(self, pictures: Iterator[Picture]) -> Iterator[Picture]:
        def step() -> Picture | None:
            picture = next(pictures, None)
            self.seconds = time.thread_time()
            return picture

        coming: deque[Future[Picture | None]] = deque([self._thread.submit(step)])
        while picture := coming.popleft().result():
            room = min(MOST_AHEAD, 1 + PIXELS_AHEAD // (picture[1].width * picture[1].height))
            while len(coming) < room:
                coming.append(self._thread.submit(step))
            yield picture

    def close(self) -> None:
        """Waits for the picture in hand, so that the file may then be closed."""
        self._thread.shutdown(cancel_futures=True)
