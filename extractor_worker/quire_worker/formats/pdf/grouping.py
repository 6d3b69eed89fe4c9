"""The two things that every step of layout does with a list."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def runs_of(
    items: Iterable[Item], continues: Callable[[list[Item], Item], object]
) -> Iterator[list[Item]]:
    """Yield runs of neighbours. `continues` is given the run so far and the next item."""
    run: list[Item] = []
    for item in items:
        if run and not continues(run, item):
            yield run
            run = []
        run.append(item)
    if run:
        yield run


def without(items: Iterable[Item], taken: Iterable[object]) -> list[Item]:
    """Compare by identity, since a page may paint equal things."""
    identities = set(map(id, taken))
    return [item for item in items if id(item) not in identities]
