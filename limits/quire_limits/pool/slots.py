"""Who may run now. No document, however slow, can keep another from being served."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import msgspec

# Room beyond the cores for documents that have nothing running, while others burn deadlines.
RESERVE_SLOTS = 2


class Claim(msgspec.Struct, eq=False):
    owner: object
    background: bool


def may_run(claim: Claim, running: Sequence[Claim], capacity: int) -> bool:
    requested = [other for other in running if not other.background]
    if claim.background:
        # One always runs, so that steady requests cannot starve it.
        return len(running) < capacity or len(requested) == len(running)
    if len(requested) < capacity:
        return True
    is_newcomer = all(other.owner != claim.owner for other in requested)
    return is_newcomer and len(requested) < capacity + RESERVE_SLOTS


class Slots:
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._running: list[Claim] = []
        self._waiting: dict[Claim, asyncio.Event] = {}

    @asynccontextmanager
    async def hold(self, owner: object, background: bool) -> AsyncIterator[None]:
        claim = Claim(owner, background)
        admitted = self._waiting[claim] = asyncio.Event()
        try:
            self._admit()
            await admitted.wait()
            yield
        finally:
            if self._waiting.pop(claim, None) is None:
                self._running.remove(claim)
            self._admit()

    def _admit(self) -> None:
        for claim in sorted(self._waiting, key=lambda claim: claim.background):
            if may_run(claim, self._running, self._capacity):
                self._running.append(claim)
                self._waiting.pop(claim).set()
