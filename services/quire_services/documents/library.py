"""Opens documents under leases, in the store that the cache mode and their secrecy call for."""

import asyncio
import hmac
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from quire_cache.location import persistent_store
from quire_cache.store import Store
from quire_limits.paths import PathPolicy
from quire_limits.pool import WorkerPool
from quire_limits.scratch import Scratch
from quire_limits.settings import Settings
from quire_model.errors import Code, QuireError
from quire_model.formats import Format, require_format
from quire_model.identity import Ref
from quire_model.pages import ExtractionOptions
from quire_services.documents.document import Description, Document, describe_into
from quire_services.documents.failure_cache import FailureCache
from quire_services.documents.fingerprint import fingerprint
from quire_services.documents.sources import LocalSources, Source
from quire_services.documents.stored import StoredDocument


class Library:
    def __init__(
        self, settings: Settings, policy: PathPolicy, pool: WorkerPool, scratch: Scratch
    ) -> None:
        self.settings = settings
        self.policy = policy
        self.pool = pool
        self.scratch = scratch
        self.private_store = Store(
            scratch.path / "cache", settings.cache_max_bytes, settings.cache_retention_days
        )
        is_persistent = settings.cache_mode == "persistent"
        self.store = persistent_store(settings) if is_persistent else self.private_store
        self._sources = LocalSources(policy, settings.max_document_bytes)
        self._secret = secrets.token_bytes(32)
        self._in_use: dict[Ref, StoredDocument] = {}
        self._closing: dict[asyncio.Task[None], Ref] = {}
        self._sweeps: dict[Store, asyncio.Task[Any]] = {}
        self.failure_cache = FailureCache()

    async def locate(self, spelled: str | Path) -> Source:
        """Find and hash a local file, under the path policy and the size limit."""
        return await asyncio.to_thread(self._sources.find, spelled)

    async def ref_for(self, source: Source, variant: object, password: str | None = None) -> Ref:
        """Name the generation of `source`. `variant` is whatever else changes its records."""
        # Whoever lacks the password computes another name, and so finds nothing cached.
        secret = None
        if password or source.private:
            given = (password or "").encode(errors="replace")
            secret = hmac.digest(self._secret, given, "sha256")
        return Ref(source.sha256, await asyncio.to_thread(fingerprint, variant, secret))

    async def document_ref(
        self, source: Source, format: Format, password: str | None, options: ExtractionOptions
    ) -> Ref:
        variant = (format.name, options if format.on_demand else None, self.settings.max_pages)
        return await self.ref_for(source, variant, password)

    def store_for(self, source: Source, password: str | None = None) -> Store:
        return self.private_store if password or source.private else self.store

    @asynccontextmanager
    async def lease(self, ref: Ref, store: Store | None = None) -> AsyncIterator[StoredDocument]:
        """Hold a generation, which need not exist yet, against eviction and deletion."""
        stored = self._in_use.get(ref)
        if stored is None:
            stored = StoredDocument(
                ref, store or self.store, self.pool, self.scratch, self.failure_cache
            )
            self._in_use[ref] = stored
        stored.user_count += 1
        try:
            await stored.wait_for_lease()
            yield stored
        finally:  # No await here, so that a cancellation cannot skip it.
            stored.user_count -= 1
            if stored.user_count == 0:
                del self._in_use[ref]
                closing = asyncio.create_task(self._close(stored))
                self._closing[closing] = ref
                closing.add_done_callback(self._closing.pop)
            else:
                self.sweep_if_due(stored.store)

    @asynccontextmanager
    async def open_stored(self, source: Source, variant: object) -> AsyncIterator[StoredDocument]:
        """Lease the records of any file. `variant` is whatever else changes them."""
        async with self.lease(
            await self.ref_for(source, variant), self.store_for(source)
        ) as stored:
            stored.source, stored.format = source, require_format(source.name)
            yield stored

    @asynccontextmanager
    async def open(
        self,
        source: Source,
        password: str | None = None,
        options: ExtractionOptions | None = None,
        *,
        format: Format | None = None,
        background: bool = False,
    ) -> AsyncIterator[Document]:
        """Open a document, by default as its name says and with the server's options."""
        options = options or self.settings.extraction_options
        format = format or require_format(source.name)
        ref = await self.document_ref(source, format, password, options)
        async with self.lease(ref, self.store_for(source, password)) as stored:
            stored.source, stored.format, stored.password = source, format, password or None
            document = await stored.once("document", lambda: _opened(stored, options, background))
            await document.rescan()
            yield document

    @asynccontextmanager
    async def reopen(self, ref: Ref) -> AsyncIterator[Document]:
        """Open a generation that is in use or in the cache, with no source at hand."""
        if ref not in self._in_use and not self.store.holds(ref):
            raise _not_cached()
        async with self.lease(ref) as stored:
            document = await stored.once("document", lambda: _cached(stored))
            await document.rescan()
            yield document

    def user_count(self, ref: Ref) -> int:
        return self._in_use[ref].user_count if ref in self._in_use else 0

    async def settled(self, ref: Ref) -> None:
        """Wait until the leases that have ended on `ref` are really let go."""
        if closing := [task for task, closed in self._closing.items() if closed == ref]:
            await asyncio.wait(closing)

    def sweep_if_due(self, store: Store, *, lease_ended: bool = False) -> None:
        running = self._sweeps.get(store)
        if running and not running.done():
            if lease_ended:  # That sweep may have found the generation still leased.
                running.add_done_callback(lambda _: self.sweep_if_due(store, lease_ended=True))
        elif store.sweep_is_due(lease_ended=lease_ended):
            self._sweeps[store] = asyncio.create_task(asyncio.to_thread(store.sweep))

    async def close(self) -> None:
        while busy := [
            task for task in (*self._closing, *self._sweeps.values()) if not task.done()
        ]:
            await asyncio.wait(busy)

    async def _close(self, stored: StoredDocument) -> None:
        await stored.close()
        if stored.is_corrupt:
            await asyncio.to_thread(stored.store.remove, stored.ref, "corrupt")
        elif self.settings.cache_mode == "none":
            await asyncio.to_thread(stored.store.remove, stored.ref, "deleted")
        self.sweep_if_due(stored.store, lease_ended=True)


async def _opened(stored: StoredDocument, options: ExtractionOptions, background: bool) -> Document:
    description = await stored.read("description", Description)
    if description is None:
        info = await describe_into(stored, background)
        created_at = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        description = Description(stored.format.name, info, options, created_at)
        await stored.write("description", description)
    return Document(stored, description)


async def _cached(stored: StoredDocument) -> Document:
    description = await stored.read("description", Description)
    if description is None:
        if await asyncio.to_thread(stored.generation.names):
            raise stored.corrupt()
        raise _not_cached()
    return Document(stored, description)


def _not_cached() -> QuireError:
    return QuireError(Code.CACHE_GENERATION_MISSING, "That document is not cached. Call pdf_open.")
