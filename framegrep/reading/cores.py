"""Reads the shards of one video on several cores, without Ray.

The helpers are plain child processes. `multiprocessing` would run the caller's script again in each
of them, or fork it with its threads, and `read` has to work from any script or notebook.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue

from pipeline.errors import FramegrepError, UnreadableError
from pipeline.media import MediaInfo
from pipeline.rows import Reading, Span
from pipeline.settings import ReadSettings
from pipeline.threads import ONE_THREAD

SHARDS_AHEAD = 2
"""For each helper. One slow shard then stalls no core, and finished ones do not pile up."""


def read_shards(
    source: str, media: MediaInfo, spans: Iterable[Span], settings: ReadSettings, workers: int
) -> Iterator[Reading]:
    """Each span's reading, in order. No helper outlives the iterator."""
    helpers = [_start() for _ in range(workers)]
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
    for helper in helpers:
        idle.put(helper)

    def read(span: Span) -> Reading:
        helper = idle.get()
        try:
            return _ask(helper, (settings, source, media, span))
        finally:
            idle.put(helper)

    threads = ThreadPoolExecutor(workers)
    try:
        under_way: deque[Future[Reading]] = deque()
        for span in spans:
            under_way.append(threads.submit(read, span))
            if len(under_way) > SHARDS_AHEAD * workers:
                yield under_way.popleft().result()
        while under_way:
            yield under_way.popleft().result()
    finally:
        for helper in helpers:
            helper.kill()
        threads.shutdown(cancel_futures=True)
        for helper in helpers:
            with suppress(BrokenPipeError), helper:  # closes its pipes, and waits for it
                pass


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],  # -P: import nothing from the user's folder
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | ONE_THREAD,
        start_new_session=True,  # Ctrl-C is for the parent, which ends the helpers
    )


def _ask(helper: subprocess.Popen[bytes], request: object) -> Reading:
    assert helper.stdin and helper.stdout
    try:
        pickle.dump(request, helper.stdin)
        helper.stdin.flush()
        answer: Reading | FramegrepError = pickle.load(helper.stdout)
    except EOFError, BrokenPipeError, pickle.UnpicklingError:
        if (code := helper.wait()) < 0:
            raise UnreadableError(
                f"the process reading it was ended by signal {-code}; "
                "if memory is short, use fewer --workers"
            ) from None
        raise FramegrepError(f"the process reading a video failed with code {code}") from None
    if isinstance(answer, FramegrepError):
        raise answer
    return answer


def _serve() -> None:
    """Answer requests until the parent is gone."""
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # whatever a library prints must not get among the answers
    from pipeline.reader import Reader

    reader = None
    with suppress(EOFError, BrokenPipeError):
        while True:
            settings, *shard = pickle.load(sys.stdin.buffer)
            try:
                reader = reader or Reader(settings)
                answer: Reading | FramegrepError = reader.read(*shard)
            except FramegrepError as error:
                answer = error
            pickle.dump(answer, answers)


if __name__ == "__main__":
    _serve()
