"""Opens documents under leases, in the store that the cache mode and their secrecy call for."""

import asyncio
import hmac
import secrets
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from quire_cache.location import persistent_store
from quire_cache.store import Store
from quire_limits.paths import PathPolicy
from quire_limits.pool import Subject, WorkerPool
from quire_limits.scratch import Scratch
from quire_limits.settings import Settings
from quire_model.anchors import split_attachment
from quire_model.errors import Code, QuireError
from quire_model.formats import Format
from quire_model.identity import Ref
from quire_model.pages import ExtractionOptions
from quire_model.parts import MAX_ATTACHMENT_DEPTH, Info
from quire_services.documents.copies import PrivateCopy, source_changed
from quire_services.documents.document import Description, Document, describe_into
from quire_services.documents.failure_cache import FailureCache
from quire_services.documents.fingerprint import fingerprint
from quire_services.documents.sources import FileVersion, LocalSources, Source, source_of_bytes
from quire_services.documents.stored import StoredDocument

MAX_KNOWN = 20_000


class Known(NamedTuple):
    """What a listing may say of a file that has been opened."""

    version: FileVersion
    pages: int
    title: str | None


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
        self._knows_software = False  # The first fingerprint reads files.
        self._in_use: dict[Ref, StoredDocument] = {}
        self._closing: dict[asyncio.Task[None], Ref | None] = {}
        self._sweeps: dict[Store, asyncio.Task[Any]] = {}
        self.failure_cache = FailureCache()
        self.known: dict[Path, Known] = {}

    async def locate(self, spelled: str | Path, password: str | None = None) -> Source:
        """Find and hash a local file or an attachment, under the path policy and size limit."""
        file, numbers = split_attachment(str(spelled))
        if len(numbers) > MAX_ATTACHMENT_DEPTH:
            raise too_deep()
        source = await asyncio.to_thread(self._sources.find, file)
        for number in numbers:
            async with self.open(source, password) as document:
                name, data = await document.attachment(number)
            source = replace(
                await asyncio.to_thread(source_of_bytes, name, data),
                path=source.path,
                private=bool(password),
                attachment=(*source.attachment, number),
            )
        return source

    async def ref_for(self, source: Source, variant: object, password: str | None = None) -> Ref:
        """Name the generation of `source`. `variant` is whatever else changes its records."""
        # Whoever lacks the password computes another name, and so finds nothing cached.
        secret = None
        if password or source.private:
            given = (password or "").encode(errors="replace")
            secret = hmac.digest(self._secret, given, "sha256")
        if not self._knows_software:
            await asyncio.to_thread(fingerprint)
            self._knows_software = True
        return Ref(source.sha256, fingerprint(variant, secret))

    async def document_ref(
        self, source: Source, format: Format, password: str | None, options: ExtractionOptions
    ) -> Ref:
        variant = (format.name, options, self.settings.max_pages)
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
                self._close_later(self._close(stored), ref)
            else:
                self.sweep_if_due(stored.store)

    @asynccontextmanager
    async def copied(self, source: Source, password: str | None = None) -> AsyncIterator[Subject]:
        """Lend a document to workers, with nothing cached."""
        copy = PrivateCopy(self.pool, self.scratch, source.format, password or None, source.private)
        try:
            if not await copy.fill(source.sha256, [source.open]):
                (await asyncio.to_thread(source.open)).close()  # It says if it is gone or denied.
                raise source_changed()
            yield copy.subject
        finally:  # No await here, so that a cancellation cannot skip it.
            self._close_later(copy.remove(), None)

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
        """Open a document, by default as what it holds and with the server's options."""
        options = options or self.settings.extraction_options
        format = format or source.format
        ref = await self.document_ref(source, format, password, options)
        async with self.lease(ref, self.store_for(source, password)) as stored:
            stored.source, stored.format, stored.password = source, format, password or None
            document = await stored.once("document", lambda: _opened(stored, options, background))
            await document.rescan()
            if not password:
                self.note(source, format, document.info)
            yield document

    def note(self, source: Source, format: Format, info: Info) -> None:
        if source.path and source.version and not source.attachment:
            if len(self.known) >= MAX_KNOWN:
                del self.known[next(iter(self.known))]
            pages = info.part_count * format.has_pages
            title = info.metadata.title or info.opening_title
            self.known[source.path] = Known(source.version, pages, title)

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

    def _close_later(self, work: Coroutine[Any, Any, None], ref: Ref | None) -> None:
        closing = asyncio.create_task(work)
        self._closing[closing] = ref
        closing.add_done_callback(self._closing.pop)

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
        info = await describe_into(stored, options, background)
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


def too_deep() -> QuireError:
    return QuireError(
        Code.NESTED_TOO_DEEPLY,
        f"Attachments are read {MAX_ATTACHMENT_DEPTH} deep at most. Save the inner one as a file.",
    )


def _not_cached() -> QuireError:
    return QuireError(Code.CACHE_GENERATION_MISSING, "That document is not cached. Call pdf_open.")
