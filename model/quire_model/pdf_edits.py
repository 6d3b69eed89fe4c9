"""Jobs that change a PDF."""

from typing import Literal

from quire_model.elements import Count, Record
from quire_model.geometry import Box
from quire_model.jobs import WriterJob
from quire_model.writing import FieldValue, Message, Reviser, Warnings

Turn = Literal[0, 90, 180, 270, -90]


class PdfJob(WriterJob, kw_only=True):
    """Gives an `EditedPdf`."""

    format: str = "pdf"
    password: str | None = None


class FillPdf(PdfJob, kw_only=True):
    method = "fill"
    source: bytes
    fields: tuple[FieldValue, ...]
    flatten: bool = False


class Highlight(Record, kw_only=True):
    page: int
    quote: str
    note: str = ""
    within: Box | None = None  # The element in which the quote was verified.


class HighlightPdf(PdfJob, kw_only=True):
    method = "highlight"
    source: bytes
    highlights: tuple[Highlight, ...]
    reviser: Reviser


class PdfPart(Record, kw_only=True):
    source: int  # Its index among the sources.
    pages: tuple[int, ...]
    turn: Turn = 0


class AssemblePdf(PdfJob, kw_only=True):
    method = "assemble"
    sources: tuple[bytes, ...]
    names: tuple[str, ...]
    parts: tuple[PdfPart, ...]


class EditedPdf(Record, kw_only=True):
    data: bytes
    description: Message
    page_count: Count
    replaced: Warnings = ()
    warnings: Warnings = ()
