"""Joins and parts paragraphs where a heading or a caption does not follow the rules of prose."""

import re

import msgspec

from quire_model.geometry import Box
from quire_model.profile import Style
from quire_worker.formats.pdf.layout.flow import Column
from quire_worker.formats.pdf.layout.markers import caption_subject, section_depth
from quire_worker.formats.pdf.layout.paragraphs import Paragraph, paragraph_of
from quire_worker.formats.pdf.layout.rows import row_of
from quire_worker.formats.pdf.layout.scripts import ends_sentence

MIN_DISPLAY_RATIO = 1.3  # Over the body text.
MAX_DISPLAY_GAP_EM = 0.7
MAX_CAPTION_LABEL_LENGTH = 16

_CHAPTER_NUMBER = re.compile(r"\d{1,2}\.?|[IVX]{1,5}\.?")
_CHAPTER_WORD = re.compile("chapter|part|appendix", re.IGNORECASE)
_ABSTRACT = re.compile(
    r"(?:abstract|résumé|resumen|resumo|zusammenfassung|摘 ?要) ?[.:：—–]+ ?", re.I
)


def regroup(column: Column, body: Style) -> Column:
    parts: Column = []
    for part in column:
        above = parts[-1] if parts else None
        if not isinstance(part, Paragraph) or part.role != "text" or part.marginal:
            parts.append(part)
        elif isinstance(above, Paragraph) and _belong_together(above, part, body):
            parts[-1] = _joined(above, part)
        else:
            parts += _without_run_in_heading(part)
    return parts


def _belong_together(above: Paragraph, below: Paragraph, body: Style) -> bool:
    gap = below.space_above
    if gap is None or above.role != "text" or len(above.rows) > 3:
        return False
    if len(above.text) <= MAX_CAPTION_LABEL_LENGTH and caption_subject(above.text):
        return gap < 0.8 * below.size and below.size <= 1.25 * above.size
    if _CHAPTER_WORD.fullmatch(above.text) and " " not in below.text:
        return gap < 2.5 * below.size
    if min(above.size, below.size) < MIN_DISPLAY_RATIO * body.size:
        return False
    if _CHAPTER_NUMBER.fullmatch(above.text):
        return gap < 2.5 * below.size
    # Display type is broken by sense, and not where the line is full.
    one, other = above.rows[-1], below.rows[0]
    return (
        (one.font, one.color, round(one.size)) == (other.font, other.color, round(other.size))
        and gap < MAX_DISPLAY_GAP_EM * below.size
        and not ends_sentence(above.text.rstrip(":"))
        and section_depth(below.text) is None
        and other.text[0].isalnum()
    )


def _joined(above: Paragraph, below: Paragraph) -> Paragraph:
    joined = paragraph_of(above.rows + below.rows, above.column_left, above.column_right)
    joined.space_above, joined.space_below = above.space_above, below.space_below
    return joined


def _without_run_in_heading(paragraph: Paragraph) -> list[Paragraph]:
    """Part an abstract from its heading, which papers set on the same line."""
    first = paragraph.rows[0]
    match = _ABSTRACT.match(first.text)
    if not match or match.end() == len(first.text):
        return [paragraph]
    rest, remaining = [], match.end()
    for span in first.spans:
        if remaining < len(span.text):
            rest.append(msgspec.structs.replace(span, text=span.text[remaining:]))
        remaining = max(0, remaining - len(span.text))
    cut = first.left + first.width * match.end() / len(first.text)
    box = Box(first.left, first.top, cut, first.bottom)
    label = msgspec.structs.replace(first.spans[0], text=match[0].rstrip(" .:：—–"), box=box)
    heading = paragraph_of([row_of([label], box)], paragraph.column_left, paragraph.column_right)
    heading.role = "heading"
    rows = [row_of(rest, Box(cut, first.top, first.right, first.bottom)), *paragraph.rows[1:]]
    return [heading, msgspec.structs.replace(paragraph, rows=rows)]
