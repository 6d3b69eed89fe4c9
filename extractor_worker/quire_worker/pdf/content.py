"""What is painted on a page, in display space: the raw material of layout analysis.

One run of the page gives its text, tags and image boxes. Words and drawings cost a further pass
each, so they are read only when somebody asks.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any

import msgspec
import pymupdf
from pymupdf import mupdf

from quire_model.geometry import Box, enclose
from quire_worker.pdf.objects import exists, get, inherited, page_object

MAX_RULE_THICKNESS_PT = 3.0  # A filled rectangle thinner than this reads as a line.
# Fonts state wild ascenders, so level text gets a box one em high around its baseline instead.
ASCENT_EM = 0.8
DESCENT_EM = 0.2
SPACE_EM = 0.26
MIN_SPACE_EM = 0.15
LEVEL = (1.0, 0.0)

_TEXT_FLAGS = (
    pymupdf.TEXTFLAGS_TEXT & ~pymupdf.TEXT_PRESERVE_LIGATURES & ~pymupdf.TEXT_PRESERVE_WHITESPACE
)
_PAINTING_FLAGS = mupdf.FZ_STEXT_UNICODE_IS_CID | mupdf.FZ_STEXT_STROKED
# TeX's large operators and brackets hang below their baseline.
_HANGING_FONTS = ("CMEX", "LMMathExtension", "txex", "pxex")
_EVERYWHERE = pymupdf.INFINITE_RECT()  # Text beyond the page is read too, to be labelled hidden.
_LARGE_SYMBOLS = str.maketrans(
    "PQRSTXYZ[\\pqrs\x00\x01\x02\x03\x08\x10\x11\x12\x13\x14\x15\x1a!hi",
    "∑∏∫⋃⋂∑∏∫⋃⋂√√√√()[]{()()[]{)[]",
)
_BOLD_NAME = re.compile(
    r"bold|black|heavy|demi|semib|-medi(ital)?$|[-.,]bd?(it?)?$|^(cm|sf|ec)(ss)?bx|^cmb\d|w[6-9]$",
    re.IGNORECASE,
)
_ITALIC_NAME = re.compile(r"ital|obli|[-.,](bd?)?it?$|^(cm|sf|ec)(bx)?(ti|sl)\d", re.IGNORECASE)
_MONOSPACE_NAME = re.compile(
    r"mono(?!type)|courier|consol|menlo|monaco|typewriter|code|nimbusmon|^(cm|sf|ec|t1?x)(sl|i)?tt",
    re.IGNORECASE,
)
# Tags that sit inside a paragraph, or say nothing about what they hold.
_INLINE_TAGS = frozenset(
    {"Span", "Link", "Reference", "Em", "Strong", "Sub", "Quote", "Annot", "NonStruct", "Lbl"}
)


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
    stroked: bool = False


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
        if sorted(word.text for word in found) != sorted(texts):
            return list(_estimate_words(line))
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


def read_content(page: pymupdf.Page) -> PageContent:
    flags = _TEXT_FLAGS | pymupdf.TEXT_PRESERVE_IMAGES | pymupdf.TEXT_COLLECT_VECTORS
    textpage = page.get_textpage(None if _may_shade(page) else _EVERYWHERE, flags)
    images, has_drawings = _survey_graphics(textpage)
    if images or _is_tagged(page):
        # Listing a text page that holds images would decode and encode every one of them.
        textpage = page.get_textpage(_EVERYWHERE, _TEXT_FLAGS | pymupdf.TEXT_COLLECT_STRUCTURE)
    lines = _lines_of(textpage)
    matrix = pymupdf.Identity
    if page.rotation:
        matrix = page.rotation_matrix
        lines = [transform_line(line, matrix) for line in lines]
        images = [transformed(box, matrix) for box in images]
    frame = page.rect
    return PageContent(
        frame.width, frame.height, lines, images, matrix, page, textpage, has_drawings
    )


def read_lines(page: pymupdf.Page) -> list[Line]:
    """Return the page's text alone, which is cheaper than all of its content."""
    lines = _lines_of(page.get_textpage(flags=_TEXT_FLAGS))
    matrix = page.rotation_matrix
    return [transform_line(line, matrix) for line in lines] if page.rotation else lines


def _survey_graphics(textpage: pymupdf.TextPage) -> tuple[list[Box], bool]:
    """Return the boxes of the images, and whether any path is painted."""
    images, has_drawings = [], False
    block = textpage.this.m_internal.first_block
    while block:
        kind = block.type
        if kind == mupdf.FZ_STEXT_BLOCK_VECTOR:
            has_drawings = True
        elif kind == mupdf.FZ_STEXT_BLOCK_IMAGE:
            frame = block.bbox
            images.append(Box(frame.x0, frame.y0, frame.x1, frame.y1))
        block = block.next
    return images, has_drawings


def _may_shade(page: pymupdf.Page) -> bool:
    """MuPDF lists a gradient as an image as large as the area read, which must then be bounded."""
    resources = inherited(page_object(page), "Resources")
    return exists(get(resources, "Shading")) or exists(get(resources, "XObject"))


def _is_tagged(page: pymupdf.Page) -> bool:
    return bool(page.parent.xref_get_key(page.xref, "StructParents")[0] != "null")


def _lines_of(textpage: pymupdf.TextPage) -> list[Line]:
    lines = []
    tag_count = 0
    pending: list[tuple[Any, Tag | None]] = [
        (block, None) for block in reversed(textpage.extractDICT()["blocks"])
    ]
    while pending:
        block, tag = pending.pop()
        if "blocks" in block:
            if block["std"] not in _INLINE_TAGS:
                tag_count += 1
                tag = Tag(tag_count, (*(tag.path[-15:] if tag else ()), block["std"]))
            pending += [(child, tag) for child in reversed(block["blocks"])]
        for raw in block.get("lines", ()):
            direction = raw["dir"]
            spans = _spans_of(raw["spans"], level=direction[0] > 0.9999 and not raw["wmode"])
            if spans:
                box = spans[0].box if len(spans) == 1 else enclose([span.box for span in spans])
                lines.append(Line(spans, box, (0.0, 1.0) if raw["wmode"] else direction, tag))
    return lines


def _spans_of(raw_spans: list[Any], level: bool) -> list[Span]:
    """Join what MuPDF splits for no visible reason: it gives each wide space a span of its own."""
    spans: list[Span] = []
    first: Any = None
    last: Any = None
    style = None
    texts: list[str] = []
    for raw in raw_spans:
        text = raw["text"]
        if text == " " or text.isspace():
            texts.append(text)
            continue
        painting = raw["char_flags"] & _PAINTING_FLAGS
        next_style = (raw["font"], raw["size"], raw["flags"], raw["color"], raw["alpha"], painting)
        if next_style != style:
            if first is not None:
                # MuPDF adds no space after a mathematical symbol, however wide the gap.
                gap = raw["bbox"][0] - last["bbox"][2]
                if gap > MIN_SPACE_EM * raw["size"] and "←" <= texts[-1][-1] <= "⯿":
                    texts.append(" ")
                spans.append(_span("".join(texts), first, last, level))
            first, style, texts = raw, next_style, []
        texts.append(text)
        last = raw
    if first is not None:
        spans.append(_span("".join(texts), first, last, level))
        if level and (first_text := spans[0].text)[0] == " ":
            _trim(spans[0], len(first_text) - len(first_text.lstrip(" ")), 0)
        if level and (last_text := last["text"])[-1] == " ":
            _trim(spans[-1], 0, len(last_text) - len(last_text.rstrip(" ")))
    return spans


def _trim(span: Span, leading: int, trailing: int) -> None:
    """Take padding out of a span's box, so that indents and gaps show."""
    box = span.box
    space = box.width / len(span.text)
    if not span.monospace:
        space = min(space, SPACE_EM * span.size)
    span.text = span.text[leading:]
    span.box = Box(box.left + leading * space, box.top, box.right - trailing * space, box.bottom)


def _span(text: str, first: Any, last: Any, level: bool) -> Span:
    left, top, right, bottom = first["bbox"]
    if last is not first:
        x0, y0, x1, y1 = last["bbox"]
        left, top, right, bottom = min(left, x0), min(top, y0), max(right, x1), max(bottom, y1)
    size, font, flags = first["size"], first["font"], first["flags"]
    if level:
        if size < 2 and bottom - top > 3 * size:  # A Type 3 font drawn at a scale of its own.
            size = bottom - top
        baseline = first["origin"][1]
        if font.startswith(_HANGING_FONTS):
            baseline += size
            text = text.translate(_LARGE_SYMBOLS)
        top, bottom = baseline - ASCENT_EM * size, baseline + DESCENT_EM * size
    bold, italic, monospace = _face_of(font, flags)
    box = Box(left, top, right, bottom)
    superscript = bool(flags & pymupdf.TEXT_FONT_SUPERSCRIPT)
    color, alpha = first["color"], first["alpha"]
    span = Span(text, box, size, font, bold, italic, monospace, superscript, color, alpha)
    if painting := first["char_flags"] & _PAINTING_FLAGS:
        span.unmapped = bool(painting & mupdf.FZ_STEXT_UNICODE_IS_CID)
        span.stroked = bool(painting & mupdf.FZ_STEXT_STROKED)
        # Filling and stroking a glyph is how writers embolden a font that has no bold.
        span.bold |= span.stroked and bool(first["char_flags"] & mupdf.FZ_STEXT_FILLED)
    return span


@lru_cache(maxsize=1024)
def _face_of(font: str, flags: int) -> tuple[bool, bool, bool]:
    """Return bold, italic and monospace. Many fonts say so only in their names."""
    return (
        bool(flags & pymupdf.TEXT_FONT_BOLD or _BOLD_NAME.search(font)),
        bool(flags & pymupdf.TEXT_FONT_ITALIC or _ITALIC_NAME.search(font)),
        bool(flags & pymupdf.TEXT_FONT_MONOSPACED or _MONOSPACE_NAME.search(font))
        and "unicode" not in font.lower(),
    )


def _estimate_words(line: Line) -> Iterator[Word]:
    """Share each span's width equally among its characters."""
    edges = []
    for span in line.spans:
        pitch = span.box.width / max(1, len(span.text.rstrip()))
        starts = (span.box.left + pitch * index for index in range(len(span.text)))
        edges += [(start, start + pitch) for start in starts]
    for match in re.finditer(r"\S+", line.text):
        left, right = edges[match.start()][0], edges[match.end() - 1][1]
        yield Word(match[0], Box(min(left, right), line.box.top, max(left, right), line.box.bottom))
