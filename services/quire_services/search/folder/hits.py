"""From ranked leaves to hits. A leaf is a hit only for what a reader of it can see."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path

import msgspec

from quire_model.errors import QuireError
from quire_services.deadlines import finished_by
from quire_services.lanes import Spawn
from quire_services.search.excerpt import Excerpt
from quire_services.search.folder.listing import File
from quire_services.search.folder.reading import LaidOut, Reader, failure_of
from quire_services.search.folder.request import Search
from quire_services.search.query import Clause, find_clauses
from quire_services.search.ranking import LeafName, Ranking
from quire_services.search.shard import Leaf

# A page that owes most of its match to hidden text gives way to this many others.
DEMOTED_PLACES = 10
# Bounds the work for a word that stands in every page's running header.
MAX_MISSES = 200
MAX_BATCH = 50


class Candidate(msgspec.Struct, frozen=True):
    name: LeafName
    named: bool = False  # The query asks for this page by its number, or by its file's name.
    near_in_meaning: Callable[[str], str] | None = None  # Picks the nearest words from its text.


class Hit(msgspec.Struct, frozen=True):
    files: list[File]  # Copies of one document.
    label: str | None  # A PDF page's printed number.
    excerpt: Excerpt


class FoundHits(msgspec.Struct):
    hits: list[Hit] = []
    has_more: bool = False
    unchecked: bool = False  # Time ran out before some better pages were laid out.
    gave_up: bool = False  # After `MAX_MISSES`.
    only_hidden: list[tuple[File, int]] = []
    only_in_margins: int = 0
    failed: dict[Path, QuireError] = {}


class HitFinder:
    def __init__(self, reader: Reader, spawn: Spawn, search: Search, ranking: Ranking) -> None:
        self._reader = reader
        self._spawn = spawn
        self._search = search
        self._ranking = ranking
        self._found = FoundHits()
        self._demoted: list[tuple[int, Hit]] = []  # Each with the number of hits to go before it.

    async def find(self, candidates: Iterator[Candidate], count: int | None = None) -> FoundHits:
        """Add to the hits of earlier calls, until there are `count`."""
        count, deadline = count or self._search.request.count, self._search.deadlines.hits
        found, examined = self._found, len(self._found.hits)
        while len(found.hits) < count and not found.unchecked and not found.gave_up:
            misses = examined - len(found.hits) - len(self._demoted)
            size = min(MAX_BATCH, count - len(found.hits) + misses)
            batch = await asyncio.to_thread(self._next, candidates, size)
            if not batch:
                found.hits += [hit for _, hit in self._demoted]
                self._demoted = []
                break
            if misses >= MAX_MISSES or time.monotonic() >= deadline:
                found.gave_up, found.unchecked = misses >= MAX_MISSES, misses < MAX_MISSES
                break
            seen = await self._lay_out(batch, deadline)
            await asyncio.to_thread(self._judge_all, batch, seen)
            examined += len(batch)
        found.has_more = len(found.hits) >= count and bool(
            found.hits[count:]
            or self._demoted
            or await asyncio.to_thread(self._next, candidates, 1)
        )
        del found.hits[count:]
        return found

    def _next(self, candidates: Iterator[Candidate], size: int) -> list[tuple[Candidate, Leaf]]:
        return [(it, self._search.collection.leaf(*it.name)) for it in islice(candidates, size)]

    async def _lay_out(
        self, batch: list[tuple[Candidate, Leaf]], deadline: float
    ) -> dict[LeafName, LaidOut]:
        leaves = defaultdict(list)
        for candidate, leaf in batch:
            leaves[candidate.name[0]].append(leaf)
        seen: dict[LeafName, LaidOut] = {}

        async def of_document(key: str) -> None:
            file = self._search.listing.copies[key][0]
            try:
                pages = await self._reader.lay_out(file, leaves[key])
            except Exception as error:
                self._found.failed[file.path] = failure_of(error)
            else:
                seen.update(((key, number), page) for number, page in pages.items())

        # What is late goes on, so that the next call finds it in the cache.
        tasks = [self._spawn(of_document(key)) for key in leaves]
        self._found.unchecked = not await finished_by(deadline, tasks)
        return dict(seen)

    def _judge_all(
        self, batch: list[tuple[Candidate, Leaf]], seen: Mapping[LeafName, LaidOut]
    ) -> None:
        hits = self._found.hits
        for candidate, leaf in batch:
            if page := seen.get(candidate.name):
                self._judge(candidate, leaf, page)
            while self._demoted and self._demoted[0][0] <= len(hits):
                hits.append(self._demoted.pop(0)[1])

    def _judge(self, candidate: Candidate, leaf: Leaf, page: LaidOut) -> None:
        found, ranking = self._found, self._ranking
        files = self._search.listing.copies[candidate.name[0]]
        if page.failure:
            found.failed[files[0].path] = page.failure
            return
        near = candidate.near_in_meaning(leaf.text) if candidate.near_in_meaning else ""
        sought = ranking.sought_in(candidate.name[0])
        excerpt = Excerpt(page.pieces, sought, ranking.required, near)
        unseen = {Clause("", (it.terms,)): it for it in sought if it not in excerpt.found}
        hidden = {unseen[clause] for clause, _ in find_clauses(list(unseen), page.hidden_text)}
        has_hidden_match = any(item.qualifies for item in hidden)
        stands = excerpt.is_match or (excerpt.is_near and not has_hidden_match)
        if not (stands or (candidate.named and page.pieces)):
            if has_hidden_match:
                found.only_hidden.append((files[0], leaf.number))
            elif leaf.packed is None and not near:
                found.only_in_margins += 1
        elif sum(it.weight for it in hidden) > sum(it.weight for it in excerpt.found):
            self._demoted.append(
                (len(found.hits) + DEMOTED_PLACES, Hit(files, page.label, excerpt))
            )
        else:
            found.hits.append(Hit(files, page.label, excerpt))
