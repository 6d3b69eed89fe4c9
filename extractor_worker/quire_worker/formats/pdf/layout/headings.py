"""Decides which paragraphs are headings, from bookmarks, tags and typography, in that order."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from quire_model.profile import MAX_TEXT_LENGTH, Bookmark, Style
from quire_model.sections import division_of
from quire_model.text import letters
from quire_worker.formats.pdf.layout.heading_weights import THRESHOLD, WEIGHTS
from quire_worker.formats.pdf.layout.markers import (
    read_marker,
    section_depth,
    without_section_number,
)
from quire_worker.formats.pdf.layout.paragraphs import Paragraph, is_contents_entry
from quire_worker.formats.pdf.layout.rows import Row
from quire_worker.formats.pdf.layout.scripts import is_math_font

MAX_ROWS = 4
MAX_LENGTH = 220
MIN_PROSE_LENGTH = 80
CERTAINTY = 1.5  # Points from the threshold, either way.

# The least ratio to the body's size for each cue.
_SIZES = (
    (1.35, "huge"),
    (1.13, "large"),
    (1.04, "larger"),
    (0.91, ""),
    (0.8, "smaller"),
    (0.0, "tiny"),
)
_ENDINGS = {
    ".": "full_stop",
    "。": "full_stop",
    ",": "comma_at_end",
    ";": "comma_at_end",
    ":": "colon_at_end",
}

Cues = dict[str, float]  # How often each of `WEIGHTS` applies.

_LETTERS = re.compile(r"[^\W\d_]{2}|[\u3400-\u9fff]")
# An address, a page number or a date.
_PARTICULARS = re.compile(
    r"@\w|https?:|www\.|\b[Pp]age \d|^(?:\d{1,2}\.? \w{3,9}\.?|\w{3,9}\.? \d{1,2}),? \d{4}$"
)
_LABEL_AND_VALUE = re.compile(r"^[^:]{2,24}: +\S*\d|^\d+: [a-z]")
_HEADING_TAG = re.compile(r"H[1-6]?|Title")


def body_style(rows: Iterable[Row]) -> Style | None:
    """Return the style of most of the running text. Long rows count for more than labels."""
    sizes: defaultdict[int, int] = defaultdict(int)
    faces: defaultdict[tuple[int, str, bool, int], int] = defaultdict(int)
    examples: dict[tuple[int, str, bool, int], Row] = {}
    for row in rows:
        length = len(row.text)
        weight = length * (1 if length < 30 else 3) // (4 if row.monospace else 1)
        face = (round(row.size * 2), row.font, row.bold, row.color)
        sizes[face[0]] += weight
        faces[face] += weight
        examples[face] = row
    if not sizes:
        return None
    # Notes and references can outweigh the text that they belong to.
    commonest, most = max(sizes.items(), key=lambda item: item[1])
    size = max(s for s, weight in sizes.items() if weight >= 0.4 * most and s <= 1.35 * commonest)
    return examples[max((face for face in faces if face[0] == size), key=faces.__getitem__)].style


def title_key(text: str) -> str:
    """Return what a heading and its bookmark have in common."""
    return letters(text)[:MAX_TEXT_LENGTH]


def mark_headings(
    paragraphs: Sequence[Paragraph], body: Style, bookmarks: Sequence[Bookmark] = ()
) -> None:
    """Give headings their role, with a level where a bookmark or a tag states one."""
    evidence = {index: _points(cues) for index, cues in candidates(paragraphs, body).items()}
    bookmarked = _match_bookmarks(paragraphs, evidence, bookmarks)
    for index, points in evidence.items():
        paragraph = paragraphs[index]
        tag = _heading_tag(paragraph)
        if index in bookmarked:
            paragraph.role, paragraph.heading_level = "heading", bookmarked[index]
        elif tag and points > 0:
            paragraph.role = "heading"
            paragraph.heading_level = int(tag[1]) if len(tag) == 2 else None
        else:
            paragraph.role = "heading" if points >= THRESHOLD else "text"
            paragraph.confidence = round(min(1.0, 0.5 + abs(points - THRESHOLD) / CERTAINTY / 2), 2)


def candidates(paragraphs: Sequence[Paragraph], body: Style) -> dict[int, Cues]:
    indexes = (index for index, paragraph in enumerate(paragraphs) if _may_head(paragraph, body))
    return {index: _cues(paragraphs, index, body) for index in indexes}


def _points(cues: Cues) -> float:
    """A paragraph without any cue is just above 0, so that a bookmark or a tag can choose it."""
    return 0.01 + sum([WEIGHTS[name] * amount for name, amount in cues.items() if amount and name])


def _may_head(paragraph: Paragraph, body: Style) -> bool:
    first = paragraph.rows[0]
    plain = first.font == body.font and first.size <= body.size + 0.25 and not first.bold
    if plain and not first.tag and paragraph.text[-1:] in ".,;" and not first.text.isupper():
        return False
    return (
        len(paragraph.rows) <= MAX_ROWS
        and len(paragraph.text) <= MAX_LENGTH
        and paragraph.role == "text"
        and bool(_LETTERS.search(paragraph.text))
        and not is_contents_entry(paragraph.rows[-1])
    )


def _heading_tag(paragraph: Paragraph) -> str | None:
    tag = paragraph.rows[0].tag
    return next(filter(_HEADING_TAG.fullmatch, tag.path), None) if tag else None


def _match_bookmarks(
    paragraphs: Sequence[Paragraph], evidence: dict[int, float], bookmarks: Sequence[Bookmark]
) -> dict[int, int]:
    """Return the level of each paragraph that is the likeliest target of a bookmark."""
    if not bookmarks:
        return {}
    by_key: dict[str, list[int]] = {}
    for index in sorted(evidence, key=evidence.__getitem__):
        text = paragraphs[index].text
        if evidence[index] > 0:
            for key in {title_key(text), title_key(without_section_number(text))}:
                by_key.setdefault(key, []).append(index)
    return {by_key[mark.key].pop(): mark.level for mark in bookmarks if by_key.get(mark.key)}


def _cues(paragraphs: Sequence[Paragraph], index: int, body: Style) -> Cues:
    paragraph = paragraphs[index]
    cues = _contrast(paragraph, body)
    contrast = round(_points(cues), 1)
    alone = -0.5 < contrast < 1.5 and _stands_alone(paragraph, paragraphs[index + 1 : index + 3])
    if contrast <= 0 and not alone:
        return cues
    placement = _placement(paragraph, body)
    if alone:
        cues["alone" if contrast > 0 else "plain_and_alone"] = 1
        cues["title_case_alone"] = contrast <= 0 and _in_title_case(paragraph.text)
        if not paragraph.marginal and _points(placement) < WEIGHTS["set_off"]:
            placement = {"set_off": 1}
    return cues | placement | _wording(paragraph) | _company(paragraphs, index, body)


def _stands_alone(paragraph: Paragraph, following: Sequence[Paragraph]) -> bool:
    """Tell whether modest type is set as a heading: a few words, set off, that lead prose."""
    text, em = paragraph.text, paragraph.size
    above, below = paragraph.space_above, paragraph.space_below
    if len(paragraph.rows) > 1 or below is None or not (text[-1].isalnum() or text[-1] in "?)"):
        return False
    if text.count(" ") >= (9 if section_depth(text) is None else 14):
        return False
    own_font = paragraph.rows[0].font != following[0].rows[0].font
    spaced = (above is None or above > 0.6 * em) and below > 0.45 * em
    leads_prose = len(following[0].text) > MIN_PROSE_LENGTH
    return leads_prose and (spaced or own_font) and following[0].role == "text"


def _in_title_case(text: str) -> bool:
    words = [word for word in text.split() if len(word) > 4 and word[0].isalpha()]
    return len(words) > 1 and all(word[0].isupper() for word in words)


def _contrast(paragraph: Paragraph, body: Style) -> Cues:
    """Return how the type stands out from the body text."""
    style = paragraph.rows[0].style
    spans = [span for row in paragraph.rows for span in row.spans if span.text.strip()]
    ratio = paragraph.size / max(body.size, 1.0)
    if spans[0].is_recognised:
        ratio = 1 + (ratio - 1) * 0.5  # Sizes that come from OCR are estimates.
    is_bold = all(row.bold for row in paragraph.rows) and not body.bold
    other_face = (style.italic and not body.italic) or all(s.font != body.font for s in spans)
    capitals = style.capitals and paragraph.text.isupper()
    in_math = sum(len(span.text) for span in spans if is_math_font(span.font))
    in_code = sum(len(s.text) for s in spans if s.monospace and not (s.bold or body.monospace))
    return {
        next(name for least, name in _SIZES if ratio >= least): 1,
        "bold": is_bold,
        "other_face": other_face and not is_bold,
        "capitals": capitals,
        "small_capitals": capitals and any(span.size < 0.9 * style.size for span in spans),
        "coloured": all(span.color != body.color and not span.url for span in spans),
        "underlined": all(span.underlined and not span.url for span in spans),
        "symbols": in_math + in_code * (ratio < 1.04) > 0.4 * len(paragraph.text),
    }


def _wording(paragraph: Paragraph) -> Cues:
    """Return how the words read as a title, or as a sentence, an address or a figure."""
    text = paragraph.text
    depth, marker = section_depth(text), read_marker(text)
    title = text[marker.length :] if marker else without_section_number(text)
    words, is_division = text.count(" ") + 1, division_of(text) is not None
    ends_title = text[-1] == "." and (is_division or _in_title_case(title))
    return {
        "subsection_number" if depth and depth > 1 else "number": depth is not None,
        "division": is_division,
        "stop_after_title" if ends_title else _ENDINGS.get(text[-1], ""): 1,
        "lower_case_start": title[0].islower(),
        "many_commas": title.count(",") > 2,
        "long": words > 14,
        "very_long": words > 24,
        "many_lines": len(paragraph.rows) > 2,
        "particulars": bool(_PARTICULARS.search(text)),
        "label_and_value": bool(_LABEL_AND_VALUE.match(text)),
        "quoted_or_equation": title[0] in '(“"' or "=" in text,
        "mostly_digits": sum(map(str.isdigit, title)) > sum(map(str.isalpha, title)),
        "bullet": bool(marker and not marker.ordered),
    }


def _placement(paragraph: Paragraph, body: Style) -> Cues:
    above, below, em = paragraph.space_above, paragraph.space_below, body.size
    if above is None or above > max(0.7 * em, 1.15 * (below or 0.0)):
        space = "more_space_above"
    else:
        space = "set_off" if above > 0.6 * em else "crowded" if above < 0.35 * em else ""
    has_gap = any(row.widest_gap > 5 * row.size for row in paragraph.rows)
    return {
        space: 1,
        "centred": _is_centred(paragraph),
        "wide_gap": has_gap and (paragraph.text[-1].isdigit() or not division_of(paragraph.text)),
        "marginal": paragraph.marginal,
    }


def _is_centred(paragraph: Paragraph) -> bool:
    left = paragraph.box.left - paragraph.column_left
    right = paragraph.column_right - paragraph.box.right
    return left > 2 * paragraph.size and abs(left - right) < max(paragraph.size, 0.15 * left)


def _company(paragraphs: Sequence[Paragraph], index: int, body: Style) -> Cues:
    """A heading leads text that is plainer than itself. Names under a title do not."""
    paragraph = paragraphs[index]
    if paragraph.leads_inset:
        return {}
    following = [other for other in paragraphs[index + 1 : index + 3] if not other.marginal]
    if not following:
        return {"last": index > 0}
    before, after = paragraphs[index - 1] if index else None, following[0]
    if before and is_contents_entry(before.rows[-1]) and is_contents_entry(after.rows[-1]):
        return {"in_contents": 1}
    if "@" in after.text and len(after.text) < MAX_LENGTH and not paragraph.rows[0].bold:
        return {"over_an_address": 1}
    depth = section_depth(paragraph.text)
    # A run of lines that look alike is a list, or the contents.
    alike = sum(_look_alike(*pair) for pair in pairwise([before, paragraph, *following]))
    if len(after.text) > MIN_PROSE_LENGTH and after.size <= 1.04 * max(paragraph.size, body.size):
        return {"like_its_prose": alike > 1 and _look_alike(paragraph, after)}
    run = "in_a_run" if alike > 1 and _look_alike(paragraph, after) else "has_a_twin"
    cues: Cues = {run: (alike > 0) * (1 if depth is None else 2)}
    if not paragraph.rows[0].bold and depth is None:
        if before and before.size >= paragraph.size > body.size and len(before.text) < MAX_LENGTH:
            cues["under_a_title"] = 1 + _is_centred(paragraph)
        if after.size >= 1.25 * paragraph.size and len(after.text) < MAX_LENGTH:
            cues["kicker"] = not division_of(paragraph.text)
    return cues


def _look_alike(above: Paragraph | None, below: Paragraph | None) -> bool:
    if above is None or below is None or below.space_above is None:
        return False
    return (
        max(len(above.text), len(below.text)) <= MAX_LENGTH
        and above.rows[0].style == below.rows[0].style
        and section_depth(above.text) == section_depth(below.text)
    )
