"""A document's body between parsing and writing: a flat list of blocks that suits every format."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct, field

from quire_model.presets import Alignment, TableStyle
from quire_model.workbooks import ChartKind

MAX_LIST_DEPTH = 9  # Word's own limit.
CONTENTS_DEPTH = 3
MAX_WARNINGS = 20
URL_PUNCTUATION = "%/:?#[]@!$&'()*+,;=~"
_OWN_LABEL = re.compile(r"[^\W\d]+\.? ?\d{1,3}(\.\d+)?[a-z]? ?([.:：–—-]|$)|(?i:fig(ure|\.)) ?\d")


class Run(Struct, frozen=True):
    """Text in one format. A newline in it is a line break."""

    text: str = ""
    bold: bool = False
    italic: bool = False
    underline: bool = False
    strike: bool = False
    code: bool = False
    script: Literal["superscript", "subscript"] | None = None
    size: float | None = None
    color: str | None = None
    fill: str | None = None
    link: str | None = None  # A URL, or `#` and a heading's slug.


class NoteMark(Struct, frozen=True):
    key: str


class Image(Struct, frozen=True):
    path: str
    description: str = ""
    width: float | None = None  # Per cent of the room.


Inline = Run | NoteMark | Image


class Series(Struct, eq=False):
    """List items that are counted together."""

    ordered: bool
    start: int = 1
    delimiter: str = "."


class Item(Struct, frozen=True):
    series: Series
    number: int = 1
    checked: bool | None = None  # Set for a task.


class Paragraph(Struct):
    inlines: list[Inline]
    role: Literal["body", "title", "heading", "quote"] = "body"
    level: int = 0  # A heading's.
    alignment: Alignment | None = None
    depth: int = 0  # How many lists it lies in.
    item: Item | None = None  # Set on the paragraph that carries the marker.

    @property
    def text(self) -> str:
        return plain_text(self.inlines)

    @property
    def logical_alignment(self) -> Alignment | None:
        """The alignment for Word and MuPDF, to which `left` is the side where lines start."""
        if self.alignment in ("left", "right") and is_right_to_left(self.text):
            return "left" if self.alignment == "right" else "right"
        return self.alignment


class CodeBlock(Struct):
    text: str
    depth: int = 0


class Grid(Struct):
    """A table with equally long rows. An info table has labels on the left and no header row."""

    rows: list[list[list[Inline]]]
    alignments: list[Alignment]
    is_info: bool = False


class Figure(Struct):
    image: Image
    caption: list[Inline]

    @property
    def is_numbered(self) -> bool:
        """Whether we add "Figure 1.": a caption such as "Abb. 3: ..." has its own label."""
        return bool(self.caption) and not _OWN_LABEL.match(plain_text(self.caption))


CHART_SHAPE = 9 / 16


class Chart(Struct, kw_only=True):
    kind: ChartKind
    title: str
    header: tuple[str, ...]  # Over the labels, and then over each series.
    labels: tuple[str, ...]
    values: tuple[tuple[float | None, ...], ...]  # For each series.
    places: tuple[float, ...] = ()  # The labels of a scatter chart, as numbers.
    unit: str = ""


class Divider(Struct):
    color: str | None = None


class Spacer(Struct):
    points: float


class PageBreak(Struct):
    pass


class Contents(Struct):
    """The place of the table of contents."""

    pages: list[int] = field(default_factory=list)  # An estimate for each heading, or none.


Block = Paragraph | CodeBlock | Grid | Figure | Chart | Divider | Spacer | PageBreak | Contents


class Content(Struct):
    blocks: list[Block] = field(default_factory=list)
    notes: dict[str, list[list[Inline]]] = field(default_factory=dict)  # Each one's paragraphs.
    warnings: list[str] = field(default_factory=list)

    @property
    def headings(self) -> list[Paragraph]:
        return [b for b in self.blocks if isinstance(b, Paragraph) and b.role == "heading"]

    @property
    def table_count(self) -> int:
        return sum(isinstance(block, Grid) for block in self.blocks)

    @property
    def paragraph_count(self) -> int:
        return sum(
            isinstance(block, CodeBlock | Figure | Chart)
            or (isinstance(block, Paragraph) and block.role != "title")
            for block in self.blocks
        )

    def inlines(self) -> Iterator[Inline]:
        """Yield what the blocks hold, in order. The notes' own text is left out."""
        return (inline for line in self.lines() for inline in line)

    def lines(self) -> Iterator[list[Inline]]:
        for block in self.blocks:
            match block:
                case Paragraph():
                    yield block.inlines
                case CodeBlock():
                    yield [Run(block.text, code=True)]
                case Figure():
                    yield [block.image]
                    yield block.caption
                case Grid():
                    yield from (cell for row in block.rows for cell in row)

    def warn(self, message: str) -> None:
        if len(self.warnings) < MAX_WARNINGS and message not in self.warnings:
            self.warnings.append(message)


def plain_text(inlines: Iterable[Inline]) -> str:
    return "".join(inline.text for inline in inlines if isinstance(inline, Run))


def slug(heading: str) -> str:
    """Return the name by which a Markdown link reaches a heading."""
    kept = (c for c in heading.strip().lower() if c.isalnum() or c in " -_")
    return "".join(kept).replace(" ", "-")


def is_right_to_left(text: str) -> bool:
    """Tell a paragraph's direction by its first letter, as Unicode does."""
    classes = map(unicodedata.bidirectional, text)
    return next((kind for kind in classes if kind in ("L", "R", "AL")), "L") != "L"


def bullet(item: Item, level: int) -> str:
    """Return the marker of an item that is not numbered."""
    if item.checked is None:
        return "•–"[level % 2]
    return "☒" if item.checked else "☐"


def row_fill(index: int, look: TableStyle) -> str | None:
    if index == 0:
        return look.header_fill
    return look.zebra_fill if index % look.zebra_interval == 0 else None
