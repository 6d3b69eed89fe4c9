"""`query-tables`: gathers the sources, has a worker run the SQL, and words the answer."""

import asyncio
import hashlib
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from quire_model.anchors import Anchor, parse_anchor, place_sign
from quire_model.errors import Code, QuireError
from quire_model.markdown import pipe_row, pipe_rule
from quire_model.markdown_text import escape
from quire_model.queries import QueryResult, QueryTables, SourceTable, TableReport
from quire_services.deadlines import Progress, each_in_time
from quire_services.documents.locating import locate, name_of
from quire_services.reading.filling import fitted, size_of
from quire_services.reading.paging import Paging, lines_within
from quire_services.reading.request import short_digest
from quire_services.runtime import Services
from quire_services.tables.gathering import Gathered, gather_table
from quire_services.tables.sheets import gather_sheet

QUERY_SECONDS = 15.0
MIN_STORED_ROWS = 5000
DATABASE_MEMORY_SHARE = 0.4  # Of a worker's.
_CURSOR_BYTES = 180
_ABOUT_READING = ("uncalculated_formulas", "encoding", "ocr")  # Notices that bear on figures.


async def query_tables(
    services: Services,
    sources: Sequence[tuple[str, str]],
    sql: str | None,
    password: str | None,
    cursor: str | None,
    max_bytes: int,
    progress: Progress,
) -> str:
    works = [_gather(services, name, anchor, password) for name, anchor in sources]
    gathered, hashes = list[Gathered](), list[str]()
    for (name, _), outcome in zip(
        sources, await each_in_time(services, works, progress), strict=True
    ):
        if isinstance(outcome, QuireError):
            raise QuireError(outcome.code, f"Source {name}: {outcome.message}")
        gathered.append(outcome[0])
        hashes.append(outcome[1])
    _align_labels([it.table for it in gathered])
    digest = short_digest((sources, sql, hashes))
    paging = Paging.resumed("q", digest, cursor, "The query or a file has changed. Drop `cursor`.")
    settings = services.settings
    job = QueryTables(
        tables=[it.table for it in gathered],
        sql=sql,
        skip=paging.skip,
        max_chars=max_bytes,
        seconds=min(QUERY_SECONDS, settings.slow_page_timeout_ms / 2000),
        memory_bytes=int(DATABASE_MEMORY_SHARE * settings.subprocess_memory_bytes),
    )
    result = await services.pool.run(job, QueryResult)
    pairs = list(zip(gathered, result.tables, strict=True))
    about = [
        line
        for pair in pairs
        for line in _source_lines(*pair, in_full=not sql or bool(result.failure))
    ]
    about = [*_unlike_stacks(pairs), *about]
    if result.failure:
        raise QuireError(Code.INVALID_QUERY, "\n".join(fitted([result.failure, *about], max_bytes)))
    if not sql:
        return "\n".join(
            fitted([*about, "Each row also has _anchor, _group and _total."], max_bytes)
        )
    about = fitted(about, max_bytes // 2)
    lines = _table_lines(result.headers, result.rows)
    count = len(lines_within(lines[2:], max_bytes - size_of(*about, *lines[:2]) - _CURSOR_BYTES))
    more = [paging.cut_after(count, "rows")] if result.has_more or count < len(result.rows) else []
    return "\n".join([*more, *lines[: 2 + count], *["(No rows.)"] * (not count), "", *about, *more])


async def _gather(
    services: Services, name: str, spelled: str, password: str | None
) -> tuple[Gathered, str]:
    anchor = parse_anchor(spelled)
    source = await locate(services, anchor.path, password)
    anchor = Anchor(await name_of(services, source), anchor.place)
    async with services.library.open(source, password) as document:
        gather = gather_sheet if document.info.sheets else gather_table
        # An assistant asks several questions of one table, and a long one takes seconds to gather.
        key = f"table-{hashlib.sha256(str(anchor.place).encode()).hexdigest()[:32]}"
        path = str(Anchor(anchor.path, None))
        if stored := await asyncio.to_thread(document.stored.read_now, key, Gathered):
            gathered = _renamed(stored, "", path)
        else:
            gathered = await gather(document, anchor, name)
            if gathered.table.row_count >= MIN_STORED_ROWS:
                await document.stored.write(key, _renamed(gathered, path, ""))
        gathered.table.name = name
        gathered.notes += (
            it.message
            for it in document.info.warnings
            if any(code in it.code for code in _ABOUT_READING)
        )
    return gathered, source.sha256


def _renamed(gathered: Gathered, old: str, new: str) -> Gathered:
    """The cache knows a document by its content, and holds no path."""
    table, sign = gathered.table, place_sign(new)
    anchor, pattern = (
        new + sign + it[len(old) + 1 :] for it in (table.anchor, table.anchor_pattern)
    )
    return replace(gathered, table=replace(table, name="", anchor=anchor, anchor_pattern=pattern))


def _align_labels(tables: Sequence[SourceTable]) -> None:
    """Each document heads its rows' labels in its own way. Stacked, they are one column."""
    firsts: dict[str, list[str]] = {}
    for table in (it for it in tables if it.groups is not None):
        first = [it.lower() for it in firsts.setdefault(table.name.lower(), table.headers)]
        if table.headers[0].lower() not in first and first[0] not in map(str.lower, table.headers):
            table.headers[0] = firsts[table.name.lower()][0]


def _source_lines(source: Gathered, report: TableReport, in_full: bool) -> Iterator[str]:
    yield f"{source.table.name}: {report.row_count:,} row(s) from [{source.table.anchor}]"
    yield from (f"  {' '.join(note.split())}" for note in (*report.notes, *source.notes))
    if in_full:
        yield from _table_lines(
            [f'"{name}" {kind}' for name, kind in report.columns], report.first_rows
        )
        yield ""


def _unlike_stacks(pairs: Sequence[tuple[Gathered, TableReport]]) -> Iterator[str]:
    stacks: dict[str, list[set[str]]] = {}
    for source, report in pairs:
        stacks.setdefault(source.table.name.lower(), []).append(
            {it.lower() for it, _ in report.columns}
        )
    for name, columns in stacks.items():
        if odd := sorted(set.union(*columns) - set.intersection(*columns)):
            yield f"NULL in some sources of {name}, which lack them: {', '.join(odd)[:300]}."


def _table_lines(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    head, *body = (pipe_row([_cell(it) for it in row], compact=True) for row in (headers, *rows))
    return [head, pipe_rule(len(headers), compact=True), *body]


def _cell(text: str) -> str:
    """An anchor or a column's name is to be copied, so an underscore stays as it is."""
    return escape(text).replace("\\_", "_").replace("|", "\\|")
