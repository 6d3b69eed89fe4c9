"""How far a document has moved from its baseline."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from quire_model.parts import Entry
from quire_model.places import BlockPlace
from quire_services.projects import changes
from quire_services.projects.changes import SEVERITIES, Change, Severity, unmatched
from quire_services.projects.fingerprint import (
    checksums_of,
    fingerprint_of,
    number_of,
    paragraphs_of,
    vocabulary_similarity,
    wording_of,
    wordings_of,
)
from quire_services.projects.old_baselines import compare_old
from quire_services.projects.records import Fingerprint, Sparse, Watch
from quire_services.reading.differences import (
    Renumberings,
    Word,
    bare_number,
    compare,
    renumberings,
    with_figures_restored,
    words_in,
)

_FIGURES = re.compile(r"[\d.]+|\(\w{1,4}\)")


class DriftReport(Sparse, kw_only=True):
    file_path: str
    name: str
    watched_at: str | None = None
    has_drift: bool | None
    severity: Severity | None = None
    changes: list[Change] | None = None
    similarity: float | None = None
    summary: str | None = None
    message: str | None = None
    note: str | None = None
    error: str | None = None


def check(watch: Watch, entries: Sequence[Entry]) -> DriftReport:
    note = None
    if watch.fingerprint.paragraph_checksums is None:
        found, similarity, note = compare_old(watch, entries)
    else:
        found, similarity = _compare(watch.fingerprint, entries)
    return _report(watch, found, similarity, note)


def unchanged(watch: Watch) -> DriftReport:
    return _report(watch, [], 1.0, None)


def failed(watch: Watch, error: str) -> DriftReport:
    return DriftReport(file_path=watch.file_path, name=watch.name, error=error, has_drift=None)


def _report(watch: Watch, found: list[Change], similarity: float, note: str | None) -> DriftReport:
    severity = max((change.severity for change in found), key=SEVERITIES.index, default=None)
    return DriftReport(
        file_path=watch.file_path,
        name=watch.name,
        watched_at=watch.watched_at,
        has_drift=bool(found),
        severity=severity or "none",
        changes=found,
        similarity=round(similarity, 2),
        summary=" ".join(change.detail for change in found) or None,
        message=None if found else "The document has not changed since its baseline.",
        note=note,
    )


def _compare(baseline: Fingerprint, entries: Sequence[Entry]) -> tuple[list[Change], float]:
    """Return the changes, and the share of words that both versions have."""
    current = fingerprint_of(entries)
    if current.content_hash == baseline.content_hash:
        return [], 1.0
    before, lines = wordings_of(baseline), paragraphs_of(entries)
    same = dict(zip(checksums_of(baseline), before, strict=False))
    after = [
        same.get(*pair) for pair in zip(checksums_of(current), wordings_of(current), strict=True)
    ]
    came, went = unmatched(after, before), unmatched(before, after)
    added, removed = [lines[at] for at in came], [_remembered(baseline, at) for at in went]
    added, removed = _without_renumbering(baseline, lines, added, removed)
    is_moved = not (came or went) and before != after
    same_words = current.word_set_hash == baseline.word_set_hash
    similarity = 1.0 if same_words else min(vocabulary_similarity(baseline, current), 0.99)
    found = [
        *changes.word_count(baseline.word_count, current.word_count),
        *changes.outline(baseline.heading_tree, current.heading_tree),
        *changes.table_count(baseline.table_count, current.table_count),
        *changes.category(baseline.category, current.category),
        *changes.paragraphs(added, removed, moved=is_moved),
        *changes.divergence(similarity),
    ]
    if not found and checksums_of(baseline) != checksums_of(current):
        found.append(
            Change(type="renumbering", severity="low", detail="Only numbers of clauses changed.")
        )
    return found, similarity


def _without_renumbering(
    baseline: Fingerprint, lines: list[str], added: list[str], removed: list[str]
) -> tuple[list[str], list[str]]:
    """Leave out the paragraphs in which only references to renumbered clauses have changed."""
    kept = (*(baseline.paragraphs or ()), *(it.text for it in baseline.heading_tree))
    old, new = (with_figures_restored(_words(dict.fromkeys(it))) for it in (kept, lines))
    numbers = renumberings(old, new)
    alike: defaultdict[str, list[str]] = defaultdict(list)
    for line in added if numbers else ():
        alike[_FIGURES.sub("", wording_of(line))].append(line)
    added, left = list(added), []
    for line in removed:
        twins = alike[_FIGURES.sub("", wording_of(line))]
        if twins and _is_renumbered(line, twins[0], numbers):
            added.remove(twins.pop(0))
        else:
            left.append(line)
    return added, left


def _is_renumbered(old: str, new: str, numbers: Renumberings) -> bool:
    one, other = (bare_number(number_of(it)) for it in (old, new))
    if one != other and (one, other) not in numbers:
        return False
    return not compare([_words([old])], [_words([new])], numbers=numbers).differences


def _words(lines: Iterable[str]) -> list[Word]:
    return [word for line in lines for word in words_in(line, BlockPlace(1), is_heading=True)]


def _remembered(baseline: Fingerprint, position: int) -> str:
    kept = baseline.paragraphs or ()
    return kept[position] if position < len(kept) else f"(paragraph {position + 1} of the baseline)"
