from fixtures.sheet import Pdf
from tests.worker.formats.pdf.layout.reading import prose, read, texts


def document(count, top, bottom=lambda number: ""):
    pdf = Pdf()
    for number in range(1, count + 1):
        sheet = pdf.sheet()
        sheet.text(72, 44, top(number), 9)
        sheet.paragraph(72, 150, 460, prose(f"Page{number}"))
        sheet.text(306, 760, bottom(number), 9, align="center")
    return pdf


def furniture(page):
    return [(element.layer, element.text) for element in page.elements if element.layer != "body"]


def test_what_repeats_is_labelled_and_gives_the_printed_page_number():
    pages = read(document(3, lambda n: "Harbour Gazette", lambda n: f"Page {n + 40} of 90"))

    assert furniture(pages[1]) == [("header", "Harbour Gazette"), ("footer", "Page 42 of 90")]
    assert [page.label for page in pages] == ["41", "42", "43"]
    assert texts(pages[1]) == [prose("Page2")]


def test_the_edge_of_a_single_page_is_content():
    (page,) = read(document(1, lambda n: "Invoice 2041", lambda n: "7"))

    assert texts(page) == ["Invoice 2041", prose("Page1"), "7"]
    assert page.label == "7"


def test_invoice_numbers_that_count_up_are_not_page_numbers():
    for top in (lambda n: f"Invoice {2040 + n}", lambda n: f"Invoice No. {n}"):
        pages = read(document(6, top, str))

        assert [texts(page)[0] for page in pages] == [top(n) for n in range(1, 7)]


def test_invoice_numbers_beside_a_repeated_letterhead_are_content():
    pdf = document(6, lambda n: "Harbour Chandlers")
    for number, sheet in enumerate(pdf.sheets):
        sheet.text(540, 44, f"Invoice {7310 + 3 * number}", 9, align="right")

    assert texts(read(pdf)[2])[0] == "Invoice 7316"


def test_a_chapter_title_in_the_header_is_labelled_on_pages_that_were_not_sampled():
    pages = read(document(60, lambda n: f"Part {'ABCDEFGHIJKLM'[n // 5]} of the survey", str))

    assert all(texts(page) == [prose(f"Page{page.number}")] for page in pages)


def ruled_rows(sheet, top, rows):
    for index, row in enumerate(rows):
        for left, text in zip((72, 272), row, strict=True):
            sheet.rect(
                (left, top + 20 * index, left + 200, top + 20 * index + 20), stroke="#000000"
            )
            sheet.text(left + 6, top + 14 + 20 * index, text)


def test_a_ruled_header_row_that_repeats_stays_in_its_table():
    pdf = Pdf()
    for names in (("Alder", "Birch", "Cedar"), ("Damson", "Elm", "Fir"), ("Gum",)):
        rows = [(name, f"{ord(name[0])}.50") for name in names]
        ruled_rows(pdf.sheet(), 90, [("Account", "Balance"), *rows])

    pages = read(pdf)

    assert [furniture(page) for page in pages] == [[], [], []]
    assert [list(page.elements[0].rows[0]) for page in pages] == [["Account", "Balance"]] * 3


def test_a_ruled_letterhead_of_two_rows_is_a_header():
    pdf = document(3, lambda n: "")
    for sheet in pdf.sheets:
        ruled_rows(sheet, 30, [("Harbour Chandlers", "Quality manual"), ("Stores", "Approved")])

    assert texts(read(pdf)[1]) == [prose("Page2")]
