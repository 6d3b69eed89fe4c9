"""The bullets and numbers that open list items, sections and captions."""

import re
import unicodedata

import msgspec

from quire_model.numerals import roman_value
from quire_model.text import FIGURE_WORDS, TABLE_WORDS

PAGE_NUMBER = r"(?:\d{1,4}|[ivxl]{1,6})"  # As a table of contents gives it.
# Symbol fonts put their bullets in the private use area.
_BULLETS = "•◦▪▫■□●○◆◇♦❖‣⁃∙·►▶▸➢➤➔❑❒★・\ue000-\uf8ff"
_TICKS = "✓✔✕✖✗✘☐☑☒"  # They say something, so they stay in the item's text.
_DASHES = r"\-–—−*+∗"
_ORDINAL = r"\d{1,3}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5}"
_MARKER = re.compile(
    rf"(?P<bullet>[{_BULLETS}])\s*"
    rf"|(?P<tick>[{_TICKS}])\s*"
    rf"|(?P<dash>[{_DASHES}])\s+"
    rf"|(?P<ordered>(?:{_ORDINAL})[.)]|\((?:{_ORDINAL})\)|\[\d{{1,3}}\])\s+"
    r"|(?P<enclosed>[①-⑳]|（\d{1,2}）)\s*"
)
_BARE_MARKER = re.compile(
    rf"[{_BULLETS}{_TICKS}{_DASHES}o§]|(?:{_ORDINAL})[.)]|\((?:{_ORDINAL})\)|\[\w{{1,8}}\]"
    r"|(?:\d{1,2}|[A-Z])(?:\.\d{1,2}){1,5}\.?"
)
_SECTION_NUMBER = re.compile(
    r"(?:(?P<decimal>\d{1,2}(?:\.\d{1,2}){0,5}|[A-Z](?:\.\d{1,2}){1,5})\.?"
    r"|(?P<roman>[IVX]{1,5})\.|(?P<letter>[A-Z])\.)\s+(?=\S)"
)
# The further words may as well name a table's rows, so only a paragraph is a caption by them.
_CAPTION = re.compile(
    rf"(?:(?P<table>{TABLE_WORDS}|tab)|{FIGURE_WORDS}"
    r"|abb|рис|diagram|graph|plate|photo|map|scheme|illustration|listing|algorithm)"
    r"(?:\.?\s*(?:(?-i:[A-Z]{0,3})[-.–]?\d+(?:[-.–]\s?\d+)*[a-z]?|(?-i:[IVX]+)\b)|(?=:))(?P<rest>.{0,4})",
    re.IGNORECASE,
)


class Marker(msgspec.Struct, frozen=True, gc=False):
    text: str
    length: int  # With the space after it.
    ordered: bool
    certain: bool  # A dash or a number may also just happen to start a line.


def read_marker(text: str) -> Marker | None:
    match = _MARKER.match(text)
    if not match or match.end() == len(text):
        return None
    kind = match.lastgroup
    if kind == "tick":
        return Marker("•", 0, False, True)
    ordered, certain = kind in ("ordered", "enclosed"), kind in ("bullet", "enclosed")
    return Marker(match[0].rstrip(), match.end(), ordered, certain)


def is_bare_marker(text: str) -> bool:
    return bool(_BARE_MARKER.fullmatch(text))


def marker_number(marker: str, previous: int | None = None) -> int:
    """Return what an ordered marker counts. "i" is a letter only where it follows "h"."""
    core = unicodedata.normalize("NFKC", marker).strip("()[].").lower()
    if core.isdigit():
        return int(core)
    in_alphabet = ord(core[0]) - ord("a") + 1
    if len(core) == 1 and (core not in "ivx" or previous == in_alphabet - 1):
        return in_alphabet
    return roman_value(core)


def section_depth(text: str) -> int | None:
    """Return 2 for "3.1 Scope", 0 for a Roman numeral or a letter, and None for no number."""
    match = _SECTION_NUMBER.match(text)
    if not match:
        return None
    return match["decimal"].count(".") + 1 if match["decimal"] else 0


def without_section_number(text: str) -> str:
    match = _SECTION_NUMBER.match(text)
    return text[match.end() :] if match else text


def caption_subject(text: str) -> str | None:
    """Return "table" or "figure" if the text opens as a caption, not as in "Table 2 shows"."""
    match = _CAPTION.match(text)
    if not match or text[0].islower():
        return None
    rest = match["rest"].lstrip()
    if rest[:1].islower() or rest[:1] in (",", ")"):
        return None
    return "table" if match["table"] else "figure"
