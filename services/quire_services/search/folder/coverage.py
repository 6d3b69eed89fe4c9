"""What a search covered, what it has yet to, and what it had to leave out."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from quire_limits.walk import LeftOut
from quire_model.errors import QuireError
from quire_services.search.folder.intake import Indexing
from quire_services.search.folder.listing import Listing
from quire_services.search.shard import Collection


class Skipped(msgspec.Struct, frozen=True):
    path: Path
    error: QuireError
    pages: Sequence[int] = ()  # None are named when it is the whole file.


class CoverageReport(msgspec.Struct, kw_only=True):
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
    listing: Listing, collection: Collection, unfinished: Sequence[Indexing], unembedded: int
) -> CoverageReport:
    report = CoverageReport(
        skipped=[Skipped(path, error) for path, error in listing.refused.items()],
        left_out=listing.left_out,
        other_types=+listing.other_types,
        still_listing=not listing.finished,
        unembedded=unembedded,
    )
    for key, files in listing.copies.items():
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
        searched = Indexing(
            progress.file, collection.coverage[progress.file.key], progress.failures
        )
        report.unread_files += searched.lacks_text
        report.waiting_scans += len(searched.scans)
        for file in listing.copies[progress.file.key]:
            report.skipped += _skipped(file.path, searched)
    report.skipped.sort(key=lambda skipped: skipped.path)
    return report


def _skipped(path: Path, progress: Indexing) -> Iterator[Skipped]:
    failures, coverage = progress.failures, progress.coverage
    if failures.error and not coverage.is_whole:
        missing = sorted(coverage.unread | coverage.scans) if coverage.indexed else []
        yield Skipped(path, failures.error, missing if progress.file.format.has_pages else [])
        return
    by_code = defaultdict(list)
    for number in sorted(failures.pages.keys() - coverage.indexed):
        by_code[failures.pages[number].code].append(number)
    for numbers in by_code.values():
        yield Skipped(path, failures.pages[numbers[0]], numbers)
