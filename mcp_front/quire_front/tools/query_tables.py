"""The query-tables tool."""

from typing import Annotated

from msgspec import Meta

from quire_front.tool import Arguments, Call, Reply, Tool, reply_bytes, text_failure

MAX_SOURCES = 100
MIN_REPLY_BYTES = 1000


class SourceRequest(Arguments, kw_only=True):
    name: Annotated[str, Meta(min_length=1)]
    anchor: str


class QueryArguments(Arguments, kw_only=True):
    sources: Annotated[list[SourceRequest], Meta(min_length=1, max_length=MAX_SOURCES)]
    sql: str | None = None
    password: str | None = None
    max_bytes: Annotated[int, Meta(ge=MIN_REPLY_BYTES)] | None = None
    cursor: str | None = None


async def run(call: Call, arguments: QueryArguments) -> Reply:
    from quire_services.tables.querying import query_tables

    call.services.pool.warm_up()
    text = await query_tables(
        call.services,
        [(it.name, it.anchor) for it in arguments.sources],
        (arguments.sql or "").strip() or None,
        arguments.password,
        arguments.cursor,
        reply_bytes(arguments.max_bytes, call.services.settings.search_max_bytes),
        call.progress,
    )
    return Reply(text)


TOOL = Tool(
    name="query-tables",
    title="Compute over tables",
    description=(
        "Count, sum or join with DuckDB SQL. An anchor is any file's table, sheet or range. "
        "Sources of one name are stacked. Without `sql`, lists the columns. _anchor cites a row."
    ),
    arguments=QueryArguments,
    run=run,
    failure=text_failure,
)
