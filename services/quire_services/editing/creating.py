"""Creating a file: place it, have a worker write it, then save and register it.

A document is complete in memory before anything is written, so a failure leaves no file.
"""

import asyncio
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Generic

import msgspec
from msgspec.structs import replace

from quire_model.errors import Code, QuireError, invalid_arguments
from quire_model.formats import Format, format_created_by
from quire_model.presets import Preset, color_of, preset_named
from quire_model.requests import DocumentRequest, DraftRequest, WorkbookRequest
from quire_model.workbooks import SheetStyle, Theme, WriteWorkbook, WrittenWorkbook, theme_of
from quire_model.writing import (
    Body,
    PageSetup,
    Properties,
    RunningText,
    WriteDocument,
    WrittenDocument,
)
from quire_services.citations.claims import verify_citations
from quire_services.editing import jobs
from quire_services.editing.service import EditService, ResultT
from quire_services.projects.blueprint_store import BlueprintMatch
from quire_services.projects.outline import Heading
from quire_services.projects.placement import NewDocument, Placement, refuse_generic_title
from quire_services.projects.project import Saved
from quire_services.projects.records import Citation
from quire_services.projects.styling import Dna, choose_style
from quire_services.runtime import Services

if TYPE_CHECKING:
    from quire_services.bridges.upload import Upload

_GENERIC_SHEET_NAMES = ("", "sheet", "sheet1", "sheet2", "sheet3", "data", "new sheet", "untitled")
_PAGE_NUMBERS = RunningText(text="{current} / {total}", alignment="center")


class Created(msgspec.Struct, Generic[ResultT]):
    placement: Placement
    written: ResultT
    warnings: list[str]
    saved: Saved | None = None  # None after a dry run, which meets the same errors.
    upload: "Upload | None" = None


class CreatedDocument(Created[WrittenDocument], kw_only=True):
    preset: Preset
    style_reason: str
    page: PageSetup
    dna: Dna
    blueprint_match: BlueprintMatch | None = None


class CreatedWorkbook(Created[WrittenWorkbook], kw_only=True):
    theme: Theme


async def create_document(
    services: Services,
    request: DocumentRequest,
    body: Body,
    page: PageSetup,
    fixed: Collection[str] = (),
) -> CreatedDocument:
    """The DNA supplies the page's "header" and "footer", unless `fixed` names them."""
    project, title = services.project, _specific_title(request.title)
    row = format_created_by("create-doc", request.format, request.output_path)
    if request.template and row.has_pages:
        raise invalid_arguments(
            f"A Word template cannot shape a {row.title}. Drop `template` or `format`"
        )
    new = NewDocument.of(request, title=title, extension=row.extensions[0], unique_title=True)
    placement = await asyncio.to_thread(project.place, new)
    dna = await asyncio.to_thread(project.dna.load)
    choice = choose_style(request.style_preset, request.tags or (), placement.category, dna)
    preset, warnings = _preset(request, choice.preset)
    cited = await verify_citations(services, request.citations)
    limit = services.settings.max_document_bytes
    job = WriteDocument(
        format=row.name,
        properties=_properties(new),
        body=body,
        template=await jobs.read_input(services, request.template, "template", limit)
        if request.template
        else None,
        supplies=await jobs.supplies_for(services, [body], cited),
        preset=preset,
        page=_page(page, fixed, Dna() if request.template else dna, row),  # A template has its own.
        contents=request.toc,
    )
    written = await jobs.run_job(services, job, WrittenDocument)
    created = CreatedDocument(
        placement,
        written,
        [*dna.warnings, *warnings, *written.warnings],
        preset=preset,
        style_reason="The template's own styles" if request.template else choice.reason,
        page=job.page,
        dna=dna,
    )
    headings = [Heading(heading.level, heading.text) for heading in written.headings]
    if request.blueprint:
        created.warnings += await asyncio.to_thread(
            project.blueprints.require, request.blueprint, title, headings, written.table_count
        )
    if not request.dry_run:
        created.blueprint_match = await asyncio.to_thread(project.blueprints.best_match, headings)
        new.description = written.description
        await _save(services, created, cited, take_reads=True)
        await _record_usage(services, created, request, page, headings)
    await _upload(services, created)
    return created


async def create_markdown(
    services: Services, request: DraftRequest, body: Body
) -> Created[WrittenDocument]:
    row = format_created_by("create-markdown")
    new = NewDocument.of(request, title=_specific_title(request.title), extension=row.extensions[0])
    placement = await asyncio.to_thread(services.project.place, new)
    cited = await verify_citations(services, request.citations)
    job = WriteDocument(
        format=row.name,
        properties=_properties(new),
        body=body,
        supplies=await jobs.supplies_for(services, [], cited),  # Pictures stay links.
        preset=preset_named(None),
    )
    written = await jobs.run_job(services, job, WrittenDocument)
    created = Created(placement, written, list(written.warnings))
    if not request.dry_run:
        new.description = written.description
        await _save(services, created, cited)
    await _upload(services, created)
    return created


async def create_workbook(services: Services, request: WorkbookRequest) -> CreatedWorkbook:
    sheets, preset, style = request.sheets, request.style_preset, request.style or SheetStyle()
    for sheet in sheets:
        _refuse_generic_sheet_name(sheet.name)
    title = (request.title or "").strip() or " + ".join(sheet.name for sheet in sheets)
    extension = format_created_by("create-excel").extensions[0]
    new = NewDocument.of(request, title=title, extension=extension, classify_description=True)
    placement = await asyncio.to_thread(services.project.place, new)
    dna = await asyncio.to_thread(services.project.dna.load)
    theme = theme_of(preset or dna.preset, style)
    job = WriteWorkbook(
        sheets=sheets,
        preset=theme.preset.name,
        style=style,
        title=title,
        description=request.description or "",
    )
    written = await jobs.run_workbook_job(services, job)
    warnings = [*jobs.warn_of_preset(preset), *written.warnings, *dna.warnings]
    created = CreatedWorkbook(placement, written, warnings, theme=theme)
    if not request.dry_run:
        await _save(services, created)
    await _upload(services, created)
    return created


async def _save(
    services: Services,
    created: Created[ResultT],
    cited: Sequence[Citation] = (),
    take_reads: bool = False,
) -> None:
    new, content = created.placement.document, created.written.data
    saved = await services.shared(EditService).create(created.placement, content, cited, take_reads)
    created.saved = saved
    if saved.duplicate_prevented and not new.prevent_duplicates:
        kept = f"{created.placement.path} was kept. To overwrite it, give it as outputPath."
        created.warnings.append(kept)


async def _upload(services: Services, created: Created[ResultT]) -> None:
    new, saved, content = created.placement.document, created.saved, created.written.data
    if saved and (new.upload_url or new.upload_auth_header):
        from quire_services.bridges.upload import upload

        url, auth_header, name = new.upload_url, new.upload_auth_header, new.upload_filename
        created.upload = await upload(services, saved.path, content, url, auth_header, name)


def _specific_title(given: str) -> str:
    title = " ".join(given.split())
    refuse_generic_title(title)
    return title


def _refuse_generic_sheet_name(name: str) -> None:
    if name.strip().lower() in _GENERIC_SHEET_NAMES:
        raise QuireError(
            Code.GENERIC_SHEET_NAME,
            f'The sheet name "{name}" says nothing about its content. Give a specific one, such '
            'as "Q3 Revenue".',
        )


def _properties(new: NewDocument) -> Properties:
    return Properties(
        title=new.title,
        description=new.description,
        keywords=tuple(new.tags or ()),
        created_at=jobs.now(),
    )


def _preset(request: DocumentRequest, chosen: str) -> tuple[Preset, list[str]]:
    preset = jobs.preset_of(request.style_preset or chosen, request.style)
    warnings = jobs.warn_of_preset(request.style_preset)
    if request.template and (request.style or request.style_preset):
        warnings.append("The template's styles were kept: the preset only fills those it lacks.")
    if request.table_header_fill:
        preset = preset.with_header_fill(color_of(request.table_header_fill))
    return preset, warnings


def _page(page: PageSetup, fixed: Collection[str], dna: Dna, row: Format) -> PageSetup:
    footer = dna.footer or (_PAGE_NUMBERS if row.has_pages else None)
    return replace(
        page,
        header=page.header if "header" in fixed else dna.header,
        footer=page.footer if "footer" in fixed else footer,
    )


async def _record_usage(
    services: Services,
    created: CreatedDocument,
    request: DocumentRequest,
    page: PageSetup,
    headings: list[Heading],
) -> None:
    """A failure is only a warning, since the document is written by now."""
    given = {"stylePreset": request.style_preset, "header": page.header, "footer": page.footer}
    try:
        await asyncio.to_thread(
            services.project.dna.record_usage,
            category=created.placement.category,
            preset=created.preset.name,
            headings=headings,
            overrides=[name for name, value in given.items() if value],
        )
    except QuireError as error:
        created.warnings.append(f"The project's usage was not updated. {error.message}")
