import asyncio
from typing import Annotated, Literal

from msgspec import Meta

from quire_front.reading.context import Reading
from quire_front.reading.request import Cursor, Only, OpenReads, Position, Selectors
from quire_front.reading.sources import anchor_of, locate, name_of
from quire_front.tool import Alias, Arguments, Call, Reply, Tool
from quire_model.errors import Code, QuireError
from quire_services.deadlines import each_in_time
from quire_services.documents import Source
from quire_services.documents.document import open_document

Mode = Literal["summary", "indepth", "focused"]

WORK_SECONDS = 16.0  # Leaves time to shape what is ready.
MIN_REPLY_BYTES = 500


class ReadArguments(Arguments, kw_only=True):
    file_path: str | None = None
    mode: Mode = "summary"
    pages: Annotated[str | None, Meta(description='PDF pages, such as "3-7,12".')] = None
    section: Annotated[str | None, Meta(description="A heading's text or number.")] = None
    anchor: Annotated[str | None, Meta(description="a.pdf#p3.4, b.docx#b12, c.xlsx#Q3!A1:F20")] = (
        None
    )
    only: Only | None = None
    formulas: bool = False
    user_query: str | None = None
    context: str | None = None
    password: str | None = None
    max_bytes: Annotated[int, Meta(ge=MIN_REPLY_BYTES)] | None = None
    cursor: str | None = None
    url: Annotated[str | None, Meta(description="HTTPS bridge, with authHeader.")] = None
    auth_header: str | None = None
    filename: str | None = None


async def run(call: Call, arguments: ReadArguments) -> Reply:
    source, selectors, start = await _what_to_read(call, arguments)
    mode: Mode = arguments.mode if selectors.is_whole and start is None else "indepth"
    work = _report(call, arguments, mode, source, selectors, start)
    (text,) = await each_in_time(call.services, [work], call.progress)
    if isinstance(text, QuireError):
        if text.code != Code.STILL_READING:
            raise text
        cursor = call.services.shared(OpenReads).cursor(source, selectors, start or Position())
        how = f'with cursor: "{cursor}"' if mode == "indepth" or source.private else "the call"
        return Reply(f"Incomplete: the file is long and is still being read. Repeat {how} shortly.")
    if source.path:
        call.services.project.reads.remember(source.path, mode)
    return Reply(text)


async def _what_to_read(
    call: Call, arguments: ReadArguments
) -> tuple[Source, Selectors, Position | None]:
    anchor = anchor_of(arguments.file_path, arguments.anchor)
    selectors = Selectors(
        pages=arguments.pages or None,
        section=arguments.section or None,
        place=anchor.place if anchor else None,
        only=arguments.only,
        formulas=arguments.formulas,
    )
    cursor = Cursor.parse(arguments.cursor) if arguments.cursor else None
    earlier = call.services.shared(OpenReads).recall(cursor) if cursor else None
    if anchor:
        source = await locate(call.services, anchor.path)
    elif earlier:
        path = earlier.source.path
        source = await locate(call.services, str(path)) if path else earlier.source
    else:
        source = await _fetch(call, arguments)
    if cursor is None:
        return source, selectors, None
    if earlier and selectors.is_whole:
        selectors = earlier.selectors
    elif source.private and cursor.position == Position():  # A summary's cursor starts any read.
        return source, selectors, None
    cursor.check(source, selectors)
    return source, selectors, cursor.position


async def _fetch(call: Call, arguments: ReadArguments) -> Source:
    if arguments.cursor:
        raise QuireError(
            Code.INVALID_CURSOR,
            "The cursor has expired. Repeat it with the first call's `filePath` and selectors, or "
            "read a remote file afresh.",
        )
    if not (arguments.url and arguments.auth_header):
        raise QuireError(
            Code.MISSING_SOURCE, "Give `filePath` or `anchor`, or both `url` and `authHeader`."
        )
    from quire_services.bridges.remote_read import fetch_document

    return await fetch_document(
        call.services, arguments.url, arguments.auth_header, arguments.filename
    )


async def _report(
    call: Call,
    arguments: ReadArguments,
    mode: Mode,
    source: Source,
    selectors: Selectors,
    start: Position | None,
) -> str:
    from quire_front.reading.indepth import read_in_depth
    from quire_front.reading.summary import summarize

    services = call.services
    deadline = asyncio.get_running_loop().time() + WORK_SECONDS
    async with open_document(services.library, source, arguments.password) as document:
        reading = Reading(
            call=call,
            document=document,
            name=await name_of(services, source),
            password=arguments.password,
            max_bytes=arguments.max_bytes or max(services.settings.read_max_bytes, MIN_REPLY_BYTES),
            deadline=deadline,
        )
        if mode == "indepth":
            return await read_in_depth(reading, selectors, start)
        if mode == "summary":
            return await summarize(reading)
        from quire_front.reading.focused import ask_for_focus, focus

        query = (arguments.user_query or arguments.context or "").strip()
        return await (focus(reading, query) if query else ask_for_focus(reading))


TOOL = Tool(
    name="read-doc",
    title="Read a document",
    description=(
        "Read one PDF (scans too), DOCX, XLSX, XLS, Markdown or text file. The default mode, "
        "summary, gives only an outline with anchors and a preview. indepth gives the content as "
        "Markdown, with places to cite as path#place; pages, section, anchor, only and formulas "
        "imply it. focused gives the passages that answer userQuery. To read on after a cut "
        "reply, pass its cursor."
    ),
    arguments=ReadArguments,
    run=run,
    aliases=tuple(
        Alias(f"get-doc-{mode}", forced={"mode": mode})
        for mode in ("summary", "indepth", "focused")
    ),
    open_world=True,
)
