"""What the front may ask of a worker, and what comes back.

A job is answered by a stream of results: one for each page or part, and otherwise just one.
"""

from collections.abc import Callable
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from quire_model.elements import FrozenRecord, Ordinal, Record
from quire_model.geometry import Box
from quire_model.pages import ExtractionOptions
from quire_model.profile import Profile

Engine = Literal["layout", "camelot", "ocr"]
# Called before costly work: it buys the page the longer deadline and warms later workers.
Announce = Callable[[Engine], None]
ImageFormat = Literal["png", "jpeg"]


class Job(msgspec.Struct, kw_only=True, tag=True):
    """Base of all jobs."""


class DescribePdf(Job):
    """Gives a `PdfInfo`."""


class ProfilePdf(Job):
    """Gives a `Profile`."""


class ExtractPages(Job):
    """Gives a `Page` for each number, in order."""

    pages: tuple[int, ...]
    profile: Profile
    options: ExtractionOptions


class ReadPlainText(Job):
    """Gives a `PlainPage` for each number, in order."""

    pages: tuple[int, ...]


class Outline(Record, kw_only=True):
    """A labelled box to draw over a render. Equal kinds get equal colours."""

    box: Box
    label: str
    kind: str


class RenderPage(Job):
    """Gives a `Picture` whose longer side is at most `max_dimension` pixels."""

    page: int
    max_dimension: int
    format: ImageFormat = "png"
    crop: Box | None = None
    max_bytes: int | None = None  # When set, the picture may become a JPEG, then smaller, to fit.
    highlight: str | None = None
    outlines: tuple[Outline, ...] = ()  # Joined by a line, in the order given.


class Picture(Record, kw_only=True):
    data: bytes
    format: ImageFormat
    width: Ordinal
    height: Ordinal
    highlight_count: Annotated[int, Meta(ge=0)] = 0


class MakeSearchable(Job):
    """Gives a `SearchablePdf`: the document with an OCR text layer on its scanned pages."""

    language: str


class SearchablePdf(Record, kw_only=True):
    data: bytes
    recognised_pages: tuple[int, ...]


PdfJob = DescribePdf | ProfilePdf | ExtractPages | ReadPlainText | RenderPage | MakeSearchable


class ParseLimits(FrozenRecord, kw_only=True, frozen=True):
    """The limits that only a parser can check."""

    max_pages: int = 5000
    max_decompressed_bytes: int = 512 * 2**20
