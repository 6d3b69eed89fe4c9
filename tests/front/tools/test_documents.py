from pathlib import Path

import pytest

from tests.support.servers import connect, json_of, text_of
from tests.worker.formats.docx.samples import REPORT, chart, select, texts

pytestmark = pytest.mark.anyio


def bytes_of(path):
    return Path(path).read_bytes()


async def call(client, tool, **arguments):
    return json_of(await client.call_tool(tool, arguments))


async def test_a_document_is_written_read_and_edited_by_its_anchors(tmp_path):
    (tmp_path / "chart.png").write_bytes(chart())
    async with connect(tmp_path) as client:
        made = await call(client, "create-doc", title="Отчёт", content=REPORT, tags=["unheard-of"])
        path = made["filePath"]
        read = text_of(await client.call_tool("read-doc", {"filePath": path, "mode": "indepth"}))
        anchor = next(line for line in read.splitlines() if "# " in line and "Priorities" in line)
        anchor = anchor[anchor.index("[b") + 1 :].partition("]")[0]
        renamed = await call(
            client, "edit-doc", filePath=path, action="replace", anchor=anchor, content="Plans"
        )
        written = bytes_of(path)
        edits = [{"action": "append", "content": "More"}, {"action": "delete", "section": "Nope"}]
        failed = await call(client, "edit-doc", filePath=path, edits=edits)
        preview = await call(client, "edit-doc", filePath=path, action="preview")
        listed = await call(client, "list-documents")

    assert Path(path).stem == "отчёт"
    assert renamed["success"]
    assert select(written, "//w:p[w:pPr/w:pStyle/@w:val='Heading2']//w:t/text()") == ["Plans"]
    assert failed["message"].startswith("Edit 2 of 2")
    assert bytes_of(path) == written
    assert preview["preview"]["changes"][0]["current"]["hasImages"]
    assert (listed[0]["title"], listed[0]["tags"]) == ("Отчёт", ["unheard-of"])
    assert listed[0]["description"].startswith("Revenue was 480")


async def test_the_older_arguments_work_in_the_shapes_that_clients_send(tmp_path):
    async with connect(tmp_path) as client:
        made = await call(
            client,
            "create-doc",
            title="Budget",
            paragraphs='["One", "{\\"text\\": \\"Two\\", \\"headingLevel\\": \\"heading1\\"}"]',
            tables=[[["a", 1], ["b"]]],
            header='{"text": "Acme", "color": "#f00"}',
            margins={"top": "2000"},
            backgroundColor="GRAY_50",
            style={"heading1": {"color": "teal", "underline": True}},
        )
        data = bytes_of(made["filePath"])
        again = await call(client, "create-doc", title="budget")
        legacy = await call(
            client,
            "edit-doc",
            filePath=made["filePath"],
            action="append",
            content="x",
            useLegacy=True,
        )

    assert texts(data) == ["Budget", "One", "Two", "a", "1", "b"]
    assert made["header"] == {"text": "Acme", "alignment": "left", "color": "FF0000"}
    assert select(data, "//w:pgMar/@w:top | //w:background/@w:color") == ["F9FAFB", "2000"]
    assert select(data, "//*[@w:styleId='Heading1']//w:color/@w:val", "styles") == ["14B8A6"]
    assert again["duplicate"]
    assert legacy["legacyMode"]
    assert texts(bytes_of(made["filePath"])) == [*texts(data), "x"]


async def test_citations_are_checked_and_a_refusal_leaves_no_file(tmp_path):
    root = tmp_path / "project"
    root.mkdir()
    (root / "source.txt").write_text("Revenue was 480 million.\n", encoding="utf-8")
    (tmp_path / "outside.png").write_bytes(chart())

    def cited(quote):
        citation = {"key": "k", "anchor": "source.txt#b1", "quote": quote}
        return {"content": "Up.[^k]", "citations": [citation]}

    async with connect(root) as client:
        wrong = await call(client, "create-doc", title="Memo", **cited("Revenue was 430 million."))
        outside = await call(client, "create-doc", title="Memo", content="![a](../outside.png)")
        dry = await call(client, "create-doc", title="Memo", content="Text", dryRun=True)
        assert [path.name for path in root.rglob("*") if path.is_file()] == ["source.txt"]
        note = await call(client, "create-markdown", title="Note", **cited("was 480 million"))
        pdf = await call(client, "create-doc", title="Memo", format="pdf", **cited("480 million"))

    assert "480" in wrong["message"]
    assert "--allow-root" in outside["message"]
    assert dry["preview"]["paragraphCount"] == 1
    assert "was 480 million" in bytes_of(note["filePath"]).decode()
    assert bytes_of(pdf["filePath"]).startswith(b"%PDF")


async def test_no_argument_is_dropped_in_silence_and_a_preview_never_writes(tmp_path):
    async with connect(tmp_path) as client:
        made = await call(client, "create-doc", title="Minutes", content="Old")
        notes = await call(client, "create-markdown", title="Notes", tables=[[["a"]]])
        path, edits = made["filePath"], [{"action": "append", "content": "New"}]
        written = bytes_of(path)
        preview = await call(client, "edit-doc", filePath=path, action="preview", edits=edits)
        assert bytes_of(path) == written
        titled = await call(client, "edit-doc", filePath=path, action="append", title="T", text="x")
        markdown = await call(client, "edit-doc", filePath=notes["filePath"], edits=edits)

    assert b"| a" in bytes_of(notes["filePath"])
    assert preview["preview"]["impact"] == "1 edit(s) would be made"
    assert "`title` had no effect" in titled["warnings"][0]
    assert "call create-markdown with preventDuplicates: false" in markdown["message"]


async def test_a_replace_that_was_meant_for_a_part_never_takes_the_whole_body(tmp_path):
    async with connect(tmp_path) as client:
        made = await call(client, "create-doc", title="Rates", content="Old", tables=[[["a"]]])
        replace = {"filePath": made["filePath"], "action": "replace"}
        words = await call(client, "edit-doc", text="New", **replace)
        both = await call(client, "edit-doc", find="Old", text="One", content="Two", **replace)
        await call(client, "edit-doc", row=1, column=1, text="b", **replace)
        header = await call(client, "create-doc", title="Letter", header={"left": "Acme"})

    assert texts(bytes_of(made["filePath"])) == ["Rates", "Old", "b"]
    assert {words["error"], both["error"], header["error"]} == {"invalid_arguments"}


async def test_a_deleted_title_leaves_the_registry(tmp_path):
    async with connect(tmp_path) as client:
        made = await call(client, "create-doc", title="Osprey", content="Text", outputPath="a.docx")
        await call(client, "edit-doc", filePath=made["filePath"], action="delete", anchor="b1")
        listed = await call(client, "list-documents")

    assert listed[0]["title"] == "a"
