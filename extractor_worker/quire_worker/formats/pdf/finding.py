"""Where a phrase stands on a page, whatever its case, accents, spacing and line breaks."""

import re
import unicodedata
from itertools import groupby

import pymupdf

from quire_model.geometry import Box, enclose
from quire_model.text import fold

# Hyphens go because a line may end with one, and quotes because few people can type the curly ones.
_IGNORED = re.compile(r"[\s\u2010-\u2015\u2212'\"‘’“”-]")


def find_phrase(page: pymupdf.Page, phrase: str) -> list[list[Box]]:
    """Return each match as one box for every line that it touches."""
    needle = _folded(phrase)
    if not needle:
        return []
    letters: list[str] = []
    places: list[tuple[int, Box]] = []
    blocks = page.get_text("rawdict", flags=pymupdf.TEXTFLAGS_TEXT)["blocks"]
    for line_number, line in enumerate(line for block in blocks for line in block["lines"]):
        for char in (char for span in line["spans"] for char in span["chars"]):
            for letter in _folded(char["c"]):
                letters.append(letter)
                places.append((line_number, Box(*char["bbox"])))
    matches = re.finditer(re.escape(needle), "".join(letters))
    return [_by_line(places[match.start() : match.end()], page) for match in matches]


def _folded(text: str) -> str:
    """Decomposed, since the page is folded one character at a time."""
    return _IGNORED.sub("", unicodedata.normalize("NFD", fold(text)))


def _by_line(places: list[tuple[int, Box]], page: pymupdf.Page) -> list[Box]:
    lines = groupby(places, key=lambda place: place[0])
    boxes = (enclose(box for _, box in line) for _, line in lines)
    return [
        Box(*pymupdf.Rect(b.left, b.top, b.right, b.bottom) * page.rotation_matrix) for b in boxes
    ]
