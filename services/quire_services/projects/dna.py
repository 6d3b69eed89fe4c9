"""The project's DNA. We write `.document-dna.json`, and only read `.document-user.json`."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import field

from quire_services.projects.blueprint_store import AutoLearned, BlueprintStore
from quire_services.projects.categories import MISC
from quire_services.projects.evolution import (
    Mutation,
    Profile,
    RecurringStructure,
    Suggestion,
    Usage,
    profile,
    recurring_structures,
    suggest,
)
from quire_services.projects.folder import Folder, Loaded, now
from quire_services.projects.json_text import Tree
from quire_services.projects.outline import Heading, signature_of
from quire_services.projects.records import Shape, Sparse
from quire_services.projects.styling import DEFAULT_PRESET, Dna, banner_of, built_in, merge_levels

DNA_NAME = ".document-dna.json"
USER_NAME = ".document-user.json"
KEPT_STRUCTURES = 50
KEY_WORDS = 4
MAX_KEY_CHARACTERS = 80

_STOP_WORDS = frozenset(
    "a all always an and are as at be by do dont for from i in is it make must never not of on or "
    "our please prefer should sure that the this to use we when with".split()
)


class Memory(Shape, kw_only=True):
    text: str


class DnaFile(Shape, kw_only=True):
    """The parts that we count on. The settings are checked one by one, and only warn."""

    memories: dict[str, Memory] = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)


class _Settings(Shape, kw_only=True):
    """What a file must fit before we change its settings, so that nothing typed is overwritten."""

    company: Tree | None = None
    defaults: Tree | None = None
    header: Tree | None = None
    footer: Tree | None = None


class Overview(Shape, kw_only=True):
    initialized: bool
    config: Tree | None
    memories_count: int
    project_profile: Profile | None


class Applied(Shape, kw_only=True):
    success: bool = True
    path: str
    old_value: str | None
    new_value: str


class Evolution(Sparse, kw_only=True):
    ready: bool
    total_docs: int
    threshold: int | None = None
    suggestions: list[Suggestion] | None = None
    last_evolution_at: str | None = None
    applied: Applied | None = None
    recurring_structures: list[RecurringStructure] | None = None
    auto_learned_blueprints: list[AutoLearned] | None = None


class DnaStore:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    @property
    def path(self) -> Path:
        return self._folder.path(DNA_NAME)

    def load(self) -> Dna:
        project, user = self._read(), self._folder.read(USER_NAME, Shape)
        if project.text is None and user.text is None:
            return Dna()
        merged, warnings = merge_levels([project, user])
        return Dna(
            present=True,
            preset=merged["defaults"]["stylePreset"],
            header=banner_of(merged["header"]),
            footer=banner_of(merged["footer"]),
            memories=tuple(memory.text for memory in project.value.memories.values()),
            warnings=tuple(warnings),
        )

    def overview(self) -> Overview:
        loaded = self._read()
        return Overview(
            initialized=loaded.text is not None,
            config=None if loaded.text is None else loaded.tree,
            memories_count=len(loaded.value.memories),
            project_profile=profile(loaded.value.usage, *_defaults_of(loaded)),
        )

    def initialize(
        self,
        *,
        company_name: str | None = None,
        preset: str | None = None,
        header_text: str | None = None,
        header_alignment: str | None = None,
        footer_text: str | None = None,
        footer_alignment: str | None = None,
    ) -> Tree:
        """Set what is given and keep the rest. An empty text turns its header or footer off."""
        self.load()  # A damaged user file is reported before anything changes.
        header_text = company_name if header_text is None else header_text
        with self._changing() as tree:
            self._folder.read(DNA_NAME, _Settings)
            _set(tree, "company", name=company_name)
            _set(tree, "defaults", stylePreset=preset)
            for group, text, alignment in (
                ("header", header_text, header_alignment),
                ("footer", footer_text, footer_alignment),
            ):
                enabled = None if text is None else bool(text.strip())
                _set(tree, group, enabled=enabled, text=text, alignment=alignment)
        return tree

    def save_memory(self, text: str, key: str | None = None) -> tuple[str, int]:
        """Return the memory's key and the number of memories. Only a given key replaces another."""
        with self._changing() as tree:
            memories: Tree = tree.setdefault("memories", {})
            key = key or _free_key(text, memories)
            memories.setdefault(key, {}).update(text=text, createdAt=now())
        return key, len(memories)

    def delete_memory(self, key: str) -> tuple[bool, int]:
        """Return whether there was such a memory, and how many are left."""
        with self._folder.lock():
            tree = self._read().tree
            memories = tree.get("memories", {})
            if found := memories.pop(key, None) is not None:
                self._folder.write(DNA_NAME, tree)
        return found, len(memories)

    def record_usage(
        self,
        *,
        category: str | None,
        preset: str,
        headings: Sequence[Heading],
        overrides: Iterable[str] = (),
    ) -> None:
        """Count a new document, if the project has a DNA file."""
        if not self.path.exists():
            return
        category = category or MISC
        with self._changing() as tree:
            usage: Tree = tree.setdefault("usage", {})
            _count(usage, ["totalDocs"])
            _count(usage, ["claudeLikeDocuments"] if preset == DEFAULT_PRESET else [])
            _count(usage.setdefault("categories", {}), [category])
            _count(usage.setdefault("styles", {}), [preset])
            _count(usage.setdefault("overrides", {}), overrides)
            _count(usage.setdefault("correlations", {}), [f"{category}+{preset}"])
            if signature := signature_of(headings):
                used = {"signature": signature, "category": category, "style": preset}
                structures = [*usage.get("structures", []), used | {"createdAt": now()}]
                usage["structures"] = structures[-KEPT_STRUCTURES:]

    def evolve(self, threshold: int, apply: bool) -> Evolution:
        """Suggest new defaults, and keep the structures that recur as blueprints."""
        with self._folder.lock():
            loaded = self._read()
            usage = loaded.value.usage
            if usage.total_docs < max(threshold, 1):
                return Evolution(ready=False, total_docs=usage.total_docs, threshold=threshold)
            if apply:
                self._folder.read(DNA_NAME, _Settings)
            suggestions = suggest(usage, *_defaults_of(loaded))
            recurring = recurring_structures(usage)
            learned = BlueprintStore(self._folder).auto_learn(recurring)
            changes = [(s.mutation, s.current_value) for s in suggestions if s.mutation and apply]
            applied = _mutate(loaded.tree, *changes[0]) if changes else None
            loaded.tree["usage"]["lastEvolutionAt"] = evolved_at = now()
            self._folder.write(DNA_NAME, loaded.tree)
        return Evolution(
            ready=True,
            total_docs=usage.total_docs,
            suggestions=suggestions,
            last_evolution_at=evolved_at,
            applied=applied,
            recurring_structures=recurring or None,
            auto_learned_blueprints=learned or None,
        )

    def _read(self) -> Loaded[DnaFile]:
        return self._folder.read(DNA_NAME, DnaFile)

    @contextmanager
    def _changing(self) -> Iterator[Tree]:
        with self._folder.lock():
            loaded = self._read()
            tree = built_in() if loaded.text is None else loaded.tree
            yield tree
            self._folder.write(DNA_NAME, tree)


def _defaults_of(project: Loaded[DnaFile]) -> tuple[str, str | None]:
    defaults = merge_levels([project])[0]["defaults"]
    return defaults["stylePreset"], defaults["category"]


def _set(tree: Tree, group: str, **values: object) -> None:
    if given := {key: value for key, value in values.items() if value is not None}:
        tree[group] = (tree.get(group) or built_in()[group]) | given


def _mutate(tree: Tree, mutation: Mutation, old_value: str | None) -> Applied:
    group, key = mutation.path.split(".")
    _set(tree, group, **{key: mutation.value})
    return Applied(path=mutation.path, old_value=old_value, new_value=mutation.value)


def _count(counts: Tree, names: Iterable[str]) -> None:
    for name in names:
        counts[name] = counts.get(name, 0) + 1


def _free_key(text: str, memories: Tree) -> str:
    """Name a memory by its first telling words, with a number if another memory has those."""
    words = [
        word for word in re.sub(r"[^\w\s]", "", text.lower()).split() if word not in _STOP_WORDS
    ]
    base = "-".join(words[:KEY_WORDS])[:MAX_KEY_CHARACTERS] or "memory"
    keys = itertools.chain([base], (f"{base}-{number}" for number in itertools.count(2)))
    return next(key for key in keys if key not in memories or memories[key]["text"] == text)
