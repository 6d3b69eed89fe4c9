"""The project's blueprints, `.document-blueprints.json`."""

import itertools
from collections.abc import Sequence

import msgspec

from quire_model.errors import Code, QuireError
from quire_services.projects.blueprints import Blueprint, Structure, Validation, validate
from quire_services.projects.categories import MISC
from quire_services.projects.evolution import RecurringStructure
from quire_services.projects.folder import Folder, Loaded, now
from quire_services.projects.json_text import Tree
from quire_services.projects.outline import (
    SIMILAR,
    Heading,
    headings_of,
    signature_of,
    signature_similarity,
)
from quire_services.projects.records import Shape, Sparse

BLUEPRINTS_NAME = ".document-blueprints.json"
MAX_NAMES_SHOWN = 20

_AUTOMATIC_KEYS = ("autoLearned", "signature", "dominantCategory", "occurrences")


class Summary(Sparse, kw_only=True):
    name: str
    description: str | None
    learned_from: str | None
    section_count: int
    style_preset: str | None = None
    auto_learned: bool
    signature: str | None
    created_at: str | None


class BlueprintMatch(Shape, kw_only=True):
    name: str
    similarity: float
    message: str


class AutoLearned(Shape, kw_only=True):
    name: str
    heading_count: int
    occurrences: int


class BlueprintStore:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def summaries(self) -> list[Summary]:
        return [
            Summary(
                name=name,
                description=blueprint.description,
                learned_from=blueprint.learned_from,
                section_count=len(blueprint.sections),
                style_preset=blueprint.style_preset,
                auto_learned=blueprint.auto_learned,
                signature=blueprint.signature,
                created_at=blueprint.created_at,
            )
            for name, blueprint in self._read().value.items()
        ]

    def save(self, name: str, structure: Structure, source: str, description: str | None) -> Tree:
        """Store a learned structure, in place of any of that name, and return it as stored."""
        with self._folder.lock():
            tree = self._read().tree
            stored: Tree = tree.setdefault(name, {})
            for key in _AUTOMATIC_KEYS:
                stored.pop(key, None)
            stored |= msgspec.to_builtins(structure) | {
                "learnedFrom": source,
                "name": name,
                "description": description or f"Blueprint learned from {source}",
                "createdAt": now(),
            }
            self._folder.write(BLUEPRINTS_NAME, tree)
        return stored

    def delete(self, name: str) -> bool:
        with self._folder.lock():
            tree = self._read().tree
            if tree.pop(name, None) is None:
                return False
            self._folder.write(BLUEPRINTS_NAME, tree)
        return True

    def validate(
        self, name: str, title: str, headings: Sequence[Heading], table_count: int
    ) -> Validation:
        known = self._read().value
        if name not in known:
            names = ", ".join(itertools.islice(known, MAX_NAMES_SHOWN))
            remedy = f"Choose among: {names}." if names else "Learn one with the blueprint tool."
            raise QuireError(Code.BLUEPRINT_NOT_FOUND, f'No blueprint is named "{name}". {remedy}')
        return validate(known[name], title, headings, table_count)

    def require(
        self, name: str, title: str, headings: Sequence[Heading], table_count: int
    ) -> list[str]:
        """Refuse a document that lacks a required section. Return the warnings."""
        found = self.validate(name, title, headings, table_count)
        if not found.valid:
            raise QuireError(Code.BLUEPRINT_MISMATCH, found.summary(), blueprintValidation=found)
        return [warning.message for warning in found.warnings]

    def best_match(self, headings: Sequence[Heading]) -> BlueprintMatch | None:
        """Return the automatic blueprint that these headings follow, if there is one."""
        signature = signature_of(headings)
        scores = {
            name: signature_similarity(signature, blueprint.signature)
            for name, blueprint in self._read().value.items()
            if blueprint.auto_learned and blueprint.signature
        }
        best = max(scores, key=scores.__getitem__, default=None)
        if best is None or scores[best] < SIMILAR:
            return None
        return BlueprintMatch(
            name=best,
            similarity=round(scores[best], 2),
            message=f'The headings follow the blueprint "{best}". Pass it as `blueprint` to '
            "require this structure.",
        )

    def auto_learn(self, structures: Sequence[RecurringStructure]) -> list[AutoLearned]:
        if not structures:
            return []
        with self._folder.lock():
            tree = self._read().tree
            learned = [_keep(structure, tree) for structure in structures]
            self._folder.write(BLUEPRINTS_NAME, tree)
        return learned

    def _read(self) -> Loaded[dict[str, Blueprint]]:
        return self._folder.read(BLUEPRINTS_NAME, dict[str, Blueprint])


def _keep(structure: RecurringStructure, tree: Tree) -> AutoLearned:
    """Add a recurring structure, or refresh its count and leave the user's changes to it alone."""
    name = _name_for(structure, tree)
    origin = f"auto-detected from {structure.occurrences} similar documents"
    sections = [
        {"headingLevel": heading.rank, "pattern": heading.text, "required": True}
        for heading in headings_of(structure.signature)
    ]
    new = {
        "sections": sections,
        "signature": structure.signature,
        "autoLearned": True,
        "name": name,
        "createdAt": now(),
    }
    stored = tree.setdefault(name, new)
    if stored.get("description") == stored.get("learnedFrom"):
        stored["description"] = origin
    stored |= {
        "dominantCategory": structure.dominant_category,
        "occurrences": structure.occurrences,
        "learnedFrom": origin,
    }
    return AutoLearned(name=name, heading_count=len(sections), occurrences=structure.occurrences)


def _name_for(structure: RecurringStructure, tree: Tree) -> str:
    for name, stored in tree.items():
        if stored.get("autoLearned") and stored.get("signature") == structure.signature:
            return name
    category = structure.dominant_category
    base = f"auto-{'general' if category in (None, MISC) else category}-{structure.heading_count}h"
    names = itertools.chain([base], (f"{base}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in tree)
