import pymupdf
import pytest

import fixtures
from fixtures.parts import TIDES, WINDS, prose
from fixtures.scans import PHRASES
from quire_model.elements import Block, Figure
from quire_model.errors import QuireError
from quire_model.geometry import Box
from quire_model.jobs import MakeSearchable, ReadPlainText, RenderPage
from quire_worker.formats.pdf.content import Line, Span
from quire_worker.formats.pdf.ocr.need import unreadable_lines
from quire_worker.ocr import rapid, tesseract
from quire_worker.ocr.phrases import Phrase
from tests.worker.formats.pdf.reading import codes_of, of_type, text_of


@pytest.fixture
def without_tesseract(monkeypatch):
    monkeypatch.setattr(tesseract, "installed_languages", frozenset)


def answer_with(monkeypatch, engine, text, confidence):
    phrases = [Phrase(text, Box(150, 150, 900, 200), confidence)]
    monkeypatch.setattr(engine, "knows", lambda language: True)
    monkeypatch.setattr(engine, "read", lambda image, language, dpi: phrases)


def test_the_embedded_engine_reads_a_scan_with_no_system_program(opened, without_tesseract):
    page = opened("scan-sideways.pdf").page()

    assert text_of(page) == f"{TIDES} {WINDS}"
    assert all(0.9 < block.ocr.confidence < 1 for block in page.content)
    assert (page.page.ocr.status, page.page.extraction_mode) == ("accepted", "ocr")


def test_a_skewed_scans_boxes_lie_where_its_ink_does(opened):
    first = opened("scan-skewed.pdf").page().content[0].box

    # Upright, the paragraph spans 36 to 364 by 37 to 78. It was turned by 4° about the centre.
    corners = (first.left, first.top, first.right, first.bottom)
    assert corners == pytest.approx((32, 26, 362, 89), abs=8)


@pytest.mark.parametrize(
    ("options", "remedy"), [({"ocr_policy": "off"}, "OCR policy"), ({"effort": "fast"}, "effort")]
)
@pytest.mark.parametrize("name", ["scan.pdf", "unmapped-font.pdf"])
def test_a_page_that_is_not_read_says_so_and_offers_its_picture(opened, name, options, remedy):
    document = opened(name)
    page = document.page(**options)

    assert (page.page.content_class, codes_of(page)) == ("scan_like", ["ocr_skipped"])
    assert remedy in page.warnings[0].message
    assert [type(element) for element in page.content] == [Figure]
    assert "ocr" not in document.announced


def test_required_reads_a_picture_on_a_text_page_even_at_fast_effort(opened):
    page = opened("scan-on-text-page.pdf").page(ocr_policy="required", effort="fast")

    native, figure, read = page.content
    assert (native.text, native.ocr) == (TIDES, None)
    assert PHRASES[1] in read.text
    assert (read.ocr.scope, read.ocr.region) == ("image", figure.box)
    assert page.page.extraction_mode == "native"


def test_an_unknown_language_is_an_error_and_never_an_empty_page(opened):
    with pytest.raises(QuireError, match="QUIRE_OCR_LANGUAGE") as failure:
        opened("scan.pdf").page(ocr_language="xyz")
    page = opened("scan-on-text-page.pdf").page(ocr_policy="required", ocr_language="xyz")

    assert failure.value.code == "ocr_unavailable"
    assert (text_of(page), codes_of(page)) == (TIDES, ["image_ocr_unavailable"])


@pytest.mark.parametrize(
    ("first", "second", "text", "warnings"),
    [
        (0.95, 0.99, "the first reading", []),
        (0.80, 0.99, "the other reading", []),
        (0.80, 0.50, "the first reading", ["ocr_low_confidence"]),
        (0.45, 0.50, "", ["ocr_rejected"]),
    ],
)
def test_confidence_decides_what_is_kept(opened, monkeypatch, first, second, text, warnings):
    answer_with(monkeypatch, tesseract, "the first reading", first)
    answer_with(monkeypatch, rapid, "the other reading", second)

    page = opened("scan.pdf").page()

    assert (text_of(page), codes_of(page)) == (text, warnings)
    assert page.page.ocr.accepted == bool(text)


def test_a_stamp_on_a_scan_is_read_once(opened):
    document = pymupdf.open(stream=fixtures.build("scan.pdf"))
    document[0].insert_text((250, 185), "Received 12 March")

    page = opened(document.tobytes()).page()

    assert PHRASES[0] in text_of(page)
    assert [b.ocr for b in of_type(page, Block) if "Received" in b.text] == [None]


@pytest.mark.parametrize(
    ("name", "needs_ocr"),
    [
        ("scan.pdf", True),
        ("unmapped-font.pdf", True),
        ("scan-with-text-layer.pdf", False),
        ("scan-on-text-page.pdf", False),
        ("blank.pdf", False),
        ("vector-only.pdf", False),
    ],
)
def test_the_plain_pass_says_which_pages_need_ocr(opened, name, needs_ocr):
    assert opened(name).ask(ReadPlainText(pages=(1,))).needs_ocr == needs_ocr


@pytest.mark.parametrize(
    ("text", "unmapped", "is_unreadable"),
    [
        ("7KH KDUERXU RIILFH UHFRUGV HYHU\\ WLGH", True, True),  # Glyph numbers.
        (TIDES, True, False),  # Codes that happen to be ASCII.
        ("Total receipts " + "\ufffd" * 80, False, False),  # Dotted leaders.
        ("\uf0b7 " * 14, False, False),  # Bullets.
        (
            "\ufffd\ufffd\ufffd\ufffd \ufffd\ufffd \ufffd\ufffd\ufffd " * 1 + "\ufffd" * 5,
            False,
            True,
        ),
    ],
)
def test_only_a_font_that_loses_words_is_unreadable(text, unmapped, is_unreadable):
    box = Box(0, 0, 100, 10)
    line = Line([Span(text, box, 10, "Font", unmapped=unmapped)], box)

    assert bool(unreadable_lines([line])) == is_unreadable


def test_tesseracts_lines_are_cut_at_the_gaps_between_cells():
    words = [("Net", 10, 90), ("profit", 50, 80), ("44.5", 400, 95)]
    table = "\n".join(
        f"5\t1\t1\t1\t1\t1\t{x}\t5\t30\t20\t{sure}\t{word}" for word, x, sure in words
    )

    assert [(p.text, round(p.confidence, 2)) for p in tesseract.parse_tsv(table)] == [
        ("Net profit", 0.83),
        ("44.5", 0.95),
    ]


@pytest.mark.parametrize(
    ("name", "rotation", "centre"),
    [("scan-skewed.pdf", 0, (80, 51)), ("scan-sideways.pdf", 270, (43, 324))],
)
def test_a_searchable_copy_looks_the_same_and_has_words_on_the_ink(opened, name, rotation, centre):
    source = pymupdf.open(stream=fixtures.build(name))
    source[0].set_rotation(rotation)
    source.insert_pdf(pymupdf.open(stream=bytes(prose(WINDS).pdf)))
    original = opened(source.tobytes())

    result = original.ask(MakeSearchable(language="eng"))

    copy, render = opened(result.data), RenderPage(page=1, max_dimension=400)
    assert result.recognised_pages == (1,)
    assert copy.ask(render).data == original.ask(render).data
    assert PHRASES[0] in text_of(copy.page(ocr_policy="off"))
    (word,) = pymupdf.open(stream=result.data)[0].search_for("harbour")
    assert tuple((word.tl + word.br) / 2) == pytest.approx(centre, abs=8)


def test_a_searchable_copy_keeps_its_password(opened, monkeypatch):
    answer_with(monkeypatch, tesseract, "港口 tide tables", 0.99)
    source = pymupdf.open(stream=fixtures.build("scan.pdf"))
    locked = source.tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="key", owner_pw="own")

    result = opened(locked, "key").ask(MakeSearchable(language="eng"))

    copy = opened(result.data, "key")
    assert copy.info().needs_password
    assert "港口 tide tables" in copy.ask(ReadPlainText(pages=(1,))).text


def test_a_signed_document_is_refused_and_one_with_no_scan_is_unchanged(opened):
    job, signed = MakeSearchable(language="eng"), prose(TIDES).pdf
    signed.catalog = "/AcroForm<</Fields[]/SigFlags 3>>"

    assert opened("plain-text.pdf").ask(job).data == fixtures.build("plain-text.pdf")
    with pytest.raises(QuireError, match="signed"):
        opened(signed).ask(job)
