import asyncio
from typing import Annotated

import msgspec
from msgspec import Meta

from quire_front.pdf.base import Interval, RefArguments, Wire, pages_in
from quire_front.pdf.budget import largest_fitting
from quire_front.pdf.cache_status import RESOURCE_LIFETIMES, CacheStatus, cache_status
from quire_front.pdf.cursors import changed_arguments, cursors_for
from quire_front.pdf.envelope import (
    UNBUDGETED_MAX_BYTES,
    Completion,
    Omission,
    Result,
    fitting,
    json_size,
    new_envelope,
    pdf_tool,
)
from quire_front.pdf.export import ExportStatus, export_status
from quire_front.pdf.handles import Handles, OpenDocument, SourceDescriptor
from quire_front.pdf.overview import (
    Counts,
    Overview,
    document_warnings,
    nested_outline,
    overview_fields,
    totals_of,
)
from quire_front.pdf.pins import pin_pages, pinned_pages
from quire_front.tool import Call, Reply
from quire_services.documents import Document

_MAX_OUTLINE_BYTES = UNBUDGETED_MAX_BYTES // 2


class InfoArguments(RefArguments, kw_only=True):
    pages: Annotated[list[int | Interval], Meta(min_length=1, max_length=5000)] | None = None
    cursor: str | None = None


class Exports(Wire):
    markdown: ExportStatus


class InfoData(Overview, kw_only=True):
    active_sources: list[SourceDescriptor]
    counts: Counts
    cache: CacheStatus
    resource_lifetime: str
    exports: Exports


async def run(call: Call, arguments: InfoArguments) -> Reply:
    ref, handles = arguments.ref, call.services.shared(Handles)
    async with handles.use(ref) as document:
        cursors = await cursors_for(call, ref)
        if arguments.cursor is None:
            pins = (
                await pin_pages(document, document.processed),
                await _pin_asked(document, arguments),
            )
            first = 1
        else:
            pins, first = cursors.read(arguments.cursor, tuple[tuple[str, str], int])
            if arguments.pages and await _pin_asked(document, arguments) != pins[1]:
                raise changed_arguments()
        processed, asked = [await pinned_pages(document, pin) for pin in pins]
        totals = await document.reading(totals_of, processed)
        state = handles.open.get(ref) or OpenDocument(document.stored.store)
        cache = cache_status(call.services, document)
        cache.active_leases = call.services.library.user_count(ref) - 1  # Less this call's own.
        data = InfoData(
            **overview_fields(document, processed, state.timed_out),
            pages=[],
            active_sources=list(state.sources.values()),
            counts=Counts(**totals.counts),
            cache=cache,
            resource_lifetime=RESOURCE_LIFETIMES[cache.mode],
            exports=Exports(export_status(document, totals, call.services.settings)),
        )
    wanted = set(asked)
    views = [view for view in totals.pages if view.number in wanted and view.number >= first]
    completion = Completion(data.partial is None, wanted.issubset(processed), True)
    envelope = new_envelope(call, ref, data, completion)
    envelope.warnings = document_warnings(document, (n for n in totals.notices if n[0] in wanted))
    cut_outline = _cut_outline(document, data)

    def attempt(count: int) -> Result | None:
        page, rest = msgspec.structs.replace(data, pages=views[:count]), views[count : count + 1]
        omissions = cut_outline + [Omission(view.id, "response_bytes") for view in rest]
        cursor = cursors.issue((pins, rest[0].number)) if rest else None
        filled = envelope.filled(cursor, data=page, omissions=omissions)
        return Result(filled).within(UNBUDGETED_MAX_BYTES)

    return await asyncio.to_thread(
        lambda: fitting(largest_fitting(len(views), attempt) if views else attempt(0)).reply()
    )


async def _pin_asked(document: Document, arguments: InfoArguments) -> str:
    asked = pages_in(arguments.pages or [Interval()], document.info.part_count)
    return await pin_pages(document, asked)


def _cut_outline(document: Document, data: InfoData) -> list[Omission]:
    entries = document.info.outline
    while json_size(data.outline) > _MAX_OUTLINE_BYTES:
        entries = entries[: len(entries) // 2]
        data.outline = nested_outline(entries)
    return [Omission("outline", "response_bytes")] if entries != document.info.outline else []


TOOL = pdf_tool(
    InfoData,
    name="pdf_document_info",
    title="Describe an open PDF",
    description=(
        "An open PDF's metadata, outline, counts, and each page's class, size and element IDs. "
        "For a long PDF, name the `pages` to describe."
    ),
    arguments=InfoArguments,
    run=run,
)
