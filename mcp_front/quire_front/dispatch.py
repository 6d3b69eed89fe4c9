"""One tool call, from its name to its reply. Every failure becomes a reply."""

import asyncio

from quire_front.arguments import parse_arguments
from quire_front.catalog import Catalog, writes
from quire_front.tool import Call, Reply
from quire_services.failures import as_quire_error


async def call_tool(catalog: Catalog, call: Call) -> Reply:
    found = await asyncio.to_thread(catalog.find, call.name)  # It may have modules to import.
    if found is None:
        return Reply(f"Unknown tool: {call.name}", is_error=True)
    tool, alias = found
    given = call.raw_arguments
    defaults = {key: value for key, value in alias.defaults.items() if given.get(key) in (None, "")}
    given = call.raw_arguments = {**given, **defaults, **alias.forced}
    within = "" if writes(tool) else None  # A misspelled argument could change what is written.
    try:
        parsed = await asyncio.to_thread(parse_arguments, given, tool.arguments, within)
        call.timing.end_phase("request_receipt")
        return await tool.run(call, parsed)
    except Exception as error:
        return tool.failure(call, as_quire_error(error))
