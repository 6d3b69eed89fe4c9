"""Reciprocal rank fusion."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

K = 60
FUSED_DEPTH = 100  # Everything has some cosine, so a list by meaning has to end somewhere.

T = TypeVar("T", bound=Hashable)


def fused(*rankings: Iterable[T], k: int = K) -> dict[T, float]:
    """Score each item by the sum of 1 / (k + rank), with ranks from 1."""
    scores: dict[T, float] = {}
    for ranking in rankings:
        for rank, item in enumerate(ranking, 1):
            scores[item] = scores.get(item, 0) + 1 / (k + rank)
    return scores
