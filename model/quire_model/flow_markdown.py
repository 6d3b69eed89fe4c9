"""The clean Markdown of a document that has parts instead of pages."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from quire_model.continuation import join_tables
from quire_model.elements import Cell, Element, Table
from quire_model.markdown import join_elements
from quire_model.parts import FILTERED_MARK, Entry, Part

# Slices are joined up to this size, which bounds memory. A longer table starts again, with its
# header.
MAX_JOINED_POSITIONS = 200_000


def clean_flow_pieces(parts: Iterable[Part]) -> Iterator[str]:
    return join_elements(_with_slices_joined(parts))


def _with_slices_joined(parts: Iterable[Part]) -> Iterator[Element]:
    slices: list[Table] = []
    positions = width = 0
    for entry in (entry for part in parts for entry in part.body):
        element = entry.element
        if slices and not (
            entry.continued
            and isinstance(element, Table)
            and element.column_count == width
            and positions < MAX_JOINED_POSITIONS
        ):
            yield _joined(slices)
            slices, positions = [], 0
        if isinstance(element, Table):
            slices.append(_with_filter_marks(entry, element))
            width = element.column_count
            positions += element.row_count * width
        else:
            yield element
    if slices:
        yield _joined(slices)


def _with_filter_marks(entry: Entry, table: Table) -> Table:
    """The marks get a column of their own, so that no value changes."""
    if not entry.filtered_rows:
        return table
    column = table.column_count + 1
    rows = filter(entry.is_filtered, range(table.header_rows + 1, table.row_count + 1))
    marks = (Cell(row, column, FILTERED_MARK) for row in rows)
    return replace(table, cells=(*table.cells, *marks), column_count=column)


def _joined(slices: list[Table]) -> Table:
    widest = max(table.column_count for table in slices)
    return join_tables([replace(slices[0], column_count=widest), *slices[1:]])
