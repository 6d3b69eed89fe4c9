"""A sheet's rows as tables of bounded size. The cost follows the cells in use."""

import re
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from quire_model.elements import Block, Cell, Element, Table
from quire_model.marks import Mark
from quire_model.parts import Entry, ExactValue, Formula, Sheet
from quire_model.places import MAX_ROWS, Area, SheetPlace
from quire_worker.flow.parts import MAX_REPEATED_HEADER_CHARS, SLICE_CHARS, SLICE_POSITIONS

MAX_PREAMBLE_ROWS = 20
_FIGURE = re.compile(r"[^\w]{0,3}\d[\d\s.,:/'T-]*[^\w]{0,3}")


class Value(NamedTuple):
    column: int
    text: str
    is_words: bool
    formula: str | None = None
    hidden: bool = False
    marks: tuple[Mark, ...] = ()
    exact: str | None = None


def text_value(column: int, text: str) -> Value:
    """Return a value from a file that does not say which are numbers."""
    return Value(
        column, text, text[:1].isalpha() or not (text.isdecimal() or _FIGURE.fullmatch(text))
    )


class Row(NamedTuple):
    number: int
    values: list[Value]  # Left to right, none of them empty.
    filtered: bool = False


class Filters:
    """The rows that a sheet's filters govern: those under each one's header."""

    def __init__(self, areas: Iterable[Area]) -> None:
        self._governed = bytearray()
        for area in areas:
            # A filter that names only its header takes all the rows below.
            bottom = area.bottom if area.bottom > area.top else MAX_ROWS
            self._governed = self._governed or bytearray(MAX_ROWS + 1)
            self._governed[area.top + 1 : bottom + 1] = b"\1" * (bottom - area.top)

    def govern(self, row: int) -> bool:
        return row < len(self._governed) and bool(self._governed[row])


class SheetSource(msgspec.Struct):
    """What a workbook's reader knows of a sheet before its rows are read."""

    name: str
    hidden: bool
    rows: Iterable[Row] = ()
    merges: dict[tuple[int, int], Area] = {}  # By top left cell.
    anchored: list[tuple[Area, Element]] = []  # Comments, pictures, charts, links.
    margins: list[Block] = []  # Print headers and footers.


def sheet_entries(source: SheetSource, sheets: list[Sheet]) -> Iterator[Entry]:
    """Yield a sheet's heading, tables and anchored elements, and add the sheet to `sheets`."""
    name = source.name
    title = f"Sheet: {name}{' (hidden)' if source.hidden else ''}"
    yield Entry(place=SheetPlace(name), element=Block(text=title, role="heading", heading_level=2))
    waiting = deque(sorted(source.anchored, key=lambda item: (item[0].top, item[0].left)))
    used: Area | None = None
    for area, entry in _tables(source):
        used = area.union(used or area)
        while waiting and waiting[0][0].top < area.top:
            yield _anchored(source, *waiting.popleft())
        yield entry
    yield from (_anchored(source, *item) for item in waiting)
    for block in {(block.layer, block.text): block for block in source.margins}.values():
        yield _anchored(source, None, block)
    sheets.append(Sheet(name=name, hidden=source.hidden, area=used))


def _anchored(source: SheetSource, area: Area | None, element: Element) -> Entry:
    if source.hidden:
        element = msgspec.structs.replace(element, layer="hidden", hidden_reason="marked_hidden")
    return Entry(place=SheetPlace(source.name, area), element=element)


def _tables(source: SheetSource) -> Iterator[tuple[Area, Entry]]:
    shown, unseen = _Window(source, source.hidden), _Window(source, hidden=True)
    previous = 0
    for row in source.rows:
        after_gap, previous = row.number > previous + 1, row.number
        if not source.hidden and (concealed := [value for value in row.values if value.hidden]):
            yield from unseen.add(Row(row.number, concealed, row.filtered), after_gap=False)
            row = row._replace(values=[value for value in row.values if not value.hidden])
        if row.values:
            yield from shown.add(row, after_gap)
    yield from shown.flush()
    yield from unseen.flush()


def _is_header(row: Row) -> bool:
    """Whether a row could name columns: mostly words, or years."""
    names = sum(v.is_words or (len(v.text) == 4 and v.text[:2] in ("19", "20")) for v in row.values)
    return names >= 2 and 4 * names >= 3 * len(row.values)


class _Window:
    """Gathers rows until a new header starts another table, or there are enough for a slice."""

    def __init__(self, source: SheetSource, hidden: bool) -> None:
        self._source, self._hidden = source, hidden
        self._header: Row | None = None
        self._rows: list[Row] = []
        self._columns: set[int] = set()
        self._chars = 0
        self._row_count = self._widest = 0  # Of the whole table, and its fullest row.
        self._continued = False
        self._titles = 0  # The lone texts since the last gap.
        self._only_titles = True  # No row of this table has had two cells yet.

    def add(self, row: Row, after_gap: bool) -> Iterator[tuple[Area, Entry]]:
        columns = {value.column for value in row.values}
        # A gap straight under a header is a rule, and rows that all stand apart are one table.
        has_body = self._continued or len(self._rows) > 1 or not self._header
        # Lines such as "Account: 123" stand above a table, and are narrower than its header.
        ends_preamble = self._row_count <= MAX_PREAMBLE_ROWS and self._widest <= 2 < len(columns)
        ends_preamble = ends_preamble and all(value.is_words for value in row.values)
        # A title may stand between the gap and the header.
        is_titled = self._titles > 0 and len(self._rows) > self._titles + 1
        if (
            self._only_titles or ends_preamble or is_titled or (after_gap and has_body)
        ) and _is_header(row):
            titles = self._rows[-self._titles :] if is_titled else []
            del self._rows[len(self._rows) - len(titles) :]
            yield from self.flush()
            if titles:
                self._header, self._continued = None, False
                self._rows, self._columns = titles, {it.values[0].column for it in titles}
                yield from self.flush()
            self._header, self._continued = row, False
            self._row_count = self._widest = 0
        elif (
            self._chars > SLICE_CHARS
            or len(self._rows) * len(self._columns | columns) > SLICE_POSITIONS
        ):
            yield from self.flush()
        is_title = len(columns) == 1 and row.values[0].is_words and bool(after_gap or self._titles)
        self._titles = (0 if after_gap else self._titles) + 1 if is_title else 0
        self._only_titles &= len(columns) < 2
        self._row_count, self._widest = self._row_count + 1, max(self._widest, len(columns))
        self._rows.append(row)
        self._columns |= columns
        self._chars += sum([len(v.text) + len(v.formula or "") + 1 for v in row.values])

    def flush(self) -> Iterator[tuple[Area, Entry]]:
        if not self._rows:
            return
        rows, header = self._rows, self._header
        area = Area(rows[0].number, min(self._columns), rows[-1].number, max(self._columns))
        if header and self._continued and _is_short(header):
            rows = [header, *rows]
        numbers = [row.number for row in rows]
        columns = sorted(self._columns.union(value.column for value in rows[0].values))
        table = Table(
            cells=tuple(_cells(rows, numbers, columns, self._source.merges)),
            row_count=len(rows),
            column_count=len(columns),
            header_rows=int(rows[0] is header),
            layer="hidden" if self._hidden else "body",
            hidden_reason="marked_hidden" if self._hidden else None,
        )
        formulas = (
            Formula(row.number, v.column, v.formula)
            for row in rows
            for v in row.values
            if v.formula
        )
        entry = Entry(
            place=SheetPlace(self._source.name, area),
            element=table,
            continued=self._continued,
            rows=tuple(numbers),
            columns=tuple(columns),
            filtered_rows=frozenset(row.number for row in rows if row.filtered),
            formulas=tuple(formulas),
            exact=tuple(
                ExactValue(row.number, v.column, v.exact)
                for row in rows
                for v in row.values
                if v.exact and not (v.exact == v.text and v.text.isdecimal())
            ),
        )
        yield area, entry
        self._rows, self._columns, self._chars, self._continued = [], set(), 0, True


def _is_short(row: Row) -> bool:
    return sum(len(value.text) + 1 for value in row.values) <= MAX_REPEATED_HEADER_CHARS


def _cells(
    rows: Sequence[Row], numbers: list[int], columns: list[int], merges: dict[tuple[int, int], Area]
) -> Iterator[Cell]:
    """Yield the cells of the grid without empty rows and columns. A merge hides what it covers."""
    position = {column: index for index, column in enumerate(columns, 1)}
    covered: set[tuple[int, int]] = set()
    for index, row in enumerate(rows, 1):
        for value in row.values:
            column = position[value.column]
            if covered and (index, column) in covered:
                continue
            merge = merges.get((row.number, value.column)) if merges else None
            if merge is None:
                yield Cell(index, column, value.text, marks=value.marks)
                continue
            down = range(index, bisect_right(numbers, merge.bottom) + 1)
            across = range(
                bisect_left(columns, merge.left) + 1, bisect_right(columns, merge.right) + 1
            )
            if any((index, each) in covered for each in across):  # Merges that overlap.
                yield Cell(index, column, value.text, marks=value.marks)
                continue
            covered.update((one, other) for one in down for other in across)
            yield Cell(index, column, value.text, len(down), len(across), marks=value.marks)
