"""What a project's usage counts suggest. Pure functions of the counts."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Annotated

from msgspec import Meta, field

from quire_services.projects.categories import MISC, Confidence
from quire_services.projects.outline import group_similar, headings_of
from quire_services.projects.records import Shape, Sparse

# Shares of all documents, in percent: enough for a suggestion, and enough for high confidence.
STYLE_PERCENT = (70, 85)
CATEGORY_PERCENT = (60, 80)
OVERRIDE_PERCENT = (50, 70)
AFFINITY_PERCENT = 90
MIN_OCCURRENCES = 3

Tally = Annotated[int, Meta(ge=0)]


class UsedStructure(Shape, kw_only=True):
    signature: str = ""
    category: str | None = None


class Usage(Shape, kw_only=True):
    total_docs: Tally = 0
    categories: dict[str, Tally] = field(default_factory=dict)
    styles: dict[str, Tally] = field(default_factory=dict)
    overrides: dict[str, Tally] = field(default_factory=dict)
    correlations: dict[str, Tally] = field(default_factory=dict)
    claude_like_documents: Tally = 0
    structures: tuple[UsedStructure, ...] = ()


class Mutation(Shape, kw_only=True):
    path: str
    value: str


class Suggestion(Sparse, kw_only=True):
    type: str
    confidence: Confidence
    reason: str
    mutation: Mutation | None
    current_value: str | None = None
    recommendation: str | None = None


class RecurringStructure(Sparse, kw_only=True, tag="recurring-structure"):
    occurrences: int
    signature: str
    variants: tuple[str, ...] = ()
    heading_count: int
    headings: list[str]
    dominant_category: str | None
    message: str


class Profile(Shape, kw_only=True):
    total_docs: int
    dominant_category: str | None
    dominant_category_pct: int
    dominant_style: str | None
    dominant_style_pct: int
    categories: dict[str, int]
    styles: dict[str, int]
    suggestion: str | None


def profile(usage: Usage, preset: str, category: str | None) -> Profile | None:
    """Sum up the usage of a project whose defaults are `preset` and `category`."""
    if not usage.total_docs:
        return None
    top_category, category_percent = _dominant(usage.categories, usage.total_docs)
    top_style, style_percent = _dominant(usage.styles, usage.total_docs)
    changes = (s.reason for s in suggest(usage, preset, category) if s.mutation)
    return Profile(
        total_docs=usage.total_docs,
        dominant_category=top_category,
        dominant_category_pct=round(category_percent),
        dominant_style=top_style,
        dominant_style_pct=round(style_percent),
        categories=usage.categories,
        styles=usage.styles,
        suggestion=next(changes, None),
    )


def suggest(usage: Usage, preset: str, category: str | None) -> list[Suggestion]:
    total = usage.total_docs
    categories = {name: count for name, count in usage.categories.items() if name != MISC}
    return [
        *_new_default(
            "style", "stylePreset", preset, _dominant(usage.styles, total), STYLE_PERCENT
        ),
        *_new_default(
            "category", "category", category, _dominant(categories, total), CATEGORY_PERCENT
        ),
        *_frequent_overrides(usage),
        *_affinities(usage),
    ]


def recurring_structures(usage: Usage) -> list[RecurringStructure]:
    found = []
    for leader, *variants in group_similar([used.signature for used in usage.structures]):
        members = [used for used in usage.structures if used.signature in (leader, *variants)]
        if len(members) < MIN_OCCURRENCES:
            continue
        headings = [heading.text for heading in headings_of(leader)]
        category, _ = _dominant(Counter(m.category for m in members if m.category), len(members))
        found.append(
            RecurringStructure(
                occurrences=len(members),
                signature=leader,
                variants=(leader, *variants) if variants else (),
                heading_count=len(headings),
                headings=headings,
                dominant_category=category,
                message=f"{len(members)} documents share these {len(headings)} headings.",
            )
        )
    return found


def _dominant(counts: Mapping[str, int], total: int) -> tuple[str | None, float]:
    name = max(counts, key=counts.__getitem__, default=None)
    return name, 100 * counts[name] / total if name and total else 0.0


def _new_default(
    kind: str,
    key: str,
    current: str | None,
    dominant: tuple[str | None, float],
    thresholds: tuple[int, int],
) -> Iterator[Suggestion]:
    (name, percent), (enough, high) = dominant, thresholds
    if name and name != current and percent >= enough:
        yield Suggestion(
            type=f"default-{kind}",
            confidence="high" if percent >= high else "medium",
            reason=f'{percent:.0f}% of documents have the {kind} "{name}": make it the default.',
            mutation=Mutation(path=f"defaults.{key}", value=name),
            current_value=current,
        )


def _frequent_overrides(usage: Usage) -> Iterator[Suggestion]:
    enough, high = OVERRIDE_PERCENT
    for setting, count in usage.overrides.items():
        if usage.total_docs and (percent := 100 * count / usage.total_docs) >= enough:
            yield Suggestion(
                type="frequent-override",
                confidence="high" if percent >= high else "medium",
                reason=f"{percent:.0f}% of documents set their own {setting}.",
                mutation=None,
                recommendation=f"Put the {setting} that you use into the DNA.",
            )


def _affinities(usage: Usage) -> Iterator[Suggestion]:
    for pair, count in usage.correlations.items():
        category, _, style = pair.rpartition("+")
        total = usage.categories.get(category, 0)
        if total >= MIN_OCCURRENCES and 100 * count >= AFFINITY_PERCENT * total:
            yield Suggestion(
                type="category-style-affinity",
                confidence="high",
                reason=f'{count} of {total} {category} documents have the style "{style}".',
                mutation=None,
                recommendation=f'Use "{style}" for {category} documents.',
            )
