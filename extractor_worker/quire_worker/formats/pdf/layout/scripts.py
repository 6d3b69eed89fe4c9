"""What layout needs to know about writing systems."""

import re
from functools import lru_cache

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LATIN = re.compile("[A-Za-z]")
_MATH_FONT = re.compile(
    r"math|^cm(mi|sy|ex|bsy)|^ms[ab]m|^eu[fsr]m|^r?[tp]x(mi|sy|ex)|^mt(mi|sy|ex)|^symbol|stix|rsfs",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.!?:;。！？：؟।][\"'”’»)\]」』]*(?<!\d\.)\d{0,3}$|\d\.$")


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and bool(RIGHT_TO_LEFT.search(text))


def is_right_to_left(text: str) -> bool:
    if text.isascii() or not RIGHT_TO_LEFT.search(text):
        return False
    return 2 * len(RIGHT_TO_LEFT.findall(text)) > len(_LATIN.findall(text))


@lru_cache(maxsize=1024)
def is_math_font(font: str) -> bool:
    return bool(_MATH_FONT.search(font))


def ends_sentence(text: str) -> bool:
    """Tell whether the text ends with a stop, before any closing quotes or a note's number."""
    return bool(_SENTENCE_END.search(text[-8:]))
