"""DOCX, workbooks, Markdown and text as stored: one `OfficeInfo`, and `Part`s of bounded size.

A part is also the view of a PDF page that needs no knowledge of the format: see `part_of_page`.
"""

from typing import Annotated

import msgspec
from msgspec import Meta, field

from quire_model.elements import Block, Count, Element, FormField, Ordinal, Record, Table
from quire_model.jobs import Job
from quire_model.marks import without
from quire_model.pages import Metadata, Notice, Page
from quire_model.places import Area, ColumnNumber, PagePlace, Place, RowNumber, SheetPlace

# A cell reads with its tracked changes accepted. Each is an annotation of one of these subtypes.
CHANGE_SUBTYPES = ("Insertion", "Deletion")
# Stands by a row that a filter hides. Such a row is content: only the view was narrowed.
FILTERED_MARK = "(filtered out)"


class ReadOffice(Job):
    """Gives every `Part` in order, numbered from 1, and then one `OfficeInfo`."""

    format: str


class Formula(msgspec.Struct, frozen=True, array_like=True, gc=False):
    row: RowNumber
    column: ColumnNumber
    text: str  # With its "=".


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
    fields: tuple[FormField, ...] = ()  # A DOCX block's controls, whose values are in its text.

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
    """A stretch of a document in reading order, all layers. It never spans two sheets."""

    number: Ordinal
    entries: tuple[Entry, ...] = ()
    label: str | None = None  # A PDF page's printed number.
    warnings: tuple[Notice, ...] = ()

    @property
    def body(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.element.layer == "body"]


class Heading(Record, kw_only=True):
    title: str
    level: Annotated[int, Meta(ge=1, le=32)]
    place: Place
    part: Ordinal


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


class Image(Record, kw_only=True):
    name: str
    mime_type: str
    byte_count: Count


class OfficeInfo(Record, kw_only=True, tag="info"):
    extents: tuple[Extent, ...] = ()  # One for each part.
    metadata: Metadata = field(default_factory=Metadata)
    outline: tuple[Heading, ...] = ()
    sheets: tuple[Sheet, ...] = ()
    images: tuple[Image, ...] = ()
    tally: Tally = field(default_factory=Tally)
    warnings: tuple[Notice, ...] = ()

    @property
    def part_count(self) -> int:
        return len(self.extents)


OfficeResult = Part | OfficeInfo


def part_of_page(page: Page) -> Part:
    """Give each element of a page its place. Those outside the body have only the page."""
    entries = []
    count = 0
    for element in page.elements:
        count += element.layer == "body"
        place = PagePlace(page.number, count if element.layer == "body" else None)
        entries.append(Entry(place=place, element=element))
    return Part(
        number=page.number, entries=tuple(entries), label=page.label, warnings=page.warnings
    )


def current_text(element: Element) -> str:
    """Return an element's text as it reads with its tracked changes accepted."""
    if not isinstance(element, Block):
        return element.text
    return without("deleted", element.text, element.marks)[0]
