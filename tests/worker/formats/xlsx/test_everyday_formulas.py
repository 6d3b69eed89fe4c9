"""The results that are stored, beside LibreOffice's and those that Excel documents."""

import math
from pathlib import Path

import pytest

from quire_worker.formats.xlsx.write.workbook import Workbook
from quire_worker.ooxml.package import Package
from tests.support.libreoffice import needs_libreoffice, recalculated
from tests.worker.formats.xlsx.books import create, f, results, spec

FORMULAS = Path(__file__).with_name("everyday_formulas.txt").read_text("utf-8").splitlines()
HEADER = [
    "Item",
    "Region",
    "Day",
    "Units",
    "Price",
    "Gain",
    "Note",
    "Odd",
    None,
    "From",
    "Band",
    "Cash",
]
ROWS = [
    ["red pen", "North", "2025-01-31", 1, 2.5, 10, "x", 1, None, 0, "D", -1000],
    ["ink", "South", "2025-03-01", 10, 1.37, -4.56, None, f("1/0"), None, 10, "C", 300],
    ["blue pen", "North", "2025-03-15", 100, 3, 0, 7, 3, None, 50, "B", 350],
    [" paper ", "East", "2025-08-09", 7, 12.75, 22.1, None, f("NA()"), None, 100, "A", 250],
    ["ruler", "South", "2025-12-31", 10, 0.99, -13, "late", 5, None, None, None, 400],
    ["glue", "West", "2026-01-01", 3, 4.2, 8, None, 6],
    ["café mug", "North", "2027-01-01", 42, 9, -1, 2, 7],
    ["tape", "South", "2028-02-29", 5, 1.1, 3.3, "y", 8],
]
# Where LibreOffice departs from what Excel documents.
EXCEL_DIFFERS = {
    "SUM(H2:H9)": "#DIV/0!",  # The first error in the range.
    'COUNTIF(G2:G9,"*")': 3.0,  # Wildcards match only text.
    "SMALL(D2:D9,20)": "#NUM!",
    'VLOOKUP("ink",A2:E9,6,FALSE)': "#REF!",
    "PERCENTRANK(D2:D9,7)": 0.428,  # Cut to three digits, not rounded.
    'VLOOKUP("10",J2:K5,2,FALSE)': "#N/A",  # Text does not match a number.
}


def computed(formulas):
    """Return a workbook with the formulas in column N, and room for each to spill."""
    data = [HEADER, *([*row[:2], {"date": row[2]}, *row[3:]] for row in ROWS)]
    return create(spec(data + [[None] * 13 + [f(text)] for text in formulas], "Data")).data


def values(data):
    book = Workbook(Package(data))
    found = (book.value(book.sheet("Data"), row, 14) for row in range(10, 10 + len(FORMULAS)))
    return {text: getattr(v, "code", v) for text, v in zip(FORMULAS, found, strict=True)}


def differ(one, other):
    if isinstance(one, float) and isinstance(other, float):
        return not math.isclose(one, other, rel_tol=1e-7)
    return (type(one), one) != (type(other), other)


@needs_libreoffice
def test_results_agree_with_libreoffice(tmp_path):
    data = computed(FORMULAS)

    ours, theirs = values(data), values(recalculated([data], tmp_path)[0]) | EXCEL_DIFFERS

    assert {t: (ours[t], theirs[t]) for t in FORMULAS if differ(ours[t], theirs[t])} == {}


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ('XLOOKUP("ink",A2:A9,D2:E9)', [[10, 1.37]]),
        ('XLOOKUP("zip",A2:A9,D2:D9,"none")', [["none"]]),
        ("XLOOKUP(60,J2:J5,K2:K5,,-1)", [["B"]]),
        ('XMATCH("North",B2:B9,0,-1)', [[7]]),
        ("INDEX(D2:E4,0,2)", [[2.5], [1.37], [3]]),
        ("INDEX(D2:E4,2,)", [[10, 1.37]]),
        ("BYROW(D4:E5,SUM)", [[103], [19.75]]),
        ("MAP(D2:D3,LAMBDA(n,n*2))", [[2], [20]]),
        ("LAMBDA(a,b,a*b)(D3,4)", [[40]]),
        ("LET(net,D3*2,tax,net/4,net+tax)", [[25]]),
        ("FILTER(A2:A9,D2:D9>20)", [["blue pen"], ["café mug"]]),
        ("SORT(UNIQUE(B2:B9))", [["East"], ["North"], ["South"], ["West"]]),
        ("TAKE(SORTBY(A2:A9,D2:D9,-1),1)", [["blue pen"]]),
        ('TEXTSPLIT(A2," ")', [["red", "pen"]]),
        ('TEXTAFTER(A4," ")&TEXTBEFORE(A4," ")', [["penblue"]]),
        ("OFFSET(D2,0,0,2)", [[1], [10]]),
        ("{1,2;3,4}", [[1, 2], [3, 4]]),
        ("D2:D3 D3:E3", [[10]]),
        ("SUM((D2,D4))", [[101]]),
    ],
)
def test_newer_functions_and_arrays_give_what_excel_documents(formula, expected):
    rows = results(computed([formula]), "Data")[9:]

    assert [row[13:] for row in rows] == expected
