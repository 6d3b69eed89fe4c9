"""The page numbers that a PDF declares for itself: "iv", "A-3"."""

from bisect import bisect_right

import msgspec
import pymupdf

from quire_model.numerals import roman_numeral
from quire_worker.document_state import kept_for_document
from quire_worker.formats.pdf.native.objects import (
    as_integer,
    as_name,
    as_string,
    catalog,
    get,
    items,
    object_number,
)
from quire_worker.formats.pdf.text import clean

MAX_LABEL_LENGTH = 64
MAX_SPELLED_NUMBER = 5000  # Past this, letters and Roman numerals grow without bound.


class _Range(msgspec.Struct):
    first_index: int
    style: str
    prefix: str
    first_number: int


def page_label(page: pymupdf.Page) -> str | None:
    ranges = _read_ranges(page.parent)
    position = bisect_right(ranges, page.number, key=lambda labels: labels.first_index)
    if not position:
        return None
    labels = ranges[position - 1]
    number = labels.first_number + page.number - labels.first_index
    return (labels.prefix + spell_number(number, labels.style)).strip()[:MAX_LABEL_LENGTH] or None


def spell_number(number: int, style: str) -> str:
    """Write a number from 1 in a PDF numbering style: D, R, r, A, a, or none for a bare prefix."""
    if not style:
        return ""
    if style not in ("R", "r", "A", "a") or number > MAX_SPELLED_NUMBER:
        return str(number)
    if style in "Aa":
        repeats, letter = divmod(number - 1, 26)
        return chr(ord(style) + letter) * (repeats + 1)
    return roman_numeral(number, upper=style == "R")


@kept_for_document()
def _read_ranges(document: pymupdf.Document) -> list[_Range]:
    ranges = []
    pending = [get(catalog(document), "PageLabels")]
    seen: set[int] = set()
    while pending:
        node = pending.pop()
        if (number := object_number(node)) and number in seen:
            continue
        seen.add(number)
        pending.extend(items(get(node, "Kids")))
        pairs = list(items(get(node, "Nums")))
        ranges += [
            _Range(
                as_integer(index),
                as_name(get(rule, "S")),
                clean(as_string(get(rule, "P"))),
                max(1, as_integer(get(rule, "St"))),
            )
            for index, rule in zip(pairs[0::2], pairs[1::2], strict=False)
        ]
    return sorted(ranges, key=lambda labels: labels.first_index)
