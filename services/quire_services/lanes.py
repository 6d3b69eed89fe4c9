"""Background jobs, a few at a time. Searches that want the same job share it."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any

Spawn = Callable[[Coroutine[Any, Any, Any]], asyncio.Task[Any]]
Job = Callable[[], Awaitable[None]]

# After this a job goes on beside the next ones, so that a slow document holds nobody up.
TURN_SECONDS = 4
MAX_RUNNING_PER_LANE = 4


class Lanes:
    def __init__(self, spawn: Spawn, count: int) -> None:
        self._spawn = spawn
        self._count = count
        self._running: dict[str, asyncio.Task[None]] = {}

    async def run(self, jobs: Iterable[tuple[str, Job]]) -> None:
        """Return when all have ended. A job is not started while one of its name is running."""
        waiting = iter(jobs)

        async def lane() -> None:
            slow: set[asyncio.Task[None]] = set()
            for name, job in waiting:
                if name not in self._running:
                    self._running[name] = self._spawn(self._run_one(name, job))
                task = self._running[name]
                await asyncio.wait([task], timeout=TURN_SECONDS)
                slow = {it for it in (*slow, task) if not it.done()}
                if len(slow) >= MAX_RUNNING_PER_LANE:
                    await asyncio.wait(slow, return_when=asyncio.FIRST_COMPLETED)
            if slow:
                await asyncio.wait(slow)

        await asyncio.gather(*(lane() for _ in range(self._count)))

    async def _run_one(self, name: str, job: Job) -> None:
        try:
            await job()
        finally:
            del self._running[name]
