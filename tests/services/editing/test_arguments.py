import shutil

import pytest

from tests.services.editing.support import SHEETS, call, created, edit, files

pytestmark = pytest.mark.anyio

DOC, BOOK = {"filePath": "docs/rates.docx"}, {"filePath": "docs/parts.xlsx"}
APPEND, NEW = {"action": "append", "content": "x"}, {"title": "Fresh", "content": "x"}
SET = BOOK | {"action": "set-cells", "cells": [{"range": "B2", "value": 1}]}
ROWS = BOOK | {"action": "append-rows", "sheetName": "Stock", "rows": [[1]]}
SHEET = {"name": "More", "data": [["a"]]}


@pytest.fixture(scope="module", autouse=True)
async def documents(client):
    await created(client, "create-doc", "Rates", content="Old", tables=[[["a"], ["b"]]])
    await created(client, "create-excel", "Parts", sheets=SHEETS)


async def refusal(client, tool, arguments):
    before = files(client.root)
    reply = await call(client, tool, **arguments)
    assert files(client.root) == before
    assert not reply["success"]
    return reply["message"]


@pytest.mark.parametrize(
    ("tool", "arguments", "unknown", "nearest"),
    [
        ("edit-doc", DOC | APPEND | {"track_changes": True}, "track_changes", "trackChanges"),
        ("edit-doc", DOC | {"edits": [APPEND, {"ancor": "b1"}]}, "edits[1].ancor", "anchor"),
        ("edit-doc", DOC | {"edits": [{"dry_run": True}]}, "edits[0].dry_run", "dryRun"),
        ("edit-excel", SET | {"output": "b.xlsx"}, "output", "outputPath"),
        ("edit-excel", SET | {"cells": '[{"range":"A1","vals":[]}]'}, "cells[0].vals", "values"),
        ("edit-excel", ROWS | {"rows": [[{"formla": "=1"}]]}, "formla", "formula"),
        ("edit-excel", ROWS | {"style": {"zebra": "RED"}}, "style.zebra", "zebraColor"),
        (
            "edit-excel",
            BOOK | {"action": "append-sheet", "sheetData": SHEET | {"chart": {}}},
            "sheetData.chart",
            "charts",
        ),
        ("create-doc", NEW | {"dry_run": True}, "dry_run", "dryRun"),
        ("create-doc", NEW | {"margins": {"lft": 9}}, "margins.lft", "left"),
        (
            "create-doc",
            NEW | {"header": {"text": "A", "align": "left"}},
            "header.align",
            "alignment",
        ),
        ("create-doc", NEW | {"style": {"font": {"colour": "RED"}}}, "style.font.colour", "color"),
        (
            "create-doc",
            NEW | {"paragraphs": [{"text": "A", "italic": 1}]},
            "paragraphs[].italic",
            "italics",
        ),
        ("create-markdown", NEW | {"citations": [{"qoute": "A"}]}, "citations[0].qoute", "quote"),
        (
            "create-excel",
            {"sheets": [SHEET | {"charts": [{"titel": "A"}]}]},
            "sheets[0].charts[0].titel",
            "title",
        ),
        ("dna", {"action": "init", "company": "Acme"}, "company", "companyName"),
        ("blueprint", DOC | {"action": "learn", "nam": "a"}, "nam", "name"),
        ("watch-document", {"file_path": "docs/rates.docx"}, "file_path", "filePath"),
    ],
)
async def test_an_unknown_argument_is_refused_with_the_nearest(
    client, tool, arguments, unknown, nearest
):
    message = await refusal(client, tool, arguments)

    assert f"`{unknown}` is unknown. The nearest known name is `{nearest}`" in message


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        (DOC | {"action": "delete", "anchor": "b3", "column": 2}, "column"),
        (DOC | {"action": "delete", "anchor": "b3", "row": 0}, "row"),
        (DOC | {"edits": [{"action": "delete", "anchor": "b3", "column": 1}]}, "column"),
        (DOC | {"edits": [{"action": "delete", "anchor": "b3"}], "row": 2}, "row"),
        (DOC | {"edits": [APPEND | {"outputPath": "v2.docx"}]}, "outputPath"),
        (DOC | {"action": "delete", "anchor": "b2", "text": "Old"}, "text"),
        (DOC | {"action": "replace-text", "find": "a", "text": "b", "column": 1}, "column"),
        (DOC | {"action": "replace-section", "anchor": "b3", "text": "b", "row": 1}, "row"),
        (DOC | {"action": "replace", "content": "b", "all": True}, "all"),
        (DOC | {"action": "insert", "find": "Old", "text": "b", "all": True}, "all"),
        (DOC | {"action": "comment", "anchor": "b2", "text": "b", "count": 2}, "count"),
        (DOC | APPEND | {"position": "start"}, "position"),
        (DOC | {"action": "undo", "count": 2}, "count"),
        (DOC | {"action": "undo", "outputPath": "v2.docx"}, "outputPath"),
        (SET | {"rows": [[1]]}, "rows"),
        (SET | ROWS, "cells"),
        (BOOK | {"action": "undo", "sheetName": "Stock"}, "sheetName"),
    ],
)
async def test_an_argument_that_the_action_does_not_use_is_refused(client, arguments, unused):
    tool = "edit-doc" if arguments["filePath"] == DOC["filePath"] else "edit-excel"

    assert f"`{unused}`" in await refusal(client, tool, arguments)


@pytest.mark.parametrize(
    ("tool", "arguments", "name"),
    [
        ("create-doc", NEW | {"tables": [["a"], ["b"]]}, "tables"),
        ("create-doc", NEW | {"tables": [[["a"]], ["b", "c"]]}, "tables[1]"),
        ("create-doc", NEW | {"paragraphs": [{"table": ["a", "b"]}]}, "paragraphs[].table"),
        ("edit-doc", DOC | {"edits": [APPEND | {"tables": '["a", "b"]'}]}, "edits[0].tables"),
        ("edit-excel", SET | {"cells": [{"range": "A1", "values": [1, 2]}]}, "cells[0].values"),
    ],
)
async def test_cells_without_rows_are_refused_wherever_they_stand(client, tool, arguments, name):
    assert f"`{name}` lacks one level of brackets" in await refusal(client, tool, arguments)


@pytest.fixture(scope="module")
def namesakes(client):
    for folder in ("2023", "2024", "2024/drafts"):
        (client.root / folder).mkdir()
        shutil.copy(client.root / DOC["filePath"], client.root / folder / "a.docx")
        shutil.copy(client.root / BOOK["filePath"], client.root / folder / "a.xlsx")
    shutil.copy(client.root / DOC["filePath"], client.root / "a.docx")


@pytest.mark.parametrize("path", ["2023/a.docx", "gone/a.docx", "a.docx", "other.docx"])
async def test_an_anchor_into_another_file_is_refused(client, namesakes, path):
    delete = {"action": "delete", "anchor": f"{path}#b2"}

    for edits in (delete, {"edits": [APPEND, delete]}):
        message = await refusal(client, "edit-doc", {"filePath": "2024/a.docx"} | edits)
        assert "another file" in message


@pytest.mark.parametrize(
    "anchor",
    ["[2024/drafts/a.docx#b2]", "{root}/2024/drafts/a.docx#b2", "Drafts\\A.docx#b2", "#b2"],
)
async def test_an_anchor_may_spell_the_file_in_another_way(client, namesakes, anchor):
    path, anchor = client.root / "2024/drafts/a.docx", anchor.format(root=client.root)

    assert (await edit(client, path, "delete", anchor=anchor, dryRun=True))["success"]


async def test_a_range_in_another_workbook_is_refused(client, namesakes):
    cells = [{"range": "2023/a.xlsx#Stock!B2", "value": 1}]

    message = await refusal(client, "edit-excel", SET | {"filePath": "2024/a.xlsx", "cells": cells})

    assert "2023/a.xlsx" in message


async def test_the_older_arguments_and_blank_ones_stay_accepted(client):
    heading = {"size": 14, "color": "111111", "bold": True, "italic": True, "underline": True}
    heading |= {"spacingBefore": 1, "spacingAfter": 1}
    border = {"color": "111111", "size": 4, "style": "single", "space": 1}
    title = {"alignment": "left", "smallCaps": True, "characterSpacing": 9, "borderBottom": border}
    colors = ("borderColor", "headerFill", "headerFontColor", "zebraFill", "insideBorderColor")
    numbers = ("borderWidth", "zebraInterval", "insideBorderWidth", "outsideBorderWidth")
    style = {
        "font": {"family": "Arial", "size": 11, "color": "111111", "bold": False},
        "headingFont": "Arial",
        "title": heading | title,
        "heading3": heading,
        "paragraph": {"alignment": "both", "spacingBefore": 1, "spacingAfter": 1, "lineSpacing": 1},
        "table": dict.fromkeys(colors, "111111")
        | dict.fromkeys(numbers, 2)
        | {"borderStyle": "single"},
        "code": {"fontFamily": "Arial", "fontSize": 9}
        | dict.fromkeys(("color", "backgroundColor", "borderColor"), "111111"),
    }
    older = {"title": "Kept", "paragraphs": ["a"], "tables": [[["b"]]], "stylePreset": "legal"}
    older |= {"category": "legal", "tags": ["t"], "docType": "formal"}
    blank = {"row": None, "find": "", "all": False, "position": "after", "edits": [], "x": None}
    await created(client, "create-markdown", **older)
    path = await created(client, "create-doc", style=style, **older | {"title": "Styled"})

    for action in ("append", "replace", "style", "preview"):
        reply = await edit(client, path, action, style=style, addSeparator=False, **older, **blank)
        assert reply["success"], reply
    assert (await edit(client, path, "delete", anchor="b2", **blank))["success"]


async def test_annotations_name_what_can_destroy_and_what_can_connect(client):
    tools = (await client.list_tools()).tools
    creating = {"create-doc", "create-markdown", "create-excel"}
    changing = {
        "edit-doc",
        "edit-excel",
        "edit-pdf",
        "dna",
        "blueprint",
        "drift-monitor",
        "pdf_close",
    }

    assert {t.name for t in tools if t.annotations.destructive_hint} == creating | changing
    assert {t.name for t in tools if not t.annotations.read_only_hint} == creating | changing
    assert {t.name for t in tools if t.annotations.open_world_hint} == creating | {
        "read-doc",
        "pdf_open",
    }
