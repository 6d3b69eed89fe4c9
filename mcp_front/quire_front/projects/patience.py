"""Clients give up on a call after a minute, so slow work answers early and carries on."""

import asyncio
from collections.abc import Coroutine, Sequence
from typing import Any, TypeVar

from quire_front.tool import Call, Progress, no_progress
from quire_model.errors import Code, QuireError
from quire_services.runtime import Services

T = TypeVar("T")

ANSWER_SECONDS = 20.0
PROGRESS_SECONDS = 1.0
DOCUMENTS_AT_ONCE = 4


def _still_reading() -> QuireError:
    return QuireError(
        Code.STILL_READING,
        "The document is long and is still being read in the background. Call again shortly.",
    )


async def in_time(call: Call, work: Coroutine[Any, Any, T]) -> T:
    (outcome,) = await each_in_time(call.services, [work], call.progress)
    if isinstance(outcome, QuireError):
        raise outcome
    return outcome


async def each_in_time(
    services: Services, works: Sequence[Coroutine[Any, Any, T]], progress: Progress = no_progress
) -> list[T | QuireError]:
    """Give each work's result or its error. What is late goes on filling the cache."""
    turns = asyncio.Semaphore(DOCUMENTS_AT_ONCE)

    async def attempt(work: Coroutine[Any, Any, T]) -> T | QuireError:
        try:
            async with turns:
                return await work
        except QuireError as error:
            return error
        finally:
            work.close()  # It never started if it was cancelled while waiting for its turn.

    tasks = [services.in_background(attempt(work)) for work in works]
    await wait_reporting(tasks, ANSWER_SECONDS, progress)
    return [task.result() if task.done() else _still_reading() for task in tasks]


async def wait_reporting(
    tasks: Sequence[asyncio.Task[Any]], seconds: float, progress: Progress
) -> None:
    """Wait for `tasks`, and leave the late ones running. A cancelled wait cancels them all."""
    now = asyncio.get_running_loop().time
    deadline, pending = now() + seconds, set(tasks)
    try:
        while pending and (left := deadline - now()) > 0:
            # Progress must rise, so the time spent counts as a share of one more task.
            await progress(len(tasks) - len(pending) + 1 - left / seconds, len(tasks), None)
            _, pending = await asyncio.wait(pending, timeout=min(left, PROGRESS_SECONDS))
    except asyncio.CancelledError:
        for task in tasks:
            task.cancel()
        raise
