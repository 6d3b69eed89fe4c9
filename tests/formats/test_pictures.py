"""Pictures as files and inside documents, and pictures of documents."""

import base64
import io
import re
import struct
import zlib

import docx as python_docx
import pytest
from PIL import Image, ImageChops

from tests.support import slides
from tests.support.containers import photograph, printed, saved
from tests.support.driver import code_of
from tests.support.office import docx, p, xlsx
from tests.support.servers import text_of

RECEIPT = printed("Harbour chandlery", "Total paid 48.20")


def picture_in(result):
    return Image.open(io.BytesIO(base64.b64decode(result.content[-1].data)))


def searched(server, query, path):
    for _ in range(20):
        if "Incomplete:" not in (reply := server.text("search-docs", query=query, path=path)):
            break
    return reply


@pytest.mark.parametrize("name", ["a.png", "b.webp", "png.jpg"])
def test_a_picture_is_read_searched_and_cited(server, name):
    assert "Total paid 48.20" in server.shown(
        name, saved(RECEIPT, "WEBP" if "webp" in name else "PNG")
    )
    assert f"[{name}#p1]" in searched(server, "chandlery", name)
    quote = {"anchor": f"{name}#p1", "quote": "Total paid 48.20"}
    assert server.text("verify-quotes", quotes=[quote]).startswith("exact")


def test_a_photograph_is_turned_as_its_camera_says(server):
    (exif := Image.Exif())[0x0112] = 6
    name = server.put("turned.jpg", saved(RECEIPT.rotate(90, expand=True), "JPEG", exif=exif))

    shown = picture_in(server.call("view-page", filePath=name))

    assert shown.width > 2 * shown.height
    assert "48.20" in text_of(server.read(name))


def test_each_frame_of_a_tiff_is_a_page(server):
    frames = {"save_all": True, "append_images": [printed("Second sheet of two")]}
    assert re.search(
        r"(?s)48\.20.*\[p2\].*Second sheet",
        server.shown("two.tif", saved(RECEIPT, "TIFF", **frames)),
    )


def test_text_on_a_clear_ground_is_read(server):
    clear = Image.new("RGBA", RECEIPT.size)
    clear.putalpha(RECEIPT.convert("L").point(lambda shade: 255 - shade))
    assert "48.20" in server.shown("clear.png", saved(clear))


def test_a_photograph_without_text_gets_no_ocr(tmp_path, monkeypatch):
    from quire_model.jobs import ReadParts
    from quire_model.pages import ExtractionOptions
    from quire_model.profile import Profile
    from quire_worker.assignment import Assignment
    from quire_worker.formats.image import reader

    monkeypatch.setattr(reader, "extract_page", None)
    job = ReadParts(pages=(1,), profile=Profile(), options=ExtractionOptions())

    (page,) = reader.Reader(Assignment(tmp_path), saved(photograph(), "JPEG")).read(job)

    assert [element.kind for element in page.content] == ["page"]


def test_photographs_do_not_hold_up_documents(server):
    (server.root / "trip").mkdir()
    for number in range(12):
        server.put(f"trip/{number}.jpg", saved(photograph(number, (300, 200)), "JPEG"))
    server.put("trip/zz.docx", docx("".join(p(f"Ferry booking {n}") for n in range(3000))))

    reply = server.text("search-docs", query="ferry", path="trip")

    assert "[trip/zz.docx#b" in reply and "Incomplete:" in reply


def test_a_huge_picture_is_refused_unread(server):
    data = bytearray(saved(Image.new("L", (8, 8))))
    data[16:24] = struct.pack(">II", 60_000, 60_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))

    assert code_of(server.read(server.put("huge.png", bytes(data)))) == "IMAGE_TOO_LARGE"
    assert "cut short" in text_of(server.read(server.put("cut.png", saved(RECEIPT)[:2000])))
    assert "Next" in server.shown("next.txt", b"Next")


def test_the_text_in_a_slides_picture_is_read_and_found(server):
    deck = slides.pptx(slides.title("Costs") + slides.picture(), image=saved(RECEIPT))

    assert "Total paid 48.20" in server.shown("costs.pptx", deck)
    assert "[costs.pptx#p1]" in searched(server, "chandlery", "costs.pptx")
    assert searched(server, "costs", "costs.pptx").count("[costs.pptx#p1]") == 1


def test_a_word_picture_is_read_and_shown_at_its_anchor(server):
    document = python_docx.Document()
    document.add_paragraph("As paid:")
    document.add_picture(io.BytesIO(saved(RECEIPT)))
    document.save(buffer := io.BytesIO())

    reply = server.shown("paid.docx", buffer.getvalue())

    assert "Total paid 48.20" in reply and "not read" not in reply
    shown = picture_in(server.call("view-page", anchor="paid.docx#b2"))
    assert shown.width / shown.height == pytest.approx(RECEIPT.width / RECEIPT.height, 0.01)


def marks(server, **arguments):
    return re.search(r"Marked in (\d+)|not found", server.text("view-page", **arguments))[1]


def test_a_word_block_is_shown_on_its_page(server):
    document = python_docx.Document()
    for text in ("First leaf", "Second leaf"):
        document.add_paragraph(text).paragraph_format.page_break_before = text[0] == "S"
    document.save(server.root / "leaves.docx")

    reply = server.text("view-page", anchor="leaves.docx#b2", highlight="Second leaf")

    assert "Page 2 of 2." in reply and "layout is Quire's" in reply and "Marked in 1" in reply


def test_a_range_is_shown_without_the_rest_and_a_chart_with_its_cell(server):
    def fill(book, sheet):
        sheet.write_column("A1", ["Rope", "Tar", "Sail"])
        sheet.write_column("B1", [3, 5, 4])
        chart = book.add_chart({"type": "column"})
        chart.add_series({"values": "=Q3!$B$1:$B$3", "values_data": [3, 5, 4]})
        chart.set_title({"name": "Stock on hand"})
        sheet.insert_chart("D2", chart)

    server.put("stock.xlsx", xlsx(fill))

    assert marks(server, anchor="stock.xlsx#Q3!A1:B2", highlight="Tar") == "1"
    assert marks(server, anchor="stock.xlsx#Q3!A1:B2", highlight="Sail") is None
    assert marks(server, anchor="stock.xlsx#Q3!D2", highlight="Stock on hand") == "1"


def test_a_text_box_on_a_wide_sheet_is_shown(server):
    def fill(book, sheet):
        sheet.write_row("A1", [f"Week {n}" for n in range(40)])
        sheet.insert_textbox("AH3", "Closed for repairs")

    server.put("weeks.xlsx", xlsx(fill))

    assert marks(server, anchor="weeks.xlsx#Q3", highlight="Closed for repairs") == "1"
    assert marks(server, anchor="weeks.xlsx#Q3", highlight="Week 39") == "1"


def test_a_range_that_is_too_large_to_read_is_said_to_be(server):
    server.put("days.xlsx", xlsx(lambda book, sheet: sheet.write_row("A1", range(120))))

    assert "too small to read" in server.text("view-page", anchor="days.xlsx#Q3")
    assert "too small to read" not in server.text("view-page", anchor="days.xlsx#Q3!A1:T1")


def test_a_chart_sheet_is_shown_with_a_legible_title(server):
    def fill(book, sheet):
        sheet.write_column("A1", [3, 5, 4])
        chart = book.add_chart({"type": "column"})
        chart.add_series({"values": "=Q3!$A$1:$A$3"})
        chart.set_title({"name": "Stock on hand"})
        book.add_chartsheet("Stock").set_chart(chart)

    server.put("stock.xlsx", xlsx(fill))

    plain, marked = (
        picture_in(server.call("view-page", anchor="stock.xlsx#Stock", highlight=it))
        for it in ("Absent", "Stock on hand")
    )

    _, top, _, bottom = ImageChops.difference(plain, marked).getbbox()
    assert bottom - top > 12


def test_a_slide_and_a_csv_are_shown(server):
    server.put("two.pptx", slides.pptx(slides.title("One"), slides.title("Two"), hidden=[1]))
    server.put("rows.csv", b"Item,Units\nRope,3\nTar,5\n")

    assert marks(server, filePath="two.pptx", page=2, highlight="Two") == "1"
    assert marks(server, anchor="rows.csv#Sheet1!A1:B2", highlight="Rope") == "1"
    assert marks(server, anchor="rows.csv#Sheet1!A1:B2", highlight="Tar") is None
