"""A document's table as a typed table in the database, with word of all that was set aside."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from itertools import islice

from duckdb import DuckDBPyConnection

from quire_model.amounts import DecimalSign, stands_for_nothing
from quire_model.queries import EXACT, SEPARATOR, SourceTable, TableReport
from quire_worker.sql.columns import (
    Convention,
    Typed,
    decimal_sign_in,
    decimal_sign_of,
    mixed_units,
    plain_type,
    type_column,
)
from quire_worker.sql.totals import Totals

NAMED_CELLS = 3
BATCH_ROWS = 50_000
SAMPLED_CHARS = 20_000
_BATCH = re.compile(f"(?:[^{SEPARATOR}]*+(?:{SEPARATOR}|\\Z)){{1,{BATCH_ROWS}}}+")


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _batches(column: str) -> Iterator[str]:
    """The database needs many times the memory of the text that it splits at once."""
    return (found[0].removesuffix(SEPARATOR) for found in _BATCH.finditer(column))


class Loader:
    def __init__(self, source: SourceTable, known: Mapping[str, Convention] | None = None) -> None:
        """`known` is how other sources write a column, by its name in lower case."""
        self._source = source
        self._known = known or {}
        self._notes: list[str] = []
        self._types: list[Typed] = []
        self._decimal = cache(self._decimal_sign)
        self._columns: list[str] = []  # As SQL reads them.
        self._totals = Totals(source)

    @cached_property
    def filled_types(self) -> dict[str, Typed]:
        """Once loaded, by the column's name in lower case. An empty column has no type."""
        columns = zip(self._source.headers, self._types, self._columns, strict=True)
        return {name.lower(): it for name, it, cells in columns if cells.strip(SEPARATOR)}

    def load(self, database: DuckDBPyConnection, table: str) -> TableReport:
        source = self._source
        columns = self._columns = [self._column(at) for at in range(len(source.columns))]
        if entries := self._totals.settle(columns, self._types):
            labels = "; ".join(it[:40] for it in entries[:NAMED_CELLS])
            self._notes.append(
                f"{len(entries):,} row(s) read like totals, but are no sums and count ({labels})."
            )
        kept = source.row_count - self._set_aside_closing_rows()
        subtotals = [at for at in self._totals.labels if at < kept]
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
        first, *others = (it.rpartition(SEPARATOR)[2] for it in source.columns)
        if first and others[1:] and not any(others) and kept == source.row_count:
            self._notes.append(f'The last row counts, but has only "{first.lstrip(EXACT)[:40]}".')
        if subtotals:
            labels = "; ".join(self._totals.labels[at][:40] for at in subtotals[:NAMED_CELLS])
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
        if sql_type := plain_type(column):
            shows_point = "." in column and EXACT not in column
            self._take_type(at, Typed(sql_type, convention="." if shows_point else None))
            return column.replace(EXACT, "")
        cells = column.split(SEPARATOR)
        counts = Counter(cells)
        typed = type_column(counts, self._decimal, self._known.get(header.lower()))
        self._take_type(at, typed)
        words = typed.misfits if typed.sql_type != "VARCHAR" else counts
        labels = self._totals.note_labels(at, cells, words)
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

    def _take_type(self, at: int, typed: Typed) -> None:
        # A workbook's currencies are in its number formats, and not in its values.
        if typed.is_number and (shown := self._source.currencies):
            typed.units = typed.units | set(shown[at])
            typed.remark = mixed_units(typed.units) or typed.remark
        self._types.append(typed)
        if typed.remark:
            self._notes.append(f"{quoted(self._source.headers[at])} {typed.remark}.")

    def _set_aside_closing_rows(self) -> int:
        count, closing = self._source.row_count, self._totals.closing_rows()
        for back in range(closing, 0, -1):
            cells = (it.rsplit(SEPARATOR, back)[-back] for it in self._source.columns)
            row = " | ".join(filter(None, (it.lstrip(EXACT)[:40] for it in cells)))
            self._notes.append(
                f"Set aside as a total, at {self._anchor(count - back)}: {row[:300]}"
            )
        return closing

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
