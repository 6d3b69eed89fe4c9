"""Files as programs and people really save them."""

import json

import pytest

from tests.support import slides
from tests.support.containers import epub
from tests.support.driver import code_of, driving
from tests.support.libreoffice import exported
from tests.support.office import docx, p, run, tbl, tc, zipped
from tests.support.servers import text_of

TABLE = "|Date|Payee|Amount|"


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ('Date,Payee,Amount\r\n01.02.,"Rope, tar","1,200.50"\r\n', "|2|01.02.|Rope, tar|1,200.50|"),
        (
            "Date;Payee;Amount\n01.02.;Rope, tar;-14,20\n02.02.;Sail;3,00",
            "|2|01.02.|Rope, tar|-14,20|",
        ),
        ("sep=|\nDate|Payee|Amount\n1|a,b,c,d|2", "|2|1|a,b,c,d|2|"),
        ('Date\tPayee\tAmount\r1\t"Two\nlines"\t="007"\r', "|2|1|Two<br>lines|007|"),
        ("Statement, March\nAccount:;12 34\nDate;Payee;Amount\n1;Rope;2\n2;Tar;3", "|4|1|Rope|2|"),
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.xls"])
def test_delimited_text_is_a_sheet(server, name, text, row):
    assert row in server.shown(name, text.encode("utf-16" if "\t" in text else "utf-8-sig"))
    hit = server.text("search-docs", query=row.split("|")[3].split("<")[0], path=name)
    assert TABLE in hit.replace(" ", "") and f"[{name}#Sheet1!" in hit


def test_a_quotation_mark_that_never_closes_is_named(server):
    result = server.read(server.put("open.csv", b'a,b\n1,"two\n3,4\n'))
    assert result.is_error and "Row 2 opens a quotation mark" in text_of(result)


def test_a_claim_stored_on_a_csvs_block_holds_after_a_row_is_added(server):
    server.put("fares.csv", b"Route,Fare\nNorth pier,12.50\n")
    citation = {"key": "a", "anchor": "fares.csv", "quote": "North pier 12.50"}
    server.text("create-markdown", title="Fares", content="So.[^a]", citations=[citation])
    (registry,) = server.root.glob("**/registry.json")
    stored = registry.read_text().replace("Sheet1!A2:B2", "b1").replace("pier 12", "pier,12")
    registry.write_text(stored)
    assert '"b1"' in stored
    server.put("fares.csv", b"Route,Fare\nNorth pier,12.50\nEast pier,9.00\n")

    checked = json.loads(server.text("drift-monitor", action="check-citations"))

    assert "differs" not in json.dumps(checked.get("claims")) and '"moved"' in json.dumps(checked)


def test_html_and_xml_under_a_workbooks_name(server):
    page = "<html><h3>March</h3><table><tr><th>Date<th>Payee<th>Amount<tr><td>1<td>Rope<td>-14.2"
    book = (
        '<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet" '
        'xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"><Styles><Style ss:ID="p">'
        '<NumberFormat ss:Format="0%"/></Style></Styles><Worksheet ss:Name="Q1"><Table><Row '
        'ss:Index="3"><Cell ss:Index="2" ss:StyleID="p"><Data ss:Type="Number">0.12</Data></Cell>'
        "</Row></Table></Worksheet></Workbook>"
    )

    assert f"|3{TABLE}\n|4|1|Rope|-14.2|" in server.shown("page.xls", page.encode())
    assert "[Q1!B3]\n||B|\n|-|-|\n|3|12%|" in server.shown("book.xls", book.encode())
    assert f"{TABLE}\n|-|-|-|\n|1|Rope|-14.2|" in server.shown("page.doc", page.encode())


@pytest.mark.parametrize(
    "style",
    ["display:none", "visibility: hidden", "opacity:0", "font-size:0", "color:#FFF", "left:-9999px",
     "max-height:0;overflow:hidden"],
)  # fmt: skip
def test_text_that_a_browser_does_not_show_is_hidden(server, style):
    page = f'<p>Pay <span style="{style}">twice <b>over</b></span>now</p>'.encode()

    assert "Pay now" in server.shown("hidden.html", page)
    assert "twice over" in server.shown("hidden.html", page, only="hidden")


def test_what_only_seems_hidden_is_shown(server):
    page = """<style>@media print {.a {display: none}} .b {display: none}</style>
    <p class=a>Wide</p><p class=b>Never</p><div style="font-size:0"><p style="font-size:14px">Sized
    </div><table bgcolor="#000080"><tr><td style="color:white">Light</table>"""

    reply = server.shown("seen.html", page.encode())

    assert all(word in reply for word in ("Wide", "Sized", "Light")) and "Never" not in reply


def test_an_amount_set_in_several_cells_is_one(server):
    page = """<table><tr><td><td colspan=3>2025<td><td colspan=3>2024
    <tr><td>Sales<td>$<td><p>1,200</p><td><td><td>$<td>900<td>
    <tr><td>Loss<td><td>(40<td>)<td><td colspan=2>7<td>%</table>"""

    reply = server.shown("accounts.html", page.encode())

    assert "||2025|2024|\n|-|-|-|\n|Sales|$1,200|$900|\n|Loss|(40)|7%|" in reply


def test_lists_keep_their_numbers_and_open_tags_lose_nothing(server):
    page = "<ol type=a start=2><li>Rope<ul><li>Hemp</ul><li>Tar</ol>" + "<font>x " * 900 + "End"

    reply = server.shown("open.html", page.encode())

    assert "b. Rope" in reply and "- Hemp" in reply and "c. Tar" in reply and "End" in reply
    assert code_of(server.read(server.put("deep.html", b"<div>" * 9000))) == "NESTED_TOO_DEEPLY"


def test_a_book_follows_its_spine_and_a_bomb_is_refused(tmp_path):
    with driving(tmp_path / "root", max_decompressed_bytes=2**20) as server:
        book = text_of(server.read(server.put("a.epub", epub("<p>First</p>", "<p>Second</p>"))))
        assert book.index("First") < book.index("Second")
        for name in ("bomb.epub", "bomb.odt", "bomb.ods", "bomb.odp", "bomb.pptx", "bomb.xlsb"):
            bomb = server.put(name, zipped({"content.xml": bytes(2**22)}))
            assert code_of(server.read(bomb)) == "OFFICE_TOO_LARGE"


LEVEL = (
    '<w:lvl w:ilvl="{}"><w:start w:val="1"/><w:numFmt w:val="{}"/><w:lvlText w:val="{}"/></w:lvl>'
)
# Without a grid, LibreOffice guesses which cell is the wide one.
GRID = "<w:tblGrid>" + '<w:gridCol w:w="2000"/>' * 3 + "</w:tblGrid>"
BY = 'w:id="1" w:author="Clerk" w:date="2024-01-02T03:04:05Z"'


def clause(text, level):
    return p(text, f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>')


CONTRACT = docx(
    clause("Terms", 0)
    + clause("Price", 1)
    + p("In between")
    + clause("Notice", 1)
    + clause("By post", 2)
    + p(
        f"{run('Pay in ')}<w:del {BY}><w:r><w:delText>60</w:delText></w:r></w:del>"
        f'<w:ins {BY}>{run("90")}</w:ins><w:r><w:footnoteReference w:id="2"/></w:r>'
        '<w:r><w:commentReference w:id="1"/></w:r>'
    )
    + tbl(["Item", "Net", "Gross"], [tc("Both", '<w:gridSpan w:val="2"/>'), "9"]).replace(
        "<w:tbl>", f"<w:tbl>{GRID}"
    )
    + '<w:sectPr><w:headerReference w:type="default" r:id="header"/></w:sectPr>',
    numbering='<w:abstractNum w:abstractNumId="0">'
    + LEVEL.format(0, "decimal", "%1.")
    + LEVEL.format(1, "decimal", "%1.%2")
    + LEVEL.format(2, "lowerLetter", "(%3)")
    + '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>',
    footnotes=f'<w:footnote w:id="2">{p("Working days")}</w:footnote>',
    comments=f"<w:comment {BY}>{p('Too long')}</w:comment>",
    header=p("Harbour office"),
)


@pytest.mark.parametrize("target", ["doc", "rtf", "odt"])
def test_numbers_changes_notes_and_merges_hold_in_older_formats(server, target):
    reply = server.shown(f"contract.{target}", exported(CONTRACT, "docx", target))

    for expected in (
        *("1.1 Price", "1.2 Notice", "(a) By post", "<del>60</del><ins>90</ins>[^1]"),
        *("[^1] Working days", "Comment by Clerk: Too long", "|Both||9|", "header: Harbour office"),
    ):
        assert expected in reply


DECK = slides.pptx(
    slides.text_box("new customers", left=380, top=150)
    + slides.text_box("on time", top=150)
    + slides.text_box("1,280", left=380)
    + slides.text_box("94%")
    + slides.title("Key figures"),
    slides.title("Spare") + slides.text_box("Old prices"),
    hidden=[2],
    notes={1: "Mention the strike."},
)


@pytest.mark.parametrize("target", ["pptx", "ppt", "odp"])
def test_a_slide_reads_by_its_columns_with_its_notes_and_a_hidden_one_is_marked(server, target):
    name = f"deck.{target}"
    reply = server.shown(name, DECK if target == "pptx" else exported(DECK, "pptx", target))

    order = ["Key figures", "94%", "on time", "1,280", "new customers", "Mention", "[p2]", "Old"]
    assert sorted(order, key=reply.index) == order
    assert "(hidden slide)" in server.text("search-docs", query="old prices", path=name)
    assert "Speaker notes" in server.text("search-docs", query="strike", path=name)


@pytest.mark.parametrize(
    ("tool", "name", "remedy"),
    [("edit-doc", "a.rtf", "Save it as .docx"), ("edit-excel", "b.csv", "Save it as .xlsx")],
)
def test_editing_what_is_only_read_names_the_remedy(server, tool, name, remedy):
    server.put(name, b"{\\rtf1 a,b}" if tool == "edit-doc" else b"a,b")
    assert remedy in text_of(server.call(tool, filePath=name, action="preview"))
