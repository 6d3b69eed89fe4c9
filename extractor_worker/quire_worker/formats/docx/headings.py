"""Which paragraphs are headings: those that a style makes so or, failing any, short bold lines."""

import re
from collections.abc import Sequence

from quire_worker.formats.docx.styles import ParagraphLook, Styles
from quire_worker.formats.docx.walker import Piece
from quire_worker.ooxml.package import Package
from quire_worker.ooxml.xml import integer

MAX_WORDS = 12
MAX_CHARS = 100
MIN_LARGE_HALF_POINTS = 28
_STYLE_IN_USE = re.compile(rb"""pStyle\s+\w+:val=["']([^"']*)""")
_OUTLINE_LEVEL = re.compile(rb"""outlineLvl\s+\w+:val=["'][0-8]""")
_NO_TITLE = re.compile(r"[,;!]$|\D\.$|: *\S*\d|\n|\t.*\t|^\W*$|^[\W\d]+$")
_NUMBER = re.compile(r"\d+((?:\.\d+)+)")


def has_styled_headings(package: Package, styles: Styles) -> bool:
    body = package.read(package.main_part)
    looks = (styles.paragraph_style(it.decode()) for it in set(_STYLE_IN_USE.findall(body)))
    return any(it.heading_level and not it.is_title for it in looks) or bool(
        _OUTLINE_LEVEL.search(body)
    )


def level_by_look(pieces: Sequence[Piece], look: ParagraphLook, marker: str) -> int:
    """Return 0 unless a paragraph is a few bold words. `marker` is its automatic number."""
    shown = [it for it in pieces if it.is_current and it.kind == "text" and not it.text.isspace()]
    if not shown or look.role != "text" or not all(it.look.get("b", look.is_bold) for it in shown):
        return 0
    text = "".join(it.text for it in pieces if it.is_current and it.kind == "text").strip()
    if (
        marker == "•"
        or len(text) > MAX_CHARS
        or len(text.split()) > MAX_WORDS
        or _NO_TITLE.search(text)
    ):
        return 0
    if number := _NUMBER.match(marker or text):
        return 2 + number[1].count(".")
    is_large = integer(shown[0].look.get("sz"), 0) >= MIN_LARGE_HALF_POINTS
    return 1 if is_large or text.isupper() else 2 + (look.list_level or 0) * bool(marker)
