import datetime
import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from quire_model.errors import QuireError
from quire_worker.sheets.number_formats import compile_format
from tests.support.libreoffice import needs_libreoffice
from tests.support.office import Read, patched, xlsx


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ("General", 0.1 + 0.2, "0.3"),
        ("0.00", 2.675, "2.68"),
        ("0.00", -0.001, "0.00"),
        ("#,##0_);[Red](#,##0)", -1234567.5, "(1,234,568)"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_)', 0, "$-"),
        ("[$€-407] #,##0.0", -1234.56, "-€ 1,234.6"),
        ('0.0,,"M"', 12_345_678, "12.3M"),
        ("#,##0.00;[Red]#,##0.00", -5, "-5.00"),
        ('0;0" CR"', -5, "5 CR"),
        ("0.0%", 0.1234, "12.3%"),
        ("00000", 42, "00042"),
        ("#.##", 0.5, ".5"),
        ("[<=9999999]###-####;(###) ###-####", 5551234567, "(555) 123-4567"),
        ("0.00E+00", 0.00099999, "1.00E-03"),
        ("##0.0E+0", 12345, "12.3E+3"),
        ("# ?/?", 1.75, "1 3/4"),
        ("d mmm yyyy", 59, "28 Feb 1900"),
        ("dddd, mmmm d", 45_000, "Wednesday, March 15"),
        ("m/d/yy h:mm AM/PM", 45_000.75, "3/15/23 6:00 PM"),
        ("[h]:mm:ss", 1.5, "36:00:00"),
        ("mm:ss.0", 61.24 / 86_400, "01:01.2"),
        ("yyyy", -1, "-1"),
    ],
)
def test_numbers_are_shown_as_formatted(code, value, shown):
    assert compile_format(code)(value) == shown


@given(st.text('0#?.,%;/E+-[]<=$"\\_*@ymdhs 19', max_size=12), st.floats())
@example("0/0", 1e308)
def test_any_format_shows_any_number(code, value):
    assert isinstance(compile_format(code)(value), str)


def report(book, sheet):
    sheet.merge_range("A1:C1", "Plan")
    sheet.write_row("A3", ["Day", "Cost", "Check", "Margin"])
    sheet.write("A4", datetime.date(2024, 2, 29), book.add_format({"num_format": "yyyy-mm-dd"}))
    sheet.write("B4", 1234.5, book.add_format({"num_format": "#,##0.00"}))
    sheet.write_formula("C4", "=B4/0", None, "#DIV/0!")
    sheet.write("D4", 7)
    sheet.set_column("D:D", None, None, {"hidden": True})
    sheet.write_comment("B4", "Too high")
    secret = book.add_worksheet("Pay")
    secret.write("A1", "salaries")
    secret.hide()


def assert_is_the_report(workbook):
    rows = [row for table in workbook.tables for row in table.rows]
    assert rows == [["Plan"], ["Day", "Cost", "Check"], ["2024-02-29", "1,234.50", "#DIV/0!"]]
    assert workbook.texts()[-2:] == ["Too high", "Sheet: Pay (hidden)"]
    assert workbook.texts("hidden") == ["Margin\n7", "salaries"]


@pytest.mark.parametrize("date_1904", [False, True])
def test_a_workbook_reads_as_displayed(tmp_path, date_1904):
    workbook = Read(tmp_path, "a.xlsx", xlsx(report, date_1904=date_1904))

    assert_is_the_report(workbook)
    assert str(workbook.entries[2].place) == "Q3!A3:C4"
    assert [formula.text for formula in workbook.entries[2].formulas] == ["=B4/0"]


def as_xls(tmp_path, data):
    (tmp_path / "a.xlsx").write_bytes(data)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xls", "a.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    return Read(tmp_path, "a.xls", (tmp_path / "a.xls").read_bytes())


@needs_libreoffice
def test_the_old_binary_format_reads_the_same(tmp_path):
    assert_is_the_report(as_xls(tmp_path, xlsx(report)))


def test_formulas_without_results_are_computed_or_else_shown_and_announced(tmp_path):
    data = xlsx(lambda _, sheet: sheet.write_column("B1", ["=A1+2", "=0", "=VBA(1)", "=NOW()"]))
    data = patched(data, "<f>A1+2</f>", '<f t="shared" si="0">A1+2</f>')

    workbook = Read(tmp_path, "a.xlsx", patched(data, "<f>0</f><v>0</v>", '<f t="shared" si="0"/>'))

    assert workbook.tables[0].rows == [["2"], ["2"], ["=VBA(1)"], ["=NOW()"]]
    assert [notice.code for notice in workbook.info.warnings] == [
        "computed_formulas",
        "uncalculated_formulas",
    ]


def test_a_sheet_that_claims_billions_of_cells_costs_what_it_holds(tmp_path):
    data = xlsx(
        lambda _, sheet: (
            sheet.write("A1", 1),
            sheet.write("XFD1048576", 2),
            sheet.merge_range("A1:B1", 1),
        )
    )

    workbook = Read(tmp_path, "a.xlsx", patched(data, 'ref="A1:B1"', 'ref="A1:XFD1048575"'))

    assert workbook.tables[0].rows == [["1", ""], ["", "2"]]
    assert workbook.tables[0].cells[0].column_span == 2
    assert workbook.entries[1].columns == (1, 16384)


def test_one_string_used_many_times_is_bounded(tmp_path):
    data = xlsx(lambda _, sheet: sheet.write_column("A1", ["x" * 30_000] * 100))

    with pytest.raises(QuireError, match="text expands"):
        Read(tmp_path, "a.xlsx", data, max_decompressed_bytes=1_000_000)


@pytest.mark.parametrize("has_other_fills", [False, True])
def test_cells_that_cannot_be_seen_are_hidden_and_struck_ones_marked(tmp_path, has_other_fills):
    def fill(book, sheet):
        styles = {
            "band": {"font_color": "white", "bg_color": "navy"},
            "old": {"font_strikeout": True},
            "blank": {"num_format": ";;;"},
            "white": {"font_color": "white"},
        }
        for row, (text, style) in enumerate(styles.items()):
            sheet.write(row, 0, text, book.add_format(style))
        if has_other_fills:
            sheet.conditional_format("A4", {"type": "2_color_scale"})

    read = Read(tmp_path, "a.xlsx", xlsx(fill))

    assert read.tables[0].text == "band\n~~old~~" + "\nwhite" * has_other_fills
    assert read.texts("hidden") == ["blank" + "\nwhite" * (not has_other_fills)]


def orders(book, sheet, kind="sheet"):
    rows = [["Town", "Sum"], ["Leeds", 1], ["Derby", 2], ["Ripon", 3]]
    for index, row in enumerate(rows):
        sheet.write_row(index, 0, row)
    sheet.write("A7", "Margin")
    for index in (2, 6):
        sheet.set_row(index, None, None, {"hidden": True})
    if kind == "table":
        sheet.add_table("A1:B4", {"columns": [{"header": name} for name in rows[0]]})
    else:
        sheet.autofilter("A1:B4")
    if kind == "sheet":
        sheet.filter_column_list("A", ["Leeds", "Ripon"])
    sheet.write("B2", 1, book.add_format({"font_color": "white"}))
    sheet.set_header('&L&"Arial,Bold"&12R&&D &KFF0000draft&R&A')
    sheet.set_footer("&CPage &P of &N")


def assert_are_the_orders(read):
    (entry,) = (entry for entry in read.entries if entry.element in read.tables)
    assert entry.element.text == "Town | Sum\nLeeds | \nDerby | 2\nRipon | 3"
    assert entry.filtered_rows == {3}
    assert read.texts("hidden") == [" | 1\nMargin | "]
    assert (read.texts("header"), read.texts("footer")) == (["R&D draft Q3"], [])


@pytest.mark.parametrize("kind", ["sheet", "table", "advanced"])
def test_filtered_rows_are_content_and_rows_hidden_by_hand_are_not(tmp_path, kind):
    data = xlsx(lambda book, sheet: orders(book, sheet, kind))
    if kind == "table":
        criterion = (
            '<filterColumn colId="0"><filters><filter val="Leeds"/></filters></filterColumn>'
        )
        data = patched(data, 'Filter ref="A1:B4"/>', f'Filter ref="A1:B4">{criterion}</autoFilter>')
    if kind == "advanced":
        data = patched(data, '<autoFilter ref="A1:B4"/>', "")
        data = patched(data, "<dimension", '<sheetPr filterMode="1"/><dimension')

    assert_are_the_orders(Read(tmp_path, "a.xlsx", data))


def test_a_filter_with_no_criterion_hides_no_row(tmp_path):
    read = Read(tmp_path, "a.xlsx", xlsx(lambda book, sheet: orders(book, sheet, "unused")))

    assert "Derby" in read.texts("hidden")[0]


@needs_libreoffice
def test_the_old_binary_format_filters_hides_and_prints_the_same(tmp_path):
    assert_are_the_orders(as_xls(tmp_path, xlsx(orders)))


def test_white_text_is_seen_only_where_a_table_or_a_condition_may_paint(tmp_path):
    def fill(book, sheet):
        white = book.add_format({"font_color": "white"})
        sheet.add_table("A1:A2", {"columns": [{"header": "head", "header_format": white}]})
        sheet.conditional_format("A3", {"type": "2_color_scale"})
        sheet.write_column("A2", ["body", "scale", "outside"], white)

    read = Read(tmp_path, "a.xlsx", xlsx(fill))

    assert (read.tables[0].text, read.texts("hidden")) == ("head\nscale", ["body\noutside"])
