"""What is painted on a page, in display space: the raw material of layout analysis.

Words and drawings cost a further pass over the page, so they are read only when somebody asks.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import msgspec
import pymupdf

from quire_model.elements import Element, Table
from quire_model.geometry import Box
from quire_worker.formats.pdf.layout.scripts import has_right_to_left, is_right_to_left

# Fonts state wild ascenders, so level text gets a box one em high around its baseline instead.
ASCENT_EM = 0.8
DESCENT_EM = 0.2
MIN_SPACE_EM = 0.15
LEVEL = (1.0, 0.0)
DOWNWARDS = (0.0, 1.0)


class Span(msgspec.Struct, gc=False):
    """A run of text in one style."""

    text: str
    box: Box
    size: float
    font: str = ""
    bold: bool = False
    italic: bool = False
    monospace: bool = False
    superscript: bool = False
    color: int = 0
    alpha: int = 255
    struck: bool = False
    underlined: bool = False
    url: str | None = None
    ocr_confidence: float | None = None
    unmapped: bool = False  # The font gives no Unicode, so the text holds its character codes.

    @property
    def is_recognised(self) -> bool:
        """Whether it comes from OCR: ours, or the invisible layer of a scan."""
        return self.ocr_confidence is not None or self.alpha == 0


class Tag(msgspec.Struct, frozen=True, gc=False):
    """The element of a tagged PDF's structure tree that holds a line."""

    number: int  # Counts the page's elements in the order that they are painted.
    path: tuple[str, ...]  # Standard names from the root down, such as ("Document", "L", "LI").


class Line(msgspec.Struct, gc=False):
    """Spans on one baseline with no wide gap between them. `direction` is a unit vector."""

    spans: list[Span]
    box: Box
    direction: tuple[float, float] = LEVEL
    tag: Tag | None = None

    @property
    def text(self) -> str:
        return "".join([span.text for span in self.spans])


class Word(msgspec.Struct, frozen=True, gc=False):
    text: str
    box: Box


class PageContent(msgspec.Struct, dict=True):
    width: float
    height: float
    lines: list[Line]
    images: list[Box]
    to_display: Any = pymupdf.Identity  # From PyMuPDF's unrotated coordinates to this content's.
    page: Any = None
    textpage: Any = None
    has_drawings: bool = False
    turn: int = 0  # Degrees clockwise by which this content is turned from the displayed page.
    paint_order: Any = None  # A text page that lists text, paths and images as they are painted.

    @property
    def frame(self) -> Box:
        return Box(0, 0, self.width, self.height)

    @cached_property
    def drawings(self) -> list[Any]:
        """As `get_cdrawings` gives them: unrotated, so apply `to_display`."""
        return self.page.get_cdrawings() if self.has_drawings else []

    def words_of(self, line: Line) -> list[Word]:
        """Return a level line's words. Boxes are estimated where the page has none, as for OCR."""
        texts = line.text.split()
        box = line.box
        if len(texts) == 1:
            return [Word(texts[0], box)]
        middles, words = self._words
        row = words[bisect_left(middles, box.top) : bisect_right(middles, box.bottom)]
        found = sorted(
            (word for word in row if box.left <= word.box.center_x <= box.right),
            key=lambda word: word.box.left,
        )
        if len(found) > len(texts):  # Other text, such as a watermark, lies over the line.
            found = [word for word in found if word.text in texts]
        if sorted(word.text for word in found) != sorted(texts):
            if len(found) == len(texts) and not has_right_to_left(line.text):  # Mended glyphs.
                found = [Word(text, word.box) for text, word in zip(texts, found, strict=True)]
            else:
                return sorted(_estimate_words(line), key=lambda word: word.box.left)
        return [Word(w.text, Box(w.box.left, box.top, w.box.right, box.bottom)) for w in found]

    @cached_property
    def _words(self) -> tuple[list[float], list[Word]]:
        raw_words = self.textpage.extractWORDS() if self.textpage else []
        words = [Word(raw[4], transformed(Box(*raw[:4]), self.to_display)) for raw in raw_words]
        words.sort(key=lambda word: word.box.top + word.box.bottom)
        return [word.box.center_y for word in words], words


def transformed(box: Box, matrix: Any) -> Box:
    """Return a box under a matrix that turns by a multiple of 90 degrees."""
    if matrix is pymupdf.Identity:
        return box
    a, b, c, d, e, f = matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f
    x0, y0 = box.left * a + box.top * c + e, box.left * b + box.top * d + f
    x1, y1 = box.right * a + box.bottom * c + e, box.right * b + box.bottom * d + f
    return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))


def transform_line(line: Line, matrix: Any) -> Line:
    x, y = line.direction
    return Line(
        [msgspec.structs.replace(span, box=transformed(span.box, matrix)) for span in line.spans],
        transformed(line.box, matrix),
        (x * matrix.a + y * matrix.c, x * matrix.b + y * matrix.d),
        line.tag,
    )


def move_boxes(element: Element, move: Callable[[Box], Box]) -> None:
    element.box = element.box and move(element.box)
    if isinstance(element, Table):
        element.cells = tuple(
            msgspec.structs.replace(cell, box=cell.box and move(cell.box)) for cell in element.cells
        )


def _estimate_words(line: Line) -> Iterator[Word]:
    """Share each span's width equally among its characters."""
    edges = []
    for span in line.spans:
        pitch = span.box.width / max(1, len(span.text.rstrip()))
        starts = [span.box.left + pitch * index for index in range(len(span.text))]
        if is_right_to_left(span.text):
            starts = [span.box.left + span.box.right - start - pitch for start in starts]
        edges += [(start, start + pitch) for start in starts]
    for match in re.finditer(r"\S+", line.text):
        ends = (*edges[match.start()], *edges[match.end() - 1])
        yield Word(match[0], Box(min(ends), line.box.top, max(ends), line.box.bottom))
