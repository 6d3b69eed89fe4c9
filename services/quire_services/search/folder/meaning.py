"""Semantic and hybrid ranking of leaves. Vectors are made in the background, and cached."""

import asyncio
import time
from collections.abc import Container, Iterator
from functools import partial
from heapq import nlargest
from itertools import islice
from typing import TYPE_CHECKING

import msgspec

from quire_model.errors import QuireError
from quire_services.deadlines import finished_by
from quire_services.lanes import Lanes
from quire_services.runtime import Services
from quire_services.search.folder.archive import index_fingerprint
from quire_services.search.folder.hits import Candidate
from quire_services.search.folder.listing import File
from quire_services.search.folder.reading import Reader
from quire_services.search.folder.request import Search
from quire_services.search.query import Query, parse_query
from quire_services.search.ranking import LeafName, Ranking
from quire_services.search.semantic.fusion import FUSED_DEPTH, fused
from quire_services.search.semantic.model import MIN_COSINE, SemanticModel, Strategy
from quire_services.search.shard import Collection

if TYPE_CHECKING:
    from quire_services.search.semantic.embedder import Embedder

FUSION_K = 5  # Small, so that a first place by words is not outvoted by middling ones.
# A larger backlog cannot end within the call, so the call only waits for the likeliest leaves.
MAX_AWAITED_LEAVES = 200
SHORT_WAIT_SECONDS = 3

Vectors = dict[str, dict[int, bytes]]  # By a document's key and a leaf's number.


class SemanticRanks(msgspec.Struct, frozen=True, kw_only=True):
    """What semantic search adds to one search. By default, nothing."""

    strategy: Strategy = "full_text"
    fallback: str | None = None
    pending: int = 0
    # The nearest leaves in two orders: some answers are a page's subject, others one paragraph.
    as_wholes: list[LeafName] = []
    by_chunk: list[LeafName] = []
    chunks: dict[LeafName, int] = {}  # Of every leaf with vectors, the nearest chunk.

    def candidates(self, ranking: Ranking) -> Iterator[Candidate]:
        by_words = ranking.leaves()
        order = []
        if self.strategy != "full_text":
            order = self._order(list(islice(by_words, FUSED_DEPTH)), ranking)
            yield from map(self._candidate, order)
        if self.strategy != "semantic":
            given = set(order)
            yield from (Candidate(name) for name in by_words if name not in given)

    def _order(self, by_words: list[LeafName], ranking: Ranking) -> list[LeafName]:
        by_meaning = [
            [name for name in nearest if not ranking.required or name in by_words]
            for nearest in (self.as_wholes, self.by_chunk)
        ]
        # Words count twice, to weigh as much as meaning's two orders together.
        scores = fused(
            *by_meaning, *[by_words] * (2 if self.strategy == "hybrid" else 0), k=FUSION_K
        )
        for name in scores.keys() - self.chunks.keys():
            scores[name] *= 2  # Having no vectors yet says nothing against it.
        return sorted(scores, key=lambda name: -scores[name])

    def _candidate(self, name: LeafName) -> Candidate:
        from quire_services.search.semantic.embedder import chunks_of

        if name not in self.as_wholes and name not in self.by_chunk:
            return Candidate(name)
        return Candidate(name, near_in_meaning=lambda text: chunks_of(text)[self.chunks[name]])


class SemanticRanker:
    def __init__(self, services: Services, reader: Reader) -> None:
        self._library = services.library
        self._reader = reader
        self._model = services.shared(SemanticModel)
        self._spawn = services.in_background
        self._lanes = Lanes(self._spawn, 2)
        self._vectors: Vectors = {}

    def keep_only(self, keys: Container[str]) -> None:
        self._vectors = {key: held for key, held in self._vectors.items() if key in keys}

    async def ranks(self, search: Search, ranking: Ranking) -> SemanticRanks:
        collection, is_on = search.collection, self._library.settings.semantic_enabled
        strategy = search.request.strategy or ("hybrid" if is_on else "full_text")
        if strategy == "full_text":
            return SemanticRanks()
        try:
            embedder = await self._model.embedder(search.deadlines.reading)
            held = {key: self._vectors.setdefault(key, {}) for key in search.listing.copies}
            await self._embed_missing(embedder, held, search, ranking)
        except QuireError as error:
            return SemanticRanks(fallback=error.message)
        likeliest = ranking.likeliest
        vectors = {
            (key, number): stored
            for key, leaves in held.items()
            for number, stored in sorted(leaves.items())
            if number in collection.coverage[key].indexed and (not likeliest or key in likeliest)
        }
        ranks = await asyncio.to_thread(_rank, embedder, ranking.query, vectors)
        pending = _backlog(held, collection)
        return msgspec.structs.replace(ranks, strategy=strategy, pending=pending)

    async def _embed_missing(
        self, embedder: "Embedder", held: Vectors, search: Search, ranking: Ranking
    ) -> None:
        from quire_services.search.semantic.embedder import chunks_of

        listing, collection, deadline = search.listing, search.collection, search.deadlines.indexing
        if not _backlog(held, collection):
            return
        likeliest: dict[str, list[int]] = {}
        for key, number in await asyncio.to_thread(
            lambda: list(islice(ranking.leaves(), FUSED_DEPTH))
        ):
            likeliest.setdefault(key, []).append(number)

        async def embed(file: File) -> None:
            key = file.key
            numbers = (*likeliest.get(key, ()), *sorted(collection.coverage[key].indexed))
            missing = [number for number in dict.fromkeys(numbers) if number not in held[key]]
            try:
                source = await self._reader.source_of(file)
            except QuireError:
                return  # Changed or gone: the next search lists it anew.

            def texts_of(number: int) -> list[str]:
                return chunks_of(collection.leaf(key, number).text)

            variant = ("vectors", file.format.name, index_fingerprint(self._library.settings))
            ref = await self._library.ref_for(source, variant)
            async with self._library.lease(ref, self._library.store_for(source)) as stored:
                await self._model.fill(stored, embedder, held[key], missing, texts_of)

        async def embed_all() -> None:
            # A job that another search began may cover fewer leaves, hence the second round.
            for _ in range(2):
                await self._lanes.run(
                    (key, partial(embed, listing.copies[key][0]))
                    for key in dict.fromkeys((*likeliest, *held))
                    if not held[key].keys() >= collection.coverage[key].indexed
                )

        work = self._spawn(embed_all())
        await finished_by(min(deadline, time.monotonic() + SHORT_WAIT_SECONDS), [work])
        in_reach = search.request.patient or _backlog(held, collection) <= MAX_AWAITED_LEAVES
        if in_reach and await finished_by(deadline, [work]):
            work.result()


def _backlog(held: Vectors, collection: Collection) -> int:
    return sum(len(collection.coverage[key].indexed - done.keys()) for key, done in held.items())


def _rank(embedder: "Embedder", query: Query, vectors: dict[LeafName, bytes]) -> SemanticRanks:
    from quire_services.search.semantic.embedder import cosines_of

    # The question's keywords alone: its form would draw it towards other questions.
    subject = embedder.embed(" ".join(it.label for it in parse_query(query.question).keywords))
    near = {name: cosines_of(stored, subject) for name, stored in vectors.items() if stored}
    related = [name for name in near if near[name].best >= MIN_COSINE]
    return SemanticRanks(
        as_wholes=nlargest(FUSED_DEPTH, related, key=lambda name: near[name].whole),
        by_chunk=nlargest(FUSED_DEPTH, related, key=lambda name: near[name].best),
        chunks={name: it.best_chunk for name, it in near.items()},
    )
