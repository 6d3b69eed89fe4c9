"""Each parser of ours gives a sound value or its own refusal, whatever the input."""

import asyncio
import base64
import json
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quire_cache.keys import Key
from quire_front.pdf.cursors import Cursors
from quire_front.pdf.uris import Address, parse_uri
from quire_limits.https import Response, checked_url
from quire_limits.pool.frames import MAX_CONTROL_BYTES, BrokenWorker, accept, read_frame
from quire_limits.wire import HEADER, Failure, Kind, Protection
from quire_model.anchors import parse_anchor
from quire_model.errors import QuireError
from quire_model.identity import Ref
from quire_model.jobs import Engine, Picture
from quire_model.parts import Info, Part, PlainPart
from quire_model.profile import Profile
from quire_services.bridges.remote_read import open_envelope
from quire_services.documents.jobs import PageFailure, error_page
from quire_services.reading.request import Cursor, Position
from quire_services.reading.selection import parse_pages
from tests.fuzz.arguments import anything, text
from tests.fuzz.mutations import damaged_bytes
from tests.fuzz.runs import examples

REF = Ref("a" * 64, "b" * 64)
CURSORS = Cursors([Key("new", 0, b"s" * 32), Key("old", 0, None)], "pdf_search", REF, 0, 1000)
SIGNED = CURSORS.issue(7, "tide")
PLAIN = str(Cursor("abc123", "def456", Position(1, 2, 3)))
RESULTS = (Part, PlainPart, Info, Profile, Picture, Part | Info, Failure, Protection, Engine)
FRAME = msgspec.msgpack.encode(error_page(PageFailure(1, "code", "message")))


def near(*samples):
    """Any text, or one of `samples` with a stretch of it replaced."""

    def splice(sample, start, length, new):
        start %= len(sample) + 1
        return sample[:start] + new + sample[start + length :]

    places = st.integers(0, 999)
    return text | st.builds(splice, st.sampled_from(samples), places, st.integers(0, 3), text)


def encoded(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).rstrip(b"=").decode()


@examples(100)
@given(near(SIGNED) | anything.map(lambda value: f"{encoded(value)}.AAAA"))
def test_only_the_signed_cursor_itself_is_accepted(cursor):
    if cursor == SIGNED:
        assert CURSORS.read(cursor, int, "tide") == 7
    else:
        with pytest.raises(QuireError):
            CURSORS.read(cursor, int, "tide")


@examples(100)
@given(near(PLAIN))
def test_a_reading_cursor_is_accepted_only_as_it_is_spelled(cursor):
    with suppress(QuireError):
        assert str(Cursor.parse(cursor)) in cursor


@examples(150)
@given(near("a.pdf#p3.4", "[a#b.docx#b12]", "c.xlsx#Q3!A1:F20", "c.xls#'a''b'!$A:$C"))
def test_an_accepted_place_can_be_cited_again(spelled):
    try:
        anchor = parse_anchor(spelled)
    except QuireError as error:
        assert error.code == "invalid_anchor"
        return
    if anchor.place and len(spelled) < 1000:
        assert parse_anchor(str(anchor)).place == anchor.place


@examples(100)
@given(near("3-7,12", "p2..p4;9-", "[1 – 999999999]"), st.integers(1, 50))
def test_page_ranges_give_rising_pages_of_the_file(spelled, page_count):
    with suppress(QuireError):
        pages = list(parse_pages(spelled, page_count).parts)
        assert pages
        assert pages == sorted(set(pages) & set(range(1, page_count + 1)))


@examples(100)
@given(near(Address(REF, "asset", "figure:1:1").uri, Address(REF, "markdown", f"1/{'c' * 64}").uri))
def test_a_resource_uri_names_only_a_generation_that_it_spells(uri):
    with suppress(QuireError):
        ref = parse_uri(uri).ref
        assert f"/doc_{ref.sha256}/{ref.fingerprint}/" in uri


@examples(100)
@given(
    near("https://files.invalid:8443/a?b=c#d", "https://[2001:db8::1]/", "https://xn--a.invalid")
)
def test_an_accepted_url_is_https_with_a_host_and_no_user(spelled):
    with suppress(QuireError):
        url = checked_url(spelled)
        assert (url.scheme, bool(url.raw_host.decode()), url.userinfo) == ("https", True, b"")


@examples(150)
@given(damaged_bytes(FRAME) | st.binary(), st.just(Part) | st.sampled_from(RESULTS))
def test_accepted_worker_output_survives_the_cache(payload, expected):
    with suppress(BrokenWorker):
        stored = msgspec.msgpack.encode(accept(payload, expected))
        assert msgspec.msgpack.encode(msgspec.msgpack.decode(stored, type=expected)) == stored


@examples(100)
@given(
    st.integers(0, 9),
    st.integers(0, 20) | st.integers(0, 2**32 - 1),
    st.binary(),
    st.integers(0, 40),
)
def test_a_frame_is_whole_and_within_its_limit(kind, length, rest, cut):
    async def read():
        reader = asyncio.StreamReader()
        reader.feed_data((HEADER.pack(kind, length) + rest)[:cut])
        reader.feed_eof()
        return await read_frame(reader, 10)

    with suppress(BrokenWorker):
        _, payload = asyncio.run(read())
        assert len(payload) == length <= (10 if kind == Kind.RESULT else MAX_CONTROL_BYTES)


envelopes = st.fixed_dictionaries(
    {"data": near("JVBERi0xLjc=") | anything}, optional={"filename": near("../a\\b.pdf") | anything}
).map(lambda envelope: json.dumps(envelope).encode())


@examples(100)
@given(envelopes | envelopes.flatmap(damaged_bytes), st.none() | near("a.pdf"))
def test_an_accepted_envelope_has_bytes_and_a_bare_name(body, fallback):
    with suppress(QuireError):
        source = open_envelope(Response(200, "application/json", body), fallback, 100)
        assert 0 < source.size <= 100
        assert source.name.isprintable()
        assert source.name.strip(".")
        assert not {"/", "\\"} & set(source.name)
