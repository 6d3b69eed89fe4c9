"""The list of a project's documents, `docs/registry.json`. No entry is ever dropped."""

import copy
import os
import secrets
import string
import time
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from quire_model.errors import Code, QuireError
from quire_model.formats import format_of
from quire_services.projects.categories import MISC, canonical
from quire_services.projects.folder import Folder, now
from quire_services.projects.json_text import Tree
from quire_services.projects.records import RegistryEntry, RegistryFile, Watch

REGISTRY_NAME = "docs/registry.json"
MANY_VERSIONS = 3


class DuplicateTitle(QuireError):
    def __init__(self, existing: Sequence[RegistryEntry]) -> None:
        path, title = existing[-1].file_path, existing[-1].title
        row = format_of(path)
        remedy = "Pass preventDuplicates: false with that outputPath"
        if row and row.edited_by and not row.has_pages:
            remedy = f"Change it with {row.edited_by}"
        super().__init__(
            Code.DUPLICATE_TITLE,
            f'A document titled "{title}" already exists at {path}. {remedy}, or give the new one '
            "another title.",
            duplicate=True,
            existingPath=path,
            existingTitle=title,
            **({"tooManyVersions": True} if len(existing) >= MANY_VERSIONS else {}),
        )


class Registry:
    """The registry as read at one time. To change it, hold the folder's lock from then to `save`.

    `documents` and `watchlist` stay as they were read; changes go to the trees that the `edit_`
    methods give, which are copies, since other threads may be reading the originals.
    """

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        loaded = folder.read_shared(REGISTRY_NAME, RegistryFile)
        self.documents = loaded.value.documents
        self.watchlist = loaded.value.watchlist
        self._tree = dict(loaded.tree)
        self._document_trees: list[Tree] = list(self._tree.get("documents", ()))
        self._watch_trees: list[Tree] = list(self._tree.get("watchlist", ()))

    def save(self) -> None:
        tree = self._tree | {"documents": self._document_trees}
        tree |= {"version": tree.get("version", 1), "lastUpdated": now()}
        if self._watch_trees:
            tree["watchlist"] = self._watch_trees
        self._folder.write_shared(REGISTRY_NAME, tree, RegistryFile)

    def edit_document(self, index: int) -> Tree:
        self._document_trees[index] = copy.deepcopy(self._document_trees[index])
        return self._document_trees[index]

    def edit_watch(self, index: int | None) -> Tree:
        """Return a watch whose own keys may be set, or without an index a new one."""
        if index is None:
            self._watch_trees.append({})
            index = -1
        self._watch_trees[index] = dict(self._watch_trees[index])
        return self._watch_trees[index]

    def search(
        self, category: str | None = None, tags: Iterable[str] = (), title: str | None = None
    ) -> list[Tree]:
        """Return the entries, as stored, that meet every given filter."""
        wanted_category, wanted_tags = canonical(category or ""), set(tags)
        part = _folded(title or "")
        return [
            tree
            for entry, tree in zip(self.documents, self._document_trees, strict=True)
            if (not wanted_category or canonical(entry.category or "") == wanted_category)
            and (not wanted_tags or not wanted_tags.isdisjoint(entry.tags or ()))
            and (not part or part in _folded(entry.title))
        ]

    def index_of(self, path: Path) -> int | None:
        return self._find(self.documents, path)

    def watch_index_of(self, path: Path) -> int | None:
        return self._find(self.watchlist, path)

    def entry_for(self, path: Path) -> RegistryEntry | None:
        index = self.index_of(path)
        return None if index is None else self.documents[index]

    def tree_for(self, path: Path) -> Tree:
        """Return the entry of `path` as stored, or as it would start. Do not change it."""
        index = self.index_of(path)
        return _new_entry(path) if index is None else self._document_trees[index]

    def refuse_duplicate(self, title: str, extension: str) -> None:
        """A file of pages beside a document of the same title is its fixed copy, no duplicate."""
        wanted, has_pages = _title_key(title), _has_pages(f"new{extension}")
        namesakes = (
            entry
            for entry in self.documents
            if _title_key(entry.title) == wanted and _has_pages(entry.file_path) == has_pages
        )
        if existing := [entry for entry in namesakes if self._is_present(entry)]:
            raise DuplicateTitle(existing)

    def register(
        self, path: Path, title: str | None, category: str | None, tags: Sequence[str] | None
    ) -> Tree:
        """Add or update the entry of `path` and return its tree. None keeps what the entry has."""
        index = self.index_of(path)
        if index is None and title:
            index = self._index_of_vanished(path, title, category)
        if index is None:
            self._document_trees.append(_new_entry(path))
        tree = self.edit_document(-1 if index is None else index)
        given = {"title": title, "category": category, "tags": None if tags is None else list(tags)}
        tree |= {key: value for key, value in given.items() if value is not None}
        tree |= {"filePath": str(path), "updatedAt": now()}
        tree.setdefault("id", _new_id())
        return tree

    def _index_of_vanished(self, path: Path, title: str, category: str | None) -> int | None:
        """Find the entry of the same document under a former name.

        A namesake that still exists keeps its entry, and so does one whose whole folder is away:
        the drive may be unplugged.
        """
        for index, entry in enumerate(self.documents):
            if entry.title == title and entry.category == category:
                former = self._folder.locate(entry.file_path)
                same_kind = former and former.suffix == path.suffix
                if former and same_kind and former.parent.is_dir() and not former.exists():
                    return index
        return None

    def _is_present(self, entry: RegistryEntry) -> bool:
        path = self._folder.locate(entry.file_path)
        return path is not None and os.path.isfile(path)  # noqa: PTH113 - never raises.

    def _find(self, records: Sequence[RegistryEntry | Watch], path: Path) -> int | None:
        spelled, name = str(path), path.name.lower()
        for index, record in enumerate(records):
            if record.file_path == spelled:
                return index
        # The stored path may be relative or go through a link; the name spares most look-ups.
        for index, record in enumerate(records):
            named_alike = record.file_path[-len(name) :].lower() == name
            if named_alike and self._folder.locate(record.file_path) == path:
                return index
        return None


def _has_pages(name: str) -> bool:
    row = format_of(name)
    return row is not None and row.has_pages


def _new_entry(path: Path) -> Tree:
    return {
        "id": _new_id(),
        "title": path.stem,
        "filePath": str(path),
        "category": MISC,
        "tags": [],
        "createdAt": now(),
    }


def _new_id() -> str:
    suffix = "".join(secrets.choice(string.digits + string.ascii_lowercase) for _ in range(9))
    return f"doc_{time.time_ns() // 1_000_000}_{suffix}"


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _title_key(title: str) -> list[str]:
    return _folded(title).replace("_", " ").replace("-", " ").split()
