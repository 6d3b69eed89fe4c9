"""Names are resolved by a fake resolver, and the only server is the test's own, on loopback."""

import os
import time

import pytest

from quire_limits.addresses import is_named, is_public
from quire_limits.https import HttpsClient, Request
from quire_model.errors import QuireError
from tests.support.tls import tls_server

pytestmark = pytest.mark.anyio

NAME = "files.test"


def respond(exchange):
    path = exchange.path
    if path.startswith("/hop/"):
        left = int(path.rpartition("/")[2])
        exchange.answer(status=302, Location=f"/hop/{left - 1}" if left > 1 else "/file")
    elif path.startswith("/to/"):
        exchange.answer(status=307, Location=path.removeprefix("/to/"))
    elif path == "/unsized":
        exchange.answer(b"x" * 5000, Content_Length=None)
    elif path == "/claims-much":
        exchange.answer(Content_Length=10**12)
    elif path == "/garbled":
        exchange.answer(Content_Length=100)
        os.write(exchange.connection.fileno(), b"This is not TLS.")
    elif path == "/trickle":
        exchange.answer(Content_Length=100)
        for _ in range(100):
            exchange.wfile.write(b"x")
            time.sleep(0.05)
    else:
        exchange.answer(b"the file")


@pytest.fixture
def server(tmp_path, monkeypatch):
    with tls_server(respond, tmp_path, monkeypatch, names=(NAME,)) as running:
        yield running


async def loopback(host, port):
    return ["127.0.0.1"]


async def fetch(server, path, *, host=NAME, allowed=(NAME,), **options):
    url = f"https://{host}:{server.server_port}{path}"
    request = Request(url=url, max_bytes=1000, limit_name="LIMIT", max_redirects=5, **options)
    try:
        return (await HttpsClient(allowed, loopback).send(request)).body
    except QuireError as error:
        return error.code


async def test_the_connection_goes_to_the_resolved_address_under_the_name(server):
    assert await fetch(server, "/file") == b"the file"
    assert server.requests[0].headers["Host"] == f"{NAME}:{server.server_port}"


async def test_a_private_address_is_refused_before_connecting(server):
    assert await fetch(server, "/file", allowed=()) == "url_denied"
    assert await fetch(server, "/file", allowed=(f"{NAME}:1",)) == "url_denied"
    assert server.requests == []


async def test_the_certificate_must_match_the_name(server):
    assert (
        await fetch(server, "/file", host="other.test", allowed=("other.test",)) == "fetch_failed"
    )


async def test_redirects_are_counted_and_each_hop_is_checked(server):
    port = server.server_port

    assert await fetch(server, "/hop/5") == b"the file"
    assert await fetch(server, "/hop/6") == "redirect_denied"
    assert await fetch(server, f"/to/https://inner.test:{port}/file") == "redirect_denied"
    assert await fetch(server, f"/to/http://{NAME}:{port}/file") == "redirect_denied"


async def test_the_size_limit_holds_for_the_header_and_the_stream(server):
    assert await fetch(server, "/claims-much") == "document_too_large"
    assert await fetch(server, "/unsized") == "document_too_large"


async def test_the_deadline_covers_a_body_that_trickles(server):
    assert await fetch(server, "/trickle", timeout_seconds=0.5) == "fetch_timeout"


async def test_a_garbled_stream_is_a_failed_fetch(server):
    assert await fetch(server, "/garbled") == "fetch_failed"


async def test_credentials_and_broken_headers_are_never_sent(server):
    assert await fetch(server, "/file", host=f"user:pw@{NAME}") == "url_denied"
    assert await fetch(server, "/file", headers={"Authorization": "a\r\nX: y"}) == "invalid_source"
    assert server.requests == []


@pytest.mark.parametrize(
    "address",
    "0.0.0.0 127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.2.1 "
    "198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fec0::1 fd00::1 ff02::1 "
    "2001:db8::1 64:ff9b::a00:1 2002:a00:1:: ::ffff:10.0.0.1 ::10.0.0.1 nonsense".split(),
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34"])
def test_addresses_that_are_public(address):
    assert is_public(address)


def test_a_named_host_matches_whole_names_only():
    assert is_named("a.test", 8443, ["A.test"]) and is_named("::1", 8443, ["[::1]:8443"])
    assert not is_named("evil-a.test", 443, ["a.test"])
