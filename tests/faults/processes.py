"""Servers as processes of their own, and waiting on events."""

import time
from contextlib import suppress

import psutil

from benchmarks.stdio_client import Server
from tests.support.driver import HANG_SECONDS
from tests.support.servers import environment_for, program


def server_process(root, **variables):
    """Start a server whose temporary folder is `tmp`, beside `root`."""
    temporary = root.with_name("tmp")
    temporary.mkdir(exist_ok=True)
    variables |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary))
    command = [program("quire-mcp"), "--allow-root", root, "--workers", 2, "--effort", "fast"]
    return Server(command, environment_for(root, **variables))


def wait_until(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.005)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def leftovers(folder):
    """Return the scratch folders, half-written files and half-deleted generations below it."""
    patterns = ("quire-scratch-*", ".quire-*", "trash/*")
    return [path for pattern in patterns for path in folder.rglob(pattern)]
