"""Many files to a folder. Only a few are in hand at once, and one failure never stops the rest."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import BinaryIO

import msgspec

from quire_front.conversion.document import Order, Outcome
from quire_front.conversion.journal import Entry, Journal, sha256_of
from quire_front.conversion.plan import Task
from quire_front.dispatch import as_quire_error
from quire_limits.files import clear_abandoned, replacing
from quire_limits.paths import real_path
from quire_model.errors import QuireError
from quire_retrieval.library import Library, Source
from quire_retrieval.library.fingerprint import fingerprint

Converter = Callable[[Source, BinaryIO], Awaitable[Outcome]]


class Report(msgspec.Struct):
    converted: int = 0
    up_to_date: int = 0
    passed_over: int = 0
    failures: list[tuple[str, str]] = []  # File and message.
    remarks: list[tuple[str, str]] = []

    def record(self, name: str, outcome: Outcome) -> None:
        self.converted += 1
        notices = dict(outcome.notices)
        if outcome.failed_pages:
            first = notices.pop("page_extraction_failed")
            self.failures.append((name, f"{len(outcome.failed_pages)} page(s) missing. {first}"))
        self.remarks += [(name, message) for message in notices.values()]


class Batch:
    def __init__(
        self, library: Library, convert: Converter, order: Order, out: Path, overwrite: bool
    ) -> None:
        self.journal = Journal(out)
        self.report = Report()
        self._library = library
        self._convert = convert
        self._order = order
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
                    error = as_quire_error(caught)
                    self.report.failures.append((str(task.found.path), f"{error} [{error.code}]"))
                finished()

        await asyncio.gather(*(lane() for _ in range(width)))
        self.journal.compact()

    async def _one(self, task: Task) -> None:
        source = await self._library.locate(real_path(task.found.path))
        options = self._library.settings.extraction_options
        recipe = fingerprint(source.sha256, options, self._order.format)
        target = self._out / task.output
        known = self.journal.entry_for(task.output)
        if known and known.recipe == recipe and not self._overwrite:
            self.report.up_to_date += 1
            return
        if target.exists() and not known and not self._overwrite:
            raise QuireError(
                "output_exists",
                f"{target} was edited or not written by Quire. Move it, or pass --overwrite.",
            )
        self._prepare(target.parent)
        with replacing(target, durable=False) as stream:
            outcome = await self._convert(source, stream)
            stream.flush()
            made = None if outcome.failed_pages else recipe
            self.journal.append(
                Entry(task.output, task.found.name, made, sha256_of(Path(stream.name)))
            )
        self.report.record(str(task.found.path), outcome)

    def _prepare(self, folder: Path) -> None:
        if folder not in self._prepared:
            self._prepared.add(folder)
            folder.mkdir(parents=True, exist_ok=True)
            clear_abandoned(folder)
