"""What search asks of workers: plain text to rank, OCR for scans, and the layout of a hit."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, suppress

import msgspec

from quire_limits.pool.failures import Interruption
from quire_limits.pool.page_runner import PageFailure
from quire_model.errors import Code, QuireError
from quire_model.identity import Ref
from quire_model.omissions import UNREAD_PICTURES, Omissions
from quire_model.parts import Info, Part, PlainPart
from quire_services.documents import Document, Source
from quire_services.documents.sources import Content, LocalSources, local_source
from quire_services.documents.uncached import open_once
from quire_services.failures import as_quire_error
from quire_services.runtime import Services
from quire_services.search.folder.intake import Indexing, Intake
from quire_services.search.folder.listing import File
from quire_services.search.outline import page_pieces
from quire_services.search.pieces import TextPiece, pieces_by_part, stretches
from quire_services.search.shard import Leaf

LINGER_SECONDS = 15  # Long enough for an assistant's next question.
MAX_LINGERING = 4
MIN_PREPARED_PAGES = 20  # A shorter document's profile is too cheap to make ahead.
_NEEDS_PASSWORD = (
    "The PDF needs a password. Ask read-doc with `password`, mode `focused` and `userQuery`."
)


class LaidOut(msgspec.Struct, frozen=True):
    """A leaf as a reader sees it."""

    pieces: list[TextPiece]
    label: str | None = None
    hidden_text: str = ""
    failure: QuireError | None = None


class Reader:
    def __init__(self, services: Services, intake: Intake, sources: LocalSources) -> None:
        self._spawn = services.in_background
        self._lingering: dict[Ref, asyncio.Event] = {}
        self._library = services.library
        self._intake = intake
        self._sources = sources  # They know the listed files' hashes.
        options = services.settings.extraction_options
        self._has_ocr = options.ocr_policy != "off"
        # A hit's layout waits neither for the model nor for OCR.
        self._quick = msgspec.structs.replace(options, effort="fast", ocr_policy="off")
        # The server's own options, where they do OCR, so that reading a scan later is free.
        effort = "auto" if options.effort == "fast" else options.effort
        self._for_scans = msgspec.structs.replace(options, effort=effort)

    async def read_text(self, progress: Indexing, *, background: bool, of_many: bool) -> None:
        """Pass on what is still unread of a document."""
        file, put = progress.file, self._intake.put
        if not file.format.on_demand:
            await self._read_whole(progress, background, of_many)
            return
        source = await self._listed_source(file)
        async with open_once(self._library, source, self._quick, background, of_many) as document:
            if isinstance(document, Document):
                self._linger(document)
            count = document.info.part_count

            async def receive(page: PlainPart | PageFailure) -> None:
                number = page.number
                if isinstance(page, PageFailure):
                    progress.failures.pages[number] = page.error
                elif page.needs_ocr and self._has_ocr:
                    await put(progress, count, scans=[number])
                else:
                    illegible = [number] if page.needs_ocr else []
                    scans = [number] if page.has_inset and self._has_ocr else []
                    omitted = [UNREAD_PICTURES] if page.has_picture and not scans else []
                    leaves = [Leaf(number, page.text)]
                    await put(
                        progress, count, leaves, scans=scans, illegible=illegible, omitted=omitted
                    )

            info = document.info
            await put(progress, count, omitted=info.warnings, attachments=info.attachments)
            unread = sorted(progress.coverage.unread - progress.failures.pages.keys())
            await document.read_plain_text(unread, receive, background=background)
        if (
            isinstance(document, Document)
            and count >= MIN_PREPARED_PAGES
            and not progress.failures.pages
            and progress.coverage.indexed
        ):
            self._spawn(self._prepare(file, min(progress.coverage.indexed)))

    async def read_scans(self, progress: Indexing) -> None:
        source = await self.source_of(progress.file)
        async with self._library.open(source, options=self._for_scans, background=True) as document:
            waiting = sorted(progress.scans)
            # A page for each worker: a batch would keep its worker for minutes.
            step = self._library.pool.capacity
            for start in range(0, len(waiting), step):
                for page in await document.read(waiting[start : start + step], background=True):
                    seen = await asyncio.to_thread(_lay_out, page, document.info)
                    if seen.failure:
                        cause = document.failure_at(page.number)
                        progress.failures.pages[page.number] = cause or seen.failure
                        continue
                    await self._intake.put(
                        progress,
                        document.info.part_count,
                        [Leaf.of_pieces(page.number, seen.pieces, seen.label)],
                        recognised=[page.number],
                        illegible=[] if seen.pieces else [page.number],
                        omitted=page.warnings if seen.pieces else (),
                    )

    async def lay_out(self, file: File, leaves: Sequence[Leaf]) -> dict[int, LaidOut]:
        """Return leaves as a reader sees them, if the file is still there and allowed."""
        seen = {it.number: LaidOut(it.pieces, it.label) for it in leaves if it.packed is not None}
        plain = [leaf.number for leaf in leaves if leaf.number not in seen]
        if not plain:
            await self.source_of(file)
            return seen
        async with self._open_quickly(file, background=False) as document:
            pages, info = await document.read(plain), document.info
        return seen | await asyncio.to_thread(lambda: {p.number: _lay_out(p, info) for p in pages})

    async def source_of(self, file: File) -> Source:
        """Check a file against the path policy and the listing once more."""
        if file.real:
            source = await asyncio.to_thread(self._sources.find, file.path)
        else:
            source = await self._library.locate(file.path)
        if source.sha256 != file.sha256:
            raise QuireError(Code.SOURCE_CHANGED, "It changed during the search. Search again.")
        return source

    async def _listed_source(self, file: File) -> Source:
        """Take the listing's word for a file. Its copy is checked against the policy and hash."""
        if not file.real:
            return await self.source_of(file)
        return local_source(
            self._library.policy, file.real, Content(file.sha256, file.format), file.version
        )

    async def _read_whole(self, progress: Indexing, background: bool, of_many: bool) -> None:
        def cut(parts: Iterable[Part]) -> tuple[list[Leaf], Omissions]:
            omissions, leaves = Omissions(), list[Leaf]()
            for part, pieces in pieces_by_part(parts):
                omissions.add_part(part, shows_margins=True)
                for stretch in stretches(pieces):
                    leaves.append(Leaf.of_pieces(len(leaves) + 1, stretch))
            return leaves, omissions

        source = await self._listed_source(progress.file)
        options = self._library.settings.extraction_options
        async with open_once(self._library, source, options, background, of_many) as document:
            leaves, omissions = await document.reading(cut, document.all_parts)
        omissions.add(document.info.warnings)
        await self._intake.put(
            progress, len(leaves), omitted=omissions.notices, attachments=document.info.attachments
        )
        for leaf in leaves:
            if leaf.number not in progress.coverage.indexed:
                await self._intake.put(progress, len(leaves), [leaf])

    @asynccontextmanager
    async def _open_quickly(self, file: File, background: bool) -> AsyncIterator[Document]:
        source = await self.source_of(file)
        async with self._library.open(
            source, options=self._quick, background=background
        ) as document:
            self._linger(document)
            yield document

    async def _prepare(self, file: File, number: int) -> None:
        """Lay out one page while the workers are warm: the first page pays for the profile."""
        async with self._open_quickly(file, background=True) as document:
            await document.ensure([number], background=True)

    def _linger(self, document: Document) -> None:
        """Keep a document open a little longer: workers that have loaded its fonts are faster."""
        if self._library.settings.cache_mode == "none":
            return
        ref, superseded = document.ref, asyncio.Event()

        async def hold() -> None:
            async with self._library.lease(ref):
                if earlier:
                    earlier.set()
                with suppress(TimeoutError):
                    await asyncio.wait_for(superseded.wait(), LINGER_SECONDS)

        earlier = self._lingering.pop(ref, None)
        self._lingering[ref] = superseded
        if len(self._lingering) > MAX_LINGERING:
            self._lingering.pop(next(iter(self._lingering))).set()
        self._spawn(hold())


def failure_of(error: BaseException) -> QuireError:
    """Word any failure with one document, without the frames that would keep it open."""
    if isinstance(error, Interruption):
        return Interruption(error.code, error.message)
    failure = as_quire_error(error)
    is_locked = failure.code == Code.PDF_PASSWORD_REQUIRED
    return QuireError(failure.code, _NEEDS_PASSWORD if is_locked else failure.message)


def _lay_out(page: Part, info: Info) -> LaidOut:
    if page.failure:
        return LaidOut([], failure=page.failure)
    return LaidOut(
        pieces=page_pieces(page, info.outline),
        label=page.label,
        hidden_text="\n".join(it.text for it in page.elements if it.layer == "hidden"),
    )
