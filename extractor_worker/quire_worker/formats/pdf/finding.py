"""Where a phrase stands on a page, whatever its case, accents, spacing and line breaks."""

import re
import unicodedata
from itertools import groupby

import pymupdf

from quire_model.comparison import cuts_a_figure
from quire_model.geometry import Box, enclose
from quire_model.text import fold

# Hyphens go because a line may end with one, and quotes because few people can type the curly ones.
_IGNORED = re.compile(r"[\s\u2010-\u2015\u2212'\"‘’“”-]")
_INSIDE_A_WORD = re.compile("(?<=[A-Za-zÀ-ԯ])[A-Za-zÀ-ԯ]")  # Of the scripts that have spaces.


def find_phrase(page: pymupdf.Page, phrase: str) -> list[list[Box]]:
    """Return each match as one box for every line that it touches.

    One inside a longer word or figure counts only if there is no other.
    """
    needle = _folded(phrase)
    if not needle:
        return []
    printed: list[str] = []
    letters: list[str] = []
    offsets: list[int] = []  # Of each letter's character in `printed`.
    places: list[tuple[int, Box]] = []
    blocks = page.get_text("rawdict", flags=pymupdf.TEXTFLAGS_TEXT)["blocks"]
    for line_number, line in enumerate(line for block in blocks for line in block["lines"]):
        for char in (char for span in line["spans"] for char in span["chars"]):
            for letter in _folded(char["c"]):
                letters.append(letter)
                offsets.append(len(printed))
                places.append((line_number, Box(*char["bbox"])))
            printed.append(char["c"][:1] or " ")
        printed.append("\n")
    spans = [it.span() for it in re.finditer(re.escape(needle), "".join(letters))]
    text = "".join(printed)
    whole = [it for it in spans if _is_whole(text, offsets[it[0]], offsets[it[1] - 1] + 1)]
    return [_by_line(places[start:end], page) for start, end in whole or spans]


def _is_whole(text: str, start: int, end: int) -> bool:
    cuts_a_word = any(_INSIDE_A_WORD.match(text, at) for at in (start, end))
    return not (cuts_a_word or cuts_a_figure(text, start, end))


def _folded(text: str) -> str:
    """Decomposed, since the page is folded one character at a time."""
    return _IGNORED.sub("", unicodedata.normalize("NFD", fold(text)))


def _by_line(places: list[tuple[int, Box]], page: pymupdf.Page) -> list[Box]:
    lines = groupby(places, key=lambda place: place[0])
    boxes = (enclose(box for _, box in line) for _, line in lines)
    return [
        Box(*pymupdf.Rect(b.left, b.top, b.right, b.bottom) * page.rotation_matrix) for b in boxes
    ]
