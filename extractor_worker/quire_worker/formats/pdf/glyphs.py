"""The characters that glyphs show, where the file names others or none."""

import re
import unicodedata

import pymupdf

from quire_worker.flow.symbols import from_symbols, symbol_font
from quire_worker.formats.pdf.content import Line, Span

_PRIVATE = re.compile("[\ue000-\uf8ff]")
_PRIVATE_IN_TEXT = re.compile(r"[^\W_][\ue000-\uf8ff]|[\ue000-\uf8ff]\d")
_INDIC_SIGNS = "".join(
    c for c in map(chr, range(0x900, 0xE00)) if unicodedata.category(c)[0] == "M"
)
# Where a syllable's text is given whole, MuPDF adds that of its last glyphs again.
_DOUBLED_SIGNS = re.compile(f"([{_INDIC_SIGNS}]{{1,2}})\\1+")
# Zapf Dingbats by its codes, and by the numbers in its glyphs' names, which MuPDF takes for codes.
_DINGBAT_CODES = dict(zip(b"345678Hlmnopqrsu", "✓✔✕✖✗✘★●❍■❏❐❑❒▲◆", strict=True))
_DINGBAT_NAMES = dict(zip((*range(19, 25), 35, *range(71, 77), 78), "✓✔✕✖✗✘★●❍■❏❑▲◆", strict=True))
# LibreOffice's stand-in keeps the codes of the font that it replaces. These can only be Wingdings.
_STAND_IN_CODES = "\uf0fb\uf0fc\uf0fd\uf0fe\uf0a8\uf06f"
# Adobe's codes for old-style figures and small capitals.
_EXPERT_SET = {0xF700 + code: code for code in (*range(0x30, 0x3A), *range(0x61, 0x7B))}


def mend_glyphs(lines: list[Line], page: pymupdf.Page) -> None:
    unknown, before = [], ""
    for line in lines:
        is_unknown = False
        for span in line.spans:
            if not span.text.isascii() or "ing" in span.font:
                both = _DOUBLED_SIGNS.sub(r"\1", before + _shown(span))
                span.text, before = both[len(before) :], both[-2:]
                is_unknown |= bool(_PRIVATE.search(span.text))
            else:
                before = ""
        if before:
            line.spans = [span for span in line.spans if span.text]
        if is_unknown and _PRIVATE_IN_TEXT.search(line.text):
            unknown.append(line)
    lines[:] = [line for line in lines if line.spans]
    if unknown:
        from quire_worker.formats.pdf.glyph_shapes import unknown_glyphs

        shapes = unknown_glyphs(page)
        for span in (span for line in unknown for span in line.spans):
            span.text = "".join(shapes.get((span.font, it), it) for it in span.text)


def _shown(span: Span) -> str:
    text, font = span.text, span.font
    if "dingbats" in font.lower():
        text = text.translate(_DINGBAT_CODES if span.unmapped else _DINGBAT_NAMES)
    elif "OpenSymbol" in font:
        text = "".join(
            from_symbols(it, "Wingdings") if it in _STAND_IN_CODES else it for it in text
        )
    elif key := symbol_font(font):
        text = "".join(_symbol(it, key) for it in text)
    if text != span.text:
        span.unmapped = False
    return text.translate(_EXPERT_SET)


def _symbol(character: str, font: str) -> str:
    """A letter that a PDF gives for a glyph of Symbol is already the right one."""
    if font == "symbol" and not _PRIVATE.match(character):
        return character
    shown = from_symbols(character, font)
    return character if shown == "\ufffd" else shown
