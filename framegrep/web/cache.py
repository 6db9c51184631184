"""Previews and clips, made when first asked for and kept up to a size."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from weakref import WeakValueDictionary

from framegrep.outputs import new_file
from framegrep.video.ranges import Reply, answer


class Cache:
    """The file that was used longest ago goes first. Threads may share it."""

    def __init__(self, folder: Path, most_bytes: int) -> None:
        self._folder, self._most_bytes = folder, most_bytes
        self._sizes: OrderedDict[Path, int] = OrderedDict()
        self._lock = threading.Lock()
        self._making: WeakValueDictionary[Path, threading.Lock] = WeakValueDictionary()

    def get(self, key: object, range_header: str | None) -> Reply | None:
        """The file comes already open, so it can be sent even if it is dropped meanwhile."""
        path = self._path(key)
        with self._lock:
            if path not in self._sizes or not path.exists():
                return None
            self._sizes.move_to_end(path)
            return answer(str(path), range_header)

    def make(self, key: object, range_header: str | None, write: Callable[[Path], None]) -> Reply:
        """Of several who want one file at once, the first writes it and the others wait."""
        path = self._path(key)
        with self._lock:
            making = self._making.setdefault(path, threading.Lock())
        with making:
            if reply := self.get(key, range_header):
                return reply
            self._folder.mkdir(mode=0o700, exist_ok=True)  # a cleaner of old files may have been
            with new_file(path) as draft:
                write(draft)
            with self._lock:
                reply = answer(str(path), range_header)
                self._sizes[path] = path.stat().st_size
                while sum(self._sizes.values()) > self._most_bytes:
                    self._sizes.popitem(last=False)[0].unlink(missing_ok=True)
            return reply

    def _path(self, key: object) -> Path:
        return self._folder / hashlib.sha256(ascii(key).encode()).hexdigest()
