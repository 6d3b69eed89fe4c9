"""The characters of words whose glyphs are joined or reordered, as in Hindi and Arabic.

MuPDF draws such words correctly but records no characters for many of their glyphs. So each is set
as a link, which tells us its box. Its glyphs are then marked as having no text, and blank glyphs,
one for each character, are laid over them. The word itself as `ActualText` would be simpler, but
MuPDF reads that with doubled syllables, and Poppler reads Arabic backwards.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from quire_worker.compose.content import is_right_to_left

WORD_SCHEME = "word:"  # Followed by the word, `|` and the address that it really links to.
SHAPED_WORD = re.compile(
    "((?:[\u0600-\u065f\u066e-\u06ef\u06fa-\u0dff\u1000-\u109f\u1780-\u17ff][\u200c\u200d]?)+"
    "|[\U00010000-\U0010ffff]+)"  # It records these, among them emoji, as other characters.
)

_TOLERANCE_PT = 0.05
_GLYPHS_PER_FONT = 100  # As many as one list of a character map may hold.
_NO_TEXT = b"/Span<</ActualText()>>BDC"

Word = tuple[str, Any]  # With its box.
_Blanks = dict[tuple[str, int], int]  # Numbers, by character and width in thousandths of an em.


def add_characters(page: Any, words: Sequence[Word]) -> None:
    document, blanks = page.parent, _Blanks()
    content = b"\n".join(_marked(page.read_contents().split(b"\n"), words, blanks))
    document.update_stream(page.get_contents()[0], content)
    resources = int(document.xref_get_key(page.xref, "Resources")[1].split()[0])
    glyphs = list(blanks)
    for number, start in enumerate(range(0, len(glyphs), _GLYPHS_PER_FONT)):
        font = _blank_font(document, glyphs[start : start + _GLYPHS_PER_FONT])
        document.xref_set_key(resources, f"Font/Blank{number}", f"{font} 0 R")


def _marked(lines: list[bytes], words: Sequence[Word], blanks: _Blanks) -> Iterator[bytes]:
    """MuPDF writes one operator a line, and sets text in the coordinates of the boxes."""
    font, matrix, current, done = b"", [1.0, 0, 0, 1, 0, 0], None, set()
    for line in lines:
        *operands, operator = line.split() or [b""]
        a, b, c, d, x, y = matrix
        if operator == b"Tf":
            font = line
        elif operator == b"Tm":
            matrix = list(map(float, operands[-6:]))
        elif operator == b"Td":
            right, up = map(float, operands[-2:])
            matrix[4:] = x + right * a + up * c, y + right * b + up * d
        elif operator == b"ET" or line.endswith(b"TJ"):
            word = None if operator == b"ET" else _word_at(words, x + _TOLERANCE_PT, y)
            if word != current and current is not None:
                yield b"EMC"
            if word is not None and word not in done:
                done.add(word)
                yield from _blank_word(words[word], y, float(font.split()[-2]), blanks)
                yield font + b" %f %f %f %f %f %f Tm" % tuple(matrix)
            if word != current and word is not None:
                yield _NO_TEXT
            current = word
        yield line


def _word_at(words: Sequence[Word], x: float, y: float) -> int | None:
    found = (
        n for n, (_, box) in enumerate(words) if box.y0 <= y <= box.y1 and box.x0 <= x < box.x1
    )
    return next(found, None)


def _blank_word(word: Word, baseline: float, size: float, blanks: _Blanks) -> Iterator[bytes]:
    text, box = word
    width = round(1000 * box.width / size / len(text))
    yield b"1 0 0 -1 %f %f Tm" % (box.x0, baseline)
    for character in reversed(text) if is_right_to_left(text) else text:
        font, code = divmod(blanks.setdefault((character, width), len(blanks)), _GLYPHS_PER_FONT)
        yield b"/Blank%d %f Tf <%02x> Tj" % (font, size, code)


def _blank_font(document: Any, glyphs: list[tuple[str, int]]) -> int:
    def new(source: str, stream: str = "") -> int:
        xref: int = document.get_new_xref()
        document.update_object(xref, source)
        if stream:
            document.update_stream(xref, stream.encode())
        return xref

    pairs = "\n".join(
        f"<{code:02x}> <{glyph[0].encode('utf-16-be').hex()}>" for code, glyph in enumerate(glyphs)
    )
    characters = (
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /Blank def\n"
        f"1 begincodespacerange <00> <ff> endcodespacerange\n{len(glyphs)} beginbfchar\n{pairs}\n"
        "endbfchar endcmap CMapName currentdict /CMap defineresource pop end end"
    )
    widths = [width for _, width in glyphs]
    shapes = "".join(f"/w{w} {new('<<>>', f'{w} 0 0 -200 {w} 800 d1')} 0 R" for w in set(widths))
    return new(
        "<</Type/Font/Subtype/Type3/FontBBox[0 -200 1000 800]/FontMatrix[.001 0 0 .001 0 0]"
        f"/FirstChar 0/LastChar {len(glyphs) - 1}/Widths[{' '.join(map(str, widths))}]"
        f"/Encoding<</Differences[0 {''.join(f'/w{w}' for w in widths)}]>>/CharProcs<<{shapes}>>"
        f"/ToUnicode {new('<<>>', characters)} 0 R>>"
    )
