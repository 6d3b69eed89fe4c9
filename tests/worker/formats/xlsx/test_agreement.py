"""Reading and editing give the same answers about formulas, formats and names."""

import re

import pytest

from quire_model.workbooks import EditWorkbook
from quire_worker.flow.findings import Findings
from quire_worker.formats.xlsx.formulas import Formula
from quire_worker.formats.xlsx.read.workbook import read_xlsx
from quire_worker.formats.xlsx.write.edit import edit_workbook
from quire_worker.ooxml.package import Package
from quire_worker.sheets.number_formats import iso_date
from tests.worker.formats.xlsx.books import (
    SHEET,
    f,
    foreign,
    load,
    parts,
    patched,
    set_cells,
    with_rows,
)

SHARED = with_rows(
    '<row r="1"><c r="A1"><v>1</v></c>'
    '<c r="B1"><f t="shared" ref="B1:C2" si="0">$A1*2+A$5</f><v>2</v></c>'
    '<c r="C1"><f t="shared" si="0"/><v>2</v></c></row>'
    '<row r="2"><c r="A2"><v>3</v></c><c r="B2"><f t="shared" si="0"/><v>6</v></c>'
    '<c r="C2"><f t="shared" si="0"/><v>6</v></c></row>'
)


def read(data):
    return list(read_xlsx(Package(data), Findings()))


def pairs(differences):
    return [(cell.before, cell.after) for cell in differences.cells]


def test_copies_of_a_shared_formula_are_read_with_their_own_references():
    formulas = [formula.text for entry in read(SHARED) for formula in entry.formulas]

    assert formulas == ["=$A1*2+A$5", "=$A1*2+B$5", "=$A2*2+A$5", "=$A2*2+B$5"]


def test_a_replaced_copy_of_a_shared_formula_is_reported_with_its_text():
    edited = set_cells(SHARED, C2=f("A2+3"))

    assert pairs(edited.replaced) == [("=$A2*2+B$5 → 6", "=A2+3 → 6")]
    assert pairs(edited.followed) == []


def test_copies_that_follow_a_change_are_reported_with_their_text():
    assert pairs(set_cells(SHARED, A2=4).followed) == [
        ("=$A2*2+A$5 → 6", "=$A2*2+A$5 → 8"),
        ("=$A2*2+B$5 → 6", "=$A2*2+B$5 → 8"),
    ]


@pytest.mark.parametrize("built_in", [14, 31, 38, 44])
def test_a_sum_takes_the_built_in_format_of_what_it_adds_up(built_in):
    source = foreign(lambda book, sheet: sheet.write("A1", 5, book.add_format({"num_format": 1})))
    styles = parts(source)["xl/styles.xml"].replace(b'numFmtId="1"', b'numFmtId="%d"' % built_in)

    edited = set_cells(patched(source, {"xl/styles.xml": styles}), A2=f("SUM(A1:A1)"))

    assert re.findall(rb' s="(\d+)"', parts(edited)[SHEET]) == [b"1", b"1"]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (45_000, "d mmm", "2023-03-15"),
        (45_000.5, "d mmm", "2023-03-15T12:00:00"),
        (59, "d mmm", "1900-02-28"),
        (0.75, "h:mm", "18:00:00"),
        (1.5, "[h]:mm", "36:00:00"),
        (3e6, "d mmm", None),
        (-1, "d mmm", None),
        (5, '0 "days"', None),
        (5, "[Red]General", None),
    ],
)
def test_a_reply_gives_dates_and_durations_in_full(value, code, shown):
    assert iso_date(value, code, date1904=False) == shown


def test_an_iso_date_before_march_1900_is_read_as_that_day():
    source = foreign(lambda book, sheet: sheet.write("A1", 5, book.add_format({"num_format": 14})))
    sheet = parts(source)[SHEET].replace(b"><v>5<", b' t="d"><v>1900-01-15<')

    assert read(patched(source, {SHEET: sheet}))[1].element.cells[0].text == "1900-01-15"


def test_an_escape_in_a_sheets_name_is_decoded_alike():
    book = parts(SHARED)["xl/workbook.xml"].replace(b'"Plan"', b'"Q_x0031_"')
    source = patched(SHARED, {"xl/workbook.xml": book})

    described = edit_workbook(EditWorkbook(source=source, edit=None), 2**30)

    assert read(source)[0].place.sheet == described.sheets[0].name == "Q1"


@pytest.mark.parametrize(("code", "is_widened"), [("#,##0.00", True), ('0.0,,"M"', False)])
def test_a_column_is_widened_for_a_number_as_it_is_shown(code, is_widened):
    source = foreign(lambda book, sheet: sheet.set_column("A:A", 9))

    edited = set_cells(source, A1={"value": 123_456_789, "format": code})

    assert (load(edited)["Plan"].column_dimensions["A"].width > 10) == is_widened


def test_a_copied_reference_wraps_round_the_sheets_edge():
    formula = Formula.parse("A1048575+$B$1")

    assert [formula.copied(down) for down in (1, 2)] == ["A1048576+$B$1", "A1+$B$1"]
