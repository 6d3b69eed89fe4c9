"""What a shift cannot carry along whole. It is refused before anything moves."""

from collections.abc import Iterator

from quire_model.errors import Code, QuireError
from quire_model.places import Area, SheetPlace, parse_area
from quire_worker.formats.xlsx.structure.pivots import pivot_areas
from quire_worker.formats.xlsx.structure.shift import Shift
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.runs import find_runs
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.tables import Table
from quire_worker.formats.xlsx.write.workbook import Workbook


def refuse_obstacles(book: Workbook, sheet: Sheet, shift: Shift) -> None:
    if cause := next(_obstacles(book, sheet, shift), None):
        verb = "inserted" if shift.by > 0 else "deleted"
        raise QuireError(
            Code.ROWS_CANNOT_MOVE, f"{shift} cannot be {verb}: {cause}. Nothing was changed."
        )


def sliced_columns(book: Workbook, table: Table) -> set[str | None]:
    """Return the IDs of a table's columns that a slicer filters."""
    return {
        entry.get("column")
        for part in book.parts_of_type("slicerCache+xml")
        for entry in book.package.xml(part).iter("{*}tableSlicerCache")
        if entry.get("tableId") == table.root.get("id")
    }


def _obstacles(book: Workbook, sheet: Sheet, shift: Shift) -> Iterator[str]:
    if shift.by > 0:
        lost = shift.across(max(shift.limit - shift.by + 1, shift.at), shift.limit)
        if next(sheet.filled_cells(lost), None) or any(
            table.area.overlaps(lost) for table in book.tables_on(sheet)
        ):
            yield f"cells would be pushed off the sheet. Insert fewer {shift.axis}s"
    for _, _, area in pivot_areas(book, sheet):
        if shift.cuts(area) or shift.area(area) is None:
            yield f"a pivot table fills {area}. Choose {shift.axis}s outside it"
    for table in book.tables_on(sheet):
        yield from _in_table(book, table, shift)
    yield from _in_arrays(sheet, shift)


def _in_table(book: Workbook, table: Table, shift: Shift) -> Iterator[str]:
    area, name = table.area, f"table {table.name} ({table.area})"
    is_gone, sliced = shift.area(area) is None, sliced_columns(book, table)
    for number, column in enumerate(table.columns, area.left):
        if column.get("id") in sliced and (is_gone or not (shift.is_rows or shift.line(number))):
            yield f"a slicer filters {name}. Remove the slicer in Excel first"
    if not shift.cuts(area):
        return
    if not shift.is_rows and table.is_linked:
        yield f"a query fills {name}, and fixes its columns. Choose columns outside it"
    if shift.is_rows and table.has_header and not shift.line(area.top):
        yield f"{name} would lose its header. Leave row {area.top}, or delete the whole table"
    if shift.is_rows and shift.area(table.body) is None:
        yield f"{name} needs one row of data. Leave one, and empty it with set-cells"


def _in_arrays(sheet: Sheet, shift: Shift) -> Iterator[str]:
    rows = {row: text for row, text in sheet.rows.items() if ' ref="' in text}
    for run in find_runs(sheet.with_rows(rows)):
        area = run.array
        if area is None or run.is_dynamic or shift.area(area) is None:
            continue
        if run.is_data_table:  # It reads the row above it and the column to its left.
            area = Area(max(area.top - 1, 1), max(area.left - 1, 1), area.bottom, area.right)
            found = markup.FORMULA.search(sheet.cell(run.top, run.column) or "")
            options = markup.attributes(found[1] if found else "")
            inputs = filter(None, (parse_area(options.get(key, "")) for key in ("r1", "r2")))
            if any(shift.area(cell) is None for cell in inputs):
                yield f"the what-if table in {area} would lose its input cell. Delete it too"
        if shift.cuts(area):
            place = SheetPlace(sheet.name, area)
            yield f"one formula fills {place}. Choose {shift.axis}s outside it, or all of it"
