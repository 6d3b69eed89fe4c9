"""MuPDF's listing of a text page as lines of styled spans."""

import re
from functools import lru_cache
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any

import pymupdf

from quire_model.geometry import Box, enclose
from quire_worker.formats.pdf.content import (
    ASCENT_EM,
    DESCENT_EM,
    DOWNWARDS,
    MIN_SPACE_EM,
    Line,
    Span,
    Tag,
)
from quire_worker.formats.pdf.layout.bidi import Glyph, reading_order
from quire_worker.formats.pdf.layout.latex import Symbol
from quire_worker.formats.pdf.layout.scripts import has_right_to_left
from quire_worker.formats.pdf.native.painting import FILLED, STROKED, UNMAPPED

SPACE_EM = 0.26
SCRIPT_SHARES = (0.45, 0.9)
RAISED_EM = (0.2, 0.7)
MAX_SCRIPT_GAP_EM = 0.4
MAX_TAG_DEPTH = 15
MIN_LEVEL_COSINE = 0.9999

_style_of = itemgetter("font", "size", "flags", "color", "alpha", "char_flags")
# TeX's large operators and brackets hang below their baseline.
_HANGING_FONTS = ("CMEX", "LMMathExtension", "txex", "pxex")
_LARGE_SYMBOLS = str.maketrans(
    "PQRSTXYZ[\\pqrs\x00\x01\x02\x03\x08\x10\x11\x12\x13\x14\x15\x1a!hibcdefg",
    "∑∏∫⋃⋂∑∏∫⋃⋂√√√√()[]{()()[]{)[]ˆˆˆ˜˜˜",
)
_DROPS_EM = dict.fromkeys("\x12\x13\x14\x15\x1aZ", 1.4) | dict.fromkeys("\x00\x01\x02\x03PQR", 0.8)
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
    | {"NonDtruct"}  # As MuPDF spells it.
)


def lines_of(textpage: pymupdf.TextPage) -> list[Line]:
    # Mending each glyph's box is a fifth of the listing's cost, and level text does without it.
    pymupdf.TOOLS.unset_quad_corrections(True)
    try:
        lines = _read(textpage.extractDICT()["blocks"])
    finally:
        pymupdf.TOOLS.unset_quad_corrections(False)
    if has_right_to_left("".join([span.text for line in lines for span in line.spans])):
        return _read(textpage.extractRAWDICT()["blocks"])
    if any(line.direction[0] <= MIN_LEVEL_COSINE or line.box.width <= 0 for line in lines):
        return _read(textpage.extractDICT()["blocks"])
    return lines


def symbols_of(textpage: pymupdf.TextPage) -> list[Symbol]:
    """Return every character but spaces, each with its own baseline."""
    symbols = []
    pending = textpage.extractRAWDICT()["blocks"]
    while pending:
        block = pending.pop()
        pending += block.get("blocks", ())
        for raw in (raw for line in block.get("lines", ()) for raw in line["spans"]):
            hangs = raw["font"].startswith(_HANGING_FONTS)
            for character in raw["chars"]:
                text, baseline, frame = character["c"], character["origin"][1], character["bbox"]
                if hangs:
                    baseline += _DROPS_EM.get(text, 1.0) * raw["size"]
                    is_bracket = text == " " and not character["synthetic"]
                    text = "(" if is_bracket else text.translate(_LARGE_SYMBOLS)
                if not text.isspace():
                    symbols.append(Symbol(text, frame[0], frame[2], baseline, raw["size"]))
                    symbols[-1].blackboard = raw["font"].startswith("MSBM")
    return symbols


def _read(blocks: list[Any]) -> list[Line]:
    lines: list[Line] = []
    tag_count = 0
    pending: list[tuple[Any, Tag | None]] = [(block, None) for block in reversed(blocks)]
    while pending:
        block, tag = pending.pop()
        if "blocks" in block:
            if block["std"] not in _INLINE_TAGS:
                tag_count += 1
                tag = Tag(tag_count, (*(tag.path[-MAX_TAG_DEPTH:] if tag else ()), block["std"]))
            pending += [(child, tag) for child in reversed(block["blocks"])]
        for raw in block.get("lines", ()):
            direction, raw_spans = DOWNWARDS if raw["wmode"] else raw["dir"], raw["spans"]
            level = direction[0] > MIN_LEVEL_COSINE
            if raw_spans and "chars" in raw_spans[0]:
                raw_spans = _in_reading_order(raw_spans, level)
            if spans := _spans_of(raw_spans, level):
                box = spans[0].box if len(spans) == 1 else enclose([span.box for span in spans])
                if level and lines and _is_raised(spans[0], lines[-1].spans[-1]):
                    spans[0].superscript = True
                lines.append(Line(spans, box, direction, tag))
    return lines


def _is_raised(span: Span, before: Span) -> bool:
    """MuPDF sees a superscript only within a line, and starts a new one at every tag."""
    em = before.size
    rise = before.box.bottom - span.box.bottom - DESCENT_EM * (em - span.size)
    return (
        SCRIPT_SHARES[0] * em < span.size < SCRIPT_SHARES[1] * em
        and RAISED_EM[0] * em < rise < RAISED_EM[1] * em
        and abs(span.box.left - before.box.right) < MAX_SCRIPT_GAP_EM * em
    )


def _in_reading_order(raw_spans: list[Any], level: bool) -> list[Any]:
    """Give spans that are listed character by character their text, as it is read."""
    glyphs = [
        Glyph(character["c"], character["bbox"][0], character["bbox"][2], index, raw["size"])
        for index, raw in enumerate(raw_spans)
        for character in raw["chars"]
    ]
    if not (level and has_right_to_left("".join(glyph.text for glyph in glyphs))):
        return [raw | {"text": "".join(c["c"] for c in raw["chars"])} for raw in raw_spans]
    ordered = []
    for index, group in groupby(reading_order(glyphs), key=lambda glyph: glyph.source):
        own, raw = list(group), raw_spans[index]
        left, right = min(glyph.left for glyph in own), max(glyph.right for glyph in own)
        frame = (left, raw["bbox"][1], right, raw["bbox"][3])
        ordered.append(raw | {"text": "".join(glyph.text for glyph in own), "bbox": frame})
    return ordered


def _spans_of(raw_spans: list[Any], level: bool) -> list[Span]:
    """Join what MuPDF splits for no visible reason: it gives each wide space a span of its own."""
    spans: list[Span] = []
    first: Any = None
    last: Any = None
    style = None
    text = ""
    for raw in raw_spans:
        piece = raw["text"]
        if piece == " " or piece.isspace():
            text += piece
        elif (next_style := _style_of(raw)) == style:
            text += piece
            last = raw
        else:
            if first is not None:
                # MuPDF adds no space after a mathematical symbol, however wide the gap.
                if "←" <= text[-1] <= "⯿":
                    text += " " * (raw["bbox"][0] - last["bbox"][2] > MIN_SPACE_EM * raw["size"])
                spans.append(_span(text, first, last, level))
            first = last = raw
            style, text = next_style, piece
    if first is not None:
        spans.append(_span(text, first, last, level))
        for before, span in pairwise(spans) if level else ():
            span.superscript |= _is_raised(span, before)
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
    if has_right_to_left(span.text):
        leading, trailing = trailing, leading
    span.box = Box(box.left + leading * space, box.top, box.right - trailing * space, box.bottom)


def _span(text: str, first: Any, last: Any, level: bool) -> Span:
    left, top, right, bottom = first["bbox"]
    if last is not first:
        x0, y0, x1, y1 = last["bbox"]
        if level and x0 >= left:
            right = x1
        else:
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
    if painting := first["char_flags"] & (UNMAPPED | STROKED):
        span.unmapped = bool(painting & UNMAPPED)
        # Filling and stroking a glyph is how writers embolden a font that has no bold.
        span.bold |= bool(painting & STROKED and first["char_flags"] & FILLED)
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
