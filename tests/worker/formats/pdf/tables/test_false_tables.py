"""Text that lines up, and is no table."""

import pymupdf
import pytest

from tests.worker.formats.pdf.tables.drawing import Sheet

TITLES = ["Tides", "Berths and quays", "Dredging", "Pilots", "Tugs", "Fees", "Safety", "Index"]


def columns_of_prose(sheet):
    sheet.rule(50, 50, 545, 50)
    for left in (50, 220, 390):
        sheet.paragraph(left, 60, left + 155, repeats=3)
    sheet.rule(50, 400, 545, 400)


def framed_columns_of_prose(sheet):
    sheet.page.draw_rect((45, 50, 550, 300))
    sheet.rule(297, 50, 297, 300)
    for left in (50, 305):
        sheet.paragraph(left, 60, left + 240, repeats=3)


def numbered_list(sheet):
    sheet.cells([[f"{n}.", title] for n, title in enumerate(TITLES, 1)], edges=[72, 100])


def contents_with_leaders(sheet):
    rows = [[f"1.{n}", f"{title} {'. ' * 30}", str(3 * n)] for n, title in enumerate(TITLES, 1)]
    sheet.cells(rows, edges=[72, 110, 420])


def contents_without_leaders(sheet):
    sheet.cells([[title, str(3 * n)] for n, title in enumerate(TITLES, 1)], edges=[72, 420])


def aligned_code(sheet):
    sheet.fill(72, 96, 480, 190)
    sheet.cells([["int", f"berth{n};", "/* in use */"] for n in range(4)], font="cour")


def numbered_listings(sheet):
    for top in (100, 160, 220):
        sheet.fill(72, top, 480, top + 36)
        sheet.cells([["1", "open berth"], ["2", "close berth"]], [72, 100], top, font="cour")
        sheet.text(72, top + 52, "Then try it")


def numbered_equations(sheet):
    sheet.cells([[f"f{n}(x)", f"= {n}x + 2", f"({n})"] for n in range(1, 5)], edges=[200, 250, 480])


def form_of_labelled_boxes(sheet):
    for row, edges in enumerate(
        [(72, 300, 520), (72, 180, 410, 520), (72, 240, 350, 460, 520)] * 2
    ):
        for index, left in enumerate(edges[:-1]):
            top = 100 + 30 * row
            sheet.page.draw_rect((left, top, edges[index + 1], top + 30))
            sheet.text(left + 2, top + 8, TITLES[(row + index) % 8], size=7)


def fillable_form(sheet):
    sheet.cells([[str(n), TITLES[n % 8], f"{n}a"] for n in range(14)], edges=[72, 110, 300])
    for n in range(14):
        field = pymupdf.Widget()
        field.field_name, field.field_type = f"line {n}", pymupdf.PDF_WIDGET_TYPE_TEXT
        field.rect = pymupdf.Rect(340, 100 + 18 * n, 440, 116 + 18 * n)
        sheet.page.add_widget(field)


@pytest.mark.parametrize(
    "draw",
    [
        columns_of_prose,
        framed_columns_of_prose,
        numbered_list,
        contents_with_leaders,
        contents_without_leaders,
        aligned_code,
        fillable_form,
        numbered_listings,
        numbered_equations,
        form_of_labelled_boxes,
    ],
)
def test_is_not_a_table(draw):
    sheet = Sheet()
    draw(sheet)

    assert sheet.tables() == []
