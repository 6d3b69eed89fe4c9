"""The official Python client on a real server process. It checks output schemas itself."""

import mcp
import pytest
from mcp.client import session
from mcp_types.version import LATEST_PROTOCOL_VERSION, OLDEST_SUPPORTED_VERSION

from quire_front.catalog import GROUPS
from tests.front.clients.tour import REPORT, TOUR, furnish, take_tour
from tests.support.servers import connect, connect_stdio, environment_for, program, text_of

pytestmark = pytest.mark.anyio

READING, PDF, AUTHORING = map(list, GROUPS.values())
HARMLESS = ["detect-format", "list-documents", "list-templates", "drift-monitor", "get-lineage"]


async def names_of(client):
    return [tool.name for tool in (await client.list_tools()).tools]


@pytest.mark.parametrize(
    ("version", "mode", "render_blocks"),
    [
        (OLDEST_SUPPORTED_VERSION, "legacy", ["text"]),  # It has no resource links.
        (LATEST_PROTOCOL_VERSION, "auto", ["text", "resource_link"]),
    ],
)
async def test_every_tool_works(tmp_path, monkeypatch, version, mode, render_blocks):
    # The client has no option for the version that its handshake offers.
    monkeypatch.setattr(session, "LATEST_HANDSHAKE_VERSION", OLDEST_SUPPORTED_VERSION)

    async with connect_stdio(furnish(tmp_path), "--effort", "fast", mode=mode) as client:
        assert (client.protocol_version, client.server_info.name) == (version, "quire-mcp")
        assert await names_of(client) == [stop.tool for stop in TOUR]
        render = (await take_tour(client))["pdf_render_page"]
        picture = await client.read_resource(render.structured_content["data"]["uri"])
        with pytest.raises(mcp.MCPError) as missing:
            await client.read_resource(
                f"pdf-decompiler://document/doc_{'0' * 64}/{'0' * 64}/canonical/1"
            )

    assert [block.type for block in render.content] == render_blocks
    assert picture.contents[0].mime_type == "image/png"
    assert missing.value.error.code == (-32002 if mode == "legacy" else -32602)


async def test_pdf_decompiler_keeps_its_name_tools_and_variables(tmp_path):
    variables = {"PDF_DECOMPILER_MAX_PAGES": "1"}
    async with connect_stdio(
        furnish(tmp_path), command="pdf-decompiler-mcp", **variables
    ) as client:
        assert (client.server_info.name, await names_of(client)) == ("pdf-decompiler-mcp", PDF)
        assert "search-docs" not in client.instructions
        assert "PDF_PAGE_LIMIT" in text_of(await client.call_tool("pdf_open", {"source": REPORT}))
        assert text_of(await client.call_tool("read-doc")) == "Unknown tool: read-doc"


async def test_doc_processor_needs_no_flag(tmp_path):
    server = mcp.StdioServerParameters(
        command=program("mcp-doc-processor"), env=environment_for(tmp_path), cwd=tmp_path
    )
    async with mcp.Client(server, mode="legacy") as client:
        assert client.server_info.name == "mcp-doc-processor"
        assert await names_of(client) == ["read-doc", *(it for it in AUTHORING if it != "edit-pdf")]
        assert client.server_capabilities.resources is None
        await client.call_tool("init-dna", {"companyName": "Northwind"})

    assert (tmp_path / ".document-dna.json").exists()


async def test_flags_narrow_the_list(tmp_path):
    async with connect_stdio(tmp_path, "--tools", "authoring,reading", "--read-only") as client:
        assert await names_of(client) == READING + HARMLESS


@pytest.mark.parametrize("group", GROUPS)
async def test_a_group_is_offered_alone(tmp_path, group):
    others = [stop.tool for stop in TOUR if stop.tool not in GROUPS[group]]
    async with connect(tmp_path, tools=group) as client:
        assert await names_of(client) == list(GROUPS[group])
        for name in others:
            assert text_of(await client.call_tool(name)) == f"Unknown tool: {name}"


async def test_a_read_only_server_writes_nothing_by_any_name(tmp_path):
    async with connect(furnish(tmp_path), read_only=True, effort="fast") as client:
        offered = await names_of(client)
        for tool, arguments, _ in [*TOUR, ("init-dna", {}, ""), ("watch-document", {}, "")]:
            refused = text_of(await client.call_tool(tool, arguments)).startswith("Unknown tool")
            assert refused is (tool not in offered)

    assert offered == READING + PDF + HARMLESS
    assert [path.name for path in tmp_path.iterdir()] == [REPORT]
