"""Right-to-left text from the order in which it stands to the order in which it is read.

MuPDF reverses runs of letters, but leaves punctuation, numbers and Latin words wherever they were
painted, and reverses the letters inside a ligature too. So lines are rebuilt from positions.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

import msgspec

from quire_worker.formats.pdf.layout.scripts import is_right_to_left

MAX_ZERO_WIDTH_PT = 0.05
MAX_LAM_EM = 0.38  # Within a word. Its ligature with alef is wider.

# A letter for each glyph: Left-to-right, Right-to-left, Digit, Separator in numbers, or Neutral.
_CLASSES = {"L": "L", "R": "R", "AL": "R", "EN": "D", "AN": "D", "CS": "S", "ES": "S", "ET": "D"}
_LEFT_TO_RIGHT_RUN = re.compile(r"D*L(?:[LDSN]*L)?(?:[SN]?D+)*|D+(?:SD+)*")
_RIGHT_TO_LEFT_RUN = re.compile(r"R(?:[RDSN]*R)?")
_NUMBER = re.compile(r"D+(?:SD+)*")
_OPENERS, _CLOSERS = "([{", ")]}"


class Glyph(msgspec.Struct, gc=False):
    text: str
    left: float
    right: float
    source: int = 0  # Which span it is from.
    size: float = 0.0


def reading_order(painted: Sequence[Glyph]) -> list[Glyph]:
    """Return one level line's glyphs, given in MuPDF's order, as they are read."""
    glyphs = _clusters(painted)
    if is_right_to_left("".join(glyph.text for glyph in glyphs)):
        _reverse_runs(glyphs, _LEFT_TO_RIGHT_RUN)
        glyphs.reverse()
        _face_brackets(glyphs)
    else:
        for run in _RIGHT_TO_LEFT_RUN.finditer(_classes(glyphs)):
            part = glyphs[run.start() : run.end()]
            _reverse_runs(part, _NUMBER)
            glyphs[run.start() : run.end()] = part[::-1]
    return glyphs


def _clusters(painted: Sequence[Glyph]) -> list[Glyph]:
    """Return glyphs from left to right, each with the rest of its ligature and its vowel signs."""
    glyphs: list[Glyph] = []
    signs: list[Glyph] = []
    ligature = ""
    for glyph in painted:
        if unicodedata.combining(glyph.text):
            signs.append(glyph)
        elif glyph.right - glyph.left <= MAX_ZERO_WIDTH_PT and glyph.text.isalpha():
            if glyphs and not ligature and _awaits(glyphs[-1], glyph):
                glyphs[-1].text += glyph.text
            else:
                ligature = glyph.text + ligature
        else:
            glyphs.append(msgspec.structs.replace(glyph, text=glyph.text + ligature))
            ligature = ""
    if not glyphs:
        return list(painted)
    glyphs[-1].text += ligature
    glyphs.sort(key=lambda glyph: glyph.left + glyph.right)
    lefts = [glyph.left for glyph in glyphs]
    for sign in signs:
        middle = (sign.left + sign.right) / 2 + MAX_ZERO_WIDTH_PT
        glyphs[max(0, bisect_right(lefts, middle) - 1)].text += sign.text
    return glyphs


def _awaits(glyph: Glyph, rest: Glyph) -> bool:
    """Tell whether a letter of no width belongs to the glyph before it, and not to the next."""
    is_wide_lam = glyph.text == "ل" and glyph.right - glyph.left > MAX_LAM_EM * glyph.size > 0
    edges = (glyph.right, glyph.left) if is_wide_lam else (glyph.right,)
    return any(abs(edge - rest.left) <= MAX_ZERO_WIDTH_PT for edge in edges)


def _classes(glyphs: Sequence[Glyph]) -> str:
    classes = [_CLASSES.get(unicodedata.bidirectional(g.text[0]), "N") for g in glyphs]
    for at, (glyph, following) in enumerate(pairwise(glyphs)):
        if glyph.text in "%٪" and following.text.isdigit():  # Arabic shows it left of its number.
            classes[at] = "N"
    return "".join(classes)


def _reverse_runs(glyphs: list[Glyph], pattern: re.Pattern[str]) -> None:
    for run in pattern.finditer(_classes(glyphs)):
        glyphs[run.start() : run.end()] = glyphs[run.start() : run.end()][::-1]


def _face_brackets(glyphs: list[Glyph]) -> None:
    """Turn brackets towards their words. Some files name the shape, and others the meaning."""
    texts = [" ", *(glyph.text for glyph in glyphs), " "]
    for glyph, before, after in zip(glyphs, texts, texts[2:], strict=False):
        if glyph.text in _CLOSERS and before == " " and after[0].isalnum():
            glyph.text = _OPENERS[_CLOSERS.index(glyph.text)]
        elif glyph.text in _OPENERS and before != " " and not after[0].isalnum():
            glyph.text = _CLOSERS[_OPENERS.index(glyph.text)]
