"""The one adapter to PyMuPDF's refined tables, whose grids come from its layout model."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from quire_model.elements import Cell, Table
from quire_model.geometry import Box
from quire_worker.formats.pdf.native.layout_model import PageModel
from quire_worker.formats.pdf.tables.judge import LIKELY


def refined_tables(model: PageModel) -> list[Table]:
    found = model.page.find_tables(union=True, refine=True)
    if found is None:  # It catches every failure of its own.
        return []
    tables = []
    for table in found.tables:
        if cells := tuple(_cells(table.placements or ())):
            row_count = len(table.placements)
            tables.append(
                Table(
                    box=Box(*map(float, table.bbox)),
                    cells=cells,
                    row_count=row_count,
                    column_count=max(cell.column + cell.column_span - 1 for cell in cells),
                    header_rows=min(max(1, table.header_rows), row_count - 1),
                    confidence=LIKELY,
                )
            )
    return tables


def _cells(rows: Sequence[Sequence[Any]]) -> Iterator[Cell]:
    """Place cells as HTML does: each in the next position that no earlier cell covers."""
    covered: set[tuple[int, int]] = set()
    for row, placements in enumerate(rows, start=1):
        for placed in placements:
            column = next(c for c in count(1) if (row, c) not in covered)
            height = min(placed.rowspan, len(rows) - row + 1)
            width = next(w for w in count(1) if w >= placed.colspan or (row, column + w) in covered)
            covered.update((row + r, column + c) for r in range(height) for c in range(width))
            box = Box(*map(float, placed.bbox)) if placed.bbox else None
            yield Cell(row, column, " ".join(placed.text.split()), height, width, box)
