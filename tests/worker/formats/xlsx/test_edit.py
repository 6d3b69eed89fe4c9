import datetime
import io
import re
import subprocess

import pytest
from lxml import etree
from PIL import Image

from quire_model.errors import QuireError
from quire_model.workbooks import AppendRows, AppendSheet, CellEdit, ReplaceSheet, SetCells
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.workbook import Workbook
from quire_worker.ooxml.package import RELATIONSHIPS_NAMESPACE, Package
from tests.support.libreoffice import needs_libreoffice
from tests.worker.formats.xlsx.books import (
    SHEET,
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

pytestmark = pytest.mark.filterwarnings("ignore:.*extension is not supported")

SALES = [["Region", "Units"], ["North", 3], ["South", 4], ["East", 5]]
EDITS = [
    SetCells("Plan", [CellEdit(range="B2", value=9)]),
    AppendRows("Plan", [["West", 6]]),
    AppendSheet(spec(SALES, "More", table=True, charts=[{}])),
    ReplaceSheet("Plan", spec([["Units", "Region"], [1, "x"]])),
]


def furnish(book, sheet):
    header = book.add_format({"bold": True, "bg_color": "#112233", "font_name": "Georgia"})
    money = book.add_format({"num_format": "€0.00", "font_name": "Georgia"})
    sheet.write_row(0, 0, SALES[0], header)
    for row, (region, units) in enumerate(SALES[1:], 1):
        sheet.write(row, 0, region)
        sheet.write(row, 1, units, money)
    sheet.autofilter("A1:B4")
    sheet.freeze_panes(1, 0)
    sheet.data_validation("B2:B4", {"validate": "integer", "criteria": ">", "value": 0})
    sheet.conditional_format("B2:B4", {"type": "data_bar", "data_bar_2010": True})
    sheet.write_comment("A2", "Checked")
    sheet.insert_textbox("H1", "Note")
    picture = io.BytesIO()
    Image.new("RGB", (4, 4)).save(picture, "png")
    sheet.insert_image("E1", "logo.png", {"image_data": picture})
    chart = book.add_chart({"type": "line"})
    chart.add_series({"values": "=Plan!$B$2:$B$4"})
    sheet.insert_chart("E9", chart)
    other = book.add_worksheet("Other")
    other.write_formula("A1", "=RAND()", None, 0.25)
    other.write_formula("A2", "=1+1", None, "")
    other.add_table("C1:D3")


@pytest.fixture(scope="module")
def furnished():
    return foreign(furnish)


@pytest.mark.parametrize("change", EDITS, ids=lambda change: type(change).__name__)
def test_an_edit_leaves_alone_what_it_has_no_reason_to_touch(furnished, change):
    edited = edit(furnished, change)

    allowed = {SHEET, "xl/styles.xml", "xl/workbook.xml", "xl/charts/chart1.xml"}
    if isinstance(change, ReplaceSheet):
        allowed.add("xl/sharedStrings.xml")
    if isinstance(change, AppendSheet):
        allowed = allowed - {SHEET} | {"[Content_Types].xml", "xl/_rels/workbook.xml.rels"}
    assert changed_parts(furnished, edited) & parts(furnished).keys() <= allowed
    before, after = (etree.fromstring(parts(book)[SHEET]) for book in (furnished, edited))
    assert [child.tag for child in after] == [child.tag for child in before]


def test_setting_a_cell_changes_that_cell_and_its_chart_alone(furnished):
    edited = set_cells(furnished, B2=9)

    assert changed_parts(furnished, edited) == {SHEET, "xl/charts/chart1.xml"}
    cell = load(edited)["Plan"]["B2"]
    assert (cell.value, cell.number_format, cell.font.name) == (9, "€0.00", "Georgia")


@needs_libreoffice
def test_edited_workbooks_open_in_libreoffice(furnished, tmp_path):
    for number, change in enumerate(EDITS):
        (tmp_path / f"{number}.xlsx").write_bytes(edit(furnished, change).data)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "csv", *tmp_path.glob("*.xlsx")]

    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)

    texts = [(tmp_path / f"{number}.csv").read_text("utf-8", "replace") for number in range(4)]
    assert all(word in text for word, text in zip(["9", "West", "East", ",x"], texts, strict=True))


def test_appended_rows_take_the_styles_above_and_rules_grow(furnished):
    edited = edit(furnished, AppendRows("plan", [["West", 6], ["Web", 7]]))

    sheet = load(edited)["Plan"]
    assert (sheet["B6"].value, sheet["B6"].number_format) == (7, "€0.00")
    assert sheet.auto_filter.ref == "A1:B6"
    assert parts(edited)[SHEET].count(b"B2:B6") == 3  # The validation, the bar and its extension.
    assert b"$A$1:$B$6" in parts(edited)["xl/workbook.xml"]
    assert "a chart" in edited.warnings[0]


@pytest.mark.parametrize("kept", [3, 4])
def test_stripes_carry_on(kept):
    rows = [*SALES, ["West", 6], ["Web", 7]]
    grown = edit(create(rows[:kept], preset="casual"), AppendRows("Plan", rows[kept:]))

    def fills(book):
        return [row[0].fill.fgColor.rgb for row in load(book)["Plan"].rows]

    assert fills(grown) == fills(create(rows, preset="casual"))


def test_rows_below_a_lone_header_do_not_look_like_it():
    cell = load(edit(create(SALES[:1]), AppendRows("Plan", SALES[1:])))["Plan"]["A2"]

    assert (cell.value, cell.font.b, cell.fill.fill_type) == ("North", False, None)


def test_a_table_grows_with_its_formulas_totals_charts_and_readers():
    rows = [[*row, f(f"B{n}/B$5"), f(f"SUM(B$2:B{n})")] for n, row in enumerate(SALES[1:], 2)]
    data = [[*SALES[0], "Share", "So far"], *rows, ["Total", f("SUM(B2:B4)")]]
    summary = spec([[f("Plan!B5"), f("MAX(Plan!B2:B4)"), f("SUM(Plan[Units])")]], "Summary")
    book = create(spec(data, table=True, charts=[{"range": "A1:B4"}]), summary)

    edited = edit(book, AppendRows("Plan", [["West", 8]]))

    assert results(edited)[3:] == [
        ["East", 5, 0.25, 12],
        ["West", 8, 0.4, 20],
        ["Total", 20, None, None],
    ]
    assert results(edited, "Summary") == [[20, 8, 20]]
    table = load(edited)["Plan"].tables["Plan"]
    assert (table.ref, table.autoFilter.ref) == ("A1:D6", "A1:D5")
    assert b"$B$2:$B$5" in parts(edited)["xl/charts/chart1.xml"]
    assert edited.warnings == ()


def test_a_sum_that_stops_above_appended_rows_is_announced():
    edited = edit(create([*SALES, ["Total", f("SUM(B2:B4)")]]), AppendRows("Plan", [["West", 8]]))

    assert "Plan!B5" in edited.warnings[0]
    assert not load(edited)["Plan"]["A6"].font.b


@pytest.mark.parametrize("row", [["x", 1], [None, None, "x", 1]])
def test_rows_go_under_a_table_that_starts_further_right(row):
    book = foreign(lambda _, sheet: sheet.add_table("C2:D3", {"data": [["a", 0]]}))

    edited = edit(book, AppendRows("Plan", [row]))

    assert results(edited)[3] == [None, None, "x", 1]
    assert load(edited)["Plan"].tables["Table1"].ref == "C2:D4"


def test_rows_go_below_merged_cells_that_would_hide_them():
    def build(book, sheet):
        sheet.write_row(0, 0, SALES[0])
        sheet.merge_range("A2:B3", "", book.add_format())

    assert edit(foreign(build), AppendRows("Plan", [["x", 1]])).changes[0].range == "A4:B4"
    with pytest.raises(QuireError, match="Set A2 instead"):
        set_cells(foreign(build), B3=1)


def test_a_new_sheet_takes_the_look_of_the_file_unless_a_preset_is_named(furnished):
    change = AppendSheet(spec(SALES, "More"))

    own, themed = (load(edit(furnished, change, preset=p))["More"] for p in (None, "casual"))

    assert (own["B1"].fill.fgColor.rgb, own["B1"].font.name) == ("FF112233", "Georgia")
    assert own["B2"].number_format == "General"
    assert themed["B1"].fill.fgColor.rgb == "FFFF9800"


def test_a_replaced_sheet_keeps_each_named_columns_styles(furnished):
    edited = edit(furnished, ReplaceSheet("Plan", spec([["Units", "Year"], [1, 2026]])))

    sheet = load(edited)["Plan"]
    assert results(edited) == [["Units", "Year"], [1, 2026]]
    assert (sheet["A2"].number_format, sheet["B2"].number_format) == ("€0.00", "General")
    assert (sheet["B1"].font.name, sheet.auto_filter.ref) == ("Georgia", "A1:B2")


def test_replacing_a_table_refits_it_and_breaks_only_references_to_lost_columns():
    readers = spec([[f("SUM(Plan[Units])"), f("COUNTA(Plan[Region])")]], "Summary")
    book = create(spec(SALES, table=True), readers)

    edited = edit(book, ReplaceSheet("Plan", spec([["Town", "Year", "Units"], ["x", 2026, 7]])))

    table = load(edited)["Plan"].tables["Plan"]
    assert (table.ref, table.column_names) == ("A1:C2", ["Town", "Year", "Units"])
    assert results(edited, "Summary")[0][0] == 7
    assert [str(rules.sqref) for rules in load(edited)["Plan"].conditional_formatting] == ["A2:B2"]
    assert load(edited)["Summary"]["B1"].value == "=COUNTA(#REF!)"
    assert any("Region" in warning for warning in edited.warnings)


def test_a_table_that_no_longer_fits_is_dissolved():
    def build(book, sheet):
        sheet.add_table("B2:B4", {"data": [[1], [2]]})
        book.add_worksheet("Summary").write_formula("A1", "=SUM(Table1[Column1])", None, 3)

    edited = edit(foreign(build), ReplaceSheet("Plan", spec(SALES)))

    assert not load(edited)["Plan"].tables
    assert load(edited)["Summary"]["A1"].value == "=SUM('Plan'!$B$3:$B$4)"
    assert results(edited, "Summary") == [[9]]


def test_a_replaced_sheet_loses_its_pivot_table_and_every_pointer_to_it():
    book, links = with_rows(PLAIN_ROWS), "xl/worksheets/_rels/sheet1.xml.rels"
    link = '<Relationship Id="p" Type="x/pivotTable" Target="../pivot.xml"/>'
    selected = b'"0"><pivotSelection r:id="p"/></sheetView></sheetViews>'
    pivoted = {
        SHEET: parts(book)[SHEET].replace(b'"0"/></sheetViews>', selected),
        links: f'<Relationships xmlns="{RELATIONSHIPS_NAMESPACE}">{link}</Relationships>',
        "xl/pivot.xml": "<pivotTableDefinition/>",
    }
    assert b"pivot" in pivoted[SHEET]

    edited = edit(patched(book, pivoted), ReplaceSheet("Plan", spec(SALES)))

    assert "xl/pivot.xml" not in parts(edited)
    assert b"pivot" not in parts(edited)[SHEET] + parts(edited)[links]
    assert "pivot tables went" in edited.warnings[0]


def test_renaming_a_header_renames_the_column_everywhere():
    book = create(spec(SALES, table=True), spec([[f("SUM(Plan[Units])")]], "Summary"))

    edited = set_cells(book, B1="Units [k]")

    assert load(edited)["Plan"].tables["Plan"].column_names == ["Region", "Units [k]"]
    assert load(edited)["Summary"]["A1"].value == "=SUM(Plan[Units '[k']])"
    assert results(edited, "Summary") == [[12]]
    with pytest.raises(QuireError, match="different header"):
        set_cells(book, B1=None)


def test_a_range_takes_one_value_a_copied_formula_or_rows():
    cells = [
        CellEdit(range="C2:D3", value=f("$B2*2")),
        CellEdit(range="Plan!A3", values=[["x", 10], ["y"]]),
        CellEdit(range="A1:B1", value=None),
    ]

    edited = edit(create(SALES), SetCells(None, cells))

    assert results(edited) == [
        [None] * 4,
        ["North", 3, 6, 6],
        ["x", 10, 20, 20],
        ["y", 5, None, None],
    ]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (CellEdit(range="B2"), "either"),
        (CellEdit(range="B2:C3", values=[[1]]), "size"),
        (CellEdit(range="what", value=1), "not a range"),
        (CellEdit(range="Nope!A1", value=1), "Choose one of: Plan"),
        (CellEdit(range="A:XFD", value=1), "do not fit"),
    ],
)
def test_a_doubtful_range_is_refused(cell, cause):
    with pytest.raises(QuireError, match=cause):
        edit(create(SALES), SetCells("Plan", [cell]))


def test_dates_follow_the_files_calendar_and_get_room():
    book = foreign(lambda _, sheet: sheet.set_column("A:C", 5), date_1904=True)

    edited = set_cells(book, B1={"date": "2026-03-31"}, D1=f("YEAR(B1)"))

    assert results(edited)[0] == [None, datetime.datetime(2026, 3, 31), None, 2026]
    widths = [float(w) for w in re.findall(rb'<col [^>]*width="([\d.]+)"', parts(edited)[SHEET])]
    assert widths[0] == widths[2] < 6 and widths[1] > 10


PLAIN_ROWS = '<row r="1"><c r="A1"><v>1</v></c><c r="B1"><f>A1*2</f><v>2</v></c></row>'


@pytest.mark.parametrize(
    "respell",
    [
        lambda xml: re.sub(r' r="\w+"', "", xml).encode(),
        lambda xml: xml.replace('"', "'").encode(),
        lambda xml: xml.replace("<c r", '<c s="0" r').encode(),
        lambda xml: xml.replace("><", ">\n  <").encode(),
        lambda xml: xml.replace("<f>A1*2", "<!-- <c> --><f><![CDATA[A1*2]]>").encode(),
        lambda xml: xml.replace("UTF-8", "UTF-16").encode("utf-16"),
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x=").encode(),
    ],
)
def test_sheets_of_other_writers_are_edited_alike(respell):
    book = with_rows(PLAIN_ROWS)

    edited = set_cells(patched(book, {SHEET: respell(parts(book)[SHEET].decode())}), A1=4, C1="é")

    assert results(edited) == [[4, 8, "é"]]


@pytest.mark.parametrize(
    "damage",
    [
        lambda xml: xml[:-30],
        lambda xml: xml.replace(b"</row>", b""),
        lambda xml: xml.replace(b"<worksheet", b'<!DOCTYPE a [<!ENTITY b "c">]><worksheet'),
        lambda xml: xml.replace(b"</row>", b'</row><row r="1"/>'),
        lambda xml: None,
    ],
)
def test_a_damaged_workbook_is_refused(damage):
    book = with_rows(PLAIN_ROWS)

    with pytest.raises(QuireError, match="damaged"):
        set_cells(patched(book, {SHEET: damage(parts(book)[SHEET])}), A1=4)


def holding(book, text):
    return [name for name, part in parts(book).items() if text.encode() in part]


def charted(book, sheet):
    for row, values in enumerate([["Osprey", 412], ["Heron", 7], ["Heron", 8]]):
        sheet.write_row(row, 0, values)
    sheet.write_formula("B4", "=B1*2", None, 824)
    chart = book.add_chart({"type": "line"})
    chart.add_series({"categories": "=Plan!$A$1:$A$4", "values": "=Plan!$B$1:$B$4"})
    sheet.insert_chart("E9", chart)


def cached(book):
    root = etree.fromstring(parts(book)["xl/charts/chart1.xml"])
    return [point.findtext("{*}v") for point in root.iter("{*}pt") if point.findtext("{*}v")]


@pytest.mark.parametrize("prefixed", [False, True])
def test_removed_values_are_in_no_part_and_charts_follow_their_cells(prefixed):
    source, name = foreign(charted), "xl/sharedStrings.xml"
    if prefixed:
        strings = re.sub(rb"<(/?)(?=\w)", rb"<\1x:", parts(source)[name])
        source = patched(source, {name: strings.replace(b"xmlns=", b"xmlns:x=")})

    book = set_cells(source, A1=None, A2="Wren", B1=900)

    assert holding(book, "Osprey") == holding(book, ">412<") == holding(book, ">824<") == []
    assert [row[0] for row in results(book)] == [None, "Wren", "Heron", None]
    assert cached(book) == ["Wren", "Heron", "900", "7", "8", "1800"]
    assert book.warnings == ()


def test_a_replaced_sheet_leaves_no_text_or_link_behind():
    def build(book, sheet):
        charted(book, sheet)
        sheet.write_url("C1", "https://a.org/Osprey")

    book = edit(foreign(build), ReplaceSheet("Plan", spec([["Bird", 1]])))

    assert holding(book, "Osprey") == holding(book, "Heron") == []


def test_a_copy_of_a_cleared_cell_that_stays_is_named():
    def build(book, sheet):
        charted(book, sheet)
        sheet.write_comment("D1", "Ask Osprey or Heron")

    assert set_cells(foreign(build), A1_A2=None).warnings == (
        "The removed text 'Osprey' is still in a comment (xl/comments1.xml).",
    )


@pytest.mark.parametrize(
    ("value", "target"), [("new@a.org", "mailto:new@a.org"), ("withheld", None), (None, None)]
)
def test_a_link_follows_the_address_in_its_cell(value, target):
    source = foreign(lambda book, sheet: sheet.write_url("A1", "mailto:old@a.org"))

    book = set_cells(source, A1=value)

    link = load(book)["Plan"]["A1"].hyperlink
    assert (link and link.target) == target
    assert holding(book, "old@") == []
    assert book.warnings[0].startswith("Plan!A1: The link to mailto:old@a.org")


def test_a_pivot_table_takes_its_cache_with_it():
    package = Package(foreign(lambda book, sheet: sheet.write("A1", "Sum")))
    book, kind = Workbook(package), "pivotCacheDefinition"
    cache = book.new_part("cache{}.xml", b'<a><s v="Osprey"/></a>', f"application/{kind}+xml")
    pivot = book.new_part("pivot{}.xml", b"<a/>", "application/pivotTable+xml")
    package.relate(SHEET, "pivotTable", pivot)
    package.relate(pivot, kind, cache)
    entry = markup.add(markup.add(package.edit(book.part), "pivotCaches"), "pivotCache")
    book.link(entry, book.part, kind, cache)

    edited = edit(package.to_bytes(), ReplaceSheet("Plan", spec(SALES)))

    assert holding(edited, "Osprey") == holding(edited, "pivot") == []


def test_a_name_that_grows_with_its_table_brings_new_rows_into_its_formulas():
    def build(book, sheet):
        sheet.add_table("A1:A3", {"data": [[1], [2]]})
        book.define_name("Units", "=Plan!$A$2:$A$3")
        book.add_worksheet("Sums").write_formula("A1", "=SUM(Units)", None, 3)

    assert results(edit(foreign(build), AppendRows("Plan", [[10]])), "Sums") == [[13]]
