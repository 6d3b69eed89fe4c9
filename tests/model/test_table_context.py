import pytest

from quire_model.elements import Block, Cell, Table
from quire_model.table_context import group_labels, table_unit

HEADER = ["", "2025"]


def groups(text):
    rows = [[cell.strip() for cell in line.split("|")] for line in text.split(";")]
    labels = group_labels(rows, 0)
    return {row[-1]: " > ".join(it) for row, it in zip(rows, labels, strict=True) if row[-1]}


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("In:|; a|1; Total in|2; Out:|; a|3; Total|4; Net|5", ["In", "In", "Out", "Out", ""]),
        (
            "Fleet|; Ferries:|; a|1; Total a|2; b|3; Total ferries|4; c|5; Total fleet|6; d|7",
            [*["Fleet > Ferries"] * 4, "Fleet", "Fleet", ""],
        ),
        ("NORTH|; a|1; Of which|; b|2; SOUTH|; c|3", ["NORTH", "NORTH > Of which", "SOUTH"]),
        ("2024|; In|; a|1; Out|; a|2; 2025|; In|; a|3", ["2024 > In", "2024 > Out", "2025 > In"]),
        ("Kosten|; a|1; Summe|2; Rest|3", ["Kosten", "Kosten", ""]),
        ("Gross|4,506; Costs:|; a|1,898; b|1,047; Left|1,561", ["", "Costs", "Costs", ""]),
        ("Costs:|; a|101; b|(20); Both|81; c|9", ["Costs"] * 4),
        ("Costs:|; a|301; b|(20); Both|281; c|9", ["Costs", "Costs", "Costs", ""]),
        ("Asia|Laos|1; |Nepal|2; Africa|Mali|3; |Chad|4; |Total|5", ["", "Asia", "", "Africa", ""]),
        ("Shares issued: 1,200|; a|1", [""]),
    ],
)
def test_a_row_has_the_labels_of_its_groups(table, expected):
    assert list(groups(table).values()) == expected


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("BALANCE (In millions, except per share)", "(In millions, except per share)"),
        ("$ and shares in millions", "$ and shares in millions"),
        ("The loads were as follows (in tonnes):", "(in tonnes)"),
        ("All amounts are in EUR. Audited.", "amounts are in EUR"),
        ("Angaben in Mio. €", "Angaben in Mio. €"),
        ("Bilan (en milliers d'euros)", "(en milliers d'euros)"),
        ("£'000", "£'000"),
        ("单位：万元", "单位：万元"),
        ("Sales rose by $5.9 billion (or 2 million units).", None),
        ("It is used in thousands of homes.", None),
        ("Millions of people live here.", None),
        ("The results (in particular the second) follow.", None),
        ("We sold a million", None),
    ],
)
def test_the_unit_is_taken_from_the_text_above(text, unit):
    assert table_unit([HEADER], 1, [Block(text=text)]) == unit


def test_the_unit_may_stand_in_the_table_in_a_title_cell_or_below():
    title = Table(cells=(Cell(1, 1, "USD thousands"),), row_count=1, column_count=1, header_rows=0)

    assert table_unit([["(Millions)", "2025"]], 1, []) == "(Millions)"
    assert table_unit([HEADER], 1, [title]) == "USD thousands"
    assert table_unit([HEADER], 1, [], [Block(text="Figures in €")]) == "Figures in €"


def test_another_table_or_column_keeps_its_unit():
    other = Table(cells=(Cell(1, 1, "a"), Cell(1, 2, "b")), row_count=1, column_count=2)
    unit = Block(text="(In millions)")

    assert table_unit([HEADER], 1, [unit, other], [unit, other]) is None
    assert table_unit([HEADER], 1, [unit, Block(text="Crew", role="heading")]) is None
    assert table_unit([["Ship", "Cost (in millions)"]], 1, []) is None
