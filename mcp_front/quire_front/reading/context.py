"""One `read-doc` call's open document, its deadline, and the pages that are ready by then."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from quire_front.reading.request import OpenReads, Position, Selectors
from quire_front.tool import Call
from quire_model.elements import Annotation, Block, Link
from quire_model.pages import Page
from quire_services.documents import PdfDocument
from quire_services.documents.document import Document


def is_scanned(page: Page) -> bool:
    return page.content_class in ("scan_like", "ocr_text") or page.extraction_mode == "ocr"


class Reading(msgspec.Struct, kw_only=True):
    call: Call
    document: Document
    name: str  # As anchors spell it.
    password: str | None
    max_bytes: int
    deadline: float  # On the event loop's clock.
    sent_pages: set[int] = set()  # To cloud OCR.
    cloud_troubles: list[str] = []

    @property
    def seconds_left(self) -> float:
        return self.deadline - asyncio.get_running_loop().time()

    def cursor(self, selectors: Selectors, position: Position) -> str:
        reads = self.call.services.shared(OpenReads)
        return str(reads.cursor(self.document.source, selectors, position))

    async def ready(
        self, pdf: PdfDocument, numbers: Sequence[int], seconds: float | None = None
    ) -> list[int]:
        """Return the pages that could be extracted in time. The others go on in the background."""
        with suppress(TimeoutError):
            async with asyncio.timeout(min(self.seconds_left, seconds or self.seconds_left)):
                await pdf.ensure(numbers)
        done = pdf.processed
        if late := [number for number in numbers if number not in done]:
            self.call.services.in_background(self._extract(late))
        return [number for number in numbers if number in done]

    async def with_cloud_text(
        self, pdf: PdfDocument, page: Page, later: Sequence[int] = ()
    ) -> Page:
        """Have a scan read by the cloud service, if the operator has turned that on.

        The scans among the next few of the `later` pages are sent along, to be read meanwhile.
        """
        services, source = self.call.services, self.document.source
        if not (services.settings.uses_cloud_ocr and is_scanned(page)):
            return page
        from quire_services.bridges.cloud_ocr import PAGES_AT_ONCE, CloudOcr

        ahead = await pdf.load([n for n in later[: PAGES_AT_ONCE - 1] if n in pdf.extracted])
        numbers = [each.number for each in (page, *ahead) if is_scanned(each)]
        cloud = services.shared(CloudOcr)
        cloud.send(source, self.password, numbers)
        self.sent_pages.update(numbers)
        answer = await cloud.read(source, self.password, [page.number], max(self.seconds_left, 0))
        if not (text := answer.texts.get(page.number)):
            self.cloud_troubles.append(answer.trouble)
            return page
        blocks = tuple(Block(text=part) for part in text.split("\n\n") if part.strip())
        unpictured = (
            element
            for element in page.elements
            if isinstance(element, Annotation | Link) or element.layer == "hidden"
        )
        return msgspec.structs.replace(page, elements=(*blocks, *unpictured), warnings=())

    @property
    def cloud_notice(self) -> str:
        """Say which pages this call sent away, and what came of those that it has no text of."""
        if not self.sent_pages:
            return ""
        from quire_services.bridges.cloud_ocr import CloudOcr

        sent = self.call.services.shared(CloudOcr).notice(sorted(self.sent_pages))
        return " ".join([sent, *self.cloud_troubles])

    async def _extract(self, numbers: Sequence[int]) -> None:
        library = self.call.services.library
        async with library.open_pdf(self.document.source, self.password, background=True) as pdf:
            await pdf.ensure(numbers, background=True)
