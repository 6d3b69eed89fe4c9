"""Which rows of a table are totals, by their labels and their sums."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property
from math import fsum, isclose

from quire_model.queries import SEPARATOR, SourceTable
from quire_model.table_context import is_total
from quire_worker.sql.columns import MONTHS, Typed, may_be_date

MIN_SUMMED_ROWS = 2
MAX_CLOSING_ROWS = 4  # A subtotal, a discount, a tax and a total.
LABEL_COLUMNS = 3
MAX_SUBTOTAL_SHARE = 0.5
# With no word that could be a payee's name.
_BARE_TOTAL = re.compile(
    rf"\W*(?:(?:sub|grand)\W?)?\w+(?:\W+(?:for|\d+|q\d|{'|'.join(MONTHS)}))*\W*", re.I
)


class Totals:
    def __init__(self, source: SourceTable) -> None:
        self.labels: dict[int, str] = {}  # By row.
        self._source = source
        self._texts: list[str] = []  # The columns that hold no numbers.
        self._numbers: list[str] = []  # The others, as SQL reads them.

    def note_labels(self, at: int, cells: list[str], words: Iterable[str]) -> set[str]:
        """Further right, a label counts only in a row that starts empty, as on an invoice."""
        rows: Iterable[int] = range(len(cells))
        if at >= LABEL_COLUMNS:
            rows = self._indented_rows
            words = {cells[row] for row in rows}
        if labels := set(filter(is_total, words)):
            self.labels |= {row: cells[row] for row in rows if cells[row] in labels}
        return labels

    def settle(self, columns: Sequence[str], types: Sequence[Typed]) -> list[str]:
        """Add the sums that have no label. Return the labels that are a payee's, or the like."""
        for written, read, typed in zip(self._source.columns, columns, types, strict=True):
            if typed.is_number:
                self._numbers.append(read)
            else:
                self._texts.append(written)
        labelled, bare, doubtful = self.labels, self._bare_rows(), self._doubtful_rows()
        sure, sums = labelled.keys() - doubtful, set[int]()
        for column in self._numbers if doubtful or bare else ():
            sums.update(_summing_rows(column.split(SEPARATOR), sure, doubtful, bare))
        totals = sure | (sums if bare <= sums else sums - bare)
        self.labels = {row: labelled.get(row, "no label") for row in sorted(totals)}
        return [labelled[row] for row in sorted(doubtful - sums)]

    def closing_rows(self) -> int:
        """Count the rows from the one near the end that adds up those above it."""
        count, closing = self._source.row_count, 0
        # Splitting copies all that is left of a column, so it is done once.
        ends = [it.rsplit(SEPARATOR, MAX_CLOSING_ROWS)[-MAX_CLOSING_ROWS:] for it in self._texts]
        for back in range(1, min(MAX_CLOSING_ROWS, count - MIN_SUMMED_ROWS) + 1):
            row = count - back
            last = [cells[-back:] for cells in ends]
            lacks_label = back == 1 and not all(cells[0] for cells in last)
            is_named = row in self.labels
            is_alone = is_named and back == 1 and len(self.labels) == 1
            # A tax or a discount has no date, and no total of its own.
            has_entries_below = any(may_be_date(it) for cells in last for it in cells[1:]) or (
                is_named and count - 1 in self.labels and self._is_sum(count - 1, row + 1)
            )
            may_close = lacks_label or (is_named and not has_entries_below)
            is_plain = is_alone and (lacks_label or " " not in self.labels[row])
            if is_plain or (may_close and self._is_sum(row, 0)):
                closing = back
        return closing

    @cached_property
    def _indented_rows(self) -> list[int]:
        return _empty_rows(self._source.columns[0])

    def _bare_rows(self) -> set[int]:
        bare = set(_empty_rows(self._texts[0]) if self._texts else ())
        for column in self._texts[1:]:
            bare = bare and bare.intersection(_empty_rows(column))
        are_few = len(bare) <= MAX_SUBTOTAL_SHARE * self._source.row_count
        return bare - self.labels.keys() if are_few else set()

    def _doubtful_rows(self) -> set[int]:
        """Such as a dated payment to "Total Fitness", or any in a list of nothing but totals."""
        if len(self.labels) > max(1, MAX_SUBTOTAL_SHARE * self._source.row_count):
            return set(self.labels)
        named = [row for row, label in self.labels.items() if not _BARE_TOTAL.fullmatch(label)]
        cells = [it.split(SEPARATOR) for it in self._texts] if named else []
        return {row for row in named if any(may_be_date(it[row]) for it in cells)}

    def _is_sum(self, row: int, start: int) -> bool:
        """Tell whether a row has the sum of some column, from `start` down to it."""
        for column in self._numbers if start < row else ():
            *above, own = column.split(SEPARATOR, row + 1)[start : row + 1]
            if own and float(own) and isclose(fsum(map(float, filter(None, above))), float(own)):
                return True
        return False


def _empty_rows(column: str) -> list[int]:
    if 2 * SEPARATOR not in f"{SEPARATOR}{column}{SEPARATOR}":
        return []
    return [row for row, cell in enumerate(column.split(SEPARATOR)) if not cell]


def _summing_rows(
    cells: Sequence[str], sure: Container[int], labelled: Container[int], bare: Container[int]
) -> Iterator[int]:
    """Yield the rows that hold the sum since the last total, the last label or the start.

    `sure` rows are totals, `labelled` ones only read like it, and `bare` ones have no label.
    """
    since_total = since_label = overall = 0.0
    count = 0
    for row, cell in enumerate(cells):
        value = float(cell or 0)
        may_sum = row in labelled or (row in bare and count >= MIN_SUMMED_ROWS)
        sums = (since_total, since_label, overall)
        is_sum = may_sum and bool(value) and any(isclose(value, it) for it in sums)
        if is_sum:
            yield row
        if is_sum or row in sure:
            since_total = since_label = count = 0
        else:
            since_label = 0 if row in labelled else since_label + value
            since_total, overall, count = since_total + value, overall + value, count + 1
