"""Linux: one process that forks workers, in milliseconds, and has never seen a document."""

import asyncio
import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from quire_limits.pool.frames import BrokenWorker, read_hello

assert sys.platform == "linux"

from quire_limits.parent_process import ParentProcess  # noqa: E402

_EXIT_WAIT_SECONDS = 5


class ForkParent:
    """Keeps a parent running, and has it fork."""

    def __init__(
        self, command: Sequence[str], show_stderr: bool, started: ParentProcess | None = None
    ) -> None:
        self._command = command
        self._show_stderr = show_stderr
        self._parent = started
        self._tokens = count()

    def preload(self, name: str) -> None:
        self._running().preload(name)

    async def launch(self) -> "ForkedProcess":
        asked = self._running()
        try:
            return await self._fork(asked)
        except BrokenWorker:
            # The parent was killed, perhaps too recently for that to have shown.
            if self._parent is asked:  # Another launch may have replaced it by now.
                await self.close()
            return await self._fork(self._running())

    async def close(self) -> None:
        parent, self._parent = self._parent, None
        if parent:
            parent.hang_up()
            try:
                await asyncio.to_thread(parent.process.wait, _EXIT_WAIT_SECONDS)
            except subprocess.TimeoutExpired:
                parent.process.kill()
                parent.process.wait()

    async def _fork(self, parent: ParentProcess) -> "ForkedProcess":
        token = next(self._tokens)
        ours, theirs = socket.socketpair()
        with theirs:
            parent.request(f"fork {token}", [theirs.fileno()])
        process = None
        try:
            process = ForkedProcess(parent, token, *await asyncio.open_connection(sock=ours))
            process.pid = await read_hello(process.reader)
        except BaseException:
            parent.request(f"kill {token}")
            (process.writer if process else ours).close()
            raise
        return process

    def _running(self) -> ParentProcess:
        if self._parent is None or self._parent.process.poll() is not None:
            if self._parent:
                self._parent.hang_up()
            self._parent = ParentProcess(self._command, self._show_stderr)
        return self._parent


@dataclass
class ForkedProcess:
    parent: ParentProcess
    token: int
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    pid: int = 0  # Until it says HELLO.

    async def exit_code(self) -> int:
        # The parent reaps only when told to, so the status is still there, as the last field.
        try:
            status = await asyncio.to_thread(Path(f"/proc/{self.pid}/stat").read_bytes)
            return os.waitstatus_to_exitcode(int(status.split()[-1]))
        except (OSError, ValueError):
            return 0

    def signal_kill(self) -> None:
        self.parent.request(f"kill {self.token}")

    async def kill(self) -> None:
        self.signal_kill()
        try:
            with suppress(OSError):  # Which includes TimeoutError.
                async with asyncio.timeout(_EXIT_WAIT_SECONDS):
                    while await self.reader.read(2**16):
                        pass
        finally:
            self.writer.transport.abort()
