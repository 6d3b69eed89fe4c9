"""The arguments and replies that all edit-* tools share."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from quire_front.arguments import given_names, refuse_unused
from quire_front.tool import Arguments, Reply, json_reply
from quire_front.writing.creating import OVERWROTE, edit_service, registry_entry
from quire_services.editing.service import EditTarget
from quire_services.projects.project import Saved
from quire_services.runtime import Services


class EditArguments(Arguments, kw_only=True):
    file_path: str
    output_path: str | None = None
    prevent_duplicates: bool = True
    dry_run: bool = False
    category: str | None = None
    tags: list[str] | None = None
    doc_type: str | None = None


async def locate(services: Services, arguments: EditArguments) -> EditTarget:
    return await services.shared(edit_service).locate(
        arguments.file_path, arguments.output_path, may_overwrite=not arguments.prevent_duplicates
    )


async def undo(services: Services, arguments: EditArguments, idle: Collection[str] = ()) -> Reply:
    """`idle` are the tool's own arguments that may come with any action."""
    refuse_unused(
        given_names(arguments) - {"action", "docType", *idle}, ("filePath", "dryRun"), "undo"
    )
    path = (await locate(services, arguments)).path
    saved = await services.shared(edit_service).undo(path, dry_run=arguments.dry_run)
    if saved is None:
        impact = "The last change that Quire made would be taken back"
        return preview_reply(path, {"changes": [{"type": "undo"}], "impact": impact})
    message = f"Restored {path} as it was before the last change that Quire made to it."
    return edit_reply(path, saved, "undo", {}, message)


def edit_reply(
    original: Path,
    saved: Saved,
    action: str,
    details: Mapping[str, Any],
    message: str,
    warnings: Sequence[str] = (),
) -> Reply:
    if saved.path != original:
        details = {"originalPath": str(original), **details}
        message += f" Saved as {saved.path}; the original is unchanged."
    return json_reply(
        {
            "success": True,
            "filePath": str(saved.path),
            "action": action,
            "registryEntry": registry_entry(saved),
            **details,
            **({"warnings": list(warnings)} if warnings else {}),
            "message": f"{message} {OVERWROTE}" if saved.overwrote else message,
        }
    )


def preview_reply(path: Path, details: Mapping[str, Any]) -> Reply:
    """`details` are the tool's own keys of `preview`."""
    common = {"filePath": str(path), "action": "preview"}
    message = f"Preview only: {path} was not changed."
    return json_reply(
        {"success": True, **common, "preview": common | dict(details), "message": message}
    )
