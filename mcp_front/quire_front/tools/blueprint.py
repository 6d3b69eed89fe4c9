import asyncio
from typing import Literal

from quire_front.arguments import required
from quire_front.tool import Alias, Arguments, Call, Reply, Tool, json_success
from quire_services.deadlines import in_time


class BlueprintArguments(Arguments, kw_only=True):
    action: Literal["learn", "list", "delete"]
    file_path: str | None = None
    name: str | None = None
    description: str | None = None


async def run(call: Call, arguments: BlueprintArguments) -> Reply:
    store = call.services.project.blueprints
    if arguments.action == "list":
        found = await asyncio.to_thread(store.summaries)
        return json_success(
            count=len(found), blueprints=found, message=f"Blueprints: {len(found)}."
        )
    name = required(arguments.name, "name", arguments.action)
    if arguments.action == "learn":
        file_path = required(arguments.file_path, "filePath", "learn")
        return await _learn(call, file_path, name, arguments.description)
    if await asyncio.to_thread(store.delete, name):
        return json_success(message=f'The blueprint "{name}" is deleted.')
    return json_success(
        success=False, message=f'No blueprint is named "{name}": see action "list".'
    )


async def _learn(call: Call, file_path: str, name: str, description: str | None) -> Reply:
    from quire_services.projects.contents import learn_blueprint

    work = learn_blueprint(call.services, file_path, name, description)
    stored = await in_time(call.services, work, call.progress)
    message = f'Sections: {len(stored["sections"])}. Pass blueprint "{name}" to create-doc.'
    return json_success(name=name, blueprint=stored, message=message)


TOOL = Tool(
    name="blueprint",
    title="Required document structures",
    description=(
        "Heading structures that create-doc's `blueprint` makes a document follow. learn: store "
        "the headings of `filePath` (any format) as `name`. list: show all. delete: by `name`."
    ),
    arguments=BlueprintArguments,
    run=run,
    aliases=(
        Alias("learn-blueprint", {"action": "learn"}),
        Alias("list-blueprints", {"action": "list"}),
    ),
    read_only=False,
    destructive=True,
)
