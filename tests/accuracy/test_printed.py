"""Everyday pages, printed by programs that are not ours, and what each must read as."""

import re
import shutil
import subprocess

import pymupdf
import pytest

from tests.support.libreoffice import exported
from tests.support.office import docx, p, run, xlsx

PROSE = (
    "The parish council will repaint the hall in the spring, once the roof has been mended and "
    "the gutters have been cleared, and it asks those who use the stage to move their things "
    "before then so that the painters can reach the walls without any further delay or cost."
)
STYLE = """<meta charset=utf-8><title>Ledger</title><style>body {font: 14px sans-serif}
table {border-collapse: collapse; width: 100%} td, th {padding: 3px 8px} th {text-align: left}
</style>"""
HINDI = "कक्षा में विद्यार्थियों की संख्या ज्यादा है"
PARTS = [["Part", "Count", "Price"]] + [
    [f"Hinge type {n}", str(n * 7), f"{n * 3}.40"] for n in range(1, 13)
]


def table(rows, cell=""):
    def row(tag, texts):
        sides = ("right" if re.fullmatch(r"[\d.,$ ]*", it) else "left" for it in texts)
        return "".join(
            f"<{tag} align={s} {cell}>{t}</{tag}>" for s, t in zip(sides, texts, strict=True)
        )

    body = "<tr>".join(row("td", it) for it in rows[1:])
    return f"<table width=100%><tr>{row('th', rows[0])}<tr>{body}</table>"


def by_chromium(html, folder, margins=False):
    if not (browser := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    (folder / "page.html").write_text(STYLE + html, "utf-8")
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        f"--user-data-dir={folder}/profile",
    ]
    flags += [f"--print-to-pdf={folder}/page.pdf", *["--no-pdf-header-footer"] * (not margins)]
    subprocess.run(
        [browser, *flags, (folder / "page.html").as_uri()], check=True, capture_output=True
    )
    return (folder / "page.pdf").read_bytes()


def by_writer(html, folder):
    return exported((STYLE + "<p>&nbsp;</p>" + html).encode(), "html", "pdf")


def holds(reply, *lines):
    text = re.sub(r" +(?=[|\n])|(?<=\|) |[*\\]", "", reply)
    assert [it for it in lines if it not in text] == [], reply


def entries(amount):
    return [
        ["Date", "Particulars", "Debit", "Credit", "Balance"],
        ["02 Jun", "Opening", "", "", amount("500.00")],
        ["04 Jun", "Mill Stores<br>Card 4410<br>Leith", amount("20.50"), "", amount("479.50")],
        ["09 Jun", "Salary<br>Quay Works", "", amount("900.00"), amount("1,379.50")],
        ["11 Jun", "Rent", amount("600.00"), "", amount("779.50")],
        ["15 Jun", "Gas Board<br>Meter 12", amount("79.50"), "", amount("700.00")],
    ]


PAGES = {
    "notes": (
        "<p>A dose of 10<sup>5</sup> units cost 4,100<sup>2</sup> in all.</p>"
        + table([*PARTS[:4], ["Latch", "812<sup>4</sup>", "<s>30</s> 45"]]),
        ["10<sup>5</sup>", "4,100<sup>2</sup>", "|Latch|812<sup>4</sup>|~~30~~ 45|"],
    ),
    **{
        f"statement, {edge}": (
            table(entries(str), f"valign={edge}"),
            [
                "|04 Jun|Mill Stores Card 4410 Leith|20.50||479.50|",
                "|09 Jun|Salary Quay Works||900.00|1,379.50|",
            ],
        )
        for edge in ("top", "middle", "bottom")
    },
    "signs after amounts": (
        table(entries("{} $".format), "valign=top"),
        ["|11 Jun|Rent|600.00 $||779.50 $|"],
    ),
    "labels and address": (
        "<h1>Receipt</h1><table width=100%><tr><td width=55%>Quay Works<br>8 Mill Lane<br>Leith"
        "<td>Reference<br>Issued on<br>Account<td align=right>R-77<br>4 July 2026<br>90021</table>",
        ["Reference R-77\n", "Issued on 4 July 2026\n", "Quay Works\n"],
    ),
    "key figures": (
        "<h1>The year</h1><table width=100%><tr>"
        + "".join(
            f"<td align=center><span style='font-size: 40pt'>{it}</span>"
            for it in ("71%", "340", "12")
        )
        + "<tr><td align=center>seats filled<td align=center>new members"
        + "<td align=center>plays</table>",
        [],
    ),
    "spaced header": (
        table(PARTS, "").replace(
            "<th ", "<th style='letter-spacing: 3px; text-transform: uppercase' "
        ),
        ["|Hinge type 2|14|6.40|"],
    ),
    "sentence above": (
        "<p>The parts that we ordered for the doors are these:</p>" + table(PARTS),
        ["are these:\n", "|Part|Count|Price|\n|-"],
    ),
    "hindi": (f"<p>{HINDI}</p>", [HINDI]),
    "arabic": (
        "<p dir=rtl>السلام على الطلاب خلال الأسبوع</p>",
        ["السلام على الطلاب خلال الأسبوع"],
    ),
}


@pytest.mark.parametrize("printer", [by_chromium, by_writer])
@pytest.mark.parametrize("name", PAGES)
def test_a_printed_page_reads_as_it_was_written(server, tmp_path, name, printer):
    html, lines = PAGES[name]
    if name == "hindi" and not subprocess.run(["fc-list", ":lang=hi"], capture_output=True).stdout:
        pytest.skip("no font has Devanagari")

    reply = server.shown("page.pdf", printer(html, tmp_path))

    holds(reply, *lines)
    if name == "key figures":
        assert re.search(r"340\W+(p1.\d+\W+)?new members|seats filled\|new members", reply), reply
    if name == "spaced header":
        assert "|PART|COUNT|PRICE|" in reply.upper().replace("*", "")


@pytest.mark.parametrize("look", ["transform: rotate(-30deg); color: #ccc", "opacity: .2"])
def test_a_watermark_and_a_browsers_lines_stay_out_of_a_table(server, tmp_path, look):
    mark = (
        f"<div style='position: fixed; top: 90px; left: 150px; font: 90px serif; {look}'>COPY</div>"
    )

    reply = server.shown("page.pdf", by_chromium(mark + table(PARTS), tmp_path, margins=True))

    holds(reply, "|Part|Count|Price|\n|-", *(f"|{'|'.join(row)}|" for row in PARTS), "\nCOPY")
    assert "file:" not in reply


def test_a_printed_sheet_keeps_figures_under_their_headers(server):
    def fill(book, sheet):
        money = book.add_format({"num_format": '_-€* #,##0.00_-;-€* #,##0.00_-;_-€* "-"??_-'})
        sheet.set_column(0, 4, 13)
        sheet.write_row(0, 0, ["Code", "Name", "Stock", "Value", "Change"])
        names = ["Tar", "Rope of the finest manila hemp", "Oak", "Pitch", "Sail"]
        for row, name in enumerate(names, 1):
            sheet.write_row(row, 0, [100 + row, name, 7 * row])
            sheet.write_row(row, 3, [1500.5 * row, (-1) ** row * 20 * row], money)

    reply = server.shown("sheet.pdf", exported(xlsx(fill), "xlsx", "pdf"))

    holds(
        reply,
        "|Code|Name|Stock|Value|Change|",
        "|103|Oak|21|€4,501.50|-€60.00|",
        "|14|€3,001.00|€40.00|",
    )


def test_line_numbers_and_symbol_fonts(server):
    cross = '<w:r><w:sym w:font="Wingdings" w:char="F0FB"/></w:r>'
    numbered = '<w:sectPr><w:lnNumType w:countBy="1" w:restart="continuous"/></w:sectPr>'
    body = p(PROSE) * 3 + p(cross + run("Lift checked")) + numbered

    reply = server.shown("motion.pdf", exported(docx(body), "docx", "pdf"))

    assert reply.count(PROSE) == 3, reply
    assert re.search("✗ ?Lift checked", reply)


def drawn(paint):
    document = pymupdf.open()
    paint(document.new_page())
    return document.tobytes()


def test_overprints_drop_capitals_and_spaced_letters_are_read_and_found(server):
    def paint(page):
        for shift in (0, 0.3):
            page.insert_text((72 + shift, 80), "Notice of fees")
            page.insert_text((72 + shift, 110), "Total owed 412.00")
        page.insert_text((72, 160), "B O A T   Y A R D")
        page.insert_text((72, 232), "M", fontsize=44)
        page.insert_text(
            (110, 208),
            "oorings are let by the year to those\nwho live here and pay\ntheir dues on time.",
        )

    reply = server.shown("notice.pdf", drawn(paint))

    assert reply.count("412.00") == 1
    for query in ("moorings", "boat"):
        assert "#p1" in server.text("search-docs", path="notice.pdf", query=query)


def test_a_picture_of_text_on_a_text_page_is_read_and_found(server):
    with pymupdf.open(
        stream=drawn(
            lambda it: it.insert_text((20, 40), "Ferry tolls rose to 8,340 pounds", fontsize=18)
        )
    ) as note:
        pixels = note[0].get_pixmap(dpi=200, clip=(0, 0, 360, 80)).tobytes()

    def paint(page):
        page.insert_textbox((72, 72, 520, 200), PROSE)
        page.insert_image((72, 220, 432, 300), stream=pixels)

    assert "8,340" in server.shown("pasted.pdf", drawn(paint))
    assert "8,340" in server.text("search-docs", path="pasted.pdf", query="ferry tolls")


def test_an_item_runs_to_the_next_item_whatever_its_inner_headings_look_like(server):
    document = pymupdf.open()
    for title in ("Item 1. Trade", "Item 2. Hazards", "Floods", "Fires", "Item 3. Land"):
        page = document.new_page()
        page.insert_text((72, 50), title, fontname="hebo")
        page.insert_textbox((72, 64, 520, 300), f"About {title[-5:]}. {PROSE}")

    reply = server.shown("report.pdf", document.tobytes(), section="Hazards")

    assert re.findall(r"\[p(\d)\]", reply) == ["2", "3", "4"]
