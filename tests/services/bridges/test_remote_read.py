import base64
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quire_limits.https import Response
from quire_model.errors import QuireError
from quire_services.bridges import remote_read
from quire_services.bridges.remote_read import fetch_document, open_envelope
from quire_services.runtime import running_services
from tests.services.bridges.endpoint import AUTH, QUERY, answering, echoing, services_for, signed
from tests.support.servers import settings_for

pytestmark = pytest.mark.anyio

CONTENT = b"\xfb\xff notes"
DATA = base64.b64encode(CONTENT).decode()


@pytest.fixture
async def fetch(server, tmp_path):
    async with services_for(server, tmp_path, read_doc_max_bytes=1000) as services:

        async def fetch(respond, url=None, auth=AUTH, name=None):
            server.respond = respond
            return await fetch_document(services, url or signed(server), auth, name)

        yield fetch


async def test_a_document_is_fetched_once_and_kept_private(fetch, server, caplog):
    source = await fetch(answering({"data": DATA, "filename": "notes.md"}))

    (request,) = server.requests
    assert (source.name, source.open().read(), source.private) == ("notes.md", CONTENT, True)
    assert (request.command, request.path) == ("GET", f"/files/7?signature={QUERY}")
    assert (request.headers["Authorization"], request.headers["Accept"]) == (
        AUTH,
        "application/json",
    )
    assert "127.0.0.1/files/7" in caplog.text


@pytest.mark.parametrize(
    ("given_name", "expected"),
    [
        ("../../etc/a.pdf", "a.pdf"),
        ("..\\b\n.docx", "b.docx"),
        ("..", "c.md"),
        ("download", "c.md"),
        (None, "c.md"),
    ],
)
async def test_a_remote_name_is_never_a_path(fetch, given_name, expected):
    source = await fetch(answering({"data": DATA, "filename": given_name}), name="x/c.md")

    assert (source.name, source.path) == (expected, None)


@pytest.mark.parametrize(
    ("respond", "cause"),
    [
        (answering({"data": DATA}, Content_Type="text/html"), "content type"),
        (answering(b"{"), "not a JSON object"),
        (answering({"data": 7}), "string `data`"),
        (answering({"data": "not base64!", "filename": "a.md"}), "not base64"),
        (answering({"data": "", "filename": "a.md"}), "empty"),
        (answering({"data": DATA}), "names no file"),
        (answering({"data": "AAAA" * 334, "filename": "a.md"}), "1,000 bytes.*READ_DOC_MAX_BYTES"),
        (answering(b"", Content_Length=10**9), "1,000 bytes"),
        (answering(b" " * 100_000, Content_Length=None), "1,000 bytes"),
        (answering(b"", 302, Location="/elsewhere"), "redirect, which is never followed"),
    ],
)
async def test_a_bad_response_is_named_and_not_retried(fetch, server, respond, cause):
    with pytest.raises(QuireError, match=f"^read-doc fetch failed: .*{cause}"):
        await fetch(respond)

    assert len(server.requests) == 1


async def test_an_error_page_is_quoted_briefly_and_without_secrets(fetch):
    with pytest.raises(
        QuireError, match=r"^read-doc fetch failed: HTTP 404 refused .{192}$"
    ) as caught:
        await fetch(echoing(404))

    assert "5ecret" not in str(caught.value)


async def test_a_body_that_trickles_runs_out_of_time(fetch, monkeypatch):
    def trickle(exchange):
        exchange.answer(Content_Length=1000)
        for _ in range(1000):
            exchange.wfile.write(b" ")
            time.sleep(0.05)

    monkeypatch.setattr(remote_read, "TIMEOUT_SECONDS", 0.3)

    with pytest.raises(QuireError, match="did not finish"):
        await fetch(trickle)


async def test_nothing_is_sent_in_the_clear_or_with_a_smuggled_header(fetch, server):
    with pytest.raises(QuireError, match="Only https"):
        await fetch(None, url=f"http://{server.host}/")
    with pytest.raises(QuireError, match="one line") as caught:
        await fetch(None, auth=f"{AUTH}\r\nX-Admin: yes")

    assert "5ecret" not in str(caught.value)
    assert not server.requests


async def test_a_private_host_needs_the_operators_word(server, tmp_path):
    async with running_services(settings_for(tmp_path)) as services:
        with pytest.raises(QuireError, match="--allow-host"):
            await fetch_document(services, signed(server), AUTH)

    assert not server.requests


@given(
    st.binary(min_size=1),
    st.sampled_from([base64.b64encode, base64.encodebytes, base64.urlsafe_b64encode]),
    st.booleans(),
)
def test_every_usual_spelling_of_base64_is_read(content, encode, padded):
    text = encode(content).replace(b"\n", b"\\n")
    body = b'{"data": "%s"}' % (text if padded else text.replace(b"=", b""))

    source = open_envelope(Response(200, "application/json", body), "a.md", 10**6)

    assert source.open().read() == content
