import asyncio
from typing import TYPE_CHECKING, Literal

from quire_front.arguments import required
from quire_front.tool import Alias, Arguments, Call, Reply, Tool, json_success
from quire_model.presets import preset_named

if TYPE_CHECKING:
    from quire_services.projects.dna import DnaStore

Alignment = Literal["left", "center", "right"]

_SHORT_ACTIONS = {"save": "save-memory", "delete": "delete-memory"}


class DnaArguments(Arguments, kw_only=True):
    action: Literal["init", "get", "evolve", "save-memory", "delete-memory", "save", "delete"]
    company_name: str | None = None
    style_preset: str | None = None
    header_text: str | None = None
    header_alignment: Alignment | None = None
    footer_text: str | None = None
    footer_alignment: Alignment | None = None
    apply: bool = False
    threshold: int = 5
    memory: str | None = None
    key: str | None = None


async def run(call: Call, arguments: DnaArguments) -> Reply:
    act = {
        "init": _initialize,
        "get": _get,
        "evolve": _evolve,
        "save-memory": _save_memory,
        "delete-memory": _delete_memory,
    }[_SHORT_ACTIONS.get(arguments.action, arguments.action)]
    return await asyncio.to_thread(act, call.services.project.dna, arguments)


def _initialize(dna: "DnaStore", arguments: DnaArguments) -> Reply:
    asked = arguments.style_preset
    preset = preset_named(asked).name if asked else None
    config = dna.initialize(
        company_name=arguments.company_name,
        preset=preset,
        header_text=arguments.header_text,
        header_alignment=arguments.header_alignment,
        footer_text=arguments.footer_text,
        footer_alignment=arguments.footer_alignment,
    )
    notes = (
        [f'"{asked}" is not a preset, so "{preset}" is used.'] if asked and asked != preset else []
    )
    message = ["The DNA is saved. New documents follow it.", *notes, *dna.load().warnings]
    return json_success(path=str(dna.path), config=config, message=" ".join(message))


def _get(dna: "DnaStore", arguments: DnaArguments) -> Reply:
    overview, applied = dna.overview(), dna.load()
    state = (
        f'The default preset is "{applied.preset}".'
        if applied.present
        else 'This project has no DNA. Create it with action "init".'
    )
    return json_success(overview, message=" ".join([state, *applied.warnings]))


def _evolve(dna: "DnaStore", arguments: DnaArguments) -> Reply:
    evolution = dna.evolve(arguments.threshold, arguments.apply)
    if not evolution.ready:
        message = (
            f"Suggestions need {arguments.threshold} documents, and {evolution.total_docs} have "
            "been created since the project has had DNA."
        )
    elif evolution.applied:
        message = f'{evolution.applied.path} is now "{evolution.applied.new_value}".'
    else:
        message = f"Suggestions: {len(evolution.suggestions or ())}. No default was changed."
    return json_success(evolution, message=message)


def _save_memory(dna: "DnaStore", arguments: DnaArguments) -> Reply:
    memory = required(arguments.memory, "memory", "save-memory")
    key, total = dna.save_memory(memory, (arguments.key or "").strip())
    return json_success(key=key, totalMemories=total, message=f'The memory is saved as "{key}".')


def _delete_memory(dna: "DnaStore", arguments: DnaArguments) -> Reply:
    key = required(arguments.key, "key", "delete-memory")
    found, total = dna.delete_memory(key)
    message = "The memory is deleted." if found else 'No memory has that key: see action "get".'
    return json_success(success=found, key=key, totalMemories=total, message=message)


TOOL = Tool(
    name="dna",
    title="House style and memories",
    description=(
        "The project's house style for new documents. get: show it and the user's saved "
        "preferences. init: set company, preset, header, footer. evolve: suggest defaults from "
        "usage; `apply` takes the first. save-memory: keep a preference (`memory`). "
        "delete-memory: by `key`."
    ),
    arguments=DnaArguments,
    run=run,
    aliases=(
        Alias("init-dna", {"action": "init"}),
        Alias("get-dna", {"action": "get"}),
        Alias("evolve-dna", {"action": "evolve"}),
        Alias("save-memory", {"action": "save-memory"}),
        Alias("delete-memory", {"action": "delete-memory"}),
    ),
    read_only=False,
    destructive=True,
    idempotent=False,
)
