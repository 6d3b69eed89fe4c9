"""Any document as numbered parts of placed elements. A PDF's parts are its pages."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from itertools import islice

from quire_limits.path_rules import folded
from quire_limits.pool.page_runner import PageFailure
from quire_model.errors import Code, QuireError
from quire_model.formats import require_format
from quire_model.pages import PdfInfo, PlainPage
from quire_model.parts import OfficeInfo, Part, part_of_page
from quire_model.places import BlockPlace, PagePlace, Place, SheetPlace
from quire_services.documents import Library, PdfDocument, Source
from quire_services.documents.office import OfficeDocument

PAGES_AT_ONCE = 16  # Enough to keep the workers busy.
MAX_NAMED_SHEETS = 30


class Document:
    def __init__(self, source: Source, kind: str, stored: PdfDocument | OfficeDocument) -> None:
        self.source = source
        self.format = kind
        self.stored = stored
        self.info: PdfInfo | OfficeInfo = stored.info
        self.sha256 = source.sha256
        self.title = self.info.metadata.title or None
        info = self.info
        self.part_count = info.page_count if isinstance(info, PdfInfo) else info.part_count
        self.all_parts = range(1, self.part_count + 1)

    async def parts(self, numbers: Iterable[int] | None = None) -> AsyncIterator[Part]:
        """Yield these parts, or all. An unreadable page has no entries, and a warning."""
        remaining = iter(self.all_parts if numbers is None else numbers)
        if isinstance(self.stored, OfficeDocument):
            for number in remaining:
                yield await self.stored.part(number)
            return
        while batch := list(islice(remaining, PAGES_AT_ONCE)):
            for page in await self.stored.pages(batch):
                yield part_of_page(page)

    def spelled_as_stored(self, place: Place) -> Place:
        """Give a sheet's name the case, spacing and composition that it has in the workbook."""
        if isinstance(place, SheetPlace) and isinstance(self.info, OfficeInfo):
            names = [sheet.name for sheet in self.info.sheets]
            similar = (n for n in names if folded(n).split() == folded(place.sheet).split())
            if place.sheet not in names:
                return SheetPlace(next(similar, place.sheet), place.area)
        return place

    def parts_at(self, place: Place) -> list[int]:
        """Return the numbers of the parts that may hold a place: none if it is not there."""
        if isinstance(self.info, PdfInfo):
            is_page = isinstance(place, PagePlace) and place.page <= self.part_count
            return [place.page] if isinstance(place, PagePlace) and is_page else []
        extents = list(enumerate(self.info.extents, 1))
        if isinstance(place, BlockPlace):
            return [number for number, it in extents if it.first <= place.block <= it.last]
        if isinstance(place, PagePlace):
            return []
        area = place.area
        return [
            number
            for number, it in extents
            if it.sheet == place.sheet
            and (not area or (it.first <= area.bottom and area.top <= it.last))
        ]

    def nothing_at(self, place: Place) -> QuireError:
        if isinstance(self.info, PdfInfo):
            hint = f"The file has {self.part_count} page(s); read a page to see its places."
        elif self.info.sheets:
            sheets = (str(SheetPlace(s.name, s.area)) for s in self.info.sheets[:MAX_NAMED_SHEETS])
            hint = f"The workbook has {', '.join(sheets)}."
        else:
            last = self.info.extents[-1].last if self.info.extents else 0
            hint = f"The last block is b{last}, and empty paragraphs have numbers too."
        return QuireError(Code.PLACE_NOT_FOUND, f"There is nothing at {place}. {hint}")


@asynccontextmanager
async def open_document(
    library: Library, source: Source, password: str | None = None
) -> AsyncIterator[Document]:
    kind = require_format(source.name).name
    if kind == "pdf":
        async with library.open_pdf(source, password) as pdf:
            yield Document(source, kind, pdf)
        return
    async with library.open_stored(source, ("office", kind)) as stored:
        office = await stored.once("office", lambda: OfficeDocument.open(stored, kind))
        yield Document(source, kind, office)


async def plain_pages(pdf: PdfDocument) -> list[PlainPage]:
    """Return a PDF's text without layout. A page that failed counts as one that needs OCR."""

    async def read() -> list[PlainPage]:
        if stored := await pdf.stored.read("plain", list[PlainPage]):
            return stored
        results: dict[int, PlainPage] = {}

        async def receive(page: PlainPage | PageFailure) -> None:
            if isinstance(page, PlainPage):
                results[page.number] = page

        await pdf.read_plain_text(pdf.all_pages, receive)
        pages = [
            results.get(n) or PlainPage(number=n, text="", needs_ocr=True) for n in pdf.all_pages
        ]
        if len(results) == len(pages):  # A failure is never stored.
            await pdf.stored.write("plain", pages)
        return pages

    return await pdf.stored.once("plain pages", read)
