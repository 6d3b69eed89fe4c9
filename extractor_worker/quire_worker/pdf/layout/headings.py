"""Decides which paragraphs are headings, from bookmarks, tags and typography, in that order."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from quire_model.profile import MAX_TEXT_LENGTH, Bookmark, Style
from quire_worker.pdf.layout.markers import read_marker, section_depth, without_section_number
from quire_worker.pdf.layout.paragraphs import Paragraph, is_contents_entry
from quire_worker.pdf.layout.rows import Row
from quire_worker.pdf.layout.scripts import is_math_font

MAX_ROWS = 4
MAX_LENGTH = 220
# Evidence is counted in points. Bold type alone is worth 2, and so is not quite enough.
THRESHOLD = 2.25
CERTAINTY = 1.5  # Points from the threshold, either way.

_SIZE_POINTS = ((1.35, 3.0), (1.13, 2.1), (1.04, 0.9), (0.94, 0.0), (0.8, -0.5), (0.0, -2.0))
_ENDING_COSTS = {".": 1.3, "。": 1.3, ",": 2.5, ";": 2.5, ":": 0.25}
_LETTERS = re.compile(r"[^\W\d_]{2}|[\u3400-\u9fff]")
_NOT_KEY = re.compile(r"[\W_]+")
_ADDRESS = re.compile(r"@\w|https?:|www\.")
_DATE = re.compile(r"(?:\d{1,2}\.? \w{3,9}\.?|\w{3,9}\.? \d{1,2}),? \d{4}")
_LABEL_AND_VALUE = re.compile(r"^[^:]{2,24}: +\S*\d")
_HEADING_TAG = re.compile(r"H[1-6]?|Title")
_DIVISION = re.compile(
    r"(?:chapter|part|appendix|annex|section|article)\s+\w{1,5}\b", re.IGNORECASE
)


def body_style(rows: Iterable[Row]) -> Style | None:
    """Return the style of most of the running text. Long rows count for more than labels."""
    sizes: Counter[int] = Counter()
    faces: Counter[tuple[int, str, bool, int]] = Counter()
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
    commonest, most = sizes.most_common(1)[0]
    size = max(s for s, weight in sizes.items() if weight >= 0.4 * most and s <= 1.35 * commonest)
    return examples[max((face for face in faces if face[0] == size), key=faces.__getitem__)].style


def title_key(text: str) -> str:
    """Return what a heading and its bookmark have in common."""
    return _NOT_KEY.sub("", text.casefold())[:MAX_TEXT_LENGTH]


def mark_headings(
    paragraphs: Sequence[Paragraph], body: Style, bookmarks: Sequence[Bookmark] = ()
) -> None:
    """Give headings their role, with a level where a bookmark or a tag states one."""
    candidates = [index for index, paragraph in enumerate(paragraphs) if _may_head(paragraph)]
    evidence = {index: _evidence(paragraphs, index, body) for index in candidates}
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


def _may_head(paragraph: Paragraph) -> bool:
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


def _evidence(paragraphs: Sequence[Paragraph], index: int, body: Style) -> float:
    paragraph = paragraphs[index]
    contrast = _contrast(paragraph, body)
    if contrast == 0 and _stands_alone(paragraphs, index):
        contrast = 1.0
    if contrast <= 0:
        return contrast + 0.01
    return (
        contrast
        + _wording(paragraph)
        + _placement(paragraph, body)
        + _company(paragraphs, index, body)
    )


def _stands_alone(paragraphs: Sequence[Paragraph], index: int) -> bool:
    """Tell whether plain type is set as a heading: a few words, with space, before prose."""
    paragraph, em = paragraphs[index], paragraphs[index].size
    text = paragraph.text
    return (
        len(paragraph.rows) == 1
        and text.count(" ") < 9
        and (text[-1].isalpha() or text[-1] in "?)")
        and (paragraph.space_above is None or paragraph.space_above > 0.6 * em)
        and (paragraph.space_below or 0.0) > 0.45 * em
        and len(paragraphs[index + 1].text) > 80
    )


def _contrast(paragraph: Paragraph, body: Style) -> float:
    """Return how much the type stands out from the body text."""
    style = paragraph.rows[0].style
    spans = [span for row in paragraph.rows for span in row.spans]
    ratio = style.size / max(body.size, 1.0)
    if spans[0].ocr_confidence is not None or spans[0].alpha == 0:
        ratio = 1 + (ratio - 1) * 0.5  # Sizes that come from OCR are estimates.
    points = next(points for least, points in _SIZE_POINTS if ratio >= least)
    if all(row.bold for row in paragraph.rows) and not body.bold:
        points += 2.0
    elif (style.italic and not body.italic) or (
        style.font != body.font and all(span.font != body.font for span in spans)
    ):
        points += 0.8
    if style.capitals and paragraph.text.isupper():
        points += 1.1 + 0.5 * any(span.size < 0.9 * style.size for span in spans)
    points += 0.9 * all(span.color != body.color and not span.url for span in spans)
    points += 1.0 * all(span.underlined and not span.url for span in spans)
    in_math = sum(len(span.text) for span in spans if is_math_font(span.font))
    return points - 2.0 * (in_math > 0.4 * len(paragraph.text))


def _wording(paragraph: Paragraph) -> float:
    text = paragraph.text
    depth = section_depth(text)
    title = without_section_number(text)
    words = text.count(" ") + 1
    points = 0.0 if depth is None else 1.4 if depth > 1 else 0.9
    points += 0.9 * bool(_DIVISION.match(text))
    points -= _ENDING_COSTS.get(text[-1], 0.0)
    points -= 1.5 * title[0].islower()
    points -= 0.7 * (words > 14) + 1.0 * (words > 24) + 0.4 * (len(paragraph.rows) > 2)
    points -= 2.0 * bool(_ADDRESS.search(text) or _DATE.fullmatch(text)) + 1.0 * bool(
        _LABEL_AND_VALUE.match(text)
    )
    points -= 1.5 * (text[0] in '(“"' or "=" in text) + 1.0 * (title.count(",") > 2)
    points -= 1.5 * (sum(map(str.isdigit, title)) > sum(map(str.isalpha, title)))
    marker = read_marker(text)
    return points - 2.0 * bool(marker and not marker.ordered)


def _placement(paragraph: Paragraph, body: Style) -> float:
    above, below, em = paragraph.space_above, paragraph.space_below, body.size
    points = 0.4 * _is_centred(paragraph)
    if above is None or above > max(0.7 * em, 1.15 * (below or 0.0)):
        points += 0.6
    elif above > 0.6 * em:
        points += 0.55
    elif above < 0.35 * em:
        points -= 0.6
    points -= 2.5 * any(row.widest_gap > 5 * row.size for row in paragraph.rows)
    return points - 2.0 * (paragraph.marginal and paragraph.size < 1.3 * em)


def _clings_to_next(paragraph: Paragraph) -> bool:
    above, below = paragraph.space_above, paragraph.space_below
    return (
        paragraph.text[-1] not in ".:"
        and below is not None
        and above is not None
        and above > max(0.7 * paragraph.size, 1.5 * below)
    )


def _is_centred(paragraph: Paragraph) -> bool:
    left = paragraph.box.left - paragraph.column_left
    right = paragraph.column_right - paragraph.box.right
    return left > 2 * paragraph.size and abs(left - right) < max(paragraph.size, 0.15 * left)


def _company(paragraphs: Sequence[Paragraph], index: int, body: Style) -> float:
    """A heading leads text that is plainer than itself. Names under a title do not."""
    paragraph = paragraphs[index]
    style = paragraph.rows[0].style
    following = [other for other in paragraphs[index + 1 : index + 3] if not other.marginal]
    if not following:
        return -1.0 if index else 0.0
    before = paragraphs[index - 1] if index else None
    depth = section_depth(paragraph.text)
    # A run of lines that look alike is a list, or the contents.
    points = (-0.7 if depth is None else -1.5) * sum(
        other.rows[0].style == style
        and section_depth(other.text) == depth
        and (depth is None or other.space_below is None or other.space_below < other.size)
        for other in (before, following[0])
        if other and other.role in ("text", "heading")
    )
    leads_prose = len(following[0].text) > 100 and following[0].size <= 1.04 * max(
        paragraph.size, body.size
    )
    if leads_prose and _clings_to_next(paragraph) and style.font != following[0].rows[0].font:
        return points + 0.9 + 0.5 * (0.88 * body.size < style.size < 0.94 * body.size)
    if leads_prose or style.bold or depth is not None:
        return points
    if before and before.size >= paragraph.size > body.size and len(before.text) < MAX_LENGTH:
        points -= 2.0 if _is_centred(paragraph) else 1.0
    if following[0].size >= 1.25 * paragraph.size and len(following[0].text) < MAX_LENGTH:
        points -= 1.0 * (not _DIVISION.match(paragraph.text))  # A kicker over the real title.
    return points
