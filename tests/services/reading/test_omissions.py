"""Every way of reading gives filtered rows, and says what it leaves out."""

import io
import subprocess

import pymupdf
import pytest
from PIL import Image

from quire_model.omissions import HIDDEN_CELLS, HIDDEN_TEXT, MARGINS, UNREAD_PICTURES
from tests.support.driver import driving
from tests.support.office import docx, p, run, xlsx
from tests.support.servers import environment_for, program


def picture():
    buffer = io.BytesIO()
    Image.effect_noise((300, 200), 60).save(buffer, "PNG")
    return buffer


def orders(book, sheet):
    sheet.write_row("A1", ["Town", "Sum"])
    for row in range(1, 2001):  # Several slices, of which only a later one has a filtered row.
        sheet.write_row(row, 0, ["Derby" if row == 1900 else "Leeds and district", row])
    sheet.autofilter("A1:B2001")
    sheet.filter_column_list("A", ["Leeds and district"])
    sheet.set_row(1900, None, None, {"hidden": True})
    sheet.insert_image("F2005", "chart.png", {"image_data": picture()})
    sheet.set_header("Draft")
    secret = book.add_worksheet("Pay")
    secret.write("A1", "salaries")
    secret.hide()


def pictured_pdf():
    with pymupdf.open() as pdf:
        page = pdf.new_page()
        page.insert_text((72, 72), "Derby sold more than any other town in the year.\n" * 12)
        page.insert_image((72, 400, 372, 600), stream=picture().getvalue())
        return pdf.tobytes()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with driving(tmp_path_factory.mktemp("omissions") / "root", effort="fast") as driver:
        driver.put("a.xlsx", xlsx(orders))
        driver.put("a.docx", docx(p(run("Derby") + run("psst", "<w:vanish/>"))))
        driver.put("a.pdf", pictured_pdf())
        driver.put("a.txt", b"Derby")
        yield driver


def quire(server, *arguments):
    return subprocess.run(
        [program("quire"), *arguments],
        cwd=server.root,
        env=environment_for(server.root, QUIRE_EFFORT="fast"),
        capture_output=True,
        text=True,
        check=True,
    )


def test_a_filtered_row_is_read_found_quoted_and_converted_with_its_mark(server):
    row = "|1901 (filtered out)|Derby|1900|"
    quotes = [{"anchor": "a.xlsx#Q3!1901:1901", "quote": quote} for quote in (row, "Derby 1900")]

    assert row in server.text("read-doc", anchor="a.xlsx#Q3!1900:1902")
    assert "| Derby | 1900 | (filtered out)" in server.text("search-docs", query="Derby 1900")
    verdicts = server.text("verify-quotes", quotes=quotes).splitlines()
    assert verdicts == ["exact [a.xlsx#Q3!A1901:B1901] (filtered out)"] * 2
    markdown = quire(server, "convert", "a.xlsx").stdout
    assert "| Derby | 1900 | (filtered out) |" in markdown
    assert markdown.count("filtered") == markdown.count("| Town |") == 1


@pytest.mark.parametrize(
    ("name", "omitted"),
    [
        ("a.xlsx", {HIDDEN_CELLS, UNREAD_PICTURES, MARGINS}),
        ("a.docx", {HIDDEN_TEXT}),
        ("a.pdf", {UNREAD_PICTURES}),
        ("a.txt", set()),
    ],
)
def test_every_tool_says_what_it_leaves_out(server, name, omitted):
    def said(text):
        known = (HIDDEN_CELLS, HIDDEN_TEXT, MARGINS, UNREAD_PICTURES)
        return {notice for notice in known if notice.message in text}

    # Search reads a page's pictures at any effort.
    unsearched = set() if name == "a.pdf" else omitted - {MARGINS}
    focused = server.text("read-doc", filePath=name, mode="focused", userQuery="Derby")

    assert said(server.text("read-doc", filePath=name)) == omitted - {MARGINS}
    assert said(focused) == omitted - {MARGINS}
    assert said(server.text("search-docs", path=name, query="salaries psst")) == unsearched
    assert said(quire(server, "search", name, "Derby").stdout) == unsearched
    assert said(quire(server, "convert", name, "--effort", "fast").stderr) == omitted


def test_a_print_header_is_read(server):
    assert "Page header: Draft" in server.text("read-doc", anchor="a.xlsx#Q3", maxBytes=200_000)
