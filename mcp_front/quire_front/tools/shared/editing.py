"""The arguments and replies that all edit-* tools share."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quire_front.arguments import given_names, refuse_unused
from quire_front.tool import Call, Reply, Tool, json_success, present
from quire_model.requests import FileOptions

if TYPE_CHECKING:
    from quire_services.projects.project import Saved

OVERWROTE = 'It replaced the file of that name, which edit-doc with action "undo" brings back.'

editing_tool = partial(Tool, read_only=False, destructive=True, idempotent=False)


async def undo(call: Call, arguments: FileOptions, idle: Collection[str] = ()) -> Reply:
    """`idle` are the tool's own arguments that may come with any action."""
    from quire_services.editing.service import EditService

    refuse_unused(
        given_names(arguments) - {"action", "docType", *idle}, ("filePath", "dryRun"), "undo"
    )
    path, saved = await call.services.shared(EditService).undo(arguments)
    if saved is None:
        impact = "The last change that Quire made would be taken back"
        return preview_reply(path, {"changes": [{"type": "undo"}], "impact": impact})
    message = f"Restored {path} as it was before the last change that Quire made to it."
    return edit_reply(path, saved, "undo", {}, message)


def edit_reply(
    original: Path,
    saved: "Saved",
    action: str,
    details: Mapping[str, Any],
    message: str,
    warnings: Sequence[str] = (),
) -> Reply:
    if saved.path != original:
        details = {"originalPath": str(original), **details}
        message += f" Saved as {saved.path}; the original is unchanged."
    return json_success(
        {"filePath": str(saved.path), "action": action, "registryEntry": registry_entry(saved)},
        {**details, **present(warnings=warnings)},
        message=f"{message} {OVERWROTE}" if saved.overwrote else message,
    )


def preview_reply(path: Path, details: Mapping[str, Any]) -> Reply:
    """`details` are the tool's own keys of `preview`."""
    common = {"filePath": str(path), "action": "preview"}
    message = f"Preview only: {path} was not changed."
    return json_success(common, preview={**common, **details}, message=message)


def registry_entry(saved: "Saved") -> dict[str, str | None]:
    return {"id": saved.entry.id, "category": saved.entry.category}
