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
from quire_limits.worker_environment import worker_environment

assert sys.platform == "linux"

_EXIT_WAIT_SECONDS = 5


class ForkParent:
    """Sends one-line requests to the fork parent, which never answers and so is never awaited."""

    def __init__(self, command: Sequence[str], show_stderr: bool) -> None:
        self._command = command
        self._show_stderr = show_stderr
        self._parent: subprocess.Popen[bytes] | None = None
        self._control: socket.socket | None = None
        self._preloaded: set[str] = set()
        self._tokens = count()

    def preload(self, name: str) -> None:
        if name not in self._preloaded:
            self._ensure_parent()
            self._preloaded.add(name)
            self.request(f"preload {name}")

    async def launch(self) -> "ForkedProcess":
        self._ensure_parent()
        asked = self._parent
        try:
            return await self._fork()
        except BrokenWorker:
            # The parent was killed, perhaps too recently for that to have shown.
            if self._parent is asked:  # Another launch may have replaced it by now.
                await self.close()
            self._ensure_parent()
            return await self._fork()

    async def close(self) -> None:
        control, parent, self._control, self._parent = self._control, self._parent, None, None
        if control and parent:
            control.close()  # On this the parent kills its workers and exits.
            try:
                await asyncio.to_thread(parent.wait, _EXIT_WAIT_SECONDS)
            except subprocess.TimeoutExpired:
                parent.kill()
                parent.wait()

    def request(self, line: str, descriptors: Sequence[int] = ()) -> None:
        # A dead parent shows as a worker that never says HELLO, and its workers die with it.
        with suppress(OSError):
            if self._control:
                socket.send_fds(self._control, [line.encode()], descriptors)

    async def _fork(self) -> "ForkedProcess":
        token = next(self._tokens)
        ours, theirs = socket.socketpair()
        with theirs:
            self.request(f"fork {token}", [theirs.fileno()])
        process = None
        try:
            process = ForkedProcess(self, token, *await asyncio.open_connection(sock=ours))
            process.pid = await read_hello(process.reader)
        except BaseException:
            self.request(f"kill {token}")
            (process.writer if process else ours).close()
            raise
        return process

    def _ensure_parent(self) -> None:
        if self._parent and self._parent.poll() is None:
            return
        if self._control:
            self._control.close()
        self._preloaded.clear()
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._control.setblocking(False)
        with theirs:
            self._parent = subprocess.Popen(
                [*self._command, "--fork-parent"],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=None if self._show_stderr else subprocess.DEVNULL,
                env=worker_environment(),
                cwd="/",
                start_new_session=True,
            )


@dataclass
class ForkedProcess:
    parent: ForkParent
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
