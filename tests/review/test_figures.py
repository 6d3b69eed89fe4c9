"""A figure is never taken for a clause's number, nor for part of another figure."""

import shutil
import subprocess

import pymupdf
import pytest

from quire_model.clause_numbers import in_sequence
from quire_model.errors import QuireError
from tests.services.search.documents import pdf_of
from tests.support.containers import eml
from tests.support.office import docx, p, tbl
from tests.support.servers import text_of
from tests.worker.formats.docx.samples import edit, texts

needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="Poppler is not installed")


def compared(server, old, new, suffix="docx"):
    names = server.put(f"old.{suffix}", old), server.put(f"new.{suffix}", new)
    return server.text("read-doc", filePath=names[0], compareWith=names[1])


@pytest.mark.parametrize(
    "numbers",
    [
        "1.|1.1|1.2|2.|2.1|(a)|(b)|(i)|(ii)|(c)|3.",
        "Article 7|7.1|Article 8|8.1",
        "(h)|(i)|(j)|IV.|V.|1.0|2.0",
        "1.|2.|4.|5.|第三条",
    ],
)
def test_numbers_of_a_list_are_in_sequence(numbers):
    assert all(in_sequence(numbers.split("|")))


def test_a_figure_among_clauses_is_out_of_sequence():
    numbers = ["1.", "2.", "15.", "12.50", "3.1", "(30)", "J."]

    assert in_sequence(numbers) == [True, True] + [False] * 5


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("12.50 EUR", "19.90 EUR"),
        ("1.5 Million", "9.5 Million"),
        ("(30) USD", "(90) USD"),
        ("1. Mai 2025", "2. Mai 2025"),
        ("J. Ross signs", "K. Ross signs"),
    ],
)
@pytest.mark.parametrize("holder", [p, lambda text: tbl(["Term", "Value"], ["Due", text])])
def test_a_changed_opening_figure_is_a_difference(server, holder, old, new):
    reply = compared(server, *(docx(p("Terms of sale") + holder(it)) for it in (old, new)))

    assert reply.startswith("1 difference(s)") and "renumbered" not in reply


def test_a_changed_opening_figure_is_drift_in_a_paragraph(server):
    name = server.put("price.docx", docx(p("1. The price is") + p("12.50 EUR")))
    server.done("drift-monitor", action="watch", filePath=name)
    server.put(name, docx(p("1. Scope") + p("2. The price is") + p("19.90 EUR")))

    (report,) = server.done("drift-monitor", action="check", filePath=name)["reports"]

    assert "19.90 EUR" in str(report["changes"])


def test_a_value_in_another_column_is_a_difference(server):
    head = ["Duty", "Supplier", "Customer"]
    old, new = tbl(head, ["Insurance", "X", ""]), tbl(head, ["Insurance", "", "X"])

    reply = compared(server, docx(old), docx(new))

    assert reply.startswith("1 difference(s)")
    assert "moved from column 2 to 3: X, after Duty Supplier Customer Insurance" in reply


def test_attachments_that_are_not_examined_are_named(server):
    old, new = (eml(attachments=[("price.txt", b"The price is %d." % n)]) for n in (100, 900))

    assert "attachments differ" in compared(server, old, new, "eml")
    assert "attachments" not in compared(server, old, old, "eml")
    quotes = [{"anchor": "old.eml", "quote": "The price is 100."}]
    assert "not searched: name one, as old.eml#a1" in server.text("verify-quotes", quotes=quotes)
    assert "an attachment" in text_of(server.call("edit-doc", filePath="old.eml#a1", action="undo"))


def test_replacing_passes_over_part_of_a_figure():
    lines = ["Pay in 30 days.", "Ship in 130 days.", "Wait 1.30 days.", "By 31.12.2024."]
    source = docx("".join(map(p, lines)))

    days = edit(source, {"action": "replace-text", "find": "30 days", "text": "45 days"})
    year = edit(source, {"action": "replace-text", "find": "2024", "text": "2025"})

    assert texts(days.data) == ["Pay in 45 days.", *lines[1:]]
    assert "Ship in 130 days" in " ".join(days.warnings)
    assert texts(year.data)[-1] == "By 31.12.2025."
    with pytest.raises(QuireError, match="only part of a longer figure"):
        edit(source, {"action": "replace-text", "find": "Ship in 13", "text": "Ship in 14"})


def test_a_row_that_is_tracked_as_deleted_takes_no_value():
    row = '<w:tr><w:trPr><w:del w:id="1" w:author="Seller"/></w:trPr><w:tc><w:p/></w:tc></w:tr>'
    source = docx(tbl(["Rate"]).replace("</w:tbl>", f"{row}</w:tbl>"))

    with pytest.raises(QuireError, match="tracked deletion"):
        edit(source, {"action": "set-cell", "anchor": "b1", "row": 2, "column": 1, "text": "9%"})


def test_the_quoted_figure_is_highlighted_and_not_the_end_of_another(server):
    name = server.put("rent.pdf", pdf_of("Rent is 1,200 pounds. The deposit is 200 pounds."))

    server.done("edit-pdf", filePath=name, action="highlight", quotes=[{"quote": "200 pounds"}])

    with pymupdf.open(stream=server.bytes(name)) as marked:
        page = marked[0]
        (mark,) = page.annots()
        assert mark.rect.x0 > page.search_for("deposit")[0].x1


def written_pdf(server, name, content):
    path = server.root / name
    reply = server.done("create-doc", title=name, content=content, outputPath=str(path))
    return reply, subprocess.check_output(["pdftotext", path, "-"]).decode()


@needs_poppler
def test_signs_survive_in_a_pdf_after_any_script(server):
    lines = ["价格 ₹500", "가격 ₩30", "Price ฿20", "🔴", "हिन्दी"]

    reply, text = written_pdf(server, "signs.pdf", "\n\n".join(lines))

    assert [it for it in lines if it not in text] == []
    assert "warnings" not in reply


@needs_poppler
def test_a_character_that_no_font_has_is_named(server):
    reply, _ = written_pdf(server, "blank.pdf", "The mark \ue000 is ours.")

    assert "The mark □ is ours" in str(reply["warnings"])
