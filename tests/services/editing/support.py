from pathlib import Path

from tests.support.servers import json_of

SHEETS = [{"name": "Stock", "data": [["Item", "Units", "Double"], ["Bolts", 4, {"f": "B2*2"}]]}]


async def call(client, tool, **arguments):
    return json_of(await client.call_tool(tool, arguments))


async def created(client, tool, title, **arguments):
    reply = await call(client, tool, title=title, **arguments)
    assert reply["success"], reply
    return Path(reply["filePath"])


def edit(client, path, action, **arguments):
    tool = "edit-excel" if path.suffix == ".xlsx" else "edit-doc"
    return call(client, tool, filePath=str(path), action=action, **arguments)


def files(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
