"""The official TypeScript client and the Inspector. `npm ci` in this folder installs them."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from mcp_types import CallToolResult
from mcp_types.version import LATEST_PROTOCOL_VERSION, OLDEST_SUPPORTED_VERSION

from tests.front.clients.tour import CITED, TOUR, furnish, take_tour
from tests.support.servers import environment_for, program

HERE = Path(__file__).parent
INSPECTOR = HERE / "node_modules" / "@modelcontextprotocol" / "inspector-cli" / "build"
NODE = shutil.which("node")

pytestmark = pytest.mark.skipif(
    not (NODE and INSPECTOR.exists()), reason="needs Node.js, and `npm ci` in tests/clients"
)


class Relay:
    def __init__(self, process):
        self._process = process

    def receive(self):
        return json.loads(self._process.stdout.readline())

    async def call_tool(self, name, arguments):
        self._process.stdin.write(json.dumps({"name": name, "arguments": arguments}) + "\n")
        self._process.stdin.flush()
        return CallToolResult.model_validate(self.receive())


def server_on(root):
    return [program("quire-mcp"), "--allow-root", str(furnish(root)), "--effort", "fast"]


def relay_process(root, version, mode):
    return subprocess.Popen(
        [NODE, HERE / "relay.js", version, mode, *server_on(root)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        env=environment_for(root),
    )


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("version", "mode"), [(OLDEST_SUPPORTED_VERSION, "legacy"), (LATEST_PROTOCOL_VERSION, "pin")]
)
async def test_every_tool_works_with_the_typescript_client(tmp_path, version, mode):
    with relay_process(tmp_path, version, mode) as process:
        relay = Relay(process)
        assert relay.receive() == {"version": version, "names": [stop.tool for stop in TOUR]}
        await take_tour(relay)
        refused = await relay.call_tool("pdf_open", {"source": "gone.pdf"})

    assert refused.structured_content["data"]["error"]["code"] == "source_not_found"
    assert process.returncode == 0


def inspect(root, *words):
    printed = subprocess.check_output(
        [NODE, "cli.js", "--cli", *server_on(root), *words],
        cwd=INSPECTOR,  # It looks for its own package.json from the working folder.
        env=environment_for(root),
    )
    return json.loads(printed)


def test_the_inspector_calls_a_tool(tmp_path):
    call = ("--tool-name", "verify-quotes", "--tool-arg", f"quotes={json.dumps([CITED])}")

    result = inspect(tmp_path, "--method", "tools/call", *call)

    assert result["content"][0]["text"].startswith("exact")


def test_the_inspector_lists_every_tool(tmp_path):
    listed = inspect(tmp_path, "--method", "tools/list")["tools"]

    assert [tool["name"] for tool in listed] == [stop.tool for stop in TOUR]
