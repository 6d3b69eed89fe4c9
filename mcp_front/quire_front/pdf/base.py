"""The small values that the `pdf_*` tools' arguments and results are made of."""

from collections.abc import Iterable
from typing import Annotated, ClassVar

import msgspec
from msgspec import Meta

from quire_front.tool import Arguments
from quire_model.errors import Code, QuireError
from quire_model.geometry import Box
from quire_model.identity import Ref

SCHEMA_VERSION = "3.0.0"
DOCUMENT_ID_PATTERN = "^doc_[a-f0-9]{64}$"
FINGERPRINT_PATTERN = "^[a-f0-9]{64}$"

DocumentId = Annotated[str, Meta(pattern=DOCUMENT_ID_PATTERN)]
Fingerprint = Annotated[str, Meta(pattern=FINGERPRINT_PATTERN)]
Position = Annotated[int, Meta(ge=1)]
Dimension = Annotated[int, Meta(ge=64, le=4096)]


class Wire(msgspec.Struct, kw_only=True, rename="camel"):
    """Base of what is sent. A field that defaults to UNSET may be absent; the others never are."""


class WithRef(Wire, kw_only=True):
    document_id: str
    extraction_fingerprint: str


class RefArguments(Arguments, kw_only=True):
    document_id: DocumentId
    extraction_fingerprint: Fingerprint

    @property
    def ref(self) -> Ref:
        return ref_of(self.document_id, self.extraction_fingerprint)


class Interval(Arguments, kw_only=True):
    SET_BY_A_NUMBER: ClassVar = ("start", "end")  # A bare number means that one page.

    start: Position | None = None
    end: Position | None = None


class Bbox(Wire):
    x: float
    y: float
    width: float
    height: float


class Citation(WithRef, kw_only=True):
    page_id: str
    element_id: str
    bbox: Bbox | None


def ref_of(document_id: str, fingerprint: str) -> Ref:
    return Ref(document_id.removeprefix("doc_"), fingerprint)


def bbox_of(box: Box | None) -> Bbox | None:
    if box is None:
        return None
    x, y, width, height = (round(side, 3) for side in (box.left, box.top, box.width, box.height))
    return Bbox(x, y, width, height) if width > 0 and height > 0 else None


def citation_of(ref: Ref, page: int, element_id: str, bbox: Bbox | None) -> Citation:
    return Citation(
        document_id=ref.document_id,
        extraction_fingerprint=ref.fingerprint,
        page_id=f"page:{page}",
        element_id=element_id,
        bbox=bbox,
    )


def pages_in(asked: Iterable[int | Interval], page_count: int) -> list[int]:
    """Return the pages in order and without repeats. Intervals are clipped to the document."""
    pages: list[int] = []
    taken = bytearray(
        page_count + 1
    )  # Searched in C, so overlapping intervals cost next to nothing.
    for item in asked:
        start, end = (item, item) if isinstance(item, int) else (item.start or 1, item.end)
        if isinstance(item, int) and item not in range(1, page_count + 1):
            raise _no_such_page(page_count)
        if end is not None and start > end:
            raise QuireError(Code.INVALID_PAGE_RANGE, f"The range {start}-{end} runs backwards.")
        while (start := taken.find(0, start, (end or page_count) + 1)) > 0:
            taken[start] = True
            pages.append(start)
    if not pages:
        raise _no_such_page(page_count)
    return pages


def _no_such_page(page_count: int) -> QuireError:
    return QuireError(Code.PAGE_UNAVAILABLE, f"There is no such page: ask for 1 to {page_count}.")
