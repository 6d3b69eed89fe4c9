"""The clean view of a document that `quire convert` writes: its body, with no markers."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from msgspec.structs import replace

from quire_model.continuation import continued_table, join_tables
from quire_model.elements import MAX_TABLE_POSITIONS, Cell, Element, Table
from quire_model.markdown import join_elements
from quire_model.parts import FILTERED_MARK, Entry, Part
from quire_model.rejoining import rejoin_paragraphs

# A table's slices are joined up to this size, which bounds memory. A longer one starts again.
MAX_JOINED_POSITIONS = 200_000


def clean_markdown(parts: Iterable[Part]) -> Iterator[str]:
    return join_elements(rejoin_paragraphs(with_whole_tables(parts)))


def with_whole_tables(parts: Iterable[Part]) -> Iterator[Element]:
    """Yield the body, with each table whole where it starts, and then what stood in between."""
    slices: list[Table] = []
    held: list[Element] = []  # What has followed the table so far.
    positions = width = 0

    def release() -> Iterator[Element]:
        nonlocal positions
        yield from [_joined(slices)] if len(slices) > 1 else slices
        yield from held
        slices.clear()
        held.clear()
        positions = 0

    for previous, part in pairwise(chain([Part(number=1)], parts)):
        pair = continued_table(previous, part)
        if not (pair or any(entry.continued for entry in part.entries)):
            yield from release()
        for entry in part.body:
            if not isinstance(table := entry.element, Table):
                held.append(table)
                continue
            size = table.row_count * table.column_count
            goes_on = table is pair[1] if pair else entry.continued and not held
            has_room = positions < MAX_JOINED_POSITIONS and positions + size <= MAX_TABLE_POSITIONS
            if not (slices and goes_on and has_room and table.column_count == width):
                yield from release()
            slices.append(_with_filter_marks(entry, table))
            positions, width = positions + size, table.column_count
    yield from release()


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
