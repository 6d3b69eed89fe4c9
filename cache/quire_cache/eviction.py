"""Which generations go: the expired, then the least recently used, down to the size limit."""

from collections.abc import Callable, Iterable

import msgspec


class GenerationUsage(msgspec.Struct, frozen=True):
    key: str
    size: int
    last_used: float


def evict(
    entries: Iterable[GenerationUsage],
    max_bytes: int,
    expired_before: float,
    remove: Callable[[str], bool],
) -> list[GenerationUsage]:
    """Return what is left. `remove` answers False for a generation that somebody has leased."""
    oldest_first = sorted(entries, key=lambda entry: entry.last_used)
    size = sum(entry.size for entry in oldest_first)
    kept = []
    for entry in oldest_first:
        if (entry.last_used < expired_before or size > max_bytes) and remove(entry.key):
            size -= entry.size
        else:
            kept.append(entry)
    return kept
