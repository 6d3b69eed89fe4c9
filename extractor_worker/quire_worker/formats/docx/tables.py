"""The grid of a Word table, with its merged cells."""

import msgspec

from quire_worker.formats.docx.blocks import children_among
from quire_worker.formats.docx.xml import is_on, value_of
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import W, integer

MAX_SPAN = 64  # Word allows 63 columns.


class GridCell(msgspec.Struct):
    """`nodes` holds the cell, and those that were merged into it."""

    nodes: list[Xml]
    column: int
    column_span: int
    row_span: int = 1


def read_grid(table: Xml) -> tuple[list[list[GridCell]], int]:
    """Return the cells that start in each row, and the number of header rows."""
    grid: list[list[GridCell]] = []
    above: dict[int, GridCell] = {}
    header_rows = 0
    for row in children_among(table, W + "tr"):
        if header_rows == len(grid) and is_on(row.find(f"{W}trPr/{W}tblHeader")):
            header_rows += 1
        column = 1 + min(max(integer(value_of(row, "trPr", "gridBefore")), 0), MAX_SPAN)
        cells: list[GridCell] = []
        present: dict[int, GridCell] = {}
        for node in children_among(row, W + "tc"):
            span = min(max(integer(value_of(node, "tcPr", "gridSpan"), 1), 1), MAX_SPAN)
            upper = above.get(column)
            if upper and upper.column_span == span and _continues(node, "vMerge"):
                upper.row_span += 1
                upper.nodes.append(node)
                present[column] = upper
            elif cells and _continues(node, "hMerge") and _ends_at(cells[-1], column):
                cells[-1].column_span += span
                cells[-1].nodes.append(node)
            else:
                cells.append(GridCell([node], column, span))
                present[column] = cells[-1]
            column += span
        grid.append(cells)
        above = present
    # Few authors mark their header, and a first row with merged cells has its second half below.
    merged_depth = max((cell.row_span for cell in grid[0]), default=1) if grid else 0
    return grid, header_rows or (merged_depth if merged_depth <= min(3, len(grid) - 1) else 1)


def _continues(cell: Xml, merge: str) -> bool:
    node = cell.find(f"{W}tcPr/{W}{merge}")
    return node is not None and node.get(W + "val") != "restart"


def _ends_at(cell: GridCell, column: int) -> bool:
    return cell.column + cell.column_span == column
