import datetime
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from quire_model.errors import QuireError
from quire_model.presets import PRESETS
from quire_worker.formats.xlsx.spelling import unspell
from tests.worker.formats.xlsx.books import SHEET, create, f, load, parts, results, spec

SALES = [["Region", "Units", "Price"], ["North", 3, 2.5], ["South", 4, 10], ["East", 5, 1]]


def test_plain_cells_keep_their_type_and_are_never_altered():
    row = ["=1+1", "- 3%", "2*3*4", "**bold**", "2026-03-31", "007", " a ", "<&>", 1.5, True, None]

    sheet = load(create([[*row, "end"]]))["Plan"]

    assert [cell.value for cell in sheet[1]] == [*row, "end"]
    assert (sheet["A1"].data_type, sheet["A1"].quotePrefix) == ("s", True)


@settings(max_examples=40)
@given(st.lists(st.text(min_size=1) | st.just("_x0041_\r\n"), min_size=1, max_size=8))
def test_any_text_survives(texts):
    root = etree.fromstring(parts(create([texts]))[SHEET])

    assert [unspell(t.text) for t in root.iter("{*}t")] == texts


def test_a_number_with_more_digits_than_excel_keeps_becomes_text_with_a_warning():
    book = create([["Card", "Big"], [4111111111111111111, 10**18]])

    assert results(book)[1] == ["4111111111111111111", 10**18]
    assert "A2" in book.warnings[0]


def test_dates_are_real_dates():
    texts = ["2026-03-31", "2026-03-31T14:30:15+02:00", "14:30", "1900-01-01", "1900-03-01"]

    assert results(create([[{"date": text} for text in texts]])) == [
        [
            datetime.datetime(2026, 3, 31),
            datetime.datetime(2026, 3, 31, 14, 30, 15),
            datetime.time(14, 30),
            datetime.datetime(1900, 1, 1),
            datetime.datetime(1900, 3, 1),
        ]
    ]


def test_times_of_two_zones_are_refused():
    noon, later = {"date": "2026-03-31T12:00+02:00"}, {"date": "2026-03-31T11:00Z"}

    assert "UTC+0200" in create([[noon]]).warnings[0]
    with pytest.raises(QuireError, match=r"B1.*one zone"):
        create([[noon, later]])


def test_formulas_are_stored_with_their_results_across_sheets():
    summary = [[f("=SUM('Q3 Sales'!B2:B4)"), {"f": 'A1&" units"'}, f("A1>5"), f("1/0")]]

    book = create(summary, spec(SALES, "Q3 Sales"))

    assert results(book) == [[12, "12 units", True, "#DIV/0!"]]
    assert load(book)["Plan"]["A1"].value == "=SUM('Q3 Sales'!B2:B4)"
    assert book.warnings == ("These formulas now give errors: Plan!D1 #DIV/0!.",)


def test_newer_functions_get_the_prefixes_that_excel_needs_but_strings_do_not():
    book = create([*SALES, [f('XLOOKUP("South",A2:A4,B2:B4)&"IFS("'), f("LET(x,B2,x*x)")]])

    assert [cell.value for cell in load(book)["Plan"][5]][:2] == [
        '=_xlfn.XLOOKUP("South",A2:A4,B2:B4)&"IFS("',
        "=_xlfn.LET(_xlpm.x,B2,_xlpm.x*_xlpm.x)",
    ]
    assert results(book)[4][:2] == ["4IFS(", 9]


def test_array_formulas_spill_and_can_be_read_on():
    formulas = [
        f("SORT(Sales!B2:B4,1,-1)"),
        f("SUM(Sales!B2:B4*Sales!C2:C4)"),
        f("A3"),
        f("SUM(A1#)"),
    ]

    book = create([formulas], spec(SALES, "Sales"))

    assert results(book) == [[5, 52.5, 3, 12], [4, None, None, None], [3, None, None, None]]
    assert load(book)["Plan"]["A1"].value.ref == "A1:A3"
    assert load(book)["Plan"]["B1"].value.ref == "B1"


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("SUMPRODUCT(SUBTOTAL(3,OFFSET(E1,ROW(E1:E3),0)))", "several offsets"),
        ("IFERROR(NOSUCH(1),0)", "no function NOSUCH"),
        ("B1+1", "circle"),
        ("nope*2", "not defined"),
    ],
)
def test_what_cannot_be_computed_has_no_result_and_says_why(formula, cause):
    book = create([[f(formula), f("IFERROR(A1,7)"), f("1+1")]])

    assert results(book) == [[None, None, 2]]
    assert cause in book.warnings[0]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (f("SUM(A1"), "not a valid formula"),
        (f("SUM(A1;A2)"), "commas"),
        (f(""), "not a valid formula"),
        (f("Nope!A1"), "does not exist"),
        (f("[other.xlsx]Plan!A1"), "another workbook"),
        (f("Nope[Units]"), "no table column"),
        ({"date": "31/03/2026"}, "ISO date"),
        ({"date": "1850-01-01"}, "earlier"),
        ({"value": 1, "formula": "2"}, "only one"),
        ({"valeu": 1}, "valeu"),
        ({"value": 1, "format": "currency"}, "number format"),
        ({"value": 1, "format": "0 days"}, "double quotes"),
        ([1], "not a list"),
        ("x" * 32_768, "32,767"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_cell_is_refused_by_its_address(cell, cause):
    with pytest.raises(QuireError, match=rf"Plan!B2.*{cause}"):
        create([["a", "b"], [1, cell]])


@pytest.mark.parametrize(
    "code",
    [
        "#,##0.00",
        "$#,##0;[Red]($#,##0)",
        "0.00E+00",
        "[h]:mm:ss.00",
        '0 "days"',
        "[$€-407] 0",
        "d mmm yyyy h:mm AM/PM",
        "@",
        "# ?/?",
    ],
)
def test_usual_number_formats_are_kept(code):
    assert load(create([[{"value": 1, "format": code}]]))["Plan"]["A1"].number_format == code


@pytest.mark.parametrize("names", [["x" * 32], ["a/b"], ["'a"], ["History"], ["Plan", "PLAN"]])
def test_names_that_excel_refuses_are_refused(names):
    with pytest.raises(QuireError) as caught:
        create(*(spec([["a"]], name) for name in names))

    assert caught.value.code == "INVALID_SHEET_NAME"


def test_formats_come_from_the_cell_then_the_column_then_what_is_summed():
    data = [
        ["Day", "Cost", "Share"],
        [f("DATE(2026,1,2)"), {"value": 5, "format": "$0.00"}, 0.5],
        [None, f("SUM(B2:B2)"), {"value": 0.25, "format": "0.00%"}],
    ]

    sheet = load(create(spec(data, columnFormats={"share": "0%"})))["Plan"]

    formats = [sheet[address].number_format for address in ("A2", "B3", "C2", "C3")]
    assert formats == ["yyyy-mm-dd", "$0.00", "0%", "0.00%"]


@pytest.mark.parametrize("name", PRESETS)
def test_presets_dress_the_header_and_stripes(name):
    preset, sheet = PRESETS[name], load(create(SALES, preset=name))["Plan"]
    header = sheet["A1"]

    assert header.fill.fgColor.rgb[2:] == (preset.excel.header_fill or "000000")
    assert (header.font.b, header.font.color.rgb[2:]) == (True, preset.excel.header_color)
    assert (header.alignment.horizontal, header.border.bottom.style) == ("center", "medium")
    assert (sheet["A2"].font.name, sheet["A2"].fill.fill_type) == (preset.font.family, None)
    assert sheet["C3"].fill.fgColor.rgb[2:] == preset.excel.zebra_fill
    assert sheet.freeze_panes == "A2"


def test_columns_fit_their_results_unless_given_a_width_by_index():
    data = [["a", "b", "c"], ["x", f("10^12", format="#,##0.00"), "word " * 100]]
    style = {"columnWidths": {"0": 33}, "rowHeights": {"1": 40}}

    sheet = load(create(data, style=style))["Plan"]

    first, second, third = (sheet.column_dimensions[letter].width for letter in "ABC")
    assert (first, sheet.row_dimensions[2].height) == (33, 40)
    assert len("1,000,000,000,000.00") < second < third <= 60


def test_a_table_has_its_columns_totals_and_structured_references():
    rows = [[*row, f("[@Units]*[@[Price]]")] for row in SALES[1:]]
    data = [[*SALES[0], "Net sales"], *rows, ["Total", None, None, f("SUBTOTAL(109,[Net sales])")]]

    book = create(spec(data, "Q1", table=True), [[f("SUM(Table_Q1[Net sales])")]])

    table = load(book)["Q1"].tables["Table_Q1"]
    assert (table.ref, table.autoFilter.ref, table.totalsRowCount) == ("A1:D5", "A1:D4", 1)
    assert (
        load(book)["Q1"]["D2"].value
        == "=Table_Q1[[#This Row],[Units]]*Table_Q1[[#This Row],[Price]]"
    )
    assert [row[3] for row in results(book, "Q1")[1:]] == [7.5, 40, 5, 52.5]
    assert results(book) == [[52.5]]


@pytest.mark.parametrize("header", [["a", "A"], ["a", None], ["a", 2025]])
def test_a_table_needs_distinct_text_headers(header):
    with pytest.raises(QuireError, match="different header"):
        create(spec([header, [1, 2]], table=True))


@pytest.mark.parametrize("kind", ["column", "bar", "line", "area", "pie", "doughnut", "scatter"])
def test_charts_are_native_and_leave_out_the_totals(kind):
    data = [*SALES, ["Total", f("SUM(B2:B4)")]]

    book = create(spec(data, charts=[{"type": kind, "title": "=Plan!$A$1 <b>"}]))

    xml = parts(book)["xl/charts/chart1.xml"].decode()
    assert len(load(book)["Plan"]._charts) == 1
    assert "$B$2:$B$4</c:f>" in xml
    assert "<a:t>=Plan!$A$1 &lt;b&gt;</a:t>" in xml


@pytest.mark.parametrize("cells", ["A1:A4", "A1:Z4", "Other!A1:B4", "nonsense"])
def test_a_chart_of_nothing_is_refused(cells):
    with pytest.raises(QuireError) as caught:
        create(spec(SALES, charts=[{"range": cells}]))

    assert caught.value.code == ("SHEET_NOT_FOUND" if "!" in cells else "INVALID_CHART")


def test_a_sheet_keeps_the_order_of_the_schema():
    root = etree.fromstring(parts(create(spec(SALES, table=True, charts=[{}])))[SHEET])

    assert " ".join(re.sub("{.*}", "", child.tag) for child in root) == (
        "sheetPr dimension sheetViews sheetFormatPr cols sheetData conditionalFormatting "
        "pageMargins pageSetup drawing tableParts"
    )
