"""Four real servers in one project folder."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from tests.services.projects.support import REGISTRY, call, read
from tests.support.servers import connect_stdio, json_of

pytestmark = pytest.mark.anyio


async def test_four_servers_leave_every_document_and_one_of_a_shared_title(root):
    async def write_notes(number, client):
        for note in range(25):
            await call(client, "create-markdown", title=f"Note {number}.{note}", content="Text.")

    servers = [connect_stdio(root, "--tools", "authoring") for _ in range(4)]
    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(server) for server in servers]
        await asyncio.gather(*(write_notes(*pair) for pair in enumerate(clients)))
        listed = await call(clients[0], "list-documents")
        shared = {"title": "Shared Plan", "content": "Text."}
        rivals = await asyncio.gather(*(c.call_tool("create-doc", shared) for c in clients * 2))

    assert len(listed) == 100
    assert {entry["filePath"] for entry in listed} == set(map(str, root.rglob("*.md")))
    assert (
        sorted(json_of(result).get("duplicate", False) for result in rivals) == [False] + [True] * 7
    )
    assert len(list(root.rglob("*.docx"))) == 1 and len(read(root, REGISTRY)["documents"]) == 101
