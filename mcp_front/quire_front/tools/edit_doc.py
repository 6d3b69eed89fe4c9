"""The edit-doc tool."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from quire_front.arguments import parse_arguments
from quire_front.projects.citations import CitationRequest, verify_citations
from quire_front.tool import Call, Reply, Tool, json_failure
from quire_front.writing.changes import Change, edit_of
from quire_front.writing.documents import invalid, now, preset_of, run_job, supplies_for
from quire_front.writing.editing import editing
from quire_front.writing.misread import check_parsed
from quire_model.errors import QuireError
from quire_model.writing import Action, EditDocument, EditedDocument, Reviser
from quire_workspace.categories import preset_for

DESCRIPTION = (
    "Edit a .docx in place, keeping all else; set trackChanges for edits to review. Give one "
    "`action`, or several in `edits`. append, replace (whole body), insert and replace-section "
    "write Markdown `content` as in create-doc, in the file's own styles. replace-text turns "
    "`find` into `text`; it must match once, or `count` times, or set `all`. insert, "
    "replace-section, delete and comment (`text`) aim at an `anchor` from read-doc (b12, b12-b15) "
    "or a `section` (heading); insert and comment also at `find`. set-cell: a table's `anchor`, "
    "`row`, `column` (from 1), `text`. style applies `stylePreset`."
)

MAX_EDITS = 500
_OF_ONE_EDIT = ("content", "paragraphs", "tables", "text", "find", "anchor", "section")
_WRITERS = {".md": "create-markdown", ".pdf": "create-doc"}


class EditDocArguments(Change, kw_only=True):
    edits: Annotated[
        list[dict[str, Any]],
        Meta(description="Several actions with their arguments; all are made or none"),
    ] = []  # noqa: RUF012 (msgspec copies the default)
    track_changes: bool = False
    author: str | None = None
    citations: tuple[CitationRequest, ...] = ()
    style_preset: str | None = None
    style: dict[str, Any] | None = None
    use_legacy: bool = False
    dry_run: bool = False


async def run(call: Call, arguments: EditDocArguments) -> Reply:
    changes = _changes(arguments)
    warnings = check_parsed(call.raw_arguments, msgspec.structs.replace(arguments, edits=changes))
    async with editing(call, arguments) as target:
        _refuse_other_formats(target.path)
        edits = tuple(edit_of(change, target.path.name, warnings) for change in changes)
        actions = {edit.action for edit in edits}
        _check_together(arguments, actions)
        category = arguments.category or (target.entry and target.entry.category)
        name = arguments.style_preset or preset_for(category or "")
        cited = await verify_citations(call.services, arguments.citations)
        job = EditDocument(
            source=target.source,
            edits=edits,
            supplies=await supplies_for(call.services, [edit.body for edit in edits], cited),
            reviser=Reviser(
                author=arguments.author or "Quire", date=now(), track=arguments.track_changes
            ),
            preset=preset_of(name, arguments.style, warnings),
            impose_preset=bool(arguments.style_preset or arguments.style)
            and "style" not in actions,
            rebuild=arguments.use_legacy,
        )
        edited = await run_job(call.services, job, EditedDocument)
        warnings += edited.warnings
        if arguments.dry_run or arguments.action == "preview" or actions == {"preview"}:
            return target.preview(_preview(job, edited, warnings))
        saved = await target.save(
            edited.data,
            title=next((edit.title for edit in edits if edit.action == "replace"), None),
            citations=cited,
            replaces_body="replace" in actions and not arguments.track_changes,
            take_reads=True,
        )
    message = " ".join(f"{outcome.description}." for outcome in edited.outcomes)
    action = "edits" if arguments.edits else edits[0].action
    return target.reply(saved, action, _details(job, edited), message, warnings)


def _changes(arguments: EditDocArguments) -> list[Change]:
    if len(arguments.edits) > MAX_EDITS:
        raise invalid(f"One call takes {MAX_EDITS} edits at most")
    if any(edit.keys() & {"trackChanges", "dryRun", "filePath"} for edit in arguments.edits):
        raise invalid("trackChanges, dryRun and filePath go beside `edits`, not inside")
    if arguments.edits and any(getattr(arguments, name) for name in _OF_ONE_EDIT):
        raise invalid("With `edits`, each edit's text and target go inside it, not beside")
    shared = {"filePath": arguments.file_path, "action": arguments.action}
    return [parse_arguments(shared | edit, Change) for edit in arguments.edits] or [arguments]


def _refuse_other_formats(path: Path) -> None:
    if writer := _WRITERS.get(path.suffix.lower()):
        raise QuireError(
            "NOT_A_WORD_FILE",
            f"edit-doc changes Word files only. To write {path.name} anew, call {writer} with "
            "preventDuplicates: false.",
        )


def _check_together(arguments: EditDocArguments, actions: set[Action]) -> None:
    if arguments.track_changes and ("style" in actions or arguments.use_legacy):
        raise invalid("style and useLegacy cannot be tracked. Drop `trackChanges`")
    if arguments.use_legacy and actions - {"append", "replace", "style", "preview"}:
        raise invalid("useLegacy serves only append, replace and style")


def _details(job: EditDocument, edited: EditedDocument) -> dict[str, Any]:
    details: dict[str, Any] = {"legacyMode": True} if job.rebuild else {}
    if job.reviser.track:
        details["trackChanges"] = True
    if len(job.edits) > 1:
        return details | {"editsApplied": len(job.edits)}
    outcome = edited.outcomes[0]
    match job.edits[0].action:
        case "append":
            details["paragraphsAppended"] = outcome.paragraphs
            details["tablesAppended"] = outcome.tables
            details["formattingPreserved"] = not job.rebuild
            details["documentStructure"] = edited.before
        case "replace":
            details["paragraphsReplaced"] = outcome.paragraphs
            details["tablesReplaced"] = outcome.tables
            details["structurePreserved"] = not job.rebuild
        case "style":
            details |= {"paragraphsStyled": outcome.paragraphs, "stylePreset": job.preset.name}
        case "replace-text" | "comment":
            details["matches"] = outcome.matches
    return details


def _preview(job: EditDocument, edited: EditedDocument, warnings: list[str]) -> dict[str, Any]:
    existing = {
        "type": "existing-structure",
        "description": "The document as it is now",
        "current": msgspec.to_builtins(edited.before),
    }
    planned = [
        {"type": edit.action, "description": outcome.description}
        for edit, outcome in zip(job.edits, edited.outcomes, strict=False)
        if edit.action != "preview"
    ]
    impact = f"{len(planned)} edit(s) would be made" if planned else "none"
    return {"changes": [existing, *planned], "impact": impact, "warnings": warnings}


TOOL = Tool(
    name="edit-doc",
    title="Edit a Word document",
    description=DESCRIPTION,
    arguments=EditDocArguments,
    run=run,
    failure=json_failure,
    read_only=False,
    destructive=True,
    idempotent=False,
)
