"""A PDF's pages, extracted when first wanted and read from the cache after that.

A failure is never stored as a page. It is a note that expires, so that a bad page is not paid for
on every call, and is tried again later or under other limits. One that the file did not cause is
not stored at all, and is tried again by the next call.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import msgspec

from quire_limits.pool.failures import is_passing
from quire_limits.pool.page_runner import PageFailure, PageRunner
from quire_limits.settings import Settings
from quire_model.errors import Code, QuireError
from quire_model.jobs import ExtractPages, Picture, ReadPlainText, RenderPage
from quire_model.pages import ExtractionOptions, Page, PdfInfo, PlainPage
from quire_model.profile import Profile
from quire_services.documents.failure_cache import FAILURE_MEMORY_SECONDS
from quire_services.documents.pdf_jobs import error_page, sample_profile
from quire_services.documents.stored import StoredDocument

T = TypeVar("T")

_READ_ATTEMPTS = 3  # A record can be lost again between being made and being read.
_PAGE, _FAILURE = "page-", "failure-"


class Description(msgspec.Struct):
    """The record that makes a generation exist."""

    info: PdfInfo
    options: ExtractionOptions
    created_at: str


class _FailureNote(msgspec.Struct):
    failure: PageFailure
    expires: float
    limits: tuple[int, ...]


class PageLost(Exception):
    """A page's record was damaged or deleted. `load` makes it again."""


class PdfDocument:
    def __init__(self, stored: StoredDocument, description: Description) -> None:
        self.stored = stored
        self.ref = stored.ref
        self.info = description.info
        self.options = description.options
        self.created_at = description.created_at
        self.extracted: set[int] = set()
        self._description = description
        self._failures: dict[int, _FailureNote] = {}
        self._settled: set[int] = set()  # Not worth a worker's time now.

    @property
    def all_pages(self) -> range:
        return range(1, self.info.page_count + 1)

    @property
    def processed(self) -> set[int]:
        """The pages that can be served: as extracted, or as an `error` page."""
        return self.extracted | self._failures.keys()

    @property
    def is_complete(self) -> bool:
        return len(self.processed) == self.info.page_count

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
        if not self._settled.issuperset(wanted):
            await self.stored.subject()
            runner = await self.stored.once("runner", self._make_runner)
            await runner.run(wanted, background=background)

    async def pages(self, numbers: Sequence[int], *, background: bool = False) -> list[Page]:
        """Return these pages, extracting as needed. One that fails comes as an `error` page."""
        await self.ensure(numbers, background=background)
        return await self.load(numbers)

    async def load(self, numbers: Sequence[int]) -> list[Page]:
        """Return pages that are `processed`, without trying failed ones again."""
        return await self.reading(list, numbers)

    async def reading(self, consume: Callable[[Iterator[Page]], T], numbers: Sequence[int]) -> T:
        """Run `consume` in a thread on `processed` pages, which are read one at a time."""
        for _ in range(_READ_ATTEMPTS):
            try:
                return await asyncio.to_thread(lambda: consume(map(self._read_page, numbers)))
            except PageLost:
                lost = await asyncio.to_thread(self._lost_among, numbers)
                self.extracted -= lost
                self._settled -= lost
                await self.stored.write("description", self._description)
                await self.ensure(sorted(lost))
        raise QuireError(Code.CORRUPT_GENERATION, "The cache keeps losing pages. Check its disk.")

    async def read_plain_text(
        self,
        numbers: Iterable[int],
        receive: Callable[[PlainPage | PageFailure], Awaitable[None]],
        *,
        background: bool = False,
    ) -> None:
        """Pass on each page's plain text as it arrives, in no set order. It is not cached."""
        pool, failure_cache = self.stored.pool, self.stored.failure_cache

        async def note_and_receive(page: PlainPage | PageFailure) -> None:
            if isinstance(page, PageFailure):
                failure_cache.note(self.ref, ("text", page.number), page.error)
            await receive(page)

        wanted = []
        for number in self._checked(numbers):
            if earlier := failure_cache.recall(self.ref, ("text", number)):
                await receive(PageFailure.of(number, earlier))
            else:
                wanted.append(number)
        subject = await self.stored.subject()
        runner = PageRunner(
            pool, subject, lambda pages: ReadPlainText(pages=pages), PlainPage, note_and_receive
        )
        await runner.run(wanted, background=background)

    async def render(self, job: RenderPage) -> Picture:
        self._checked([job.page])
        with self.stored.failure_cache.attempt(self.ref, msgspec.msgpack.encode(job)):
            return await self.stored.pool.run(job, Picture, await self.stored.subject())

    def _checked(self, numbers: Iterable[int]) -> list[int]:
        wanted = list(numbers)
        if outside := [number for number in wanted if number not in self.all_pages]:
            raise QuireError(
                Code.PAGE_UNAVAILABLE,
                f"There is no page {outside[0]}: ask for 1 to {self.info.page_count}.",
            )
        return wanted

    async def _make_runner(self) -> PageRunner[Page]:
        stored, options = self.stored, self.options
        subject = await stored.subject()
        profile = await stored.read("profile", Profile)
        if profile is None:
            profile = await sample_profile(stored.pool, subject)
            if not await stored.write("profile", profile):  # The first writer's profile stands.
                profile = await stored.read("profile", Profile) or profile
        return PageRunner(
            stored.pool,
            subject,
            lambda pages: ExtractPages(pages=pages, profile=profile, options=options),
            Page,
            self._publish,
            self._settled,
        )

    async def _publish(self, result: Page | PageFailure) -> None:
        number, stored = result.number, self.stored
        if isinstance(result, Page):
            await stored.write(f"{_PAGE}{number}", result)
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
            if name.startswith(_PAGE) and name[len(_PAGE) :].isdecimal():
                extracted.add(int(name[len(_PAGE) :]))
            elif name.startswith(_FAILURE) and (note := self.stored.read_now(name, _FailureNote)):
                failures[note.failure.number] = note
        return extracted, failures

    def _read_page(self, number: int) -> Page:
        if page := self.stored.read_now(f"{_PAGE}{number}", Page):
            return page
        if note := self._failures.get(number):
            return error_page(note.failure)
        raise PageLost

    def _lost_among(self, numbers: Sequence[int]) -> set[int]:
        read = self.stored.generation.read
        return {n for n in numbers if n not in self._failures and read(f"{_PAGE}{n}") is None}


def _limits_of(settings: Settings) -> tuple[int, ...]:
    return (
        settings.page_timeout_ms,
        settings.slow_page_timeout_ms,
        settings.subprocess_memory_bytes,
        settings.max_decompressed_bytes,
    )
