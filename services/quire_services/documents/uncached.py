"""A small document among many. Few will be read again, and storing each costs more than that."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager
from typing import TypeVar

from quire_limits.pool import Subject
from quire_limits.pool.page_runner import PageFailure
from quire_model.identity import Ref
from quire_model.pages import ExtractionOptions
from quire_model.parts import Info, Part, PlainPart
from quire_services.documents.document import Document
from quire_services.documents.jobs import describe, read_plain_pages
from quire_services.documents.library import Library
from quire_services.documents.sources import Source

T = TypeVar("T")

MAX_UNCACHED_BYTES = 256 * 2**10
_INLINE_CHARS = 5000  # So little is dealt with sooner than a thread wakes.


class UncachedDocument:
    """Its methods are those of `Document`."""

    def __init__(
        self, library: Library, ref: Ref, subject: Subject, info: Info, parts: list[Part]
    ) -> None:
        self.info = info
        self.all_parts = range(1, info.part_count + 1)
        self._library = library
        self._ref = ref
        self._subject = subject
        self._parts = parts

    async def reading(self, consume: Callable[[Iterator[Part]], T], numbers: Sequence[int]) -> T:
        parts = [self._parts[number - 1] for number in numbers]
        if sum(len(it.text) for part in parts for it in part.elements) <= _INLINE_CHARS:
            return consume(iter(parts))
        return await asyncio.to_thread(consume, iter(parts))

    async def read_plain_text(
        self,
        numbers: Iterable[int],
        receive: Callable[[PlainPart | PageFailure], Awaitable[None]],
        *,
        background: bool = False,
    ) -> None:
        pool, failures = self._library.pool, self._library.failure_cache
        await read_plain_pages(
            pool, self._subject, failures, self._ref, numbers, receive, background
        )


@asynccontextmanager
async def open_once(
    library: Library, source: Source, options: ExtractionOptions, background: bool, of_many: bool
) -> AsyncIterator[Document | UncachedDocument]:
    """Open a document through the cache only if it is large, there already, or one of few."""
    ref = await library.document_ref(source, source.format, None, options)
    if not of_many or source.size > MAX_UNCACHED_BYTES or library.store_for(source).holds(ref):
        async with library.open(source, options=options, background=background) as document:
            yield document
        return
    parts: list[Part] = []

    async def take(part: Part) -> None:
        parts.append(part)

    async with library.copied(source) as subject:
        with library.failure_cache.attempt(ref, "describe"):
            info = await describe(library.pool, subject, options, take, background=background)
        library.note(source, source.format, info)
        yield UncachedDocument(library, ref, subject, info, parts)
