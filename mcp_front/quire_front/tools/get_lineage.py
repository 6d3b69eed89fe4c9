import asyncio
from typing import Annotated

from msgspec import Meta

from quire_front.tool import Arguments, Call, Reply, Tool, json_success


class GetLineage(Arguments, kw_only=True):
    file_path: str
    depth: Annotated[int, Meta(ge=0)] = 3


async def run(call: Call, arguments: GetLineage) -> Reply:
    from quire_services.projects.lineage import trace

    project = call.services.project

    def traced() -> Reply:
        path = call.services.policy.resolve(arguments.file_path)
        return json_success(trace(project.registry(), path, arguments.depth))

    return await asyncio.to_thread(traced)


TOOL = Tool(
    name="get-lineage",
    title="Trace sources and citations",
    description=(
        "Show a document's sources and citations, and what cites it or was written from it."
    ),
    arguments=GetLineage,
    run=run,
)
