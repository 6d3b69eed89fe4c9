"""Servers for tests: in this process for speed, or over stdio as a desktop client starts them."""

import json
import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import mcp

from quire_front.catalog import QUIRE
from quire_front.server import build_server
from quire_limits.settings import Settings
from quire_services.runtime import running_services

# A busy CI machine must not turn an ordinary page into a timeout.
PATIENT_MS = 60_000


def settings_for(root, **changes):
    """Allow `root`, with a cache of its own beside it."""
    defaults = {
        "allow_roots": (str(root),),
        "cache_dir": f"{root}-cache",
        "page_timeout_ms": PATIENT_MS,
        "slow_page_timeout_ms": 2 * PATIENT_MS,
        "workers": 2,
        "debug": True,
    }
    return Settings(**defaults | changes)


@asynccontextmanager
async def connect(root, edition=QUIRE, **changes):
    """Yield the official client on an in-process server with real workers."""
    async with (
        running_services(settings_for(root, **changes)) as services,
        mcp.Client(build_server(edition, services)) as client,
    ):
        client.services = services
        yield client


def program(name):
    return str(Path(sys.executable).with_name(name))


def environment_for(root, **variables):
    return {
        **os.environ,
        "QUIRE_CACHE_DIR": f"{root}-cache",
        "QUIRE_PAGE_TIMEOUT_MS": str(PATIENT_MS),
        **variables,
    }


def connect_stdio(root, *flags, command="quire-mcp", mode="auto", **variables):
    """Return the official client on a real server process."""
    server = mcp.StdioServerParameters(
        command=program(command),
        args=["--allow-root", str(root), *flags],
        env=environment_for(root, **variables),
        cwd=root,
    )
    return mcp.Client(server, mode=mode)


def text_of(result):
    return "\n".join(block.text for block in result.content if block.type == "text")


def json_of(result):
    return json.loads(text_of(result))
