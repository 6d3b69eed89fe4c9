"""Taking baselines of documents, and checking them for drift."""

import asyncio
from pathlib import Path

from quire_front.projects import project_of
from quire_front.projects.contents import entries_of, named_path
from quire_front.projects.replies import reply
from quire_front.tool import Call, Reply
from quire_model.errors import QuireError
from quire_services.deadlines import each_in_time
from quire_services.projects import drift
from quire_services.projects.fingerprint import fingerprint_of, is_truncated
from quire_services.projects.records import Watch, as_tree
from quire_services.runtime import Services

_FOR_COMPARISON_ONLY = ("paragraphChecksums", "wordSample")


async def watch(call: Call, file_path: str, name: str | None) -> Reply:
    source = await call.services.library.locate(file_path)
    entries, illegible = await entries_of(call.services, source)
    fingerprint = await asyncio.to_thread(fingerprint_of, entries, source.sha256)
    watchlist, path = project_of(call.services).watchlist, Path(str(source.path))
    name = await asyncio.to_thread(watchlist.watch, path, name, fingerprint)
    shown = {k: v for k, v in as_tree(fingerprint).items() if k not in _FOR_COMPARISON_ONLY}
    extent = f"but for what is illegible. {illegible}" if illegible else "all of it."
    return reply(
        filePath=str(path),
        name=name,
        fingerprint=shown,
        truncated=is_truncated(fingerprint),
        message=f'"{name}" is watched, {extent} Action "check" reports changes from now on.',
    )


async def check_drift(call: Call, file_path: str | None) -> Reply:
    watchlist = project_of(call.services).watchlist
    watches = await asyncio.to_thread(watchlist.select, await named_path(call.services, file_path))
    checks = [_check(call.services, watch) for watch in watches]
    outcomes = await each_in_time(call.services, checks, call.progress)
    reports = [
        drift.failed(watch, outcome.message) if isinstance(outcome, QuireError) else outcome
        for watch, outcome in zip(watches, outcomes, strict=True)
    ]
    if not call.services.settings.read_only:
        await asyncio.to_thread(watchlist.note_checks, reports)
    drifted = sum(bool(report.has_drift) for report in reports)
    message = f"{drifted} of {len(reports)} watched documents changed."
    if unchecked := sum(report.has_drift is None for report in reports):
        message += f" {unchecked} could not be checked: see their errors."
    return reply(
        reports=reports, totalChecked=len(reports), totalWithDrift=drifted, message=message
    )


async def _check(services: Services, watch: Watch) -> drift.Report:
    source = await services.library.locate(watch.file_path)
    # The same bytes have not drifted, even if an upgrade or a setting now extracts them otherwise.
    if source.sha256 == watch.fingerprint.file_hash:
        return drift.unchanged(watch)
    entries, illegible = await entries_of(services, source)
    report = await asyncio.to_thread(drift.check, watch, entries)
    if illegible:
        report.note = f"{report.note or ''} What is illegible counts as absent. {illegible}".strip()
    return report
