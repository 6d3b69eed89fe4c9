"""A document's table as a typed table in the database, with word of all that was set aside."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from itertools import islice
from math import fsum, isclose

from duckdb import DuckDBPyConnection

from quire_model.amounts import DecimalSign, stands_for_nothing
from quire_model.queries import EXACT, SEPARATOR, SourceTable, TableReport
from quire_model.table_context import is_total
from quire_worker.sql.columns import (
    MONTHS,
    Convention,
    Typed,
    decimal_sign_in,
    decimal_sign_of,
    may_be_date,
    mixed_units,
    plain_type,
    type_column,
)
from quire_worker.sql.totals import MIN_SUMMED_ROWS, summing_rows

NAMED_CELLS = 3
BATCH_ROWS = 50_000
SAMPLED_CHARS = 20_000
MAX_CLOSING_ROWS = 4  # A subtotal, a discount, a tax and a total.
LABEL_COLUMNS = 3
MAX_SUBTOTAL_SHARE = 0.5
# With no word that could be a payee's name.
_BARE_TOTAL = re.compile(
    rf"\W*(?:(?:sub|grand)\W?)?\w+(?:\W+(?:for|\d+|q\d|{'|'.join(MONTHS)}))*\W*", re.I
)
_BATCH = re.compile(f"(?:[^{SEPARATOR}]*+(?:{SEPARATOR}|\\Z)){{1,{BATCH_ROWS}}}+")


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _batches(column: str) -> Iterator[str]:
    """The database needs many times the memory of the text that it splits at once."""
    return (found[0].removesuffix(SEPARATOR) for found in _BATCH.finditer(column))


def _empty_rows(column: str) -> list[int]:
    if 2 * SEPARATOR not in f"{SEPARATOR}{column}{SEPARATOR}":
        return []
    return [row for row, cell in enumerate(column.split(SEPARATOR)) if not cell]


def _is_number(typed: Typed) -> bool:
    return typed.sql_type not in ("VARCHAR", "DATE", "TIMESTAMP")


class Loader:
    def __init__(self, source: SourceTable, known: Mapping[str, Convention] | None = None) -> None:
        """`known` is how other sources write a column, by its name in lower case."""
        self._source = source
        self._known = known or {}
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
        self._settle_totals()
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
        if sql_type := plain_type(column):
            shows_point = "." in column and EXACT not in column
            self._types.append(Typed(sql_type, convention="." if shows_point else None))
            typed = self._with_shown_units(at)
            self._notes += [f"{quoted(header)} {typed.remark}."] * bool(typed.remark)
            return column.replace(EXACT, "")
        cells = column.split(SEPARATOR)
        counts = Counter(cells)
        self._types.append(type_column(counts, self._decimal, self._known.get(header.lower())))
        typed = self._with_shown_units(at)
        if typed.remark:
            self._notes.append(f"{quoted(header)} {typed.remark}.")
        words = typed.misfits if typed.sql_type != "VARCHAR" else counts
        labels = self._total_labels(at, cells, words)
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

    def _with_shown_units(self, at: int) -> Typed:
        """A workbook's currencies are in its number formats, and not in its values."""
        typed, shown = self._types[at], self._source.currencies
        if _is_number(typed) and shown:
            typed.units = typed.units | set(shown[at])
            typed.remark = mixed_units(typed.units) or typed.remark
        return typed

    def _total_labels(self, at: int, cells: list[str], words: Iterable[str]) -> set[str]:
        """Further right, a label counts only in a row that starts empty, as on an invoice."""
        rows: Iterable[int] = range(len(cells))
        if at >= LABEL_COLUMNS:
            rows = self._indented_rows
            words = {cells[row] for row in rows}
        labels = set(filter(is_total, words))
        self._totals |= {row: cells[row] for row in rows if cells[row] in labels} if labels else {}
        return labels

    @cached_property
    def _indented_rows(self) -> list[int]:
        return _empty_rows(self._source.columns[0])

    def _settle_totals(self) -> None:
        """A payment to "Total Fitness" is no total, and a sum without a label is one."""
        count, labelled = self._source.row_count, self._totals
        columns = list(zip(self._source.columns, self._columns, self._types, strict=True))
        texts = [raw for raw, _, typed in columns if not _is_number(typed)]
        bare = set(_empty_rows(texts[0]) if texts else ())
        for column in texts[1:]:
            bare = bare and bare.intersection(_empty_rows(column))
        bare = bare - labelled.keys() if len(bare) <= MAX_SUBTOTAL_SHARE * count else set()
        doubtful = set(labelled)
        if len(labelled) <= max(1, MAX_SUBTOTAL_SHARE * count):
            cells = [it.split(SEPARATOR) for it in texts] if labelled else []
            named = (row for row in labelled if not _BARE_TOTAL.fullmatch(labelled[row]))
            doubtful = {row for row in named if any(may_be_date(it[row]) for it in cells)}
        sure, sums = labelled.keys() - doubtful, set[int]()
        for _, column, typed in columns if doubtful or bare else ():
            if _is_number(typed):
                sums.update(summing_rows(column.split(SEPARATOR), sure, doubtful, bare))
        if entries := sorted(doubtful - sums):
            labels = "; ".join(labelled[row][:40] for row in entries[:NAMED_CELLS])
            self._notes.append(
                f"{len(entries):,} row(s) read like totals, but are no sums and count ({labels})."
            )
        totals = sure | (sums if bare <= sums else sums - bare)
        self._totals = {row: labelled.get(row, "no label") for row in sorted(totals)}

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
