"""The elements that every reader produces, whatever the file's format.

Doubtful content is labelled with a `layer`, never deleted: each view decides what to show.
Elements carry no IDs, which are derived from their position in a page or document.
"""

from collections.abc import Callable
from typing import Annotated, Literal, cast

import msgspec
from msgspec import Meta

from quire_model.geometry import Box, Coordinate
from quire_model.marks import Mark, spelled

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, le=2**31)]
Ordinal = Annotated[int, Meta(ge=1, le=2**31)]

Layer = Literal["body", "header", "footer", "hidden"]
HiddenReason = Literal[
    "same_color",
    "transparent",
    "covered",
    "tiny",
    "off_page",
    "clipped",
    "layer_off",
    "marked_hidden",
]
Role = Literal["heading", "text", "list", "code", "caption", "footnote", "formula", "field"]

# Bounds the grid that `Table.rows` builds from a worker's word about the table's size.
MAX_TABLE_POSITIONS = 2_000_000


class Record(msgspec.Struct, kw_only=True, omit_defaults=True):
    """Base of all stored values."""


class FrozenRecord(msgspec.Struct, kw_only=True, omit_defaults=True, frozen=True):
    """Base of the stored values that serve as keys or defaults."""


class ListItem(Record, kw_only=True):
    """A block's place in a list. The block's text does not include the marker."""

    ordered: bool
    level: Annotated[int, Meta(ge=0, le=32)] = 0
    number: Annotated[int, Meta(ge=0, le=1_000_000)] | None = None
    marker: str = ""  # As printed: "3.", "(b)", "•".
    continuation: bool = False  # A further paragraph of the item before.


class OcrOrigin(Record, kw_only=True):
    confidence: Share
    scope: Literal["page", "image"] = "page"
    region: Box | None = None  # For an image, the box of the figure that was read.


class FormField(Record, kw_only=True):
    name: str
    kind: Literal["text", "checkbox", "radio", "choice", "signature"]
    value: str
    label: str = ""
    choices: tuple[str, ...] = ()  # What a menu offers, or what a box stands for when it is ticked.
    max_length: Count = 0
    is_locked: bool = False


class Placed(Record, kw_only=True, tag_field="type"):
    """What all elements share. Only PDF elements have a box, and theirs may be unusable."""

    box: Box | None = None
    layer: Layer = "body"
    hidden_reason: HiddenReason | None = None


class Block(Placed, kw_only=True, tag="block"):
    text: str
    role: Role = "text"
    role_confidence: Share = 1.0
    marks: tuple[Mark, ...] = ()
    heading_level: Annotated[int, Meta(ge=1, le=6)] | None = None
    is_title: bool = False  # A heading that the file marks as its title: Word's Title style.
    list_item: ListItem | None = None
    code_language: str | None = None
    field: FormField | None = None
    ocr: OcrOrigin | None = None


class Cell(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Rows and columns count from 1. Positions that no cell covers are empty."""

    row: Ordinal
    column: Ordinal
    text: str
    row_span: Ordinal = 1
    column_span: Ordinal = 1
    box: Box | None = None
    marks: tuple[Mark, ...] = ()


class Table(Placed, kw_only=True, tag="table"):
    cells: tuple[Cell, ...]
    row_count: Ordinal
    column_count: Ordinal
    header_rows: Count = 1
    confidence: Share = 1.0

    def __post_init__(self) -> None:
        positions = self.row_count * self.column_count
        if positions > MAX_TABLE_POSITIONS:
            raise ValueError("the table is too large")
        covered = 0
        for cell in self.cells:
            covered += cell.row_span * cell.column_span
            if (
                cell.row + cell.row_span - 1 > self.row_count
                or cell.column + cell.column_span - 1 > self.column_count
            ):
                raise ValueError("a cell lies outside its table")
        if covered > positions:
            raise ValueError("the table's cells overlap")

    def grid(self, show: Callable[[Cell], str]) -> list[list[str]]:
        """Return the cells as `show` gives them. A merged cell fills its first position only."""
        grid = [[""] * self.column_count for _ in range(self.row_count)]
        for cell in self.cells:
            grid[cell.row - 1][cell.column - 1] = show(cell)
        return grid

    @property
    def rows(self) -> list[list[str]]:
        """The cells as plain text. Drift baselines hold these, so their spelling is fixed."""
        return self.grid(lambda cell: spelled(cell.text, cell.marks) if cell.marks else cell.text)

    @property
    def text(self) -> str:
        return "\n".join(" | ".join(row) for row in self.rows)


class Figure(Placed, kw_only=True, tag="figure"):
    """A picture or chart. A PDF figure is drawn from its box when somebody asks to see it.

    `caption` repeats the text of the neighbouring caption block that belongs to this figure.
    """

    kind: Literal["image", "drawing", "page"] = "image"
    caption: str | None = None
    alt_text: str | None = None
    labels: tuple[str, ...] = ()  # Text drawn inside: a chart's axis labels, legend and values.
    name: str | None = None  # Office files: the embedded file, with its type and size.
    mime_type: str | None = None
    byte_count: Count | None = None
    is_examined: bool = False  # OCR has looked for text in it. What it found follows it.

    @property
    def text(self) -> str:
        return " ".join(filter(None, (self.caption or self.alt_text, *self.labels)))


class Annotation(Placed, kw_only=True, tag="annotation"):
    """A PDF annotation, or a comment in an Office file (subtype `Comment`)."""

    subtype: str
    text: str = ""
    quoted_text: str | None = None  # The passage that it marks.
    author: str | None = None
    created_at: str | None = None  # ISO 8601, UTC.
    modified_at: str | None = None
    color: tuple[int, int, int] | None = None
    flags: Count | None = None
    source_id: str | None = None
    parent_source_id: str | None = None
    reply_to_source_id: str | None = None
    resolved: bool = False


class Destination(Record, kw_only=True):
    kind: Literal["named", "explicit", "unresolved"]
    name: Annotated[str, Meta(max_length=256)] | None = None
    page: Ordinal | None = None
    x: Coordinate | None = None
    y: Coordinate | None = None
    zoom: Coordinate | None = None


class Link(Placed, kw_only=True, tag="link"):
    """A PDF link annotation. The block under it also carries a `link` mark if it has a URL."""

    text: str = ""
    url: str | None = None
    destination: Destination | None = None
    annotation_text: str | None = None
    source_id: str | None = None


Element = Block | Table | Figure | Annotation | Link
ElementType = Literal["block", "table", "figure", "annotation", "link"]


def type_of(element: Element) -> ElementType:
    return cast(ElementType, element.__struct_config__.tag)
