"""Which rows of a table are totals, where their labels alone do not settle it."""

from collections.abc import Container, Iterator, Sequence
from math import isclose

MIN_SUMMED_ROWS = 2


def summing_rows(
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
