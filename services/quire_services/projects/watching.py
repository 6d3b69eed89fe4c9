"""Taking baselines of documents, and checking them for drift."""

import asyncio
from pathlib import Path
from typing import NamedTuple

from quire_model.errors import QuireError
from quire_services.deadlines import Progress, each_in_time, no_progress
from quire_services.projects import drift
from quire_services.projects.contents import entries_of, named_path
from quire_services.projects.fingerprint import fingerprint_of, is_truncated
from quire_services.projects.records import Fingerprint, Watch
from quire_services.runtime import Services


class Baseline(NamedTuple):
    path: Path
    name: str
    fingerprint: Fingerprint
    is_truncated: bool
    illegible: str | None  # Word of the pages that it holds only in part.


async def watch(services: Services, file_path: str, name: str | None) -> Baseline:
    source = await services.library.locate(file_path)
    entries, illegible = await entries_of(services, source)
    fingerprint = await asyncio.to_thread(fingerprint_of, entries, source.sha256)
    path = Path(source.spelled)
    name = await asyncio.to_thread(services.project.watchlist.watch, path, name, fingerprint)
    return Baseline(path, name, fingerprint, is_truncated(fingerprint), illegible)


async def check_drift(
    services: Services, file_path: str | None, progress: Progress = no_progress
) -> list[drift.DriftReport]:
    """Check one watched document, or all."""
    watchlist = services.project.watchlist
    watches = await asyncio.to_thread(watchlist.select, await named_path(services, file_path))
    outcomes = await each_in_time(services, [_check(services, it) for it in watches], progress)
    reports = [
        drift.failed(watch, outcome.message) if isinstance(outcome, QuireError) else outcome
        for watch, outcome in zip(watches, outcomes, strict=True)
    ]
    if not services.settings.read_only:
        await asyncio.to_thread(watchlist.note_checks, reports)
    return reports


async def _check(services: Services, watch: Watch) -> drift.DriftReport:
    source = await services.library.locate(watch.file_path)
    # The same bytes have not drifted, even if an upgrade or a setting now extracts them otherwise.
    if source.sha256 == watch.fingerprint.file_hash:
        return drift.unchanged(watch)
    entries, illegible = await entries_of(services, source)
    report = await asyncio.to_thread(drift.check, watch, entries)
    if illegible:
        report.note = f"{report.note or ''} What is illegible counts as absent. {illegible}".strip()
    return report
