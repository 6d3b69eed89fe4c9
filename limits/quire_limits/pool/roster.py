"""Which worker takes a job, and what becomes of it afterwards.

A forked worker serves one document in its life. A spawned one is dear to start, and so goes on to
other documents, but never to or from a secret one.
"""

import asyncio
from collections.abc import Coroutine
from typing import Any

from quire_limits.pool import failures
from quire_limits.pool.deadlines import awake_timeout
from quire_limits.pool.frames import BrokenWorker, WorkerGone
from quire_limits.pool.launcher import Launcher
from quire_limits.pool.worker import Subject, Worker
from quire_limits.scratch import Scratch
from quire_limits.settings import Settings
from quire_limits.wire import Protection
from quire_model.errors import Code

_START_SECONDS = 45  # A first start under a virus scanner is slow; a call dies at 60 s.
_IDLE_SECONDS = 30  # Long enough for an assistant's next call.
# These bound what one document's leavings can cost the next.
MAX_DOCUMENTS_SERVED = 500
MAX_INHERITED_MEMORY_SHARE = 1 / 3  # Of the limit. It has room for the layout model.


class Roster:
    def __init__(self, settings: Settings, scratch: Scratch, launcher: Launcher) -> None:
        self.protection: Protection | None = None  # As the latest worker reported it.
        self._settings = settings
        self._scratch = scratch
        self._launcher = launcher
        self._busy_count = 0
        self._idle: dict[Worker, asyncio.TimerHandle] = {}  # Oldest first, with what ends its wait.
        self._leaving: dict[asyncio.Task[None], Subject | None] = {}

    async def take(self, subject: Subject | None, handler: str, *, unused: bool = False) -> Worker:
        """Return a worker for `put_back`. An `unused` one has seen no other document."""
        self._busy_count += 1
        try:
            worker = None if unused else await self._reuse(subject)
            worker = worker or await self._start(subject, handler)
        except BaseException:
            self._busy_count -= 1
            raise
        worker.subject = subject
        return worker

    def put_back(self, worker: Worker) -> None:
        self._busy_count -= 1
        if worker.subject and worker.is_reusable:
            self._rest(worker)
        else:
            self._stop(worker)

    async def dismiss(self, subject: Subject) -> None:
        """Take a document from its idle workers, so that its file can be deleted."""
        for worker in [worker for worker in self._idle if worker.subject == subject]:
            self._leave(worker, self._vacate(worker))
        if leaving := [task for task, served in self._leaving.items() if served == subject]:
            await asyncio.wait(leaving)

    async def close(self) -> None:
        while self._idle or self._leaving:
            for worker in list(self._idle):
                self._stop(worker)
            await asyncio.wait(self._leaving)

    async def _reuse(self, subject: Subject | None) -> Worker | None:
        for exited in [it for it in self._idle if it.has_exited]:
            self._stop(exited)
        if not subject:
            return None
        worker = self._last_idle(subject)
        if not worker and self._is_shared(subject):
            worker = self._last_idle(None) or await self._free_one()
        if worker:
            self._idle.pop(worker).cancel()
        return worker

    async def _free_one(self) -> Worker | None:
        """With a worker for each core already, to open a document again costs less than a start."""
        is_full = self._busy_count + len(self._idle) > self._settings.worker_count + 1
        oldest = next(filter(self._may_go_on, self._idle), None)
        if is_full and oldest and not self._leaving:
            self._leave(oldest, self._vacate(oldest))
        if self._leaving:
            await asyncio.wait(self._leaving, return_when=asyncio.FIRST_COMPLETED)
        return self._last_idle(None)

    def _last_idle(self, subject: Subject | None) -> Worker | None:
        return next((it for it in reversed(self._idle) if it.subject == subject), None)

    def _is_shared(self, subject: Subject) -> bool:
        return self._launcher.shares_workers and subject.path.parent == self._scratch.documents

    def _may_go_on(self, worker: Worker) -> bool:
        room = MAX_INHERITED_MEMORY_SHARE * self._settings.subprocess_memory_bytes
        return (
            worker.readable == self._scratch.documents
            and worker.documents_served < MAX_DOCUMENTS_SERVED
            and worker.memory_bytes < room
        )

    async def _vacate(self, worker: Worker) -> None:
        if self._may_go_on(worker) and await worker.release() and self._may_go_on(worker):
            self._rest(worker)
        else:
            await worker.stop()

    async def _start(self, subject: Subject | None, handler: str) -> Worker:
        try:
            async with awake_timeout(_START_SECONDS):
                try:
                    return await self._launch(subject, handler)
                except WorkerGone:  # Killed before it had a job, so no document is to blame.
                    return await self._launch(subject, handler)
        except (BrokenWorker, TimeoutError):
            raise failures.worded(Code.WORKER_UNAVAILABLE) from None

    async def _launch(self, subject: Subject | None, handler: str) -> Worker:
        readable = None
        if subject:
            readable = self._scratch.documents if self._is_shared(subject) else subject.path
        staging = self._scratch.new_folder()
        try:
            process = await self._launcher.launch(
                handler, lasting=readable == self._scratch.documents
            )
        except BaseException:
            staging.rmdir()
            raise
        worker = Worker(process, readable, staging, self._launcher, self._settings)
        try:
            self.protection = await worker.start()
        except BaseException:
            self._stop(worker)
            raise
        return worker

    def _rest(self, worker: Worker) -> None:
        loop = asyncio.get_running_loop()
        self._idle[worker] = loop.call_later(_IDLE_SECONDS, self._stop, worker)
        if len(self._idle) > 2 * self._settings.worker_count:
            self._stop(next(iter(self._idle)))

    def _stop(self, worker: Worker) -> None:
        self._leave(worker, worker.stop())

    def _leave(self, worker: Worker, leaving: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        if expiry := self._idle.pop(worker, None):
            expiry.cancel()
        task = asyncio.create_task(leaving)
        self._leaving[task] = worker.subject
        task.add_done_callback(self._leaving.pop)
        return task
