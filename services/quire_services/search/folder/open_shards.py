"""The shards that this process has open. It gets them from the archive, or builds them."""

import secrets
import time
import weakref
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path

import msgspec

from quire_limits.scratch import Scratch, remove_tree
from quire_model.errors import Code, QuireError
from quire_services.failures import log
from quire_services.search.folder.archive import Archive
from quire_services.search.shard import Collection, Contents, Coverage, Leaf, Shard, Span
from quire_services.search.text_index import TextIndex

# About two seconds of indexing: a search may have to wait for one, and a kill loses one.
FULL_SHARD_LEAVES = 3000
SMALL_SHARD_LEAVES = FULL_SHARD_LEAVES // 4
MAX_SMALL_SHARDS = 8
_TOUCH_SECONDS = 60


class _Open(msgspec.Struct):
    shard: Shard
    keys: frozenset[str]
    disk_bytes: int
    used_at: float
    touched_at: float


class OpenShards:
    """All methods block, and may run at once: a shard never changes, and a dict is the only state.

    The archive only saves time. When it fails, searches go on without it.
    """

    def __init__(self, scratch: Scratch, archive: Archive | None) -> None:
        self._scratch = scratch
        self._archive = archive
        self._archived: dict[str, list[Span]] = {}
        self._open: dict[str, _Open] = {}
        # With its shards' names. The next question is most often asked of the same files.
        self._latest: tuple[list[str], Collection] | None = None

    def news(self) -> list[Span]:
        """Look what the archive holds now, and return the spans not seen before."""
        known = self._archived
        with self._using_archive():
            listing = self._archive.listing(known) if self._archive else {}
            self._archived = {name: spans or known[name] for name, spans in listing.items()}
            return [span for spans in listing.values() for span in spans or ()]
        return []

    def collect(self, names: Mapping[str, str], must_stop: Callable[[], bool]) -> Collection:
        """Return these documents as far as they are indexed, opening the shards that it takes."""
        collection, grown = self._collection(names), dict[str, Coverage]()
        for name, spans in sorted(self._archived.items()):
            wanted = [] if name in self._open else [span for span in spans if span.key in names]
            adds = any(
                (grown.get(it.key) or collection.coverage[it.key]).lacks(it) for it in wanted
            )
            if adds and not must_stop() and self._unpack(name, spans):
                for span in wanted:
                    if span.key not in grown:
                        grown[span.key] = deepcopy(collection.coverage[span.key])
                    grown[span.key].add(span)
        return self._collection(names) if grown else collection

    def add(self, contents: Contents) -> None:
        # Names rise with time, so every server prefers the same one of two equal shards.
        name = f"{time.time_ns():016x}{secrets.token_hex(24)}"
        folder = self._scratch.new_folder()
        try:
            shard = Shard.build(contents, folder)
        except ValueError as error:  # What tantivy raises when it cannot write.
            remove_tree(folder)
            raise QuireError(
                Code.STORAGE_FAILED,
                "The search index could not be written. Check the temporary folder's free space.",
            ) from error
        self._keep(name, shard, folder)
        if self._archive:
            with self._using_archive():
                self._archive.save(name, shard.spans, folder)

    def tidy(self, wanted: Container[str], unwanted_before: float) -> None:
        """Merge small shards, and drop the text of documents that no search has wanted for long."""

        def is_stale(span: Span) -> bool:
            return span.key not in wanted and span.wanted_at < unwanted_before

        shards = {name: it.shard for name, it in sorted(self._open.copy().items())}
        small = [name for name, shard in shards.items() if shard.size < SMALL_SHARD_LEAVES]
        stale = [name for name, shard in shards.items() if any(map(is_stale, shard.spans))]
        names = small[:MAX_SMALL_SHARDS] if len(small) >= MAX_SMALL_SHARDS else stale[:1]
        if contents := list(_merged((shards[name] for name in names), wanted, is_stale)):
            self.add(contents)
        for name in names:
            self._close(name)
            if self._archive:
                with self._using_archive():
                    self._archive.remove(name)

    def trim(self, max_bytes: int, wanted: Container[str] = ()) -> None:
        """Close the least recently used shards down to `max_bytes`, but none that is wanted."""
        shards = sorted(self._open.copy().items(), key=lambda pair: pair[1].used_at)
        size = sum(it.disk_bytes for _, it in shards)
        for name, it in shards:
            if size > max_bytes and not any(key in wanted for key in it.keys):
                self._close(name)
                size -= it.disk_bytes

    def _close(self, name: str) -> None:
        self._open.pop(name, None)
        self._latest = None

    def _collection(self, names: Mapping[str, str]) -> Collection:
        shards = sorted(self._open.copy().items())
        useful = {name: it for name, it in shards if not it.keys.isdisjoint(names.keys())}
        latest = self._latest
        if (
            latest
            and latest[0] == list(useful)
            and list(latest[1].names.items()) == [*names.items()]
        ):
            collection = latest[1]
        else:
            collection = Collection((it.shard for it in useful.values()), dict(names))
            self._latest = list(useful), collection
        now = time.time()
        for name, it in useful.items():
            if it.shard in collection.groups:
                it.used_at = now
                if self._archive and now - it.touched_at > _TOUCH_SECONDS:
                    it.touched_at = now
                    with self._using_archive():
                        self._archive.touch(name)
        return collection

    def _unpack(self, name: str, spans: list[Span]) -> bool:
        folder = self._scratch.new_folder()
        with self._using_archive():
            if self._archive and self._archive.unpack(name, folder):
                self._keep(name, Shard(spans, TextIndex.open(folder)), folder)
                return True
        remove_tree(folder)
        return False

    def _keep(self, name: str, shard: Shard, folder: Path) -> None:
        # Not when it is closed: a search may still be reading it.
        weakref.finalize(shard, remove_tree, folder)
        size = sum(path.stat().st_size for path in folder.iterdir())
        keys, now = frozenset(span.key for span in shard.spans), time.time()
        self._open[name] = _Open(shard, keys, size, now, now)

    @contextmanager
    def _using_archive(self) -> Iterator[None]:
        try:
            yield
        except (QuireError, OSError):
            log.debug("The cache could not be used for the search index", exc_info=True)


def _merged(
    shards: Iterable[Shard], wanted: Container[str], is_stale: Callable[[Span], bool]
) -> Iterator[tuple[Span, list[Leaf]]]:
    coverage: defaultdict[str, Coverage] = defaultdict(Coverage)
    for shard in shards:
        for group, span in enumerate(shard.spans):
            if not is_stale(span) and coverage[span.key].lacks(span):
                coverage[span.key].add(span)
                wanted_at = time.time() if span.key in wanted else span.wanted_at
                leaves = [shard.leaf(row) for row in shard.rows_of(group)]
                yield msgspec.structs.replace(span, wanted_at=wanted_at), leaves
