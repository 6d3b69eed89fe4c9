"""Shards in the persistent cache, for later runs and other servers.

Each shard is one checksummed record in a generation of its own, so it is evicted on its own, and a
catalogue says what each one holds. tantivy never maps a file of the cache: it gets a private copy
that was checked. So nothing that happens to the cache can reach a search in progress.
"""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import msgspec

from quire_cache.generation import Generation
from quire_cache.store import Store
from quire_limits.settings import Settings
from quire_model.identity import Ref
from quire_services.documents.fingerprint import fingerprint
from quire_services.search.shard import Span

_CATALOGUE = hashlib.sha256(b"search catalogue").hexdigest()
_FILES = "index"


class Archive:
    """All methods block. A shard's name is 64 hexadecimal digits."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self.store = store
        self._settings = settings

    def listing(self, known: Collection[str]) -> dict[str, list[Span] | None]:
        """Return every shard's spans, or None for a shard that is `known`."""
        listing: dict[str, list[Span] | None] = {}
        with self._leased(_CATALOGUE) as catalogue:
            for name in catalogue.names():
                if name in known:
                    listing[name] = None
                elif name.startswith("."):  # Being written.
                    continue
                elif not self.store.holds(Ref(name, self._fingerprint)):
                    catalogue.discard(name)
                elif record := catalogue.read(name):
                    listing[name] = msgspec.msgpack.decode(record, type=list[Span])
        return listing

    def save(self, name: str, spans: Sequence[Span], folder: Path) -> None:
        files = {path.name: path.read_bytes() for path in folder.glob("[!.]*")}
        with self._leased(name) as shard, self._leased(_CATALOGUE) as catalogue:
            shard.write(_FILES, msgspec.msgpack.encode(files))
            catalogue.write(name, msgspec.msgpack.encode(spans))

    def unpack(self, name: str, folder: Path) -> bool:
        """Copy a shard's files into `folder`. False means that it was evicted or damaged."""
        with self._leased(name) as shard:
            record = shard.read(_FILES)
        if record is None:
            self.remove(name)
            return False
        for file, content in msgspec.msgpack.decode(record, type=dict[str, memoryview]).items():
            (folder / Path(file).name).write_bytes(content)
        return True

    def touch(self, name: str) -> None:
        """Mark a shard as used, which puts off its eviction."""
        with self._leased(name):
            pass

    def remove(self, name: str) -> None:
        with self._leased(_CATALOGUE) as catalogue:
            catalogue.discard(name)
        self.store.remove(Ref(name, self._fingerprint), "deleted")

    @contextmanager
    def _leased(self, name: str) -> Iterator[Generation]:
        generation = self.store.lease(Ref(name, self._fingerprint))
        try:
            yield generation
        finally:
            generation.release()

    @property
    def _fingerprint(self) -> str:
        return index_fingerprint(self._settings)


@cache
def index_fingerprint(settings: Settings) -> str:
    """Hash all but the documents that decides what an index holds."""
    return fingerprint("search", settings.extraction_options, settings.parse_limits)
