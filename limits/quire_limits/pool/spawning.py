"""Windows and macOS: workers are spawned ahead of need, and their memory is monitored."""

import asyncio
import os
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

from quire_limits.pool.frames import read_hello
from quire_limits.worker_environment import worker_environment
from quire_model.jobs import Engine

_SPARE_COUNT = 2  # One for each of the first two lanes of the next document.
_EXIT_WAIT_SECONDS = 1


class SpawnLauncher:
    kernel_limits_memory = False
    shares_workers = True

    def __init__(self, command: Sequence[str], show_stderr: bool, memory_bytes: int) -> None:
        self._command = command
        self._show_stderr = show_stderr
        self._memory_bytes = memory_bytes
        self._spares: deque[asyncio.Task[SpawnedProcess]] = deque()
        self._spare_count = _SPARE_COUNT
        self._preloads: list[str] = []

    def preload(self, handler: str) -> None:
        if handler not in self._preloads:
            self._preloads.append(handler)
        self._top_up()

    def preload_engine(self, engine: Engine, handler: str) -> None:
        """With no memory to share, an engine would cost every worker its size."""

    async def launch(self, handler: str, *, lasting: bool) -> "SpawnedProcess":
        # One that lasts will serve the next documents too, so fewer need stand ready.
        self._spare_count = 1 if lasting else _SPARE_COUNT
        while True:
            self._top_up()
            spare = self._spares.popleft()
            self._top_up()
            process = await spare
            if process.is_alive:
                return process
            await process.kill()

    async def close(self) -> None:
        spares, self._spares = self._spares, deque()
        for spare in spares:
            spare.cancel()
        for process in await asyncio.gather(*spares, return_exceptions=True):
            if isinstance(process, SpawnedProcess):
                await process.kill()

    def _top_up(self) -> None:
        while len(self._spares) < self._spare_count:
            self._spares.append(asyncio.create_task(self._spawn()))

    async def _spawn(self) -> "SpawnedProcess":
        child = await asyncio.create_subprocess_exec(
            *self._command,
            *self._preloads,
            # Its own pipe: a worker that shared the client's stdin could swallow a request.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if self._show_stderr else subprocess.DEVNULL,
            env=worker_environment(),
            cwd=sys.prefix,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        process = SpawnedProcess(child)
        try:
            process.contain(await read_hello(process.reader), self._memory_bytes)
        except BaseException:
            await process.kill()
            raise
        return process


class SpawnedProcess:
    def __init__(self, child: asyncio.subprocess.Process) -> None:
        assert child.stdin and child.stdout
        self.reader, self.writer = child.stdout, child.stdin
        self._child = child
        self.pid = child.pid
        self._job: int | None = None

    @property
    def is_alive(self) -> bool:
        return self._child.returncode is None

    def contain(self, python_pid: int, memory_bytes: int) -> None:
        if sys.platform == "win32":
            from quire_limits.pool.job_object import put_in_job

            self._job = put_in_job(python_pid, memory_bytes)

    async def exit_code(self) -> int:
        with suppress(TimeoutError):
            return await asyncio.wait_for(self._child.wait(), _EXIT_WAIT_SECONDS)
        return 0

    def signal_kill(self) -> None:
        with suppress(OSError):
            if sys.platform == "win32":
                from quire_limits.pool.job_object import end_job

                if self._job is not None:
                    end_job(self._job)
                    self._job = None
                self._child.kill()
            else:
                os.killpg(self._child.pid, signal.SIGKILL)

    async def kill(self) -> None:
        self.signal_kill()
        self.writer.close()
        while await self.reader.read(2**16):  # The exit is not reported while output is unread.
            pass
        await self._child.wait()
