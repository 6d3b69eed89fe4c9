"""Inserting and deleting lines: the cells move, and all that refers to them follows.

Appending to a table comes here too, to move its totals.
"""

import re

from quire_model.places import Area, parse_area
from quire_worker.formats.xlsx.compute.dependencies import Dependencies
from quire_worker.formats.xlsx.formulas import LOST, Piece, Reference, sheet_in
from quire_worker.formats.xlsx.spelling import address
from quire_worker.formats.xlsx.structure.attachments import move_attachments
from quire_worker.formats.xlsx.structure.cells import move_cells
from quire_worker.formats.xlsx.structure.obstacles import refuse_obstacles
from quire_worker.formats.xlsx.structure.pivot_fields import shift_fields
from quire_worker.formats.xlsx.structure.pivots import forget_records, pivot_areas, pivot_sources
from quire_worker.formats.xlsx.structure.references import ShiftedFormulas
from quire_worker.formats.xlsx.structure.settings import shift_ranges, shift_settings
from quire_worker.formats.xlsx.structure.shift import Shift
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.chart_caches import resizing_charts
from quire_worker.formats.xlsx.write.filling import grid_area
from quire_worker.formats.xlsx.write.rewriting import (
    Rewrite,
    Site,
    dissolve_table,
    piecewise,
    rename_columns,
    rewrite_all,
    rewrite_cells,
    rewrite_settings,
)
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.tables import Table, spare_headers
from quire_worker.formats.xlsx.write.workbook import Workbook

_SELF_GROWING_NAMES = ("_xlnm._FilterDatabase", "_xlnm.Print_Area")


def shift_cells(book: Workbook, shift: Shift) -> None:
    """Stored results move with their formulas. Computing any anew is the caller's job."""
    sheet = book.sheet(shift.sheet)
    refuse_obstacles(book, sheet, shift)
    sources = list(pivot_sources(book, sheet.name))
    model = _model(book, sheet, shift)

    def resizes(other: Sheet, area: Area) -> bool:
        is_whole = shift.lines(area) == (1, shift.limit)
        return other is sheet and (is_whole or shift.cuts(area) or not shift.area(area))

    with resizing_charts(book, resizes):
        move_cells(sheet, shift, model)
        rewrite_all(book, ShiftedFormulas(book, shift))
    shift_settings(sheet, shift, model)
    move_attachments(book, sheet, shift.area)
    for table in book.tables_on(sheet):
        _shift_table(book, sheet, table, shift)
    ranges = [(part, location) for part, location, _ in pivot_areas(book, sheet)]
    for part, entry in ranges + [(part, source) for part, source, _ in sources]:
        if (old := parse_area(entry.get("ref", ""))) and (new := shift.area(old) or old) != old:
            entry.set("ref", str(new))
            book.package.edit(part)
    for part, _, area in sources:
        if area and not shift.is_rows and shift.cuts(area):
            shift_fields(book, part, area, shift)
        if shift.by < 0 and (area is None or area.overlaps(shift.band)):
            forget_records(book, part, can_refresh=area is None or bool(shift.area(area)))
    for name in book.defined_names():
        if name.get("name", "").startswith("_xlnm.") and LOST in (name.text or ""):
            name.text = ",".join(p for p in (name.text or "").split(",") if LOST not in p)
            book.package.edit(book.part)
            if "!" not in name.text:
                markup.prune(name)
    book.drop_calculation_chain()


def _model(book: Workbook, sheet: Sheet, shift: Shift) -> int | None:
    """Return the line whose look new ones take: as in Excel the one before, but never a header."""
    if shift.by < 0 or shift.at == 1:
        return None
    headers = [table.area.top for table in book.tables_on(sheet) if table.has_header]
    used = sheet.used_area()
    is_under_header = shift.is_rows and shift.at - 1 in (*headers, used and used.top)
    return shift.at if is_under_header else shift.at - 1


def _shift_table(book: Workbook, sheet: Sheet, table: Table, shift: Shift) -> None:
    old = table.area
    new = shift.area(old)
    if new is None:
        dissolve_table(book, table, with_cells=True)
        book.warn(f"Table {table.name} went with its cells.")
        return
    if new == old:
        return
    if shift.is_rows and table.has_totals and not shift.line(old.bottom):
        table.set_totals(False)
    shift_ranges(table.edit(), shift)
    table.resize(new)
    if shift.is_rows or not shift.cuts(old):
        return
    headers = dict(zip(map(shift.line, old.columns), table.headers, strict=False))
    gone = [h.lower() for n, h in enumerate(table.headers, old.left) if not shift.line(n)]
    if gone:
        rename_columns(book, table, dict.fromkeys(gone))
    taken = {header.lower() for header in table.headers}
    spare = spare_headers(taken)
    for column in new.columns:
        if column not in headers:
            headers[column] = next(spare)
            if table.has_header:
                place, style = address(new.top, column), sheet.style(new.top, column)
                sheet.put(new.top, column, markup.value_cell(place, style, headers[column]))
    table.set_headers([headers[column] for column in new.columns])


def grow_table(book: Workbook, table: Table, added: int) -> None:
    """Add empty rows at the end of a table's body."""
    sheet, old, body = book.sheet(table.sheet), table.area, table.body
    bottom = grid_area(sheet, old.bottom + added, 1, 1, 1).bottom
    if table.has_totals:
        shift_cells(book, Shift(sheet.name, "row", old.bottom, added))
        sheet.settle()
    table.resize(Area(old.top, old.left, bottom, old.right))
    widen_ranges(book, sheet, body, added)


def widen_ranges(book: Workbook, sheet: Sheet, body: Area, added: int) -> None:
    """As in Excel, a range over all the rows of a table's old `body` grows with the table."""
    graph = Dependencies(book)
    edge = Area(body.bottom, body.left, body.bottom, body.right)
    rewrite = _growth(sheet, body, added)
    rewrite_cells(book, graph.runs, {span for span, _ in graph.readers(sheet.name, edge)}, rewrite)
    rewrite_settings(book, rewrite)


def _growth(sheet: Sheet, body: Area, added: int) -> Rewrite:
    def grown(piece: Piece, site: Site) -> Piece:
        if not isinstance(piece, Reference) or len(piece.corners) < 2:
            return piece
        area, (first, last) = piece.area, piece.corners
        is_here = (sheet_in(piece.prefix) or site.sheet).lower() == sheet.name.lower()
        # A running total such as SUM(B$2:B9) belongs to its own row.
        is_own_row = site.sheet == sheet.name and site.cell and site.cell.top == area.bottom
        is_column = area.top <= body.top and area.bottom == body.bottom
        is_inside = body.left <= area.left <= area.right <= body.right
        if is_here and is_column and is_inside and not (is_own_row and last.row_moves):
            return Reference(piece.prefix, (first, last._replace(row=body.bottom + added)))
        return piece

    return piecewise(grown)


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
