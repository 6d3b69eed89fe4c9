"""A sheet's table or range as columns for a query, a slice at a time."""

import re
from collections.abc import Iterator, Sequence

from quire_model.amounts import CURRENCY
from quire_model.anchors import Anchor
from quire_model.elements import Table
from quire_model.parts import Entry, Part
from quire_model.places import Area, Place, SheetPlace, column_letters
from quire_model.queries import EXACT, SEPARATOR, SourceTable
from quire_services.documents import Document
from quire_services.tables.gathering import Gathered, cell_grid, no_table, other_tables
from quire_services.tables.headers import column_names, standing_text

MIN_WORDY_SHARE = 0.75


async def gather_sheet(document: Document, anchor: Anchor, name: str) -> Gathered:
    sheets = [it.name for it in document.info.sheets if it.area and not it.hidden]
    if not (anchor.place or sheets):
        raise no_table(anchor)
    place = document.spelled_as_stored(anchor.place or SheetPlace(sheets[0]))
    if not isinstance(place, SheetPlace) or not (numbers := document.info.parts_at(place)):
        raise document.nothing_at(place)
    found = await document.reading(lambda parts: _SheetTable(place).read(parts), numbers)
    if not (found.header or found.row_count):
        raise no_table(anchor)
    gathered = found.gathered(anchor.path, name)
    if not anchor.place and sheets[1:]:
        gathered.notes.append(f"Other sheets, not read: {', '.join(sheets[1:])[:400]}.")
    return gathered


_CURRENCY = re.compile(CURRENCY)


class _SheetTable:
    def __init__(self, place: SheetPlace) -> None:
        self._place = place
        self.header: dict[int, str] = {}  # By column.
        self.row_count = 0
        # Row numbers, and each column's joined cells.
        self._chunks: list[tuple[list[int], dict[int, str]]] = []
        self._currencies: dict[int, dict[str, None]] = {}
        self._others: list[tuple[Place, Sequence[str]]] = []
        self._top = self._titles = self._hidden = self._filtered = 0
        self._is_open = True
        self._is_wordy = False

    def read(self, parts: Iterator[Part]) -> "_SheetTable":
        for entry in (it for part in parts for it in part.entries):
            if isinstance(table := entry.element, Table) and entry.rows:
                if table.layer == "body":
                    self._take(entry, table)
                else:
                    self._hidden += sum(
                        self._holds(entry.rows[it.row - 1], entry.columns[it.column - 1])
                        for it in table.cells
                    )
        return self

    def _holds(self, row: int, column: int) -> bool:
        area = self._place.area
        return not area or (area.top <= row <= area.bottom and area.left <= column <= area.right)

    def _take(self, entry: Entry, table: Table) -> None:
        area = self._place.area
        grid, currencies = _grid(entry, table)
        columns = {
            at: n for at, n in enumerate(entry.columns) if not area or area.left <= n <= area.right
        }
        rows = [at for at, n in enumerate(entry.rows) if not area or area.top <= n <= area.bottom]
        rows = [at for at in rows if any(grid[at][it] for it in columns)] if area else rows
        if not rows:
            return
        top = {entry.columns[it.column - 1]: standing_text(it) for it in table.cells if it.row == 1}
        top = {n: text for n, text in top.items() if n in columns.values() and text}
        if entry.continued and (self.header or not table.header_rows):
            rows = [at for at in rows if at >= table.header_rows]
        elif table.header_rows and not (self.header and self.row_count):
            if (
                area
                and rows[0]
                and self._opens_with_words(grid[rows[0]], columns)
                and not _is_wordy(grid[rows[-1]])
            ):
                top = {n: grid[rows[0]][at].lstrip(EXACT) for at, n in columns.items()}
                rows = rows[1:]
            self._titles += self.row_count + bool(self.header)
            self._chunks, self.row_count = [], 0
            self.header, self._top = top, entry.rows[rows[0] if entry.continued and rows else 0]
            rows = [at for at in rows if at]
        elif self.header and top == self.header:
            rows = [at for at in rows if at]
        elif self.header and not area and not self._goes_on_in_words(table, top):
            self._is_open = False
            if table.row_count > 1 or len(top) > 1:
                self._others.append((entry.place, list(top.values())))
        if self._is_open and rows:
            self._add_rows(entry, {entry.rows[at]: grid[at] for at in rows}, columns)
            taken = set(rows) if currencies else ()
            for (row, at), currency in currencies.items():
                if row in taken and at in columns:
                    self._currencies.setdefault(columns[at], {})[currency] = None

    def _goes_on_in_words(self, table: Table, top: dict[int, str]) -> bool:
        """Below a gap, a row of words is a new header, unless the rows above are words too."""
        return self._is_wordy and top.keys() <= self.header.keys() and bool(table.header_rows)

    def _add_rows(self, entry: Entry, rows: dict[int, list[str]], columns: dict[int, int]) -> None:
        self._is_wordy = _is_wordy(next(reversed(rows.values())))
        self._filtered += len(entry.filtered_rows.intersection(rows))
        cells = list(zip(*rows.values(), strict=True))
        joined = {n: SEPARATOR.join(cells[at]) for at, n in columns.items() if any(cells[at])}
        self._chunks.append((list(rows), joined))
        self.row_count += len(rows)

    def _opens_with_words(self, row: list[str], columns: dict[int, int]) -> bool:
        return all(row[at] and _is_wordy([row[at]]) for at in columns)

    def gathered(self, path: str, name: str) -> Gathered:
        numbers = sorted({*self.header, *(n for _, joined in self._chunks for n in joined)})
        rows = [n for own, _ in self._chunks for n in own]
        letters = list(map(column_letters, numbers))
        whole = Area(self._top or rows[0], numbers[0], rows[-1] if rows else self._top, numbers[-1])
        sheet = str(Anchor(path, SheetPlace(self._place.sheet, Area.cell(1, 1)))).removesuffix("A1")
        table = SourceTable(
            name=name,
            anchor=str(Anchor(path, SheetPlace(self._place.sheet, whole))),
            headers=column_names(
                [[self.header[n]] if self.header.get(n) else [] for n in numbers], letters
            ),
            columns=[
                SEPARATOR.join(
                    joined.get(n, SEPARATOR * (len(own) - 1)) for own, joined in self._chunks
                )
                for n in numbers
            ],
            row_count=len(rows),
            anchor_pattern=f"{sheet}{letters[0]}{EXACT}:{letters[-1]}{EXACT}",
            places=SEPARATOR.join(map(str, rows)),
            currencies=tuple(tuple(self._currencies.get(n, ())) for n in numbers),
        )
        notes = {
            "row(s) above the header are set aside.": self._titles,
            "empty row(s) are set aside.": whole.bottom - whole.top + (not self.header) - len(rows)
            if not self._hidden
            else 0,
            "hidden cell(s) are left out.": self._hidden,
            "row(s) that a filter hides are included.": self._filtered,
        }
        said = [f"{count:,} {words}" for words, count in notes.items() if count > 0]
        said += ["It has no header, so its columns have their letters."] * (not self.header)
        return Gathered(table, said + other_tables(self._others))


def _grid(entry: Entry, table: Table) -> tuple[list[list[str]], dict[tuple[int, int], str]]:
    """Return the cells with their stored values, and the currencies that those are shown in."""
    currencies = {}
    is_plain = not any(it.marks or it.row_span > 1 for it in table.cells)
    grid = table.grid(lambda it: it.text) if is_plain else cell_grid(table)
    if entry.exact:
        rows, columns = ({n: at for at, n in enumerate(it)} for it in (entry.rows, entry.columns))
        for value in entry.exact:
            row, at = grid[rows[value.row]], columns[value.column]
            if shown := _CURRENCY.search(row[at]):
                currencies[rows[value.row], at] = shown[0]
            row[at] = row[at] and EXACT + value.text
    return grid, currencies


def _is_wordy(row: Sequence[str]) -> bool:
    filled = [it for it in row if it]
    return sum(
        it[0] != EXACT and any(map(str.isalpha, it)) for it in filled
    ) >= MIN_WORDY_SHARE * len(filled)
