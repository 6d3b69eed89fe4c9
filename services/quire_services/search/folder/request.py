"""What is asked of a search, and what it has established so far."""

import time
from typing import Self

import msgspec

from quire_services.deadlines import ANSWER_SECONDS, Progress
from quire_services.search.folder.intake import Indexing
from quire_services.search.folder.listing import Listing
from quire_services.search.query import Query
from quire_services.search.semantic.model import Strategy
from quire_services.search.shard import Collection


class SearchRequest(msgspec.Struct, frozen=True, kw_only=True):
    query: str
    path: str | None = None  # None means all roots.
    count: int = 5
    strategy: Strategy | None = None  # None means hybrid where semantic search is on.
    seconds: float = ANSWER_SECONDS
    per_file: bool = False  # One hit for each file with a page that holds all the words.
    patient: bool = False  # Wait for slow work, even when there are hits without it.


class Deadlines(msgspec.Struct, frozen=True):
    """When each step must be over, so that the later ones have their share of the time."""

    listing: float
    reading: float
    indexing: float
    hits: float

    @classmethod
    def within(cls, seconds: float) -> Self:
        now = time.monotonic()
        return cls(*(now + share * seconds for share in (0.4, 0.65, 0.8, 1)))


class Search(msgspec.Struct, kw_only=True):
    request: SearchRequest
    query: Query
    deadlines: Deadlines
    on_progress: Progress
    listing: Listing
    collection: Collection
    unfinished: list[Indexing]
