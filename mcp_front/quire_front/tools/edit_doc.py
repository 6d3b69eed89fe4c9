"""The edit-doc tool."""

from typing import Annotated, Any

from msgspec import Meta

from quire_front.arguments import given_names, parse_arguments, unknown_argument
from quire_front.tool import Call, Reply, present
from quire_front.tools.shared.changes import OF_ONE_CHANGE, Change, anchor_path, edit_of
from quire_front.tools.shared.editing import edit_reply, editing_tool, preview_reply, undo
from quire_model.errors import invalid_arguments
from quire_model.writing import EditDocument, EditedDocument, shortened

DESCRIPTION = (
    "Edit a .docx in place, or as a copy at `outputPath`; set trackChanges for edits to review. "
    "Give one `action`, or several in `edits`. append, replace (whole body), insert and "
    "replace-section write Markdown `content` in the file's own styles. replace-text turns `find` "
    "into `text`; it must match once, or `count` times, or set `all`. Aim with an `anchor` from "
    "read-doc (b12, b12-b15) or a `section`; insert and comment (`text`) also at `find`. In a "
    "table: set-cell (`row`, `column`, `text`), insert (`row`, `cells`), delete (`row`). "
    "accept/reject tracked changes by `ids`, `author`, target or `all`. comment with `replyTo` "
    "answers, `resolve` closes. fill sets form `fields` and {{placeholders}}. compare writes to "
    "`outputPath` a redline against `otherPath`. undo takes back any file's last change."
)

MAX_EDITS = 500
MAX_LISTED_EDITS = 50
REPLACED_CHARS = 4000  # Of old text in one reply, shared among its edits.
_IN_EDITS = {"action", "addSeparator", *OF_ONE_CHANGE}


class EditDocArguments(Change, kw_only=True):
    edits: Annotated[
        list[dict[str, Any]],
        Meta(description="Several actions with their arguments; all are made or none"),
    ] = []  # noqa: RUF012 (msgspec copies the default)


async def run(call: Call, arguments: EditDocArguments) -> Reply:
    from quire_services.editing.changing import edit_document

    if arguments.action == "undo":
        return await undo(call, arguments, idle=("addSeparator", "author"))
    changes, warnings = _changes(arguments), list[str]()
    edits = tuple(edit_of(change, warnings) for change in changes)
    paths = set(filter(None, map(anchor_path, changes)))
    arguments.dry_run |= arguments.action == "preview"
    job, edited = await edit_document(call.services, arguments, edits, paths, arguments.other_path)
    result, warnings = edited.result, warnings + edited.warnings
    if edited.saved is None:
        return preview_reply(edited.path, _preview(job, result, warnings) | _replaced(result))
    message = " ".join(f"{outcome.description}." for outcome in result.outcomes)
    action = "edits" if arguments.edits else edits[0].action
    details = _details(job, result) | _replaced(result)
    return edit_reply(edited.path, edited.saved, action, details, message, warnings)


def _changes(arguments: EditDocArguments) -> list[Change]:
    if len(arguments.edits) > MAX_EDITS:
        raise invalid_arguments(f"One call takes {MAX_EDITS} edits at most")
    if arguments.edits and (beside := given_names(arguments) & OF_ONE_CHANGE):
        raise invalid_arguments(
            f"With `edits`, `{min(beside)}` goes inside each edit, not beside them"
        )
    known = arguments.__struct_encode_fields__
    shared = {
        "filePath": arguments.file_path,
        "action": arguments.action,
        "addSeparator": arguments.add_separator,
    }
    changes = []
    for index, edit in enumerate(arguments.edits):
        given = {name: value for name, value in edit.items() if value is not None}
        settles = given.get("action", arguments.action) in ("accept", "reject")
        if name := min(given.keys() - _IN_EDITS - {"author" * settles}, default=None):
            if name in known:
                raise invalid_arguments(f"`{name}` goes beside `edits`, not inside")
            raise unknown_argument(name, known, f"edits[{index}].")
        changes.append(parse_arguments(shared | given, Change, f"edits[{index}]."))
    return changes or [arguments]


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
    return present(replaced=listed, replacedNotListed=len(found) - len(listed))


def _details(job: EditDocument, edited: EditedDocument) -> dict[str, Any]:
    details = present(legacyMode=job.rebuild, trackChanges=job.reviser.track)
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
        case "replace-text" | "comment" | "accept" | "reject" | "fill" | "compare":
            details["matches"] = outcome.matches
    return details


def _preview(job: EditDocument, edited: EditedDocument, warnings: list[str]) -> dict[str, Any]:
    existing = {
        "type": "existing-structure",
        "description": "The document as it is now",
        "current": edited.before,
    }
    planned = [
        {"type": edit.action, "description": outcome.description}
        for edit, outcome in zip(job.edits, edited.outcomes, strict=False)
        if edit.action != "preview"
    ]
    impact = f"{len(planned)} edit(s) would be made" if planned else "none"
    return {"changes": [existing, *planned], "impact": impact, "warnings": warnings}


TOOL = editing_tool(
    name="edit-doc",
    title="Edit a Word document",
    description=DESCRIPTION,
    arguments=EditDocArguments,
    run=run,
)
