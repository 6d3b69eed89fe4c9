"""One read, from a request to its report. It answers in time with what is ready."""

import time

import msgspec

from quire_model.errors import Code, QuireError
from quire_model.jobs import TraceDirection
from quire_services.deadlines import Progress, each_in_time, no_progress
from quire_services.documents import Source
from quire_services.documents.locating import locate, name_of
from quire_services.reading.context import Reading
from quire_services.reading.indepth import read_in_depth
from quire_services.reading.request import Cursor, Mode, OpenReads, Position, Selectors
from quire_services.reading.summary import summarize
from quire_services.reading.tracing import trace
from quire_services.runtime import Services

WORK_SECONDS = 16.0  # Leaves time to shape what is ready.


class ReadRequest(msgspec.Struct, kw_only=True):
    max_bytes: int
    path: str | None = None
    remote: tuple[str, str, str | None] | None = None  # A bridge's URL, its header, a file name.
    mode: Mode = "summary"
    selectors: Selectors = Selectors()
    trace: TraceDirection | None = None
    query: str = ""
    password: str | None = None
    cursor: Cursor | None = None


async def read(services: Services, request: ReadRequest, progress: Progress = no_progress) -> str:
    source, selectors, start = await _what_to_read(services, request)
    mode: Mode = request.mode if selectors.is_whole and start is None else "indepth"
    request = msgspec.structs.replace(request, mode=mode, selectors=selectors)
    (text,) = await each_in_time(services, [_report(services, request, source, start)], progress)
    if isinstance(text, QuireError):
        if text.code != Code.STILL_READING:
            raise text
        cursor = services.shared(OpenReads).cursor(source, selectors, start or Position())
        how = f'with cursor: "{cursor}"' if mode == "indepth" or source.private else "the call"
        how = "the call" if request.trace else how
        return f"Incomplete: the file is long and is still being read. Repeat {how} shortly."
    if source.path:
        services.project.reads.remember(source.path, mode)
    return text


async def _what_to_read(
    services: Services, request: ReadRequest
) -> tuple[Source, Selectors, Position | None]:
    cursor, selectors = request.cursor, request.selectors
    earlier = services.shared(OpenReads).recall(cursor) if cursor else None
    if request.path:
        source = await locate(services, request.path, request.password)
    elif earlier:
        source = earlier.source
        if source.path:
            source = await locate(services, source.spelled, request.password)
    else:
        source = await _fetch(services, request)
    if cursor is None:
        return source, selectors, None
    if earlier and selectors.is_whole:
        selectors = earlier.selectors
    elif source.private and cursor.position == Position():  # A summary's cursor starts any read.
        return source, selectors, None
    cursor.check(source, selectors)
    return source, selectors, cursor.position


async def _fetch(services: Services, request: ReadRequest) -> Source:
    if request.cursor:
        raise QuireError(
            Code.INVALID_CURSOR,
            "The cursor has expired. Repeat it with the first call's `filePath` and selectors, or "
            "read a remote file afresh.",
        )
    if not request.remote:
        raise QuireError(
            Code.MISSING_SOURCE, "Give `filePath` or `anchor`, or both `url` and `authHeader`."
        )
    from quire_services.bridges.remote_read import fetch_document

    return await fetch_document(services, *request.remote)


async def _report(
    services: Services, request: ReadRequest, source: Source, start: Position | None
) -> str:
    deadline = time.monotonic() + WORK_SECONDS
    async with services.library.open(source, request.password) as document:
        reading = Reading(
            services=services,
            source=source,
            document=document,
            name=await name_of(services, source),
            password=request.password,
            max_bytes=request.max_bytes,
            deadline=deadline,
        )
        if request.trace:
            return await trace(reading, request.selectors.place, request.trace)
        if request.mode == "indepth":
            return await read_in_depth(reading, request.selectors, start)
        if request.mode == "summary":
            return await summarize(reading)
        from quire_services.reading.focused import ask_for_focus, focus

        return await (focus(reading, request.query) if request.query else ask_for_focus(reading))
