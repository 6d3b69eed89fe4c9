"""create-excel and edit-excel through a client, and with them the flow that all writers share."""

import asyncio
import json
import os

import pytest

from quire_model.errors import QuireError
from quire_services.editing.in_use import refuse_if_in_use
from tests.support.servers import connect, json_of
from tests.worker.formats.xlsx.books import f, load, results

pytestmark = pytest.mark.anyio

DATA = [["Item", "Units", "Double"], ["Bolts", 4, f("B2*2")]]
SHEETS = [{"name": "Stock", "data": DATA}]


@pytest.fixture(scope="module")
async def client(tmp_path_factory):
    root = tmp_path_factory.mktemp("project").resolve()
    async with connect(root, tools="authoring") as client:
        client.root = root
        yield client


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error is not json_of(result)["success"]
    return json_of(result)


async def created(client, title, **arguments):
    reply = await call(client, "create-excel", sheets=SHEETS, title=title, **arguments)
    return client.root / reply["filePath"]


def set_units(client, path, value, cell="B2"):
    cells = [{"range": cell, "value": value}]
    return call(client, "edit-excel", filePath=str(path), action="set-cells", cells=cells)


def files(client):
    return {path: path.read_bytes() for path in client.root.rglob("*") if path.is_file()}


async def test_a_create_gives_the_whole_result_and_never_overwrites(client):
    arguments = {"sheets": json.dumps(SHEETS), "title": "Parts budget", "stylePreset": "business"}

    first = await call(client, "create-excel", tags=["q3"], **arguments)
    second = await call(client, "create-excel", **arguments)

    path = client.root / "docs/business/parts-budget.xlsx"
    assert results(path.read_bytes(), "Stock")[1] == ["Bolts", 4, 8]
    assert load(path.read_bytes()).properties.title == "Parts budget"
    assert first["message"].startswith(f"XLSX FILE WRITTEN TO DISK at: {path}")
    assert (first["clientMode"], first["category"], first["tags"]) == ("agent", "business", ["q3"])
    assert first["styleConfig"]["header"] == {
        "bold": True,
        "size": 11,
        "color": "FFFFFF",
        "background": "1B263B",
    }
    assert first["registryEntry"]["category"] == "business"
    assert "uploaded" not in first
    assert second["filePath"].endswith("parts-budget_1.xlsx")
    assert [r["enforcement"]["duplicatePrevented"] for r in (first, second)] == [False, True]


async def test_an_interactive_client_gets_a_short_result(client):
    reply = await call(client, "create-excel", sheets=SHEETS, clientHint="interactive")

    assert reply["message"] == f"Created: {client.root / 'docs' / 'stock.xlsx'}"
    assert not {"enforcement", "styleConfig"} & reply.keys()


async def test_a_dry_run_writes_nothing(client):
    before = files(client)

    reply = await call(client, "create-excel", sheets=SHEETS, dryRun=True, stylePreset="nope")

    assert reply["preview"]["sheets"] == [{"name": "Stock", "rows": 2, "columns": 3}]
    assert reply["preview"]["stylePreset"] == "minimal"
    assert "duplicatePrevented" not in reply["enforcement"]
    assert files(client) == before


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"sheets": [{"name": " Sheet1 ", "data": DATA}]}, "GENERIC_SHEET_NAME"),
        ({"sheets": [{"name": "x" * 32, "data": DATA}]}, "INVALID_SHEET_NAME"),
        ({"sheets": [{"name": "Stock", "data": [[f("SUM(")]]}]}, "INVALID_CELL"),
        ({"sheets": [{"name": "Stock", "data": [[10**30 + 1]]}]}, "INVALID_CELL"),
        ({"sheets": SHEETS, "style": {"zebraColor": "plaid"}}, "INVALID_COLOR"),
        ({"sheets": SHEETS, "outputPath": "../outside.xlsx"}, "path_denied"),
        ({"sheets": []}, "invalid_arguments"),
    ],
)
async def test_a_failed_create_leaves_no_file(client, arguments, code):
    before = files(client)

    assert (await call(client, "create-excel", **arguments))["error"] == code
    assert files(client) == before


async def test_each_action_answers_and_the_registry_entry_stays(client):
    path = await created(client, "Warehouse count", category="research", tags=["stock"])

    def edit(action, **arguments):
        return call(client, "edit-excel", filePath=str(path), action=action, **arguments)

    rows = await edit("append-rows", sheetName="Stock", rows='[["Nuts", 2]]')
    added = await edit("append-sheet", sheetData={"name": "Old", "data": DATA})
    replaced = await edit("replace-sheet", sheetName="Old", sheetData={"data": [["Gone"]]})
    before = files(client)
    preview = (await edit("preview", cells={"range": "Stock!B2", "value": 1}))["preview"]

    assert (rows["sheetName"], rows["rowsAdded"]) == ("Stock", 1)
    assert (added["sheetName"], added["rows"], added["totalSheets"]) == ("Old", 2, 2)
    assert (replaced["sheetName"], replaced["rows"]) == ("Old", 1)
    assert preview["currentWorkbook"]["sheets"] == ["Stock", "Old"]
    assert preview["changes"] == [
        {"type": "set-cells", "sheet": "Stock", "range": "B2", "cells": 1}
    ]
    assert files(client) == before
    assert "needs `rows`" in (await edit("append-rows", sheetName="Stock"))["message"]
    flat = await edit("append-rows", sheetName="Stock", rows=["Nuts", 2])
    assert "list of rows" in flat["message"]
    entry = json.loads((client.root / "docs/registry.json").read_bytes())["documents"][-1]
    assert (entry["title"], entry["category"], entry["tags"]) == (
        "Warehouse count",
        "research",
        ["stock"],
    )


async def test_null_empties_a_cell(client):
    path = await created(client, "Emptied")

    await set_units(client, path, None)

    assert results(path.read_bytes(), "Stock")[1] == ["Bolts", None, 0]


async def test_edits_sent_together_all_land(client):
    path = await created(client, "Together")

    await asyncio.gather(*(set_units(client, path, n, f"A{n}") for n in (3, 4, 5)))

    assert [row[0] for row in results(path.read_bytes(), "Stock")[2:]] == [3, 4, 5]


async def test_a_file_changed_during_an_edit_is_left_as_it_was_saved(client, monkeypatch):
    path, pool = await created(client, "Raced"), client.services.pool
    run = pool.run

    async def run_while_someone_saves(*arguments):
        path.write_bytes(b"saved by someone else")
        return await run(*arguments)

    monkeypatch.setattr(pool, "run", run_while_someone_saves)

    assert (await set_units(client, path, 1))["error"] == "FILE_CHANGED"
    assert path.read_bytes() == b"saved by someone else"


async def test_a_workbook_open_in_excel_is_neither_edited_nor_overwritten(client):
    path = await created(client, "Opened")
    path.with_name(f"~${path.name}").touch()
    before = files(client)

    edited = await set_units(client, path, 1)
    overwritten = await call(
        client, "create-excel", sheets=SHEETS, outputPath=str(path), preventDuplicates=False
    )

    assert edited["error"] == overwritten["error"] == "FILE_LOCKED"
    assert files(client) == before


@pytest.mark.parametrize(
    ("name", "lock"),
    [
        ("report.docx", "~$report.docx"),
        ("reports.docx", "~$eports.docx"),
        ("annual report.docx", "~$nual report.docx"),
        ("plan.xlsx", ".~lock.plan.xlsx#"),
    ],
)
def test_the_lock_files_of_word_and_libreoffice_are_noticed(tmp_path, name, lock):
    (tmp_path / name).touch()
    refuse_if_in_use(tmp_path / name)
    (tmp_path / lock).touch()

    with pytest.raises(QuireError, match="is open in"):
        refuse_if_in_use(tmp_path / name)


async def test_a_full_disk_leaves_the_old_file_whole(client, monkeypatch):
    path = await created(client, "Cramped")
    before = files(client)

    def no_space(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", no_space)

    assert "No space" in (await set_units(client, path, 1))["message"]
    assert files(client) == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "File not found"), (b"", "empty"), (b"a,b\n1,2", "not a Word, Excel")],
)
async def test_what_is_no_workbook_is_named(client, content, cause):
    path = client.root / f"odd-{len(cause)}.xlsx"
    if content is not None:
        path.write_bytes(content)

    assert cause in (await set_units(client, path, 1))["message"]


async def test_the_two_tools_cost_a_client_under_5000_bytes(client):
    tools = [tool for tool in (await client.list_tools()).tools if tool.name.endswith("-excel")]
    listed = [[tool.name, tool.description, tool.input_schema] for tool in tools]

    assert len(tools) == 2
    assert len(json.dumps(listed, separators=(",", ":"))) < 5000


async def test_a_dry_run_of_an_edit_leaves_the_workbook_as_it_was(client):
    path = await created(client, "Dry edit")
    before = files(client)

    reply = await call(
        client,
        "edit-excel",
        filePath=str(path),
        action="append-rows",
        sheetName="Stock",
        rows=[["Nuts", 2]],
        dryRun=True,
    )

    assert reply["preview"]["changes"][0]["range"] == "A3:C3"
    assert files(client) == before


async def test_older_arguments_that_have_no_effect_are_named(client):
    made = await call(client, "create-excel", sheets=SHEETS, stylePreset="nope", unset=None)
    edit = {"filePath": made["filePath"], "sheetName": "Stock", "rows": [["Lost"]]}
    renamed = {"name": "Parts", "data": DATA}
    replaced = await call(client, "edit-excel", action="replace-sheet", sheetData=renamed, **edit)

    assert "no preset 'nope'" in made["warnings"][0]
    assert "the other had no effect" in replaced["warnings"][0]
    assert "keeps the sheet's name" in replaced["warnings"][1]


async def test_cells_without_rows_are_not_made_into_a_column(client):
    path = await created(client, "Flat rows")
    append = {"filePath": str(path), "action": "append-rows", "sheetName": "Stock"}

    replies = [
        await call(client, "edit-excel", rows='["Nuts", 2]', **append),
        await call(client, "create-excel", sheets=[{"name": "Flat", "data": [1, 2]}]),
        await call(client, "create-doc", title="Flat table", tables=[["a", "b"], ["c", "d"]]),
    ]

    assert all("lacks one level of brackets" in reply["message"] for reply in replies)
    assert (await call(client, "edit-excel", rows=['["Nuts", 2]', "Note"], **append))["success"]


async def test_a_look_alone_keeps_what_the_cells_hold(client):
    path = await created(client, "Restyled")
    cells = [
        {"range": "A:C", "value": {"color": "RED"}},
        {"range": "B2", "values": [[5, {"format": "0.00"}]]},
    ]

    await call(client, "edit-excel", filePath=str(path), action="set-cells", cells=cells)

    sheet = load(path.read_bytes())["Stock"]
    assert results(path.read_bytes(), "Stock") == [["Item", "Units", "Double"], ["Bolts", 5, 10]]
    assert (sheet["C2"].value, sheet["C2"].number_format) == ("=B2*2", "0.00")
    assert sheet["A2"].font.color.rgb.endswith("EF4444")


async def test_a_whole_column_means_its_cells_in_use(client):
    path = await created(client, "Emptied")

    reply = await set_units(client, path, None, cell="A:A")

    assert reply["cellsSet"] == 2
    assert results(path.read_bytes(), "Stock")[1] == [None, 4, 8]
