"""The look of a project's documents: the three levels of DNA, and the choice of preset."""

import difflib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from quire_model.presets import PRESETS, preset_named, template_for_tag
from quire_model.writing import RunningText
from quire_services.projects.categories import preset_for
from quire_services.projects.folder import Loaded
from quire_services.projects.json_text import Tree

DEFAULT_PRESET = "claude-like"
ALIGNMENTS = ("left", "center", "right")
_TYPO_LIKENESS = 0.8


def built_in() -> Tree:
    return {
        "version": 1,
        "company": {"name": "", "department": ""},
        "defaults": {"stylePreset": "professional", "category": None},
        "header": {"enabled": False, "text": "", "alignment": "right"},
        "footer": {"enabled": True, "text": "Page {current} of {total}", "alignment": "center"},
    }


class _Rule(NamedTuple):
    expected: str
    accepts: Callable[[object], bool]


def _one_of(names: Iterable[str]) -> _Rule:
    choices = tuple(names)
    return _Rule(f"one of {', '.join(choices)}", lambda value: value in choices)


_TEXT = _Rule("text in quotes", lambda value: isinstance(value, str))
_BANNER = {
    "enabled": _Rule("true or false, without quotes", lambda value: isinstance(value, bool)),
    "text": _TEXT,
    "alignment": _one_of(ALIGNMENTS),
}
_RULES = {
    "company": {"name": _TEXT, "department": _TEXT},
    "defaults": {"stylePreset": _one_of(PRESETS), "category": _TEXT},
    "header": _BANNER,
    "footer": _BANNER,
}


class Dna(msgspec.Struct, frozen=True, kw_only=True):
    """What applies to a new document. Without a DNA file of either level, nothing does."""

    present: bool = False
    preset: str | None = None
    header: RunningText | None = None
    footer: RunningText | None = None
    memories: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class StyleChoice(msgspec.Struct, frozen=True):
    preset: str
    reason: str


def merge_levels(levels: Sequence[Loaded[Any]]) -> tuple[Tree, list[str]]:
    """Lay each level over the built-in values. A value that is not valid only gives a warning."""
    merged = built_in()
    warnings: list[str] = []
    for level in levels:
        warnings += _misspelled(level, level.tree, _RULES)
        for group, rules in _RULES.items():
            given = level.tree.get(group)
            if isinstance(given, dict):
                warnings += _misspelled(level, given, rules, group)
                for key, rule in rules.items():
                    if rule.accepts(value := given.get(key)):
                        merged[group][key] = value
                    elif value is not None:
                        warnings.append(_ignored(level, rule.expected, group, key))
            elif given is not None:
                warnings.append(_ignored(level, "an object in braces", group))
    return merged, warnings


def banner_of(group: Tree) -> RunningText | None:
    shown = group["enabled"] and group["text"].strip()
    return RunningText(text=group["text"], alignment=group["alignment"]) if shown else None


def choose_style(
    explicit: str | None, tags: Sequence[str], category: str | None, dna: Dna
) -> StyleChoice:
    """Only tags that the caller gave count: none is guessed, so none can beat the category."""
    if explicit in PRESETS:
        return StyleChoice(explicit, "the stylePreset argument")
    if explicit:
        return StyleChoice(preset_named(explicit).name, f'"{explicit}" is not a preset')
    if tags and dna.preset:
        return StyleChoice(dna.preset, "the project's DNA")
    for tag in tags:
        if template := template_for_tag(tag):
            return StyleChoice(template.preset, f'the template of the tag "{tag}"')
    if preset := preset_for(category):
        return StyleChoice(preset, f'the category "{category}"')
    if dna.preset:
        return StyleChoice(dna.preset, "the project's DNA")
    return StyleChoice(DEFAULT_PRESET, "the default")


def _ignored(level: Loaded[Any], expected: str, *steps: str) -> str:
    return f"{level.where(*steps)}: {'.'.join(steps)} is ignored, since it must be {expected}."


def _misspelled(
    level: Loaded[Any], given: Tree, known: Iterable[str], *steps: str
) -> Iterator[str]:
    unset = [name for name in known if name not in given]
    for key in given:
        for meant in difflib.get_close_matches(key.lower(), unset, 1, _TYPO_LIKENESS):
            yield f'{level.where(*steps, key)}: "{key}" has no effect. Did you mean "{meant}"?'
