"""Many files to a folder. Only a few are in hand at once, and one failure never stops the rest."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import BinaryIO

import msgspec

from quire_limits.files import clear_abandoned, replacing
from quire_limits.paths import real_path
from quire_model.errors import Code, QuireError
from quire_services.conversion.document import ConvertRequest, Outcome
from quire_services.conversion.journal import Journal, JournalLine, sha256_of
from quire_services.conversion.plan import Listing, Task
from quire_services.conversion.version_1 import recipe_of_version_1
from quire_services.documents import Library, Source
from quire_services.documents.fingerprint import fingerprint
from quire_services.failures import as_quire_error

Converter = Callable[[Source, BinaryIO], Awaitable[Outcome]]


class BatchReport(msgspec.Struct):
    converted: int = 0
    up_to_date: int = 0
    passed_over: int = 0
    failures: list[tuple[str, str]] = []  # File and message.
    remarks: list[tuple[str, str]] = []
    displaced: list[tuple[str, str]] = []  # Sources whose output has not its usual name.
    skipped: list[tuple[str, str]] = []  # What a folder held that could not be looked at.
    left_out: list[tuple[str, str]] = []  # What it held that is hidden or excluded.

    def record_listing(self, listing: Listing) -> None:
        self.passed_over = listing.other_types
        for it in listing.left_out:
            (self.left_out if it.is_expected else self.skipped).append((str(it.path), it.reason))

    def record(self, name: str, outcome: Outcome) -> None:
        self.converted += 1
        notices = dict(outcome.notices)
        if outcome.failed_pages:
            first = notices.pop("page_extraction_failed")
            self.failures.append((name, f"{len(outcome.failed_pages)} page(s) missing. {first}"))
        self.remarks += [(name, message) for message in notices.values()]


class Batch:
    def __init__(
        self,
        library: Library,
        convert: Converter,
        request: ConvertRequest,
        out: Path,
        overwrite: bool,
    ) -> None:
        self.journal = Journal(out)
        self.report = BatchReport()
        self._library = library
        self._convert = convert
        self._request = request
        self._out = out
        self._overwrite = overwrite
        self._prepared: set[Path] = set()

    async def run(self, tasks: Iterable[Task], width: int, finished: Callable[[], object]) -> None:
        waiting = iter(tasks)

        async def lane() -> None:
            for task in waiting:
                try:
                    await self._one(task)
                except Exception as caught:
                    self.report.failures.append((str(task.found.path), as_quire_error(caught).line))
                finished()

        await asyncio.gather(*(lane() for _ in range(width)))
        self.journal.compact()

    async def _one(self, task: Task) -> None:
        source = await self._library.locate(real_path(task.found.path))
        options = self._library.settings.extraction_options
        recipe = fingerprint(source.sha256, options, self._request.format)
        target = self._out / task.output
        before = sha256_of(target)
        known = self.journal.entry_for(task.output, before)

        def note(made: str | None, output: Path) -> None:
            digest = sha256_of(output) or ""
            self.journal.append(
                JournalLine(task.output, task.found.name, made, digest, task.origin, source.sha256)
            )

        if known and known.recipe == recipe and not self._overwrite:
            if known.origin != task.origin:
                note(recipe, target)
            self.report.up_to_date += 1
            return
        if (target.exists() or target.is_symlink()) and not known and not self._overwrite:
            raise _not_ours(target)
        self._prepare(target.parent)
        with replacing(target, durable=False) as stream:
            outcome = await self._convert(source, stream)
            stream.flush()
            written = Path(stream.name)
            if not self._overwrite:
                if sha256_of(target) != before:  # Somebody wrote it meanwhile.
                    raise _not_ours(target)
                if known and not self._is_from(known, source) and sha256_of(written) != before:
                    raise QuireError(
                        Code.OUTPUT_EXISTS,
                        f"{target} may have been made from another {task.found.name}. If it is "
                        "this file's, pass --overwrite; if not, choose another --out.",
                    )
            note(None if outcome.failed_pages else recipe, written)
        self.report.record(str(task.found.path), outcome)
        if task.displaced_from:
            remark = f"Written as {task.output}, since {task.displaced_from} is another file's."
            self.report.displaced.append((str(task.found.path), remark))

    def _is_from(self, entry: JournalLine, source: Source) -> bool:
        if entry.origin is not None:  # Then the plan has matched it.
            return True
        settings = self._library.settings
        return entry.recipe == recipe_of_version_1(source.sha256, settings, self._request.format)

    def _prepare(self, folder: Path) -> None:
        if folder not in self._prepared:
            self._prepared.add(folder)
            folder.mkdir(parents=True, exist_ok=True)
            clear_abandoned(folder)


def _not_ours(target: Path) -> QuireError:
    return QuireError(
        Code.OUTPUT_EXISTS,
        f"{target} was edited or not written by Quire. Move it, or pass --overwrite.",
    )
