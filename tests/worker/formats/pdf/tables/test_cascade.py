"""Which engines run, and what their opinions change."""

import pymupdf
import pytest

from quire_worker.formats.pdf.content_reader import read_content
from quire_worker.formats.pdf.tables import cascade
from quire_worker.formats.pdf.tables.agreement import has_same_characters
from quire_worker.formats.pdf.tables.judge import LIKELY, SURE
from tests.worker.formats.pdf.tables.drawing import FRUIT, Sheet


def sheet_with(rows, style):
    sheet = Sheet()
    sheet.paragraph(72, 40, 520)
    sheet.table(rows, style)
    sheet.paragraph(72, 220, 520)
    return sheet


def test_fast_effort_runs_no_engine_even_on_a_doubtful_table():
    sheet = sheet_with(FRUIT[:3], "bare")

    assert sheet.only_table("fast").confidence == LIKELY
    assert sheet.engines == []


def test_auto_effort_pays_nothing_for_a_ruled_table():
    sheet = sheet_with(FRUIT, "grid")

    assert sheet.only_table("auto").confidence > SURE
    assert sheet.engines == []


def test_auto_effort_asks_the_model_about_a_doubtful_table():
    sheet = sheet_with(FRUIT[:3], "bare")

    table = sheet.only_table("auto")

    assert (table.rows, sheet.engines[0]) == (FRUIT[:3], "layout")
    assert table.confidence >= SURE


def test_camelot_reads_the_same_cells_and_leaves_the_confidence():
    sheet = sheet_with(FRUIT, "booktabs")
    heard = []
    read = cascade.read_with_camelot
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cascade, "read_with_camelot", lambda *a: heard.append(read(*a)) or heard[-1])
        table = sheet.only_table("best")

    assert heard == [FRUIT]
    assert (table.confidence, sheet.engines) == (SURE, ["layout", "camelot"])


def test_camelots_disagreement_lowers_the_confidence_and_keeps_our_cells(monkeypatch):
    monkeypatch.setattr(cascade, "read_with_camelot", lambda *_: [[" ".join(r)] for r in FRUIT])

    table = sheet_with(FRUIT, "booktabs").only_table("best")

    assert table.rows == FRUIT
    assert table.confidence < LIKELY


def test_a_rotated_page_is_the_same_after_every_engine_has_seen_it():
    upright = sheet_with(FRUIT, "bare")
    sheet = Sheet(842, 595)
    sheet.page.show_pdf_page(sheet.page.rect, upright.document, 0, rotate=90)
    sheet.page.set_rotation(90)
    document = pymupdf.open(stream=sheet.document.tobytes())

    before = sheet.read_from(document, "fast")
    best = sheet.read_from(document, "best")

    assert sheet.read_from(document, "best") == best
    assert sheet.read_from(document, "fast") == before


def test_a_grid_that_drops_a_sign_does_not_hold_the_same_text():
    assert has_same_characters("Loss -12", "-12Loss")
    assert not has_same_characters("Loss -12", "Loss 12")


def test_recognised_lines_are_told_apart_as_table_or_prose():
    table, prose = Sheet(), Sheet()
    table.table(FRUIT, "grid")
    prose.paragraph(72, 40, 300, repeats=2)

    contents = [read_content(sheet.page) for sheet in (table, prose)]

    assert [cascade.is_pictured_table(c, c.lines) for c in contents] == [True, False]
