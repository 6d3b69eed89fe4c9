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
        "(a)|(d)|(g)|(i)|(j)|I.|II.|1.0|2.0",
        "1.|2.|4.|5.|第三条",
    ],
)
def test_numbers_of_a_list_are_in_sequence(numbers):
    assert all(in_sequence(numbers.split("|")))


def test_a_figure_among_clauses_is_out_of_sequence():
    numbers = ["1.", "2.", "15.", "9.98", "9.99", "(30)", "J."]

    assert in_sequence(numbers) == [True, True] + [False] * 5


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("12.50 EUR", "19.90 EUR"),
        ("1.5 Million", "9.5 Million"),
        ("(30) USD", "(90) USD"),
        ("1. Mai 2025", "2. Mai 2025"),
        ("Area in inch²", "Area in inch³"),
        ("It is now here", "It is nowhere"),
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


def test_consecutive_prices_are_no_clauses(server):
    old, new = (docx(p(f"{it}.5 EUR a day") + p(f"{it}.6 EUR a night")) for it in (1, 2))

    assert "<del>1.5</del>" in compared(server, old, new)


def test_a_value_in_another_column_is_drift(server):
    name = server.put("ledger.csv", b"Ref,Debit,Credit\n,5,\n")
    server.done("drift-monitor", action="watch", filePath=name)
    server.put(name, b"Ref,Debit,Credit\n,,5\n")

    assert server.done("drift-monitor", action="check", filePath=name)["reports"][0]["hasDrift"]


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        ("Profit was -EUR 500 million", "EUR 500 million"),
        ("Profit was (CHF 20) then", "CHF 20"),
        ("Profit was (AUD$20) then", "AUD$20"),
        ("Balance 1,234- today", "Balance 1,234"),
        ("Fees of 5%-10% apply", "10% apply"),
        ("Allow 10 – 15 days", "15 days"),
        ("Add 1 1/2 cups", "1/2 cups"),
        ("None of the tests failed", "the tests failed"),
        ("The supplier shall never pay", "The supplier shall"),
        ("The fee is refundable only if we agree.", "The fee is refundable."),
    ],
)
def test_a_quote_that_is_cut_off_its_sign_or_limit_is_not_exact(server, source, quote):
    name = server.put("source.docx", docx(p(source)))

    reply = server.text(
        "verify-quotes", quotes=[{"anchor": name, "quote": it} for it in (quote, source)]
    )

    assert [line.split()[0] for line in reply.splitlines()] == ["differs", "exact"]


NOTICE = "The notice period is {} days from delivery."


@pytest.mark.parametrize(
    ("old", "new", "cited"),
    [
        (
            p(NOTICE.format(30)) + p("Seller") + p(NOTICE.format(30)),
            p(NOTICE.format(90)) + p("Seller") + p(NOTICE.format(30)),
            {"quote": NOTICE.format(30)},
        ),
        (
            tbl(["Item", "Amount"], ["Sales", "$600"]),
            tbl(["Item", "Amount"], ["Sales", "€600"]),
            {"quote": "600", "row": "Sales", "column": "Amount"},
        ),
    ],
)
def test_a_claim_goes_stale_though_its_words_are_still_there(server, old, new, cited):
    name = server.put("cited.docx", docx(old))
    citations = [{"key": "a", "anchor": f"{name}#b1", **cited}]
    title = f"Report on {cited['quote']}"
    made = server.done("create-doc", title=title, content="So.[^a]", citations=citations)
    server.put(name, docx(new))

    reply = server.text("drift-monitor", action="check-citations", filePath=made["filePath"])

    assert "1 of 1 claims are stale" in reply


def test_a_page_s_fractions_reversed_lists_and_quoted_mail_keep_their_sense(server):
    page = (
        "<p>Take<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math> of <math><msup><mn>10</mn>"
        "<mn>3</mn></msup></math></p><ol reversed><li>Rope<li>Tar</ol>"
        '<blockquote type="cite"><p>I accept.</p></blockquote><p>I refuse.</p>'
    )

    reply = server.text("read-doc", filePath=server.put("p.html", page.encode()), mode="indepth")

    assert "Take 1/2 of 10^3" in reply and "2. Rope" in reply
    assert "> I accept." in reply and "> I refuse." not in reply


def test_attachments_that_are_not_examined_are_named(server):
    old, new = (eml(attachments=[("price.txt", b"The price is %d." % n)]) for n in (100, 900))

    assert "attachments differ" in compared(server, old, new, "eml")
    assert "attachments" not in compared(server, old, old, "eml")
    quotes = [{"anchor": "old.eml", "quote": "The price is 100."}]
    assert "not searched: name one, as old.eml#a1" in server.text("verify-quotes", quotes=quotes)
    assert "an attachment" in text_of(server.call("edit-doc", filePath="old.eml#a1", action="undo"))


def test_replacing_passes_over_part_of_a_figure():
    lines = [
        "Pay in 30 days.",
        "Ship in 130 days.",
        "Wait 1.30 days.",
        "At 10:30 days.",
        "By 31.12.2024.",
    ]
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
