"""Deadlines that neither a busy machine nor a pause can run out.

A worker is charged for the processor time that it uses. Waiting is counted in the ticks that the
server was awake for, so a pause or a sleep of any length is one tick.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

# Backstops, in multiples of the deadline: with no processor time used, and in all.
MAX_IDLE_DEADLINES = 4
MAX_WAITED_DEADLINES = 60
# While the server is held up, a worker goes on to later pages. Their time is not this step's.
MAX_CHARGE_SECONDS = 0.5
_TICK_SECONDS = 0.25


class StepBudget:
    """What a worker may spend on its next result."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._used = self._waited = self._idle = 0.0
        self._reading: float | None = None

    def tick(self, tick_seconds: float, processor_seconds: float) -> None:
        """Take a reading of the worker's running total. The first only marks the start."""
        if self._reading is not None:
            used = processor_seconds - self._reading
            self._used += min(used, MAX_CHARGE_SECONDS)
            self._waited += tick_seconds
            self._idle = 0 if used else self._idle + tick_seconds
        self._reading = processor_seconds

    @property
    def is_spent(self) -> bool:
        return self._used > self.seconds

    @property
    def is_stalled(self) -> bool:
        return (
            self._idle > MAX_IDLE_DEADLINES * self.seconds
            or self._waited > MAX_WAITED_DEADLINES * self.seconds
        )


@asynccontextmanager
async def awake_timeout(seconds: float) -> AsyncIterator[None]:
    """Like `asyncio.timeout`, but the time that this process spends paused does not count."""

    async def count_down() -> None:
        for _ in range(round(seconds / _TICK_SECONDS)):
            await asyncio.sleep(_TICK_SECONDS)
        timeout.reschedule(0)

    async with asyncio.timeout(None) as timeout:
        counting = asyncio.create_task(count_down())
        try:
            yield
        finally:
            counting.cancel()
