import pytest

from fixtures.sheet import Pdf
from quire_model.clean_markdown import clean_markdown
from quire_model.elements import Figure
from tests.worker.formats.pdf.layout.reading import blocks, headings, prose, read, texts

STYLES = {1: (18, "sans-bold"), 2: (14, "sans-bold"), 3: (11, "sans-bold")}


def write_sections(pdf, sections):
    sheet, y = pdf.sheet(), 130
    for level, title in sections:
        sheet.text(72, y + 10, title, *STYLES[level])
        y = sheet.paragraph(72, y + 30, 460, prose("Body"))
    return sheet


def lines(*rows):
    sheet = Pdf().sheet()
    for index, row in enumerate(rows):
        sheet.text(72, 120 + 14 * index, row)
    return sheet.pdf


@pytest.mark.parametrize(
    ("first", "second", "joined"),
    [
        ("The harbour has been an inter-", "national port for years.", "international"),
        ("The harbour has been a well-", "known port for many years.", "well-known"),
        ("The harbour lies near Saint-", "Malo and its old walls.", "Saint-Malo"),
        ("The harbour has state-of-the-", "art cranes on the quay.", "state-of-the-art"),
        ("The harbour held both pre-", "and post-war records.", "pre- and"),
        ("A sea-wall is not just any sea-", "wall when it is this old.", "any sea-wall"),
        ("See https://example.org/tide-", "tables for the heights.", "tide-tables"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line_is_kept_only_where_it_belongs(first, second, joined):
    (text,) = texts(*read(lines(first, second)))

    assert joined in text


def test_paragraphs_that_only_an_indent_shows_are_kept_apart():
    sheet = Pdf().sheet()
    full = "the keeper walks along the wall each morning and notes the water"
    for index, (x, row) in enumerate(
        [(90, "First " + full[6:]), (72, full + "."), (90, "Next " + full[5:]), (72, "level.")]
    ):
        sheet.text(x, 120 + 14 * index, row)

    assert [text.split()[0] for text in texts(*read(sheet.pdf))] == ["First", "Next"]


def test_a_word_broken_over_a_page_is_whole_in_markdown():
    pdf = Pdf()
    pdf.sheet().paragraph(72, 600, 460, prose("Start") + " It is an inter-")
    pdf.sheet().paragraph(72, 150, 460, "national port. " + prose("Rest"))

    assert "an international port." in "".join(clean_markdown(read(pdf)))


def test_a_style_has_one_level_on_every_page():
    pages = [
        [(1, "Tides"), (2, "Spring"), (3, "Heights")],
        [(3, "Times")],
        [(2, "Neap"), (1, "Winds")],
    ]
    pdf = Pdf()
    for sections in pages:
        write_sections(pdf, sections)

    assert headings(*read(pdf)) == [section for page in pages for section in page]


def test_section_numbers_give_levels_where_the_type_does_not():
    titles = ["2 Tides", "2.1 Spring tides", "2.1.1 Heights"]
    pdf = Pdf()
    write_sections(pdf, [(3, title) for title in titles])

    assert headings(*read(pdf)) == list(enumerate(titles, start=1))


def test_bookmarks_give_levels_but_make_no_heading_of_a_paragraph():
    pdf = Pdf()
    write_sections(pdf, [(2, "Tides"), (2, "Spring tides")])
    pdf.bookmarks([(1, "Tides", 1), (2, "Spring tides", 1), (2, "Body opens here.", 1)])

    assert headings(*read(pdf)) == [(1, "Tides"), (2, "Spring tides")]


def test_tags_name_a_heading_in_plain_type_but_not_a_paragraph_tagged_as_one():
    pdf = Pdf()
    sheet = pdf.sheet(entries="/StructParents 0")
    root, kids = pdf.add(), []
    for index, (tag, text) in enumerate(
        [("P", prose("One")), ("H3", "Dues"), ("H1", prose("Two"))]
    ):
        sheet.raw(f"/{tag} <</MCID {index}>> BDC")
        sheet.paragraph(72, (120, 170, 185)[index], 460, text)
        sheet.raw("EMC")
        kids.append(pdf.add(f"<</S/{tag}/P {root}/Pg {sheet.reference}/K {index}>>"))
    listed = " ".join(kids)
    pdf.put(root, f"<</Type/StructTreeRoot/K[{listed}]/ParentTree<</Nums[0[{listed}]]>>>>")
    pdf.catalog += f"/MarkInfo<</Marked true>>/StructTreeRoot {root}"

    assert headings(*read(pdf)) == [(3, "Dues")]


def test_lists_nest_by_indent_and_keep_their_markers():
    sheet = Pdf().sheet()
    items = [
        (72, "1.", "Check the gauge"),
        (92, "(a)", "At dawn"),
        (112, "•", "Twice"),
        (92, "(b)", "At dusk"),
        (72, "2.", "Post it"),
    ]
    for row, (x, marker, text) in enumerate(items):
        sheet.text(x, 120 + 15 * row, marker)
        sheet.text(x + 20, 120 + 15 * row, text)
    found = [
        (b.list_item.level, b.list_item.marker, b.list_item.number, b.text)
        for b in blocks(*read(sheet.pdf))
    ]

    assert found == [
        (0, "1.", 1, "Check the gauge"),
        (1, "(a)", 1, "At dawn"),
        (2, "•", None, "Twice"),
        (1, "(b)", 2, "At dusk"),
        (0, "2.", 2, "Post it"),
    ]


def test_bullets_that_are_drawn_make_a_list():
    sheet = Pdf().sheet()
    for y, text in ((120, "Ropes"), (135, "Fenders")):
        sheet.rect((80, y - 5.5, 83.5, y - 2), fill="#000000")
        sheet.text(92, y, text)

    assert "".join(clean_markdown(read(sheet.pdf))) == "- Ropes\n- Fenders\n"


def test_code_keeps_its_indents_and_blank_lines_and_loses_its_line_numbers():
    sheet = Pdf().sheet()
    y = sheet.paragraph(72, 120, 460, prose("Intro"))
    code = ["def height(tide):", "    return tide.metres", "", "print(height(now))"]
    for row, line in enumerate(code):
        sheet.text(72, y + 12 * row, str(row + 1), 6)
        sheet.text(
            90 + 6 * (len(line) - len(line.lstrip())), y + 12 * row, line.strip(), 10, "mono"
        )
    listing = blocks(*read(sheet.pdf))[-1]

    assert (listing.role, listing.text) == ("code", "\n".join(code))


def test_a_displayed_fraction_and_exponent_keep_their_meaning():
    sheet = Pdf().sheet()
    y = sheet.paragraph(72, 120, 460, prose("Intro")) + 15
    sheet.text(250, y, "h =")
    sheet.text(272, y - 7, "v")
    sheet.text(278, y - 11, "2", 7)
    sheet.line((270, y - 3), (285, y - 3))
    sheet.text(271, y + 8, "2g")
    sheet.text(530, y, "(1)", align="right")
    formula = blocks(*read(sheet.pdf))[-1]

    assert (formula.role, formula.text) == ("formula", r"h=\frac{v^{2}}{2g} (1)")


def test_entries_of_the_contents_are_not_headings_and_keep_their_pages():
    sheet = Pdf().sheet()
    sheet.text(72, 120, "Contents", 18, "sans-bold")
    for y, title, page in ((160, "1 Tides", "3"), (180, "2 Winds", "17")):
        sheet.text(72, y, title + " ." * 60, 12, "sans-bold")
        sheet.text(540, y, page, 12, "sans-bold", align="right")
    (page,) = read(sheet.pdf)

    assert headings(page) == [(1, "Contents")]
    assert texts(page)[1:] == ["1 Tides … 3", "2 Winds … 17"]


def test_each_caption_is_tied_to_its_own_figure():
    sheet = Pdf().sheet()
    captions = ["Figure 1. The old quay.", "Figure 2. The new quay."]
    for top, caption in zip((100, 290), captions, strict=True):
        sheet.image((150, top, 450, top + 150), (2, 2), bytes([0, 90, 160, 220]))
        sheet.text(150, top + 166, caption, 9)
    sheet.paragraph(72, 500, 460, "Figure 2 shows the quay. " + prose("It"))
    (page,) = read(sheet.pdf)

    assert [figure.caption for figure in page.content if isinstance(figure, Figure)] == captions
    assert [block.role for block in blocks(page)] == ["caption", "caption", "text"]


def test_emphasis_and_code_inside_a_line_become_marks():
    sheet = Pdf().sheet()
    x = 72
    for text, font in [
        ("Never ", "sans"),
        ("ever ", "sans-bold"),
        ("run ", "sans"),
        ("drain()", "mono"),
        (" at high tide.", "sans-italic"),
    ]:
        x = sheet.text(x, 120, text, font=font)[2]

    assert (
        "".join(clean_markdown(read(sheet.pdf))) == "Never **ever** run `drain()` *at high tide.*\n"
    )
