import asyncio
from typing import Annotated

from msgspec import Meta

from quire_front.tool import Alias, Arguments, Call, Reply, Tool, json_reply


class ListDocuments(Arguments, kw_only=True):
    category: str | None = None
    tags: Annotated[tuple[str, ...], Meta(description="Any of")] = ()
    title: Annotated[str | None, Meta(description="Substring")] = None
    limit: Annotated[Annotated[int, Meta(ge=1)] | None, Meta(description="Last N only")] = None


async def run(call: Call, arguments: ListDocuments) -> Reply:
    project = call.services.project

    def listing() -> Reply:
        found = project.registry().search(arguments.category, arguments.tags, arguments.title)
        return json_reply(found[-arguments.limit :] if arguments.limit else found)

    return await asyncio.to_thread(listing)


TOOL = Tool(
    name="list-documents",
    title="List the project's documents",
    description=(
        "List the documents that the create and edit tools registered, oldest first; not a "
        "folder's other files. All filters must hold."
    ),
    arguments=ListDocuments,
    run=run,
    aliases=(Alias("search-registry"),),
)
