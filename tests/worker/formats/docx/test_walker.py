"""What read-doc shows is what `find` finds, and what it does not show survives a change of text."""

import tempfile
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quire_model.errors import QuireError
from quire_model.parts import current_text
from tests.support.office import Read, docx, heading, p, run, tbl, tc
from tests.worker.formats.docx.samples import edit, select


def child(xml, look=""):
    return f"<w:r><w:rPr>{look}</w:rPr>{xml}</w:r>"


def field(instruction, result=None, form=""):
    def edge(kind, inside=""):
        return child(f'<w:fldChar w:fldCharType="{kind}">{inside}</w:fldChar>')

    shown = "" if result is None else edge("separate") + run(result)
    code = child(f"<w:instrText>{instruction}</w:instrText>")
    return edge("begin", form) + code + shown + edge("end")


def box(text, look=""):
    return child(f"<w:pict><w:txbxContent>{p(text)}</w:txbxContent></w:pict>", look)


WHITE = '<w:color w:val="FFFFFF"/>'
AT_MOST = child('<w:sym w:font="Symbol" w:char="F0A3"/>')
NOTE = child('<w:footnoteReference w:id="7"/>', '<w:vertAlign w:val="superscript"/>')
EQUATION = "<m:oMath><m:r><m:t>x=1</m:t></m:r></m:oMath>"
TICK_BOX = field("FORMCHECKBOX", form="<w:ffData><w:checkBox/></w:ffData>")
SEEN = [
    *(run(text) for text in ("ab", "c d", "1", "e\u0301", "it’s")),
    run("bold", "<w:b/>"),
    AT_MOST,
    NOTE,
    EQUATION,
    TICK_BOX,
    child("<w:t>f</w:t><w:tab/><w:noBreakHyphen/><w:softHyphen/><w:br/><w:t>g</w:t>"),
    child('<w:t>h</w:t><w:br w:type="page"/><w:ptab/><w:t>i</w:t>'),
    child(
        "<mc:AlternateContent><mc:Choice/><mc:Fallback><w:t>☺☺</w:t></mc:Fallback>"
        "</mc:AlternateContent>"
    ),
    child(f"<w:ruby><w:rt>{run('かん')}</w:rt><w:rubyBase>{run('漢')}</w:rubyBase></w:ruby>"),
    field("REF secret", "3.1"),
    f'<w:fldSimple w:instr="DATE">{run("May")}</w:fldSimple>',
    f"<w:sdt><w:sdtPr><w:text/></w:sdtPr><w:sdtContent>{run('Acme')}</w:sdtContent></w:sdt>",
    f'<w:ins w:id="1" w:author="Ann">{run("new")}</w:ins>',
]
UNSEEN = [
    run("secret", "<w:vanish/>"),
    run("secret", '<w:rStyle w:val="Aside"/>'),
    run("secret", '<w:sz w:val="2"/>'),
    run("secret", WHITE),
    box("secret", "<w:vanish/>"),
    f'<w:del w:id="2" w:author="Ann">{child("<w:delText>secret</w:delText>")}</w:del>',
    field("IF secret").replace("</w:instrText>", "</w:instrText><w:t>secret</w:t>"),
]
PARTS = {
    "styles": '<w:style w:styleId="Aside"><w:rPr><w:vanish/></w:rPr></w:style>',
    "footnotes": f'<w:footnote w:id="7">{p("Source")}</w:footnote>',
    "numbering": '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="4"/>'
    '<w:lvlText w:val="%1."/></w:lvl></w:abstractNum>'
    '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>',
}
paragraphs = st.lists(st.sampled_from(SEEN + UNSEEN), max_size=7).map(
    lambda pieces: p(run("A") + "".join(pieces) + run("Z"))
)


def read(data):
    with tempfile.TemporaryDirectory() as folder:
        return Read(Path(folder), "a.docx", data)


def shown(data):
    body = (element for element in read(data).elements if element.layer == "body")
    return unicodedata.normalize("NFC", current_text(next(body)))


def replaced(body, find, text, track=False, **more):
    change = {"action": "replace-text", "find": find, "text": text, **more}
    return edit(docx(body, **PARTS), change, track=track)


def unseen(data):
    return "".join(select(data, "//text()")).count("secret"), len(select(data, "//w:br[@w:type]"))


@settings(max_examples=120, deadline=None, derandomize=True)
@given(body=paragraphs, track=st.booleans(), data=st.data())
def test_shown_text_is_found_and_changed_and_the_rest_stays(body, track, data):
    source = docx(body, **PARTS)
    old = shown(source)
    fixed = old.replace("[^1]", "[\0\0\0").replace("$x=1$", "$\0\0\0\0")
    edges = [index for index, letter in enumerate(fixed + " ") if letter != "\0"]
    start = data.draw(st.sampled_from(edges))
    is_plain = start < len(old) and old[start] not in "[$☐\n"
    end = start + data.draw(st.integers(0, is_plain))
    new = f"{old[:start]}Q{old[end:]}"

    after = replaced(body, old, new, track, anchor="b1").data

    assert shown(after) == new
    assert unseen(after) == unseen(source)
    with pytest.raises(QuireError, match="not found"):
        replaced(body, "secret", "x")


def test_a_symbol_is_matched_and_hidden_text_is_passed_over():
    body = p(run("Limit ") + AT_MOST + run(" 5 mg") + UNSEEN[0] + run(" daily"))

    after = replaced(body, "Limit ≤ 5 mg daily", "Limit ≤ 2 g weekly").data

    assert shown(after) == "Limit ≤ 2 g weekly"
    assert select(after, "//w:sym")
    assert read(after).texts("hidden") == ["secret"]


def test_hidden_text_is_named_where_it_is_sought_stays_or_goes():
    body = p(run("No secret") + UNSEEN[0])
    rewrite = {"action": "replace-section", "anchor": "b1", "content": "Open"}

    rewritten = edit(docx(body), rewrite)

    assert "still in hidden text" in replaced(body, "secret", "news").warnings[0]
    assert "1 hidden passage" in rewritten.outcomes[0].description
    assert read(rewritten.data).texts("hidden") == []
    with pytest.raises(QuireError, match="in hidden text at b1"):
        replaced(p(UNSEEN[0]), "secret", "x")


def test_white_text_is_found_on_a_dark_cell():
    dark = tc(p(run("Total", WHITE)), '<w:shd w:fill="000080"/>')

    assert replaced(tbl([dark, p(run("Total", WHITE))]), "Total", "Sum").outcomes[0].matches == 1


def test_new_text_does_not_take_the_look_of_hidden_text_and_restyling_keeps_it_hidden():
    source = docx(p(run("Hi") + run("a long secret", '<w:sz w:val="2"/>')))

    for change in ({"action": "append", "content": "More"}, {"action": "style"}):
        assert read(edit(source, change).data).texts("hidden") == ["a long secret"]


def test_a_phrase_is_found_across_a_note_mark_which_stays():
    body = p(run("1 million") + NOTE + run(" euros"))

    assert shown(replaced(body, "million euros", "billion euros").data) == "1 billion[^1] euros"
    assert shown(replaced(body, "1", "2").data) == "2 million[^1] euros"


@pytest.mark.parametrize(
    ("piece", "find"), [(NOTE, "a[^1]"), (EQUATION, "a$x=1$"), (TICK_BOX, "a☐")]
)
def test_a_change_of_text_does_not_remove_what_word_draws(piece, find):
    with pytest.raises(QuireError, match="cannot alter or remove"):
        replaced(p(run("a") + piece), find, "b")


def test_a_paragraph_is_found_by_its_automatic_number():
    numbered = '<w:pStyle w:val="Heading1"/><w:numPr><w:numId w:val="1"/></w:numPr>'
    body = p("Fees", numbered) * 2

    assert read(replaced(body, "5. Fees", "5. Costs").data).texts() == ["4. Fees", "5. Costs"]
    with pytest.raises(QuireError, match="automatic number"):
        replaced(body, "5. Fees", "6. Fees")


def test_a_superscript_is_found_in_raised_digits():
    body = p(run("102 or 10") + run("2", '<w:vertAlign w:val="superscript"/>'))

    assert shown(replaced(body, "10²", "100").data) == "102 or 100"


def test_new_words_stay_out_of_a_field_that_word_will_rewrite():
    after = replaced(p(run("see ") + field("REF a", "3.1")), "see 3.1", "none").data

    assert select(after, "//w:r[w:t='none'][not(preceding-sibling::w:r/w:fldChar)]")


def test_an_edit_sees_the_text_that_earlier_edits_of_its_call_left():
    changes = [
        {"action": "delete", "anchor": "b2"},
        {"action": "replace-text", "find": "one", "text": "two"},
        {"action": "replace-text", "find": "two", "text": "three"},
    ]

    assert shown(edit(docx(p("one") + p("two")), *changes, track=True).data) == "three"


def test_sections_and_merged_cells_are_those_that_are_read():
    wide = [tc("a", '<w:hMerge w:val="restart"/>'), tc("", "<w:hMerge/>")]
    source = docx(heading("Old") + tbl(wide, ["c", "d"]) + p("Annex", '<w:pStyle w:val="Title"/>'))

    assert read(edit(source, {"action": "delete", "section": "Old"}).data).texts() == ["Annex"]
    with pytest.raises(QuireError, match="merged cell"):
        edit(source, {"action": "set-cell", "row": 1, "column": 2, "text": "x"})


def test_a_page_break_that_the_new_text_repeats_is_not_doubled():
    body = p(child('<w:t>a</w:t><w:br w:type="page"/><w:tab/><w:t>b</w:t>'))

    assert shown(replaced(body, "a\n\tb", "a\nQ\tb").data) == "a\nQ\tb"
