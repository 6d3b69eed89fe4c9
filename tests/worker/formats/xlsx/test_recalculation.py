import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from quire_model.errors import QuireError
from quire_worker.formats.xlsx.formulas import Formula
from tests.worker.formats.xlsx.books import (
    changed_parts,
    create,
    f,
    foreign,
    load,
    parts,
    patched,
    results,
    set_cells,
    with_rows,
)

SHARED = with_rows(
    '<row r="1"><c r="A1"><v>1</v></c><c r="B1"><f t="shared" ref="B1:C2" si="0">A1*2</f><v>2</v>'
    '</c><c r="C1"><f t="shared" si="0"/><v>4</v></c></row>'
    '<row r="2"><c r="A2"><v>3</v></c><c r="B2"><f t="shared" si="0"/><v>6</v></c>'
    '<c r="C2"><f t="shared" si="0"/><v>12</v></c></row>'
)


def reading(formula, **names):
    """Return 1, 2, 3 in Plan!A1:A3, and the formula with the result -1 in Out!A1."""

    def build(book, sheet):
        sheet.write_column("A1", [1, 2, 3])
        book.add_worksheet("Last")
        book.add_worksheet("Out").write_formula("A1", formula, None, -1)
        for name, definition in names.items():
            book.define_name(name, definition)

    return foreign(build)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("plan!A2", 20),
        ("SUM(Plan!A:A)", 24),
        ("SUM(Plan!2:2)", 20),
        ("SUM(Plan!A3:A1)", 24),
        ("SUM(Plan:Last!A2)", 20),
        ("twice", 40),
        ('INDIRECT("Plan!A"&2)', 20),
        ("OFFSET(Plan!A1,1,0)", 20),
        ("SUM(Plan!A1:INDEX(Plan!A3:A3,1))", 24),
    ],
)
def test_a_change_reaches_every_kind_of_reader(formula, expected):
    book = reading(formula, rate="=Plan!$A$2", twice="=rate*2")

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


@pytest.mark.parametrize("formula", ["VBAFUNCTION(Plan!A2)", "[1]Far!A1+Plan!A2", "Plan!A1:A3*2"])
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


def test_subtotals_skip_one_another_and_are_not_guessed_over_hidden_rows():
    def build(_, sheet, hidden):
        sheet.write_column("A1", [1, 2])
        sheet.write_formula("A3", "=SUBTOTAL(109,A1:A2)", None, 3)
        sheet.write_formula("A5", "=SUBTOTAL(109,A1:A4)", None, 3)
        sheet.set_row(0, options={"hidden": hidden})

    shown, hiding = (foreign(lambda b, s, h=h: build(b, s, h)) for h in (False, True))

    assert results(set_cells(shown, A4=10))[4] == [13]
    assert results(set_cells(hiding, A4=10))[4] == [None]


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
