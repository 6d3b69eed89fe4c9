"""The one adapter to DuckDB. A query reaches nothing but the tables that come with it."""

import os
import threading
from collections.abc import Iterator
from decimal import Decimal

import duckdb

from quire_model.errors import Code, QuireError
from quire_model.queries import QueryResult, QueryTables, SourceTable, TableReport
from quire_worker.assignment import Assignment
from quire_worker.sql.stacking import load_stack, table_of

FIRST_ROWS = 3
MAX_CELL_CHARS = 400
MAX_ERROR_CHARS = 700
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
    "temp_directory": "",
    "threads": 1,  # Also keeps the order of rows the same from one call to the next.
}
_AMOUNT = r"""
CREATE MACRO amount(text, sign) AS
CASE WHEN regexp_matches(text, '[' || replace('.,', sign, '') || '][0-9]{1,2}[^0-9.,]*$')
THEN error('amount: ' || text || ' does not have the decimal sign ' || sign)
WHEN regexp_matches(text, '(?i)[0-9] ?([cd]r\b|%|e[-+]?[0-9]|[km]\b)')
THEN error('amount: ' || text || ' has a suffix. Strip it with rtrim, and apply it yourself.') ELSE
nullif(replace(regexp_replace(text, '[^0-9' || sign || ']', '', 'g'), sign, '.'), '')
::DECIMAL(28, 6)
* CASE WHEN regexp_matches(text, '[-−–(]') THEN -1 ELSE 1 END END
"""


class Engine:
    def __init__(self, assignment: Assignment) -> None:
        # Told its share of the machine, DuckDB does not look for it where the sandbox forbids.
        os.environ.update(SLURM_CPUS_ON_NODE="1", SLURM_MEM_PER_NODE="1024")

    def query(self, job: QueryTables) -> Iterator[QueryResult]:
        database = duckdb.connect(config=_SETTINGS | {"memory_limit": f"{job.memory_bytes}B"})
        alarm = threading.Timer(job.seconds, database.interrupt)
        reports: list[TableReport] = []
        try:
            statement = _checked(database, job.sql) if job.sql else None
            reports = _load(database, job)
            database.execute(
                f"{_AMOUNT}; SET enable_progress_bar = false; SET lock_configuration = true"
            )
            alarm.start()
            yield (
                _answer(database.execute(statement), job, reports)
                if statement
                else QueryResult(tables=reports)
            )
        except duckdb.Error as error:
            if not reports:
                raise QuireError(Code.INVALID_QUERY, _worded(error, job)) from None
            yield QueryResult(tables=reports, failure=_worded(error, job))
        finally:
            alarm.cancel()


def _checked(database: duckdb.DuckDBPyConnection, sql: str) -> str:
    if [it.type for it in database.extract_statements(sql)] != [duckdb.StatementType.SELECT]:
        raise QuireError(
            Code.INVALID_QUERY, "`sql` must be one SELECT: query-tables only reads its `sources`."
        )
    return sql


def _load(database: duckdb.DuckDBPyConnection, job: QueryTables) -> list[TableReport]:
    reports, stacks = dict[int, TableReport](), dict[str, dict[int, SourceTable]]()
    database.execute("CREATE SCHEMA _sources")
    for at, source in enumerate(job.tables):
        stacks.setdefault(source.name.lower(), {})[at] = source
    for name, sources in stacks.items():
        reports |= load_stack(database, name, sources)
        for source in sources.values():
            source.columns = []
    for at, report in () if job.sql else reports.items():
        shown = f"SELECT * EXCLUDE (_anchor, _group, _total) FROM {table_of(at)} LIMIT {FIRST_ROWS}"
        report.first_rows = [list(map(_shown, row)) for row in database.execute(shown).fetchall()]
    return [reports[at] for at in sorted(reports)]


def _answer(
    rows: duckdb.DuckDBPyConnection, job: QueryTables, reports: list[TableReport]
) -> QueryResult:
    result = QueryResult(tables=reports, headers=[_shown(it[0]) for it in rows.description or ()])
    for _ in range(job.skip):
        if rows.fetchone() is None:
            return result
    room = job.max_chars
    while (row := rows.fetchone()) is not None:
        if room < 0:
            result.has_more = True
            break
        result.rows.append(list(map(_shown, row)))
        room -= sum(len(it) + 1 for it in result.rows[-1])
    return result


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.13g}"
    text = "" if value is None else f"{value:f}" if isinstance(value, Decimal) else str(value)
    return text[:MAX_CELL_CHARS] + "…" * (len(text) > MAX_CELL_CHARS)


def _worded(error: duckdb.Error, job: QueryTables) -> str:
    if isinstance(error, duckdb.InterruptException):
        message = (
            f"The query was stopped after {job.seconds:.0f} s. Filter or group before joining."
        )
    elif isinstance(error, duckdb.OutOfMemoryException):
        message = (
            "The query needs too much memory. Filter or group before joining, or name a range."
        )
    elif isinstance(error, duckdb.PermissionException):
        message = "The SQL may use only its `sources`, and no file, URL or extension."
    else:
        cause = " ".join(str(error).partition("\nLINE")[0].split())[:MAX_ERROR_CHARS]
        message = f"{cause} The SQL reaches only its `sources`."
    return message
