"""A review in Word, from the other side's changes to the redline."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.services.search.documents import pdf_of
from tests.support.driver import code_of
from tests.support.libreoffice import exported
from tests.support.office import docx, heading, p, run, tbl
from tests.support.servers import text_of
from tests.worker.formats.docx.samples import edit, parts, select, texts, write

W14 = 'xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml"'
CLAUSE = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>'
NUMBERING = (
    '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="1"/>'
    '<w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/></w:lvl></w:abstractNum>'
    '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
)


def change(kind, key, author, text):
    content = run(text).replace("w:t>", "w:delText>") if kind == "del" else run(text)
    return f'<w:{kind} w:id="{key}" w:author="{author}">{content}</w:{kind}>'


def ending(kind, key):
    return f'<w:rPr><w:{kind} w:id="{key}" w:author="Seller"/></w:rPr>'


DRAFT = docx(
    p(run("Pay in") + change("del", 1, "Buyer", "30") + change("ins", 2, "Buyer", "60"))
    + p(change("ins", 3, "Seller", "Interest is due."), ending("ins", 4))
    + p("Signed.")
)


@pytest.mark.parametrize(
    ("request_", "expected", "left"),
    [
        ({"action": "accept", "all": True}, ["Pay in60", "Interest is due.", "Signed."], 0),
        ({"action": "reject", "all": True}, ["Pay in30", "Signed."], 0),
        ({"action": "reject", "author": "seller"}, ["Pay in60", "Signed."], 2),
        ({"action": "reject", "ids": ["2"]}, ["Pay in", "Interest is due.", "Signed."], 3),
        ({"action": "reject", "anchor": "b1"}, ["Pay in30", "Interest is due.", "Signed."], 2),
    ],
)
def test_changes_are_settled_as_chosen(request_, expected, left):
    data = edit(DRAFT, request_).data

    assert texts(data) == expected
    assert len(select(data, "//w:ins | //w:del")) == left


def test_texts_are_not_run_together_across_a_table_that_goes():
    row = '<w:tr><w:trPr><w:ins w:id="7" w:author="Seller"/></w:trPr>'
    source = docx(p("One.", ending("ins", 4)) + tbl(["a"]).replace("<w:tr>", row) + p("Two."))

    assert texts(edit(source, {"action": "reject", "all": True}).data) == ["One.", "Two."]


def test_an_untracked_edit_is_not_credited_to_the_author_of_the_insertion():
    data = edit(DRAFT, {"action": "replace-text", "find": "due", "text": "waived"}).data

    assert texts(data)[1] == "Interest is waived."
    assert "waived" not in "".join(select(data, "//w:ins//w:t/text()"))


def test_a_thread_is_answered_and_closed(server):
    name = server.put("thread.docx", write("Fees are fixed.").data)
    server.done("edit-doc", filePath=name, action="comment", find="fixed", text="For how long?")
    listed = server.text("read-doc", filePath=name, only="comments")
    key = re.search(r"ID (\d+)", listed)[1]

    server.done(
        "edit-doc", filePath=name, action="comment", replyTo=key, text="A year.", resolve=True
    )

    assert re.search(
        r"(?is)how long.*A year", shown := server.text("read-doc", filePath=name, only="comments")
    )
    assert "resolved" in shown.lower()
    assert b"paraIdParent" in parts(server.bytes(name))["word/commentsExtended.xml"]


def test_rows_are_added_changed_and_removed():
    source = docx(tbl(["Item", "Cost"], ["Rope", "5"], ["Tar", "5"]) + p("End"))
    row = {"anchor": "b1", "row": 3}

    data = edit(source, {"action": "replace-text", "find": "5", "text": "6", **row}).data
    data = edit(data, {"action": "insert", "cells": ["Oak", 9], **row}).data
    data = edit(data, {"action": "delete", "anchor": "b1", "row": 2}).data

    assert texts(data) == ["Item", "Cost", "Tar", "6", "Oak", "9", "End"]


def test_a_form_is_filled_wherever_a_name_recurs():
    box = (
        f'<w:sdt><w:sdtPr><w:alias w:val="Agreed"/><w14:checkbox {W14}><w14:checked w14:val="0"/>'
        f"</w14:checkbox></w:sdtPr><w:sdtContent>{run('☐')}</w:sdtContent></w:sdt>"
    )
    grey = run("Click here", '<w:rStyle w:val="PlaceholderText"/>')
    blank = (
        '<w:sdt><w:sdtPr><w:alias w:val="Town"/><w:showingPlcHdr/></w:sdtPr>'
        f"<w:sdtContent>{grey}</w:sdtContent></w:sdt>"
    )
    source = docx(p(box) + p(blank) + p(run("Dear {{na") + run("me}},")) + p("{{name}}"))
    values = {"Agreed": True, "Town": "Leith", "name": "<A & B>"}
    fields = [{"name": name, "value": value} for name, value in values.items()]

    data = edit(source, {"action": "fill", "fields": fields}).data

    assert texts(data) == ["☒", "Leith", "Dear <A & B>,", "<A & B>"]
    assert select(data, "//*[local-name()='checked']/@*") == ["1"]
    assert not select(data, "//w:showingPlcHdr | //w:rStyle")


def clauses(*titles, cited=""):
    mark = '<w:bookmarkStart w:id="1" w:name="_Ref1"/>{}<w:bookmarkEnd w:id="1"/>'
    body = "".join(p(mark.format(run(it)) if it == cited else it, CLAUSE) for it in titles)
    number = run(str(titles.index(cited) + 1)) if cited else run("none")
    field = f'<w:fldSimple w:instr=" REF _Ref1 \\r \\h ">{number}</w:fldSimple>'
    see = run("See clause ").replace("<w:t>", '<w:t xml:space="preserve">')
    return docx(body + p(see + field), numbering=NUMBERING)


TERMS = ("Goods come weekly by road.", "Fees are due each month.", "Notice is given by post.")


def test_a_reference_follows_its_clause_and_an_emptied_item_goes():
    source = clauses(*TERMS, cited=TERMS[2])

    inserted = edit(source, {"action": "insert", "anchor": "b1", "content": "1. Risk passes."})
    emptied = edit(source, {"action": "replace-text", "find": TERMS[0], "text": ""})

    assert texts(inserted.data)[-1] == "See clause 4"
    assert "3 to 4" in " ".join(inserted.warnings)
    assert len(select(emptied.data, "//w:p[w:pPr/w:numPr]")) == 2
    assert texts(emptied.data)[-1] == "See clause 2"


def test_renumbering_is_no_difference_and_no_drift(server):
    old = server.put("old.docx", clauses(*TERMS, cited=TERMS[2]))
    later = ("Risk passes on delivery.", TERMS[0], "Fees are due each year.", TERMS[2])
    new = server.put("new.docx", clauses(*later, cited=TERMS[2]))

    reply = server.text("read-doc", filePath=old, compareWith=new)

    assert reply.startswith("2 difference(s)")
    assert re.search(r"old.docx#b2\] \[new.docx#b3\] .*<del>month</del> ?<ins>year</ins>", reply)

    def typed(titles):
        return docx(
            "".join(heading(f"{n}. {it}") + p(f"On {it}") for n, it in enumerate(titles, 1))
        )

    server.done("drift-monitor", action="watch", filePath=server.put("w.docx", typed(TERMS)))
    server.put("w.docx", typed(("Risk", *TERMS)))
    (report,) = server.done("drift-monitor", action="check", filePath="w.docx")["reports"]

    assert "Risk" in str(report["changes"])
    assert "Notice" not in str(report["changes"])


def test_a_printed_copy_is_compared_with_its_draft(server):
    text = "The buyer pays {} pounds within thirty days of each delivery. " + "Time matters. " * 20
    draft = server.put("draft.docx", write(text.format("1,200")).data)
    signed = server.put("signed.pdf", exported(write(text.format("1,290")).data, "docx", "pdf"))

    reply = server.text("read-doc", filePath=draft, compareWith=signed)

    assert reply.startswith("1 difference(s)")
    assert re.search("<del>1,200</del> ?<ins>1,290</ins>", reply)


_sentences = st.lists(
    st.sampled_from(["pay", "not", "30", "days", "é", "a.", "-"]), max_size=5
).map(" ".join)
_tables = st.integers(1, 3).flatmap(
    lambda width: st.lists(
        st.lists(_sentences, min_size=width, max_size=width), min_size=1, max_size=3
    )
)
_blocks = st.lists(_sentences | _sentences.map(lambda it: (it,)) | _tables, max_size=6)


def built(blocks):
    def block(it):
        if isinstance(it, list):
            return tbl(*it) + p("")
        return heading(it[0]) if isinstance(it, tuple) else p(it)

    return docx("".join(map(block, blocks)) + p("End"))


@settings(max_examples=60)
@given(_blocks, _blocks, _blocks)
def test_any_redline_rejects_to_the_old_text_and_accepts_to_the_new(server, shared, old, new):
    before, after = built([*old[:3], *shared, *old[3:]]), built([*new[:2], *shared, *new[2:]])
    names = {"filePath": server.put("a.docx", before), "otherPath": server.put("b.docx", after)}
    (server.root / "red.docx").unlink(missing_ok=True)

    server.done("edit-doc", action="compare", outputPath="red.docx", **names)

    redline = server.bytes("red.docx")
    for action, expected in (("reject", before), ("accept", after)):
        has_changes = select(redline, "//w:ins | //w:del | //w:pPrChange")
        settled = edit(redline, {"action": action, "all": True}).data if has_changes else redline
        assert texts(settled) == texts(expected)
        assert len(select(settled, "//w:tc")) == len(select(expected, "//w:tc"))


def test_blocks_are_read_by_the_ranges_that_edits_take(server):
    name = server.put("range.docx", docx("".join(map(p, ["One", "Two", "Three", "Four"]))))

    assert server.text("read-doc", anchor=f"{name}#b2-b3").endswith("[b2] Two\n\nThree")


CHART = "```chart\ntype: line\n| Year | Paid |\n|-|-|\n| 2024 | 1,200 |\n| 2025 | {} |\n```"


def test_a_chart_is_native_in_word_and_drawn_in_a_pdf(server):
    for kind in ("docx", "pdf"):
        more = {"format": kind, "outputPath": str(server.root / f"chart.{kind}")}
        server.done("create-doc", title=f"Fees as {kind}", content=CHART.format(1500), **more)

    assert re.search(
        r"(?s)2025.*1500", server.text("read-doc", filePath="chart.docx", mode="indepth")
    )
    assert b'smooth val="0"' in parts(server.bytes("chart.docx"))["word/charts/chart1.xml"]
    assert "2025" in server.text("read-doc", filePath="chart.pdf", mode="indepth")
    assert code_of(server.call("create-doc", title="Odd fees", content=CHART.format("many")))


@pytest.mark.parametrize("pdf_is", ["filePath", "otherPath"])
def test_a_redline_of_a_pdf_is_sent_to_read_doc(server, pdf_is):
    names = dict.fromkeys(("filePath", "otherPath"), server.put("a.docx", docx(p("Tides"))))
    names[pdf_is] = server.put("b.pdf", pdf_of("Tides"))

    refusal = text_of(server.call("edit-doc", action="compare", outputPath="red.docx", **names))

    assert "compareWith" in refusal and "create-doc" not in refusal


def test_an_unknown_action_is_answered_with_the_known_ones(server):
    refusal = text_of(server.call("edit-doc", filePath="a.docx", action="redline"))

    assert "`action` cannot be 'redline'" in refusal and "compare" in refusal
