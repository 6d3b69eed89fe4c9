"""Which files say something: each one's best passage and count, and the files that do not."""

import asyncio
from pathlib import Path

import msgspec

from quire_services.search.folder.hits import Candidate, FoundHits, HitFinder
from quire_services.search.folder.request import Search
from quire_services.search.ranking import Ranking

MAX_TRIES = 4  # Of one file's pages, where the best ones match only in hidden text or a header.


class FileTally(msgspec.Struct, frozen=True):
    words: list[str]  # Those that a page had to hold.
    counts: dict[str, int]  # Matching pages or passages, by each document's key.
    without: list[Path]


async def find_per_file(
    finder: HitFinder, search: Search, ranking: Ranking
) -> tuple[FoundHits, FileTally]:
    matching = await asyncio.to_thread(_by_document, ranking)
    keys, found = list(matching), FoundHits()
    waiting, later = keys[: search.request.count], keys[search.request.count :]
    for attempt in range(MAX_TRIES):
        candidates = [Candidate((key, it)) for key in waiting for it in matching[key][attempt:][:1]]
        if candidates and not found.unchecked:
            found = await finder.find(iter(candidates), len(found.hits) + len(candidates))
        shown = {hit.files[0].key for hit in found.hits}
        waiting = [key for key in waiting if key not in shown]
    found.has_more = bool(later)
    # A file that could not be checked is not said to lack the words.
    unseen = {key for key in waiting if len(matching[key]) <= MAX_TRIES and not found.unchecked}
    without = [
        file.path
        for key, files in search.listing.copies.items()
        if (key not in matching or key in unseen) and search.collection.coverage[key].is_whole
        for file in files
        if file.path not in found.failed
    ]
    counts = {key: len(numbers) for key, numbers in matching.items()}
    return found, FileTally([it.label for it in ranking.required], counts, sorted(without))


def _by_document(ranking: Ranking) -> dict[str, list[int]]:
    matching: dict[str, list[int]] = {}
    for key, number in ranking.leaves():
        matching.setdefault(key, []).append(number)
    return matching
