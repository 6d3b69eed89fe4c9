"""One `read-doc` call's open document, its deadline, and the pages that are ready by then."""

import math
import time
from collections.abc import Sequence

import msgspec

from quire_model.elements import Annotation, Block, Link
from quire_model.errors import QuireError
from quire_model.parts import Part, on_page
from quire_services.documents import Document, Source
from quire_services.reading.request import OpenReads, Position, Selectors
from quire_services.runtime import Services


def is_scanned(part: Part) -> bool:
    return part.page is not None and part.page.is_scanned


class Reading(msgspec.Struct, kw_only=True):
    services: Services
    source: Source
    document: Document
    name: str  # As anchors spell it.
    password: str | None
    max_bytes: int
    deadline: float
    sent_pages: set[int] = set()  # To cloud OCR.
    cloud_failures: list[str] = []

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def cursor(self, selectors: Selectors, position: Position) -> str:
        reads = self.services.shared(OpenReads)
        return str(reads.cursor(self.source, selectors, position))

    async def ready(self, numbers: Sequence[int], seconds: float = math.inf) -> list[int]:
        """Return the parts that could be extracted in time. The others go on in the background."""
        await self.document.ensure_by(min(self.deadline, time.monotonic() + seconds), numbers)
        done = self.document.processed
        if late := [number for number in numbers if number not in done]:
            self.services.in_background(self._extract(late))
        return [number for number in numbers if number in done]

    async def with_cloud_text(self, page: Part, later: Sequence[int] = ()) -> Part:
        """Have a scan read by the cloud service, if the operator has turned that on.

        The scans among the next few of the `later` pages are sent along, to be read meanwhile.
        """
        services, source, document = self.services, self.source, self.document
        if not (services.settings.uses_cloud_ocr and is_scanned(page)):
            return page
        from quire_services.bridges.cloud_ocr import PAGES_AT_ONCE, CloudOcr

        ahead = await document.load(
            [n for n in later[: PAGES_AT_ONCE - 1] if n in document.extracted]
        )
        numbers = [each.number for each in (page, *ahead) if is_scanned(each)]
        cloud = services.shared(CloudOcr)
        cloud.send(source, self.password, numbers)
        self.sent_pages.update(numbers)
        try:
            text = await cloud.read(source, self.password, page.number, max(self.seconds_left, 0))
        except QuireError as error:
            self.cloud_failures.append(error.message)
            return page
        blocks = tuple(Block(text=part) for part in text.split("\n\n") if part.strip())
        unpictured = (
            element
            for element in page.elements
            if isinstance(element, Annotation | Link) or element.layer == "hidden"
        )
        entries = on_page(page.number, (*blocks, *unpictured))
        return msgspec.structs.replace(page, entries=entries, warnings=())

    @property
    def cloud_notice(self) -> str:
        """Say which pages this call sent away, and what came of those that it has no text of."""
        if not self.sent_pages:
            return ""
        from quire_services.bridges.cloud_ocr import CloudOcr

        sent = self.services.shared(CloudOcr).notice(sorted(self.sent_pages))
        return " ".join([sent, *self.cloud_failures])

    async def _extract(self, numbers: Sequence[int]) -> None:
        library = self.services.library
        async with library.open(self.source, self.password, background=True) as document:
            await document.ensure(numbers, background=True)
