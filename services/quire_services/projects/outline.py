"""Headings as blueprints see them, and signatures such as `h1:summary|h2:progress`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

DEEPEST_LEVEL = 3  # Deeper headings count as this level.
SIGNATURE_CHARACTERS = 50
SIMILAR = 0.6

_SIGNATURE_HEADING = re.compile(r"h([1-6]):(.*?)(?:\|(?=h[1-6]:)|\Z)", re.DOTALL)


class Heading(NamedTuple):
    level: int
    text: str

    @property
    def rank(self) -> str:
        return f"heading{min(self.level, DEEPEST_LEVEL)}"


def plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).lower().split())


def signature_of(headings: Iterable[Heading]) -> str:
    return "|".join(
        f"h{min(level, DEEPEST_LEVEL)}:{plain(text)[:SIGNATURE_CHARACTERS]}"
        for level, text in headings
    )


def headings_of(signature: str) -> list[Heading]:
    return [Heading(int(level), text) for level, text in _SIGNATURE_HEADING.findall(signature)]


def likeness(one: str, other: str) -> float:
    from rapidfuzz.distance import Levenshtein

    return Levenshtein.normalized_similarity(one, other)


def signature_similarity(one: str, other: str) -> float:
    ours, theirs = headings_of(one), headings_of(other)
    if not ours or [heading.level for heading in ours] != [heading.level for heading in theirs]:
        return 0.0
    return sum(likeness(a.text, b.text) for a, b in zip(ours, theirs, strict=True)) / len(ours)


def group_similar(signatures: Sequence[str]) -> list[list[str]]:
    """Group distinct signatures round the most frequent ones, each of which leads its group."""
    groups: list[list[str]] = []
    for signature, _ in Counter(filter(headings_of, signatures)).most_common():
        similar = (g for g in groups if signature_similarity(g[0], signature) >= SIMILAR)
        if group := next(similar, None):
            group.append(signature)
        else:
            groups.append([signature])
    return groups
