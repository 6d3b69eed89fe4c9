"""A question in SQL over tables, as a worker gets and answers it."""

from typing import Annotated

from msgspec import Meta, field

from quire_model.elements import Count, Record
from quire_model.jobs import Job

SEPARATOR = "\x1f"  # Between a column's cells. No reader leaves it in a text.
EXACT = "\x1e"  # Before a sheet's own number or date, which needs no interpreting.


class SourceTable(Record, kw_only=True):
    """Columns are joined texts, since a million rows of objects would fill the memory."""

    name: str
    anchor: str
    headers: list[str]
    columns: list[str]
    row_count: int
    anchor_pattern: str  # With `EXACT` wherever a row's entry of `places` goes.
    places: str
    groups: str | None = None  # Each row's group label.
    currencies: tuple[tuple[str, ...], ...] = ()  # Those that a workbook shows each column in.
    surroundings: str = ""  # Text around it, which may show how numbers are written.


class QueryTables(Job):
    """Gives a `QueryResult`. It carries its own input, and gets a worker to itself."""

    method = "query"
    own_handler = "sql.engine"
    tables: list[SourceTable]
    sql: str | None
    skip: int
    max_chars: int
    seconds: float
    memory_bytes: int


class TableReport(Record, kw_only=True):
    row_count: Count
    columns: list[tuple[str, str]]  # Names and types.
    first_rows: list[list[str]] = field(default_factory=list)
    notes: list[Annotated[str, Meta(max_length=2000)]] = field(default_factory=list)


class QueryResult(Record, kw_only=True):
    tables: list[TableReport]
    headers: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    has_more: bool = False
    failure: Annotated[str, Meta(max_length=2000)] | None = None  # Why the SQL did not run.
