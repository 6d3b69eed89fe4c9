"""What a search covered, what it has yet to, and what it had to leave out."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from quire_limits.walk import LeftOut
from quire_model.errors import QuireError
from quire_services.search.folder.intake import Indexing
from quire_services.search.folder.survey import Survey
from quire_services.search.shard import Collection


class Skipped(msgspec.Struct, frozen=True):
    path: Path
    error: QuireError
    pages: Sequence[int] = ()  # None are named when it is the whole file.


class Report(msgspec.Struct, kw_only=True):
    files: int = 0
    pages: int = 0
    skipped: list[Skipped] = []
    left_out: list[LeftOut] = []
    illegible: dict[Path, list[int]] = {}  # Scanned pages that gave no text.
    omitted: dict[str, list[Path]] = {}  # The files of which each notice holds.
    other_types: Counter[str] = msgspec.field(default_factory=Counter)
    still_listing: bool = False
    unread_files: int = 0
    waiting_scans: int = 0
    unembedded: int = 0

    @property
    def pending(self) -> bool:
        return any((self.still_listing, self.unread_files, self.waiting_scans, self.unembedded))


def report_coverage(
    survey: Survey, collection: Collection, unfinished: Sequence[Indexing], unembedded: int
) -> Report:
    report = Report(
        skipped=[Skipped(path, error) for path, error in survey.refused.items()],
        left_out=survey.left_out,
        other_types=+survey.other_types,
        still_listing=not survey.finished,
        unembedded=unembedded,
    )
    for key, files in survey.copies.items():
        coverage = collection.coverage[key]
        if coverage.indexed or coverage.is_whole:
            report.files += len(files)
        if files[0].format.has_pages:
            report.pages += len(files) * len(coverage.indexed)
        for notice in coverage.omissions.notices:
            report.omitted.setdefault(notice.message, []).append(files[0].path)
        if coverage.illegible:
            report.illegible[files[0].path] = sorted(coverage.illegible)
    for progress in unfinished:
        # Its own coverage runs ahead of what was searched.
        searched = Indexing(progress.file, collection.coverage[progress.file.key], progress.trouble)
        report.unread_files += searched.lacks_text
        report.waiting_scans += len(searched.scans)
        for file in survey.copies[progress.file.key]:
            report.skipped += _skipped(file.path, searched)
    report.skipped.sort(key=lambda skipped: skipped.path)
    return report


def _skipped(path: Path, progress: Indexing) -> Iterator[Skipped]:
    trouble, coverage = progress.trouble, progress.coverage
    if trouble.error and not coverage.is_whole:
        missing = sorted(coverage.unread | coverage.scans) if coverage.indexed else []
        yield Skipped(path, trouble.error, missing if progress.file.format.has_pages else [])
        return
    by_code = defaultdict(list)
    for number in sorted(trouble.pages.keys() - coverage.indexed):
        by_code[trouble.pages[number].code].append(number)
    for numbers in by_code.values():
        yield Skipped(path, trouble.pages[numbers[0]], numbers)
