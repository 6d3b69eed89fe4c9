"""Creating a file: place it, have a worker write it, then save and register it.

A document is complete in memory before anything is written, so a failure leaves no file.
"""

import asyncio
from collections.abc import Sequence
from typing import Generic

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from quire_model.errors import Code, QuireError, invalid_arguments
from quire_model.formats import format_created_by
from quire_model.presets import Preset, color_of, preset_named
from quire_model.requests import CreateOptions, Design, Draft
from quire_model.workbooks import (
    SheetSpec,
    SheetStyle,
    Theme,
    WriteWorkbook,
    WrittenWorkbook,
    theme_of,
)
from quire_model.writing import PageSetup, Properties, RunningText, WriteDocument, WrittenDocument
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

_GENERIC_SHEET_NAMES = ("", "sheet", "sheet1", "sheet2", "sheet3", "data", "new sheet", "untitled")
_PAGE_NUMBERS = RunningText(text="{current} / {total}", alignment="center")


class Created(msgspec.Struct, Generic[ResultT]):
    placement: Placement
    written: ResultT
    warnings: list[str]
    saved: Saved | None = None  # None after a dry run, which meets the same errors.


class CreatedDocument(Created[WrittenDocument], kw_only=True):
    preset: Preset
    style_reason: str
    page: PageSetup
    dna: Dna
    blueprint_match: BlueprintMatch | None = None


class CreatedWorkbook(Created[WrittenWorkbook], kw_only=True):
    theme: Theme


async def create_document(
    services: Services, options: CreateOptions, draft: Draft, design: Design
) -> CreatedDocument:
    project, title = services.project, _specific_title(draft.title)
    row = format_created_by("create-doc", design.format, options.output_path)
    if design.template and row.has_pages:
        raise invalid_arguments(
            f"A Word template cannot shape a {row.title}. Drop `template` or `format`"
        )
    new = NewDocument.of(options, title=title, extension=row.extensions[0], unique_title=True)
    placement = await asyncio.to_thread(project.place, new)
    dna = await asyncio.to_thread(project.dna.load)
    choice = choose_style(design.preset, options.tags or (), placement.category, dna)
    preset, warnings = _preset(design, choice.preset)
    cited = await verify_citations(services, draft.citations)
    limit = services.settings.max_document_bytes
    job = WriteDocument(
        format=row.name,
        properties=_properties(new),
        body=draft.body,
        template=await jobs.read_input(services, design.template, "template", limit)
        if design.template
        else None,
        supplies=await jobs.supplies_for(services, [draft.body], cited),
        preset=preset,
        page=_page(design, dna, _PAGE_NUMBERS if row.has_pages else None),
        contents=design.contents,
    )
    written = await jobs.run_job(services, job, WrittenDocument)
    created = CreatedDocument(
        placement,
        written,
        [*dna.warnings, *warnings, *written.warnings],
        preset=preset,
        style_reason="The template's own styles" if design.template else choice.reason,
        page=job.page,
        dna=dna,
    )
    headings = [Heading(heading.level, heading.text) for heading in written.headings]
    if design.blueprint:
        created.warnings += await asyncio.to_thread(
            project.blueprints.require, design.blueprint, title, headings, written.table_count
        )
    if not options.dry_run:
        created.blueprint_match = await asyncio.to_thread(project.blueprints.best_match, headings)
        new.description = written.description
        await _save(services, created, cited, take_reads=True)
        await _record_usage(services, created, design, headings)
    return created


async def create_markdown(
    services: Services, options: CreateOptions, draft: Draft
) -> Created[WrittenDocument]:
    row = format_created_by("create-markdown")
    new = NewDocument.of(options, title=_specific_title(draft.title), extension=row.extensions[0])
    placement = await asyncio.to_thread(services.project.place, new)
    cited = await verify_citations(services, draft.citations)
    job = WriteDocument(
        format=row.name,
        properties=_properties(new),
        body=draft.body,
        supplies=await jobs.supplies_for(services, [], cited),  # Pictures stay links.
        preset=preset_named(None),
    )
    written = await jobs.run_job(services, job, WrittenDocument)
    created = Created(placement, written, list(written.warnings))
    if not options.dry_run:
        new.description = written.description
        await _save(services, created, cited)
    return created


async def create_workbook(
    services: Services,
    options: CreateOptions,
    sheets: list[SheetSpec],
    title: str | None = None,
    preset: str | None = None,
    style: SheetStyle | None = None,
) -> CreatedWorkbook:
    for sheet in sheets:
        _refuse_generic_sheet_name(sheet.name)
    title = (title or "").strip() or " + ".join(sheet.name for sheet in sheets)
    extension = format_created_by("create-excel").extensions[0]
    new = NewDocument.of(options, title=title, extension=extension, classify_description=True)
    placement = await asyncio.to_thread(services.project.place, new)
    dna = await asyncio.to_thread(services.project.dna.load)
    style = style or SheetStyle()
    theme = theme_of(preset or dna.preset, style)
    job = WriteWorkbook(
        sheets=sheets,
        preset=theme.preset.name,
        style=style,
        title=title,
        description=options.description or "",
    )
    written = await jobs.run_workbook_job(services, job)
    warnings = [*jobs.warn_of_preset(preset), *written.warnings, *dna.warnings]
    created = CreatedWorkbook(placement, written, warnings, theme=theme)
    if not options.dry_run:
        await _save(services, created)
    return created


async def _save(
    services: Services,
    created: Created[ResultT],
    cited: Sequence[Citation] = (),
    take_reads: bool = False,
) -> None:
    service = services.shared(EditService)
    created.saved = await service.create(created.placement, created.written.data, cited, take_reads)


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


def _preset(design: Design, chosen: str) -> tuple[Preset, list[str]]:
    preset = jobs.preset_of(design.preset or chosen, design.style)
    warnings = jobs.warn_of_preset(design.preset)
    if design.template and (design.style or design.preset):
        warnings.append("The template's styles were kept: the preset only fills those it lacks.")
    if design.table_header_fill:
        preset = preset.with_header_fill(color_of(design.table_header_fill))
    return preset, warnings


def _page(design: Design, dna: Dna, usual_footer: RunningText | None) -> PageSetup:
    usual = Dna() if design.template else dna  # A template has its own headers.
    return replace(
        design.page,
        header=usual.header if design.header is UNSET else design.header,
        footer=(usual.footer or usual_footer) if design.footer is UNSET else design.footer,
    )


async def _record_usage(
    services: Services, created: CreatedDocument, design: Design, headings: list[Heading]
) -> None:
    """A failure is only a warning, since the document is written by now."""
    given = {"stylePreset": design.preset, "header": design.header, "footer": design.footer}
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
