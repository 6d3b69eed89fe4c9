"""Giving a sheet new cells. Its charts, pictures, rules, panes and page setup stay."""

from quire_model.errors import Code, QuireError
from quire_model.places import WHOLE_SHEET, Area, SheetPlace
from quire_model.workbooks import SheetSpec
from quire_worker.formats.xlsx.compute.dependencies import Cells
from quire_worker.formats.xlsx.structure.pivots import remove_pivot_tables
from quire_worker.formats.xlsx.structure.shifting import stretch_settings
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.filling import Filler, area_of
from quire_worker.formats.xlsx.write.looks import (
    Bands,
    StyleRequest,
    column_bands,
    column_formats,
    sheet_look,
    without_formats,
)
from quire_worker.formats.xlsx.write.new_sheet import describe_columns, header_row, totals_row
from quire_worker.formats.xlsx.write.rewriting import dissolve_table, rename_columns
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.tables import Table, checked_headers
from quire_worker.formats.xlsx.write.workbook import CHART_TYPE, Workbook, listed
from quire_worker.ooxml.package import is_true
from quire_worker.ooxml.xml import integer

_TIED_TO_OLD_CELLS = {"mergeCells": "merged cells", "hyperlinks": "links", "sortState": None}


def replace_sheet(
    book: Workbook, sheet: Sheet, spec: SheetSpec, request: StyleRequest
) -> list[Cells]:
    """Return the cells that changed, the new ones first."""
    if spec.charts or (spec.table and not book.tables_on(sheet)):
        raise QuireError(
            Code.INVALID_ARGUMENTS,
            "replace-sheet keeps the sheet's own charts and table. Use append-sheet for new ones.",
        )
    area, headers = area_of(sheet, 1, 1, spec.data), header_row(spec.data)
    columns = [request.bands(book.styles, own) for own in _own_bands(book, sheet, headers)]
    formats = column_formats(spec.column_formats, headers)
    look = sheet_look(book.styles, columns, formats, totals_row(spec.data))
    old = sheet.used_area()
    _empty(book, sheet, area)
    if old and (area.bottom > old.bottom or book.tables_on(sheet)):
        stretch_settings(book, sheet, old.bottom, area.bottom)
    changed: list[Cells] = [(sheet.name, area), (sheet.name, WHOLE_SHEET)]
    for table in book.tables_on(sheet):
        changed += _refit(book, table, spec, area)
    Filler(book, sheet, look).fill(area, spec.data, pad=True)
    for table in book.tables_on(sheet):
        describe_columns(book, sheet, table)
    return changed


def _own_bands(book: Workbook, sheet: Sheet, headers: list[object]) -> list[Bands | None]:
    """A column whose header is still there keeps its styles; the others take the first one's."""
    used = sheet.used_area()
    if used is None:
        return [None] * len(headers)
    # A title above the header has one cell, and its style suits no header.
    rows = range(used.top, min(used.bottom, used.top + 20) + 1)
    top = next((row for row in rows if len(sheet.filled_columns(row)) > 1), used.top)
    filled = sheet.filled_columns(top)
    old = {str(book.value(sheet, top, column)).lower(): column for column in reversed(filled)}
    styles = book.styles
    usual = without_formats(styles, column_bands(styles, sheet, top, filled[0]))
    found = (old.get(str(header).lower()) for header in headers)
    return [column_bands(styles, sheet, top, column) if column else usual for column in found]


def _empty(book: Workbook, sheet: Sheet, new: Area) -> None:
    root, package = sheet.root, book.package
    if any("<f" in row for row in sheet.rows.values()):
        book.drop_calculation_chain()
    first_row = markup.attributes(sheet.rows.get(1, ""))
    sheet.rows.clear()
    sheet.update(1, {}, **{k: v for k, v in first_row.items() if k in ("ht", "customHeight")})
    markup.ensure(root, "dimension").set("ref", str(new))
    for tag, described in _TIED_TO_OLD_CELLS.items():
        for element in root.findall(f"{{*}}{tag}"):
            root.remove(element)
            if described:
                book.warn(f"The sheet's {described} went with its old cells.")
    for entry in root.iterchildren("{*}autoFilter"):
        entry.clear()
        entry.set("ref", str(new))
    remove_pivot_tables(book, sheet)
    if package.links(sheet.part, "comments"):
        book.warn("The sheet's comments stay at their addresses, which now hold other cells.")
    if package.links(sheet.part, "drawing") or book.parts_of_type(CHART_TYPE):
        book.warn("Charts keep their ranges. Check them if the rows or columns have changed.")
    for entry in root.findall("{*}cols/*[@hidden]"):
        if is_true(entry.get("hidden")) and integer(entry.get("min")) <= new.right:
            book.warn("Some of the new cells lie in columns that the sheet hides.")


def _refit(book: Workbook, table: Table, spec: SheetSpec, area: Area) -> list[Cells]:
    """Keep a table that starts where the new cells do, and dissolve any other."""
    headers = header_row(spec.data)
    starts_at_corner = (table.area.top, table.area.left) == (1, 1) and table.has_header
    keeps_columns = starts_at_corner and headers == table.headers
    if not keeps_columns and (table.is_linked or book.parts_of_type("slicerCache+xml")):
        raise QuireError(
            Code.TABLE_LINKED,
            f"A query or a slicer may rely on the columns of table {table.name}. Keep its place "
            "and headers, or put the new data on another sheet with append-sheet.",
        )
    if not starts_at_corner:
        book.warn(f"Table {table.name} is gone, and formulas that named it now use its old range.")
        return dissolve_table(book, table)
    names = checked_headers(headers, table.sheet)
    gone = [old for old in table.headers if old.lower() not in map(str.lower, names)]
    changed = rename_columns(book, table, dict.fromkeys(map(str.lower, gone))) if gone else []
    if changed:
        places = [str(SheetPlace(*cells)) for cells in changed]
        book.warn(
            f"Formulas that named the lost columns {listed(gone)} now hold #REF!: {listed(places)}."
        )
    root = table.edit()
    for stale in root.findall("{*}sortState") + root.findall("{*}autoFilter/*"):
        markup.remove(stale)
    table.set_totals(bool(totals_row(spec.data)))
    table.set_headers(names)
    table.resize(Area(1, 1, max(area.bottom, 2), area.right))
    return changed
