"""Round-robin paging: one element from each page in turn, until a round takes nothing.

Each step moves one page's position by one, so any prefix of a plan is a plan too, and a chain of
them delivers or reports each element exactly once.
"""

from collections.abc import Callable, Sequence

import msgspec

from quire_front.pdf.budget import Budget, BudgetCounter
from quire_front.pdf.element_views import Viewed
from quire_front.pdf.envelope import Omission, json_size
from quire_model.elements import type_of

TOO_BIG = "item_exceeds_budget"
_SKIP_BYTES = json_size(Omission("annotation:5000:1000", TOO_BIG)) + 1


class Step(msgspec.Struct, frozen=True):
    queue: int
    position: int
    skipped: bool = False  # Too big even for an empty budget: it is reported, not delivered.


def plan_steps(
    queues: Sequence[Sequence[Viewed]],
    positions: Sequence[int],
    budget: Budget,
    room: int,
    size_of: Callable[[Viewed], int],
) -> list[Step]:
    """A queue is one page's elements. `room` is the bytes left in a reply with none."""
    steps: list[Step] = []
    ahead, counter, empty, left = (
        list(positions),
        BudgetCounter(budget),
        BudgetCounter(budget),
        room,
    )
    visiting = list(range(len(queues)))
    while visiting:
        still_giving = []
        for index in visiting:
            queue, position = queues[index], ahead[index]
            if position >= len(queue):
                continue
            item = queue[position]
            page, kind, size = item.view.page, type_of(item.element), size_of(item)
            never_allowed = empty.objection(page, kind) is not None
            # Sizes are estimates, so an element that seems too big is tried alone and measured.
            if not steps and not never_allowed and size > room:
                return [Step(index, position)]
            cost = _SKIP_BYTES if never_allowed else size
            if (steps and cost > left) or (not never_allowed and counter.objection(page, kind)):
                continue
            if not never_allowed:
                counter.add(page, kind)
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
