"""Whether a page has words that only OCR can read."""

import re
from collections.abc import Sequence
from typing import Any

from quire_model.geometry import Box
from quire_worker.formats.pdf.content import Line, Span
from quire_worker.formats.pdf.layout.scripts import RIGHT_TO_LEFT
from quire_worker.formats.pdf.text import MIN_SAMPLE, is_meaningless, reads_as_words

MAX_STAMP_CHARACTERS = 100  # A scan may carry this much real text: a stamp or a page number.
MIN_STAMPED_SCAN_COVERAGE = 0.7
MIN_BARE_SCAN_COVERAGE = 0.1  # With no text at all: enough for a receipt on an A4 page.
MIN_INSET_SHARE = 0.03
MAX_LINES_ON_INSET = 2
MIN_OUTLINE_SEGMENTS = 1500  # About a hundred letters drawn as shapes.
MIN_LETTER_SEGMENTS = 7  # More than the marker of a scatter plot has.
MAX_LETTER_HEIGHT_PT = 40.0
# A font of symbols also has no Unicode, but its runs are short and repeat a few glyphs.
MIN_RUN_LENGTH = 6
MIN_DISTINCT_GLYPHS = 9

_SUSPECT = re.compile("[\ue000-\uf8ff\ufffd]")


def looks_scanned(character_count: int, images: Sequence[Box], page: Box) -> bool:
    if character_count > MAX_STAMP_CHARACTERS or not images:
        return False
    covered = sum(image.intersection(page).area for image in images)
    needed = MIN_STAMPED_SCAN_COVERAGE if character_count else MIN_BARE_SCAN_COVERAGE
    return covered >= needed * page.area


def is_inset_picture(image: Box, page: Box, texts: Sequence[Box]) -> bool:
    """Tell a pasted scan or table from a logo, and from a backdrop to the page's own text."""
    if image.intersection(page).area < MIN_INSET_SHARE * page.area:
        return False
    return sum(map(image.holds_center_of, texts)) <= MAX_LINES_ON_INSET


def looks_outlined(drawings: Sequence[Any]) -> bool:
    """Say whether a page with no text has many small filled shapes, as letters turned to curves."""
    segments = sum(
        len(path["items"])
        for path in drawings
        if "f" in path["type"]
        and len(path["items"]) >= MIN_LETTER_SEGMENTS
        and path["rect"][3] - path["rect"][1] <= MAX_LETTER_HEIGHT_PT
    )
    return segments >= MIN_OUTLINE_SEGMENTS


def unreadable_lines(lines: Sequence[Line]) -> list[Line]:
    """Return the lines that are set mostly in a font whose glyphs have no usable Unicode."""
    suspects = {
        span.font
        for line in lines
        for span in line.spans
        if span.unmapped or (not span.text.isascii() and _SUSPECT.search(span.text))
    }
    if not suspects:
        return []
    by_font: dict[str, list[Span]] = {font: [] for font in suspects}
    for span in (span for line in lines for span in line.spans if span.font in suspects):
        by_font[span.font].append(span)
    fonts = {font for font, spans in by_font.items() if _is_unusable(spans)}
    return [
        line
        for line in lines
        if 2 * sum(len(span.text) for span in line.spans if span.font in fonts) > len(line.text)
    ]


def _is_unusable(spans: Sequence[Span]) -> bool:
    text = "".join(span.text for span in spans)
    glyphs = text.replace(" ", "")
    if len(glyphs) < max(MIN_SAMPLE, MIN_RUN_LENGTH * len(spans) / 2):
        return False
    if len(set(glyphs)) < MIN_DISTINCT_GLYPHS and "\ufffd" not in glyphs:
        return False
    # A right-to-left line is one span, marked for any one glyph that has no Unicode.
    unmapped = sum(len(RIGHT_TO_LEFT.sub("", span.text)) for span in spans if span.unmapped)
    return is_meaningless(text) or (2 * unmapped > len(text) and not reads_as_words(text))
