"""One leased generation, shared by all the calls in this process that are using it."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import msgspec

from quire_cache.generation import Generation
from quire_cache.store import Store
from quire_limits.pool import Subject, WorkerPool
from quire_limits.scratch import Scratch
from quire_model.errors import Code, QuireError
from quire_model.formats import Format
from quire_model.identity import Ref
from quire_services.documents.copies import Opener, PrivateCopy, source_changed
from quire_services.documents.failure_cache import FailureCache
from quire_services.documents.sources import Source, hash_stream

T = TypeVar("T")


class StoredDocument:
    """Typed records in the cache, and a private copy of the document for workers to read."""

    generation: Generation
    format: Format  # Known once it is opened as a document.

    def __init__(
        self,
        ref: Ref,
        store: Store,
        pool: WorkerPool,
        scratch: Scratch,
        failure_cache: FailureCache,
    ) -> None:
        self.ref = ref
        self.store = store
        self.pool = pool
        self.failure_cache = failure_cache
        self.source: Source | None = None  # The latest place where these bytes were seen.
        self.password: str | None = None
        self.user_count = 0
        self.is_corrupt = False
        self._scratch = scratch
        self._copy: PrivateCopy | None = None
        self._memos: dict[str, Any] = {}
        self._memo_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._leasing = asyncio.create_task(asyncio.to_thread(store.lease, ref))

    async def wait_for_lease(self) -> None:
        self.generation = await asyncio.shield(self._leasing)

    async def once(self, name: str, make: Callable[[], Awaitable[T]]) -> T:
        """Return a value that is made once while the document is in use. A failure is not kept."""
        async with self._memo_locks[name]:
            if name not in self._memos:
                self._memos[name] = await make()
        value: T = self._memos[name]
        return value

    def read_now(self, name: str, record_type: type[T]) -> T | None:
        """Like `read`, for code that is already in a thread."""
        content = self.generation.read(name)
        return None if content is None else msgspec.msgpack.decode(content, type=record_type)

    async def read(self, name: str, record_type: type[T]) -> T | None:
        """Return a record, or None if it was never written or has been lost."""
        return await asyncio.to_thread(self.read_now, name, record_type)

    async def write(self, name: str, record: object) -> bool:
        """Store a record, unless another call or process did so first."""
        return await asyncio.to_thread(
            lambda: self.generation.write(name, msgspec.msgpack.encode(record))
        )

    async def subject(self) -> Subject:
        """Return a copy for workers, checked against the document's ID as it is made."""
        source = self.source
        self._copy = self._copy or PrivateCopy(
            self.pool, self._scratch, self.format, self.password, bool(source and source.private)
        )
        openers: list[Opener] = [lambda: self.generation.original.open("rb")]
        if await self._copy.fill(self.ref.sha256, [source.open, *openers] if source else openers):
            return self._copy.subject
        if self.generation.original.exists():
            raise self.corrupt()
        if source:
            raise source_changed()
        raise QuireError(
            Code.CACHE_GENERATION_MISSING, "The cached copy is gone. Open the file again."
        )

    async def keep_original(self) -> None:
        """Keep the bytes too, so that the generation can grow and render without its source."""
        if not await asyncio.to_thread(self._original_is_sound):
            copy = await self.subject()
            await asyncio.to_thread(self.generation.keep_original, copy.path)
            self.is_corrupt = False

    def corrupt(self) -> QuireError:
        """Have the generation removed after its last use, and return the error to raise."""
        self.is_corrupt = True
        return QuireError(
            Code.CORRUPT_GENERATION, "The cached copy is damaged. Open the file again."
        )

    async def close(self) -> None:
        if self._copy:
            await self._copy.remove()
        await asyncio.wait([self._leasing])
        if not self._leasing.exception():
            self._leasing.result().release()

    def _original_is_sound(self) -> bool:
        try:
            with self.generation.original.open("rb") as stream:
                return hash_stream(stream, self.pool.settings.max_document_bytes) == self.ref.sha256
        except (OSError, QuireError):
            return False
