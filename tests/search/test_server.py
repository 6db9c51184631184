"""What only a server has: other people's indexes, credentials, and bad days."""

import base64
import json
import logging
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from framegrep.search import Searcher
from indexer.backend import ServerError
from indexer.server import connection, loading
from indexer.server.connection import Connection
from pipeline.errors import UsageError
from pipeline.store import Store
from tests.search.corpus import apart, block, put
from tests.search.servers import Proxy, new_name


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(connection, "PAUSES", (0.01, 0.02, 0.04))


@pytest.fixture
def name():
    return new_name()


@pytest.fixture(scope="module")
def raw(server):
    """Ask the server directly."""
    direct = Connection(server)
    return lambda *request, **options: direct.request(*request, **options).body


def held(raw, name):
    hits = raw("POST", f"/{name}/_search", {"size": 100})["hits"]["hits"]
    return {hit["_id"]: hit["_source"].get("text") for hit in hits}


def test_a_plain_query_finds_a_row_by_text_date_and_catalogue(store, proxy, raw, name):
    rows = block(0, 65, "José Müller", "Harbour master", role="lower_third")
    put(store, "a", rows, metadata={"channel": "BBC One", "year": "2020-01-01"})
    put(store, "b", apart("Jose Muller"), date="2020-01-01", metadata={"year": "unknown"})
    Searcher(store, proxy.url, name).index.catch_up()
    query = 'muller AND date:[2024-01-01 TO now] AND metadata.channel.keyword:"BBC One"'
    body = {"query": {"query_string": {"query": query}}}
    [hit] = raw("POST", f"/{name}/_search", body)["hits"]["hits"]
    assert (hit["_id"], hit["_source"]["start"]) == ("a:0", 65)
    assert hit["_source"]["block_text"] == "José Müller\nHarbour master"

    put(store, "a", apart("read again"))
    Searcher(store, proxy.url, name).index.catch_up()
    assert held(raw, name) == {"a:0": "read again", "b:0": "Jose Muller"}


def test_rejected_items_and_outages_are_retried(store, proxy, raw, name):
    put(store, "a", apart("one", "two", "three"))
    sizes, seen = [], set()

    def busy(method, path, headers, body, send):
        if (method, path, body) not in seen:  # each request fails once, in one of three ways
            seen.add((method, path, body))
            if len(seen) % 3 == 0:
                raise ConnectionResetError
            return (429, 503)[len(seen) % 2], b'{"error": "later"}'
        if "_bulk" not in path:
            return send()
        lines = body.splitlines(keepends=True)
        sizes.append(len(lines) // 2)
        items = json.loads(send(b"".join(lines[:2]))[1])["items"]
        rejected = {"index": {"status": 429, "error": {"type": "rejected_execution_exception"}}}
        return 200, json.dumps({"items": items + [rejected] * (sizes[-1] - 1)}).encode()

    proxy.meddle = busy
    assert Searcher(store, proxy.url, name).index.catch_up() == 3
    assert sizes == [3, 2, 1]
    assert held(raw, name) == {"a:0": "one", "a:1": "two", "a:2": "three"}


def test_a_refused_item_is_an_error_and_the_next_run_makes_it_good(store, proxy, raw, name):
    put(store, "a", apart("one", "two"))

    def spoil(method, path, headers, body, send):
        return send(body.replace(b'"start":10', b'"start":"ten","end_":10'))

    proxy.meddle = spoil
    with pytest.raises(ServerError, match=r"400: (mapper|document)_parsing_exception"):
        Searcher(store, proxy.url, name).index.catch_up()
    proxy.meddle = None
    Searcher(store, proxy.url, name).index.catch_up()
    assert held(raw, name) == {"a:0": "one", "a:1": "two"}


def test_the_live_index_serves_throughout_a_rebuild(store, proxy, server, raw, name, monkeypatch):
    monkeypatch.setattr(loading, "BULK_BYTES", 1)
    put(store, "a", apart("old"))
    searcher, meanwhile = Searcher(store, proxy.url, name), []
    searcher.index.catch_up()
    put(store, "a", apart("new", "newer"))

    def fail_half_way(method, path, headers, body, send):
        return (503, b"{}") if b"newer" in body or method == "DELETE" else send()

    proxy.meddle = fail_half_way
    with pytest.raises(ServerError, match="503"):
        searcher.reindex()
    assert held(raw, name) == {"a:0": "old"}

    def watch(method, path, headers, body, send):
        meanwhile.append(held(raw, name))
        return send()

    proxy.meddle = watch
    assert searcher.reindex() == 2
    assert all(rows == {"a:0": "old"} for rows in meanwhile)
    assert held(raw, name) == {"a:0": "new", "a:1": "newer"}
    [only] = raw("GET", f"/{name}*/_alias").values()  # the failed one's index has gone too
    assert list(only["aliases"]) == [name]


@pytest.mark.parametrize("as_alias", [False, True])
def test_an_index_that_framegrep_did_not_make_is_never_touched(store, server, raw, name, as_alias):
    put(store, "a", apart("ours"))
    theirs = f"{name}-1" if as_alias else name
    raw("PUT", f"/{theirs}", {"aliases": {name: {}} if as_alias else {}})
    raw("PUT", f"/{theirs}/_doc/1", {"text": "theirs"}, refresh="true")
    searcher = Searcher(store, server, name)
    attempts = (searcher.index.catch_up, searcher.search, lambda: searcher.reindex(take_over=True))
    for attempt in attempts:
        with pytest.raises(UsageError, match="left alone"):
            attempt()
    assert held(raw, theirs) == {"1": "theirs"}


def test_a_rebuild_spares_neighbours_and_copies(store, server, raw, name):
    put(store, "a", apart("ours"))
    Searcher(store, server, f"{name}-news").reindex()
    Searcher(store, server, name).reindex()
    [live] = raw("GET", f"/{name}/_mapping").values()
    raw("PUT", f"/{name}-backup", {"mappings": {"_meta": live["mappings"]["_meta"]}})
    Searcher(store, server, name).reindex()
    assert held(raw, f"{name}-news") == {"a:0": "ours"}
    assert held(raw, f"{name}-backup") == {}


def test_another_stores_index_is_replaced_only_on_request(store, server, raw, name, tmp_path):
    put(store, "a", apart("first"))
    Searcher(store, server, name).index.catch_up()
    put(other := Store(tmp_path / "other", create=True), "b", apart("second"))
    searcher = Searcher(other, server, name)
    for attempt in (searcher.index.check, searcher.index.catch_up, searcher.reindex):
        with pytest.raises(UsageError, match="another store"):
            attempt()
    searcher.reindex(take_over=True)
    assert held(raw, name) == {"b:0": "second"}


def test_a_server_is_searched_without_the_store(store, server, name, cli):
    put(store, "a", apart("far away"))
    where = ("--elasticsearch", server, "--index-name", name)
    assert "framegrep reindex" in cli("search", "far", *where, code=4).stderr
    cli("reindex", "--store", store.location, *where)
    assert cli("search", "far", "--format", "jsonl", *where).rows[0]["text"] == "far away"
    cli("search", "near", *where, code=1)


def test_no_hits_says_when_the_server_is_behind(store, server, name):
    searcher = Searcher(store, server, name)
    searcher.index.catch_up()
    put(store, "a", apart("late"))
    assert "has not had the changes to 1 video" in searcher.search("late").notes[0]


@pytest.mark.parametrize(
    ("secrets", "header"),
    [
        ({"API_KEY": "c2VjcmV0LWtleQ=="}, "ApiKey c2VjcmV0LWtleQ=="),
        (
            {"USERNAME": "ada", "PASSWORD": "pä:ss@word"},
            "Basic " + base64.b64encode("ada:pä:ss@word".encode()).decode(),
        ),
    ],
)
def test_credentials_reach_the_server_and_nothing_else(
    store, proxy, name, monkeypatch, caplog, secrets, header
):
    real = Connection(proxy.url)._options["headers"]  # those of a user's own server, if any

    def guard(method, path, headers, body, send):
        if headers.pop("authorization", None) != header:
            return 401, b'{"error": {"type": "security_exception"}}'
        headers.update(real)
        return send()

    proxy.meddle = guard
    put(store, "a", apart("guarded"))
    with pytest.raises(ServerError, match="ELASTICSEARCH_API_KEY"):
        Searcher(store, proxy.url, name).reindex()
    with monkeypatch.context() as patch, caplog.at_level(logging.DEBUG):
        patch.delenv("ELASTICSEARCH_API_KEY", raising=False)
        for key, value in secrets.items():
            patch.setenv(f"ELASTICSEARCH_{key}", value)
        searcher = Searcher(store, proxy.url, name)
        searcher.index.catch_up()
        assert searcher.search("guarded").total == 1
    files = [path.read_bytes() for path in Path(store.location).rglob("*") if path.is_file()]
    for secret in (header.split()[1], secrets.get("PASSWORD", header)):
        assert secret not in caplog.text
        assert not any(secret.encode() in content for content in files)


@pytest.mark.needs("openssl")
@pytest.mark.parametrize("official", [False, True])
def test_a_private_authority_is_trusted_only_when_named(
    store, server, name, tmp_path, monkeypatch, official
):
    pem = tmp_path / "server.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    make += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    put(store, "a", apart("private"))
    with Proxy(server, as_elasticsearch=official, certificate=pem) as proxy:
        with pytest.raises(ServerError, match="ELASTICSEARCH_CA_FILE"):
            Searcher(store, proxy.url, name).reindex()
        monkeypatch.setenv("ELASTICSEARCH_CA_FILE", str(pem))
        assert Searcher(store, proxy.url, name).reindex() == 1


def test_opensearch_without_its_client_says_what_to_install(store, server, name, monkeypatch):
    monkeypatch.setitem(sys.modules, "opensearchpy", None)
    with (
        Proxy(server, as_elasticsearch=False) as proxy,
        pytest.raises(ServerError, match=r"\[opensearch\]"),
    ):
        Searcher(store, proxy.url, name).reindex()


def test_a_server_that_is_down_is_named(store):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(ServerError, match=f"cannot reach the search server {url}: .*refused"):
            Searcher(store, url).index.catch_up()


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("http://ada:hunter2@127.0.0.1:1", "framegrep"),
        ("127.0.0.1:1", "framegrep"),
        ("http://127.0.0.1:1/?key=hunter2", "framegrep"),
        *(("http://127.0.0.1:1", name) for name in ("*", "_all", "a,b", "a/b", "News", "..")),
    ],
)
def test_a_bad_address_or_name_is_refused_without_repeating_a_secret(store, url, name):
    with pytest.raises(UsageError) as raised:
        Searcher(store, url, name)
    assert "hunter2" not in str(raised.value)
