"""One worker, from the pool's side. It serves one document at a time."""

import asyncio
import math
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from quire_limits.files import when_free
from quire_limits.pool import failures
from quire_limits.pool.deadlines import StepBudget
from quire_limits.pool.frames import BrokenWorker, WorkerGone, accept, read_frame
from quire_limits.pool.launcher import Launcher, Process, is_own_fault
from quire_limits.pool.usage import UsageMeter
from quire_limits.scratch import remove_tree
from quire_limits.settings import Settings
from quire_limits.wire import MAX_OUTPUT_BYTES, Failure, Kind, Order, Protection, Start, frame
from quire_model.errors import Code, Faults, QuireError
from quire_model.formats import Format
from quire_model.jobs import Engine, Job, WriterJob

_RELEASE_SECONDS = 2
_POLL_SECONDS = 0.2
_MEMORY_POLL_SECONDS = 0.05  # Where no kernel limit holds memory down between polls.
_DECODE_INLINE_BYTES = 2**18  # A larger result is decoded off the event loop.
_MAX_ENGINE_NOTICES = 64  # For one result: a worker that only talks is not working.


class Subject(msgspec.Struct, frozen=True):
    """The document that a worker may read: a private copy that nobody else changes."""

    path: Path
    format: Format
    password: str | None = None


def handler_for(job: Job, subject: Subject | None) -> str:
    """Route a job by its format."""
    if job.own_handler:
        return job.own_handler
    if isinstance(job, WriterJob):
        return f"{job.format}.writer"
    assert subject
    return f"{subject.format.name}.reader"


class Worker:
    def __init__(
        self,
        process: Process,
        readable: Path | None,
        staging: Path,
        launcher: Launcher,
        settings: Settings,
    ) -> None:
        self.readable = readable  # All that its sandbox lets it read, beside software.
        self.subject: Subject | None = None
        self.documents_served = 0  # Before its present one.
        self.memory_bytes = 0  # When last measured.
        self._process = process
        self._staging = staging
        self._launcher = launcher
        self._settings = settings
        self._handler = ""  # Of its present job.
        self._meter = UsageMeter(process.pid)
        self._budget: StepBudget | None = None  # While a result is awaited.
        self.is_reusable = False
        self.has_broken_down = False  # It crashed or ran out of memory, as against out of time.

    @property
    def has_exited(self) -> bool:
        return self._process.reader.at_eof()

    async def start(self) -> Protection:
        limited = self._launcher.kernel_limits_memory
        start = Start(
            readable=os.fsencode(self.readable) if self.readable else None,
            staging=os.fsencode(self._staging),
            memory_bytes=self._settings.subprocess_memory_bytes if limited else None,
        )
        self._process.writer.write(frame(Kind.START, start))
        kind, payload = await read_frame(self._process.reader, 0)
        if kind != Kind.READY:
            raise BrokenWorker
        return accept(payload, Protection)

    async def perform(
        self,
        job: Job,
        result_type: Any,
        receive: Callable[[Any], Awaitable[None]],
        step_seconds: float,
        result_count: int | None,
    ) -> None:
        """Run a job, with `step_seconds` of processor time a result. It fails by `QuireError`."""
        self.is_reusable = False
        slow_seconds = max(step_seconds, self._settings.slow_page_timeout_ms / 1000)
        subject, self._handler = self.subject, handler_for(job, self.subject)
        order = Order(
            handler=self._handler,
            job_type=f"{type(job).__module__}:{type(job).__name__}",
            job=msgspec.Raw(msgspec.msgpack.encode(job)),
            document=os.fsencode(subject.path) if subject else None,
            password=subject.password if subject else None,
            limits=self._settings.parse_limits,
            orphan_seconds=2 * math.ceil(slow_seconds),
        )
        faults = failures.faults_of(job, subject.format if subject else None)
        self._process.writer.write(frame(Kind.ORDER, order))
        watch = asyncio.create_task(self._watch(faults))
        try:
            failure = await self._relay(
                result_type, receive, result_count, step_seconds, slow_seconds
            )
        except BrokenWorker as broken:
            self.has_broken_down = not watch.done() or watch.result().code != faults.timeout
            if watch.done():
                raise watch.result() from None
            if isinstance(broken, WorkerGone) and not is_own_fault(await self._process.exit_code()):
                raise failures.killed(faults) from None
            raise failures.worded(faults.crash) from None
        finally:
            was_killed = not watch.cancel()
        if failure:
            error = failures.reported(faults, failure)
            # One that failed in a way that it did not expect, or may not name, is not sound.
            self.is_reusable = (
                not was_killed and error.code == failure.code != Code.SUBPROCESS_MEMORY_LIMIT
            )
            self.has_broken_down = not self.is_reusable
            raise error
        self.is_reusable = not was_killed

    async def release(self) -> bool:
        """Have it let go of its document, and tell whether it did and left no file behind."""
        self._process.writer.write(frame(Kind.RELEASE))
        try:
            async with asyncio.timeout(_RELEASE_SECONDS):
                kind, _ = await read_frame(self._process.reader, 0)
        except (BrokenWorker, TimeoutError):
            return False
        self.subject = None
        self.documents_served += 1
        # A short job ends before its first measurement.
        self.memory_bytes = (await asyncio.to_thread(self._meter.read)).memory_bytes
        try:
            return kind == Kind.DONE and not any(self._staging.iterdir())
        except OSError:
            return False

    async def stop(self) -> None:
        await self._process.kill()
        try:
            self._staging.rmdir()  # Nearly always empty.
        except OSError:
            await asyncio.to_thread(_remove_staging, self._staging)

    async def _relay(
        self,
        result_type: Any,
        receive: Callable[[Any], Awaitable[None]],
        result_count: int | None,
        step_seconds: float,
        slow_seconds: float,
    ) -> Failure | None:
        allowance, received = MAX_OUTPUT_BYTES, 0
        while True:
            kind, payload = await self._next_answer(allowance, step_seconds, slow_seconds)
            if kind == Kind.DONE and result_count in (None, received):
                return None
            if kind == Kind.FAILURE:
                return accept(payload, Failure)
            if kind != Kind.RESULT or received == result_count:
                raise BrokenWorker
            received += 1
            allowance -= len(payload)
            if len(payload) > _DECODE_INLINE_BYTES:
                await receive(await asyncio.to_thread(accept, payload, result_type))
            else:
                await receive(accept(payload, result_type))

    async def _next_answer(
        self, allowance: int, step_seconds: float, slow_seconds: float
    ) -> tuple[int, bytes]:
        budget = self._budget = StepBudget(step_seconds)
        try:
            for _ in range(_MAX_ENGINE_NOTICES):
                kind, payload = await read_frame(self._process.reader, allowance)
                if budget.is_spent or budget.is_stalled:
                    raise WorkerGone  # It is being killed, and the next page must not be blamed.
                if kind != Kind.SLOW:
                    return kind, payload
                self._launcher.preload_engine(accept(payload, Engine), self._handler)
                budget.seconds = slow_seconds
        finally:
            self._budget = None
        raise BrokenWorker

    async def _watch(self, faults: Faults) -> QuireError:
        """Kill the worker once it passes a limit, and return the error to report."""
        polls_memory = not self._launcher.kernel_limits_memory
        tick_seconds = _MEMORY_POLL_SECONDS if polls_memory else _POLL_SECONDS
        error = None
        while error is None:
            await asyncio.sleep(tick_seconds)
            budget, usage = self._budget, await asyncio.to_thread(self._meter.read)
            self.memory_bytes = usage.memory_bytes
            if polls_memory and usage.memory_bytes > self._settings.subprocess_memory_bytes:
                error = failures.worded(Code.SUBPROCESS_MEMORY_LIMIT)
            elif budget and budget is self._budget:
                budget.tick(tick_seconds, usage.processor_seconds)
                if budget.is_spent:
                    error = failures.worded(faults.timeout)
                elif budget.is_stalled:
                    error = failures.stalled(faults)
        self._process.signal_kill()
        return error


def _remove_staging(folder: Path) -> None:
    remove_tree(folder)
    with suppress(OSError):  # Windows holds a working directory a moment past its process's end.
        when_free(folder.rmdir)
