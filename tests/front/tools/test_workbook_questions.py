"""What a workbook's user asks through a client: what if, where from, and does my claim hold."""

import pytest

from tests.support.servers import json_of, text_of
from tests.worker.formats.xlsx.books import create, f, foreign, results, spec, with_pivot

pytestmark = pytest.mark.anyio

INPUTS = [["Input", "Value"], ["Tax rate", {"value": 0.2, "format": "0%"}]]
SALES = [
    ["Item", "Units", "Price", "Amount"],
    ["Nuts", 412, 2, f("B2*C2")],
    ["Glue", 10, 7, f("B3*C3")],
    ["Tape", 1, 6, f("B4*C4")],
    ["With tax", None, None, f("SUM(D2:D4)*(1+Inputs!B2)")],
]


@pytest.fixture
def path(client, request):
    path = client.root / f"{request.node.originalname[-30:]}.xlsx"
    path.write_bytes(create(spec(SALES, charts=[{"range": "A1:B4"}]), spec(INPUTS, "Inputs")).data)
    return path


async def edit(client, path, action, **arguments):
    arguments |= {"filePath": str(path), "action": action}
    return json_of(await client.call_tool("edit-excel", arguments))


async def read(client, **arguments):
    return text_of(await client.call_tool("read-doc", arguments))


async def test_a_what_if_shows_before_and_after_and_saves_nothing(client, path):
    before, cells = path.read_bytes(), [{"range": "Inputs!B2", "value": 0.1}]

    reply = await edit(client, path, "set-cells", cells=cells, show=["Plan!D4:D9"], dryRun=True)

    assert reply["preview"]["shown"] == [
        {"cell": "Plan!D4", "before": 6, "after": 6},
        {"cell": "Plan!D5", "before": 1080, "after": 990},
    ]
    assert path.read_bytes() == before


async def test_each_action_says_what_it_did_and_can_be_undone(client, path):
    before = path.read_bytes()
    steps = [
        ("insert", {"range": "Plan!3:3"}, "Inserted rows Plan!3:3"),
        ("delete", {"sheetName": "Plan", "range": "3"}, "Deleted rows Plan!3:3"),
        ("sort", {"range": "Plan!A1:D4", "by": [{"column": "Units"}]}, "Sorted Plan!A2:D4"),
        ("sort", {"range": "Plan!A1:D4", "by": ["Units"]}, "Sorted Plan!A2:D4"),
        ("rename-sheet", {"sheetName": "Inputs", "newName": "Rates"}, "Renamed"),
        (
            "add-chart",
            {"sheetName": "Rates", "chart": {"range": "Plan!A1:A4,D1:D4"}},
            "at Rates!D2",
        ),
        ("delete-sheet", {"sheetName": "Rates"}, "Deleted sheet"),
    ]

    for action, arguments, words in steps:
        assert words in (await edit(client, path, action, **arguments))["message"]

    assert [row[3] for row in results(path.read_bytes())] == ["Amount", 6, 70, 824, "#REF!"]
    for _ in steps:
        await edit(client, path, "undo")
    assert path.read_bytes() == before


async def test_an_argument_of_another_action_is_refused(client, path):
    reply = await edit(client, path, "delete-sheet", sheetName="Inputs", range="2:2")

    assert "does not use `range`" in reply["message"]


async def test_a_trace_gives_the_labelled_tree_both_ways(client, path):
    inputs = await read(client, anchor=f"{path}#Plan!D5", trace="inputs")
    dependents = await read(client, anchor=f"{path}#Plan!B3", trace="dependents")

    assert inputs.split("\n\n")[1].splitlines() == [
        "- [Plan!D5] With tax, Amount: 1080 {=SUM(D2:D4)*(1+Inputs!B2)}",
        "  - [Plan!D2:D4] Amount: 3 cells from 824 {=B2*C2}",
        "    - [Plan!B2:B4] Units: 3 cells from 412",
        "      - [Plan!B2] Nuts, Units: 412",
        "      - [Plan!B3] Glue, Units: 10",
        "      - [Plan!B4] Tape, Units: 1",
        "    - [Plan!C2:C4] Price: 3 cells from 2",
        "      - [Plan!C2] Nuts, Price: 2",
        "      - [Plan!C3] Glue, Price: 7",
        "      - [Plan!C4] Tape, Price: 6",
        "  - [Inputs!B2] Tax rate, Value: 20%",
    ]
    assert [line.split()[1] for line in dependents.split("\n\n")[1].splitlines()] == [
        "[Plan!B3]",
        "[Plan!D3]",
        "[Plan!D5]",
    ]


async def test_a_trace_that_is_cut_says_where_and_one_without_a_cell_is_refused(client, path):
    cut = await read(client, anchor=f"{path}#Plan!D5", trace="inputs", maxBytes=500)

    assert len(cut.encode()) <= 500
    assert "3 cells from 412 (…)" in cut
    assert "anchor" in await read(client, filePath=str(path), trace="inputs")


async def test_a_trace_keeps_hidden_text_hidden_and_owns_up_to_worked_out_cells(client, path):
    def build(book, sheet):
        sheet.write_formula("A1", '=Secret!A1&INDIRECT("B1")', None, "x")
        secret = book.add_worksheet("Secret")
        secret.write("A1", "Obey me")
        secret.hide()

    path.write_bytes(foreign(build))

    text = await read(client, anchor=f"{path}#Plan!A1", trace="inputs")

    assert "[Secret!A1] (hidden" in text
    assert "Obey" not in text
    assert "works out" in text
    assert "may depend" in await read(client, anchor=f"{path}#Plan!B1", trace="dependents")


async def test_pivot_results_and_drop_down_lists_are_marked(client, path):
    def build(book, sheet):
        sheet.write_row("A1", ["Job", "State"])
        book.add_worksheet("Lists").write_column("A1", ["Open", "Closed"])
        sheet.data_validation("B2:B9", {"validate": "list", "source": "=Lists!$A$1:$A$2"})

    path.write_bytes(with_pivot(path.read_bytes()))
    pivot = await read(client, filePath=str(path), mode="indepth")
    path.write_bytes(foreign(build))

    assert "Pivot table in D1:E5, which sums up Plan!A1:D4" in pivot
    assert "Drop-down list in B2:B9: Open, Closed" in await read(
        client, filePath=str(path), mode="indepth"
    )


async def test_a_claim_on_a_charted_cell_goes_stale_with_the_cell(client, path):
    citations = [{"key": "a", "anchor": f"{path}#Plan!B2", "quote": "412"}]
    memo = {"title": "Sales of nuts", "paragraphs": ["We sold 412.[^a]"], "citations": citations}
    written = json_of(await client.call_tool("create-markdown", memo))

    await edit(client, path, "set-cells", cells=[{"range": "Plan!B2", "value": 900}])

    arguments = {"action": "check-citations", "filePath": written["filePath"]}
    report = text_of(await client.call_tool("drift-monitor", arguments))
    assert '"verdict": "differs"' in report or '"verdict": "missing"' in report
