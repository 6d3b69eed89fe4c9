"""One search, from a path and a query to hits. It answers in time with what is ready."""

import asyncio
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import msgspec

from quire_limits.scopes import Scope, scope_of
from quire_model.anchors import split_attachment
from quire_model.errors import Code, QuireError
from quire_model.formats import format_named
from quire_model.signatures import SIGNED
from quire_services.deadlines import Progress, finished_by
from quire_services.documents.sources import Content
from quire_services.runtime import Services
from quire_services.search.folder.archive import Archive
from quire_services.search.folder.coverage import CoverageReport, report_coverage
from quire_services.search.folder.hits import Candidate, FoundHits, HitFinder
from quire_services.search.folder.indexer import Indexer
from quire_services.search.folder.intake import Indexing, Intake
from quire_services.search.folder.listing import FileLister, Listing, listing_of_attachment
from quire_services.search.folder.meaning import SemanticRanker, SemanticRanks
from quire_services.search.folder.open_shards import OpenShards
from quire_services.search.folder.per_file import FileTally, find_per_file
from quire_services.search.folder.reading import Reader
from quire_services.search.folder.request import Deadlines, Search, SearchRequest
from quire_services.search.query import parse_query
from quire_services.search.ranking import Ranking
from quire_services.search.semantic.model import Strategy
from quire_services.search.shard import Collection

# So few scans are worth waiting for, as asking again would cost the caller more.
MAX_AWAITED_SCANS = 6
PICTURE_LISTING_SECONDS = 1.0
# In cache mode `none`, how long an unfinished search's work is kept for the next call.
UNFINISHED_SECONDS = 300
_DAY_SECONDS = 86_400


class Answer(msgspec.Struct, frozen=True, kw_only=True):
    found: FoundHits
    report: CoverageReport
    keys: list[str]  # Of the documents searched.
    strategy: Strategy  # As used.
    phrases_dropped: bool
    fallback: str | None  # Why full-text search answered instead.
    absent: list[str] = []  # The query's words that no file holds.
    compounds: dict[str, list[str]] = {}
    tally: FileTally | None = None


class SearchService:
    def __init__(self, services: Services) -> None:
        settings = self._settings = services.settings
        library = self._library = services.library
        spawn = self._spawn = services.in_background
        is_persistent = settings.cache_mode == "persistent"
        self._lister = FileLister(library.policy, settings.max_document_bytes)
        self._shards = OpenShards(
            library.scratch, Archive(library.store, settings) if is_persistent else None
        )
        self._intake = Intake(self._shards)
        self._reader = Reader(services, self._intake, self._lister.sources)
        self._indexer = Indexer(self._reader, self._intake, spawn, library.pool.capacity)
        self._semantic = SemanticRanker(services, self._reader)
        self._long_listings: dict[Scope, asyncio.Task[None]] = {}
        self._housekeeping: asyncio.Task[None] | None = None
        self._users = 0
        self._kept_until = 0.0

    async def search(self, request: SearchRequest, on_progress: Progress) -> Answer:
        self._users += 1
        search, is_final = None, False
        try:
            search = await self._begin(request, on_progress)
            answer = await self._answer_in_time(search)
            is_final = not answer.report.pending and not answer.found.unchecked
            return answer
        finally:
            self._users -= 1
            wanted = search.listing.names if search else {}
            if self._settings.cache_mode == "none":
                self._spawn(self._forget_after(0 if is_final or not search else UNFINISHED_SECONDS))
            elif wanted and (self._housekeeping is None or self._housekeeping.done()):
                # Not background work, which is cancelled: a command's run must end with it done.
                self._housekeeping = asyncio.create_task(self._keep_house(wanted))

    async def aclose(self) -> None:
        with suppress(QuireError, OSError):
            await self._intake.flush()
        if self._housekeeping:
            await self._housekeeping

    async def _begin(self, request: SearchRequest, on_progress: Progress) -> Search:
        query, deadlines = parse_query(request.query), Deadlines.within(request.seconds)
        if not query.words:
            raise QuireError(
                Code.EMPTY_QUERY, "The query has no letters or digits. Give some words."
            )
        listing, collection = await self._find(request.path, deadlines)
        self._indexer.forget_old_failures()
        return Search(
            request=request,
            query=query,
            deadlines=deadlines,
            on_progress=on_progress,
            listing=listing,
            collection=collection,
            unfinished=self._indexer.unfinished(listing.documents, collection),
        )

    async def _find(self, path: str | None, deadlines: Deadlines) -> tuple[Listing, Collection]:
        if path and split_attachment(path)[1]:
            listing = listing_of_attachment(await self._library.locate(path))
            await asyncio.to_thread(self._read_news)
            return listing, await asyncio.to_thread(self._collect, listing, lambda: False)
        scope = await asyncio.to_thread(scope_of, self._library.policy, path)
        listing, collection = await self._look(scope, deadlines.listing, deadlines.reading)
        if not listing.finished and scope not in self._long_listings:
            self._long_listings[scope] = self._spawn(self._index_all(scope))
        return listing, collection

    def _read_news(self) -> None:
        for span in self._shards.news():
            if span.version:
                sha256, _, name = span.key.partition(".")
                held = format_named(name) if name in SIGNED else None
                self._lister.sources.remember(span.version, Content(sha256, held))

    async def _look(
        self, scope: Scope, listed_by: float, opened_by: float
    ) -> tuple[Listing, Collection]:
        """Find the files, and what is indexed of them already."""
        abandoned = threading.Event()

        def past(deadline: float) -> Callable[[], bool]:
            return lambda: abandoned.is_set() or time.monotonic() > deadline

        def look() -> tuple[Listing, Collection]:
            self._read_news()
            picture_seconds = PICTURE_LISTING_SECONDS if listed_by < math.inf else math.inf
            listing = self._lister.list_files(scope, past(listed_by), picture_seconds)
            return listing, self._collect(listing, past(opened_by))

        try:
            return await asyncio.to_thread(look)
        finally:
            abandoned.set()

    def _collect(self, listing: Listing, must_stop: Callable[[], bool]) -> Collection:
        while True:
            collection = self._shards.collect(listing.names, must_stop)
            if not listing.add_attachments(collection.coverage):
                return collection

    async def _index_all(self, scope: Scope) -> None:
        """Go on with a folder that is too large even to list within one call."""
        try:
            listing, collection = await self._look(scope, math.inf, math.inf)
            unfinished = self._indexer.unfinished(listing.documents, collection)
            texts = [it for it in unfinished if not it.file.format.is_picture]
            await self._indexer.read_texts(texts, awaited_until=0)
        finally:
            del self._long_listings[scope]

    async def _answer_in_time(self, search: Search) -> Answer:
        if not search.unfinished:
            return await self._answer(search)
        deadline, fresh = search.deadlines.reading, search.unfinished
        slow: list[asyncio.Task[None]] = []
        while fresh:  # The documents, then the attachments that they turn out to have.
            texts = [it for it in fresh if not it.file.format.is_picture]
            reading = self._spawn(self._indexer.read_texts(texts, deadline))
            slow.append(self._spawn(self._read_scans_after(reading, fresh)))
            await self._await([reading], search)
            known = set(search.listing.names)
            await self._catch_up(search)
            attached = [it for it in search.listing.documents if it.key not in known]
            fresh = self._indexer.unfinished(attached, search.collection)
            search.unfinished += fresh
        waiting = sum(
            len(it.scans) + (it.file.format.is_picture and it.lacks_text)
            for it in search.unfinished
        )
        if search.request.patient or 0 < waiting <= MAX_AWAITED_SCANS:
            await self._await(slow, search)
        await self._catch_up(search)
        answer = await self._answer(search)
        if not answer.found.hits and answer.report.pending and time.monotonic() < deadline:
            await self._await(slow, search)
            await self._catch_up(search)
            answer = await self._answer(search)
        return answer

    async def _read_scans_after(self, texts: asyncio.Task[None], documents: list[Indexing]) -> None:
        await asyncio.wait([texts])
        await self._indexer.read_scans(documents)

    async def _await(self, tasks: list[asyncio.Task[None]], search: Search) -> None:
        coverages = [progress.coverage.indexed for progress in search.unfinished]

        async def report() -> None:
            done = sum(map(len, coverages))
            await search.on_progress(done, None, f"{done:,} pages indexed")

        if await finished_by(search.deadlines.reading, tasks, report):
            for task in tasks:
                task.result()

    async def _catch_up(self, search: Search) -> None:
        flushed = self._spawn(self._intake.flush(search.listing.names))
        if await finished_by(search.deadlines.indexing, [flushed]):
            flushed.result()
        search.collection = await asyncio.to_thread(self._collect, search.listing, lambda: True)

    async def _answer(self, search: Search) -> Answer:
        listing, collection = search.listing, search.collection
        error = search.unfinished[0].failures.error if search.unfinished else None
        if error and listing.is_one_file and not collection.leaf_count:
            raise QuireError(error.code, error.message)
        per_file = search.request.per_file
        ranking = await asyncio.to_thread(Ranking, collection, search.query, needs_all=per_file)
        finder, tally = HitFinder(self._reader, self._spawn, search, ranking), None
        if per_file:
            ranks = SemanticRanks()
            found, tally = await find_per_file(finder, search, ranking)
        else:
            ranks = await self._semantic.ranks(search, ranking)
            found = await finder.find(_candidates(search, ranking, ranks))
        return Answer(
            found=found,
            report=report_coverage(listing, collection, search.unfinished, ranks.pending),
            keys=list(search.listing.names),
            strategy=ranks.strategy,
            phrases_dropped=ranking.phrases_dropped,
            fallback=ranks.fallback,
            absent=ranking.absent,
            compounds=ranking.compounds,
            tally=tally,
        )

    async def _forget_after(self, seconds: float) -> None:
        self._kept_until = max(self._kept_until, time.monotonic() + seconds)
        await asyncio.sleep(seconds)
        if not self._users and (not seconds or time.monotonic() >= self._kept_until):
            self._semantic.keep_only(())
            await asyncio.to_thread(self._shards.trim, 0)

    async def _keep_house(self, wanted: dict[str, str]) -> None:
        settings = self._settings
        expiry = time.time() - settings.cache_retention_days * _DAY_SECONDS
        with suppress(QuireError, OSError):  # With a full disk, the shards stay as they are.
            await asyncio.to_thread(self._shards.tidy, wanted, expiry)
        if not self._users:
            self._semantic.keep_only(wanted)
            await asyncio.to_thread(self._shards.trim, settings.cache_max_bytes, wanted)
        self._library.sweep_if_due(self._library.store, lease_ended=True)


def _candidates(search: Search, ranking: Ranking, ranks: SemanticRanks) -> Iterator[Candidate]:
    """Yield the pages that the query names, and then the ranked ones."""
    named = []
    if search.listing.is_one_file and not ranking.required:
        file = search.listing.documents[0]
        coverage = search.collection.coverage[file.key]
        numbers = (
            search.query.named_pages(coverage.leaf_count or 0) if file.format.has_pages else []
        )
        named = [(file.key, number) for number in numbers if number in coverage.indexed]
    yield from (Candidate(name, named=True) for name in named)
    by_name = set(ranking.by_name)
    for it in ranks.candidates(ranking):
        if it.name not in named:
            yield Candidate(it.name, named=True) if it.name in by_name else it
