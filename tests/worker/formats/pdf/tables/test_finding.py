"""Tables that geometry alone must read."""

import shutil

import pymupdf
import pytest

from tests.worker.formats.pdf.tables.drawing import EDGES, FRUIT, Sheet, merged_cells

STYLES = ["grid", "rows", "booktabs", "shaded", "bare"]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("row_count", [3, 5])
def test_a_table_between_paragraphs_is_read_whole_and_alone(style, row_count):
    sheet = Sheet()
    sheet.paragraph(72, 40, 520)
    sheet.table(FRUIT[:row_count], style)
    sheet.paragraph(72, 115 + 18 * row_count, 520)

    table = sheet.only_table()

    assert (table.rows, table.header_rows) == (FRUIT[:row_count], 1)


@pytest.mark.parametrize("style", STYLES)
def test_a_table_in_one_column_leaves_the_other_column_alone(style):
    sheet = Sheet()
    sheet.paragraph(50, 60, 285, repeats=4)
    sheet.table(FRUIT, style, edges=[310, 400, 470, 540])
    sheet.paragraph(310, 220, 545)

    assert sheet.only_table().rows == FRUIT


@pytest.mark.parametrize("style", STYLES)
def test_two_tables_with_a_caption_between_them_stay_two(style):
    sheet = Sheet()
    sheet.table(FRUIT, style)
    sheet.text(72, 212, "Table 2. The next year")
    sheet.table(FRUIT[:4], style, top=220)

    assert [table.rows for table in sheet.tables()] == [FRUIT, FRUIT[:4]]


def test_missing_rules_merge_cells():
    sheet = Sheet()
    for y, left in [(100, 72), (118, 200), (136, 72), (154, 200), (172, 72)]:
        sheet.rule(left, y, 400, y)
    for x, top in [(72, 100), (200, 100), (300, 118), (400, 100)]:
        sheet.rule(x, top, x, 172)
    sheet.cells(
        [["Region", "Sales"], ["", "Spring", "Autumn"], ["North", "1", "2"], ["", "3", "4"]]
    )

    table = sheet.only_table()

    assert merged_cells(table) == {"Region": (2, 1), "Sales": (1, 2), "North": (2, 1)}
    assert table.header_rows == 2


def test_a_heading_spans_the_columns_under_its_rule_and_wrapped_headings_are_one_cell():
    sheet = Sheet()
    for y in (100, 148, 206):
        sheet.rule(72, y, 400, y)
    sheet.text(270, 112, "Harvest")
    sheet.rule(202, 117, 380, 117)
    sheet.cells([["", "Crates", "Price"], ["Fruit", "picked", "in euros"]], top=118, pitch=12)
    sheet.cells(FRUIT[1:4], top=150)

    table = sheet.only_table()

    assert table.rows == [
        ["Fruit", "Harvest", ""],
        ["", "Crates picked", "Price in euros"],
        *FRUIT[1:4],
    ]
    assert (merged_cells(table), table.header_rows) == ({"Fruit": (2, 1), "Harvest": (1, 2)}, 2)


def test_a_statement_keeps_signs_with_numbers_and_labels_whole():
    sheet = Sheet()
    lines = [
        ("", "2031", "2030"),
        ("Net revenue", "$ 86,392", "$ 79,474"),
        ("Costs:", "", ""),
        ("Materials", "(40,576)", "(37,075)"),
        ("Impairment of intangible assets and of", "", ""),
        ("other long-lived property", "(3,166)", "-"),
        ("Operating profit", "$ 42,650", "$ 42,399"),
    ]
    for index, (label, *amounts) in enumerate(lines):
        y = 112 + 13 * index
        sheet.text(72, y, label)
        for right, amount in zip((400, 490), amounts, strict=True):
            if amount.startswith("$"):
                sheet.text(right - 65, y, "$")
            sheet.text(right, y, amount.strip("$ )"), right=True)
            if amount.endswith(")"):
                sheet.text(right + 3, y, ")")
            if index in (0, 5, 6):
                sheet.rule(right - 66, y + 3, right + 6, y + 3)

    assert sheet.only_table().rows == [
        ["", "2031", "2030"],
        ["Net revenue", "$86,392", "$79,474"],
        ["Costs:", "", ""],
        ["Materials", "(40,576)", "(37,075)"],
        ["Impairment of intangible assets and of other long-lived property", "(3,166)", "-"],
        ["Operating profit", "$42,650", "$42,399"],
    ]


def test_rows_inside_one_ruled_band_are_divided():
    sheet = Sheet()
    sheet.table(FRUIT, "booktabs")
    for x in EDGES:
        sheet.rule(x, 100, x, 190)

    assert sheet.only_table().rows == FRUIT


def test_blank_cells_of_a_worksheet_are_kept():
    rows = [FRUIT[0], ["Apples", "", ""], ["Pears", "", ""], ["", "", ""]]
    sheet = Sheet()
    sheet.table(rows, "grid")

    assert sheet.only_table().rows == rows


def test_a_worksheet_without_vertical_rules_is_a_table():
    rows = [FRUIT[0], ["Apples", "", ""], ["Pears", "", ""], ["Plums", "", ""]]
    sheet = Sheet()
    sheet.table([[]] * 4, "booktabs")
    sheet.cells(rows[:1], font="hebo")
    sheet.cells(rows[1:], top=118)

    assert sheet.only_table().rows == rows


def test_a_typewritten_table_loses_its_leaders_and_dashes():
    sheet = Sheet()
    lines = [
        "Depth       Low     High",
        "-" * 24,
        "1.5 .....   800    1,040",
        "2.5 .....   160      208",
        "3.5 .....    80      104",
    ]
    for index, line in enumerate(lines):
        sheet.text(72, 100 + 12 * index, line, "cour")

    assert sheet.only_table().rows == [
        ["Depth", "Low", "High"],
        ["1.5", "800", "1,040"],
        ["2.5", "160", "208"],
        ["3.5", "80", "104"],
    ]


@pytest.mark.parametrize("rotation", [90, 180, 270])
@pytest.mark.parametrize("displayed_upright", [True, False])
def test_a_turned_table_reads_as_an_upright_one(rotation, displayed_upright):
    upright = Sheet()
    upright.table(FRUIT, "grid")
    sheet = Sheet(*((595, 842) if rotation == 180 else (842, 595)))
    sheet.page.show_pdf_page(sheet.page.rect, upright.document, 0, rotate=rotation)
    if displayed_upright:
        sheet.page.set_rotation(rotation)

    assert sheet.only_table().rows == FRUIT


def test_wrapped_chinese_is_joined_without_a_space():
    sheet = Sheet()
    sheet.table([["名称", "数量", "价格"], ["苹果", "12", "35"]], "grid", font="china-s")
    sheet.cells([["其他水果", "7", "9"], ["合计"]], top=136, pitch=12, font="china-s")
    sheet.rule(72, 166, 400, 166)
    for x in EDGES:
        sheet.rule(x, 136, x, 166)

    assert sheet.only_table().rows[2] == ["其他水果合计", "7", "9"]


def test_a_right_to_left_table_starts_at_the_right():
    rows = [["פרי", "כמות", "מחיר"], ["תפוח ירוק", "12", "35"], ["אגס", "7", "9"]]
    sheet = Sheet()
    sheet.table([[]] * 3, "grid")
    for index, row in enumerate(rows):
        for left, text in zip(EDGES, reversed(row), strict=False):
            top = 101 + 18 * index
            sheet.page.insert_htmlbox(
                (left + 4, top, left + 90, top + 17), text, css="*{font-size:10px}"
            )

    table = sheet.only_table()

    assert table.rows == rows
    assert table.cells[0].box.left == pytest.approx(300, abs=1)


def test_tags_vouch_for_a_table_that_alignment_alone_would_not():
    rows = [["Colour", "Meaning"], ["Red", "Stop at once"], ["Green", "Go ahead"]]
    sheet = Sheet()
    sheet.cells(rows)
    assert not sheet.tables()

    tag_as_table(sheet, column_count=2)

    assert sheet.only_table().rows == rows


def tag_as_table(sheet, column_count):
    """Mark each piece of text on the page as one cell of a tagged table."""
    document, page = sheet.document, sheet.page

    def add(source="<<>>"):
        xref = document.get_new_xref()
        document.update_object(xref, source)
        return xref

    def refer(xrefs):
        return "[" + " ".join(f"{xref} 0 R" for xref in xrefs) + "]"

    root, table, rows, cells = add(), add(), [], []
    for number, stream in enumerate(page.get_contents()):
        marked = b"/TD <</MCID %d>> BDC %s EMC" % (number, document.xref_stream(stream))
        document.update_stream(stream, marked)
        if number % column_count == 0:
            rows.append(add(f"<</S/TR/P {table} 0 R>>"))
        cells.append(add(f"<</S/TD/P {rows[-1]} 0 R/Pg {page.xref} 0 R/K {number}>>"))
        document.xref_set_key(rows[-1], "K", refer(cells[(len(rows) - 1) * column_count :]))
    document.update_object(table, f"<</S/Table/P {root} 0 R/K {refer(rows)}>>")
    document.update_object(
        root, f"<</Type/StructTreeRoot/K {table} 0 R/ParentTree<</Nums[0 {refer(cells)}]>>>>"
    )
    document.xref_set_key(document.pdf_catalog(), "StructTreeRoot", f"{root} 0 R")
    document.xref_set_key(page.xref, "StructParents", "0")


@pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")
def test_a_scanned_table_is_read_from_its_recognised_lines():
    printed = Sheet(480, 260)
    printed.paragraph(72, 30, 440)
    printed.table(FRUIT, "booktabs")
    scan = Sheet(480, 260)
    scan.page.insert_image(scan.page.rect, pixmap=printed.picture(dpi=300))

    assert scan.only_table("auto", ocr_policy="auto").rows == FRUIT


def test_rules_in_a_backdrop_merge_cells_beyond_fast_effort():
    backdrop = Sheet()
    backdrop.table([[]] * 5, "grid")
    backdrop.page.draw_rect((73, 134, 199, 138), color=None, fill=pymupdf.pdfcolor["white"])
    sheet = Sheet()
    sheet.page.insert_image(sheet.page.rect, pixmap=backdrop.picture())
    sheet.cells([*FRUIT[:2], ["", "85", "4.10"], *FRUIT[3:]])

    assert merged_cells(sheet.only_table("fast")) == {}
    assert merged_cells(sheet.only_table("auto")) == {"Apples": (2, 1)}
