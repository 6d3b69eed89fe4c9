"""Which documents were read to write which."""

import copy
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import asdict

from quire_model.anchors import split_attachment
from quire_model.errors import Code, QuireError
from quire_services.projects.folder import now
from quire_services.projects.json_text import Tree
from quire_services.projects.records import (
    Citation,
    Derivative,
    Lineage,
    RegistryEntry,
    Shape,
    SourceLink,
)
from quire_services.projects.registry import Registry

MAX_DEPTH = 50


class Reads:
    """The documents read since the last write. They live in memory, so each server has its own."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._by_path: dict[str, SourceLink] = {}

    def remember(self, path: Path, mode: str) -> None:
        with self._guard:
            source = SourceLink(file_path=str(path), read_at=now(), tool=f"get-doc-{mode}")
            self._by_path[source.file_path] = source

    def pending(self) -> list[SourceLink]:
        with self._guard:
            return list(self._by_path.values())

    def forget(self, recorded: Iterable[SourceLink]) -> None:
        """Drop reads once they are stored, so that a failed write leaves them for the next."""
        with self._guard:
            for source in recorded:
                if self._by_path.get(source.file_path) is source:
                    del self._by_path[source.file_path]


def forget_origins(entry: Tree, *kinds: str) -> None:
    """Empty the `sources` or `citations` of a document whose text is replaced."""
    lineage = entry.get("lineage") or {}
    lineage |= {kind: [] for kind in kinds if kind in lineage}


def adopt_origins(registry: Registry, entry: Tree, other: Tree) -> None:
    """Give `entry` the sources and citations of `other`, whose text its document now has."""
    held, wanted = entry.get("lineage") or {}, other.get("lineage") or {}
    sources = msgspec.convert(wanted.get("sources", ()), list[SourceLink])
    had = {source["filePath"] for source in held.get("sources", ())}
    for path in had - {source.file_path for source in sources}:
        if (index := registry.index_of(Path(path))) is not None:
            lineage = registry.edit_document(index).get("lineage") or {}
            links = lineage.get("derivatives", [])
            links[:] = [link for link in links if link["filePath"] != entry["filePath"]]
    forget_origins(entry, "sources", "citations")
    record_origins(registry, entry, sources, ())
    if citations := wanted.get("citations"):
        entry["lineage"] = (entry.get("lineage") or {}) | {"citations": copy.deepcopy(citations)}


def record_origins(
    registry: Registry, entry: Tree, reads: Iterable[SourceLink], citations: Sequence[Citation]
) -> tuple[str, ...]:
    """Link `entry` with what was read and cited for it, and return the paths of those sources."""
    cited = (
        SourceLink(file_path=citation.file_path, read_at=citation.verified_at, tool="citation")
        for citation in citations
    )
    sources = {source.file_path: source for source in (*cited, *reads)}
    sources.pop(entry["filePath"], None)
    _merge(entry, "sources", sources.values())
    # An edit may use a key again for another quote, and both footnotes then stand in the text.
    _merge(entry, "citations", citations, identity=("filePath", "key", "quote"))
    derivative = Derivative(file_path=entry["filePath"], created_at=now())
    for path in sources:
        index = registry.index_of(Path(path))
        if index is not None:
            _merge(registry.edit_document(index), "derivatives", [derivative])
    return tuple(sources)


def _merge(
    entry: Tree, kind: str, records: Iterable[Shape], identity: Sequence[str] = ("filePath",)
) -> None:
    trees = [msgspec.to_builtins(record) for record in records]
    if not trees:
        return
    entry["lineage"] = {"sources": [], "derivatives": []} | (entry.get("lineage") or {})
    stored: list[Tree] = entry["lineage"].setdefault(kind, [])
    known = {tuple(tree[key] for key in identity): tree for tree in stored}
    for tree in trees:
        if earlier := known.get(tuple(tree[key] for key in identity)):
            earlier |= tree
        else:
            stored.append(tree)


class Subject(Shape, kw_only=True):
    file_path: str
    title: str
    category: str | None
    created_at: str | None


class Upstream(Shape, kw_only=True):
    file_path: str
    title: str
    read_at: str | None
    tool: str | None
    category: str | None
    upstream: list["Upstream"]


class Downstream(Shape, kw_only=True):
    file_path: str
    title: str
    created_at: str | None
    category: str | None
    downstream: list["Downstream"]


Node = TypeVar("Node", Upstream, Downstream)
Entries = dict[str, RegistryEntry]


class CitedBy(Shape, kw_only=True):
    document: str
    key: str
    anchor: str
    quote: str


class Family(Shape, kw_only=True):
    document: Subject
    upstream: list[Upstream]
    downstream: list[Downstream]
    total_sources: int
    total_derivatives: int
    citations: tuple[Citation, ...]
    cited_by: list[CitedBy]


def trace(registry: Registry, path: Path, depth: int) -> Family:
    """Follow a document's sources and derivatives for `depth` generations.

    A document is expanded once in each direction, where it is nearest. That cuts cycles, and keeps
    the reply linear in the registry when many documents share their sources.
    """
    entries = {entry.file_path: entry for entry in registry.documents}
    cited_by = [
        CitedBy(
            document=it.file_path, key=citation.key, anchor=citation.anchor, quote=citation.quote
        )
        for it in entries.values()
        for citation in lineage_of(it).citations
        if split_attachment(citation.file_path)[0] == str(path)
    ]
    entry = (
        registry.entry_for(path) or _as_source(path, entries.values()) or registered(registry, path)
    )
    generations = min(depth, MAX_DEPTH)
    upstream = _relatives(entry, entries, generations, _sources)
    downstream = _relatives(entry, entries, generations, _derivatives)
    return Family(
        document=Subject(
            file_path=entry.file_path,
            title=entry.title,
            category=entry.category,
            created_at=entry.created_at,
        ),
        upstream=upstream,
        downstream=downstream,
        total_sources=len(upstream),
        total_derivatives=len(downstream),
        citations=lineage_of(entry).citations,
        cited_by=cited_by,
    )


def _as_source(path: Path, documents: Iterable[RegistryEntry]) -> RegistryEntry | None:
    """Return an entry for a file that was not written here, if any document was written from it."""
    derivatives = tuple(
        Derivative(file_path=it.file_path, created_at=it.created_at)
        for it in documents
        if any(split_attachment(link.file_path)[0] == str(path) for link in lineage_of(it).sources)
    )
    lineage = Lineage(derivatives=derivatives)
    return (
        RegistryEntry(file_path=str(path), title=path.name, lineage=lineage)
        if derivatives
        else None
    )


def registered(registry: Registry, path: Path) -> RegistryEntry:
    if entry := registry.entry_for(path):
        return entry
    raise QuireError(
        Code.NOT_REGISTERED,
        f"{path} is not in the registry, which holds the documents created or edited here. "
        "See list-documents.",
    )


def lineage_of(entry: RegistryEntry) -> Lineage:
    return entry.lineage or Lineage()


def _relatives(
    start: RegistryEntry,
    entries: Entries,
    generations: int,
    nearest: Callable[[RegistryEntry, Entries], Iterator[tuple[Node, list[Node]]]],
) -> list[Node]:
    """`nearest` gives each of a document's nodes with the list for that node's own."""
    roots: list[Node] = []
    seen, generation = {start.file_path}, [(start, roots)]
    for _ in range(generations):
        current, generation = generation, []
        for entry, nodes in current:
            for node, further in nearest(entry, entries):
                nodes.append(node)
                if node.file_path in entries and node.file_path not in seen:
                    seen.add(node.file_path)
                    generation.append((entries[node.file_path], further))
    return roots


def _sources(entry: RegistryEntry, entries: Entries) -> Iterator[tuple[Upstream, list[Upstream]]]:
    for link in lineage_of(entry).sources:
        known = entries.get(link.file_path, RegistryEntry(file_path="", title="(external)"))
        node = Upstream(**asdict(link), title=known.title, category=known.category, upstream=[])
        yield node, node.upstream


def _derivatives(
    entry: RegistryEntry, entries: Entries
) -> Iterator[tuple[Downstream, list[Downstream]]]:
    for link in lineage_of(entry).derivatives:
        known = entries.get(link.file_path, RegistryEntry(file_path="", title="(unknown)"))
        node = Downstream(**asdict(link), title=known.title, category=known.category, downstream=[])
        yield node, node.downstream
