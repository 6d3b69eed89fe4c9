import html
import io

import pymupdf
import pytest
from docx import Document
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from quire_model.errors import QuireError
from quire_model.presets import PRESETS
from quire_model.writing import BodyItem, CodeEntry, Margins, PageSetup, RunningText
from quire_worker.formats.docx.xml import w
from tests.worker.formats.docx.order import misplaced
from tests.worker.formats.docx.samples import PROSE, REPORT, chart, parts, select, texts, write

FOOTER = RunningText(text="Page {current} of {total}", alignment="center")


@pytest.mark.parametrize("preset", PRESETS)
def test_a_report_keeps_the_schema_order_and_has_real_styles(preset):
    page = PageSetup(footer=FOOTER, background="FAFAFA")
    data = write(REPORT, "[TOC]", preset=preset, page=page).data

    assert misplaced(data) == []
    styles = {p.text: p.style.name for p in Document(io.BytesIO(data)).paragraphs}
    assert (styles["Quarterly Review"], styles["Method"]) == ("Title", "Heading 3")


def test_the_order_check_notices_a_swap():
    data = write("text").data
    swapped = parts(data)["word/styles.xml"].replace(b"<w:keepNext/>", b"<w:jc/><w:keepNext/>")

    assert misplaced(data, {"word/styles.xml": swapped})


@pytest.mark.parametrize(
    "text", ["2*3*4 is 24", "List<String> for <Client Name>", "snake_case_name", "a < b & c"]
)
def test_text_that_only_looks_like_markup_stays(text):
    assert texts(write(text).data)[1:] == [text]


NO_MARKS = r"""qty*price*rate | __init__.py | __main__
C:\*.* | *.* | (a+b)*(c+d)*(e) | a_b_c | ~5 to ~9
$5 or $6 | COUNT(*), SUM(*) | '*' or '*' | src/**/*.js | **/build/** | ***-**-1234 | ****-****-12
a**2 + b**2 | 长*宽*高 | ___/___/___ | _a_.txt | log-*old*.txt | it`s Ann`s | rows[i](x) | a~~b~~c
C:\My Files\_old\*.txt | \\host\a$\.b | ..\..\x | %TEMP%\*.tmp | ^\d+\.\d*$ | D:\ | <xs:int>"""
NO_MARKS_IN_CELLS = ["&amp; &#65;", "<div>a</div> <!-- b -->", "[a](b)", r"a\.b \\ c", "x**y**z"]


@pytest.mark.parametrize("format", ["docx", "pdf"])
def test_formulas_names_and_paths_lose_no_character(format):
    anywhere = [*NO_MARKS.replace("\n", " | ").split(" | "), "Ann <ann@example.org>"]
    cells = anywhere + NO_MARKS_IN_CELLS
    objects, table = [BodyItem(text=text) for text in cells], tuple((text,) for text in cells)
    page = PageSetup(size="A3")

    data = write(
        *anywhere, *objects, BodyItem(page_break=True), tables=(table,), format=format, page=page
    ).data

    if format == "pdf":
        shown = "".join(page.get_text() for page in pymupdf.open("pdf", data)).splitlines()
    else:
        shown = texts(data)
    assert shown[1:] == anywhere + cells + cells


@pytest.mark.parametrize("text", NO_MARKS.replace("\n", " | ").split(" | ") + NO_MARKS_IN_CELLS)
def test_other_programs_show_object_text_in_markdown_as_it_was_given(text):
    written = write(BodyItem(text=text), format="markdown").data.decode().split("\n\n")[1]

    shown = MarkdownIt().enable("strikethrough").render(written)

    assert shown == f"<p>{html.escape(text, quote=False)}</p>\n"


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("**Total**: (*net*), _a b_. ~~old~~", ["Total", "net", "a b", "old"]),
        ("**yes**/**no**, **Acme**'s **-** ***all***", ["yes", "no", "Acme", "-", "all"]),
        ("**qty*price** __two words__ *-3%* **_x_**", ["qty*price", "two words", "-3%", "x"]),
        ("*yes*/*no*, **+3**/**-2** Note:*a*", ["yes", "no", "+3", "-2", "a"]),
        ("这是**重点**内容 **중요**합니다 ก**ข**ค", ["重点", "중요", "ข"]),
    ],
)
def test_marks_around_whole_words_count(text, marked):
    data = write(text, BodyItem(text=text)).data

    assert select(data, "//w:r[w:rPr[w:b or w:i or w:strike]]/w:t/text()") == marked * 2


def test_the_opening_words_are_not_copied_into_the_properties():
    assert b"Secret" not in parts(write("Secret plan").data)["docProps/core.xml"]
    assert not pymupdf.open("pdf", write("Secret plan", format="pdf").data).metadata["subject"]


def test_a_comparison_is_no_tag_even_beside_real_ones():
    data = write("<b>Rule</b>: a<b and x > y").data

    assert texts(data)[1:] == ["Rule: a<b and x > y"]
    assert select(data, "//w:r[w:rPr/w:b]/w:t/text()") == ["Rule"]


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        (r"Open C:\Users\ann\.ssh\_old_\a.txt now", None),
        (r"On \\files\c$\.cache", None),
        (r"C:\\Users\\ann and \*stars\*", r"C:\Users\ann and *stars*"),
        (r"_see D:\data_ or **D:\.git**", r"see D:\data or D:\.git"),
        (r"Name:\_\_\_ A:\_\_\_", "Name:___ A:___"),
    ],
)
def test_a_windows_path_keeps_its_backslashes(typed, shown):
    assert texts(write(typed, tables=(((typed,),),)).data)[1:] == [shown or typed] * 2


@pytest.mark.parametrize(
    ("text", "bold"),
    [
        ("**重要：**请注意", ["重要："]),
        ("これは**「引用」**です", ["「引用」"]),
        ("**重要**：请**注意**。", ["重要", "注意"]),
        ("**甲：**乙，**丙：**丁", ["甲：", "丙："]),
    ],
)
def test_bold_needs_no_spaces_in_scripts_that_have_none(text, bold):
    data = write(text).data

    assert texts(data)[1:] == [text.replace("**", "")]
    assert select(data, "//w:r[w:rPr/w:b]/w:t/text()") == bold


def test_tables_that_come_as_one_string_for_each_row_stay_tables():
    first, second = ["| a | b |", "|---|--:|", "| 1 | 2 |"], ["| c |", "| - |", "| 3 |"]

    assert write(*first, *second).table_count == 2
    markdown = write(*first, *second, format="markdown").data.decode()
    assert markdown.split("\n\n")[1:] == ["\n".join(first), "\n".join(second) + "\n"]


def test_cells_and_objects_take_inline_marks_only():
    data = write(BodyItem(text="- 3%", underline=True), tables=((("1. a", "# b"),),)).data

    assert texts(data)[1:] == ["- 3%", "1. a", "# b"]
    assert select(data, "//w:r[w:rPr/w:u]/w:t/text()") == ["- 3%"]


def test_a_heading_does_not_swallow_its_string_or_repeat_the_title():
    data = write("# Quarterly review\n## Scope\nBody").data

    assert texts(data) == ["Quarterly Review", "Scope", "Body"]


def test_lists_nest_restart_and_keep_their_numbers():
    data = write("1. a\n   1. inner", "2. b", "between", "1. c\n7. d").data

    a, inner, b, c, d = select(data, "//w:numId/@w:val")
    assert a == b
    assert len({a, inner, c, d}) == 4
    assert select(data, "//w:ilvl/@w:val") == list("01000")
    start = f"//w:abstractNum[@w:abstractNumId={d}]/w:lvl[1]/w:start/@w:val"
    assert select(data, start, "numbering") == ["7"]


def test_a_link_definition_that_nothing_uses_is_announced():
    (warning,) = write("See [1].\n\n[1]: https://a.example\n[2]: https://b.example").warnings

    assert warning.startswith("The line [2]:")


def test_what_cannot_be_shown_is_announced():
    written = write("[Note]: important", "a\x00b", "![x](https://example.com/a.png)")

    assert len(written.warnings) == 3


def test_page_setup_is_applied():
    page = PageSetup(size="Letter", orientation="landscape", margins=Margins(left=500))
    section = Document(io.BytesIO(write("x", page=page).data)).sections[0]

    assert (section.page_width.inches, section.left_margin.twips) == (11, 500)


def test_a_citation_becomes_a_footnote_and_stays_text():
    data = write("Claim.[^k]", footnotes={"k": "10-K: *5* <b>"}).data

    assert select(data, "//w:footnoteReference/@w:id") == ["1"]
    assert select(data, "string(//w:footnote[@w:id=1])", "footnotes") == " 10-K: *5* <b>"


@pytest.mark.parametrize(
    ("text", "footnotes", "cause"),
    [
        ("Claim.[^k]", {}, "no entry"),
        ("Claim.", {"k": "x"}, "not in the text"),
        ("| a |\n|---|\n| 1 | lost |", {}, "more cells"),
        (">" * 60 + " lost", {}, "too deeply"),
    ],
)
def test_what_would_be_lost_is_refused(text, footnotes, cause):
    with pytest.raises(QuireError, match=cause):
        write(text, footnotes=footnotes)


def test_a_template_keeps_its_header_styles_and_cover():
    company, buffer = Document(), io.BytesIO()
    company.sections[0].header.paragraphs[0].text = "Acme"
    for line in ("Cover: {{title}}", "{{content}}", "Small print"):
        company.add_paragraph(line)
    company.save(buffer)

    data = write("# Scope", template=buffer.getvalue()).data

    assert texts(data) == ["Cover: Quarterly Review", "Scope", "Small print"]
    for name in ("word/header1.xml", "word/styles.xml"):
        assert parts(data)[name] == parts(buffer.getvalue())[name]


def test_a_template_keeps_what_is_fixed_to_its_page_and_nothing_of_its_sample():
    company, buffer = Document(), io.BytesIO()
    company.sections[0].header.paragraphs[0].text = "Sample header"
    company.add_picture(io.BytesIO(chart()))
    company.add_paragraph("Sample text")
    address = company.add_table(1, 1)
    address.cell(0, 0).text = "Acme, 1 High Street"
    address._tbl.tblPr.insert(0, w("tblpPr", vertAnchor="page", tblpY=500))
    company.add_table(1, 1).cell(0, 0).text = "Sample cell"
    company.core_properties.subject = "Sample subject"
    company.save(buffer)

    written = write("Dear Ann", template=buffer.getvalue(), page=PageSetup(header=FOOTER))

    assert texts(written.data) == ["Acme, 1 High Street", "Quarterly Review", "Dear Ann"]
    assert len(select(written.data, "//w:drawing")) == 1
    assert not any(b"Sample" in part or "thumb" in n for n, part in parts(written.data).items())
    assert "'Sample text' on was left out" in written.warnings[0]


def test_markdown_is_passed_on_and_objects_are_escaped():
    table = "| a | b |\n|---|---|\n| 1 | 2 |"
    code = BodyItem(code_block=CodeEntry(content="```", language="md"))
    data = write(
        table, BodyItem(text="- 3%[^k]"), code, format="markdown", footnotes={"k": "*x*"}
    ).data

    assert data.decode() == (
        f"# Quarterly Review\n\n{table}\n\n\\- 3%[^k]\n\n````md\n```\n````\n\n[^k]: \\*x\\*\n"
    )


def test_a_pdf_has_bookmarks_page_numbers_links_and_footnotes_beside_their_marks():
    data = write(REPORT, format="pdf", contents=True, page=PageSetup(footer=FOOTER)).data
    pdf = pymupdf.open("pdf", data)
    pages = [page.get_text() for page in pdf]

    assert [level for level, _, _ in pdf.get_toc()] == [1, 2, 1, 2]
    assert all(title in pages[page - 1] for _, title, page in pdf.get_toc())
    assert "Page 2 of 2" in pages[1]
    assert "Unaudited" in pages[0]
    assert "annual" in pages[1]
    assert "Привет, 日本語" in pages[0]
    assert [link.get("uri") for link in pdf[0].get_links()][-1] == "https://example.com/a?b=1"


@settings(max_examples=8, deadline=None)
@given(st.lists(st.integers(1, 1500), min_size=4, max_size=4))
def test_a_pdf_loses_no_word_at_page_breaks(lengths):
    words = [
        [f"{kind}{n}x" for n in range(size)] for kind, size in zip("pcnk", lengths, strict=True)
    ]
    body, cell, note = map(" ".join, words[:3])
    code = "\n".join(words[3][:300])
    source = f"{body}[^n]\n\n| H | I |\n|-|-|\n| {cell} | y |\n\n```\n{code}\n```\n\n[^n]: {note}"

    pdf = pymupdf.open("pdf", write(source, format="pdf").data)

    text = "".join(page.get_text() for page in pdf)
    assert [w for w in (*words[0], *words[1], *words[2], *words[3][:300]) if w not in text] == []


def test_a_long_pdf_table_repeats_its_header():
    rows = (("Heading", "Other"), *((n, PROSE) for n in range(40)))
    pdf = pymupdf.open("pdf", write(format="pdf", tables=(rows,)).data)

    assert len(pdf) > 1
    assert all(page.get_text().count("Heading") == 1 for page in pdf)


@pytest.mark.parametrize("text", ["हिन्दी में किताब की क्षमता है।", "தமிழ் மொழி, বাংলা", "السلام"])
def test_words_with_joined_glyphs_read_back_from_a_pdf(text):
    data = write(f"{text}\n\n[{text}](https://a.org)", format="pdf").data
    page = pymupdf.open("pdf", data)[0]

    assert page.get_text().splitlines()[1:] == [text, text]
    assert page.get_texttrace()[-1]["color"] == pytest.approx((0.145, 0.388, 0.922), abs=0.01)
    assert {link["uri"] for link in page.get_links()} == {"https://a.org"}


@pytest.mark.parametrize("query", ["a=1&amp;b=2", "a&lt;b&#38;c", "a=%26amp;&copy=1"])
def test_a_pdf_link_keeps_an_address_that_holds_an_entity(query):
    typed = f"[site](https://a.org/?{query.replace('&', '&amp;')})"

    (link,) = pymupdf.open("pdf", write(typed, format="pdf").data)[0].get_links()

    assert link["uri"] == f"https://a.org/?{query}"
