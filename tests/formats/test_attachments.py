"""Mail, and the documents inside documents."""

import io
import json
import zipfile

import pymupdf
import pytest

from quire_model.jobs import ReadAttachment
from tests.support.containers import compound_file, eml, outlook_item
from tests.support.driver import code_of
from tests.support.office import docx, p, xlsx, zipped
from tests.support.servers import text_of

BOOK = xlsx(lambda book, sheet: sheet.write_row("A1", ["Scaffolding", 1250]))


def pdf(*pages, **embedded):
    with pymupdf.open() as document:
        for text in pages:
            document.new_page().insert_text((72, 200), text)
        for name, data in embedded.items():
            document.embfile_add(name, data, filename=f"{name}.xml")
        return document.tobytes()


def test_an_attachment_is_listed_read_found_verified_and_cited(server):
    files = [("bill.pdf", pdf("Cover", "Amount due 310.00")), ("costs.xlsx", BOOK), ("a.zip", b"x")]

    reply = server.shown("post.eml", eml(attachments=files))

    assert "Attachment [post.eml#a1]: bill.pdf" in reply and "From: Depot" in reply
    assert "a.zip, 1 bytes, of a type that cannot be read" in reply
    assert "310.00" in server.text("read-doc", anchor="post.eml#a1/p2")
    assert "310.00" in server.text("read-doc", filePath="post.eml", anchor="a1/p2")
    assert "[post.eml#a1/p2]" in server.text("search-docs", query="amount due", path="post.eml")
    assert "[post.eml#a2/Q3!A1:B1]" in server.text("search-docs", query="scaffolding")
    quote = {"anchor": "post.eml#a1/p1", "quote": "Amount due 310.00"}
    assert server.text("verify-quotes", quotes=[quote]).startswith("moved to [post.eml#a1/p2")
    assert not server.call("view-page", anchor="post.eml#a1/p2").is_error
    assert code_of(server.call("read-doc", anchor="post.eml#a9")) == "place_not_found"
    cited = {"title": "Dues", "content": "Owed.[^a]", "citations": [{"key": "a", **quote}]}
    server.text("create-markdown", **cited)
    server.put("post.eml", eml(attachments=[("bill.pdf", pdf("Cover", "Amount due 390.00"))]))
    checked = server.text("drift-monitor", action="check-citations")
    assert "differs" in checked and "post.eml#a1/p2" in json.dumps(json.loads(checked))


def test_outlook_mail_gives_its_headers_and_the_mail_inside_it(server):
    inner = outlook_item("Quote", "Ask for the discount.", [("costs.xlsx", BOOK)], header_bytes=24)

    reply = server.shown(
        "fwd.msg", compound_file(outlook_item("Fwd", "Below.", [("Quote", inner)]))
    )

    assert "# Fwd" in reply and "Dépôt" in reply and "Mar 2026" in reply and "To: Office" in reply
    assert "Ask for the discount." in server.text("read-doc", anchor="fwd.msg#a1", mode="indepth")
    assert "1250" in server.text("read-doc", anchor="fwd.msg#a1/a1/Q3!A1:B1")


def test_a_body_in_a_legacy_code_page_with_flowed_lines(server):
    head = b"Subject: =?iso-8859-2?Q?=AF=F3=B3w?=\nContent-Type: text/plain; format=flowed;"
    reply = server.shown("old.eml", head + b" charset=iso-8859-1\n\nPay \x8040 by \nFriday.\n")

    assert "# Żółw" in reply and "Pay €40 by Friday." in reply


def test_the_xml_inside_an_invoice(server):
    assert "[inv.pdf#a1]: factur.xml" in server.shown(
        "inv.pdf", pdf("Invoice", factur=b"<Due>77</Due>")
    )
    assert "<Due>77</Due>" in server.text("read-doc", anchor="inv.pdf#a1/b1")


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_workbook_inside_a_word_document(server, wrapped):
    with zipfile.ZipFile(io.BytesIO(docx(p("Memo")))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/oleObject"
    link = f'<Relationship Id="o" Type="{kind}" Target="embeddings/o.bin"/></Relationships>'
    name = "word/_rels/document.xml.rels"
    parts[name] = parts[name].replace(b"</Relationships>", link.encode())
    parts["word/embeddings/o.bin"] = compound_file({"Package": BOOK}) if wrapped else BOOK

    assert "[memo.docx#a1]" in server.shown("memo.docx", zipped(parts))
    assert "Scaffolding" in server.text("read-doc", anchor="memo.docx#a1", mode="indepth")


def test_mail_in_mail_is_followed_to_the_stated_depth(server):
    data = eml(body="The innermost word is gooseberry.")
    for number in range(6):
        data = eml(f"Level {number}", attachments=[("inner.eml", data)])
    server.put("deep.eml", data)

    assert "Level 1" in server.text("read-doc", anchor="deep.eml#a1/a1/a1/a1")
    assert code_of(server.call("read-doc", anchor="deep.eml#a1/a1/a1/a1/a1")) == "NESTED_TOO_DEEPLY"
    assert "4 deep at most" in server.text("search-docs", query="gooseberry", path="deep.eml")


def test_endlessly_nested_parts_are_refused(server):
    result = server.read(
        server.put("loop.eml", b"Subject: a\nContent-Type: message/rfc822\n\n" * 50_000)
    )

    assert code_of(result) == "NESTED_TOO_DEEPLY"
    assert "Next" in text_of(server.read(server.put("next.txt", b"Next")))


def test_one_attachment_can_be_searched(server):
    files = [("bill.pdf", pdf("Cover", "Wharfage due")), ("note.txt", b"Wharfage paid")]
    server.put("two.eml", eml(attachments=files))

    reply = server.text("search-docs", query="wharfage", path="two.eml#a1")

    assert "[two.eml#a1/p2]" in reply and "paid" not in reply
    assert code_of(server.call("search-docs", query="x", path="two.eml#a3")) == "place_not_found"


@pytest.mark.parametrize(("room", "jobs"), [(1000, 1), (21, 3), (1, 6)])
def test_attachments_are_unpacked_in_batches(server, monkeypatch, room, jobs):
    monkeypatch.setattr("quire_services.documents.document.ATTACHMENT_BATCH_BYTES", room)
    texts = [f"Lot {n} {room:04}" for n in range(6)]
    name = server.put(f"{room}.eml", eml(attachments=[(f"{it}.txt", it.encode()) for it in texts]))
    server.jobs.clear()

    for at in (3, 0, 5, 1, 2, 4):
        assert texts[at] in server.text("read-doc", anchor=f"{name}#a{at + 1}")

    assert sum(isinstance(job, ReadAttachment) for job in server.jobs) == jobs
