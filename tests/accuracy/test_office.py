"""What Word and Excel show by numbering, type and colour."""

import re

from quire_model.elements import Cell, Table
from quire_model.parts import Part, on_page
from quire_services.reading.view import View
from quire_services.search.passages import rank_passages
from tests.support.office import docx, p, run, tbl, xlsx
from tests.worker.formats.docx.samples import edit, texts

BOLD = "<w:b/>"


def levels(*formats):
    listed = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{style}"/>'
        f'<w:lvlText w:val="{pattern}"/></w:lvl>'
        for at, (style, pattern) in enumerate(formats)
    )
    return (
        f'<w:abstractNum w:abstractNumId="0">{listed}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    )


def clause(text, level=0, more=""):
    return p(text, f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>{more}')


CONTRACT = docx(
    clause("", more="<w:sectPr/>")
    + clause("Goods")
    + clause("Delivery", 1, "<w:rPr><w:vanish/><w:specVanish/></w:rPr>")
    + p(". By road.")
    + clause("Returns are free.", 1)
    + clause("within a week", 2)
    + clause("in their box", 2)
    + clause("Fees")
    + clause("Fees are monthly.", 1),
    numbering=levels(("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)")),
)


def test_reading_and_editing_know_a_clause_by_the_number_that_word_shows(server):
    def section(number):
        return server.shown("contract.docx", CONTRACT, section=number).partition("Content ===")[2]

    assert "By road" in section("1.1") and "Returns" not in section("1.1")
    assert "their box" in section("Clause 1.2") and "Fees" not in section("1.2")
    assert "week" in section("1.2(a)") and "box" not in section("1.2(a)")
    kept = texts(edit(CONTRACT, {"action": "delete", "section": "1.2"}).data)
    assert kept == ["Goods", "Delivery", ". By road.", "Fees", "Fees are monthly."]


def test_numbers_in_words_highlights_and_drop_capitals(server):
    body = clause("Dues") * 21 + p("T", '<w:framePr w:dropCap="drop"/>') + p("ides turn.")
    body += p(run("road") + run("sea", '<w:highlight w:val="yellow"/>'))

    reply = server.shown("rules.docx", docx(body, numbering=levels(("ordinalText", "%1:"))))

    for words in ("Twelfth: Dues", "Twenty-first: Dues", "Tides turn.", "road<mark>sea</mark>"):
        assert words in reply


def test_bold_lines_are_headings_where_no_style_makes_any(server):
    lines = [
        p(run("Leave", BOLD)),
        p("Ask first."),
        p(run("Never on Mondays.", BOLD)),
        p(run("Pay", BOLD)),
    ]
    source = docx("".join(lines) + p("It is weekly."))

    reply = server.shown("notes.docx", source, section="Leave")

    assert "Mondays" in reply and "weekly" not in reply
    assert texts(edit(source, {"action": "delete", "section": "Leave"}).data) == [
        "Pay",
        "It is weekly.",
    ]


def test_only_tables_keeps_their_titles(server):
    source = docx(
        p("Far off. " * 40) + p("Fares in pence") + tbl(["Route", "Fare"], ["Sound", "90"])
    )

    reply = server.shown("fares.docx", source, only="tables")

    assert "Fares in pence" in reply and "Far off" not in reply


def test_a_sheet_shows_its_ticks_colours_and_second_table(server):
    def fill(book, sheet):
        sheet.write_row("A1", ["Boat", "Checked", "Free"])
        sheet.write("A2", "Tern")
        sheet.write("B2", "ü", book.add_format({"font_name": "Wingdings"}))
        sheet.write_blank("C2", None, book.add_format({"bg_color": "#00B050"}))
        sheet.write("A3", "Gull")
        for row, values in enumerate([["Crew"], ["Name", "Age"], ["Ross", 41], ["Kerr", 29]], 4):
            sheet.write_row(row, 0, values)

    reply = server.shown("fleet.xlsx", xlsx(fill))

    assert "|Tern|✓|" in reply and "green C2" in reply
    found = server.text("search-docs", path="fleet.xlsx", query="Kerr")
    assert (
        re.search(r"Name \| Age[^\0]*Kerr", found) and "Checked" not in found.partition("Kerr |")[0]
    )
    assert "[Q3!A7:B7]" in server.text("read-doc", anchor="fleet.xlsx#Q3!A7:B7")


def test_a_doubtful_table_says_so_in_reading_and_in_search():
    cells = (Cell(1, 1, "Boat"), Cell(1, 2, "Fee"), Cell(2, 1, "Tern"), Cell(2, 2, "90"))
    for confidence in (0.45, 0.85):
        table = Table(cells=cells, row_count=2, column_count=2, confidence=confidence)
        part = Part(number=1, entries=on_page(1, [table]))

        read = " ".join(it.text for it in View().pieces(part.entries))
        (found,) = rank_passages([part], "Tern", 1)

        for text in (read, found.text):
            assert bool(re.search(r"p1\.1.*uncertain.*view-page", text)) == (confidence < 0.5)
