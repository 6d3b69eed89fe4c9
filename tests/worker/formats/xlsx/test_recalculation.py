import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from quire_model.errors import QuireError
from quire_model.workbooks import CellEdit, EditWorkbook, Recalculate, SetCells
from quire_worker.formats.xlsx.compute import lookups
from quire_worker.formats.xlsx.formulas import Formula
from quire_worker.formats.xlsx.write.edit import edit_workbook
from tests.worker.formats.xlsx.books import (
    changed_parts,
    create,
    edit,
    f,
    foreign,
    load,
    parts,
    patched,
    results,
    set_cells,
    spec,
    with_rows,
)

SHARED = with_rows(
    '<row r="1"><c r="A1"><v>1</v></c><c r="B1"><f t="shared" ref="B1:C2" si="0">A1*2</f><v>2</v>'
    '</c><c r="C1"><f t="shared" si="0"/><v>4</v></c></row>'
    '<row r="2"><c r="A2"><v>3</v></c><c r="B2"><f t="shared" si="0"/><v>6</v></c>'
    '<c r="C2"><f t="shared" si="0"/><v>12</v></c></row>'
)


def reading(formula, stored=-1, **names):
    """Return 1, 2, 3 in Plan!A1:A3, and the formula with its stored result in Out!A1."""

    def build(book, sheet):
        sheet.write_column("A1", [1, 2, 3])
        book.add_worksheet("Last")
        book.add_worksheet("Out").write_formula("A1", formula, None, stored)
        for name, definition in names.items():
            book.define_name(name, definition)

    return foreign(build)


@pytest.mark.parametrize(
    ("formula", "stored", "expected"),
    [
        ("plan!A2", 2, 20),
        ("SUM(Plan!A:A)", 6, 24),
        ("SUM(Plan!2:2)", 2, 20),
        ("SUM(Plan!A3:A1)", 6, 24),
        ("SUM(Plan:Last!A2)", 2, 20),
        ("twice", 4, 40),
        ('INDIRECT("Plan!A"&2)', 2, 20),
        ("OFFSET(Plan!A1,1,0)", 2, 20),
        ("SUM(Plan!A1:INDEX(Plan!A3:A3,1))", 6, 24),
        ("Plan!A1:A3*2+Plan!A2", 4, 22),  # No array formula, so it reads its own row alone.
    ],
)
def test_a_change_reaches_every_kind_of_reader(formula, stored, expected):
    book = reading(formula, stored, rate="=Plan!$A$2", twice="=rate*2")

    assert results(set_cells(book, A2=20), "Out") == [[expected]]


@pytest.mark.parametrize(
    "formula", ["Plan!A1+Plan!A3", '"Plan!A2"', "NOW()", "VBAFUNCTION(Plan!A1)"]
)
def test_a_formula_that_the_change_cannot_reach_is_not_touched(formula):
    book = reading(formula)

    assert changed_parts(book, set_cells(book, A2=20)) == {"xl/worksheets/sheet1.xml"}


def test_results_that_only_excel_could_compute_are_built_on():
    def build(_, sheet):
        sheet.write_formula("A1", "=VBAFUNCTION()", None, 100)
        sheet.write_formula("C1", "=A1+B1", None, 100)

    assert results(set_cells(foreign(build), B1=5)) == [[100, 5, 105]]


@pytest.mark.parametrize("formula", ["VBAFUNCTION(Plan!A2)", "[1]Far!A1+Plan!A2", "Plan!A2*2"])
def test_a_dependent_that_cannot_be_computed_loses_its_stale_result(formula):
    book = reading(formula)
    quiet = parts(book)["xl/workbook.xml"].replace(b' fullCalcOnLoad="1"', b"")

    edited = set_cells(patched(book, {"xl/workbook.xml": quiet}), A2=20)

    assert results(edited, "Out") == [[None]]
    assert "Out!A1" in edited.warnings[0]
    assert load(edited).calculation.fullCalcOnLoad


def test_a_merely_possible_dependent_keeps_its_result_and_is_announced():
    edited = set_cells(reading('VBAFUNCTION(INDIRECT("A9"))'), A2=20)

    assert results(edited, "Out") == [[-1]]
    assert "may be stale" in edited.warnings[0]


def test_a_formula_that_is_not_reproduced_stays_without_a_result_as_do_its_dependents():
    def build(_, sheet):
        sheet.write_column("A1", [1, 2])
        sheet.write_formula("B1", "=A1*2", None, 99)
        sheet.write_formula("B2", "=A1*3", None, 3)
        sheet.write_formula("C1", "=B1+1", None, 100)

    edited = set_cells(foreign(build), A1=5)

    assert results(edited) == [[5, None, None], [2, 15, None]]
    assert "Plan!C1 (Quire's formula engine did not reproduce" in edited.warnings[0]
    assert results(set_cells(edited, A1=6)) == [[6, None, None], [2, 18, None]]
    assert results(edit(edited, Recalculate())) == results(edited)


@pytest.mark.parametrize(("is_filtered", "expected"), [(False, [15, 13]), (True, [13, 13])])
def test_subtotals_skip_one_another_and_tell_hidden_rows_from_filtered(is_filtered, expected):
    def build(_, sheet):
        sheet.write_column("A1", ["Units", 2, 3])
        sheet.set_row(1, options={"hidden": True})
        if is_filtered:
            sheet.autofilter("A1:A3")
            sheet.filter_column_list(0, [3])
        sheet.write_formula("A4", "=SUBTOTAL(109,A2:A3)", None, 3)
        sheet.write_formula("A6", "=SUBTOTAL(9,A2:A5)", None, 3 if is_filtered else 5)
        sheet.write_formula("B6", "=SUBTOTAL(109,A2:A5)", None, 3)

    assert results(set_cells(foreign(build), A5=10))[5] == expected


def test_a_lookup_may_stand_in_a_column_of_its_table_that_it_does_not_read():
    book = create([["a", 1, f('VLOOKUP("b",A1:C2,2,FALSE)')], ["b", 2, f("VLOOKUP(A2,A1:C2,3,0)")]])

    assert [row[2] for row in results(book)] == [2, None]
    assert "circle" in book.warnings[0]


@pytest.mark.parametrize(
    "lookup",
    [
        "VLOOKUP(A{},List!$A$2:$B$70,2,FALSE)",
        "VLOOKUP(A{},List!A:B,2,0)",
        "2*MATCH(A{},List!$A$2:$A$70,0)^2",
        'XLOOKUP(A{},List!$A$2:$A$70,List!$B$1:$B$69,"none")',
        "INDEX(List!B:B,MATCH(A{},List!A:A,FALSE))",
    ],
)
def test_a_lookup_that_is_pointed_at_its_row_gives_what_searching_does(lookup, monkeypatch):
    listed = ["Key", "ink", "INK", 7, "7", True, "Straße", "strasse", None, "é", "a*", "ab", 0]
    sought = [*listed[:-1], "Ink", "STRASSE", "e", "i?k", "*", 8, "x59", f('"in"&"k"')]
    table = [[key, n] for n, key in enumerate([*listed, *(f"x{n}" for n in range(60))])]

    def found(keys):
        rows = [[key, f(lookup.format(n))] for n, key in enumerate(keys, 1)]
        return [row[1] for row in results(create(rows, spec(table, "List")))]

    narrowed = found(sought[:-1]), found(sought)
    monkeypatch.setattr(lookups.Lookups, "has", lambda *_: False)

    assert narrowed == (found(sought[:-1]), found(sought))


def test_a_sought_zero_is_not_an_empty_cell():
    rows = [[None, 0, f("MATCH(B1,A$1:A$3,0)")], [5, None, f("MATCH(B1,A$1:A$2,0)")], [0]]

    assert [row[2] for row in results(create(rows))[:2]] == [3, "#N/A"]


def test_a_long_column_of_lookups_in_a_long_table_is_computed():
    rows = [[f"key {n}", n, f(f"VLOOKUP(A{3001 - n},$A$1:$B$3000,2,0)")] for n in range(1, 3001)]

    assert [row[2] for row in results(create(rows))] == list(range(3000, 0, -1))


def test_a_long_column_of_arithmetic_gives_what_a_short_one_does():
    values = [1.5, None, "3", "x", True, 0, f("1/0"), 0.1 + 0.2]

    def computed(count):
        rows = [
            [values[n % 8], 0.3, f(f"-A{n + 1}+$B$1"), f(f"B{n + 1}/A{n + 1}%")]
            for n in range(count)
        ]
        book = set_cells(create([*rows, [f(f"COUNT(C1:D{count})")]]), B1=0.6)
        book = set_cells(book, B1=0.3)
        return results(book)

    short, long = computed(8), computed(1200)

    assert long[:-1] == short[:-1] * 150
    assert long[-1][0] == short[-1][0] * 150


def test_character_codes_are_those_of_windows():
    assert results(create([[f('UNICODE(CHAR(160))&" "&CODE("é")')]])) == [["160 233"]]


def test_recalculate_fills_in_missing_results_and_placeholders():
    def build(_, sheet):
        sheet.write_row("A1", [4, "=A1*2", "=B1-8"])

    bare = with_rows('<row r="1"><c r="A1"><v>4</v></c><c r="B1"><f>A1&amp;"x"</f></c></row>')

    assert results(edit(foreign(build), Recalculate())) == [[4, 8, 0]]
    assert results(edit(bare, Recalculate())) == [[4, "4x"]]


def test_an_edit_that_reaches_no_formula_does_not_ask_for_the_engine():
    asked = []
    source = reading("Plan!A1*2", 2)

    for cell, engines in (("A2", []), ("A1", ["formulas"])):
        change = SetCells("Plan", [CellEdit(range=cell, value=7)])
        edit_workbook(EditWorkbook(source=source, edit=change), 2**30, asked.append)
        assert sorted(set(asked)) == engines


def test_shared_formulas_are_recomputed_and_stay_shared():
    edited = set_cells(SHARED, A2=5)

    assert results(edited) == [[1, 2, 4], [5, 10, 20]]
    assert parts(edited)["xl/worksheets/sheet1.xml"].count(b't="shared"') == 4


def test_overwriting_the_first_of_a_shared_formula_keeps_the_others():
    edited = set_cells(SHARED, B1=7)

    assert list(load(edited)["Plan"].values) == [(1, 7, "=B1*2"), (3, "=A2*2", "=B2*2")]
    assert results(edited) == [[1, 7, 14], [3, 6, 12]]


def test_the_calculation_chain_goes_only_when_a_formula_does():
    links = "xl/_rels/workbook.xml.rels"
    link = b'<Relationship Id="c" Type="x/calcChain" Target="calcChain.xml"/></Relationships>'
    added = {links: parts(SHARED)[links].replace(b"</Relationships>", link)}
    book = patched(SHARED, added | {"xl/calcChain.xml": b"<calcChain/>"})

    assert "xl/calcChain.xml" in parts(set_cells(book, A1=2))
    assert "xl/calcChain.xml" not in parts(set_cells(book, C2=2))
    assert b"calcChain" not in parts(set_cells(book, C2=2))[links]


def test_an_array_formula_changes_only_as_a_whole():
    def build(_, sheet):
        sheet.write_column("A1", [1, 2])
        sheet.write_array_formula("B1:B2", "{=A1:A2*2}")

    book = foreign(build)

    assert results(set_cells(book, A2=5)) == [[1, 2], [5, 10]]
    assert results(set_cells(book, B1_B2=0)) == [[1, 0], [2, 0]]
    with pytest.raises(QuireError, match="B1:B2"):
        set_cells(book, B2=0)


def test_a_spill_grows_shrinks_and_never_overwrites():
    book = create([[2, f("SEQUENCE(A1)"), f("SUM(B2:B4)")], [], [], [None, "mine"]])

    grown, blocked = set_cells(book, A1=3), set_cells(book, A1=4)

    assert [row[1] for row in results(grown)] == [1, 2, 3, "mine"]
    assert results(grown)[0][2] == 5
    assert [row[1] for row in results(set_cells(grown, A1=1))] == [1, None, None, "mine"]
    assert [row[1] for row in results(set_cells(grown, B1=0))] == [0, None, None, "mine"]
    assert [row[1] for row in results(blocked)] == [None, None, None, "mine"]
    assert "taken" in blocked.warnings[0]


def test_a_long_chain_is_followed_to_its_end():
    book = create([[1, f("A1")], *([1, f(f"B{n}+A{n + 1}")] for n in range(1, 1500))])

    edited = set_cells(book, A1000=2)

    assert (results(edited)[-1], edited.formulas_computed) == ([1, 1501], 501)


CORNERS = st.tuples(st.sampled_from(["", "$"]), st.integers(1, 6))


@settings(max_examples=20)
@example([(("", 1), ("", 1)), (("", 1), ("$", 1)), (("", 2), ("$", 3))], 1)
@given(st.lists(st.tuples(CORNERS, CORNERS), min_size=3, max_size=3), st.integers(1, 8))
def test_an_edit_gives_the_results_of_writing_afresh(ranges, changed_row):
    def rows(changed):
        columns = [
            Formula.parse(f"SUM({letter}{a[0]}{a[1]}:{letter}{b[0]}{b[1]})")
            for letter, (a, b) in zip("ABC", ranges, strict=True)
        ]
        return [
            [100 if row == changed else row, *(f(c.copied(row - 1)) for c in columns)]
            for row in range(1, 9)
        ]

    edited = set_cells(create(rows(None)), **{f"A{changed_row}": 100})

    assert (results(edited), edited.warnings) == (results(create(rows(changed_row))), ())


@pytest.mark.parametrize(
    ("text", "moved"),
    [
        ("A1+$A1+A$1+$A$1", "B3+$A3+B$1+$A$1"),
        ("SUM(A:A,1:$2)*5%", "SUM(B:B,3:$2)*5%"),
        ("'It''s A1'!A1&\"A1\"\"B2\"", "'It''s A1'!B3&\"A1\"\"B2\""),
        ("LOG10(A1)+1E5+YTD2025+Q1!A1", "LOG10(B3)+1E5+YTD2025+Q1!B3"),
        ("T1[[#This Row],[A1]]+#REF!+#N/A", "T1[[#This Row],[A1]]+#REF!+#N/A"),
    ],
)
def test_copying_a_formula_moves_only_its_relative_references(text, moved):
    assert str(Formula.parse(text).moved(2, 1)) == moved
    assert Formula.parse(text).copied(2) == str(Formula.parse(text).moved(2))


@given(st.text("AZ019$:!'\"[]#(),. é", max_size=20))
def test_any_text_can_be_cut_into_pieces(text):
    once = str(Formula.parse(text))

    assert str(Formula.parse(once)) == once
