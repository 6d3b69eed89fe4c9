"""Calls that are cancelled or overlap, and a server that is stopped in the middle of one."""

import asyncio
import json
import signal
import subprocess
import sys

import psutil
import pytest

from quire_front.pdf.base import ref_of as parsed_ref
from quire_front.pdf.handles import Handles
from tests.faults.logbook import logbook
from tests.faults.processes import is_alive, wait_until
from tests.front.pdf.driver import ok, ref_of
from tests.hostile.files import endless_page
from tests.support.driver import HANG_SECONDS
from tests.support.servers import connect, environment_for, program

pytestmark = pytest.mark.anyio

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


@pytest.fixture
def root(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "log.pdf").write_bytes(logbook("Tern", 8))
    return tmp_path / "docs"


async def until(condition):
    await asyncio.to_thread(wait_until, condition)


async def test_a_close_that_is_cancelled_while_it_waits_still_cleans_up(root):
    async with connect(root, effort="fast", cache_mode="ephemeral") as client:
        ref = ref_of(await ok(client, "pdf_open", source="log.pdf"))
        handles, library = client.services.shared(Handles), client.services.library
        generation = parsed_ref(*ref.values())

        async with handles.use(generation):  # A running call.
            closing = asyncio.create_task(client.call_tool("pdf_close", ref))
            await until(lambda: not handles.open)
            closing.cancel()
            await asyncio.wait([closing])
            await client.list_tools()  # By now the server has heard of the cancellation.

        await until(lambda: not library.store.holds(generation))
        assert library.user_count(generation) == 0


async def test_each_open_that_does_not_wait_has_its_pages_extracted(root, monkeypatch):
    async with connect(root, effort="fast") as client:
        ref = ref_of(await ok(client, "pdf_open", source="log.pdf", pages=[{"end": 1}]))
        may_work, stream = asyncio.Event(), client.services.pool.stream

        async def held_back(*arguments, **options):
            await may_work.wait()
            await stream(*arguments, **options)

        monkeypatch.setattr(client.services.pool, "stream", held_back)
        for interval in ({"end": 4}, {"start": 5}):
            await ok(client, "pdf_open", source="log.pdf", pages=[interval], waitMs=0)
        may_work.set()

        async with client.services.library.reopen(parsed_ref(*ref.values())) as document:
            await until(lambda: len(document.extracted) == 8)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize(
    ("how", "status"), [("stdin", 0), ("stdout", 130), ("SIGINT", 130), ("SIGTERM", 143)]
)
def test_a_server_stopped_in_mid_call_leaves_no_file_and_no_process(root, tmp_path, how, status):
    (root / "endless.pdf").write_bytes(endless_page())
    temporary = tmp_path / "tmp"
    temporary.mkdir()
    with subprocess.Popen(
        [program("quire-mcp"), "--allow-root", root, "--cache-mode", "ephemeral"],
        env=environment_for(root, TMPDIR=str(temporary)),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:

        def send(method, params, **identity):
            message = {"jsonrpc": "2.0", "method": method, "params": params, **identity}
            server.stdin.write(json.dumps(message).encode() + b"\n")

        send("initialize", HELLO, id=1)
        server.stdout.readline()
        send("notifications/initialized", {})
        send("tools/call", {"name": "pdf_open", "arguments": {"source": "endless.pdf"}}, id=2)
        wait_until(lambda: any(temporary.rglob("original")))
        family = psutil.Process(server.pid).children(recursive=True)
        if how == "stdin":
            server.stdin.close()
        elif how == "stdout":
            server.stdout.close()
            send("ping", {}, id=3)
        else:
            server.send_signal(getattr(signal, how))

        assert (server.wait(HANG_SECONDS), server.stderr.read()) == (status, b"")
    assert family and not any(map(is_alive, family))
    assert list(temporary.iterdir()) == []
