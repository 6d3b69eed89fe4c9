"""The arguments and replies that all create-* tools share."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec

from quire_front.tool import Call, Reply, Tool, json_success, present
from quire_front.tools.shared.editing import OVERWROTE, registry_entry
from quire_model.formats import require_format
from quire_model.requests import CreateOptions

if TYPE_CHECKING:
    from quire_services.bridges.upload import Upload
    from quire_services.editing.creating import Created
    from quire_services.projects.placement import Placement
    from quire_services.projects.project import Saved

PASTED_TEXT_CHARS = 1024  # A body this long in one string was pasted by a person.
_FOR_AGENTS_ONLY = ("enforcement", "styleConfig", "lineage", "memoriesApplied")

creating_tool = partial(Tool, read_only=False, destructive=True, idempotent=False, open_world=True)


def created_reply(
    call: Call,
    arguments: CreateOptions,
    created: "Created[Any]",
    *,
    preview: Mapping[str, Any],
    details: Mapping[str, Any],
    notes: Sequence[str] = (),
) -> Reply:
    """The tool's own keys are `preview` after a dry run, and otherwise `details`.

    `notes` are further lines of an agent's message.
    """
    placement, saved, warnings = created.placement, created.saved, created.warnings
    filing = {
        "category": placement.category,
        "tags": arguments.tags or None,
        "wasCategorized": placement.was_categorized,
    }
    if saved is None:
        return json_success(
            {"dryRun": True, "preview": {"outputPath": str(placement.path), **filing, **preview}},
            {"enforcement": _enforcement(placement), **present(warnings=warnings)},
            message=f"DRY RUN: nothing was written. The file would go to {placement.path}",
        )
    mode, upload = _client_mode(call, arguments), created.upload
    result = {
        "filePath": str(saved.path),
        "clientMode": mode,
        **filing,
        "registryEntry": registry_entry(saved),
        "enforcement": _enforcement(placement) | {"duplicatePrevented": saved.duplicate_prevented},
        **present(overwrote=saved.overwrote),
        **details,
        **present(warnings=warnings),
        **msgspec.to_builtins(upload or {}),
    }
    if mode == "agent":
        return json_success(result, message=_agent_message(saved, upload, notes))
    shown = {key: value for key, value in result.items() if key not in _FOR_AGENTS_ONLY}
    return json_success(shown, message=_short_message(saved, upload))


def _enforcement(placement: "Placement") -> dict[str, Any]:
    return {
        "docsFolderEnforced": placement.docs_folder_enforced,
        "categorized": placement.was_categorized,
        "categoryApplied": placement.category,
    }


def _client_mode(call: Call, arguments: CreateOptions) -> str:
    if arguments.client_hint in ("agent", "interactive"):
        return arguments.client_hint
    paragraphs = call.raw_arguments.get("paragraphs")
    if isinstance(paragraphs, list) and len(paragraphs) == 1:
        paragraphs = paragraphs[0]
    is_pasted = isinstance(paragraphs, str) and len(paragraphs) > PASTED_TEXT_CHARS
    return call.services.settings.client_type or ("interactive" if is_pasted else "agent")


def _agent_message(saved: "Saved", upload: "Upload | None", notes: Sequence[str]) -> str:
    lines = [f"{require_format(saved.path).title.upper()} FILE WRITTEN TO DISK at: {saved.path}"]
    if saved.overwrote:
        lines.append(OVERWROTE)
    if upload:
        lines.append(upload.upload_error or f"Uploaded to {upload.destination}")
    return "\n".join([*lines, *notes])


def _short_message(saved: "Saved", upload: "Upload | None") -> str:
    if upload is None:
        return f"Created: {saved.path}"
    if upload.upload_error:
        cause = upload.upload_error.removeprefix("upload failed: ")
        return f"Created locally at {saved.path}; upload failed: {cause}"
    return f"Created and uploaded: {saved.path} → {upload.destination}"
