"""Runs jobs in sandboxed workers. Cancelling a call kills the worker that was serving it."""

import sys
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from quire_limits.pool.launcher import Launcher
from quire_limits.pool.roster import Roster
from quire_limits.pool.slots import Slots
from quire_limits.pool.worker import Subject, Worker, handler_for
from quire_limits.scratch import Scratch
from quire_limits.settings import Settings
from quire_limits.wire import Protection
from quire_limits.worker_environment import WORKER_COMMAND
from quire_model.errors import QuireError
from quire_model.formats import PDF
from quire_model.jobs import Job

T = TypeVar("T")


class WorkerPool:
    def __init__(
        self, settings: Settings, scratch: Scratch, command: Sequence[str] = WORKER_COMMAND
    ) -> None:
        self.settings = settings
        self.capacity = settings.worker_count
        self._launcher = _launcher_for(settings, command)
        self._slots = Slots(self.capacity)
        self._roster = Roster(settings, scratch, self._launcher)

    @property
    def protection(self) -> Protection | None:
        return self._roster.protection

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
        delivered = 0

        async def perform(worker: Worker) -> None:
            repeats = delivered  # A job gives the same results in any worker.

            async def deliver(result: object) -> None:
                nonlocal delivered, repeats
                if repeats:
                    repeats -= 1
                else:
                    await receive(result)
                    delivered += 1

            try:
                await worker.perform(job, result_type, deliver, seconds, result_count)
            finally:
                self._roster.put_back(worker)

        async with self._slots.hold(subject or object(), background):
            self._launcher.preload(handler := handler_for(job, subject))
            worker = await self._roster.take(subject, handler)
            try:
                await perform(worker)
            except QuireError:
                # An earlier document may have left the damage, or taken the memory.
                if not (worker.documents_served and worker.has_broken_down):
                    raise
                await perform(await self._roster.take(subject, handler, unused=True))

    async def dismiss(self, subject: Subject) -> None:
        """Take a document from its idle workers, so that its file can be deleted."""
        await self._roster.dismiss(subject)

    async def close(self) -> None:
        await self._roster.close()
        await self._launcher.close()


def _launcher_for(settings: Settings, command: Sequence[str]) -> Launcher:
    if sys.platform == "linux":
        from quire_limits.parent_process import take_early
        from quire_limits.pool.forking import ForkLauncher

        forks = settings.worker_start == "auto"
        early = take_early(is_wanted=forks and not settings.debug)  # It has no stderr.
        if forks:
            return ForkLauncher(command, settings.debug, early)
    from quire_limits.pool.spawning import SpawnLauncher

    return SpawnLauncher(command, settings.debug, settings.subprocess_memory_bytes)
