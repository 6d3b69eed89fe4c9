"""Runs jobs in sandboxed workers. Cancelling a call kills the worker that was serving it."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from quire_limits.pool import failures
from quire_limits.pool.deadlines import awake_timeout
from quire_limits.pool.frames import BrokenWorker, WorkerGone
from quire_limits.pool.launcher import WORKER_COMMAND, Launcher
from quire_limits.pool.slots import Slots
from quire_limits.pool.worker import Subject, Worker, handler_for
from quire_limits.scratch import Scratch
from quire_limits.settings import Settings
from quire_limits.wire import Protection
from quire_model.errors import Code
from quire_model.formats import PDF
from quire_model.jobs import Job

T = TypeVar("T")

_START_SECONDS = 45  # A first start under a virus scanner is slow; a call dies at 60 s.
_IDLE_SECONDS = 30  # Long enough for an assistant's next call on the same document.


class WorkerPool:
    def __init__(
        self, settings: Settings, scratch: Scratch, command: Sequence[str] = WORKER_COMMAND
    ) -> None:
        self.settings = settings
        self.capacity = settings.worker_count
        self.protection: Protection | None = None  # As the latest worker reported it.
        self._scratch = scratch
        self._launcher = _launcher_for(settings, command)
        self._slots = Slots(self.capacity)
        self._idle: dict[Worker, asyncio.TimerHandle] = {}  # With what ends its wait.
        self._stopping: dict[asyncio.Task[None], Subject | None] = {}

    def warm_up(self) -> None:
        """Start loading the PDF parser now, so that the first call need not wait for it."""
        self._launcher.preload(f"{PDF.name}.reader")

    async def run(
        self,
        job: Job,
        result_type: type[T],
        subject: Subject | None = None,
        *,
        step_seconds: float | None = None,
    ) -> T:
        """Run a job that has exactly one result."""
        results: list[T] = []

        async def receive(result: T) -> None:
            results.append(result)

        await self.stream(
            job, result_type, receive, subject, step_seconds=step_seconds, result_count=1
        )
        return results[0]

    async def stream(
        self,
        job: Job,
        result_type: Any,
        receive: Callable[[Any], Awaitable[None]],
        subject: Subject | None = None,
        *,
        background: bool = False,
        step_seconds: float | None = None,
        result_count: int | None = None,
    ) -> None:
        """Pass each result to `receive`, which may raise `BrokenWorker` to reject it.

        Each result may take `step_seconds` of processor time, by default the slow page deadline.
        """
        seconds = step_seconds or self.settings.slow_page_timeout_ms / 1000
        async with self._slots.hold(subject or object(), background):
            self._launcher.preload(handler_for(job, subject))
            worker = self._take_idle(subject) or await self._start(subject)
            try:
                await worker.perform(job, result_type, receive, seconds, result_count)
            finally:
                self._put_back(worker)

    async def dismiss(self, subject: Subject) -> None:
        """Stop the idle workers of a document, so that its file can be deleted."""
        for worker in [worker for worker in self._idle if worker.subject == subject]:
            self._stop(worker)
        if stopping := [task for task, served in self._stopping.items() if served == subject]:
            await asyncio.wait(stopping)

    async def close(self) -> None:
        for worker in list(self._idle):
            self._stop(worker)
        if self._stopping:
            await asyncio.wait(self._stopping)
        await self._launcher.close()

    async def _start(self, subject: Subject | None) -> Worker:
        try:
            async with awake_timeout(_START_SECONDS):
                try:
                    return await self._launch(subject)
                except WorkerGone:  # Killed before it had a job, so no document is to blame.
                    return await self._launch(subject)
        except (BrokenWorker, TimeoutError):
            raise failures.worded(Code.WORKER_UNAVAILABLE) from None

    async def _launch(self, subject: Subject | None) -> Worker:
        staging = self._scratch.new_folder()
        try:
            process = await self._launcher.launch()
        except BaseException:
            staging.rmdir()
            raise
        worker = Worker(process, subject, staging, self._launcher, self.settings)
        try:
            self.protection = await worker.start()
        except BaseException:
            self._stop(worker)
            raise
        return worker

    def _take_idle(self, subject: Subject | None) -> Worker | None:
        for worker in reversed(list(self._idle)):
            if worker.has_exited:
                self._stop(worker)
            elif worker.subject == subject:
                self._idle.pop(worker).cancel()
                return worker
        return None

    def _put_back(self, worker: Worker) -> None:
        if worker.subject is None or not worker.is_reusable:
            self._stop(worker)
            return
        loop = asyncio.get_running_loop()
        self._idle[worker] = loop.call_later(_IDLE_SECONDS, self._stop, worker)
        if len(self._idle) > 2 * self.capacity:
            self._stop(next(iter(self._idle)))

    def _stop(self, worker: Worker) -> None:
        if expiry := self._idle.pop(worker, None):
            expiry.cancel()
        task = asyncio.create_task(worker.stop())
        self._stopping[task] = worker.subject
        task.add_done_callback(self._stopping.pop)


def _launcher_for(settings: Settings, command: Sequence[str]) -> Launcher:
    if sys.platform == "linux" and settings.worker_start == "auto":
        from quire_limits.pool.forking import ForkLauncher

        return ForkLauncher(command, settings.debug)
    from quire_limits.pool.spawning import SpawnLauncher

    return SpawnLauncher(command, settings.debug, settings.subprocess_memory_bytes)
