"""Round-robin paging: one element from each page in turn, until a round takes nothing.

Each step moves one page's position by one, so any prefix of a plan is a plan too, and a chain of
them delivers or reports each element exactly once.
"""

from collections.abc import Sequence
from typing import Protocol

import msgspec

from quire_front.pdf.budget import Budget, Tally


class Queue(Protocol):
    """The elements of one requested page."""

    number: int

    def __len__(self) -> int: ...

    def type_at(self, position: int) -> str: ...

    def bytes_at(self, position: int) -> int: ...


class Step(msgspec.Struct, frozen=True):
    queue: int
    position: int
    skipped: bool = False  # Too big even for an empty budget: it is reported, not delivered.


def plan_steps(
    queues: Sequence[Queue], positions: Sequence[int], budget: Budget, room: int, skip_bytes: int
) -> list[Step]:
    """`room` is the bytes left in a reply with no elements; a report takes `skip_bytes`."""
    steps: list[Step] = []
    ahead, tally, empty, left = list(positions), Tally(budget), Tally(budget), room
    visiting = list(range(len(queues)))
    while visiting:
        still_giving = []
        for index in visiting:
            queue, position = queues[index], ahead[index]
            if position >= len(queue):
                continue
            kind, size = queue.type_at(position), queue.bytes_at(position)
            never_allowed = empty.objection(queue.number, kind) is not None
            # Sizes are estimates, so an element that seems too big is tried alone and measured.
            if not steps and not never_allowed and size > room:
                return [Step(index, position)]
            cost = skip_bytes if never_allowed else size
            if (steps and cost > left) or (
                not never_allowed and tally.objection(queue.number, kind)
            ):
                continue
            if not never_allowed:
                tally.add(queue.number, kind)
            steps.append(Step(index, position, never_allowed))
            left -= cost
            ahead[index] += 1
            still_giving.append(index)
        visiting = still_giving
    return steps


def advanced(positions: Sequence[int], steps: Sequence[Step]) -> list[int]:
    moved = list(positions)
    for step in steps:
        moved[step.queue] += 1
    return moved
