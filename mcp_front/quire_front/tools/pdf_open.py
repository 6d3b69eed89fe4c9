import time
from collections.abc import Sequence
from typing import Annotated

import msgspec
from msgspec import UNSET, Meta

from quire_front.pdf.base import (
    Dimension,
    DocumentId,
    Fingerprint,
    Interval,
    WithRef,
    pages_in,
    ref_of,
)
from quire_front.pdf.cache_status import CacheStatus, cache_status
from quire_front.pdf.cursors import cursors_for
from quire_front.pdf.envelope import Completion, Result, Summary, new_envelope, pdf_tool
from quire_front.pdf.faults import extraction_enforcement
from quire_front.pdf.handles import Handles, SourceDescriptor, describe_source
from quire_front.pdf.opening import discard_for_refresh, obtain
from quire_front.pdf.overview import document_warnings
from quire_front.tool import Arguments, Call, Reply
from quire_model.errors import Code, QuireError
from quire_model.formats import PDF
from quire_model.pages import OcrPolicy
from quire_services.documents import Document

_REPLY_MARGIN_MS = 2000


class OpenArguments(Arguments, kw_only=True):
    source: Annotated[str, Meta(min_length=1, description="A path or an https URL.")] | None = None
    source_label: Annotated[str, Meta(max_length=128)] | None = None
    pages: Annotated[list[Interval], Meta(min_length=1, max_length=5000)] | None = None
    max_image_dimension: Dimension = 1200
    refresh: bool = False
    ocr_policy: OcrPolicy | None = None
    password: str | None = None
    wait_ms: (
        Annotated[int, Meta(ge=0, description="Return after this long; work goes on.")] | None
    ) = None
    cursor: str | None = None
    source_id: str | None = None
    document_id: DocumentId | None = None
    extraction_fingerprint: Fingerprint | None = None


class OpenData(WithRef, kw_only=True):
    source_id: str
    source_descriptor: SourceDescriptor
    total_pages: int
    processed_pages: int
    cache_hit: bool
    cache: CacheStatus


async def run(call: Call, arguments: OpenArguments) -> Reply:
    soft_ms = call.services.settings.extraction_timeout_ms - _REPLY_MARGIN_MS
    wait_ms = soft_ms if arguments.wait_ms is None else min(soft_ms, arguments.wait_ms)
    deadline = time.monotonic() + wait_ms / 1000
    if arguments.cursor is not None:
        return await _continue(call, arguments, arguments.cursor, deadline)
    if arguments.source is None:
        raise QuireError(Code.INVALID_SOURCE, "Pass `source`: a path or an https URL.")
    services, password = call.services, arguments.password
    options = msgspec.structs.replace(
        services.settings.extraction_options,
        ocr_policy=arguments.ocr_policy or services.settings.ocr_policy,
        max_image_dimension=arguments.max_image_dimension,
    )
    async with obtain(services, arguments.source) as (source, host):
        if arguments.refresh:
            await discard_for_refresh(services, source, password, options)
        async with services.library.open(source, password, options, format=PDF) as document:
            pages = pages_in(arguments.pages or [Interval()], document.info.part_count)
            await document.stored.keep_original()
            descriptor = describe_source(arguments.source_label, basename=source.name, host=host)
            return await _extract(call, arguments, document, pages, descriptor, deadline)


async def _continue(call: Call, arguments: OpenArguments, cursor: str, deadline: float) -> Reply:
    no_context = QuireError(
        Code.INVALID_CURSOR_CONTEXT,
        "To continue, pass cursor, documentId, extractionFingerprint and sourceId as they came.",
    )
    if not (arguments.document_id and arguments.extraction_fingerprint and arguments.source_id):
        raise no_context
    ref = ref_of(arguments.document_id, arguments.extraction_fingerprint)
    handles = call.services.shared(Handles)
    source_id = (await cursors_for(call, ref)).read(cursor, str)
    async with handles.use(ref) as document:
        descriptor = handles.open[ref].sources.get(source_id) if ref in handles.open else None
        if descriptor is None or source_id != arguments.source_id:
            raise no_context
        return await _extract(call, arguments, document, document.all_parts, descriptor, deadline)


async def _extract(
    call: Call,
    arguments: OpenArguments,
    document: Document,
    pages: Sequence[int],
    descriptor: SourceDescriptor,
    deadline: float,
) -> Reply:
    services, ref, handles = call.services, document.ref, call.services.shared(Handles)
    was_ready = document.processed.issuperset(pages)
    goes_on = arguments.wait_ms is not None

    async def report() -> None:
        done = len(document.processed.intersection(pages))
        await call.progress(done, len(pages), "Extracting pages")

    timed_out = not await document.ensure_by(deadline, pages, report, must_advance=not goes_on)
    processed = document.processed
    notices = await document.reading(
        lambda loaded: [(page.number, notice) for page in loaded for notice in page.warnings],
        sorted(processed.intersection(pages)),
    )
    cursors = await cursors_for(call, ref)
    # The handle comes last, so that a failed or cancelled call leaves none.
    state = handles.open.get(ref) if arguments.cursor else await handles.add(document, descriptor)
    if state:
        state.timed_out = timed_out
        if timed_out and goes_on:
            handles.extract_later(ref, state, pages)
    data = OpenData(
        document_id=ref.document_id,
        extraction_fingerprint=ref.fingerprint,
        source_id=descriptor.source_id,
        source_descriptor=descriptor,
        total_pages=document.info.part_count,
        processed_pages=len(processed),
        cache_hit=was_ready,
        cache=cache_status(services, document),
    )
    is_complete = len(processed) == document.info.part_count
    protection = None if was_ready else services.pool.protection
    envelope = new_envelope(
        call,
        ref,
        data,
        Completion(is_complete, processed.issuperset(pages), True),
        extraction_enforcement(protection) if protection else UNSET,
    )
    envelope.warnings = document_warnings(document, notices)
    envelope.next_cursor = None if is_complete else cursors.issue(descriptor.source_id)
    return Result(envelope, Summary(source_id=descriptor.source_id)).reply()


TOOL = pdf_tool(
    OpenData,
    name="pdf_open",
    title="Open a PDF",
    description=(
        "Decompose a PDF into elements with IDs and coordinates. To just read or answer a "
        "question, prefer read-doc or search-docs if offered. Returns the documentId and "
        "extractionFingerprint that the other pdf_* tools need. If nextCursor is set, pages "
        "remain: call again with cursor, sourceId and those two."
    ),
    arguments=OpenArguments,
    run=run,
    open_world=True,
)
