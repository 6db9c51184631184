"""Requests to a search server, through whichever client it accepts, with retries."""

import base64
import os
import random
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from indexer.backend import ServerError
from pipeline.errors import UsageError
from pipeline.printable import printable

PAUSES = (0.25, 0.5, 1.0, 2.0, 4.0)
"""Seconds before each new try. A longer outage is left to the next run."""
TIMEOUT = 60
"""Seconds for one answer, which is how long a server itself waits for a shard."""
PASSING = (408, 429, 502, 503, 504)
"""Statuses that say "later"."""
NO_ANSWER, WRONG_MEDIA_TYPE = 0, 406

Json = dict[str, Any]


class Reply(NamedTuple):
    status: int
    body: Any

    @property
    def reason(self) -> str:
        """The server's own words for a failure."""
        error = self.body.get("error", self.body) if isinstance(self.body, dict) else self.body
        while isinstance(error, dict) and (cause := error.get("root_cause")):
            error = cause[0]
        if isinstance(error, dict) and "type" in error:
            error = f"{error['type']}: {error.get('reason')}"
        return printable(error)[:400]


class _HopelessError(Exception):
    """No answer came, and trying again at once would not bring one."""


def pauses() -> Iterator[None]:
    """Yield once for each try, and wait longer each time in between."""
    yield
    for seconds in PAUSES:
        time.sleep(seconds * random.uniform(0.7, 1.0))  # so that many clients do not return at once
        yield


class Connection:
    """Threads may share it. Secrets come from the environment, and appear in no message."""

    def __init__(self, url: str) -> None:
        self.url = _checked(url)
        self._options = _options()

    def request(
        self,
        method: str,
        path: str,
        body: Json | bytes | None = None,
        *,
        tolerate: tuple[int, ...] = (),
        **parameters: str,
    ) -> Reply:
        """Bytes are sent as JSON lines. Every request must be safe to repeat."""
        kind = "x-ndjson" if isinstance(body, bytes) else "json"
        headers = {"accept": "application/json"}
        if body is not None:
            headers["content-type"] = f"application/{kind}"
        request = {"params": parameters, "headers": headers, "body": body}
        for _ in pauses():
            try:
                reply = self._send(method, path, request)
            except _HopelessError as error:
                raise ServerError(f"cannot reach the search server {self.url}: {error}") from None
            if reply.status not in (NO_ANSWER, *PASSING):
                break
        if reply.status in tolerate or (reply.status // 100 == 2 and isinstance(reply.body, dict)):
            return reply
        raise self.failure(reply)

    def search(self, index: str, body: Json) -> Json:
        path = f"/{index}/_search"
        answer = self.request("POST", path, body, allow_partial_search_results="false").body
        if answer["timed_out"] or answer["_shards"]["failed"]:
            raise self.failure(Reply(200, "only part of the index was searched"))
        return dict(answer)

    def failure(self, reply: Reply) -> ServerError:
        if reply.status == NO_ANSWER:
            return ServerError(f"cannot reach the search server {self.url}: {reply.reason}")
        if reply.status == 401:
            return ServerError(
                f"the search server {self.url} did not accept the credentials; set "
                "ELASTICSEARCH_API_KEY, or ELASTICSEARCH_USERNAME and ELASTICSEARCH_PASSWORD"
            )
        return ServerError(f"the search server {self.url} answered {reply.status}: {reply.reason}")

    @cached_property
    def _client(self) -> _Official | _OpenSearch:
        return _Official(self.url, self._options)

    def _send(self, method: str, path: str, request: Json) -> Reply:
        """OpenSearch shows itself by failing the official client, so no privilege is needed."""
        client = self._client
        reply = client.send(method, path, request)
        if reply.status == WRONG_MEDIA_TYPE and isinstance(client, _Official):
            self._client = _OpenSearch(self.url, self._options)
            return self._client.send(method, path, request)
        return reply


class _Official:
    def __init__(self, url: str, options: Json) -> None:
        from elasticsearch import Elasticsearch

        self._client = Elasticsearch(url, request_timeout=TIMEOUT, **_for(url, options))

    def send(self, method: str, path: str, request: Json) -> Reply:
        import elasticsearch

        try:
            response = self._client.perform_request(method, path, **request)
        except elasticsearch.UnsupportedProductError:
            return Reply(WRONG_MEDIA_TYPE, None)
        except elasticsearch.ApiError as error:
            return Reply(error.meta.status, error.body)
        except elasticsearch.SSLError as error:
            raise _HopelessError(_untrusted(error.message)) from None
        except elasticsearch.ConnectionTimeout:
            raise _HopelessError(f"no answer in {TIMEOUT} s") from None
        except elasticsearch.TransportError as error:
            return Reply(NO_ANSWER, _cause(error.message))
        return Reply(response.meta.status, response.body)


class _OpenSearch:
    def __init__(self, url: str, options: Json) -> None:
        try:
            from opensearchpy import OpenSearch
        except ImportError:
            raise ServerError(
                f"{url} is not Elasticsearch; if it is OpenSearch, install framegrep again with "
                "its extra, as '.[opensearch]'"
            ) from None
        self._client = OpenSearch(url, timeout=TIMEOUT, pool_maxsize=10, **_for(url, options))

    def send(self, method: str, path: str, request: Json) -> Reply:
        import opensearchpy

        try:
            return Reply(200, self._client.transport.perform_request(method, path, **request))
        except opensearchpy.SSLError as error:
            raise _HopelessError(_untrusted(error.error)) from None
        except opensearchpy.ConnectionTimeout:
            raise _HopelessError(f"no answer in {TIMEOUT} s") from None
        except opensearchpy.ConnectionError as error:
            return Reply(NO_ANSWER, _cause(error.error))
        except opensearchpy.TransportError as error:
            return Reply(int(error.status_code), error.info or error.error)
        except opensearchpy.SerializationError:
            raise _HopelessError("what answers there is not a search server") from None


def _cause(message: object) -> str:
    return str(message).rpartition(": ")[2]


def _untrusted(message: object) -> str:
    return f"{message}; if it has its own certificate authority, set ELASTICSEARCH_CA_FILE"


def _checked(url: str) -> str:
    """The URL with a port, which the clients would guess differently."""
    if "@" in url:
        raise UsageError(
            "the search server's URL holds credentials; give them as ELASTICSEARCH_USERNAME "
            "and ELASTICSEARCH_PASSWORD in the environment"
        )
    try:
        parts = urlsplit(url.strip())
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.query:
            raise ValueError(url)
    except KeyError, ValueError:
        raise UsageError(
            "the search server's URL must look like https://search.example:9200"
        ) from None
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    return f"{parts.scheme}://{host}:{port}{parts.path.rstrip('/')}"


def _options() -> Json:
    key, user, password, authority = (
        os.environ.get(f"ELASTICSEARCH_{name}", "")
        for name in ("API_KEY", "USERNAME", "PASSWORD", "CA_FILE")
    )
    headers = {}
    if key := key.strip():
        if not (key.isascii() and key.isprintable()):
            raise UsageError("ELASTICSEARCH_API_KEY must be the encoded key, on one line")
        headers["authorization"] = f"ApiKey {_encoded(key) if ':' in key else key}"
    elif user or password:
        if not (user and password):
            raise UsageError("set both ELASTICSEARCH_USERNAME and ELASTICSEARCH_PASSWORD")
        headers["authorization"] = f"Basic {_encoded(f'{user}:{password}')}"
    if authority and not Path(authority).is_file():
        raise UsageError(f"ELASTICSEARCH_CA_FILE is {authority}, which is not a file")
    return {"headers": headers, "max_retries": 0} | ({"ca_certs": authority} if authority else {})


def _for(url: str, options: Json) -> Json:
    """The official client refuses a certificate authority for a plain connection."""
    return {k: v for k, v in options.items() if k != "ca_certs" or url.startswith("https")}


def _encoded(secret: str) -> str:
    return base64.b64encode(os.fsencode(secret)).decode()
