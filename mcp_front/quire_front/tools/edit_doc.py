"""The edit-doc tool."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from quire_front.arguments import given_names, parse_arguments, unknown_argument
from quire_front.projects.citations import CitationRequest, verify_citations
from quire_front.tool import Call, Reply, Tool, json_failure
from quire_front.writing.changes import OF_ONE_CHANGE, Change, edit_of
from quire_front.writing.creating import edit_service
from quire_front.writing.documents import invalid, now, preset_of, run_job, supplies_for
from quire_front.writing.editing import edit_reply, locate, preview_reply, undo
from quire_front.writing.misread import refuse_flat_rows
from quire_model.errors import Code, QuireError
from quire_model.writing import Action, EditDocument, EditedDocument, Reviser, shortened
from quire_services.projects.categories import preset_for
from quire_services.projects.project import EditRecord

DESCRIPTION = (
    "Edit a .docx in place, or as a copy at `outputPath`, keeping all else; set trackChanges for "
    "edits to review. Give one "
    "`action`, or several in `edits`. append, replace (whole body), insert and replace-section "
    "write Markdown `content` as in create-doc, in the file's own styles. replace-text turns "
    "`find` into `text`; it must match once, or `count` times, or set `all`. insert, "
    "replace-section, delete and comment (`text`) aim at an `anchor` from read-doc (b12, b12-b15) "
    "or a `section` (heading); insert and comment also at `find`. set-cell: a table's `anchor`, "
    "`row`, `column` (from 1), `text`. style applies `stylePreset`. undo takes back the last "
    "edit or overwrite of any file."
)

MAX_EDITS = 500
MAX_LISTED_EDITS = 50
REPLACED_CHARS = 4000  # Of old text in one reply, shared among its edits.
_IN_EDITS = {"action", "addSeparator", *OF_ONE_CHANGE}
_CITING_ACTIONS = {"append", "replace", "insert", "replace-section", "set-cell", "preview"}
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


async def run(call: Call, arguments: EditDocArguments) -> Reply:
    services = call.services
    if arguments.action == "undo":
        return await undo(services, arguments, idle=("addSeparator", "author"))
    changes, warnings = _changes(arguments), list[str]()
    refuse_flat_rows(call.raw_arguments, msgspec.structs.replace(arguments, edits=changes))
    target = await locate(services, arguments)
    _refuse_other_formats(target.path)
    edits = tuple(edit_of(change, target.path.name, warnings) for change in changes)
    actions = {edit.action for edit in edits}
    _check_together(arguments, actions)
    category = arguments.category or (target.entry and target.entry.category)
    name = arguments.style_preset or preset_for(category or "")
    restyles = bool(arguments.style_preset or arguments.style)
    if restyles and actions <= {"replace-text", "delete", "comment"}:
        warnings.append("These edits keep the file's look: stylePreset and style had no effect.")
    cited = await verify_citations(services, arguments.citations)
    job = EditDocument(
        source=b"",
        edits=edits,
        supplies=await supplies_for(services, [edit.body for edit in edits], cited),
        reviser=Reviser(
            author=arguments.author or "Quire", date=now(), track=arguments.track_changes
        ),
        preset=preset_of(name, arguments.style, warnings),
        impose_preset=restyles and "style" not in actions,
        rebuild=arguments.use_legacy,
        registered_title=target.entry.title if target.entry else "",
        registered_description=(target.entry and target.entry.description) or "",
    )

    def record(edited: EditedDocument) -> EditRecord:
        return EditRecord(
            title=target.output.stem if edited.title == "" else edited.title,
            category=arguments.category,
            tags=arguments.tags,
            citations=cited,
            replaces_body="replace" in actions and not arguments.track_changes,
            drops_description=edited.is_description_gone,
            take_reads=True,
        )

    async def run_on(source: bytes) -> EditedDocument:
        return await run_job(services, msgspec.structs.replace(job, source=source), EditedDocument)

    dry_run = arguments.dry_run or arguments.action == "preview" or actions == {"preview"}
    edited, saved = await services.shared(edit_service).edit(
        target, run_on, record, dry_run=dry_run
    )
    warnings += edited.warnings
    if saved is None:
        return preview_reply(target.path, _preview(job, edited, warnings) | _replaced(edited))
    message = " ".join(f"{outcome.description}." for outcome in edited.outcomes)
    action = "edits" if arguments.edits else edits[0].action
    details = _details(job, edited) | _replaced(edited)
    return edit_reply(target.path, saved, action, details, message, warnings)


def _changes(arguments: EditDocArguments) -> list[Change]:
    if len(arguments.edits) > MAX_EDITS:
        raise invalid(f"One call takes {MAX_EDITS} edits at most")
    if arguments.edits and (beside := given_names(arguments) & OF_ONE_CHANGE):
        raise invalid(f"With `edits`, `{min(beside)}` goes inside each edit, not beside them")
    known = arguments.__struct_encode_fields__
    shared = {
        "filePath": arguments.file_path,
        "action": arguments.action,
        "addSeparator": arguments.add_separator,
    }
    changes = []
    for index, edit in enumerate(arguments.edits):
        given = {name: value for name, value in edit.items() if value is not None}
        if name := min(given.keys() - _IN_EDITS, default=None):
            if name in known:
                raise invalid(f"`{name}` goes beside `edits`, not inside")
            raise unknown_argument(name, known, f"edits[{index}].")
        changes.append(parse_arguments(shared | given, Change, f"edits[{index}]."))
    return changes or [arguments]


def _refuse_other_formats(path: Path) -> None:
    if writer := _WRITERS.get(path.suffix.lower()):
        raise QuireError(
            Code.NOT_A_WORD_FILE,
            f"edit-doc changes Word files only. To write {path.name} anew, call {writer} with "
            "preventDuplicates: false and its whole path as outputPath.",
        )


def _check_together(arguments: EditDocArguments, actions: set[Action]) -> None:
    if arguments.track_changes and ("style" in actions or arguments.use_legacy):
        raise invalid("style and useLegacy cannot be tracked. Drop `trackChanges`")
    if arguments.use_legacy and actions - {"append", "replace", "style", "preview"}:
        raise invalid("useLegacy serves only append, replace and style")
    if arguments.citations and not actions & _CITING_ACTIONS:
        raise invalid("These edits write no footnotes, so they do not use `citations`")


def _replaced(edited: EditedDocument) -> dict[str, Any]:
    """Show the text that each edit took out, by the edit's number."""
    found = [
        (n, outcome.replaced) for n, outcome in enumerate(edited.outcomes, 1) if outcome.replaced
    ]
    if not found:
        return {}
    room = REPLACED_CHARS // min(len(found), MAX_LISTED_EDITS)
    listed = [
        {"edit": number, "text": shortened(text, room)} for number, text in found[:MAX_LISTED_EDITS]
    ]
    unlisted = len(found) - len(listed)
    return {"replaced": listed} | ({"replacedNotListed": unlisted} if unlisted else {})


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
