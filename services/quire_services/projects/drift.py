"""How far a document has moved from its baseline."""

from collections.abc import Sequence

from quire_model.parts import Entry
from quire_services.projects import changes
from quire_services.projects.changes import SEVERITIES, Change, Severity, unmatched
from quire_services.projects.fingerprint import (
    checksums_of,
    fingerprint_of,
    paragraphs_of,
    vocabulary_similarity,
)
from quire_services.projects.old_baselines import compare_old
from quire_services.projects.records import Fingerprint, Sparse, Watch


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
    before, after, lines = checksums_of(baseline), checksums_of(current), paragraphs_of(entries)
    added = [lines[at] for at in unmatched(after, before)]
    removed = [_remembered(baseline, at) for at in unmatched(before, after)]
    same_words = current.word_set_hash == baseline.word_set_hash
    similarity = 1.0 if same_words else min(vocabulary_similarity(baseline, current), 0.99)
    found = [
        *changes.word_count(baseline.word_count, current.word_count),
        *changes.outline(baseline.heading_tree, current.heading_tree),
        *changes.table_count(baseline.table_count, current.table_count),
        *changes.category(baseline.category, current.category),
        *changes.paragraphs(added, removed, moved=before != after),
        *changes.divergence(similarity),
    ]
    return found, similarity


def _remembered(baseline: Fingerprint, position: int) -> str:
    kept = baseline.paragraphs or ()
    return kept[position] if position < len(kept) else f"(paragraph {position + 1} of the baseline)"
