"""Part of a table: a compact preview, or some rows and columns with their header for context."""

from collections.abc import Sequence

from msgspec.structs import replace

from quire_front.pdf.element_types import Bounds, CellView, Preview, TableView
from quire_front.pdf.element_views import table_text

PREVIEW_ROWS, PREVIEW_COLUMNS = 6, 8


def preview_of(table: TableView) -> TableView:
    row_end = min(table.total_rows, PREVIEW_ROWS)
    column_end = min(table.total_columns, PREVIEW_COLUMNS)
    is_cut = (row_end, column_end) != (table.total_rows, table.total_columns)
    rows = [row[:column_end] for row in table.rows[:row_end]]
    return replace(
        table,
        rows=rows,
        cells=[cell for cell in table.cells if cell.row <= row_end and cell.column <= column_end],
        text=table_text(rows),
        preview=Preview(1, row_end, 1, column_end, is_cut),
    )


def slice_of(table: TableView, context: range, wanted: range, columns: range) -> TableView:
    """Return the `context` rows, then the `wanted` ones. Cells keep their IDs and numbers."""
    rows = [
        table.rows[row - 1][columns.start - 1 : columns.stop - 1] for row in (*context, *wanted)
    ]
    cells = []
    for cell in table.cells:
        if seen := _visible(cell, wanted, columns):
            cells.append(replace(cell, context_row=False, visible_intersection=seen))
        elif seen := _visible(cell, context, columns):
            cells.append(replace(cell, context_row=True, visible_intersection=seen))
    return replace(table, rows=rows, cells=cells, text=table_text(rows))


def _visible(cell: CellView, rows: Sequence[int], columns: Sequence[int]) -> Bounds | None:
    if not rows:
        return None
    top, bottom = max(cell.row, rows[0]), min(cell.row + cell.row_span - 1, rows[-1])
    left, right = max(cell.column, columns[0]), min(cell.column + cell.column_span - 1, columns[-1])
    return Bounds(top, bottom, left, right) if top <= bottom and left <= right else None
