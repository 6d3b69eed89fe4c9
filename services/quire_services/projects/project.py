"""A project folder: its registry, DNA, blueprints and watchlist. Its methods block."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from quire_limits.paths import PathPolicy, real_path
from quire_model.errors import QuireError
from quire_services.projects import json_text
from quire_services.projects.blueprint_store import BlueprintStore
from quire_services.projects.categories import MISC, canonical
from quire_services.projects.dna import DnaStore
from quire_services.projects.folder import Folder, now
from quire_services.projects.json_text import Tree
from quire_services.projects.lineage import Reads, adopt_origins, forget_origins, record_origins
from quire_services.projects.placement import NewDocument, Overwrite, Placement, place, write_new
from quire_services.projects.records import Citation, RegistryEntry, SourceLink
from quire_services.projects.registry import Registry
from quire_services.projects.watchlist import Watchlist

_DESCRIBING_KEYS = ("title", "category", "tags", "description")


class Saved(msgspec.Struct, frozen=True, kw_only=True):
    path: Path
    entry: RegistryEntry
    sources: tuple[str, ...]
    duplicate_prevented: bool = False
    overwrote: bool = False  # Another file had the name.


class EditRecord(msgspec.Struct, frozen=True, kw_only=True):
    """What the registry learns from an edit. What is None stays as the registry has it."""

    title: str | None = None
    category: str | None = None
    tags: Sequence[str] | None = None
    citations: Sequence[Citation] = ()
    replaces_body: bool = False
    drops_description: bool = False
    take_reads: bool = False
    sources: Sequence[str] = ()  # The files that it was put together from.


class Project:
    def __init__(self, root: Path, policy: PathPolicy) -> None:
        self.folder = Folder(real_path(root), policy)
        self.reads = Reads()
        self.blueprints = BlueprintStore(self.folder)
        self.dna = DnaStore(self.folder)
        self.watchlist = Watchlist(self.folder)

    def registry(self) -> Registry:
        return Registry(self.folder)

    def entry_for(self, path: Path) -> RegistryEntry | None:
        return self.registry().entry_for(path)

    def place(self, document: NewDocument) -> Placement:
        """Choose the path, and refuse early what `create` would refuse."""
        placement = place(document, self.folder)
        if not document.dry_run:
            _refuse_duplicate(self.registry(), document)
        return placement

    def create(
        self,
        placement: Placement,
        content: bytes,
        overwrite: Overwrite,
        citations: Sequence[Citation] = (),
        take_reads: bool = False,
    ) -> Saved:
        """Write a new document and register it, as one step for every other server."""
        document = placement.document
        with self.folder.lock():
            registry = self.registry()
            _refuse_duplicate(registry, document)
            path, overwrote = write_new(placement, content, self.folder, overwrite)
            category = placement.category or MISC
            entry = registry.register(path, document.title, category, document.tags or ())
            if document.description:
                entry["description"] = document.description
            forget_origins(entry, "sources", "citations")
            saved = self._record(registry, entry, citations, take_reads)
        is_numbered = path != placement.path
        return msgspec.structs.replace(saved, duplicate_prevented=is_numbered, overwrote=overwrote)

    def record_edit(self, path: Path, record: EditRecord, copy_of: Path | None = None) -> Saved:
        """Note that a document was changed, or written as a changed copy of another."""
        with self.folder.lock():
            registry = self.registry()
            category = canonical(record.category or "") or None
            title = None if copy_of else record.title or None
            entry = registry.register(path, title, category, record.tags)
            if copy_of:
                given = {"title": record.title, "category": category, "tags": record.tags}
                changed = {key: value for key, value in given.items() if value}
                _take_over(registry, entry, registry.tree_for(copy_of) | changed)
                original = SourceLink(file_path=str(copy_of), read_at=now(), tool="edit")
                record_origins(registry, entry, [original], ())
            parts = (SourceLink(file_path=it, read_at=now(), tool="edit") for it in record.sources)
            record_origins(registry, entry, parts, ())
            if record.drops_description:
                entry.pop("description", None)
            if record.replaces_body:
                forget_origins(entry, "citations")
            return self._record(registry, entry, record.citations, record.take_reads)

    def snapshot(self, path: Path) -> bytes:
        """Return what the registry says of a document, for `record_undo`."""
        entry = self.registry().tree_for(path)
        return json_text.serialize({"project": str(self.folder.root), "entry": entry})

    def record_undo(self, path: Path, snapshot: bytes) -> Saved:
        """Note that a document is again as it was when `snapshot` was taken."""
        earlier = json_text.parse(snapshot.decode())
        with self.folder.lock():
            registry = self.registry()
            entry = registry.register(path, None, None, None)
            if earlier["project"] == str(self.folder.root):  # Servers of others share the store.
                _take_over(registry, entry, earlier["entry"])
            return self._record(registry, entry, (), take_reads=False)

    def _record(
        self, registry: Registry, entry: Tree, citations: Sequence[Citation], take_reads: bool
    ) -> Saved:
        reads = self.reads.pending() if take_reads else []
        # A document that cites its sources has said what they are. The rest was only looked at.
        cites = citations or (entry.get("lineage") or {}).get("citations")
        sources = record_origins(registry, entry, () if cites else reads, citations)
        path = Path(entry["filePath"])
        try:
            registry.save()
        except QuireError as error:
            message = f"{path} was written, but could not be registered. {error.message}"
            raise QuireError(error.code, message) from None
        self.reads.forget(reads)
        return Saved(path=path, entry=msgspec.convert(entry, RegistryEntry), sources=sources)


def _take_over(registry: Registry, entry: Tree, other: Tree) -> None:
    for key in _DESCRIBING_KEYS:
        if key in other:
            entry[key] = other[key]
        else:
            entry.pop(key, None)
    adopt_origins(registry, entry, other)


def _refuse_duplicate(registry: Registry, document: NewDocument) -> None:
    if document.unique_title and document.prevent_duplicates:
        registry.refuse_duplicate(document.title, document.extension)
