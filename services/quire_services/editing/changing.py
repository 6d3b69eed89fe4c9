"""Editing a document or a workbook: each is one job, which `EditService` runs on the file."""

import asyncio
from pathlib import Path

from msgspec.structs import replace

from quire_limits.paths import PathPolicy
from quire_model.anchors import names_file
from quire_model.errors import Code, QuireError, invalid_arguments
from quire_model.formats import format_of
from quire_model.requests import EditBatch, EditOptions
from quire_model.workbooks import EditWorkbook, SheetStyle, WorkbookEdit, WrittenWorkbook
from quire_model.writing import EditDocument, EditedDocument, Reviser
from quire_services.citations.claims import verify_citations
from quire_services.editing import jobs
from quire_services.editing.service import Edited, EditService
from quire_services.projects.categories import preset_for
from quire_services.projects.project import EditRecord
from quire_services.runtime import Services


async def edit_document(
    services: Services, options: EditOptions, batch: EditBatch
) -> tuple[EditDocument, Edited[EditedDocument]]:
    """Return the job, without its source, and what came of it."""
    service = services.shared(EditService)
    target = await service.locate(options)
    _refuse_if_only_written_anew(target.path)
    for spelled in set(batch.anchor_paths):
        await asyncio.to_thread(_refuse_other_file, services.policy, spelled, target.path)
    actions, entry = {edit.action for edit in batch.edits}, target.entry
    preset = batch.preset or preset_for(options.category or (entry.category if entry else None))
    restyles = bool(batch.preset or batch.style)
    cited = await verify_citations(services, batch.citations)
    job = EditDocument(
        source=b"",
        edits=batch.edits,
        supplies=await jobs.supplies_for(services, [edit.body for edit in batch.edits], cited),
        reviser=Reviser(author=batch.author or "Quire", date=jobs.now(), track=batch.track),
        preset=jobs.preset_of(preset, batch.style),
        impose_preset=restyles and "style" not in actions,
        rebuild=batch.rebuild,
        registered_title=entry.title if entry else "",
        registered_description=(entry and entry.description) or "",
    )

    async def run_on(source: bytes) -> tuple[EditedDocument, EditRecord]:
        result = await jobs.run_job(services, replace(job, source=source), EditedDocument)
        return result, EditRecord(
            title=target.output.stem if result.title == "" else result.title,
            category=options.category,
            tags=options.tags,
            citations=cited,
            replaces_body="replace" in actions and not batch.track,
            drops_description=result.is_description_gone,
            take_reads=True,
        )

    edited = await service.edit(target, run_on, options.dry_run or actions == {"preview"})
    if restyles and actions <= {"replace-text", "delete", "comment"}:
        edited.warnings = ["These edits keep the file's look: stylePreset and style had no effect."]
    edited.warnings += [*jobs.warn_of_preset(batch.preset), *edited.result.warnings]
    return job, edited


async def edit_workbook(
    services: Services,
    options: EditOptions,
    edit: WorkbookEdit | None,
    preset: str | None,
    style: SheetStyle,
) -> Edited[WrittenWorkbook]:
    """Without an `edit`, only describe the workbook."""

    async def run_on(source: bytes) -> tuple[WrittenWorkbook, EditRecord]:
        job = EditWorkbook(source=source, edit=edit, preset=preset, style=style)
        record = EditRecord(category=options.category, tags=options.tags)
        return await jobs.run_workbook_job(services, job), record

    service = services.shared(EditService)
    edited = await service.edit(await service.locate(options), run_on, options.dry_run or not edit)
    edited.warnings = [*jobs.warn_of_preset(preset), *edited.result.warnings]
    return edited


def _refuse_if_only_written_anew(path: Path) -> None:
    row = format_of(path)
    if row and row.created_by and not row.edited_by:
        raise QuireError(
            Code.NOT_A_WORD_FILE,
            f"edit-doc changes Word files only. To write {path.name} anew, call {row.created_by} "
            "with preventDuplicates: false and its whole path as outputPath.",
        )


def _refuse_other_file(policy: PathPolicy, spelled: str, path: Path) -> None:
    """An anchor's path must lead to the file or, where it leads nowhere, be the end of its path."""
    try:
        is_same = policy.resolve(spelled).samefile(path)
    except QuireError:
        is_same = names_file(spelled, path)
    if not is_same:
        raise invalid_arguments(
            f"The anchor into {spelled[:200]} is in another file than {path}. Read that file for "
            "its own anchors, or correct `filePath`"
        )
