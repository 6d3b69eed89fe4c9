"""Making room for rows. Three things follow: references, the cells below, and settings' ranges.

The only cells that move so far are a table's totals.
"""

import re

from quire_model.errors import Code, QuireError
from quire_model.places import MAX_COLUMNS, Area, parse_area
from quire_worker.formats.xlsx.compute.dependencies import Cells, Dependencies
from quire_worker.formats.xlsx.formulas import Piece, Reference, sheet_in
from quire_worker.formats.xlsx.write.filling import grid_area
from quire_worker.formats.xlsx.write.rewriting import Rewrite, rewrite_cells, rewrite_settings
from quire_worker.formats.xlsx.write.runs import find_runs, unshare
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.tables import Table
from quire_worker.formats.xlsx.write.workbook import Workbook

_SELF_GROWING_NAMES = ("_xlnm._FilterDatabase", "_xlnm.Print_Area")


def grow_table(book: Workbook, graph: Dependencies, table: Table, added: int) -> list[Cells]:
    """Add empty rows at the end of a table's body, and return the other cells that changed."""
    sheet, old = book.sheet(table.sheet), table.area
    bottom = grid_area(sheet, old.bottom + added, 1, 1, 1).bottom
    edge = Area(table.body.bottom, 1, old.bottom, MAX_COLUMNS)
    rewrite = _growth(sheet, table, added)
    spans = [span for span, _ in graph.readers(sheet.name, edge)]
    changed = rewrite_cells(graph.runs, spans, rewrite)
    rewrite_settings(book, rewrite)
    if table.has_totals:
        _move_row(book, sheet, old.bottom, added)
        changed.append((sheet.name, Area(bottom, 1, bottom, MAX_COLUMNS)))
    table.resize(Area(old.top, old.left, bottom, old.right))
    return changed


def _growth(sheet: Sheet, table: Table, added: int) -> Rewrite:
    """As in Excel, a range over all of a table's rows grows with it, and its totals move down."""
    body, totals = table.body, table.area.bottom if table.has_totals else None

    def rewrite(piece: Piece, host: str, cell: Area | None) -> Piece:
        if not isinstance(piece, Reference):
            return piece
        if (sheet_in(piece.prefix) or host).lower() != sheet.name.lower():
            return piece
        area, corners = piece.area, list(piece.corners)
        # A running total such as SUM(B$2:B9) belongs to its own row.
        is_running = (
            host == sheet.name and cell and cell.top == area.bottom and corners[-1].row_moves
        )
        is_column = len(corners) > 1 and area.top <= body.top and area.bottom == body.bottom
        if is_column and body.left <= area.left <= area.right <= body.right and not is_running:
            corners[-1] = corners[-1]._replace(row=body.bottom + added)
        else:
            corners = [c._replace(row=c.row + added) if c.row == totals else c for c in corners]
        return Reference(piece.prefix, tuple(corners))

    return rewrite


def _move_row(book: Workbook, sheet: Sheet, row: int, down: int) -> None:
    runs = find_runs(sheet)
    moving = [run for run in runs if run.top <= row <= run.bottom]
    line = Area(row, 1, row, MAX_COLUMNS)
    shared = [t.area for t in book.tables_on(sheet) if t.area.overlaps(line)][1:]
    if shared or any(
        run.array and run.array.overlaps(line) and run.array.top < run.array.bottom for run in runs
    ):
        raise QuireError(
            Code.ROWS_CANNOT_MOVE,
            f"The totals in row {row} cannot move down, because another table or an array shares "
            "that row. Add the rows in Excel, or write them elsewhere with set-cells.",
        )
    unshare(runs, {run.shared_group for run in moving})
    address = re.compile(rf'(<row r="|<c r="[A-Z]+|<f [^>]*ref="[A-Z]+){row}"')
    text = sheet.rows.pop(row, f'<row r="{row}"/>')
    sheet.rows[row + down] = address.sub(rf'\g<1>{row + down}"', text)
    for entry, area in sheet.merged_areas():
        if area.top == row:
            entry.set("ref", str(Area(row + down, area.left, area.bottom + down, area.right)))
    sheet.cover(Area.cell(row + down, 1))
    book.drop_calculation_chain()


def stretch_settings(book: Workbook, sheet: Sheet, last: int, new_last: int) -> None:
    """Stretch the filter, rules and print area that ended with the old last row."""

    def stretched(ranges: str) -> str:
        def one(found: re.Match[str]) -> str:
            area = parse_area(found[0])
            if area is None or area.bottom != last or last == 1:
                return found[0]
            if area.top == last > 2 or area.top > new_last:  # A rule for one row is no column's.
                return found[0]
            corner = found[0].rpartition(":")[2].removesuffix(str(last))
            return f"{found[0].partition(':')[0]}:{corner}{new_last}"

        return re.sub(r"(?<![^\s!])[$A-Z]+\d+(?::[$A-Z]+\d+)?(?![^\s,])", one, ranges)

    for entry in sheet.root.iterchildren("{*}autoFilter"):
        if (area := parse_area(entry.get("ref", ""))) and area.bottom == last:
            entry.set("ref", str(Area(area.top, area.left, new_last, area.right)))
    for entry in sheet.root.iter("{*}conditionalFormatting", "{*}dataValidation"):
        if "sqref" in entry.attrib:
            entry.set("sqref", stretched(entry.get("sqref", "")))
        for extension in entry.iterchildren("{*}sqref"):
            extension.text = stretched(extension.text or "")
    scope = str(book.names.index(sheet.name))
    for name in book.defined_names():
        is_own = name.get("name") in _SELF_GROWING_NAMES and name.get("localSheetId") == scope
        if is_own and (text := stretched(name.text or "")) != name.text:
            name.text = text
            book.package.edit(book.part)
