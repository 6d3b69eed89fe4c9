"""Adding rows below a sheet's last one. What covered the old rows grows to cover the new."""

from functools import cache
from typing import Any

from quire_model.places import MAX_COLUMNS, Area
from quire_model.workbooks import Rows
from quire_worker.formats.xlsx.compute.dependencies import Cells, Dependencies
from quire_worker.formats.xlsx.formulas import Formula, sheet_in
from quire_worker.formats.xlsx.structure.shifting import grow_table, stretch_settings
from quire_worker.formats.xlsx.write.filling import Filler, Look, area_of, grid_area
from quire_worker.formats.xlsx.write.looks import Bands, StyleRequest
from quire_worker.formats.xlsx.write.runs import whole
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.styles import Restyle
from quire_worker.formats.xlsx.write.tables import Table
from quire_worker.formats.xlsx.write.workbook import Workbook, listed

MAX_CLOSING_ROWS = 6  # An empty row, a subtotal, a discount, shipping, a tax and a total.


def append_rows(book: Workbook, sheet: Sheet, rows: Rows, request: StyleRequest) -> list[Cells]:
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
    look = _look_of_rows_above(
        book, sheet, first, _last_data_row(graph, sheet, first, last), request
    )
    changed: list[Cells] = [(sheet.name, area)]
    if table:
        if area.right > table.area.right:
            book.warn(
                f"The new rows are wider than table {table.name}; the extra cells lie outside it."
            )
        if area.bottom > table.body.bottom:
            grow_table(book, table, area.bottom - table.body.bottom)
        rows = [with_table_formulas(table, row, last + n, left) for n, row in enumerate(rows, 1)]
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
            area = grid_area(sheet, merged.bottom + 1, area.left, len(area.rows), len(area.columns))
    return area


def _is_padded(rows: Rows, block: Area) -> bool:
    """Tell whether the caller has counted from column A, in a sheet that starts further right."""
    is_wider = max(map(len, rows)) > len(block.columns)
    return is_wider and all(cell in (None, "") for row in rows for cell in row[: block.left - 1])


def with_table_formulas(table: Table, values: list[Any], row: int, left: int) -> list[Any]:
    filled = values + [None] * (table.area.right - left + 1 - len(values))
    for position, column in enumerate(table.columns, table.area.left - left):
        text = column.findtext("{*}calculatedColumnFormula")
        if text and position < len(filled) and filled[position] is None:
            filled[position] = {"formula": _parsed(text).copied(row - table.body.top)}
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


def _look_of_rows_above(
    book: Workbook, sheet: Sheet, first: int, last: int, request: StyleRequest
) -> Look:
    styles = book.styles
    above = sheet.with_rows(dict(sheet.rows))

    @cache
    def bands_of(column: int) -> Bands:
        models = [above.style(row, column) for row in range(max(first, last - 2), last + 1)]
        fills = [styles.fill_id(style) for style in models]
        if not models:
            family = styles.font(above.style(first - 1, column)).family
            models = [styles.derive(above.style(first, column), Restyle(family=family))]
        is_striped = len(models) > 1 and fills[-1] != fills[-2] and fills[0] != fills[1]
        pair = [models[-1], models[-2] if is_striped else models[-1]]
        body, stripe = pair[::-1] if (last - first) % 2 else pair
        own = Bands(0, *(styles.derive(s, Restyle(literal=False)) for s in (body, stripe)))
        return request.bands(styles, own)

    return lambda row, column: bands_of(column).at(row - first + 1)


def _warn_of_short_ranges(book: Workbook, graph: Dependencies, sheet: Sheet, last: int) -> None:
    short: dict[str, None] = {}
    top = max(last - MAX_CLOSING_ROWS, 1)
    for span, read in graph.readers(sheet.name, Area(top, 1, last, MAX_COLUMNS)) if last else ():
        run, area = span.run, read.area
        is_total = run.sheet is sheet and area.bottom < run.top <= last
        is_copied = read.bottom_moves and run.top < run.bottom
        if area.top < area.bottom and not is_copied and (area.bottom == last or is_total):
            short[str(whole(run))] = None
    for _, formula in book.chart_formulas():
        for piece in Formula.parse(formula.text or "").references:
            if sheet_in(piece.prefix) == sheet.name and piece.area.top < piece.area.bottom == last:
                short["a chart"] = None
    if short:
        book.warn(
            f"These use a range that ends above the new rows, and so leave them out: "
            f"{listed(list(short))}. Change the formulas with set-cells if they should count."
        )
