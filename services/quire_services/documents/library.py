"""Opens documents under leases, in the store that the cache mode and their secrecy call for."""

import asyncio
import hmac
import secrets
from collections.abc import AsyncIterator, Coroutine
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
from quire_model.identity import Ref
from quire_model.pages import ExtractionOptions
from quire_services.documents.failure_cache import FailureCache
from quire_services.documents.fingerprint import fingerprint
from quire_services.documents.pdf import Description, PdfDocument
from quire_services.documents.pdf_jobs import describe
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
        self._failure_cache = FailureCache()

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

    async def pdf_ref(
        self, source: Source, password: str | None = None, options: ExtractionOptions | None = None
    ) -> Ref:
        options = options or self.settings.extraction_options
        return await self.ref_for(source, (options, self.settings.max_pages), password)

    def store_for(self, source: Source, password: str | None = None) -> Store:
        return self.private_store if password or source.private else self.store

    @asynccontextmanager
    async def lease(self, ref: Ref, store: Store | None = None) -> AsyncIterator[StoredDocument]:
        """Hold a generation, which need not exist yet, against eviction and deletion."""
        stored = self._in_use.get(ref)
        if stored is None:
            stored = StoredDocument(
                ref, store or self.store, self.pool, self.scratch, self._failure_cache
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
                self._track_closing(self._close(stored), ref)
            else:
                self.sweep_if_due(stored.store)

    @asynccontextmanager
    async def open_stored(self, source: Source, variant: object) -> AsyncIterator[StoredDocument]:
        """Lease the records of any file. `variant` is whatever else changes them."""
        async with self.lease(
            await self.ref_for(source, variant), self.store_for(source)
        ) as stored:
            stored.source = source
            yield stored

    @asynccontextmanager
    async def open_pdf(
        self,
        source: Source,
        password: str | None = None,
        options: ExtractionOptions | None = None,
        *,
        background: bool = False,
    ) -> AsyncIterator[PdfDocument]:
        """Open a PDF, by default with the server's options. No page is extracted yet."""
        options = options or self.settings.extraction_options
        ref = await self.pdf_ref(source, password, options)
        async with self.lease(ref, self.store_for(source, password)) as stored:
            stored.source, stored.password = source, password or None
            document = await stored.once("pdf", lambda: self._describe(stored, options, background))
            await document.rescan()
            yield document

    @asynccontextmanager
    async def reopen_pdf(self, ref: Ref) -> AsyncIterator[PdfDocument]:
        """Open a generation that is in use or in the cache, with no source at hand."""
        if ref not in self._in_use and not self.store.holds(ref):
            raise _not_cached()
        async with self.lease(ref) as stored:
            document = await stored.once("pdf", lambda: _cached_pdf(stored))
            await document.rescan()
            yield document

    def user_count(self, ref: Ref) -> int:
        return self._in_use[ref].user_count if ref in self._in_use else 0

    def forget_failure(self, ref: Ref) -> None:
        self._failure_cache.forget(ref)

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

    async def _describe(
        self, stored: StoredDocument, options: ExtractionOptions, background: bool
    ) -> PdfDocument:
        if description := await stored.read("description", Description):
            return PdfDocument(stored, description)
        with self._failure_cache.attempt(stored.ref, "describe"):
            info = await describe(self.pool, await stored.subject(), background=background)
        created_at = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        description = Description(info, options, created_at)
        await stored.write("description", description)
        return PdfDocument(stored, description)

    def _track_closing(self, closing: Coroutine[Any, Any, None], ref: Ref) -> None:
        task = asyncio.create_task(closing)
        self._closing[task] = ref
        task.add_done_callback(self._closing.pop)

    async def _close(self, stored: StoredDocument) -> None:
        await stored.close()
        if stored.is_corrupt:
            await asyncio.to_thread(stored.store.remove, stored.ref, "corrupt")
        elif self.settings.cache_mode == "none":
            await asyncio.to_thread(stored.store.remove, stored.ref, "deleted")
        self.sweep_if_due(stored.store, lease_ended=True)


async def _cached_pdf(stored: StoredDocument) -> PdfDocument:
    description = await stored.read("description", Description)
    if description is None:
        if await asyncio.to_thread(stored.generation.names):
            stored.is_corrupt = True
            raise QuireError(
                Code.CORRUPT_GENERATION, "The cached copy is damaged. Open the file again."
            )
        raise _not_cached()
    return PdfDocument(stored, description)


def _not_cached() -> QuireError:
    return QuireError(Code.CACHE_GENERATION_MISSING, "That document is not cached. Call pdf_open.")
