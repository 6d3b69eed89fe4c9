"""A document's table as a typed table in the database, with word of all that was set aside."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from functools import cache
from itertools import islice
from math import fsum, isclose

from duckdb import DuckDBPyConnection

from quire_model.amounts import DecimalSign, stands_for_nothing
from quire_model.queries import EXACT, SEPARATOR, SourceTable, TableReport
from quire_model.table_context import is_total
from quire_worker.sql.columns import (
    Typed,
    decimal_sign_in,
    decimal_sign_of,
    may_be_date,
    plain_type,
    type_column,
)

NAMED_CELLS = 3
BATCH_ROWS = 50_000
SAMPLED_CHARS = 20_000
MIN_SUMMED_ROWS = 2
MAX_CLOSING_ROWS = 4  # A subtotal, a discount, a tax and a total.
LABEL_COLUMNS = 3
MAX_SUBTOTAL_SHARE = 0.5
_BATCH = re.compile(f"(?:[^{SEPARATOR}]*+(?:{SEPARATOR}|\\Z)){{1,{BATCH_ROWS}}}+")


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _batches(column: str) -> Iterator[str]:
    """The database needs many times the memory of the text that it splits at once."""
    return (found[0].removesuffix(SEPARATOR) for found in _BATCH.finditer(column))


def _is_number(typed: Typed) -> bool:
    return typed.sql_type not in ("VARCHAR", "DATE", "TIMESTAMP")


def _summing_rows(
    cells: list[str], labelled: Container[int], doubtful: Container[int]
) -> Iterator[int]:
    """Yield the labelled rows that hold the sum since the last total, or since the start."""
    since = overall = 0.0
    for row, cell in enumerate(cells):
        value = float(cell or 0)
        is_sum = row in labelled and value and (isclose(value, since) or isclose(value, overall))
        if is_sum:
            yield row
        if is_sum or (row in labelled and row not in doubtful):
            since = 0.0
        else:
            since, overall = since + value, overall + value


class Loader:
    def __init__(self, source: SourceTable, as_text: Container[str] = ()) -> None:
        """`as_text` has the names, in lower case, of columns that are not to be typed."""
        self._source = source
        self._as_text = as_text
        self._notes: list[str] = []
        self._types: list[Typed] = []
        self._decimal = cache(self._decimal_sign)
        self._last: list[list[str]] = []  # Each column's last cells.
        self._columns: list[str] = []  # As SQL reads them.
        self._totals: dict[int, str] = {}  # The rows that are labelled as one.

    @property
    def filled_types(self) -> dict[str, Typed]:
        """By the column's name in lower case. An empty column has no type of its own."""
        columns = zip(self._source.headers, self._types, self._columns, strict=True)
        return {name.lower(): it for name, it, cells in columns if cells.strip(SEPARATOR)}

    def load(self, database: DuckDBPyConnection, table: str) -> TableReport:
        source = self._source
        columns = self._columns = [self._column(at) for at in range(len(source.columns))]
        self._drop_entries_among_totals()
        kept = source.row_count - self._closing_rows()
        subtotals = [at for at in self._totals if at < kept]
        selected = [
            f"CAST(nullif(c{at}, '') AS {typed.sql_type}) AS {quoted(header)}"
            for at, (header, typed) in enumerate(zip(source.headers, self._types, strict=True))
        ]
        place, group = len(columns), len(columns) + 1
        selected.append(f"replace(${group + 2}, chr(30), c{place}) AS _anchor")
        selected.append(f"nullif(c{group}, '') AS _group")
        selected.append(f"list_contains(${group + 3}::BIGINT[], n) AS _total")
        cells = ", ".join(
            f"unnest(string_split(${n + 1}, chr(31))) AS c{n}" for n in range(group + 1)
        )
        batches = [_batches(it) for it in (*columns, source.places, source.groups or "")]
        for start in range(0, max(kept, 1), BATCH_ROWS):
            rows = f"unnest(range({start}, {min(start + BATCH_ROWS, kept)})) AS n"
            database.execute(
                (f"INSERT INTO {table} " if start else f"CREATE OR REPLACE TABLE {table} AS ")
                + f"SELECT {', '.join(selected)} FROM (SELECT {cells}, {rows}) WHERE n IS NOT NULL",
                [*(next(it, "") for it in batches), source.anchor_pattern, subtotals],
            )
        first, *others = (cells[-1] for cells in self._last)
        if first and others[1:] and not any(others) and kept == source.row_count:
            self._notes.append(f'The last row counts, but has only "{first.lstrip(EXACT)[:40]}".')
        if subtotals:
            labels = "; ".join(self._totals[at][:40] for at in subtotals[:NAMED_CELLS])
            self._notes.append(
                f"{len(subtotals):,} row(s) are totals ({labels}). Before a sum, leave them out "
                "with WHERE NOT _total."
            )
        kinds = [it.sql_type.partition("(")[0] for it in self._types]
        return TableReport(
            row_count=kept,
            columns=list(zip(source.headers, kinds, strict=True)),
            notes=[it[:2000] for it in self._notes],
        )

    def _column(self, at: int) -> str:
        source, header = self._source, self._source.headers[at]
        column = source.columns[at]
        self._last.append(column.rsplit(SEPARATOR, MAX_CLOSING_ROWS)[-MAX_CLOSING_ROWS:])
        is_text = header.lower() in self._as_text
        if not is_text and (sql_type := plain_type(column)):
            self._types.append(Typed(sql_type))
            return column.replace(EXACT, "")
        cells = column.split(SEPARATOR)
        counts = Counter(cells)
        self._types.append(typed := type_column(counts, self._decimal))
        if is_text and typed.sql_type != "VARCHAR":
            self._types[-1] = typed = Typed(remark="stays text, as it is in a stacked source")
        if typed.remark:
            self._notes.append(f"{quoted(header)} {typed.remark}.")
        words = typed.misfits if typed.sql_type != "VARCHAR" else counts
        labels = {it for it in words if is_total(it)} if at < LABEL_COLUMNS else set()
        if labels and sum(counts[it] for it in labels) <= max(1, MAX_SUBTOTAL_SHARE * len(cells)):
            self._totals |= {row: it for row, it in enumerate(cells) if it in labels}
        if typed.sql_type == "VARCHAR":
            return source.columns[at].replace(EXACT, "")
        if blanks := sum(n for it, n in counts.items() if it and stands_for_nothing(it)):
            self._notes.append(
                f"{blanks:,} cell(s) of {quoted(header)} are a dash or n/a, so NULL."
            )
        if misfits := typed.misfits - labels:
            rows = islice((row for row, it in enumerate(cells) if it in misfits), NAMED_CELLS)
            named = "; ".join(
                f'"{cells[row].lstrip(EXACT)[:40]}" at {self._anchor(row)}' for row in rows
            )
            count = sum(counts[it] for it in misfits)
            self._notes.append(
                f"{count:,} cell(s) of {quoted(header)} do not fit its type and are NULL: {named}."
            )
        return SEPARATOR.join([typed.values.get(it, "") for it in cells])

    def _drop_entries_among_totals(self) -> None:
        """A dated row, such as a payment to "Total Fitness", is a total only if it adds up."""
        if not self._totals:
            return
        columns = zip(self._source.columns, self._types, strict=True)
        texts = [it.split(SEPARATOR) for it, typed in columns if not _is_number(typed)]
        dated = {row for row in self._totals if any(may_be_date(it[row]) for it in texts)}
        if not dated:
            return
        numbers = zip(self._columns, self._types, strict=True)
        sums = {
            row
            for column, typed in numbers
            if _is_number(typed)
            for row in _summing_rows(column.split(SEPARATOR), self._totals, dated)
        }
        self._totals = {n: it for n, it in self._totals.items() if n in sums or n not in dated}

    def _closing_rows(self) -> int:
        """Count the rows from the one near the end that adds up those above it."""
        count, closing = self._source.row_count, 0
        for back in range(1, min(MAX_CLOSING_ROWS, count - MIN_SUMMED_ROWS) + 1):
            texts = [cells[-back] for cells in self._last]
            lacks_label = any(
                not text
                for text, it in zip(texts, self._types, strict=True)
                if it.sql_type in ("VARCHAR", "DATE")
            )
            is_named = count - back in self._totals
            is_alone = back == 1 and len(self._totals) == 1
            is_plain = is_named and is_alone and (lacks_label or " " not in self._totals[count - 1])
            may_close = (is_named and not self._is_followed_by_entries(back)) or (
                lacks_label and back == 1
            )
            if is_plain or (may_close and self._is_sum(count - back, 0)):
                closing = back
        for back in range(closing, 0, -1):
            row = " | ".join(
                filter(None, (cells[-back].lstrip(EXACT)[:40] for cells in self._last))
            )
            self._notes.append(
                f"Set aside as a total, at {self._anchor(count - back)}: {row[:300]}"
            )
        return closing

    def _is_followed_by_entries(self, back: int) -> bool:
        """A tax or a discount has no date, and no total of its own."""
        count = self._source.row_count
        later = (it for cells in self._last for it in cells[len(cells) - back + 1 :])
        has_own_total = count - 1 in self._totals and self._is_sum(count - 1, count - back + 1)
        return any(map(may_be_date, later)) or has_own_total

    def _is_sum(self, row: int, start: int) -> bool:
        """Tell whether a row has the sum of some column, from `start` down to it."""
        for column, typed in zip(self._columns, self._types, strict=True):
            if _is_number(typed):
                *above, own = column.split(SEPARATOR, row + 1)[start : row + 1] or [""]
                total = fsum(map(float, filter(None, above)))
                if own and float(own) and isclose(total, float(own)):
                    return True
        return False

    def _anchor(self, row: int) -> str:
        place = self._source.places.split(SEPARATOR, row + 1)[row]
        return self._source.anchor_pattern.replace(EXACT, place)

    def _decimal_sign(self) -> DecimalSign | None:
        samples = (
            it[:SAMPLED_CHARS].split(SEPARATOR)[: -1 if len(it) > SAMPLED_CHARS else None]
            for it in self._source.columns
        )
        return decimal_sign_of(it for cells in samples for it in cells) or decimal_sign_in(
            self._source.surroundings
        )
