"""Tables that run on from one page to the next.

A stored page knows nothing of its neighbours, so this is decided when pages are read.
"""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from quire_model.elements import Block, Cell, Element, Table
from quire_model.parts import Part
from quire_model.text import caseless

# A table that was cut by the page's end reaches at least this far down the page.
MIN_REACH_SHARE = 0.6
# Of the table's width. Facing pages shift a table sideways, so columns are compared within it.
MAX_COLUMN_DRIFT_SHARE = 0.04
MAX_CONTINUED_NOTE_CHARS = 160
_CONTINUED = re.compile(
    r"\b(?:continued|cont['’]d|cont\.|continues|suite|fortsetzung|continuación)\W*$"
    r"|\bcontinued (?:on|from) \w* ?(?:\w+ )?page|\(continued\)|续表|続き",
    re.IGNORECASE,
)


def continued_table(previous: Part, page: Part) -> tuple[Table, Table] | None:
    """Return the last table of `previous` and the first of `page`, if they are one table."""
    if page.number != previous.number + 1 or previous.page is None or previous.page.is_slide:
        return None
    earlier, later = _leading_table(reversed(previous.content)), _leading_table(page.content)
    if earlier is None or later is None or earlier.column_count != later.column_count:
        return None
    if earlier.box is None or earlier.box.bottom < MIN_REACH_SHARE * previous.page.height:
        return None
    if repeated_header_rows(earlier, later):
        return earlier, later
    if has_same_columns(earlier, later) and not _has_own_header(earlier, later):
        return earlier, later
    return None


def repeated_header_rows(earlier: Table, later: Table) -> int:
    """Return how many of the first rows of `later` only repeat the header of `earlier`."""
    header = earlier.rows[: earlier.header_rows]
    count = 0
    for one, other in zip(header, later.rows, strict=False):
        if _wording(one) != _wording(other):
            return 0
        count += 1
    return count if any(_wording(row) for row in header) else 0


def join_tables(parts: Sequence[Table]) -> Table:
    """Return the parts as one table with one header. Cells keep the boxes of their own pages."""
    first = parts[0]
    cells, row_count = list(first.cells), first.row_count
    for part in parts[1:]:
        dropped = repeated_header_rows(first, part)
        cells += _moved(part.cells, dropped, row_count)
        row_count += part.row_count - dropped
    confidence = min(part.confidence for part in parts)
    return replace(first, cells=tuple(cells), row_count=row_count, confidence=confidence)


def _leading_table(elements: Iterable[Element]) -> Table | None:
    """Return the first table, unless anything comes before it that would end a table."""
    for element in elements:
        if isinstance(element, Table):
            return element
        if isinstance(element, Block) and not _stands_between_parts(element):
            return None
    return None


def _stands_between_parts(block: Block) -> bool:
    if block.role == "footnote" or block.text.isdigit():
        return True
    return len(block.text) <= MAX_CONTINUED_NOTE_CHARS and bool(_CONTINUED.search(block.text))


def _wording(row: Sequence[str]) -> str:
    return caseless("".join(row)).replace(" ", "")


def has_same_columns(earlier: Table, later: Table) -> bool:
    if earlier.box is None or later.box is None or earlier.column_count != later.column_count:
        return False
    drift = MAX_COLUMN_DRIFT_SHARE * earlier.box.width
    ours, theirs = _column_starts(earlier), _column_starts(later)
    close = sum(abs(ours[column] - theirs[column]) <= drift for column in ours.keys() & theirs)
    return abs(earlier.box.width - later.box.width) <= 2 * drift and 2 * close > len(ours)


def _column_starts(table: Table) -> dict[int, float]:
    left = table.box.left if table.box else 0.0
    return {cell.column: cell.box.left - left for cell in table.cells if cell.box}


def _has_own_header(earlier: Table, later: Table) -> bool:
    """Whether `later` opens with words or years above columns that end in figures in `earlier`."""
    below_figures = [
        opening
        for ending, opening in zip(earlier.rows[-1][1:], later.rows[0][1:], strict=True)
        if opening and _is_figure(ending)
    ]
    return later.header_rows > 1 or 2 * sum(map(_is_figure, below_figures)) < len(below_figures)


def _is_figure(text: str) -> bool:
    is_year = len(text) == 4 and text.startswith(("19", "20"))
    return bool(text) and not is_year and not any(map(str.isalpha, text))


def _moved(cells: Iterable[Cell], dropped_rows: int, rows_above: int) -> Iterable[Cell]:
    for cell in cells:
        first = max(cell.row, dropped_rows + 1)
        span = cell.row + cell.row_span - first
        if span > 0:
            yield replace(cell, row=first - dropped_rows + rows_above, row_span=span)
