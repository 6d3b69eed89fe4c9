"""A table's lines of text with their columns known, and the rows that they are grouped into."""

import msgspec

from quire_worker.formats.pdf.graphics import Rule
from quire_worker.formats.pdf.tables import wording
from quire_worker.formats.pdf.tables.columns import Columns
from quire_worker.formats.pdf.tables.phrases import Phrase, TextRow, joined

MAX_LEADING_EM = 1.75  # Lines further apart than this are never of one cell.


class Placed(msgspec.Struct, gc=False):
    """A phrase with the first and last column that it lies in."""

    phrase: Phrase
    first: int
    last: int


class Tier(msgspec.Struct):
    """One line of text across the table, by each entry's first column."""

    entries: dict[int, Placed]
    middle: float
    size: float

    @property
    def has_stub(self) -> bool:
        return 0 in self.entries

    @property
    def is_stub_only(self) -> bool:
        return len(self.entries) == 1 and 0 in self.entries

    @property
    def is_record(self) -> bool:
        """Whether the line holds data, which no line of a header does."""
        values = [entry.phrase.text for column, entry in self.entries.items() if column]
        return len(self.entries) > 1 and 2 * sum(map(wording.is_datum, values)) >= len(values)


class Divider(msgspec.Struct):
    """The horizontal rules at one height."""

    y: float
    rules: list[Rule]
    crossed: set[int]  # The columns that they close.


class Row(msgspec.Struct):
    top: float
    tiers: list[Tier]
    divider: Divider | None = None  # Above the row.
    is_entry: bool = False  # Of a ledger, so that it shares no cell with the row above.


def tier_of(row: TextRow, columns: Columns) -> Tier:
    entries: dict[int, Placed] = {}
    previous = None
    for phrase in row:
        first, last = columns.span_of(phrase)
        if previous and _is_one_heading(previous, phrase, first, columns):
            previous.phrase, previous.last = (
                joined(previous.phrase, phrase),
                max(last, previous.last),
            )
            continue
        if previous and first <= previous.last:
            if last > previous.last:
                first = previous.last + 1
            elif previous.first < first:
                previous.last = first - 1
            else:
                previous.phrase = joined(previous.phrase, phrase)
                continue
        previous = entries[first] = Placed(phrase, first, last)
    return Tier(entries, sum(p.center_y for p in row) / len(row), max(p.size for p in row))


def _is_one_heading(before: Placed, phrase: Phrase, column: int, columns: Columns) -> bool:
    """Whether words run on, a little apart, through a gap that a vertical rule leaves for them."""
    return (
        column > before.last
        and phrase.left - before.phrase.right < phrase.size
        and phrase.text[0].isalpha()
        and not phrase.text[0].isupper()
        and bool(columns.walls[before.last])
        and not columns.is_walled(before.last, phrase.center_y)
    )
