"""Clients give up on a call after a minute, so slow work answers early and carries on.

A deadline is a time of the monotonic clock.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Coroutine, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from quire_model.errors import Code, QuireError

if TYPE_CHECKING:
    from quire_services.runtime import Services

T = TypeVar("T")
Progress = Callable[[float, float | None, str | None], Awaitable[None]]  # Done, total, message.

ANSWER_SECONDS = 19.0  # An answer is due in 20.
REPORT_SECONDS = 0.25
DOCUMENTS_AT_ONCE = 4


async def no_progress(done: float, total: float | None, message: str | None) -> None:
    """Serve a caller that did not ask for progress."""


async def finished_by(
    deadline: float,
    tasks: Collection[asyncio.Future[Any]],
    report: Callable[[], Awaitable[None]] | None = None,
) -> bool:
    """Wait for `tasks`, and leave the late ones running. `report` is called at short intervals."""
    pending = set(tasks)
    while pending:
        left = max(0, deadline - time.monotonic())
        pause = min(left, REPORT_SECONDS) if report else left
        _, pending = await asyncio.wait(pending, timeout=pause)
        if report:
            await report()
        if pause == left:
            break
    return not pending


async def in_time(
    services: "Services", work: Coroutine[Any, Any, T], progress: Progress = no_progress
) -> T:
    (outcome,) = await each_in_time(services, [work], progress)
    if isinstance(outcome, QuireError):
        raise outcome
    return outcome


async def each_in_time(
    services: "Services", works: Sequence[Coroutine[Any, Any, T]], progress: Progress = no_progress
) -> list[T | QuireError]:
    """Give each work's result or its error. What is late goes on, unless this is cancelled."""
    turns, began = asyncio.Semaphore(DOCUMENTS_AT_ONCE), time.monotonic()

    async def attempt(work: Coroutine[Any, Any, T]) -> T | QuireError:
        try:
            async with turns:
                return await work
        except QuireError as error:
            return error
        finally:
            work.close()  # It never started if it was cancelled while waiting for its turn.

    async def report() -> None:
        # Progress must rise, so the whole seconds spent count as a share of one more task.
        share = int(time.monotonic() - began) / (ANSWER_SECONDS + 1)
        await progress(
            min(sum(task.done() for task in tasks) + share, len(tasks)), len(tasks), None
        )

    tasks = [services.in_background(attempt(work)) for work in works]
    try:
        await finished_by(began + ANSWER_SECONDS, tasks, report)
    except asyncio.CancelledError:
        for task in tasks:
            task.cancel()
        raise
    late = QuireError(
        Code.STILL_READING,
        "The document is long and is still being read in the background. Call again shortly.",
    )
    return [task.result() if task.done() else late for task in tasks]
