"""One document to Markdown or JSON, written as its parts arrive so that memory stays flat."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from queue import SimpleQueue
from typing import BinaryIO, Literal, TypeVar, cast

import msgspec

from quire_limits.pool.page_runner import PageFailure
from quire_model.anchors import attachment_path
from quire_model.clean_markdown import clean_markdown
from quire_model.elements import Block
from quire_model.omissions import HIDDEN_CELLS, HIDDEN_TEXT, MARGINS, Omissions
from quire_model.parts import Info, Notice, Part, on_page
from quire_services.conversion.json_export import json_pieces
from quire_services.documents import Library, Source
from quire_services.documents.jobs import describe, error_page, page_runner, sample_profile

T = TypeVar("T")

OutputFormat = Literal["md", "json"]
PageProgress = Callable[[int, int], None]  # Pages found, pages finished.


class ConvertRequest(msgspec.Struct, frozen=True):
    format: OutputFormat = "md"
    password: str | None = None


class Outcome(msgspec.Struct):
    failed_pages: list[int] = []
    notices: dict[str, str] = {}  # The first message under each code.

    def note(self, omissions: Omissions, request: ConvertRequest) -> None:
        # JSON holds every layer.
        kept = (HIDDEN_TEXT, HIDDEN_CELLS, MARGINS) if request.format == "json" else ()
        self.notices = {it.code: it.message for it in omissions.notices if it not in kept}


async def convert_document(
    library: Library,
    source: Source,
    request: ConvertRequest,
    target: BinaryIO,
    progress: PageProgress = lambda found, finished: None,
) -> Outcome:
    pool, outcome, omissions = library.pool, Outcome(), Omissions()
    info = Info(part_count=0)

    def pieces(arriving: Iterator[Part]) -> Iterator[bytes]:
        parts = _noted(_in_order(arriving), outcome, omissions)
        if request.format == "json":
            return json_pieces(source, parts, lambda: info)
        return map(str.encode, clean_markdown(parts))

    # Parts go straight to the output: a folder of thousands of files would only churn the cache.
    async with (
        library.copied(source, request.password) as subject,
        _writing(target, pieces) as write,
    ):

        async def receive(result: Part | PageFailure) -> None:
            write(result if isinstance(result, Part) else error_page(result))
            progress(0, subject.format.on_demand)

        options = library.settings.extraction_options
        info = await describe(pool, subject, options, receive)
        if subject.format.on_demand:
            progress(info.part_count, 0)
            profile = await sample_profile(pool, subject)
            runner = page_runner(pool, subject, profile, options, receive)
            await runner.run(range(1, info.part_count + 1))
    attached = [_attachments_notice(source, info)] if info.attachments else []
    outcome.note(Omissions([*info.warnings, *attached, *omissions.notices]), request)
    return outcome


def _attachments_notice(source: Source, info: Info) -> Notice:
    first = attachment_path(source.spelled if source.path else source.name, [1])
    message = f"{len(info.attachments)} attachment(s) are left out. Convert one by name: {first}"
    return Notice(code="attachments", message=message)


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


def _in_order(pages: Iterable[Part]) -> Iterator[Part]:
    early: dict[int, Part] = {}
    number = 1
    for page in pages:
        early[page.number] = page
        while number in early:
            yield early.pop(number)
            number += 1


def _noted(parts: Iterable[Part], outcome: Outcome, omissions: Omissions) -> Iterator[Part]:
    for part in parts:
        omissions.add_part(part)
        if part.failure:
            outcome.failed_pages.append(part.number)
            # The gap must show to somebody who sees only the output.
            part.entries = on_page(part.number, [Block(text=f"[{part.failure}]")])
        yield part
