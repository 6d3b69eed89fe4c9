"""Spreads a document's pages over workers. One bad page costs that page only."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import Generic, TypeVar

import msgspec

from quire_limits.pool import failures
from quire_limits.pool.frames import BrokenWorker
from quire_limits.pool.pool import WorkerPool
from quire_limits.pool.worker import Subject
from quire_model.errors import Code, QuireError
from quire_model.jobs import Job
from quire_model.parts import Part, PlainPart

PageT = TypeVar("PageT", Part, PlainPart)

# A batch holds its slot, so this bounds how long other work waits.
MAX_BATCH_PAGES = 24


class PageFailure(msgspec.Struct, frozen=True):
    number: int
    code: Code
    message: str
    is_interruption: bool = False

    @classmethod
    def of(cls, number: int, error: QuireError) -> "PageFailure":
        return cls(number, error.code, error.message, isinstance(error, failures.Interruption))

    @property
    def error(self) -> QuireError:
        kind = failures.Interruption if self.is_interruption else QuireError
        return kind(self.code, self.message)


class _ReceiverFailed(Exception):
    """Carries the front's own error past the handler that blames errors on a page."""


class PageRunner(Generic[PageT]):
    """Gets each page once, however many calls ask for it at the same time."""

    def __init__(
        self,
        pool: WorkerPool,
        subject: Subject,
        make_job: Callable[[tuple[int, ...]], Job],
        result_type: type[PageT],
        receive: Callable[[PageT | PageFailure], Awaitable[None]],
        done: set[int] | None = None,
    ) -> None:
        self._pool = pool
        self._subject = subject
        self._make_job = make_job
        self._result_type: type[PageT] = result_type
        self._receive: Callable[[PageT | PageFailure], Awaitable[None]] = receive
        self.done = set() if done is None else done
        self._claims: dict[int, asyncio.Event] = {}

    async def run(self, numbers: Iterable[int], *, background: bool = False) -> None:
        """Return once each page has been received, as a result or as a failure."""
        wanted = list(dict.fromkeys(numbers))
        while missing := deque(number for number in wanted if number not in self.done):
            if all(number in self._claims for number in missing):
                await self._claims[missing[0]].wait()
                continue
            lane_count = min(self._pool.capacity, len(missing))
            try:
                async with asyncio.TaskGroup() as lanes:
                    for _ in range(lane_count):
                        lanes.create_task(self._lane(missing, lane_count, background))
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None

    async def _lane(self, queue: deque[int], lane_count: int, background: bool) -> None:
        while batch := self._next_batch(queue, lane_count):
            released = asyncio.Event()
            self._claims.update(dict.fromkeys(batch, released))
            try:
                unfinished = await self._run_batch(batch, background)
            finally:
                for number in batch:
                    del self._claims[number]
                released.set()
            queue.extendleft(reversed(unfinished))

    def _next_batch(self, queue: deque[int], lane_count: int) -> tuple[int, ...]:
        # Batches shrink towards the end, so that the lanes finish together.
        size = max(1, min(MAX_BATCH_PAGES, len(queue) // (2 * lane_count)))
        batch: list[int] = []
        while queue and len(batch) < size:
            number = queue.popleft()
            if number not in self.done and number not in self._claims:
                batch.append(number)
        return tuple(batch)

    async def _run_batch(self, batch: tuple[int, ...], background: bool) -> deque[int]:
        """Return the pages that were never reached because one before them failed."""
        awaited = deque(batch)

        async def receive(untrusted_page: PageT) -> None:
            if untrusted_page.number != awaited[0]:
                raise BrokenWorker
            try:
                await self._receive(untrusted_page)
            except QuireError as error:
                raise _ReceiverFailed from error
            self.done.add(awaited.popleft())

        try:
            await self._pool.stream(
                self._make_job(batch),
                self._result_type,
                receive,
                self._subject,
                background=background,
                step_seconds=self._pool.settings.page_timeout_ms / 1000,
                result_count=len(batch),
            )
        except _ReceiverFailed as failed:
            assert failed.__cause__
            raise failed.__cause__ from None
        except QuireError as failed:
            if failed.code == Code.WORKER_UNAVAILABLE:
                raise
            if awaited:
                await self._receive(PageFailure.of(awaited[0], failed))
                self.done.add(awaited.popleft())
        return awaited
