"""A project folder, as the tools use it. Its methods block, so the front calls them in a thread."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import msgspec

from quire_limits.paths import PathPolicy, real_path
from quire_model.errors import QuireError
from quire_workspace.blueprint_store import BlueprintStore
from quire_workspace.categories import MISC, canonical
from quire_workspace.dna import DnaStore
from quire_workspace.folder import Folder
from quire_workspace.json_text import Tree
from quire_workspace.lineage import Reads, forget_origins, record_origins
from quire_workspace.placement import NewDocument, Placement, place, write_new
from quire_workspace.records import Citation, Entry
from quire_workspace.registry import Registry
from quire_workspace.watchlist import Watchlist


class Saved(msgspec.Struct, frozen=True, kw_only=True):
    path: Path
    entry: Entry
    sources: tuple[str, ...]
    duplicate_prevented: bool = False


class Project:
    def __init__(self, root: Path, policy: PathPolicy) -> None:
        self._folder = Folder(real_path(root), policy)
        self.reads = Reads()
        self.blueprints = BlueprintStore(self._folder)
        self.dna = DnaStore(self._folder)
        self.watchlist = Watchlist(self._folder)

    def lock(self) -> AbstractContextManager[None]:
        return self._folder.lock()

    def registry(self) -> Registry:
        return Registry(self._folder)

    def entry_for(self, path: Path) -> Entry | None:
        return self.registry().entry_for(path)

    def place(self, document: NewDocument) -> Placement:
        return place(document, self._folder)

    def refuse_duplicate(self, placement: Placement) -> None:
        """Refuse early what `create` would refuse."""
        _refuse_duplicate(self.registry(), placement.document)

    def create(
        self,
        placement: Placement,
        content: bytes,
        citations: Sequence[Citation] = (),
        take_reads: bool = False,
    ) -> Saved:
        """Write a new document and register it, as one step for every other server."""
        document = placement.document
        with self.lock():
            registry = self.registry()
            _refuse_duplicate(registry, document)
            path = write_new(placement, content, self._folder)
            category = placement.category or MISC
            entry = registry.register(path, document.title, category, document.tags)
            if document.description:
                entry["description"] = document.description
            forget_origins(entry, "sources", "citations")
            saved = self._record(registry, entry, citations, take_reads)
        return msgspec.structs.replace(saved, duplicate_prevented=path != placement.path)

    def record_edit(
        self,
        path: Path,
        title: str | None = None,
        category: str | None = None,
        tags: Sequence[str] | None = None,
        citations: Sequence[Citation] = (),
        replaces_body: bool = False,
        take_reads: bool = False,
    ) -> Saved:
        """Note that a document was changed. What is None stays as the registry has it."""
        with self.lock():
            registry = self.registry()
            entry = registry.register(path, title or None, canonical(category or "") or None, tags)
            if replaces_body:
                forget_origins(entry, "citations")
            return self._record(registry, entry, citations, take_reads)

    def _record(
        self, registry: Registry, entry: Tree, citations: Sequence[Citation], take_reads: bool
    ) -> Saved:
        reads = self.reads.pending() if take_reads else []
        sources = record_origins(registry, entry, reads, citations)
        path = Path(entry["filePath"])
        try:
            registry.save()
        except QuireError as error:
            message = f"{path} was written, but could not be registered. {error.message}"
            raise QuireError(error.code, message) from None
        self.reads.forget(reads)
        return Saved(path=path, entry=msgspec.convert(entry, Entry), sources=sources)


def _refuse_duplicate(registry: Registry, document: NewDocument) -> None:
    if document.unique_title and document.prevent_duplicates:
        registry.refuse_duplicate(document.title, document.extension)
