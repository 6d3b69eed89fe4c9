"""What the front may ask of a worker, and what comes back.

A job is answered by a stream of results: one for each page or part, and otherwise just one.
"""

from collections.abc import Callable
from typing import Annotated, ClassVar, Literal

import msgspec
from msgspec import Meta

from quire_model.elements import Count, FrozenRecord, Ordinal, Record
from quire_model.geometry import Box
from quire_model.pages import ExtractionOptions
from quire_model.parts import Entry
from quire_model.places import Area, SheetPlace
from quire_model.profile import Profile

Engine = Literal["layout", "camelot", "ocr", "formulas", "pictures"]
# Called before costly work: it buys the page the longer deadline and warms later workers.
Announce = Callable[[Engine], None]
ImageFormat = Literal["png", "jpeg"]
TraceDirection = Literal["inputs", "dependents"]
MAX_TRACE_STEPS = 300


class Job(msgspec.Struct, kw_only=True):
    """Base of all jobs. Most are for the reader of the one document that a worker serves."""

    method: ClassVar[str]  # The handler's method that answers it.
    own_handler: ClassVar[str | None] = None  # For a job that belongs to no format.


class WriterJob(Job, kw_only=True):
    """A job for a format's writer. It carries its own input, and gets a worker to itself."""

    format: str


class Describe(Job):
    """Gives every `Part` in order, unless the format reads them on demand, and then an `Info`."""

    method = "describe"
    options: ExtractionOptions = ExtractionOptions()  # For the pictures of a format read whole.


class ReadAttachment(Job):
    """Gives the bytes of each of these `Info.attachments`, counted from 1."""

    method = "read_attachment"
    numbers: tuple[int, ...]


class SampleProfile(Job):
    """Gives a `Profile`."""

    method = "profile"


class ReadParts(Job):
    """Gives a `Part` for each number, in order."""

    method = "read"
    pages: tuple[int, ...]
    profile: Profile
    options: ExtractionOptions


class ReadPlainText(Job):
    """Gives a `PlainPart` for each number, in order."""

    method = "read_plain_text"
    pages: tuple[int, ...]


class Outline(Record, kw_only=True):
    """A labelled box to draw over a render. Equal kinds get equal colours."""

    box: Box
    label: str
    kind: str


class RenderPage(Job):
    """Gives a `Picture` whose longer side is at most `max_dimension` pixels."""

    method = "render"
    page: int
    max_dimension: int
    format: ImageFormat = "png"
    crop: Box | None = None
    max_bytes: int | None = None  # When set, the picture may become a JPEG, then smaller, to fit.
    highlight: str | None = None
    outlines: tuple[Outline, ...] = ()  # Joined by a line, in the order given.


class RenderPlace(Job):
    """Gives a `Picture` of a format that has no pages: of `page`, or with 0 of the place."""

    method = "render_place"
    page: int
    max_dimension: int
    max_bytes: int
    highlight: str | None = None
    entries: tuple[Entry, ...] = ()  # What stands at the place.
    sheet: SheetPlace | None = None


class Picture(Record, kw_only=True):
    data: bytes
    format: ImageFormat
    width: Ordinal
    height: Ordinal
    highlight_count: Annotated[int, Meta(ge=0)] = 0
    # `file` is as the file fixes it, `own` imitates Office, and `plain` only the content.
    layout: Literal["file", "own", "plain"] = "file"
    page: Count = 0  # Of our own layout, as is the count.
    page_count: Count = 0
    is_illegible: bool = False  # A sheet's range was shrunk too far.


class TraceCells(Job):
    """Gives a `Trace`."""

    method = "trace"
    sheet: str
    area: Area
    direction: TraceDirection


class TraceStep(Record, kw_only=True):
    place: SheetPlace
    parent: Count = 0  # The index of an earlier step.
    is_repeat: bool = False
    is_cut: bool = False
    reads_more: bool = False  # Than its formula names in this workbook.


class Trace(Record, kw_only=True):
    """The first step is the root, and nearer steps come before further ones."""

    steps: Annotated[list[TraceStep], Meta(min_length=1, max_length=MAX_TRACE_STEPS)]
    possible_dependents: Count = 0

    def __post_init__(self) -> None:
        if any(step.parent >= index for index, step in enumerate(self.steps[1:], 1)):
            raise ValueError("a step comes before its parent")


class MakeSearchable(Job):
    """Gives a `SearchablePdf`: the document with an OCR text layer on its scanned pages."""

    method = "make_searchable"
    language: str


class SearchablePdf(Record, kw_only=True):
    data: bytes
    recognised_pages: tuple[int, ...]


class ParseLimits(FrozenRecord, kw_only=True, frozen=True):
    """The limits that only a parser can check."""

    max_pages: int = 5000
    max_decompressed_bytes: int = 512 * 2**20
