"""Recognises displayed mathematics."""

import re

from quire_worker.pdf.layout.rows import Row
from quire_worker.pdf.layout.scripts import is_math_font

MIN_DISPLAY_INDENT_EM = 1.8
MAX_WORD_SHARE = 0.35  # Of a formula's characters, in ordinary words such as "where".

_OPERATOR = re.compile("[=<>≤≥≈≠≡∑∏∫√∂∇±×→∈⊂∞]")
_WORD = re.compile(r"[A-Za-z]{4,}")
_EQUATION_NUMBER = re.compile(r"\((?:[A-Z]\.?)?\d+(?:\.\d+)*[a-z]?\)$")


def is_display_formula(row: Row, left: float, continuing: bool) -> bool:
    """Tell whether a row, in a column that starts at `left`, is mathematics on its own line."""
    text = row.text
    numbered = text.endswith(")") and row.widest_gap > row.size and _EQUATION_NUMBER.search(text)
    if not (numbered or continuing or row.left - left > MIN_DISPLAY_INDENT_EM * row.size):
        return False
    in_math_font = any(
        is_math_font(span.font) and span.text.strip(" •·\uf0b7") for span in row.spans
    )
    if not (in_math_font or continuing or (numbered and _OPERATOR.search(text))):
        return False
    if sum(map(len, _WORD.findall(text))) > MAX_WORD_SHARE * len(text):
        return False
    if continuing:
        return row.left - left > row.size and (in_math_font or len(text) < 12)
    return bool(numbered or _OPERATOR.search(text) or len(text) < 12)
