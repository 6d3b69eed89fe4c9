"""Filling, assembling and marking PDFs, with Poppler as the witness of what shows."""

import re
import shutil
import subprocess

import pymupdf
import pytest

from tests.support.driver import code_of
from tests.support.edits import add_fields
from tests.support.servers import text_of


def form(signed=False):
    document = pymupdf.open()
    page = document.new_page()
    for at, label in enumerate(("Surname", "Resident", "County")):
        page.insert_text((72, 114 + 40 * at), label)
    add_fields(page)
    if signed:
        field = document.get_new_xref()
        value = "<</Type/Sig/ByteRange[0 1 2 3]/Contents<00>>>"
        document.update_object(field, f"<</FT/Sig/T(Signed)/V{value}>>")
        fields = document.xref_get_key(document.pdf_catalog(), "AcroForm/Fields")[1]
        document.xref_set_key(
            document.pdf_catalog(), "AcroForm/Fields", f"{fields[:-1]} {field} 0 R]"
        )
        document.xref_set_key(document.pdf_catalog(), "AcroForm/SigFlags", "3")
    return document.tobytes()


def booklet():
    document = pymupdf.open()
    for word in ("Tides", "Winds", "Fares"):
        document.new_page().insert_text((72, 100), f"{word} change by the season.")
    link = {"kind": pymupdf.LINK_GOTO, "from": pymupdf.Rect(72, 90, 120, 104), "page": 2}
    document[0].insert_link(link)
    document.set_toc([[1, "Tides", 1], [1, "Winds", 2], [1, "Fares", 3]])
    return document.tobytes()


def fill(server, name, flatten=False, **values):
    fields = [{"name": key, "value": value} for key, value in values.items()]
    return server.call("edit-pdf", filePath=name, action="fill", fields=fields, flatten=flatten)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="Poppler is not installed")
@pytest.mark.parametrize("flatten", [False, True])
def test_a_form_is_filled_from_its_labels_and_undone(server, flatten):
    name = server.put(f"form-{flatten}.pdf", blank := form())
    listed = server.text("read-doc", filePath=name, only="fields")
    names = {label: key for key, label in re.findall(r'(f\d) \(.*?\) "(\w+)"', listed)}
    values = {"Surname": "Łukasz (Jr) \\", "Resident": True, "County": "Moray"}

    assert not fill(server, name, flatten, **{names[k]: v for k, v in values.items()}).is_error

    shown = subprocess.run(
        ["pdftotext", server.root / name, "-"], capture_output=True
    ).stdout.decode()
    assert "Łukasz (Jr) \\" in shown and "Moray" in shown
    with pymupdf.open(stream=server.bytes(name)) as filled:
        stored = [it.field_value for it in filled[0].widgets()]
    assert stored == ([] if flatten else [values["Surname"], "Yes", "Moray"])
    server.done("edit-pdf", filePath=name, action="undo")
    assert server.bytes(name) == blank


@pytest.mark.parametrize(("values", "cause"), [({"f9": "x"}, "f9"), ({"f2": "Kent"}, "Moray")])
def test_a_fill_that_cannot_be_right_changes_nothing(server, values, cause):
    name = server.put("refused.pdf", blank := form())

    result = fill(server, name, f0="Reid", **values)

    assert code_of(result) and cause in text_of(result)
    assert server.bytes(name) == blank


def test_the_signed_bytes_of_a_file_stay(server):
    name = server.put("signed.pdf", signed := form(signed=True))

    assert code_of(fill(server, name, flatten=True, f0="Reid")) == "document_signed"
    assert not fill(server, name, f0="Reid").is_error
    assert server.bytes(name).startswith(signed)


def test_pages_keep_their_bookmarks_links_and_fields(server):
    parts = [
        {"filePath": server.put("booklet.pdf", booklet()), "pages": "3,1", "rotate": 90},
        {"filePath": server.put("claim.pdf", form())},
    ]

    server.done("edit-pdf", action="assemble", parts=parts, outputPath="joined.pdf")

    with pymupdf.open(stream=server.bytes("joined.pdf")) as joined:
        assert [(it.get_text()[:5], it.rotation) for it in joined] == [
            ("Fares", 90),
            ("Tides", 90),
            ("Surna", 0),
        ]
        assert {(title, page) for _, title, page in joined.get_toc()} == {
            ("booklet", 1),
            ("Tides", 2),
            ("Fares", 1),
            ("claim", 3),
        }
        assert [it["page"] for it in joined[1].get_links()] == [0]
        assert len(list(joined[2].widgets())) == 3


def test_only_a_true_quote_is_highlighted(server):
    name = server.put("marked.pdf", booklet())

    def mark(quote):
        quotes = [{"quote": quote, "note": "Check"}]
        return server.call("edit-pdf", filePath=name, action="highlight", quotes=quotes)

    assert mark("Winds never change").is_error
    assert not mark("Winds change").is_error
    with pymupdf.open(stream=server.bytes(name)) as marked:
        page = marked[1]
        (note,) = page.annots()
        assert (note.type[1], note.info["content"]) == ("Highlight", "Check")
        assert note.rect.contains(page.search_for("Winds change")[0] + (1, 3, -1, -3))


def test_lineage_holds_what_is_cited_and_a_repeated_note_is_short(server):
    source, other = server.put("tides.pdf", booklet()), server.put("other.pdf", form())
    server.text("read-doc", filePath=other)
    citations = [{"key": "t", "anchor": f"{source}#p1", "quote": "Tides change by the season."}]

    made = server.done(
        "create-markdown", title="Tide memo", content="One.[^t]\n\nTwo.[^t]", citations=citations
    )
    word = server.done(
        "create-doc", title="Tide note", content="One.[^t]\n\nTwo.[^t]", citations=citations
    )

    assert "other.pdf" not in server.text("get-lineage", filePath=made["filePath"])
    assert "tide-memo" in server.text("get-lineage", filePath=source)
    shown = server.text("read-doc", filePath=word["filePath"], mode="indepth")
    assert (shown.count("by the season"), shown.count("[^2]")) == (1, 2)
