"""Adding rows below a sheet's last one. What covered the old rows grows to cover the new."""

import re
from functools import cache
from typing import Any

from quire_model.errors import Code, QuireError
from quire_model.places import MAX_COLUMNS, Area, parse_area
from quire_model.workbooks import Rows
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.dependencies import Cells, Dependencies
from quire_worker.formats.xlsx.write.filling import Filler, Look, area_of, grid_area
from quire_worker.formats.xlsx.write.formulas import Formula, Piece, Reference, sheet_in
from quire_worker.formats.xlsx.write.looks import Bands, Wish, cell_style
from quire_worker.formats.xlsx.write.rewriting import (
    CHART_TYPE,
    Rewrite,
    rewrite_cells,
    rewrite_settings,
)
from quire_worker.formats.xlsx.write.runs import Span, find_runs, unshare
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.styles import Restyle
from quire_worker.formats.xlsx.write.tables import Table
from quire_worker.formats.xlsx.write.workbook import Workbook, listed

_SELF_GROWING_NAMES = ("_xlnm._FilterDatabase", "_xlnm.Print_Area")


def append_rows(book: Workbook, sheet: Sheet, rows: Rows, wish: Wish) -> list[Cells]:
    """Return the cells that changed, the new rows first."""
    used = sheet.used_area()
    table = _last_table(book, sheet, used)
    block = table.area if table else used
    last = table.body.bottom if table and table.has_totals else used.bottom if used else 0
    left = block.left if block and not _is_padded(rows, block) else 1
    area = area_of(sheet, last + 1, left, rows)
    if not table:
        area = _clear_of_merged_cells(sheet, area)
    if block:
        area = Area(area.top, area.left, area.bottom, max(area.right, block.right))
    graph = Dependencies(book)
    first = table.body.top if table else used.top + 1 if used else 2
    look = _look_of_rows_above(book, sheet, first, _last_data_row(graph, sheet, first, last), wish)
    changed: list[Cells] = [(sheet.name, area)]
    if table:
        changed += _grow_table(book, graph, sheet, table, area)
        rows = [_with_table_formulas(table, row, last + n, left) for n, row in enumerate(rows, 1)]
    else:
        _warn_of_short_ranges(book, graph, sheet, last)
    stretch_settings(book, sheet, last, area.bottom)
    Filler(book, sheet, look).fill(area, rows, pad=True)
    return changed


def _last_table(book: Workbook, sheet: Sheet, used: Area | None) -> Table | None:
    """Return the leftmost table that reaches the end of the sheet's content."""
    tables = (
        t for t in book.tables_on(sheet) if used and t.area.top <= used.bottom <= t.area.bottom
    )
    return min(tables, key=lambda table: table.area.left, default=None)


def _clear_of_merged_cells(sheet: Sheet, area: Area) -> Area:
    for merged in sorted((merged for _, merged in sheet.merged_areas()), key=lambda a: a.top):
        if merged.overlaps(area):
            height, width = area.bottom - area.top + 1, area.right - area.left + 1
            area = grid_area(sheet, merged.bottom + 1, area.left, height, width)
    return area


def _is_padded(rows: Rows, block: Area) -> bool:
    """Tell whether the caller has counted from column A, in a sheet that starts further right."""
    is_wider = max(map(len, rows)) > block.right - block.left + 1
    return is_wider and all(cell in (None, "") for row in rows for cell in row[: block.left - 1])


def _with_table_formulas(table: Table, values: list[Any], row: int, left: int) -> list[Any]:
    filled = values + [None] * (table.area.right - left + 1 - len(values))
    for position, column in enumerate(table.columns, table.area.left - left):
        text = column.findtext("{*}calculatedColumnFormula")
        if text and position < len(filled) and filled[position] is None:
            filled[position] = {"formula": _parsed(text).text_below(row - table.body.top)}
    return filled


_parsed = cache(Formula.parse)


def _last_data_row(graph: Dependencies, sheet: Sheet, first: int, last: int) -> int:
    """A last row that sums up the others is no model for more of them."""
    above = Area(last - 1, 1, last - 1, MAX_COLUMNS)
    for span, read in graph.readers(sheet.name, above) if last > first else ():
        run = span.run
        if run.sheet is sheet and run.top == last and read.area.top < read.area.bottom == last - 1:
            return last - 1
    return last


def _look_of_rows_above(book: Workbook, sheet: Sheet, first: int, last: int, wish: Wish) -> Look:
    styles = book.styles
    above = sheet.with_rows(dict(sheet.rows))

    @cache
    def bands_of(column: int) -> Bands:
        models = [cell_style(above, row, column) for row in range(max(first, last - 2), last + 1)]
        fills = [styles.fill_id(style) for style in models]
        if not models:
            header = cell_style(above, first - 1, column)
            models = [
                styles.derive(
                    cell_style(above, first, column), Restyle(family=styles.font(header).family)
                )
            ]
        is_striped = len(models) > 1 and fills[-1] != fills[-2] and fills[0] != fills[1]
        pair = [models[-1], models[-2] if is_striped else models[-1]]
        body, stripe = pair[::-1] if (last - first) % 2 else pair
        own = Bands(0, *(styles.derive(s, Restyle(literal=False)) for s in (body, stripe)))
        return wish.bands(styles, own)

    return lambda row, column: bands_of(column).at(row - first + 1)


def _grow_table(
    book: Workbook, graph: Dependencies, sheet: Sheet, table: Table, new: Area
) -> list[Cells]:
    old, body = table.area, table.body
    added = max(0, new.bottom - body.bottom)
    if new.right > old.right:
        book.warn(
            f"The new rows are wider than table {table.name}; the extra cells lie outside it."
        )
    if not added:
        return []
    grid_area(sheet, old.bottom + added, 1, 1, 1)
    edge = Area(body.bottom, 1, old.bottom, MAX_COLUMNS)
    rewrite = _growth(sheet, table, added)
    spans = [span for span, _ in graph.readers(sheet.name, edge)]
    changed = rewrite_cells(graph.runs, spans, rewrite)
    rewrite_settings(book, rewrite)
    if table.has_totals:
        _move_row(book, sheet, old.bottom, added)
        changed.append((sheet.name, Area(old.bottom + added, 1, old.bottom + added, MAX_COLUMNS)))
    table.resize(Area(old.top, old.left, old.bottom + added, old.right))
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
    sheet.cover(Area(row + down, 1, row + down, 1))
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

    for entry in markup.children(sheet.root, "autoFilter"):
        if (area := parse_area(entry.get("ref", ""))) and area.bottom == last:
            entry.set("ref", str(Area(area.top, area.left, new_last, area.right)))
    for entry in sheet.root.iter("{*}conditionalFormatting", "{*}dataValidation"):
        if "sqref" in entry.attrib:
            entry.set("sqref", stretched(entry.get("sqref", "")))
        for extension in markup.children(entry, "sqref"):
            extension.text = stretched(extension.text or "")
    scope = str(book.names.index(sheet.name))
    for name in book.defined_names():
        is_own = name.get("name") in _SELF_GROWING_NAMES and name.get("localSheetId") == scope
        if is_own and (text := stretched(name.text or "")) != name.text:
            name.text = text
            book.package.edit(book.part)


def _warn_of_short_ranges(book: Workbook, graph: Dependencies, sheet: Sheet, last: int) -> None:
    short: dict[str, None] = {}
    for span, read in (
        graph.readers(sheet.name, Area(max(last - 1, 1), 1, last, MAX_COLUMNS)) if last else ()
    ):
        run, area = span.run, read.area
        is_total = run.sheet is sheet and run.top == last and area.bottom == last - 1
        is_copied = read.bottom_moves and run.top < run.bottom
        if area.top < area.bottom and not is_copied and (area.bottom == last or is_total):
            short[str(Span(run, run.top, run.bottom))] = None
    for part in book.parts_of_type(CHART_TYPE):
        for formula in book.package.xml(part).iter("{*}f"):
            for piece in Formula.parse(formula.text or "").pieces:
                is_own = isinstance(piece, Reference) and sheet_in(piece.prefix) == sheet.name
                if (
                    is_own
                    and isinstance(piece, Reference)
                    and piece.area.top < piece.area.bottom == last
                ):
                    short["a chart"] = None
    if short:
        book.warn(
            f"These use a range that ends above the new rows, and so leave them out: "
            f"{listed(list(short))}. Change the formulas with set-cells if they should count."
        )
