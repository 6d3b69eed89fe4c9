"""Editing a document or a workbook: each is one job, which `EditService` runs on the file."""

import asyncio
from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec.structs import replace

from quire_limits.paths import PathPolicy
from quire_model.anchors import names_file
from quire_model.errors import Code, QuireError, invalid_arguments
from quire_model.formats import FORMATS, Format, format_of
from quire_model.requests import DocumentEditOptions, EditOptions
from quire_model.signatures import held_format
from quire_model.workbooks import EditWorkbook, SheetStyle, WorkbookEdit, WrittenWorkbook
from quire_model.writing import Action, Edit, EditDocument, EditedDocument, Reviser
from quire_services.citations.claims import verify_citations
from quire_services.editing import jobs
from quire_services.editing.service import Edited, EditService
from quire_services.projects.categories import preset_for
from quire_services.projects.project import EditRecord
from quire_services.runtime import Services

_CITING_ACTIONS = {"append", "replace", "insert", "replace-section", "set-cell", "preview"}
_WRONG_FILE = {"edit-doc": Code.NOT_A_WORD_FILE, "edit-excel": Code.NOT_A_WORKBOOK}


async def edit_document(
    services: Services,
    options: DocumentEditOptions,
    edits: tuple[Edit, ...],
    anchor_paths: Collection[str] = (),
    other_path: str | None = None,
) -> tuple[EditDocument, Edited[EditedDocument]]:
    """Make all edits or none. Return the job, without its source, and what came of it.

    `anchor_paths` are the files that the edits' anchors named.
    """
    service = services.shared(EditService)
    if other_path:
        await _refuse_redline_of_other_formats(services, options.file_path, other_path)
    target = await service.locate(options)
    await refuse_other_format(services, target.path, "edit-doc")
    for spelled in anchor_paths:
        await asyncio.to_thread(refuse_other_file, services.policy, spelled, target.path)
    actions, entry = {edit.action for edit in edits}, target.entry
    _check_together(options, actions)
    preset = options.style_preset or preset_for(
        options.category or (entry.category if entry else None)
    )
    restyles = bool(options.style_preset or options.style)
    cited = await verify_citations(services, options.citations)
    other = None
    if other_path:
        limit = services.settings.max_document_bytes
        other = await jobs.read_input(services, other_path, "other file", limit)
    job = EditDocument(
        other=other,
        source=b"",
        edits=edits,
        supplies=await jobs.supplies_for(services, [edit.body for edit in edits], cited),
        reviser=Reviser(
            author=options.author or "Quire", date=jobs.now(), track=options.track_changes
        ),
        preset=jobs.preset_of(preset, options.style),
        impose_preset=restyles and "style" not in actions,
        rebuild=options.use_legacy,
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
            replaces_body="replace" in actions and not options.track_changes,
            drops_description=result.is_description_gone,
            take_reads=True,
        )

    edited = await service.edit(target, run_on, options.dry_run or actions == {"preview"})
    if restyles and actions <= {"replace-text", "delete", "comment"}:
        edited.warnings = ["These edits keep the file's look: stylePreset and style had no effect."]
    edited.warnings += [*jobs.warn_of_preset(options.style_preset), *edited.result.warnings]
    return job, edited


async def edit_workbook(
    services: Services,
    options: EditOptions,
    edit: WorkbookEdit | None,
    style: SheetStyle,
    show: Sequence[str],
) -> Edited[WrittenWorkbook]:
    """Without an `edit`, only describe the workbook."""

    async def run_on(source: bytes) -> tuple[WrittenWorkbook, EditRecord]:
        job = EditWorkbook(
            source=source, edit=edit, show=tuple(show), preset=options.style_preset, style=style
        )
        record = EditRecord(category=options.category, tags=options.tags)
        return await jobs.run_workbook_job(services, job), record

    service = services.shared(EditService)
    target = await service.locate(options)
    await refuse_other_format(services, target.path, "edit-excel")
    edited = await service.edit(target, run_on, options.dry_run or not edit)
    edited.warnings = [*jobs.warn_of_preset(options.style_preset), *edited.result.warnings]
    return edited


def _check_together(options: DocumentEditOptions, actions: set[Action]) -> None:
    if options.track_changes and ("style" in actions or options.use_legacy):
        raise invalid_arguments("style and useLegacy cannot be tracked. Drop `trackChanges`")
    if options.use_legacy and actions - {"append", "replace", "style", "preview"}:
        raise invalid_arguments("useLegacy serves only append, replace and style")
    if options.citations and not actions & _CITING_ACTIONS:
        raise invalid_arguments("These edits write no footnotes, so they do not use `citations`")


def _format_at(services: Services, path: Path) -> Format | None:
    with services.policy.open(path) as stream:
        return held_format(stream) or format_of(path)


async def _refuse_redline_of_other_formats(services: Services, *spelled: str) -> None:
    for name in spelled:
        path = await asyncio.to_thread(services.policy.resolve, name)
        row = await asyncio.to_thread(_format_at, services, path)
        if row and row.edited_by != "edit-doc":
            raise QuireError(
                _WRONG_FILE["edit-doc"],
                f"A redline needs two Word files, and {path.name} holds {row.title}. To list the "
                "differences between any two documents, use read-doc with compareWith.",
            )


async def refuse_other_format(services: Services, path: Path, tool: str) -> None:
    row = await asyncio.to_thread(_format_at, services, path)
    if row is None or row.edited_by == tool:
        return
    (own,) = (it for it in FORMATS if it.edited_by == tool)
    if row.edited_by and not row.has_pages:
        remedy = f"Use {row.edited_by}."
    elif row.created_by:
        remedy = (
            f"To write it anew, call {row.created_by} with preventDuplicates: false and its "
            "whole path as outputPath."
        ) + f" For its form, pages or highlights, use {row.edited_by}." * bool(row.edited_by)
    elif editable := [
        it for it in FORMATS if it.edited_by and it.places is row.places and not it.has_pages
    ]:
        remedy = f"Quire only reads that. Save it as {editable[0].extensions[0]} to edit it."
    else:
        remedy = "Quire only reads that. Change it in the program that made it."
    raise QuireError(
        _WRONG_FILE.get(tool, Code.UNSUPPORTED_FORMAT),
        f"{tool} changes {own.title} files only, and {path.name} holds {row.title}. {remedy}",
    )


def refuse_other_file(policy: PathPolicy, spelled: str, path: Path) -> None:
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
