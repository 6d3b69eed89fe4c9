"""The kinds of change that drift reports, each with the rule for its severity."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from typing import Literal

from quire_model.comparison import split_number
from quire_services.projects.records import Shape, Sparse, TreeHeading

Severity = Literal["none", "low", "medium", "high"]
SEVERITIES: tuple[Severity, ...] = ("none", "low", "medium", "high")

WORD_COUNT_SHARES = (0.05, 0.15, 0.30)  # Above these: low, medium, high.
PARAGRAPH_COUNTS = (0, 3, 10)
MANY_SECTIONS_ADDED = 3
MANY_SECTIONS_REMOVED = 2
MANY_TABLES = 2
FAR_MOVE = 0.3  # Of the length of the outline.
DIVERGED, FAR_DIVERGED = 0.7, 0.4
DIFF_LINES = 20
DIFF_CHARACTERS = 100
_LEAD_CHARACTERS = 30


class LevelChange(
    Shape, kw_only=True, tag="level-change", rename={"before": "from", "after": "to"}
):
    heading: str
    before: int
    after: int


class Reorder(Shape, kw_only=True, tag="reorder"):
    heading: str
    from_position: int
    to_position: int


class Change(Sparse, kw_only=True):
    type: str
    severity: Severity
    detail: str
    baseline: int | str | None = None
    current: int | str | None = None
    sections: list[str] | None = None
    heading_changes: list[LevelChange] | None = None
    reordered_headings: list[Reorder] | None = None
    added: int | None = None
    removed: int | None = None
    diff: list[str] | None = None
    similarity: float | None = None


def word_count(baseline: int, current: int) -> Iterator[Change]:
    severity = _graded(abs(current - baseline) / max(baseline, 1), WORD_COUNT_SHARES)
    if severity != "none":
        detail = f"The word count went from {baseline} to {current}."
        yield Change(
            type="word-count", severity=severity, detail=detail, baseline=baseline, current=current
        )


def sections(verb: Literal["added", "removed"], titles: list[str]) -> Iterator[Change]:
    many = MANY_SECTIONS_ADDED if verb == "added" else MANY_SECTIONS_REMOVED
    if titles:
        yield Change(
            type=f"sections-{verb}",
            severity="high" if len(titles) > many else "medium",
            detail=f"Sections {verb}: {len(titles)}.",
            sections=titles,
        )


def outline(baseline: Sequence[TreeHeading], current: Sequence[TreeHeading]) -> Iterator[Change]:
    before, after = (list(map(_title, headings)) for headings in (baseline, current))
    yield from sections("added", [current[at].text for at in unmatched(after, before)])
    yield from sections("removed", [baseline[at].text for at in unmatched(before, after)])
    pairs = _paired(baseline, current)
    levels = [
        LevelChange(heading=current[new].text, before=baseline[old].level, after=current[new].level)
        for old, new in pairs
        if baseline[old].level != current[new].level
    ]
    if levels:
        detail = f"Headings at another level: {len(levels)}."
        yield Change(
            type="heading-level-changes", severity="medium", detail=detail, heading_changes=levels
        )
    # Ranks are among the shared headings, since adding a section moves nothing.
    new_ranks = {new: rank for rank, new in enumerate(sorted(new for _, new in pairs))}
    moves = [
        Reorder(heading=current[new].text, from_position=old, to_position=new)
        for rank, (old, new) in enumerate(pairs)
        if abs(new_ranks[new] - rank) / len(pairs) > FAR_MOVE
    ]
    if moves:
        detail = f"Headings moved: {len(moves)}."
        yield Change(
            type="heading-reorder", severity="medium", detail=detail, reordered_headings=moves
        )


def table_count(baseline: int, current: int) -> Iterator[Change]:
    if baseline != current:
        yield Change(
            type="table-count",
            severity="high" if abs(current - baseline) > MANY_TABLES else "medium",
            detail=f"The number of tables went from {baseline} to {current}.",
            baseline=baseline,
            current=current,
        )


def category(baseline: str | None, current: str | None) -> Iterator[Change]:
    if baseline and current and baseline != current:
        detail = f"The text read as {baseline}, and now reads as {current}."
        yield Change(
            type="category-shift",
            severity="high",
            detail=detail,
            baseline=baseline,
            current=current,
        )


def paragraphs(added: Sequence[str], removed: Sequence[str], moved: bool) -> Iterator[Change]:
    if added or removed or moved:
        counts = f"Paragraphs added: {len(added)}; removed: {len(removed)}."
        yield Change(
            type="paragraph-diff",
            severity=_graded(max(len(added) + len(removed), 1), PARAGRAPH_COUNTS),
            detail=counts if added or removed else "The same paragraphs stand in another order.",
            added=len(added),
            removed=len(removed),
            diff=_diff(added, removed),
        )


def divergence(similarity: float) -> Iterator[Change]:
    if (similarity := round(similarity, 2)) < DIVERGED:
        yield Change(
            type="content-divergence",
            severity="high" if similarity < FAR_DIVERGED else "medium",
            detail=f"The two versions share {similarity:.0%} of their words.",
            similarity=similarity,
        )


def unmatched(items: Sequence[Hashable], others: Sequence[Hashable]) -> list[int]:
    """Return the positions of the `items` left when each of `others` has taken its like."""
    available, left = Counter(others), []
    for position, item in enumerate(items):
        available[item] -= 1
        if available[item] < 0:
            left.append(position)
    return left


def _title(heading: TreeHeading) -> str:
    """A section is the same under a new number."""
    return split_number(heading.text, is_heading=True)[1].casefold()


def _graded(amount: float, thresholds: tuple[float, float, float]) -> Severity:
    return SEVERITIES[sum(amount > threshold for threshold in thresholds)]


def _paired(
    baseline: Sequence[TreeHeading], current: Sequence[TreeHeading]
) -> list[tuple[int, int]]:
    """Pair the positions of equal headings, unless a change in their number leaves it open how."""
    positions: defaultdict[str, deque[int]] = defaultdict(deque)
    for new, heading in enumerate(current):
        positions[_title(heading)].append(new)
    before = list(map(_title, baseline))
    steady = {text for text, count in Counter(before).items() if count == len(positions[text])}
    return [(old, positions[text].popleft()) for old, text in enumerate(before) if text in steady]


def _diff(added: Sequence[str], removed: Sequence[str]) -> list[str]:
    """Share the lines between both sides, so that a long list of one does not hide the other."""
    removed = removed[: max(DIFF_LINES // 2, DIFF_LINES - len(added))]
    added = added[: DIFF_LINES - len(removed)]
    return [
        *(f"- {_excerpt(line, added)}" for line in removed),
        *(f"+ {_excerpt(line, removed)}" for line in added),
    ]


def _excerpt(line: str, counterparts: Sequence[str]) -> str:
    """Cut a long line so that the place where it departs from its other version still shows."""
    from rapidfuzz.distance import Prefix

    if len(line) <= DIFF_CHARACTERS:
        return line
    shared = max((Prefix.similarity(line, other) for other in counterparts), default=0)
    if shared > DIFF_CHARACTERS - _LEAD_CHARACTERS:
        line = "…" + line[shared - _LEAD_CHARACTERS :]
    return line if len(line) <= DIFF_CHARACTERS else line[: DIFF_CHARACTERS - 1] + "…"
