"""Source handles: which generations this process has open, and for whom."""

import asyncio
import unicodedata
import uuid
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, Literal

from quire_cache.store import Store
from quire_front.pdf.base import Wire
from quire_model.errors import Code, QuireError
from quire_model.identity import Ref
from quire_services.documents import Document
from quire_services.runtime import Services

# Assistants seldom close. Past this many, the idlest cached document keeps its handles and gives
# up its lease, its descriptor and its temporary copy.
MAX_LEASED_DOCUMENTS = 64
_REMEMBERED_CLOSES = 10_000


class SourceDescriptor(Wire, kw_only=True):
    source_id: str
    source_kind: Literal["local", "https"]
    source_label: str
    basename: str | None
    host: str | None
    caller_provided_label: bool


class OpenDocument:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.is_complete = False  # As last seen.
        self.closing = asyncio.Lock()
        self.sources: dict[str, SourceDescriptor] = {}
        self.lease: AsyncExitStack | None = None
        self.background: asyncio.Task[None] | None = None
        self.wanted: set[int] = set()  # Pages that the background task has yet to start on.
        self.timed_out = False
        self.calls: set[asyncio.Future[None]] = set()

    async def let_go(self) -> None:
        lease, self.lease = self.lease, None
        if self.background:
            self.background.cancel()
            await asyncio.wait([self.background])
        if lease:
            await lease.aclose()


class Handles:
    def __init__(self, services: Services) -> None:
        self._library = services.library
        self._in_background = services.in_background
        self._is_persistent = services.settings.cache_mode == "persistent"
        self.open: dict[Ref, OpenDocument] = {}  # The least recently used comes first.
        self.closed_refs: dict[Ref, None] = {}
        self.closed_sources: dict[str, Ref] = {}

    async def add(self, document: Document, descriptor: SourceDescriptor) -> OpenDocument:
        state = await self.restore(document.ref, OpenDocument(document.stored.store), descriptor)
        state.is_complete = document.is_complete
        leased = [
            s for s in self.open.values() if s.lease and s.store is not self._library.private_store
        ]
        if len(leased) > MAX_LEASED_DOCUMENTS and leased[0] is not state:
            await leased[0].let_go()
        return state

    async def restore(
        self, ref: Ref, state: OpenDocument, descriptor: SourceDescriptor
    ) -> OpenDocument:
        """Give a generation a handle and a lease. `state` serves if it is not open already."""
        state = self.open.setdefault(ref, state)
        state.sources[descriptor.source_id] = descriptor
        self.closed_refs.pop(ref, None)
        self.closed_sources.pop(descriptor.source_id, None)
        if state.lease is None:
            state.lease = AsyncExitStack()
            await state.lease.enter_async_context(self._library.lease(ref, state.store))
        return state

    def extract_later(self, ref: Ref, state: OpenDocument, pages: Iterable[int]) -> None:
        """Go on with these pages after the call has answered, until the document is let go."""

        async def extract() -> None:
            async with self._library.reopen(ref) as document:
                while state.wanted:
                    numbers, state.wanted = sorted(state.wanted), set()
                    await document.ensure(numbers, background=True)

        state.wanted.update(pages)
        if state.background is None or state.background.done():
            state.background = self._in_background(extract())

    @asynccontextmanager
    async def use(self, ref: Ref) -> AsyncIterator[Document]:
        """Lend a generation to one call, which the last close waits for."""
        state = self.open.pop(ref, None)
        if state is not None:
            self.open[ref] = state
        elif ref in self.closed_refs:
            raise QuireError(Code.CLOSED_DOCUMENT, "The document was closed. Call pdf_open again.")
        elif not self._is_persistent:
            raise QuireError(
                Code.EXPIRED_PROCESS_STATE, "That document is not open. Call pdf_open."
            )
        finished = asyncio.get_running_loop().create_future()
        calls = state.calls if state else set()
        calls.add(finished)
        try:
            async with self._library.reopen(ref) as document:
                yield document
                if state:
                    state.is_complete = document.is_complete
        finally:
            calls.discard(finished)
            finished.set_result(None)

    def forget(self, ref: Ref, source_id: str) -> SourceDescriptor:
        """Drop one handle. After the last one, the generation takes no new work."""
        state = self.open[ref]
        descriptor = state.sources.pop(source_id)
        _remember(self.closed_sources, source_id, ref)
        if not state.sources:
            del self.open[ref]
            _remember(self.closed_refs, ref, None)
        return descriptor

    async def aclose(self) -> None:
        for state in self.open.values():
            await state.let_go()


def describe_source(
    label: str | None, *, basename: str | None, host: str | None
) -> SourceDescriptor:
    given = _printable(label or "").strip()
    name = _printable(basename) if basename else None
    return SourceDescriptor(
        source_id=str(uuid.uuid4()),
        source_kind="https" if host else "local",
        source_label=given or (name or host or "")[:128],
        basename=name,
        host=host,
        caller_provided_label=bool(given),
    )


def _printable(text: str) -> str:
    return "".join(char for char in text if unicodedata.category(char) not in ("Cc", "Cs"))


def _remember(memory: dict[Any, Any], key: object, value: object) -> None:
    memory[key] = value
    if len(memory) > _REMEMBERED_CLOSES:
        del memory[next(iter(memory))]
