"""One document to Markdown or JSON, written as its pages arrive so that memory stays flat."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from queue import SimpleQueue
from typing import BinaryIO, Literal, TypeVar, cast

import msgspec

from quire_limits.pool.page_runner import PageFailure, PageRunner
from quire_model.continuation import continued_table, join_continued_tables
from quire_model.elements import Block
from quire_model.flow_markdown import clean_flow_pieces
from quire_model.formats import require_format
from quire_model.jobs import ExtractPages
from quire_model.markdown import clean_markdown_pieces
from quire_model.omissions import HIDDEN_CELLS, HIDDEN_TEXT, MARGINS, Omissions
from quire_model.pages import Page
from quire_model.parts import OfficeInfo, OfficeResult, Part, ReadOffice, part_of_page
from quire_services.documents import Library, Source
from quire_services.documents.pdf_jobs import describe, error_page, sample_profile

T = TypeVar("T")

OutputFormat = Literal["md", "json"]
PageProgress = Callable[[int, int], None]  # Pages found, pages finished.

JSON_FORMAT_VERSION = 1


class Order(msgspec.Struct, frozen=True):
    format: OutputFormat = "md"
    password: str | None = None


class Outcome(msgspec.Struct):
    failed_pages: list[int] = []
    notices: dict[str, str] = {}  # The first message under each code.

    def note(self, omissions: Omissions, order: Order) -> None:
        # JSON holds every layer.
        kept = (HIDDEN_TEXT, HIDDEN_CELLS, MARGINS) if order.format == "json" else ()
        self.notices = {it.code: it.message for it in omissions.notices if it not in kept}


async def convert_document(
    library: Library,
    source: Source,
    order: Order,
    target: BinaryIO,
    progress: PageProgress = lambda found, finished: None,
) -> Outcome:
    source_format = require_format(source.name).name
    if source_format == "pdf":
        return await _convert_pdf(library, source, order, target, progress)
    return await _convert_office(library, source, ReadOffice(format=source_format), order, target)


async def _convert_pdf(
    library: Library, source: Source, order: Order, target: BinaryIO, progress: PageProgress
) -> Outcome:
    pool, options, outcome = library.pool, library.settings.extraction_options, Outcome()
    # Pages go straight to the output: a folder of thousands of files would only churn the cache.
    async with library.open_stored(source, "convert") as stored:
        stored.password = order.password
        subject = await stored.subject()
        info = await describe(pool, subject)
        omissions = Omissions(info.warnings)
        progress(info.page_count, 0)
        profile = await sample_profile(pool, subject)

        def pieces(arriving: Iterator[Page]) -> Iterator[bytes]:
            pages = _noted(_in_order(arriving), outcome, omissions)
            if order.format == "json":
                return _json_pieces(source, "pages", pages, lambda: info)
            return map(str.encode, clean_markdown_pieces(_with_tables_joined(pages)))

        def make_job(numbers: tuple[int, ...]) -> ExtractPages:
            return ExtractPages(pages=numbers, profile=profile, options=options)

        async with _writing(target, pieces) as write:

            async def receive(result: Page | PageFailure) -> None:
                write(result if isinstance(result, Page) else error_page(result))
                progress(0, 1)

            runner = PageRunner(pool, subject, make_job, Page, receive)
            await runner.run(range(1, info.page_count + 1))
    outcome.note(omissions, order)
    return outcome


async def _convert_office(
    library: Library, source: Source, job: ReadOffice, order: Order, target: BinaryIO
) -> Outcome:
    outcome, omissions, info = Outcome(), Omissions(), OfficeInfo()

    def pieces(parts: Iterator[Part]) -> Iterator[bytes]:
        if order.format == "json":
            return _json_pieces(source, "parts", parts, lambda: info)
        return map(str.encode, clean_flow_pieces(parts))

    async with library.open_stored(source, "convert") as stored, _writing(target, pieces) as write:

        async def receive(result: OfficeResult) -> None:
            nonlocal info
            omissions.add(result.warnings)
            if isinstance(result, Part):
                omissions.add_part(result)
                write(result)
            else:
                info = result

        await library.pool.stream(job, OfficeResult, receive, await stored.subject())
    outcome.note(omissions, order)
    return outcome


@asynccontextmanager
async def _writing(
    target: BinaryIO, pieces: Callable[[Iterator[T]], Iterator[bytes]]
) -> AsyncIterator[Callable[[T], None]]:
    """Yield a function that feeds `pieces`, whose output is written meanwhile."""
    arrived: SimpleQueue[T | None] = SimpleQueue()
    items = cast(Iterator[T], iter(arrived.get, None))
    # A thread of its own, since it waits on the queue for as long as the document takes.
    with ThreadPoolExecutor(1) as writer:
        written = writer.submit(lambda: target.writelines(pieces(items)))
        try:
            yield arrived.put
        finally:
            arrived.put(None)
        await asyncio.wrap_future(written)


def _in_order(pages: Iterable[Page]) -> Iterator[Page]:
    early: dict[int, Page] = {}
    number = 1
    for page in pages:
        early[page.number] = page
        while number in early:
            yield early.pop(number)
            number += 1


def _noted(pages: Iterable[Page], outcome: Outcome, omissions: Omissions) -> Iterator[Page]:
    for page in pages:
        omissions.add_part(part_of_page(page))
        if page.content_class == "error":
            outcome.failed_pages.append(page.number)
            # The gap must show to somebody who sees only the output.
            page.elements = (Block(text=f"[{page.warnings[0].message}]"),)
        yield page


def _with_tables_joined(pages: Iterable[Page]) -> Iterator[Page]:
    linked: list[Page] = []
    for page in pages:
        if linked and not continued_table(linked[-1], page):
            yield from join_continued_tables(linked)
            linked = []
        linked.append(page)
    yield from join_continued_tables(linked)


def _json_pieces(
    source: Source, key: str, items: Iterable[object], info: Callable[[], object]
) -> Iterator[bytes]:
    """The info comes last, since an Office file's is known only once it has been read."""
    yield f'{{"format_version":{JSON_FORMAT_VERSION},"sha256":"{source.sha256}","{key}":['.encode()
    for index, item in enumerate(items):
        yield (b",\n" if index else b"\n") + msgspec.json.encode(item)
    yield b'\n],"info":' + msgspec.json.encode(info()) + b"}\n"
