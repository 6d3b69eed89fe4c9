import pymupdf
import pytest

from fixtures.sheet import Pdf, wrap
from quire_model.clean_markdown import clean_markdown
from tests.worker.formats.pdf.layout.reading import blocks, headings, openings, prose, read, texts

COLUMNS = (60, 230, 400)


def three_columns(sheet, order):
    for index in order:
        x = COLUMNS[index]
        sheet.paragraph(
            x, sheet.paragraph(x, 130, 150, prose(f"Top{index}")), 150, prose(f"Low{index}")
        )


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_columns_are_read_from_the_left_however_they_were_painted(order):
    sheet = Pdf().sheet()
    sheet.paragraph(60, 620, 490, prose("Closing"))
    three_columns(sheet, order)
    sheet.text(306, 90, "Tides of the Northern Harbours", 20, "sans-bold", align="center")

    expected = ["Tides", "Top0", "Low0", "Top1", "Low1", "Top2", "Low2", "Closing"]
    assert openings(*read(sheet.pdf)) == expected


def test_columns_painted_line_by_line_across_the_page_are_not_interleaved():
    sheet = Pdf().sheet()
    left, right = prose("Left", 4), prose("Right", 4)
    for row, pair in enumerate(
        zip(*(wrap(t, 220, 11, "sans") for t in (left, right)), strict=True)
    ):
        for x, line in zip((60, 320), pair, strict=True):
            sheet.text(x, 120 + 15 * row, line)

    assert texts(*read(sheet.pdf)) == [left, right]


def test_a_new_section_under_two_columns_starts_again_on_the_left():
    sheet = Pdf().sheet()
    for y, name in ((100, "First"), (340, "Second")):
        sheet.text(60, y, name, 16, "sans-bold")
        sheet.paragraph(60, y + 25, 220, prose(f"{name}Left"))
        sheet.paragraph(320, y + 25, 220, prose(f"{name}Right"))

    expected = ["First", "FirstLeft", "FirstRight", "Second", "SecondLeft", "SecondRight"]
    assert openings(*read(sheet.pdf)) == expected


def test_a_sidebar_does_not_break_into_the_text_beside_it():
    sheet = Pdf().sheet()
    sheet.rect((410, 130, 560, 330), fill="#e8eef4")
    sheet.paragraph(420, 150, 130, prose("Aside", 2), 9)
    sheet.paragraph(60, sheet.paragraph(60, 110, 330, prose("One")), 330, prose("Two"))

    assert texts(*read(sheet.pdf)) == [prose("One"), prose("Two"), prose("Aside", 2)]


def test_labels_stay_with_their_values():
    sheet = Pdf().sheet()
    for y, (label, value) in zip(
        (120, 150), (("Customer:", "Ada Moss"), ("Delivery:", "By barge")), strict=True
    ):
        sheet.text(60, y, label)
        sheet.text(200, y, value)

    assert texts(*read(sheet.pdf)) == ["Customer: Ada Moss", "Delivery: By barge"]


def test_a_footnote_waits_for_the_end_of_the_sentence_in_the_next_column():
    sheet = Pdf().sheet()
    sheet.paragraph(60, 500, 220, prose("Left") + " The last of the boats comes")
    sheet.paragraph(60, 690, 220, "1 The wall was raised in the year of the great flood.", 8)
    sheet.paragraph(320, 500, 220, "home at dusk. " + prose("Right", 4))
    (page,) = read(sheet.pdf)

    assert [block.role for block in blocks(page)] == ["text", "text", "footnote"]
    assert "boats comes home at dusk." in "".join(clean_markdown([page]))


def test_a_slide_is_read_from_its_title_and_then_box_by_box():
    pdf = Pdf()
    for size, title in ((36, "Why dredge"), (30, "What it costs to keep the channel")):
        sheet = pdf.sheet((720, 405))
        for x, side in ((50, "Near"), (390, "Far")):
            for row in range(3):
                sheet.text(x, 150 + 45 * row, f"• {side} bank, stretch number {row}", 20)
        sheet.text(50, 70, title, size, "sans-bold")
    pages = read(pdf)

    assert openings(pages[0]) == ["Why", *["Near"] * 3, *["Far"] * 3]
    assert [level for level, _ in headings(*pages)] == [1, 1]


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_rotated_and_cropped_page_reads_the_same_with_boxes_where_the_text_shows(rotation):
    sheet = Pdf().sheet(entries=f"/Rotate {rotation}/CropBox[30 100 590 770]")
    three_columns(sheet, (0, 1, 2))
    document = pymupdf.open(stream=bytes(sheet.pdf))
    (page,) = read(document)

    assert texts(page) == [prose(f"{name}{i}") for i in range(3) for name in ("Top", "Low")]
    shown = document[0].search_for("Low2")[0] * document[0].rotation_matrix
    box = blocks(page)[-1].box
    assert box.left < (shown.x0 + shown.x1) / 2 < box.right
    assert box.top < (shown.y0 + shown.y1) / 2 < box.bottom


def test_right_to_left_columns_are_read_from_the_right():
    first = "הנמל נפתח בשנת 1936, והספינות הגיעו אליו מכל קצוות הים. " * 4
    second = "המגדלור (הישן) עומד על הצוק ומאיר את הדרך לדייגים בלילה. " * 4
    document = pymupdf.open()
    page = document.new_page()
    page.insert_htmlbox((60, 100, 280, 400), f'<p dir="rtl">{second}</p>')
    page.insert_htmlbox((320, 100, 540, 400), f'<p dir="rtl">{first}</p>')

    assert texts(*read(document)) == [first.strip(), second.strip()]


def test_latin_words_and_numbers_keep_their_order_in_right_to_left_text():
    text = "הספינה הפליגה אל Port Said בשנת 1869 וחזרה."
    document = pymupdf.open()
    document.new_page().insert_htmlbox((60, 100, 540, 200), f'<p dir="rtl">{text}</p>')

    assert texts(*read(document)) == [text]


def test_chinese_lines_are_joined_without_spaces():
    text = "港务局每天记录潮水的高度并且把结果张贴在码头的布告栏上供渔民出海之前查看。"
    document = pymupdf.open()
    page = document.new_page()
    for row, start in enumerate(range(0, len(text), 14)):
        page.insert_text((72, 100 + 16 * row), text[start : start + 14], fontname="china-s")

    assert texts(*read(document)) == [text]


def test_vertical_text_is_read_downwards_from_the_right():
    text = "港の事務所は毎日潮の高さを記録して漁師が海へ出る前に見られるよう桟橋に掲示する。"
    document = pymupdf.open()
    page = document.new_page()
    for index, character in enumerate(text):
        column, row = divmod(index, 14)
        page.insert_text((400 - 16 * column, 100 + 11 * row), character, fontname="japan")

    assert texts(*read(document)) == [text]
