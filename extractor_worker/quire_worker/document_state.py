"""What a worker holds of its document outside its handler. It goes before the next document."""

import gc
from collections.abc import Callable
from functools import lru_cache
from typing import ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")

_resets: list[Callable[[], object]] = []


def on_release(reset: Callable[[], object]) -> None:
    _resets.append(reset)


def kept_for_document(size: int = 1) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Cache a function whose arguments or results would keep a document open."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        cached = lru_cache(size)(function)
        on_release(cached.cache_clear)
        return cast(Callable[P, T], cached)

    return decorate


def release() -> None:
    for reset in _resets:
        reset()
    gc.collect()  # Windows cannot delete a file that a cycle holds open.
    gc.freeze()  # What is left is libraries, which the next collection need not walk again.
