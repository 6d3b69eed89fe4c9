"""The one document model: an `Info`, and numbered `Part`s that hold placed elements.

A part is a pure function of the file's bytes, the document's profile and `ExtractionOptions`.
"""

from collections.abc import Iterable
from typing import Annotated

import msgspec
from msgspec import Meta, field

from quire_model.elements import (
    Annotation,
    Block,
    Count,
    Element,
    Figure,
    FormField,
    FrozenRecord,
    Ordinal,
    Record,
    Table,
)
from quire_model.errors import Code, QuireError
from quire_model.formats import FORMATS
from quire_model.marks import without
from quire_model.pages import PageFacts
from quire_model.places import (
    Area,
    BlockPlace,
    ColumnNumber,
    PagePlace,
    Place,
    RowNumber,
    SheetPlace,
)

# A cell reads with its tracked changes accepted. Each is an annotation of one of these subtypes.
CHANGE_SUBTYPES = ("Insertion", "Deletion")
# Stands by a row that a filter hides. Such a row is content: only the view was narrowed.
FILTERED_MARK = "(filtered out)"
MAX_ATTACHMENTS = 200  # Of one document.
MAX_ATTACHMENT_DEPTH = 4


class Notice(FrozenRecord, kw_only=True, frozen=True):
    """Something that a reader should know about a page or a document."""

    code: Annotated[str, Meta(pattern=r"^[a-z_]{1,48}$")]
    message: Annotated[str, Meta(max_length=1000)]


class Formula(msgspec.Struct, frozen=True, array_like=True, gc=False):
    row: RowNumber
    column: ColumnNumber
    text: str  # With its "=".


class ExactValue(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A sheet's number in full, or its date in ISO form, where its format shows it otherwise."""

    row: RowNumber
    column: ColumnNumber
    text: str


class Revision(Record, kw_only=True):
    """A tracked change, as one accepts or rejects it."""

    id: str
    kind: str  # Such as "Insertion of a row".
    author: str | None = None
    date: str | None = None
    text: str = ""
    after: str = ""  # The words before it.


class Entry(Record, kw_only=True):
    """An element and where it is.

    Entries may share a place: a DOCX paragraph's footnotes, comments, pictures and text boxes
    follow it under its block number, and so do the slices of a long table.
    """

    place: Place
    element: Element
    # A further slice of a long table. Its header rows repeat those of the first slice.
    continued: bool = False
    # A sheet's table leaves out empty rows and columns: these are the numbers of those it has.
    rows: tuple[RowNumber, ...] = ()
    columns: tuple[ColumnNumber, ...] = ()
    filtered_rows: frozenset[RowNumber] = frozenset()  # Those of `rows` that a filter hides.
    formulas: tuple[Formula, ...] = ()
    exact: tuple[ExactValue, ...] = ()
    fields: tuple[FormField, ...] = ()  # A DOCX block's controls, whose values are in its text.
    revisions: tuple[Revision, ...] = ()  # A DOCX block's tracked changes.

    def __post_init__(self) -> None:
        table, size = self.element, (len(self.rows), len(self.columns))
        if any(size) and not (
            isinstance(table, Table) and size == (table.row_count, table.column_count)
        ):
            raise ValueError("the row and column numbers do not fit the table")

    def is_filtered(self, row: int) -> bool:
        """Say whether a filter hides this row of a table, counted from 1."""
        return bool(self.rows) and self.rows[row - 1] in self.filtered_rows

    def place_of_rows(self, first: int, last: int) -> Place:
        """Return the narrowest place that holds these rows of a table, counted from 1."""
        if not (self.rows and isinstance(self.place, SheetPlace)):
            return self.place
        area = Area(self.rows[first - 1], self.columns[0], self.rows[last - 1], self.columns[-1])
        return SheetPlace(self.place.sheet, area)


class Part(Record, kw_only=True, tag="part"):
    """A page, or a stretch of a document that has none. It never spans two sheets."""

    number: Ordinal
    entries: tuple[Entry, ...] = ()  # In reading order, all layers.
    label: str | None = None  # A page's printed number.
    warnings: tuple[Notice, ...] = ()
    page: PageFacts | None = None
    fields: tuple[FormField, ...] = ()  # All of a page's, the empty ones too.

    @property
    def body(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.element.layer == "body"]

    @property
    def elements(self) -> list[Element]:
        return [entry.element for entry in self.entries]

    @property
    def content(self) -> list[Element]:
        """The elements of the body. A page's IDs and places number these alone."""
        return [entry.element for entry in self.entries if entry.element.layer == "body"]

    @property
    def failure(self) -> QuireError | None:
        """The cause, if this only stands in for a page that could not be read."""
        if self.page and self.page.extraction_mode == "error" and self.warnings:
            return QuireError(Code.PAGE_EXTRACTION_FAILED, self.warnings[0].message)
        return None


class PlainPart(Record, kw_only=True):
    """A part's text with no layout analysis: enough to rank it, never enough to quote it."""

    number: Ordinal
    text: str
    needs_ocr: bool = False
    has_picture: bool = False  # One whose text, if it has any, is not in `text`.
    has_inset: bool = False  # A picture that OCR looks at by default.


class Metadata(Record, kw_only=True, rename="camel"):
    """Dates are as the file spells them."""

    title: str | None = None
    author: str | None = None
    subject: str | None = None
    keywords: str | None = None
    creator: str | None = None
    creation_date: str | None = None
    mod_date: str | None = None


class Heading(Record, kw_only=True):
    """A heading or a bookmark. An outline is flat, so that no file can make it deep or cyclic."""

    title: str
    level: Annotated[int, Meta(ge=1, le=32)]
    place: Place | None = None
    part: Count = 0  # 0 for a bookmark that leads nowhere.


class Sheet(Record, kw_only=True):
    name: str
    hidden: bool = False
    area: Area | None = None  # The cells in use.


class Extent(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What a part covers, so that a place is found without loading parts: blocks or sheet rows."""

    first: Count
    last: Count
    sheet: str | None = None


class Tally(Record, kw_only=True):
    words: Count = 0
    tables: Count = 0
    figures: Count = 0
    comments: Count = 0
    changes: Count = 0

    def add(self, entry: Entry) -> None:
        """Count an entry of the body."""
        match element := entry.element:
            case Block():
                self.words += len(element.text.split())
                self.changes += sum(mark.kind in ("inserted", "deleted") for mark in element.marks)
            case Table():
                self.words += len(" ".join([cell.text for cell in element.cells]).split())
                self.tables += not entry.continued
            case Annotation():
                self.changes += element.subtype in CHANGE_SUBTYPES
                self.comments += element.subtype not in CHANGE_SUBTYPES
            case Figure():
                self.figures += 1


class Image(Record, kw_only=True):
    name: str
    mime_type: str
    byte_count: Count


class Attachment(Record, kw_only=True):
    """A file inside a document. The first in `Info.attachments` is `#a1`."""

    name: Annotated[str, Meta(max_length=255)]
    byte_count: Count
    sha256: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]
    format: str | None = None  # None if it is of no type that can be read.

    def __post_init__(self) -> None:
        if self.format and self.format not in (row.name for row in FORMATS):
            raise ValueError("there is no such format")


class Info(Record, kw_only=True, tag="info"):
    """What is known of a document once it is open. Parts that are read on demand are not in it."""

    part_count: Count
    extents: tuple[Extent, ...] = ()  # One for each part, unless they are pages.
    metadata: Metadata = field(default_factory=Metadata)
    opening_title: str | None = None  # The title that the text gives itself.
    outline: tuple[Heading, ...] = ()
    sheets: tuple[Sheet, ...] = ()
    images: tuple[Image, ...] = ()
    attachments: Annotated[tuple[Attachment, ...], Meta(max_length=MAX_ATTACHMENTS)] = ()
    tally: Tally = field(default_factory=Tally)
    encrypted: bool = False
    needs_password: bool = False
    warnings: tuple[Notice, ...] = ()

    def parts_at(self, place: Place) -> list[int]:
        """Return the numbers of the parts that may hold a place: none if it is not there."""
        extents = enumerate(self.extents, 1)
        match place:
            case PagePlace(page=page):
                return [page] if page <= self.part_count and not self.extents else []
            case BlockPlace(block=block, last=last):
                return [n for n, it in extents if it.first <= (last or block) and block <= it.last]
            case SheetPlace(sheet=sheet, area=area):
                return [
                    number
                    for number, it in extents
                    if it.sheet == sheet
                    and (not area or (it.first <= area.bottom and area.top <= it.last))
                ]


def on_page(number: int, elements: Iterable[Element]) -> tuple[Entry, ...]:
    """Give each element of a page its place. Those outside the body have only the page."""
    entries = []
    count = 0
    for element in elements:
        count += element.layer == "body"
        place = PagePlace(number, count if element.layer == "body" else None)
        entries.append(Entry(place=place, element=element))
    return tuple(entries)


def current_text(element: Element) -> str:
    """Return an element's text as it reads with its tracked changes accepted."""
    if not isinstance(element, Block):
        return element.text
    return without("deleted", element.text, element.marks)[0]
