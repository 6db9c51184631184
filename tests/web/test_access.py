import signal
import subprocess

import httpx
import pytest

from framegrep.web import Access
from pipeline.errors import UsageError
from tests.terminal import as_in_a_terminal
from tests.web.stores import serving

TOKEN = "a-long-shared-secret"


@pytest.fixture(scope="module")
def guarded(archive):
    access = Access(token=TOKEN, allowed_hosts=["Archive.example"])
    with serving(archive, access, root_path="/tv/") as client:
        yield client


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "archive.example"])
def test_any_other_address_needs_a_token(host):
    with pytest.raises(UsageError, match="FRAMEGREP_TOKEN"):
        Access(host=host)
    assert not Access(host=host, token=TOKEN).is_local


@pytest.mark.parametrize("token", ["", "short"])
def test_a_token_must_be_long(token):
    with pytest.raises(UsageError, match="under 12"):
        Access(token=token)


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("[::1]:8000", 200),
        ("other.example", 400),
        ("localhost.other.example", 400),
        ("other.example@localhost", 400),
        ("192.0.2.1", 400),
    ],
)
def test_the_host_header_is_checked(client, host, status):
    assert client.get("/api/search", headers={"host": host}).status_code == status


def test_a_shared_server_answers_to_its_addresses_but_not_to_any_name():
    access = Access(host="0.0.0.0", token=TOKEN)
    assert access.answers_to("192.0.2.1:8000")
    assert not access.answers_to("other.example")


def test_other_sites_may_link_but_not_load(client):
    def fetch(dest):
        return client.get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-dest": dest})

    assert [fetch(dest).status_code for dest in ("document", "iframe", "image")] == [200, 403, 403]
    assert "default-src 'self'" in fetch("document").headers["content-security-policy"]


def test_every_route_needs_the_token(guarded, client):
    described = client.get("/openapi.json").json()["paths"]
    paths = [path.format(video_id="news", row=0, format="csv") for path in described]
    for path in [*paths, "/", "/status", "/videos/news", "/openapi.json"]:
        for headers in ({}, {"authorization": "Bearer wrong"}, {"accept": "text/html"}):
            reply = guarded.get(path, headers=headers)
            assert (reply.status_code, "Harbour" in reply.text) == (401, False), path
    assert guarded.get("/static/%2e%2e/api/search").status_code == 404


@pytest.mark.parametrize("prefix", ["", "/tv"])
def test_a_proxy_may_keep_its_prefix_or_take_it_off(guarded, prefix):
    headers = {"authorization": f"Bearer {TOKEN}", "host": "archive.example"}
    assert guarded.get(f"{prefix}/api/search?q=ferry", headers=headers).json()["total"] == 1
    assert (
        'href="../static/style.css"' in guarded.get(f"{prefix}/videos/news", headers=headers).text
    )
    assert guarded.get(f"{prefix}/static/style.css").status_code == 200


def test_the_cookie_is_not_the_token_and_scripts_cannot_read_it(guarded):
    assert guarded.post("/tv/", data={"token": "wrong é"}).status_code == 401
    assert guarded.post("/tv/", data={"token": "x" * 10_000}).status_code == 413
    reply = guarded.post("/tv/?q=a", data={"token": TOKEN}, headers={"x-forwarded-proto": "https"})
    guarded.cookies.clear()
    assert reply.headers["location"] == "?q=a"
    cookie, *flags = reply.headers["set-cookie"].split("; ")
    assert TOKEN not in cookie
    assert {"HttpOnly", "Secure", "SameSite=lax", "Path=/tv"} <= set(flags)
    assert guarded.get("/tv/", headers={"cookie": cookie}).status_code == 200


def test_the_command_serves_on_loopback_and_stops_at_ctrl_c(archive, cli):
    command = ["framegrep", "serve", "--port", "0", "--store", archive.location]

    options = {"stderr": subprocess.PIPE, "text": True, "preexec_fn": as_in_a_terminal}
    with subprocess.Popen(command, **options) as server:
        try:
            url = httpx.URL(server.stderr.readline().split()[2])
            assert url.host == "127.0.0.1"
            reply = httpx.get(url.join("api/search?q=ferry"), timeout=60, trust_env=False)
            assert reply.json()["total"] == 1
            taken = cli("serve", "--port", url.port, "--store", archive.location, code=4)
            assert "already in use" in taken.stderr
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.wait(60), server.stderr.read()) == (130, "")
