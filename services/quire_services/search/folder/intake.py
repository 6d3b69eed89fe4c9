"""Leaves on their way to a shard. They are gathered, so that many small files make one shard."""

import asyncio
import math
import time
from collections.abc import Container, Iterable, Sequence

import msgspec

from quire_model.errors import QuireError
from quire_model.parts import Attachment, Notice
from quire_services.search.folder.listing import File
from quire_services.search.folder.open_shards import FULL_SHARD_LEAVES, OpenShards
from quire_services.search.shard import Contents, Coverage, Leaf, Span

# Shards start small and double, so that a first search is indexed while it is being read.
FIRST_SHARD_LEAVES = 450
MAX_GATHERED_CHARS = 12_000_000
# Slow work, such as OCR, is saved this often, so that a kill loses little.
MAX_GATHERING_SECONDS = 10


class IndexFailures(msgspec.Struct):
    """What went wrong with a document, or with some of its pages."""

    error: QuireError | None = None
    pages: dict[int, QuireError] = {}
    since: float = msgspec.field(default_factory=time.monotonic)


class Indexing(msgspec.Struct, weakref=True):
    """A document that is being indexed. Its coverage counts what is not in a shard yet, too."""

    file: File
    coverage: Coverage
    failures: IndexFailures
    is_lost: bool = False  # A shard could not be written, so the coverage claims too much.

    @property
    def lacks_text(self) -> bool:
        unread = (
            self.coverage.leaf_count is None or self.coverage.unread - self.failures.pages.keys()
        )
        return bool(unread) and not self.failures.error

    @property
    def scans(self) -> set[int]:
        return set() if self.failures.error else self.coverage.scans - self.failures.pages.keys()


class Intake:
    def __init__(self, shards: OpenShards) -> None:
        self._shards = shards
        self._gathered: dict[str, tuple[Span, list[Leaf]]] = {}
        self._sources: dict[str, Indexing] = {}  # Of what is gathered.
        self._leaf_count = self._chars = 0
        self._since = -math.inf
        self._target = FIRST_SHARD_LEAVES
        self._building: dict[asyncio.Task[None], list[str]] = {}

    async def put(
        self,
        progress: Indexing,
        leaf_count: int,
        leaves: Sequence[Leaf] = (),
        *,
        scans: Sequence[int] = (),
        recognised: Sequence[int] = (),
        attachments: Sequence[Attachment] = (),
        illegible: Sequence[int] = (),
        omitted: Sequence[Notice] = (),
    ) -> None:
        """Take some of a document's leaves. A reader waits here while indexing falls behind."""
        file, numbers = progress.file, [leaf.number for leaf in leaves]
        progress.coverage.add(
            Span(
                key=file.key,
                leaf_count=leaf_count,
                numbers=numbers,
                scans=list(scans),
                recognised=list(recognised),
            )
        )
        if not self._gathered:
            after_pause = time.monotonic() - self._since > 2 * MAX_GATHERING_SECONDS
            self._target = min(
                FULL_SHARD_LEAVES, FIRST_SHARD_LEAVES if after_pause else 2 * self._target
            )
            self._since = time.monotonic()
        if file.key not in self._gathered:
            version = file.version if file.settled else None
            span = Span(key=file.key, leaf_count=leaf_count, version=version, wanted_at=time.time())
            self._gathered[file.key] = (span, [])
        self._sources[file.key] = progress
        span, held = self._gathered[file.key]
        span.scans += scans
        span.recognised += recognised
        span.attachments = span.attachments or list(attachments)
        span.illegible += illegible
        span.omitted += [notice for notice in omitted if notice not in span.omitted]
        for leaf in leaves:
            held.append(leaf)
            self._leaf_count += 1
            self._chars += len(leaf.text)
        if (
            self._leaf_count >= self._target
            or self._chars >= MAX_GATHERED_CHARS
            or time.monotonic() - self._since > MAX_GATHERING_SECONDS
        ):
            earlier = list(self._building)
            self._start_building()
            if earlier:
                await asyncio.wait(earlier)

    async def flush(self, keys: Container[str] | None = None) -> None:
        """Return once all that was put of these documents, or of any, is in a shard."""

        def concerns(held: Iterable[str]) -> bool:
            return any(keys is None or key in keys for key in held)

        if concerns(self._gathered):
            self._start_building()
        for task in [task for task, held in self._building.items() if concerns(held)]:
            await asyncio.shield(task)

    def _start_building(self) -> None:
        # Workers finish in any order, and the order of rows settles ties.
        contents = [
            (span, [leaf for _, leaf in sorted({it.number: it for it in leaves}.items())])
            for span, leaves in self._gathered.values()
        ]
        task = asyncio.create_task(self._build(contents, list(self._sources.values())))
        self._building[task] = list(self._gathered)
        task.add_done_callback(self._building.pop)
        self._gathered, self._sources, self._leaf_count, self._chars = {}, {}, 0, 0

    async def _build(self, contents: Contents, sources: list[Indexing]) -> None:
        try:
            await asyncio.to_thread(self._shards.add, contents)
        except Exception:
            for progress in sources:
                progress.is_lost = True
            raise
