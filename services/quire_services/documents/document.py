"""An open document of any format. Its parts are read once, and from the cache after that.

A failure is never stored as a page. It is a note that expires, so that a bad page is not paid for
on every call, and is tried again later or under other limits. One that the file did not cause is
not stored at all, and is tried again by the next call.
"""

import asyncio
import time
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Collection,
    Iterable,
    Iterator,
    Sequence,
)
from itertools import islice
from typing import TypeVar

import msgspec

from quire_limits.path_rules import folded
from quire_limits.paths import too_large
from quire_limits.pool.failures import is_passing
from quire_limits.pool.page_runner import PageFailure, PageRunner
from quire_limits.settings import Settings
from quire_model.anchors import place_in
from quire_model.errors import Code, QuireError
from quire_model.formats import format_named
from quire_model.jobs import Picture, ReadAttachment, RenderPage, RenderPlace
from quire_model.pages import ExtractionOptions
from quire_model.parts import Info, Part, PlainPart, current_text
from quire_model.places import Place, SheetPlace
from quire_model.profile import Profile
from quire_services.deadlines import finished_by
from quire_services.documents.failure_cache import FAILURE_MEMORY_SECONDS
from quire_services.documents.jobs import (
    describe,
    error_page,
    page_runner,
    read_plain_pages,
    sample_profile,
)
from quire_services.documents.sources import SIZE_SETTING
from quire_services.documents.stored import StoredDocument

T = TypeVar("T")

_READ_ATTEMPTS = 3  # A record can be lost again between being made and being read.
PARTS_AT_ONCE = 16  # Enough to keep the workers busy.
MAX_NAMED_SHEETS = 30
_ADVANCE_POLL_SECONDS = 0.02
ATTACHMENT_BATCH_BYTES = 16 * 2**20
_PART, _FAILURE, _ATTACHMENT = "part-", "failure-", "attachment-"


class Description(msgspec.Struct):
    """The record that makes a generation exist."""

    format: str
    info: Info
    options: ExtractionOptions
    created_at: str


class _FailureNote(msgspec.Struct):
    failure: PageFailure
    expires: float
    limits: tuple[int, ...]


class PartLost(Exception):
    """A part's record was damaged or deleted. `load` makes it again."""


class Document:
    def __init__(self, stored: StoredDocument, description: Description) -> None:
        self.stored = stored
        self.ref = stored.ref
        self.format = stored.format = format_named(description.format)
        self.info = description.info
        self.all_parts = range(1, self.info.part_count + 1)
        self.options = description.options
        self.created_at = description.created_at
        self.extracted: set[int] = set()
        self._description = description
        self._failures: dict[int, _FailureNote] = {}
        self._settled: set[int] = set()  # Not worth a worker's time now.
        self._unpacking = asyncio.Lock()

    @property
    def processed(self) -> set[int]:
        """The pages that can be served: as extracted, or as an `error` page."""
        return self.extracted | self._failures.keys()

    @property
    def is_complete(self) -> bool:
        return len(self.processed) == self.info.part_count

    def failure_at(self, number: int) -> QuireError | None:
        """Return why a page is served as an `error` page, if it is."""
        note = self._failures.get(number)
        return note.failure.error if note else None

    async def rescan(self) -> None:
        """Notice the pages that other processes have stored."""
        extracted, failures = await asyncio.to_thread(self._scan)
        self.extracted |= extracted
        self._failures = {
            number: note
            for number, note in (self._failures | failures).items()
            if number not in self.extracted
        }

    async def ensure(self, numbers: Iterable[int], *, background: bool = False) -> None:
        """Extract the pages that are missing. Those done before a cancellation are kept."""
        wanted = self._checked(numbers)
        limits, now = _limits_of(self.stored.pool.settings), time.time()
        self._settled |= self.extracted
        for number, note in self._failures.items():
            if note.limits == limits and note.expires > now:
                self._settled.add(number)
            else:
                self._settled.discard(number)
        if self._settled.issuperset(wanted):
            return
        if self.format.on_demand:
            await self.stored.subject()
            runner = await self.stored.once("runner", self._make_runner)
            await runner.run(wanted, background=background)
        else:  # Its parts came with its description, so a record was damaged or deleted.
            await describe_into(self.stored, self.options, background)
            self.extracted.update(self.all_parts)

    async def ensure_by(
        self,
        deadline: float,
        numbers: Collection[int],
        report: Callable[[], Awaitable[None]] | None = None,
        *,
        must_advance: bool = False,
    ) -> bool:
        """Extract until the deadline, or past it for one page, and tell whether all are done."""
        waiting = set(numbers) - self.processed
        extraction = asyncio.create_task(self.ensure(numbers))
        try:
            while not await finished_by(deadline, [extraction], report):
                if not must_advance or waiting & self.processed:
                    return False
                deadline = time.monotonic() + _ADVANCE_POLL_SECONDS
            extraction.result()
            return True
        finally:
            extraction.cancel()
            await asyncio.wait([extraction])

    async def read(self, numbers: Sequence[int], *, background: bool = False) -> list[Part]:
        """Return these parts, extracting as needed. A page that fails comes with its `failure`."""
        await self.ensure(numbers, background=background)
        return await self.load(numbers)

    async def parts(self, numbers: Iterable[int] | None = None) -> AsyncIterator[Part]:
        """Yield these parts, or all, a few at a time."""
        remaining = iter(self.all_parts if numbers is None else numbers)
        while batch := list(islice(remaining, PARTS_AT_ONCE)):
            for part in await self.read(batch):
                yield part

    async def load(self, numbers: Sequence[int]) -> list[Part]:
        """Return pages that are `processed`, without trying failed ones again."""
        return await self.reading(list, numbers)

    async def reading(self, consume: Callable[[Iterator[Part]], T], numbers: Sequence[int]) -> T:
        """Run `consume` in a thread on `processed` pages, which are read one at a time."""
        for _ in range(_READ_ATTEMPTS):
            try:
                return await asyncio.to_thread(lambda: consume(map(self._read_part, numbers)))
            except PartLost:
                lost = await asyncio.to_thread(self._lost_among, numbers)
                self.extracted -= lost
                self._settled -= lost
                await self.stored.write("description", self._description)
                await self.ensure(sorted(lost))
        raise QuireError(Code.CORRUPT_GENERATION, "The cache keeps losing pages. Check its disk.")

    async def plain_text(self) -> list[PlainPart]:
        """Return the text without layout. A page that failed counts as one that needs OCR."""
        if not self.format.on_demand:
            return await self.reading(lambda parts: list(map(_plain, parts)), self.all_parts)
        return await self.stored.once("plain", self._plain_pages)

    async def read_plain_text(
        self,
        numbers: Iterable[int],
        receive: Callable[[PlainPart | PageFailure], Awaitable[None]],
        *,
        background: bool = False,
    ) -> None:
        """Pass on each page's plain text as it arrives, in no set order. It is not cached."""
        stored, wanted = self.stored, self._checked(numbers)
        subject = await stored.subject()
        await read_plain_pages(
            stored.pool, subject, stored.failure_cache, self.ref, wanted, receive, background
        )

    async def attachment(self, number: int) -> tuple[str, bytes]:
        """Return an attachment's name and bytes."""
        stored, listed = self.stored, self.info.attachments
        if number > len(listed):
            raise QuireError(
                Code.PLACE_NOT_FOUND,
                f"There is nothing at a{number}: the document has {len(listed)} attachment(s).",
            )
        if listed[number - 1].byte_count > (limit := stored.pool.settings.max_document_bytes):
            raise too_large(limit, SIZE_SETTING)
        async with self._unpacking:
            data = await stored.read(f"{_ATTACHMENT}{number}", bytes)
            return listed[number - 1].name, await self._unpack(number) if data is None else data

    async def _unpack(self, number: int) -> bytes:
        """Store an attachment and its neighbours, since finding any means reading the document."""
        stored = self.stored
        batch = _batch_with(number, [it.byte_count for it in self.info.attachments])
        if stored.pool.settings.cache_mode == "none":  # They would be gone before they were read.
            batch = (number,)
        arriving, wanted = iter(batch), b""

        async def store(data: bytes) -> None:
            nonlocal wanted
            await stored.write(f"{_ATTACHMENT}{(arrived := next(arriving))}", data)
            wanted = data if arrived == number else wanted

        job, subject = ReadAttachment(numbers=batch), await stored.subject()
        await stored.pool.stream(job, bytes, store, subject, result_count=len(batch))
        return wanted

    async def render(self, job: RenderPage | RenderPlace) -> Picture:
        if isinstance(job, RenderPage):
            self._checked([job.page])
        with self.stored.failure_cache.attempt(self.ref, msgspec.msgpack.encode(job)):
            return await self.stored.pool.run(job, Picture, await self.stored.subject())

    def spelled_as_stored(self, place: Place) -> Place:
        """Read a place in this format's scheme, and a sheet's name as the workbook spells it."""
        if not (isinstance(place, SheetPlace) and self.info.sheets):
            place = place_in(self.format.places, str(place))
        if isinstance(place, SheetPlace):
            names = [sheet.name for sheet in self.info.sheets]
            similar = (n for n in names if folded(n).split() == folded(place.sheet).split())
            if place.sheet not in names:
                return SheetPlace(next(similar, place.sheet), place.area)
        return place

    def nothing_at(self, place: Place) -> QuireError:
        if self.format.has_pages:
            hint = f"The file has {self.info.part_count} page(s); read a page to see its places."
        elif self.info.sheets:
            sheets = (str(SheetPlace(s.name, s.area)) for s in self.info.sheets[:MAX_NAMED_SHEETS])
            hint = f"The workbook has {', '.join(sheets)}."
        else:
            last = self.info.extents[-1].last if self.info.extents else 0
            hint = f"The last block is b{last}, and empty paragraphs have numbers too."
        return QuireError(Code.PLACE_NOT_FOUND, f"There is nothing at {place}. {hint}")

    async def _plain_pages(self) -> list[PlainPart]:
        if stored := await self.stored.read("plain", list[PlainPart]):
            return stored
        results: dict[int, PlainPart] = {}

        async def receive(page: PlainPart | PageFailure) -> None:
            if isinstance(page, PlainPart):
                results[page.number] = page

        await self.read_plain_text(self.all_parts, receive)
        pages = [
            results.get(n) or PlainPart(number=n, text="", needs_ocr=True) for n in self.all_parts
        ]
        if len(results) == len(pages):  # A failure is never stored.
            await self.stored.write("plain", pages)
        return pages

    def _checked(self, numbers: Iterable[int]) -> list[int]:
        wanted = list(numbers)
        if outside := [number for number in wanted if number not in self.all_parts]:
            raise QuireError(
                Code.PAGE_UNAVAILABLE,
                f"There is no page {outside[0]}: ask for 1 to {self.info.part_count}.",
            )
        return wanted

    async def _make_runner(self) -> PageRunner[Part]:
        stored = self.stored
        subject = await stored.subject()
        profile = await stored.read("profile", Profile)
        if profile is None:
            profile = await sample_profile(stored.pool, subject)
            if not await stored.write("profile", profile):  # The first writer's profile stands.
                profile = await stored.read("profile", Profile) or profile
        return page_runner(
            stored.pool, subject, profile, self.options, self._publish, self._settled
        )

    async def _publish(self, result: Part | PageFailure) -> None:
        number, stored = result.number, self.stored
        if isinstance(result, Part):
            await stored.write(f"{_PART}{number}", result)
            self.extracted.add(number)
            self._failures.pop(number, None)
        elif is_passing(result.error):
            await asyncio.to_thread(stored.generation.discard, f"{_FAILURE}{number}")
            self._failures[number] = _FailureNote(result, expires=0, limits=())
        else:
            expires = time.time() + FAILURE_MEMORY_SECONDS
            note = _FailureNote(result, expires, _limits_of(stored.pool.settings))
            encoded = msgspec.msgpack.encode(note)
            await asyncio.to_thread(stored.generation.replace, f"{_FAILURE}{number}", encoded)
            self._failures[number] = note

    def _scan(self) -> tuple[set[int], dict[int, _FailureNote]]:
        extracted, failures = set(), {}
        for name in self.stored.generation.names():
            if name.startswith(_PART) and name[len(_PART) :].isdecimal():
                extracted.add(int(name[len(_PART) :]))
            elif name.startswith(_FAILURE) and (note := self.stored.read_now(name, _FailureNote)):
                failures[note.failure.number] = note
        return extracted, failures

    def _read_part(self, number: int) -> Part:
        if page := self.stored.read_now(f"{_PART}{number}", Part):
            return page
        if note := self._failures.get(number):
            return error_page(note.failure)
        raise PartLost

    def _lost_among(self, numbers: Sequence[int]) -> set[int]:
        read = self.stored.generation.read
        return {n for n in numbers if n not in self._failures and read(f"{_PART}{n}") is None}


async def describe_into(
    stored: StoredDocument, options: ExtractionOptions, background: bool
) -> Info:
    """Open a document in a worker, and store the parts that this gives."""

    async def store(part: Part) -> None:
        await stored.write(f"{_PART}{part.number}", part)

    with stored.failure_cache.attempt(stored.ref, "describe"):
        return await describe(
            stored.pool, await stored.subject(), options, store, background=background
        )


def _batch_with(number: int, sizes: Sequence[int]) -> tuple[int, ...]:
    """Cut the attachments into runs of bounded size, and return the run that holds `number`."""
    first, total = 1, 0
    for at, size in enumerate(sizes, 1):
        if (total := total + size) > ATTACHMENT_BATCH_BYTES:
            if at > number:
                return tuple(range(first, at))
            first, total = at, size
    return tuple(range(first, len(sizes) + 1))


def _plain(part: Part) -> PlainPart:
    return PlainPart(number=part.number, text="\n".join(map(current_text, part.elements)))


def _limits_of(settings: Settings) -> tuple[int, ...]:
    return (
        settings.page_timeout_ms,
        settings.slow_page_timeout_ms,
        settings.subprocess_memory_bytes,
        settings.max_decompressed_bytes,
    )
