"""Inserting, deleting, sorting and renaming: cells move, and all that refers to them follows."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quire_model.errors import QuireError
from quire_model.workbooks import (
    AddChart,
    AppendRows,
    ChartSpec,
    DeleteLines,
    DeleteSheet,
    InsertLines,
    RenameSheet,
    SortKey,
    SortRows,
)
from tests.support.libreoffice import needs_libreoffice, recalculated
from tests.worker.formats.xlsx.books import (
    SHEET,
    create,
    edit,
    f,
    foreign,
    load,
    parts,
    results,
    set_cells,
    spec,
    with_pivot,
)

CHART = "xl/charts/chart1.xml"
ORDERS = [
    ["Item", "Units", "Price", "Amount"],
    ["Nuts", 5, 2, f("B2*C2")],
    ["bolts", 20, 1, f("B3*C3")],
    ["Glue", 1, 7, f("B4*C4")],
    ["Total", None, None, f("SUM(D2:D4)")],
]
SUMMARY = [["Total", f("Plan!D5")], ["Glue", f('VLOOKUP("Glue",Plan!$A$2:$D$4,4,FALSE)')]]


def furnish(book, sheet):
    sheet.write_row("A1", ["Item", "Units", "Price"])
    for row, values in enumerate([("Nuts", 5, 2), ("Bolts", 20, 1), ("Glue", 1, 7)], 1):
        sheet.write_row(row, 0, values)
    sheet.write_formula("B5", "=SUM(B2:B4)", None, 26)
    sheet.merge_range("A7:C7", "Signed")
    sheet.write_url("A8", "https://example.org/", string="Terms")
    sheet.write_comment("A4", "Checked")
    sheet.data_validation("B2:B4", {"validate": "integer", "criteria": ">", "value": "=$C$4"})
    sheet.conditional_format("C2:C4", {"type": "formula", "criteria": "=C2>B2"})
    sheet.autofilter("A1:C4")
    sheet.print_area("A1:C8")
    sheet.set_column("C:C", 30)
    chart = book.add_chart({"type": "line"})
    chart.add_series({"categories": "=Plan!$A$2:$A$4", "values": "=Plan!$B$2:$B$4"})
    sheet.insert_chart("E10", chart)
    book.define_name("units", "=Plan!$B$2:$B$4")
    book.add_worksheet("Other").write_formula("A1", "=Plan!B4+SUM(units)", None, 27)


@pytest.fixture(scope="module")
def furnished():
    return foreign(furnish)


@pytest.fixture(scope="module")
def orders():
    return create(spec(ORDERS), spec(SUMMARY, "Summary"))


def formulas(source):
    return {sheet.title: list(sheet.values) for sheet in load(source)}


def sort(source, cells, *columns, descending=False):
    return edit(
        source, SortRows("Plan", cells, [SortKey(column=c, descending=descending) for c in columns])
    )


def test_everything_follows_an_inserted_row(furnished):
    edited = edit(furnished, InsertLines(None, "Plan!3:4"))

    book = load(edited)
    sheet = book["Plan"]
    assert (sheet["A5"].value, sheet["B7"].value) == ("Bolts", "=SUM(B2:B6)")
    assert book["Other"]["A1"].value == "=Plan!B6+SUM(units)"
    assert book.defined_names["units"].value == "Plan!$B$2:$B$6"
    assert (str(sheet.merged_cells), sheet.auto_filter.ref) == ("A9:C9", "A1:C6")
    assert (sheet["A6"].comment.text, sheet["A10"].hyperlink.ref) == ("Checked", "A10")
    (rule,) = sheet.data_validations.dataValidation
    assert (str(rule.sqref), rule.formula1) == ("B2:B6", "$C$6")
    assert sheet.print_area.endswith("$A$1:$C$10")
    assert b"Plan!$B$2:$B$6" in parts(edited)[CHART]
    assert re.findall(rb'<c:pt idx="(\d)"><c:v>(\d+)<', parts(edited)[CHART]) == [
        (b"0", b"5"),
        (b"3", b"20"),
        (b"4", b"1"),
    ]
    assert b"<xdr:row>11</xdr:row>" in parts(edited)["xl/drawings/drawing1.xml"]
    assert results(edited, "Other") == [[27]]


def test_rules_and_widths_follow_an_inserted_column(furnished):
    sheet = load(edit(furnished, InsertLines("Plan", "C")))["Plan"]

    (area,) = sheet.conditional_formatting
    assert (str(area.sqref), area.rules[0].formula) == ("D2:D4", ["D2>B2"])
    assert sheet.column_dimensions["D"].width > 30
    assert str(sheet.merged_cells) == "A7:D7"


def test_a_deletion_recomputes_names_what_broke_and_leaves_no_copy(furnished):
    edited = edit(furnished, DeleteLines("Plan", "4"))

    assert results(edited)[3][1] == 25
    assert load(edited)["Other"]["A1"].value == "=Plan!#REF!+SUM(units)"
    assert results(edited, "Other") == [["#REF!"]]
    assert any("now hold #REF!" in warning and "Other!A1" in warning for warning in edited.warnings)
    assert [cell.before for cell in edited.replaced.cells] == ["Glue", 1, 7]
    assert [name for name, data in parts(edited).items() if re.search(b"Glue|Checked", data)] == []


def test_a_lookup_stays_on_its_column(orders):
    edited = edit(orders, InsertLines("Plan", "B:C"))

    assert load(edited)["Summary"]["B2"].value == '=VLOOKUP("Glue",Plan!$A$2:$F$4,6,FALSE)'
    assert results(edited, "Summary") == results(orders, "Summary")


def test_both_ends_of_a_range_follow_when_each_names_its_sheet():
    source = create([[1, f("SUM(Plan!A1:Plan!A2)"), f("SUM(A1:Plan!A2)")], [2]])

    edited = edit(source, InsertLines("Plan", "1"))

    assert formulas(edited)["Plan"][1][1:] == ("=SUM(Plan!A2:Plan!A3)", "=SUM(A2:Plan!A3)")


def test_a_total_that_leaves_out_the_new_row_is_named(orders):
    assert "Plan!D6" in edit(orders, InsertLines("Plan", "5")).warnings[0]


@settings(max_examples=25)
@given(st.sampled_from("123456ABCDE"), st.integers(0, 2), st.booleans())
def test_deleting_what_was_inserted_restores_every_formula(first, more, is_table):
    source = create(spec(ORDERS, table=is_table), spec(SUMMARY, "Summary"))
    lines = f"Plan!{first}:{chr(ord(first) + more)}"

    grown = edit(source, InsertLines(None, lines))
    restored = edit(grown, DeleteLines(None, lines))

    assert results(grown, "Summary") == [["Total", 37], ["Glue", 7]]
    assert formulas(restored) == formulas(source)
    assert results(restored) == results(source)


def test_a_new_row_of_a_table_gets_its_formulas_with_its_first_values():
    grown = edit(create(spec(ORDERS, table=True)), InsertLines("Plan", "5"))

    filled = set_cells(grown, A5="Tape", B5=2, C5=4)

    assert results(grown)[4:] == [[None] * 4, ["Total", None, None, 37]]
    assert results(filled)[4:] == [["Tape", 2, 4, 8], ["Total", None, None, 45]]


def test_a_table_gains_and_loses_columns():
    source = create(spec(ORDERS, table=True), spec([[f("SUM(Plan[Price])")]], "Summary"))

    grown, shrunk = edit(source, InsertLines("Plan", "B")), edit(source, DeleteLines("Plan", "C"))

    assert load(grown)["Plan"].tables["Plan"].column_names[:3] == ["Item", "Column1", "Units"]
    assert results(grown)[0][:3] == ["Item", "Column1", "Units"]
    assert load(shrunk)["Summary"]["A1"].value == "=SUM(#REF!)"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (DeleteLines("Plan", "1"), "lose its header"),
        (DeleteLines("Plan", "2:3"), "one row of data"),
        (InsertLines("Plan", "7"), "one formula fills Plan!A6:A7"),
        (InsertLines("Plan", "5:1048575"), "pushed off"),
        (InsertLines("Plan", "A2:C2"), "whole rows or columns"),
        (DeleteSheet("Plan"), "only visible sheet"),
        (RenameSheet("Plan", "a/b"), "holds one of"),
        (SortRows("Plan", "A1:B3", [SortKey(column="Cost")]), "no column"),
    ],
)
def test_what_cannot_be_done_whole_is_refused(change, cause):
    def build(_, sheet):
        sheet.add_table("A1:B3", {"data": [[1, 2], [3, 4]]})
        sheet.write_array_formula("A6:A7", "{=A2:A3*2}")

    with pytest.raises(QuireError, match=cause):
        edit(foreign(build), change)


def test_sorted_rows_take_along_their_formulas_looks_and_comments(orders, furnished):
    marked = set_cells(orders, A3={"color": "FF0000"})

    by_name, by_amount = sort(marked, "A1:D4", "Item"), sort(orders, "A2:D4", "D", descending=True)

    assert [row[0] for row in results(by_name)] == ["Item", "bolts", "Glue", "Nuts", "Total"]
    assert [row[3] for row in results(by_amount)] == ["Amount", 20, 10, 7, 37]
    assert load(by_name)["Plan"]["D2"].value == "=B2*C2"
    assert load(by_name)["Plan"]["A2"].font.color.rgb.endswith("FF0000")
    by_units = sort(furnished, "A1:C4", "B")
    assert load(by_units)["Plan"]["A2"].comment.text == "Checked"
    assert re.findall(rb"<c:v>(\w+)<", parts(by_units)[CHART]) == b"Glue Nuts Bolts 1 5 20".split()


def test_sorting_one_column_of_a_table_keeps_its_rows_whole():
    edited = sort(create(spec(ORDERS, table=True)), "B:B", "B")

    assert results(edited)[1:4] == [["Glue", 1, 7, 7], ["Nuts", 5, 2, 10], ["bolts", 20, 1, 20]]


def test_a_sort_goes_by_computed_results_and_never_by_placeholders():
    def source(formula):
        def build(_, sheet):
            sheet.write_row("A1", ["Units", "Twice"])
            for row, units in enumerate([3, 0, 2], 2):
                sheet.write_row(f"A{row}", [units, formula.format(row)])

        return foreign(build)

    assert results(sort(source("=A{}*2"), "A1:B4", "B"))[1:] == [[0, 0], [2, 4], [3, 6]]
    with pytest.raises(QuireError, match="no result to sort by"):
        sort(source("=VBA(A{})"), "A1:B4", "B")


def test_a_sort_has_excels_order_and_keeps_ties():
    column = [None, "b", True, 10, "A", 9, "a"]
    source = create([["Key", "Row"], *([key, number] for number, key in enumerate(column))])

    assert [row[1] for row in results(sort(source, "A:B", "Key"))[1:]] == [5, 3, 4, 6, 1, 2, 0]


def test_a_running_balance_stays_and_follows_the_new_order():
    rows = [[n, f(f"SUM(A$2:A{row})")] for row, n in enumerate([3, 1, 2], 2)]

    edited = sort(create([["Paid", "So far"], *rows]), "A1:B4", "A")

    assert results(edited)[1:] == [[1, 1], [2, 3], [3, 6]]


@settings(max_examples=20)
@given(st.permutations([3, 1, 4, 2]), st.sampled_from(["A1:D5", "A1:E5", "A2:E4", "A1:A5"]))
def test_a_sort_leaves_the_results_that_computing_afresh_gives(keys, cells):
    rows = [
        [
            key,
            f(f"A{n}*2"),
            f(f"B{n}+E{n}+$G$1"),
            f(f"ROW()+C{n}"),
            n * 100,
            None,
            f(f"A{n}+G{n - 1}"),
        ]
        for n, key in enumerate(keys, 2)
    ]
    source = create([["Key", "B", "C", "D", "E", None, f("A2")], *rows])

    edited = sort(source, cells, "A")

    again = [
        [f(c) if str(c).startswith("=") else c for c in row] for row in formulas(edited)["Plan"]
    ]
    assert results(edited) == results(create(again))


def test_a_total_is_not_sorted_in_among_its_rows(orders):
    with pytest.raises(QuireError, match="Leave its row out"):
        sort(orders, "A1:D5", "Item")


def test_references_follow_a_renamed_sheet(furnished):
    edited = edit(furnished, RenameSheet("plan", "Ann's Q1"))

    assert load(edited)["Other"]["A1"].value == "='Ann''s Q1'!B4+SUM(units)"
    assert not any(re.search(rb"Plan\b", data) for data in parts(edited).values())
    assert results(edited, "Other") == [[27]]


def test_a_deleted_sheet_leaves_nothing_but_named_errors(furnished):
    edited = edit(furnished, DeleteSheet("Plan"))

    assert load(edited).sheetnames == ["Other"]
    assert results(edited, "Other") == [["#REF!"]]
    assert any("the name units" in w and "Other!A1" in w for w in edited.warnings)
    assert [
        name for name, data in parts(edited).items() if re.search(rb"Plan\b|Nuts|Checked", data)
    ] == []


def test_a_chart_is_added_below_the_others_from_any_sheet(furnished):
    here = edit(furnished, AddChart("Plan", ChartSpec(range="A1:A4,C1:C4", type="pie")))
    there = edit(furnished, AddChart("Other", ChartSpec(range="Plan!A1:B4")))

    assert sorted(chart.anchor._from.row for chart in load(here)["Plan"]._charts) == [9, 25]
    (chart,) = load(there)["Other"]._charts
    assert chart.series[0].val.numRef.f == "'Plan'!$B$2:$B$4"
    assert parts(there)[SHEET] == parts(furnished)[SHEET]


@needs_libreoffice
def test_libreoffice_finds_the_same_values_and_pivot_results(orders, tmp_path):
    source = with_pivot(orders)
    grown = edit(edit(source, InsertLines("Plan", "B:C")), InsertLines("Plan", "3"))
    shrunk = edit(grown, DeleteLines("Plan", "B:C"))

    old, *new = recalculated([source, grown.data, shrunk.data], tmp_path)

    expected = {(row[3], row[4]) for row in results(old, "Summary")}
    assert {("Nuts", 10), ("bolts", 20)} <= expected
    for data in new:
        rows = results(data, "Summary")
        assert [row[:2] for row in rows[:2]] == [["Total", 37], ["Glue", 7]]
        assert expected <= {(row[3], row[4]) for row in rows}


BALANCES = [["Out", "Left"], [None, 100], [1, f("B2-A3")], [2, f("B3-A4")], [3, f("B4-A5")]]


@pytest.mark.parametrize(
    ("rows", "line", "warning"),
    [
        (ORDERS, "2", "starts just after the new rows, and so leave them out: Plan!D6."),
        (ORDERS, "3", None),
        ([["Sum", f("SUM(B3:B4)")], ["Item", "Units"], ["a", 1], ["b", 2]], "3", "Plan!B1."),
        (ORDERS, "5", "ends just before the new rows, and so leave them out: Plan!D6."),
        (BALANCES, "4", "from the cell before the new rows, and so leave them out: Plan!B5."),
        (BALANCES, "6", None),
    ],
)
def test_formulas_that_leave_out_a_new_row_are_named(rows, line, warning):
    source = create(rows).data

    warnings = edit(source, InsertLines("Plan", line)).warnings

    assert [warning in it for it in warnings] == [True] * bool(warning)


def test_a_total_on_another_sheet_is_named_where_it_is():
    source = create(ORDERS[:4], spec([["Units"], [None], [f("SUM(Plan!B2:B4)")]], "Sums"))

    assert "out: Sums!A3." in " ".join(edit(source, InsertLines("Plan", "2")).warnings)


def test_totals_that_leave_out_appended_rows_are_named():
    invoice = create([*ORDERS, ["Tax", None, None, f("D5*0.2")], ["Due", None, None, f("D5+D6")]])

    assert "Plan!D5." in " ".join(edit(invoice, AppendRows("Plan", [["Tar", 1, 2]])).warnings)


def test_a_bold_header_of_years_stays_and_pinned_formulas_are_named():
    def fill(book, sheet):
        sheet.write_row("A1", ["Item", 2026, "Twice"], book.add_format({"bold": True}))
        for row, (name, units) in enumerate([("Nuts", 5), ("Glue", 1)], 2):
            sheet.write_row(f"A{row}", [name, units])
            sheet.write_formula(f"C{row}", f"=2*$B${row}", None, 2 * units)

    done = edit(foreign(fill), SortRows("Plan", "A1:C3", [SortKey("B")]))

    assert [cell.value for cell in load(done.data)["Plan"]["A"]] == ["Item", "Glue", "Nuts"]
    assert "C2, C3 name their own row with $" in " ".join(done.warnings)
