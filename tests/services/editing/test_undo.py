import asyncio
import os

import pytest

from quire_cache import versions
from quire_front.catalog import DOC_PROCESSOR
from tests.services.editing.support import SHEETS, call, created, edit, files
from tests.services.projects.support import REGISTRY, read
from tests.support.servers import connect
from tests.worker.formats.docx.samples import texts

pytestmark = pytest.mark.anyio


def entry_of(client, path):
    return next(e for e in read(client.root, REGISTRY)["documents"] if e["filePath"] == str(path))


@pytest.mark.parametrize(("mode", "survives"), [("persistent", True), ("ephemeral", False)])
async def test_undo_goes_back_step_by_step_and_outlives_a_restart(tmp_path, mode, survives):
    async with connect(tmp_path, cache_mode=mode) as client:
        path, states = await created(client, "create-excel", "Parts", sheets=SHEETS), []
        for units in (5, 6, 7):
            states.append(path.read_bytes())
            await edit(client, path, "set-cells", cells=[{"range": "B2", "value": units}])
        assert (await edit(client, path, "undo"))["success"]
        assert path.read_bytes() == states[2]
    async with connect(tmp_path, cache_mode=mode) as client:
        for state in (states[1], states[0]) if survives else ():
            await edit(client, path, "undo")
            assert path.read_bytes() == state
        assert (await edit(client, path, "undo"))["error"] == "NOTHING_TO_UNDO"

    assert {file.name for file in files(tmp_path)} == {path.name, "registry.json", ".quire.lock"}


async def test_undo_never_takes_work_done_elsewhere(client):
    path = await created(client, "create-doc", "Shared", content="One")
    first = path.read_bytes()
    await edit(client, path, "append", content="Two")
    theirs = path.read_bytes() + b"\0"
    path.write_bytes(theirs)

    assert (await edit(client, path, "undo"))["error"] == "FILE_CHANGED"
    assert (await edit(client, path, "append", content="Three"))["success"]
    assert (await edit(client, path, "undo"))["success"]
    assert (await edit(client, path, "undo"))["error"] == "FILE_CHANGED"
    assert path.read_bytes() == theirs
    path.write_bytes(first)
    assert (await edit(client, path, "undo"))["error"] == "FILE_CHANGED"


async def test_a_dry_run_or_an_open_file_uses_up_no_step(client):
    path = await created(client, "create-doc", "Tried", content="One")
    first = path.read_bytes()
    await edit(client, path, "append", content="Two")
    await edit(client, path, "append", content="Never", dryRun=True)
    before = files(client.root)

    assert (await edit(client, path, "undo", dryRun=True))["action"] == "preview"
    assert files(client.root) == before
    (lock := path.with_name(f"~${path.name}")).touch()
    assert (await edit(client, path, "undo"))["error"] == "FILE_LOCKED"
    lock.unlink()
    await edit(client, path, "undo")
    assert path.read_bytes() == first


@pytest.mark.parametrize(
    ("tool", "name", "body"),
    [
        ("create-markdown", "kept.md", {"content": "New"}),
        ("create-doc", "kept.pdf", {"content": "New"}),
        ("create-doc", "kept.docx", {"content": "New"}),
        ("create-excel", "kept.xlsx", {"sheets": SHEETS}),
    ],
)
async def test_an_overwrite_is_said_and_can_be_taken_back(client, tool, name, body):
    (path := client.root / name).write_bytes(b"the user's own")

    made = await call(
        client, tool, title="Budget", outputPath=str(path), preventDuplicates=False, **body
    )
    assert made["overwrote"] and path.read_bytes() != b"the user's own"
    await edit(client, path, "undo")

    assert path.read_bytes() == b"the user's own"
    assert entry_of(client, path)["title"] == "kept"


async def test_the_registry_follows_an_undo_and_a_copy(client):
    source = await created(
        client, "create-markdown", "Tides", content="High at six.\n\nLow at noon."
    )

    def cited(key, quote):
        citation = {"key": key, "anchor": str(source), "quote": quote}
        return {"content": f"So.[^{key}]", "citations": [citation]}

    def quotes(path):
        return [c["quote"] for c in entry_of(client, path)["lineage"]["citations"]]

    path = await created(client, "create-doc", "Sailing", content="Plain")
    await edit(client, path, "append", **cited("a", "High at six"))
    await edit(client, path, "replace", title="Rowing", **cited("b", "Low at noon"))
    assert quotes(path) == ["Low at noon"]

    await edit(client, path, "undo")
    assert (quotes(path), entry_of(client, path)["title"]) == (["High at six"], "Sailing")
    await edit(client, path, "append", outputPath="copy.docx", **cited("c", "Low at noon"))
    assert quotes(client.root / "copy.docx") == ["High at six", "Low at noon"]
    assert quotes(path) == ["High at six"]
    await edit(client, path, "undo")
    assert quotes(path) == entry_of(client, path)["lineage"]["sources"] == []
    derived = entry_of(client, source)["lineage"]["derivatives"]
    assert [link["filePath"] for link in derived] == [str(client.root / "copy.docx")]


async def test_removed_text_leaves_the_registry_until_it_is_restored(client):
    secret = "The offer is 4.2 million at the most."
    path = await created(client, "create-doc", "Bid for Acme", content=f"{secret}\n\nRest")

    await edit(client, path, "delete", anchor="b2")
    await edit(client, path, "replace-text", find="Acme", text="Initech")
    assert "description" not in entry_of(client, path)
    assert entry_of(client, path)["title"] == "Bid for Initech"
    await edit(client, path, "undo")
    await edit(client, path, "undo")
    assert entry_of(client, path)["description"] == secret


async def test_an_output_path_leaves_the_original_and_any_other_file_alone(client):
    path = await created(client, "create-doc", "Offer", content="One")
    book = await created(client, "create-excel", "Counts", sheets=SHEETS)
    originals, copy = (path.read_bytes(), book.read_bytes()), client.root / "out/v2.docx"

    def save_as(output, content="Two", **options):
        return edit(client, path, "append", content=content, outputPath=output, **options)

    assert (await save_as("out/v2"))["filePath"] == str(copy)
    rows = await edit(client, book, "append-rows", sheetName="Stock", rows=[[1]], outputPath="out/")
    assert rows["filePath"] == str(client.root / "out" / book.name)
    os.link(path, client.root / "linked.docx")
    before = files(client.root)
    assert "drop outputPath" in (await save_as("linked.docx"))["message"]
    assert (await save_as("out/v2.docx"))["error"] == "FILE_EXISTS"
    assert (await save_as("out/v2", preventDuplicates=False))["error"] == "FILE_EXISTS"
    assert "drop outputPath" in (await save_as(str(path)))["message"]
    assert "with .docx" in (await save_as("out/v3.pdf"))["message"]
    assert (await save_as("../v3.docx"))["error"] == "path_denied"
    assert (await save_as("new/v3.docx", dryRun=True))["action"] == "preview"
    assert files(client.root) == before
    await save_as("out/v2.docx", "Three", preventDuplicates=False)
    assert texts(copy.read_bytes()) == ["Offer", "One", "Three"]
    await edit(client, copy, "undo")
    assert texts(copy.read_bytes()) == ["Offer", "One", "Two"]
    assert (path.read_bytes(), book.read_bytes()) == originals


async def test_two_folders_keep_their_namesakes_under_both_commands(client, tmp_path):
    async def write_both(client):
        options = {"title": "Notes", "preventDuplicates": False, "enforceDocsFolder": None}
        return [
            await call(client, "create-markdown", content=n, outputPath=f"{n}/notes.md", **options)
            for n in "AB"
        ]

    await write_both(client)
    async with connect(tmp_path, DOC_PROCESSOR) as older:
        moved = await write_both(older)

    assert [(client.root / n / "notes.md").read_text().split()[-1] for n in "AB"] == ["A", "B"]
    assert [
        (tmp_path / "docs" / n).read_text().split()[-1] for n in ("notes.md", "notes_1.md")
    ] == ["A", "B"]
    assert "give it as outputPath" in moved[1]["warnings"][0]


async def test_no_change_is_made_that_could_not_be_taken_back(client, monkeypatch):
    path = await created(client, "create-doc", "Cramped", content="One")
    before = files(client.root)

    def no_space(*_, **__):
        raise OSError(28, os.strerror(28))

    monkeypatch.setattr(versions, "write_atomically", no_space)

    assert "kept for undo" in (await edit(client, path, "append", content="Two"))["message"]
    assert files(client.root) == before


async def test_two_servers_share_one_history(client):
    path = await created(client, "create-doc", "Raced", content="One")
    first = path.read_bytes()
    async with connect(client.root, project_root=str(client.root / "docs")) as other:
        calls = (edit(each, path, "append", content="More") for each in (client, other) * 2)
        made = sum(reply["success"] for reply in await asyncio.gather(*calls))
        assert texts(path.read_bytes()).count("More") == made > 0
        await asyncio.gather(*(edit((other, client)[n % 2], path, "undo") for n in range(made)))

    assert path.read_bytes() == first
