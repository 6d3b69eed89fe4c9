"""What Excel would have to repair is refused, and what it would cut down to one cell is marked."""

import re

import pytest

from quire_model.errors import QuireError
from quire_model.workbooks import AppendRows
from tests.worker.formats.xlsx.books import SHEET, create, edit, f, foreign, parts, set_cells

ROWS = [["Item", "Units", "Price"], ["ink", 1, 2], ["pen", 3, 4]]


@pytest.fixture(scope="module")
def source():
    return create(ROWS)


def stored(source, formula):
    found = re.search(
        rb'(?s)<c r="F2".*?<f([^>]*)>(.*?)</f>', parts(set_cells(source, F2=f(formula)))[SHEET]
    )
    return found[2].decode(), b'"array"' in found[1]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("SUM(B2:B)", "both ends"),
        ("SUM(B:B9)", "both ends"),
        ("SUM((1,2))", "only cells"),
        ("ROUND(B2)", "ROUND takes 2 arguments, not 1"),
        ("IF(B2)", "IF takes 2 or 3 arguments"),
        ("SUM()", "SUM takes 1 to 255"),
        ("SUMIFS(B2:B3,A2:A3)", "SUMIFS takes 3, 5, 7, …"),
        ("TODAY(1)", "TODAY takes 0"),
        ("IF(B2!=1,1,2)", "<>"),
        ("B2==1", "one ="),
        ("B2=>1", "brackets, commas and operators"),
        ("IF(B2>1&&C2>1,1,0)", "AND"),
        ("SUM(B2;C2)", "commas"),
        ('SUMIF(B2:B5*2,">2")', "argument 1 of SUMIF must be a range"),
        ('COUNTIFS(A2:A3,"x",YEAR(B2:B3),2026)', "argument 3 of COUNTIFS"),
        ("@B2:B5", "one cell"),
        (f'"{"x" * 256}"', "255 characters"),
        ("ABS(" * 70 + "1" + ")" * 70, "64 levels"),
        ("(" * 2000 + "1" + ")" * 2000, "too deeply"),
        ("SUM(B2:B3", "ends too early"),
        ("B2+", "ends too early"),
        ('"open', "double quote"),
        ("2(B2+1)", "operators"),
        ("{1,2;3}", "differ in length"),
        ("SUM({B2,C2})", "only numbers and text"),
        ("LET(a1,2,a1*2)", "no cell's"),
    ],
    ids=lambda text: text[:24],
)
def test_a_formula_that_excel_cannot_read_is_refused_by_cell_and_cause(source, formula, cause):
    with pytest.raises(QuireError) as caught:
        set_cells(source, F2=f(formula))

    assert caught.value.message.startswith("Cell Plan!F2: ")
    assert cause in caught.value.message


@pytest.mark.parametrize(
    "formula",
    [
        f'"{"x" * 255}"',
        "ABS(" * 65 + "1" + ")" * 65,
        "IF( B2 >= 1.5E-3 ,\n-B2% , )",
        "SUM(Plan!B2:Plan!C3,2:2)+Plan!#REF!",
        'SUMIF(INDEX(B2:C3,0,1),">1")+{-1,"a";TRUE,#N/A}',
    ],
    ids=lambda text: text[:24],
)
def test_what_excel_reads_is_stored_as_typed(source, formula):
    assert stored(source, formula)[0].replace("&gt;", ">").replace("&quot;", '"') == formula


@pytest.mark.parametrize(
    ("formula", "is_array"),
    [
        ("MAX(COUNTIF(A2:A5,A2:A5))", True),
        ('XLOOKUP("ink",A2:A3,B2:C3)', True),
        ("INDEX(A2:C3,0,2)", True),
        ("INDEX(A2:C3,2)", True),
        ("SUM(VLOOKUP(A2:A3,A2:C3,2,0))", True),
        ("SUM(LARGE(B2:B3,{1,2}))", True),
        ("SUM(ROW(A2:A3))", True),
        ("SUM(INDEX(A2:C3,0,2))", False),
        ('XLOOKUP("ink",A2:A3,B2:B3)', False),
        ('INDEX(B:B,MATCH("ink",A:A,0))', False),
        ('SUMIFS(B2:B3,A2:A3,A2,C2:C3,">"&C2)/SUM(B$2:B2)', False),
    ],
)
def test_a_formula_is_an_array_where_a_range_stands_for_one_value(source, formula, is_array):
    assert stored(source, formula)[1] == is_array


def test_a_function_that_is_handed_to_another_gets_its_prefix(source):
    assert stored(source, "BYROW(B2:C3,sum)") == ("_xlfn.BYROW(B2:C3,_xleta.SUM)", True)


@pytest.mark.parametrize("code", ["[USD] #,##0", "[Purple]0", "[Color57]0", "[>abc]0"])
def test_a_format_with_an_unknown_bracket_is_refused(source, code):
    with pytest.raises(QuireError, match=r"Plan!B2: .* is not an Excel number format"):
        set_cells(source, B2={"format": code})


@pytest.mark.parametrize("code", ["[$USD] #,##0", "[Red][<-1.5]0;[Color10]0", "[h]:mm", '"[x]" 0'])
def test_the_brackets_that_excel_knows_are_stored(source, code):
    assert (
        code.replace('"', "&quot;").replace("<", "&lt;").encode()
        in parts(set_cells(source, B2={"format": code}))["xl/styles.xml"]
    )


def test_text_that_looks_like_a_number_or_a_formula_is_remarked_on(source):
    texts = ["15", "$1,200.50", "12%", "=B2*2", "02134", "4111111111111111", "=)", "2026-01-05"]

    numbers, formulas = edit(source, AppendRows("Plan", [texts])).warnings

    assert ": A4, B4, C4. If they are amounts" in numbers
    assert ": D4. For a formula" in formulas


@pytest.mark.parametrize(
    ("cell", "allowed", "forbidden", "demand"),
    [
        ("A1", "open", "Finished", "drop-down list: Open, Closed"),
        ("B1", 20, 25, "drop-down list: 10, 20"),
        ("C1", 5, 2.5, "a whole number from 1 to 5"),
        ("D1", {"date": "2026-01-02"}, {"date": "2025-12-31"}, "a date over 2026-01-01"),
    ],
)
def test_a_value_that_validation_forbids_is_named(cell, allowed, forbidden, demand):
    def build(book, sheet):
        book.add_worksheet("Lists").write_column("A1", [10, 20])
        book.define_name("sizes", "=Lists!$A$1:$A$9")
        sheet.data_validation("A1", {"validate": "list", "source": ["Open", "Closed"]})
        sheet.data_validation("B1", {"validate": "list", "source": "=sizes"})
        limits = {"criteria": "between", "minimum": 1, "maximum": 5}
        sheet.data_validation("C1", {"validate": "integer", **limits})
        sheet.data_validation("D1", {"validate": "date", "criteria": ">", "value": 46023})

    source = foreign(build)

    assert set_cells(source, **{cell: allowed}).warnings == ()
    (warning,) = set_cells(source, **{cell: forbidden}).warnings
    assert f"Plan!{cell}" in warning
    assert demand in warning
