"""Background work that brings documents into the index. One bad file never stops the rest."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from weakref import WeakValueDictionary

from quire_limits.pool.failures import is_passing
from quire_services.documents.failure_cache import FAILURE_MEMORY_SECONDS
from quire_services.lanes import Lanes, Spawn
from quire_services.search.folder.intake import IndexFailures, Indexing, Intake
from quire_services.search.folder.listing import File
from quire_services.search.folder.reading import Reader, failure_of
from quire_services.search.shard import Collection

MANY_DOCUMENTS = 30


class Indexer:
    def __init__(self, reader: Reader, intake: Intake, spawn: Spawn, lane_count: int) -> None:
        self._reader = reader
        self._intake = intake
        # One more, so that no worker waits while a file is copied or its text is cut.
        self._text_lanes = Lanes(spawn, lane_count + 1)
        self._scan_lanes = Lanes(spawn, lane_count)
        self._failures: dict[str, IndexFailures] = {}
        # Shared by the searches that are at work on a document, and gone with the last.
        self._progress: WeakValueDictionary[str, Indexing] = WeakValueDictionary()

    def unfinished(self, files: Iterable[File], collection: Collection) -> list[Indexing]:
        """Return the documents that the collection does not hold whole, in their turn."""
        unfinished = []
        for file in files:
            if not collection.coverage[file.key].is_whole:
                failures = self._failures.setdefault(file.key, IndexFailures())
                progress = self._progress.get(file.key)
                if not progress or progress.is_lost:
                    progress = Indexing(file, deepcopy(collection.coverage[file.key]), failures)
                    self._progress[file.key] = progress
                progress.file, progress.failures = file, failures
                unfinished.append(progress)
        return sorted(unfinished, key=lambda progress: progress.file.turn)

    async def read_texts(self, documents: Sequence[Indexing], awaited_until: float) -> None:
        """Run the plain-text pass. It gives way to other work once nobody is waiting for it."""
        of_many = len(documents) >= MANY_DOCUMENTS

        async def read(progress: Indexing) -> None:
            for _ in range(2):  # A worker that was killed from outside gets a second try.
                _forget_passing(progress.failures)
                if progress.lacks_text:
                    background = time.monotonic() > awaited_until
                    with _noting_failure(progress):
                        await self._reader.read_text(
                            progress, background=background, of_many=of_many
                        )

        await self._text_lanes.run(
            (it.file.key, partial(read, it)) for it in documents if it.lacks_text
        )
        await self._intake.flush({it.file.key for it in documents})

    async def read_scans(self, documents: Sequence[Indexing]) -> None:
        """Run OCR. A picture has no other text, so it is not even opened before this."""

        def is_unopened(progress: Indexing) -> bool:
            return progress.file.format.is_picture and progress.lacks_text

        async def read(progress: Indexing) -> None:
            with _noting_failure(progress):
                if is_unopened(progress):
                    await self._reader.read_text(progress, background=True, of_many=False)
                if progress.scans:
                    await self._reader.read_scans(progress)

        await self._scan_lanes.run(
            (it.file.key, partial(read, it)) for it in documents if it.scans or is_unopened(it)
        )
        await self._intake.flush({it.file.key for it in documents})

    def forget_old_failures(self) -> None:
        oldest = time.monotonic() - FAILURE_MEMORY_SECONDS
        for failures in self._failures.values():
            _forget_passing(failures)

        def still_holds(failures: IndexFailures) -> bool:
            return failures.since > oldest and bool(failures.error or failures.pages)

        self._failures = {
            key: failures
            for key, failures in self._failures.items()
            if still_holds(failures) or (key in self._progress and not failures.error)
        }


@contextmanager
def _noting_failure(progress: Indexing) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        progress.failures.error = failure_of(error)
        progress.failures.since = time.monotonic()


def _forget_passing(failures: IndexFailures) -> None:
    if failures.error and is_passing(failures.error):
        failures.error = None
    failures.pages = {n: error for n, error in failures.pages.items() if not is_passing(error)}
