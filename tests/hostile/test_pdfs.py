"""Every hostile PDF gets a result or an enumerated error, and what is lost is named."""

import base64
import io
import re
import unicodedata

import pytest
from PIL import Image

import fixtures
from fixtures.parts import BIRDS, TIDES, WINDS
from quire_model.errors import Code
from quire_model.jobs import ReadParts, ReadPlainText
from tests.hostile import files
from tests.support.driver import code_of, driving, reference_of
from tests.support.servers import text_of

REFUSED = {
    "empty": (lambda: b"", "PDF_INVALID_SIGNATURE"),
    "garbage": (lambda: files.GARBAGE, "PDF_INVALID_SIGNATURE"),
    "signed-garbage": (lambda: b"%PDF-1.7\n" + files.GARBAGE, "PDF_TRUNCATED"),
    "truncated": (lambda: fixtures.build("truncated.pdf"), "PDF_TRUNCATED"),
    "startxref": (lambda: fixtures.build("invalid-startxref.pdf"), "PDF_INVALID_STARTXREF"),
    "xref": (lambda: fixtures.build("invalid-xref.pdf"), "PDF_INVALID_XREF"),
    "20000-pages": (lambda: files.many_pages(20_000), "PDF_PAGE_LIMIT"),
}
LIMITS = {"PDF_PARSER_TIMEOUT", "PDF_UNSUPPORTED_FEATURE", "subprocess_memory_limit"}


def lost_pages(text):
    return {int(n): code for n, code in re.findall(r"Page (\d+) could not be read \((\w+)\)", text)}


@pytest.mark.parametrize("kind", REFUSED)
def test_every_tool_names_the_cause_of_a_refusal(patient, kind):
    make, code = REFUSED[kind]
    name = patient.put(f"{kind}.pdf", make())

    assert code_of(patient.call("pdf_open", source=name)) == code
    assert code_of(patient.read(name)) == code
    assert code_of(patient.call("view-page", filePath=name, page=1)) == code
    assert "PDF" in text_of(patient.call("search-docs", path=name, query="tide"))


@pytest.mark.parametrize("name", ["repairable-xref.pdf", "repairable-truncation.pdf"])
def test_a_repaired_file_is_read_and_says_so(patient, name):
    opened = patient.call("pdf_open", source=patient.put(name, fixtures.build(name)))

    assert [it["code"] for it in opened.structured_content["warnings"]] == ["document_repaired"]
    assert TIDES in text_of(patient.read(name))


def test_a_stream_of_2_gb_costs_its_page_only_and_only_once(patient):
    name = patient.put("bomb.pdf", fixtures.build("decompression-bomb.pdf"))

    text = text_of(patient.read(name))
    found = patient.text("search-docs", path=name, query="terns")
    patient.jobs.clear()

    assert TIDES in text and BIRDS in text
    assert lost_pages(text) == {2: "PDF_DECOMPRESSION_LIMIT"}
    assert "bomb.pdf#p3" in found and "(page 2)" in found
    assert text_of(patient.read(name)) == text
    assert patient.jobs == []


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: files.nested_forms(5000, calls=1), id="forms-5000-deep"),
        pytest.param(lambda: files.nested_forms(10, calls=10), id="forms-10-deep-10-wide"),
        pytest.param(files.million_path_operators, id="million-path-operators"),
    ],
)
def test_a_page_past_the_limits_is_named_and_its_neighbours_are_read(hasty, make):
    text = text_of(hasty.read(hasty.put("heavy.pdf", make())))

    assert TIDES in text and BIRDS in text
    if files.INNERMOST not in text:  # A fast machine may finish it.
        assert list(lost_pages(text)) == [2]
        assert lost_pages(text)[2] in LIMITS


def test_no_tool_pays_twice_for_a_page_that_never_ends(hasty):
    name = hasty.put("endless.pdf", files.endless_page())

    def ask():
        return [
            text_of(hasty.read(name)),
            text_of(hasty.call("search-docs", path=name, query="terns")),
            text_of(hasty.call("read-doc", filePath=name, section="Absent")),
            text_of(hasty.call("verify-quotes", quotes=[{"anchor": name, "quote": "Terns nest"}])),
            text_of(hasty.call("view-page", filePath=name, page=2)),
        ]

    read, found, _, _, viewed = ask()
    hasty.jobs.clear()
    ask()

    assert lost_pages(read) == {2: "PDF_PARSER_TIMEOUT"}
    assert "endless.pdf#p3" in found and "(page 2)" in found
    assert "took too long" in viewed
    for job in hasty.jobs:
        assert isinstance(job, ReadParts | ReadPlainText) and 2 not in job.pages


def test_a_lost_page_is_remembered_by_the_next_server_but_retried_under_other_limits(tmp_path):
    def pages_extracted(limit):
        with driving(tmp_path / "root", max_decompressed_bytes=2**20, page_timeout_ms=limit) as it:
            text = text_of(it.read(it.put("a.pdf", fixtures.build("decompression-bomb.pdf"))))
        assert list(lost_pages(text)) == [2]
        return {n for job in it.jobs if isinstance(job, ReadParts) for n in job.pages}

    assert [pages_extracted(ms) for ms in (60_000, 60_000, 90_000)] == [{1, 2, 3}, set(), {2}]


@pytest.mark.parametrize("make", [files.huge_page, files.huge_image])
def test_a_huge_page_or_image_is_read_and_drawn_at_a_bounded_size(patient, make):
    name = patient.put("huge.pdf", make())
    text = text_of(patient.read(name))
    reference = reference_of(patient.call("pdf_open", source=name))
    drawn = patient.call(
        "pdf_render_page", **reference, page=2, maxDimension=500, imageDelivery="inline"
    )

    assert all(words in text for words in (TIDES, files.INNERMOST, BIRDS))
    assert max(Image.open(io.BytesIO(base64.b64decode(drawn.content[1].data))).size) == 500
    assert patient.call("view-page", filePath=name, page=2).content[1].type == "image"


def test_a_cyclic_outline_lists_each_bookmark_once(patient):
    name = patient.put("outline.pdf", fixtures.build("cyclic-outline.pdf"))

    summary = patient.text("read-doc", filePath=name)

    assert WINDS in summary
    assert (summary.count("Ebb"), summary.count("Flood")) == (1, 1)


def test_each_page_of_a_cyclic_tree_is_read_or_named(patient):
    text = text_of(patient.read(patient.put("tree.pdf", files.cyclic_page_tree())))

    assert text.count(TIDES) == 1
    assert BIRDS in text or 3 in lost_pages(text)
    assert set(lost_pages(text).values()) <= set(Code)


def test_one_page_of_20000_is_read_without_the_others(tmp_path):
    with driving(tmp_path / "root", max_pages=20_000) as server:
        read = server.read(server.put("long.pdf", files.many_pages(20_000)), pages="20000")

    assert BIRDS in text_of(read)
    assert sum(len(job.pages) for job in server.jobs if isinstance(job, ReadParts)) <= 2


def test_no_surrogate_or_control_character_reaches_a_reply(patient):
    name = patient.put("unsafe.pdf", fixtures.build("unsafe-characters.pdf"))
    reference = reference_of(patient.call("pdf_open", source=name))

    results = [
        patient.read(name),
        patient.call("read-doc", filePath=name),
        patient.call("search-docs", path=name, query="safe"),
        patient.call("pdf_get_pages", **reference),
        patient.call("pdf_document_info", **reference),
    ]

    replies = ["".join(strings_in([text_of(it), it.structured_content])) for it in results]
    assert not any(result.is_error for result in results)
    assert all("Safe" in reply for reply in replies[:4])
    assert {c for c in "".join(replies) if unicodedata.category(c) in ("Cc", "Cs")} <= {"\n", "\t"}


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings_in(inner)
