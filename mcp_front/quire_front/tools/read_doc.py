import asyncio
from typing import Annotated

from msgspec import Meta

from quire_front.arguments import given_names, refuse_unused, required
from quire_front.tool import Alias, Arguments, Call, Reply, Tool, reply_bytes, text_failure
from quire_model.errors import Code, QuireError
from quire_model.formats import TITLES
from quire_model.jobs import TraceDirection
from quire_model.ranges import as_typed
from quire_services.deadlines import in_time
from quire_services.documents.locating import anchor_of
from quire_services.reading.request import Cursor, Mode, Only, Selectors

MIN_REPLY_BYTES = 500


class ReadArguments(Arguments, kw_only=True):
    file_path: str | None = None
    mode: Mode = "summary"
    pages: Annotated[str | list[int | str] | None, Meta(description='Such as "3-7,12".')] = None
    section: Annotated[str | None, Meta(description="A heading's text or number.")] = None
    anchor: Annotated[str | None, Meta(description="a.pdf#p3.4, b.docx#b12, c.xlsx#Q3!A1:F20")] = (
        None
    )
    only: Only | None = None
    formulas: bool = False
    trace: Annotated[TraceDirection | None, Meta(description="With a cell's anchor.")] = None
    compare_with: Annotated[str | None, Meta(description="A later version, of any format.")] = None
    user_query: str | None = None
    context: str | None = None
    password: str | None = None
    max_bytes: Annotated[int, Meta(ge=MIN_REPLY_BYTES)] | None = None
    cursor: str | None = None
    url: Annotated[str | None, Meta(description="HTTPS bridge, with authHeader.")] = None
    auth_header: str | None = None
    filename: str | None = None


async def run(call: Call, arguments: ReadArguments) -> Reply:
    from quire_services.reading.service import ReadRequest, read

    usual = max(call.services.settings.read_max_bytes, MIN_REPLY_BYTES)
    max_bytes = reply_bytes(arguments.max_bytes, usual)
    if arguments.compare_with:
        return Reply(await _comparison(call, arguments, arguments.compare_with, max_bytes))
    if (listed := await _listing(call, arguments, max_bytes)) is not None:
        return Reply(listed)
    anchor = anchor_of(arguments.file_path, arguments.anchor)
    selectors = Selectors(
        pages=as_typed(arguments.pages),
        section=arguments.section or None,
        place=anchor.place if anchor else None,
        only=arguments.only,
        formulas=arguments.formulas,
    )
    request = ReadRequest(
        path=anchor.path if anchor else None,
        mode=arguments.mode,
        selectors=selectors,
        trace=arguments.trace,
        query=(arguments.user_query or arguments.context or "").strip(),
        password=arguments.password,
        max_bytes=max_bytes,
        cursor=Cursor.parse(arguments.cursor) if arguments.cursor else None,
        remote=(arguments.url, arguments.auth_header, arguments.filename)
        if arguments.url and arguments.auth_header
        else None,
    )
    return Reply(await read(call.services, request, call.progress))


async def _comparison(call: Call, arguments: ReadArguments, other: str, max_bytes: int) -> str:
    from quire_services.reading.comparing import compare_documents

    used = ("filePath", "compareWith", "mode", "password", "cursor", "maxBytes")
    refuse_unused(given_names(arguments), used, "compareWith")
    paths = (required(arguments.file_path, "filePath", "compareWith"), other)
    work = compare_documents(call.services, paths, arguments.password, arguments.cursor, max_bytes)
    return await in_time(call.services, work, call.progress)


async def _listing(call: Call, arguments: ReadArguments, max_bytes: int) -> str | None:
    from quire_services.reading.listing import folder_scope, is_listing_cursor, list_files

    path, cursor = arguments.file_path, arguments.cursor
    is_remote = not path and (arguments.url or arguments.auth_header)
    if arguments.anchor or is_remote or (cursor and not is_listing_cursor(cursor)):
        return None
    if (scope := await asyncio.to_thread(folder_scope, call.services, path)) is None:
        return None
    if arguments.pages or arguments.section or arguments.only or arguments.user_query:
        raise QuireError(
            Code.NOT_A_FILE if path else Code.MISSING_SOURCE,
            "Give one file as `filePath` for that. To ask about a folder, use search-docs.",
        )
    return await asyncio.to_thread(list_files, call.services, scope, cursor, max_bytes)


TOOL = Tool(
    name="read-doc",
    title="Read a document",
    description=(
        f"Read one {TITLES} file, scans too; a folder, a glob or no filePath lists files. "
        "The default mode, "
        "summary, gives only an outline with anchors and a preview. indepth gives the content as "
        "Markdown, with places to cite as path#place; pages, section, anchor, only and formulas "
        "imply it. focused gives the passages that answer userQuery. To read on after a cut "
        "reply, pass its cursor."
    ),
    arguments=ReadArguments,
    run=run,
    failure=text_failure,
    aliases=tuple(
        Alias(f"get-doc-{mode}", forced={"mode": mode})
        for mode in ("summary", "indepth", "focused")
    ),
    open_world=True,
)
