"""How far two readings of one table agree."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest

Rows = Sequence[Sequence[str]]

# Readers differ on where a wrapped cell ends, so cells are compared by how they start.
OPENING_CHARS = 8


def agreement(ours: Rows, theirs: Rows) -> float:
    """Return the share, from 0 to 1, of our pairs of neighbouring cells that the other also has."""
    own, other = _neighbours(ours), _neighbours(theirs)
    return (own & other).total() / max(1, own.total())


def has_same_characters(one: str, other: str) -> bool:
    """Whether two texts differ only in order and spacing, so that neither adds or loses any."""
    return Counter("".join(one.split())) == Counter("".join(other.split()))


def _neighbours(rows: Rows) -> Counter[tuple[bool, str, str]]:
    keys = [["".join(filter(str.isalnum, text))[:OPENING_CHARS] for text in row] for row in rows]
    columns = zip_longest(*keys, fillvalue="")
    pairs = Counter((True, *pair) for row in keys for pair in pairwise(filter(None, row)))
    return pairs + Counter((False, *pair) for c in columns for pair in pairwise(filter(None, c)))
