import io

import pytest
from docx import Document
from docx.shared import Pt
from hypothesis import given, settings
from hypothesis import strategies as st

from quire_model.errors import QuireError
from quire_worker.formats.docx.xml import field_runs, text_element, w
from tests.worker.formats.docx.order import misplaced
from tests.worker.formats.docx.samples import REPORT, edit, parts, select, texts, write

SOURCE = write(REPORT).data
BEFORE_TRACKING = ".//w:t[not(ancestor::w:ins)]/text() | .//w:delText[not(ancestor::w:ins)]/text()"
CHANGES = [
    {"action": "append", "content": REPORT},
    {"action": "replace", "title": "New", "content": "Other"},
    {"action": "replace-text", "find": "was 480 million", "text": "is 430 million euros"},
    {"action": "insert", "section": "Summary", "content": "# Risks\n- One"},
    {"action": "replace-section", "section": "Results", "content": "None yet."},
    {"action": "replace-section", "anchor": "b3", "content": "A *new* heading"},
    {"action": "delete", "section": "Priorities"},
    {"action": "set-cell", "section": "Results", "row": 2, "column": 2, "text": "**9**"},
]


def saved(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("change", CHANGES, ids=lambda change: change["action"])
def test_a_tracked_edit_accepts_to_the_plain_one_and_rejects_to_the_source(change):
    plain, tracked = edit(SOURCE, change).data, edit(SOURCE, change, track=True).data

    assert texts(tracked) == texts(plain) != texts(SOURCE)
    assert texts(tracked, BEFORE_TRACKING) == texts(SOURCE)
    assert misplaced(plain) == misplaced(tracked) == []


def test_replacing_text_keeps_formatting_and_every_other_part():
    data = edit(SOURCE, CHANGES[2]).data

    assert select(data, "//w:r[w:t='430']/w:rPr/w:b")
    assert any(text.startswith("Revenue is 430 million euros, ahead") for text in texts(data))
    before = parts(SOURCE)
    assert [name for name, part in parts(data).items() if part != before[name]] == [
        "word/document.xml"
    ]


@settings(max_examples=40, deadline=None)
@given(
    runs=st.lists(st.text("ab.", min_size=1, max_size=4), min_size=1, max_size=6),
    find=st.text("ab.", min_size=1, max_size=3),
    new=st.text("ab .", max_size=4),
    track=st.booleans(),
)
def test_replacing_across_runs_equals_replacing_in_a_string(runs, find, new, track):
    marked = "".join(f"<u>{run}</u>" if n % 2 else run for n, run in enumerate(runs))
    source, old = write(f"X{marked}<i>{find}</i>").data, f"X{''.join(runs)}{find}"
    change = {"action": "replace-text", "anchor": "b2", "find": find, "text": new, "all": True}

    assert texts(edit(source, change, track=track).data)[1] == old.replace(find, new)


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"action": "replace-text", "find": "was 490 million", "text": ""}, "Nearest.*480"),
        ({"action": "replace-text", "find": "warehouse", "text": "x"}, "occurs 5 time"),
        ({"action": "delete", "section": "Result"}, "Nearest.*Results"),
        ({"action": "delete", "anchor": "b999"}, "not there"),
        ({"action": "set-cell", "row": 1, "column": 1, "text": "x"}, "2 tables"),
        ({"action": "replace"}, "nothing to write"),
    ],
)
def test_a_doubtful_edit_is_refused(change, told):
    with pytest.raises(QuireError, match=told):
        edit(SOURCE, change)


def test_deleted_text_leaves_no_footnote_or_picture_behind():
    data = edit(SOURCE, {"action": "delete", "section": "Results"}).data

    assert not any(b"annual" in part or "media" in name for name, part in parts(data).items())
    assert b"Unaudited" in parts(data)["word/footnotes.xml"]


def test_anchors_hold_through_a_batch_and_new_items_join_their_list():
    data = edit(
        write("1. a\n2. b", "end").data,
        {"action": "insert", "anchor": "b2", "content": "1. new"},
        {"action": "delete", "anchor": "b3"},
    ).data

    assert texts(data)[1:] == ["a", "new", "end"]
    assert len(set(select(data, "//w:numId/@w:val"))) == 1


def test_append_takes_the_look_of_a_file_with_two_sections():
    document = Document()
    document.add_paragraph().add_run("Set by hand in nine points.").font.size = Pt(9)
    document.add_section()
    change = {"action": "append", "content": "# Head\nText", "tables": [[["a", "b"]]]}

    after = Document(io.BytesIO(edit(saved(document), change).data))

    new = {paragraph.text: paragraph for paragraph in after.paragraphs}
    assert len(after.sections) == 2
    assert new["Head"].style.name == "Heading 1"
    assert new["Text"].runs[0].font.size == Pt(9)
    assert [cell.text for cell in after.tables[0].rows[0].cells] == ["a", "b"]


def test_replace_keeps_a_header_that_the_last_section_inherited():
    document = Document()
    document.sections[0].header.paragraphs[0].text = "Acme"
    document.add_section()

    after = Document(io.BytesIO(edit(saved(document), CHANGES[1]).data))

    assert after.sections[0].header.paragraphs[0].text == "Acme"


def test_style_changes_the_look_and_not_the_text():
    data = edit(SOURCE, {"action": "style"}, preset="casual").data

    assert texts(data) == texts(SOURCE)
    assert Document(io.BytesIO(data)).styles["Normal"].font.name == "Verdana"
    assert misplaced(data) == []


def test_typed_quotes_match_curly_ones_and_leave_them():
    change = {"action": "replace-text", "find": "Buyer's fee: 5", "text": "Buyer's fee: 6"}

    assert texts(edit(write("Buyer’s fee:\u00a05").data, change).data)[1] == "Buyer’s fee:\u00a06"


def test_a_second_tracked_change_withdraws_the_first():
    data = write("Pay in 30 days").data
    for old, new in (("30", "45"), ("45", "60")):
        data = edit(data, {"action": "replace-text", "find": old, "text": new}, track=True).data

    assert select(data, "//w:del//text()") == ["30"]
    assert select(data, "//w:ins//text()") == ["60"]


def test_a_comment_marks_its_words():
    data = edit(SOURCE, {"action": "comment", "find": "ahead of", "text": "Sure?"}).data

    assert [comment.text for comment in Document(io.BytesIO(data)).comments] == ["Sure?"]
    inside = "//w:r[preceding-sibling::w:commentRangeStart][following-sibling::w:commentRangeEnd]"
    assert select(data, f"{inside}/w:t/text()") == ["ahead of"]


def holding(data, text):
    return [name for name, part in parts(data).items() if text.encode() in part]


def replacing(find, text):
    return {"action": "replace-text", "find": find, "text": text}


@pytest.mark.parametrize(
    "change",
    [{"action": "delete", "anchor": "b2"}, replacing("Osprey", "Heron"), CHANGES[1]],
    ids=lambda change: change["action"],
)
@pytest.mark.parametrize("opening", ["Buy Osprey.", "Buy Osprey. " * 30])
def test_a_description_that_repeats_removed_text_goes_with_it(change, opening):
    document = Document()
    document.add_paragraph("Plan")
    document.add_paragraph(opening)
    document.core_properties.comments = opening[:200]

    data = edit(saved(document), change | ({"all": True} if "find" in change else {})).data

    assert holding(data, "Osprey") == []
    assert "docProps/thumbnail.jpeg" in parts(saved(document)).keys() - parts(data).keys()


def test_the_title_property_follows_the_title():
    edited = edit(SOURCE, replacing("Quarterly", "Yearly"))

    assert "now reads 'Yearly Review'" in edited.warnings[0]
    assert Document(io.BytesIO(edited.data)).core_properties.title == "Yearly Review"
    assert holding(edit(SOURCE, {"action": "delete", "anchor": "b1"}).data, "Quarterly") == []


def test_a_copy_that_stays_is_named():
    noted = edit(write("Buy Osprey").data, {"action": "comment", "anchor": "b1", "text": "Osprey?"})

    assert edit(noted.data, replacing("Buy Osprey", "Buy Heron")).warnings == (
        "The removed text 'Osprey' is still in a comment (word/comments.xml).",
    )


def test_the_links_of_removed_notes_and_cells_go_too():
    link = "[site](https://osprey.example)"
    source = write(f"A[^n]\n\n[^n]: {link}", tables=(((link,),),)).data
    cell = {"action": "set-cell", "row": 1, "column": 1, "text": "**none**"}

    assert holding(edit(source, {"action": "delete", "anchor": "b2"}, cell).data, "osprey") == []


def linked(kind, text, target):
    if kind == "hyperlink":
        return write(f"See [{text}]({target}) now").data
    document, code = Document(), f'HYPERLINK "{target}"'
    if kind == "fldSimple":
        link = [w(kind, w("r", text_element(text)), instr=code)]
    else:
        link = field_runs(code, text)
    paragraph = document.add_paragraph("See ")
    paragraph._p.extend(link)
    paragraph.add_run(" now")
    return saved(document)


@pytest.mark.parametrize("kind", ["hyperlink", "fldSimple", "field"])
@pytest.mark.parametrize(
    ("old", "target", "new", "new_target"),
    [
        ("old@a.org", "mailto:old@a.org?subject=Hi", "new@a.org", "mailto:new@a.org?subject=Hi"),
        ("www.old.org/x", "https://www.old.org/x/", "b.org/y", "https://b.org/y"),
        ("old@a.org", "mailto:old@a.org", "withheld", None),
        ("old@a.org", "mailto:old@a.org", "", None),
    ],
)
def test_a_link_follows_the_address_that_it_shows(kind, old, target, new, new_target):
    source = linked(kind, old, target)
    plain, tracked = (edit(source, replacing(old, new), track=track) for track in (False, True))

    assert holding(plain.data, old) == []
    assert plain.warnings == tracked.warnings
    assert (new_target or target) in plain.warnings[0]
    assert not new_target or holding(plain.data, new_target)
    codes = select(tracked.data, "//w:instrText/text()")
    assert codes == select(tracked.data, "//w:ins//w:instrText/text()")
    assert codes == ([f' HYPERLINK "{new_target}" '] if new_target else [])
    assert select(tracked.data, "//w:delInstrText/text()") == [f' HYPERLINK "{target}" ']
    assert texts(tracked.data) == texts(plain.data)
    assert texts(tracked.data, BEFORE_TRACKING) == texts(source)


def test_a_link_with_a_label_keeps_its_target_and_says_so():
    edited = edit(linked("hyperlink", "our site", "https://a.org"), replacing("our", "the"))

    assert edited.warnings == ("The link 'the site' still leads to https://a.org.",)
