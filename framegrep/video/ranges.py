"""A source's bytes over HTTP, by ranges: for a browser, and for ffmpeg, which cannot open S3."""

import os
import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import BinaryIO

from pipeline.sources import open_source

CHUNK_BYTES = 256 * 1024

_RANGE = re.compile(r"bytes=(?!-$)([0-9]{0,18})-([0-9]{0,18})")


@dataclass(frozen=True)
class Reply:
    status: HTTPStatus
    headers: dict[str, str]
    body: Iterator[bytes]


def answer(source: str, range_header: str | None) -> Reply:
    """The reply to a GET (RFC 9110, section 14). Several ranges at once get the whole file."""
    file = open_source(source)
    size = file.seek(0, os.SEEK_END)
    status, start, stop = HTTPStatus.OK, 0, size
    headers = {"Accept-Ranges": "bytes"}
    if wanted := _RANGE.fullmatch(range_header or ""):
        first, last = wanted.groups()
        start = int(first) if first else max(0, size - int(last))
        stop = min(size, int(last) + 1) if first and last else size
        if start < stop:
            status = HTTPStatus.PARTIAL_CONTENT
            headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
        else:
            status, start, stop = HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE, 0, 0
            headers["Content-Range"] = f"bytes */{size}"
    headers["Content-Length"] = str(stop - start)
    return Reply(status, headers, _chunks(file, start, stop))


def _chunks(file: BinaryIO, start: int, stop: int) -> Iterator[bytes]:
    with file:
        file.seek(start)
        while chunk := file.read(min(CHUNK_BYTES, stop - file.tell())):
            yield chunk


@contextmanager
def relay(source: str) -> Iterator[str]:
    """A secret loopback URL that gives the source for as long as the block lasts."""
    path = f"/{secrets.token_urlsafe()}"

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if not secrets.compare_digest(self.path.encode(), path.encode()):
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            reply = answer(source, self.headers["Range"])
            self.send_response(reply.status)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            with suppress(ConnectionError):  # ffmpeg hangs up whenever it seeks
                self.wfile.writelines(reply.body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{path}"
        finally:
            server.shutdown()
