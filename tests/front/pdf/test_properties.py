"""The promises about cursors and budgets, for any pages and any budget."""

import json
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quire_cache.keys import Key
from quire_front.pdf.base import Interval, pages_in
from quire_front.pdf.budget import Budget
from quire_front.pdf.cursors import Cursors
from quire_front.pdf.element_views import view_page
from quire_front.pdf.envelope import Completion, Envelope, Result, Summary
from quire_front.pdf.page_reply import PageReply, PageSelection
from quire_front.pdf.table_reply import TableReply
from quire_model.elements import Annotation, Block, Cell, Figure, Table
from quire_model.errors import QuireError
from quire_model.identity import Ref
from tests.support.parts import page as page_of

REF = Ref("a" * 64, "b" * 64)
KEY = Key("key", 0, b"k" * 32)
CURSORS = Cursors([KEY], "pdf_get_pages", REF, now_ms=1000, lifetime_ms=500)
SMALLEST_REPLY_BYTES = 3600  # The envelope, a cursor twice over, and one omission.


def table_of(widths):
    cells = tuple(Cell(row, 1, "é" * width) for row, width in enumerate(widths, 1))
    return Table(cells=cells, row_count=len(cells), column_count=1)


sizes = st.sampled_from([1, 30, 400, 5000])
tables = st.lists(sizes, min_size=1, max_size=12).map(table_of)
elements = st.one_of(
    sizes.map(lambda size: Block(text='"é' * size)),
    tables,
    st.just(Figure(caption="A chart")),
    st.just(Annotation(subtype="Text", text="A remark")),
)
counts = st.integers(0, 4)
reply_bytes = st.integers(SMALLEST_REPLY_BYTES, 20_000)


def blank_envelope():
    return Envelope(
        operation="pdf_get_pages",
        document_id=REF.document_id,
        extraction_fingerprint=REF.fingerprint,
        data=None,
        completion=Completion(True, True, True),
    )


def viewed(number, body):
    return view_page(page_of(number, body, 600, 800), REF, 1200)


@given(
    bodies=st.lists(st.lists(elements, max_size=6), min_size=1, max_size=5),
    limits=st.tuples(st.integers(1000, 8000), reply_bytes, counts, counts, counts, counts),
    output_format=st.sampled_from(["structured", "markdown"]),
)
def test_a_chain_gives_each_element_once_and_always_advances(bodies, limits, output_format):
    pages = {number: viewed(number, body) for number, body in enumerate(bodies, 1)}
    selection = PageSelection(
        list(pages), "fidelity", [], [], output_format, "full", (*limits, 4, 1200)
    )
    queues = [selection.queue_of(items) for items in pages.values()]
    expected = sorted(item.view.id for items in pages.values() for item in items)
    positions, seen = [0] * len(queues), []

    while True:
        result = PageReply(
            selection, queues, positions, blank_envelope(), None, CURSORS.issue
        ).fitted()
        envelope, usage = result.envelope, result.envelope.budget.usage
        given_now = [c.element_id for c in envelope.citations] + [o.id for o in envelope.omissions]
        assert result.measure() <= selection.budget.max_bytes
        used = (usage.pages, usage.text_blocks, usage.tables, usage.figures)
        assert all(count <= limit for count, limit in zip(used, limits[2:], strict=True))
        assert given_now or not expected
        seen += given_now
        if envelope.next_cursor is None:
            break
        positions = CURSORS.read(envelope.next_cursor, list[int])

    assert sorted(seen) == expected


@given(table=tables, max_bytes=st.integers(SMALLEST_REPLY_BYTES + 1000, 20_000))
def test_slices_give_each_row_once_and_never_a_header_alone(table, max_bytes):
    view, budget = viewed(1, [table])[0].view, Budget(response_bytes=max_bytes)
    row, seen = 1, []

    while row:
        rows = range(row, table.row_count + 1)
        result = TableReply(
            view, rows, range(1, 2), row > view.header_rows, budget, blank_envelope(), CURSORS.issue
        ).fitted()
        envelope, cells = result.envelope, result.envelope.data.element.cells
        delivered = [cell.row for cell in cells if not cell.context_row]
        assert result.measure() <= max_bytes and (delivered or not cells)
        seen += delivered + [
            int(o.id.split(":")[-1]) for o in envelope.omissions if ":row:" in o.id
        ]
        row = envelope.next_cursor and CURSORS.read(envelope.next_cursor, int)

    assert seen == list(range(1, table.row_count + 1))


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(0, 12) | st.just(10**30)), min_size=1))
def test_intervals_give_each_page_once_in_the_order_asked(spans):
    intervals = [Interval(start=start, end=start + more) for start, more in spans]
    listed = [n for item in intervals for n in range(item.start, min(item.end, 9) + 1)]

    assert pages_in([9, *intervals], 9) == list(dict.fromkeys([9, *listed]))


@pytest.mark.parametrize("cursor_length", [400, 1500, 4096])
def test_a_text_block_that_drops_keys_still_says_how_to_continue(cursor_length):
    envelope = blank_envelope()
    envelope.next_cursor = "c" * cursor_length
    summary = Summary(pages=list(range(1000, 1100)), resource_uris=["u" * 250] * 10)

    text = Result(envelope, summary).reply().text

    assert len(text) <= 2048
    assert json.loads(text)["instruction"].startswith("Call again with nextCursor")
    assert "resourceUris is in structuredContent" in text


def refusal(cursors, cursor, arguments=None):
    with pytest.raises(QuireError) as caught:
        cursors.read(cursor, list[int], arguments)
    return caught.value.code


@settings(max_examples=500)
@given(
    at=st.integers(0, 500),
    removed=st.integers(0, 3),
    inserted=st.text(string.printable + "é", max_size=3),
)
def test_a_tampered_cursor_is_refused(at, removed, inserted):
    cursor = CURSORS.issue([1, 2])
    at %= len(cursor) + 1
    tampered = cursor[:at] + inserted + cursor[at + removed :]

    assert tampered == cursor or refusal(CURSORS, tampered) == "invalid_cursor"


def test_a_cursor_is_bound_to_its_time_generation_arguments_and_key():
    cursor, newer = CURSORS.issue([1], "my query"), Key("newer", 1, b"n" * 32)

    def at(now_ms=1000, ref=REF, keys=(KEY,)):
        return Cursors(keys, "pdf_get_pages", ref, now_ms, 500)

    assert at(1500, keys=(newer, KEY)).read(cursor, list[int], "my query") == [1]
    assert refusal(at(1501), cursor, "my query") == "stale_cursor"
    assert refusal(at(ref=Ref("a" * 64, "c" * 64)), cursor, "my query") == "stale_cursor"
    assert refusal(at(), cursor, "another") == "changed_cursor_arguments"
    assert refusal(at(keys=(newer, Key("key", 0, None))), cursor) == "retired_cursor_key"
    assert refusal(at(), cursor * 20) == "cursor_too_large"
