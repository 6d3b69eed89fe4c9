import asyncio
from typing import Literal

from quire_front.projects import project_of
from quire_front.projects.replies import reply, required
from quire_front.tool import Alias, Arguments, Call, Reply, Tool, json_failure
from quire_services.deadlines import in_time


class BlueprintArguments(Arguments, kw_only=True):
    action: Literal["learn", "list", "delete"]
    file_path: str | None = None
    name: str | None = None
    description: str | None = None


async def run(call: Call, arguments: BlueprintArguments) -> Reply:
    store = project_of(call.services).blueprints
    if arguments.action == "list":
        found = await asyncio.to_thread(store.summaries)
        return reply(count=len(found), blueprints=found, message=f"Blueprints: {len(found)}.")
    name = required(arguments.name, "name", arguments.action)
    if arguments.action == "learn":
        file_path = required(arguments.file_path, "filePath", "learn")
        return await in_time(
            call.services, _learn(call, file_path, name, arguments.description), call.progress
        )
    if await asyncio.to_thread(store.delete, name):
        return reply(message=f'The blueprint "{name}" is deleted.')
    return reply(success=False, message=f'No blueprint is named "{name}": see action "list".')


async def _learn(call: Call, file_path: str, name: str, description: str | None) -> Reply:
    from quire_front.projects.contents import entries_of
    from quire_services.projects.blueprints import learn

    source = await call.services.library.locate(file_path)
    entries, _ = await entries_of(call.services, source)
    structure = await asyncio.to_thread(learn, entries)
    store = project_of(call.services).blueprints
    stored = await asyncio.to_thread(store.save, name, structure, str(source.path), description)
    message = f'Sections: {len(structure.sections)}. Pass blueprint "{name}" to create-doc.'
    return reply(name=name, blueprint=stored, message=message)


TOOL = Tool(
    name="blueprint",
    title="Required document structures",
    description=(
        "Heading structures that create-doc's `blueprint` makes a document follow. learn: store "
        "the headings of `filePath` (any format) as `name`. list: show all. delete: by `name`."
    ),
    arguments=BlueprintArguments,
    run=run,
    failure=json_failure,
    aliases=(
        Alias("learn-blueprint", {"action": "learn"}),
        Alias("list-blueprints", {"action": "list"}),
    ),
    read_only=False,
    destructive=True,
)
