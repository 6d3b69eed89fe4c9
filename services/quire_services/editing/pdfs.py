"""Filling in, marking and assembling PDFs."""

import asyncio
import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from quire_model.errors import Code, QuireError, invalid_arguments
from quire_model.pdf_edits import (
    AssemblePdf,
    EditedPdf,
    FillPdf,
    Highlight,
    HighlightPdf,
    PdfJob,
    PdfPart,
)
from quire_model.places import PagePlace
from quire_model.ranges import as_typed
from quire_model.requests import HighlightRequest, PartRequest, PdfEditOptions
from quire_model.writing import FieldValue, Reviser
from quire_services.citations.claims import why_not
from quire_services.citations.quotes import verify_quote
from quire_services.documents import Source
from quire_services.documents.locating import anchor_of, locate
from quire_services.documents.sources import SIZE_SETTING
from quire_services.editing import jobs
from quire_services.editing.changing import refuse_other_file, refuse_other_format
from quire_services.editing.service import Edited, EditService, EditTarget, attachment_refused
from quire_services.projects.project import EditRecord
from quire_services.reading.selection import page_spans
from quire_services.runtime import Services


async def fill(
    services: Services, options: PdfEditOptions, fields: Sequence[FieldValue], flatten: bool
) -> Edited[EditedPdf]:
    job = FillPdf(source=b"", fields=tuple(fields), flatten=flatten, password=options.password)
    target = await _target(services, options)
    return await _edit(services, options, target, lambda data: replace(job, source=data))


async def highlight(
    services: Services, options: PdfEditOptions, quotes: Sequence[HighlightRequest]
) -> Edited[EditedPdf]:
    target = await _target(services, options)
    source = await services.library.locate(target.path)
    job = HighlightPdf(
        source=b"",
        highlights=tuple(
            [await _verified(services, source, it, options.password) for it in quotes]
        ),
        reviser=Reviser(author="Quire", date=jobs.now()),
        password=options.password,
    )

    def on(data: bytes) -> HighlightPdf:
        if hashlib.sha256(data).hexdigest() != source.sha256:
            raise QuireError(Code.FILE_CHANGED, "The file changed meanwhile. Repeat the call.")
        return replace(job, source=data)

    return await _edit(services, options, target, on)


async def assemble(
    services: Services, options: PdfEditOptions, parts: Sequence[PartRequest]
) -> Edited[EditedPdf]:
    sources: dict[str, tuple[Source, bytes]] = {}
    planned, notes = [], []
    for part in parts:
        source = await locate(services, part.file_path, options.password)
        if source.attachment:
            raise attachment_refused(part.file_path)
        if source.format.edited_by != "edit-pdf":
            raise invalid_arguments(f"{part.file_path[:200]} is no PDF file. Save it as one first")
        async with services.library.open(source, options.password) as document:
            spans, note = page_spans(as_typed(part.pages) or "1-", document.info.part_count)
        notes += [f"{source.name}: {note}"] * bool(note)
        if source.spelled not in sources:
            room = services.settings.max_document_bytes - sum(len(it) for _, it in sources.values())
            data = await asyncio.to_thread(
                services.policy.read, Path(source.spelled), room, SIZE_SETTING
            )
            sources[source.spelled] = source, data
        pages = tuple(number for first, last in spans for number in range(first, last + 1))
        planned.append(
            PdfPart(source=list(sources).index(source.spelled), pages=pages, turn=part.rotate)
        )
        if sum(len(it.pages) for it in planned) > services.settings.max_pages:
            raise invalid_arguments("That is more pages than QUIRE_MAX_PAGES. Make several files")
    job = AssemblePdf(
        sources=tuple(data for _, data in sources.values()),
        names=tuple(source.name.rpartition(".")[0] for source, _ in sources.values()),
        parts=tuple(planned),
        password=options.password,
    )
    # The result is saved as a changed copy of the first part.
    target = await _target(services, replace(options, file_path=next(iter(sources))))
    edited = await _edit(services, options, target, lambda _: job, tuple(sources))
    edited.warnings += notes
    return edited


async def _target(services: Services, options: PdfEditOptions) -> EditTarget:
    target = await services.shared(EditService).locate(options)
    await refuse_other_format(services, target.path, "edit-pdf")
    return target


async def _edit(
    services: Services,
    options: PdfEditOptions,
    target: EditTarget,
    job_for: Callable[[bytes], PdfJob],
    sources: Sequence[str] = (),
) -> Edited[EditedPdf]:
    async def run_on(source: bytes) -> tuple[EditedPdf, EditRecord]:
        title = target.output.stem if sources else None
        return await jobs.run_job(services, job_for(source), EditedPdf), EditRecord(
            title=title, sources=sources
        )

    edited = await services.shared(EditService).edit(target, run_on, options.dry_run)
    edited.warnings = list(edited.result.warnings)
    return edited


async def _verified(
    services: Services, source: Source, request: HighlightRequest, password: str | None
) -> Highlight:
    anchor = anchor_of(source.spelled, request.anchor)
    assert anchor and source.path
    await asyncio.to_thread(refuse_other_file, services.policy, anchor.path, source.path)
    async with services.library.open(source, password) as document:
        found = await verify_quote(document, anchor.place, request.quote)
        if found.verdict not in ("exact", "moved") or not isinstance(found.place, PagePlace):
            raise QuireError(
                Code.CITATION_NOT_FOUND,
                f"Nothing was marked: {request.quote[:60]!r}. {why_not(found, source.name)}",
            )
        (page,) = await document.read([found.place.page])
    box = page.content[found.place.element - 1].box if found.place.element else None
    return Highlight(page=page.number, quote=request.quote, note=request.note, within=box)
