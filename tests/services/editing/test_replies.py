"""A reply says what each change replaced, and what followed from it."""

import json

import pytest

from tests.services.editing.support import SHEETS, call, created, edit

pytestmark = pytest.mark.anyio

BODY = "Pay in 30 days.\n\n## Fees\n\nTen a month.[^n]\n\n| Item |\n|---|\n| Tea |\n\n[^n]: Net."
FEES = "Ten a month.[^1]\nItem\nTea"


@pytest.mark.parametrize(
    ("action", "arguments", "old"),
    [
        ("replace-text", {"find": "30", "text": "45"}, "Pay in 30 days."),
        ("replace-section", {"anchor": "b2", "content": "Pay now."}, "Pay in 30 days."),
        ("replace-section", {"anchor": "b2", "content": "Pay **now**."}, "Pay in 30 days."),
        ("replace-section", {"section": "Fees", "content": "None."}, FEES),
        ("set-cell", {"row": 2, "column": 1, "text": "Milk"}, "Tea"),
        ("delete", {"anchor": "b2", "trackChanges": True}, "Pay in 30 days."),
        ("replace", {"content": "New"}, f"Terms\nPay in 30 days.\nFees\n{FEES}"),
    ],
)
async def test_the_old_text_is_shown(client, action, arguments, old):
    path = await created(client, "create-doc", "Terms", content=BODY, preventDuplicates=False)

    assert (await edit(client, path, action, **arguments))["replaced"] == [{"edit": 1, "text": old}]


async def test_what_goes_with_a_block_is_counted_before_it_goes(client):
    path = await created(client, "create-doc", "Counted", content=BODY)

    preview = (await edit(client, path, "delete", section="Fees", dryRun=True))["preview"]

    assert preview["changes"][1]["description"].endswith("takes out 1 footnote(s), 1 table(s)")
    assert preview["replaced"][0]["text"].startswith("Fees\nTen")


async def test_many_long_changes_give_a_short_reply(client):
    path = await created(client, "create-doc", "Long", paragraphs=["word " * 400 + "end"] * 60)
    edits = [{"action": "delete", "anchor": f"b{n}"} for n in range(2, 62)]

    reply = await call(client, "edit-doc", filePath=str(path), edits=edits)

    assert (len(reply["replaced"]), reply["replacedNotListed"]) == (50, 10)
    assert reply["replaced"][0]["text"].endswith("word end")
    assert len(json.dumps(reply)) < 8000


async def test_overwritten_cells_and_changed_results_are_shown(client):
    sums = {"name": "Sums", "data": [["Due", "All"], [{"date": "2026-03-31"}, {"f": "Stock!C2+1"}]]}
    path = await created(client, "create-excel", "Linked", sheets=[*SHEETS, sums])
    cells = [
        {"range": "Stock!A2", "values": [["Bolts", 5]]},
        {"range": "Stock!A3", "value": "Nuts"},
        {"range": "Sums!A2", "value": None},
    ]

    reply = await edit(client, path, "set-cells", cells=cells)

    assert reply["replaced"] == [
        {"cell": "Stock!B2", "before": 4, "after": 5},
        {"cell": "Sums!A2", "before": "2026-03-31", "after": None},
    ]
    assert reply["followed"] == [
        {"cell": "Stock!C2", "before": "=B2*2 → 8", "after": "=B2*2 → 10"},
        {"cell": "Sums!B2", "before": "=Stock!C2+1 → 9", "after": "=Stock!C2+1 → 11"},
    ]


async def test_a_replaced_sheet_lists_its_first_cells_and_counts_the_rest(client):
    sheets = [{"name": "Tall", "data": [["N"], *([n] for n in range(30))]}]
    path = await created(client, "create-excel", "Tall", sheets=sheets)

    reply = await edit(client, path, "replace-sheet", sheetName="Tall", sheetData={"data": [["N"]]})

    assert reply["replaced"][0] == {"cell": "Tall!A2", "before": 0, "after": None}
    assert (len(reply["replaced"]), reply["replacedNotListed"]) == (20, 10)
