"""Heading levels that agree across a document, though each page is laid out alone."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence

import msgspec

from quire_model.profile import HeadingStyle, Profile, Style
from quire_model.sections import division_of
from quire_worker.formats.pdf.layout.markers import section_depth, without_section_number
from quire_worker.formats.pdf.layout.paragraphs import Paragraph

MAX_LEVEL = 6
MAX_STYLES = 32
MIN_SLIDE_BODY_SIZE = 17.0


def prominence(style: Style) -> tuple[float, bool, bool, bool, bool]:
    return style.size, style.bold, style.is_item, style.capitals, not style.italic


def learn_levels(
    pages: Sequence[Sequence[Paragraph]], body_of_longer_document: Style | None = None
) -> tuple[tuple[HeadingStyle, ...], int]:
    """Return each heading style's level, and the levels above a heading numbered "1".

    Bookmarks and tags state levels, and numbers such as "3.1" imply them. Any other style comes
    one level below the next more prominent one. Where `pages` are only a sample, room is left
    above modest styles for those that the sample missed.
    """
    stated: defaultdict[Style, Counter[int]] = defaultdict(Counter)
    depths: defaultdict[Style, Counter[int]] = defaultdict(Counter)
    counts: Counter[Style] = Counter()
    offsets: Counter[int] = Counter()
    for heading in (heading for page in pages for heading in page):
        style, depth = _style_of(heading), section_depth(heading.text)
        counts[style] += 1
        if heading.heading_level:
            stated[style][heading.heading_level] += 1
        if depth:
            depths[style][depth] += 1
        if depth and heading.heading_level:
            offsets[max(0, heading.heading_level - depth)] += 1
    offset = _commonest(offsets)
    implied = {style: _commonest(seen) + offset for style, seen in depths.items()}
    known = implied | {style: _commonest(seen) for style, seen in stated.items()}
    styles = sorted(dict(counts.most_common(MAX_STYLES)), key=prominence, reverse=True)
    _drop_numbered_lists(known, styles, stated)
    # What a single page uses, such as the cover, is no rung of the ladder.
    spread = Counter(style for page in pages for style in {_style_of(heading) for heading in page})
    rungs = {style for style in styles if spread[style] > 1 or counts[style] > 4 or style in known}
    if len(pages) == 1:
        rungs = set(styles)
    learnt, level, rank = [], 0, None
    for index, style in enumerate(styles):
        ceiling = min((known[s] for s in styles[index + 1 :] if s in known), default=MAX_LEVEL + 1)
        expected = max(level + (prominence(style) != rank), _floor(style, body_of_longer_document))
        own = known.get(style) or max(level, min(expected, ceiling - 1))
        learnt.append(HeadingStyle(style=style, level=max(1, min(MAX_LEVEL, own))))
        if style in rungs:
            level, rank = learnt[-1].level, prominence(style)
    return tuple(learnt), offset


def _floor(style: Style, body: Style | None) -> int:
    if body is None or style.size > 1.05 * body.size or style.capitals or style.is_item:
        return 1
    return 2 if style.bold and not style.italic else 3


def _drop_numbered_lists(
    known: dict[Style, int], styles: Sequence[Style], stated: Container[Style]
) -> None:
    """Distrust a plain "1." in a style that is weaker than that of an earlier "1" or "1.1"."""
    deepest = 0
    for style in styles:
        if style in known and style not in stated and known[style] == 1 <= deepest:
            del known[style]
        deepest = max(deepest, known.get(style, 0))


def assign_levels(headings: Sequence[Paragraph], profile: Profile) -> None:
    styles, offset = profile.heading_styles, profile.numbering_offset
    if not styles:
        styles, offset = learn_levels([headings])
    on_slide = profile.body is not None and profile.body.size >= MIN_SLIDE_BODY_SIZE
    for heading in headings:
        if heading.heading_level is None and on_slide:
            # Titles are shrunk to fit, so their sizes say nothing of their rank.
            heading.heading_level = 1 if heading is headings[0] else 2
        elif heading.heading_level is None:
            depth = section_depth(heading.text) or 0
            level = depth + offset if depth > 1 else _level_of(_style_of(heading), styles)
            if depth == 1:  # Capitals are lost as soon as a title holds a word such as "mRNA".
                capitals = msgspec.structs.replace(_style_of(heading), capitals=True)
                level = next((known.level for known in styles if known.style == capitals), level)
            heading.heading_level = min(MAX_LEVEL, level)


def _level_of(style: Style, styles: Sequence[HeadingStyle]) -> int:
    own = prominence(style)
    alike = [known for known in styles if prominence(known.style) == own]
    if alike:
        return next((known for known in alike if known.style == style), alike[0]).level
    above = [known.level for known in styles if prominence(known.style) > own]
    return above[-1] + 1 if above else 1


def _style_of(heading: Paragraph) -> Style:
    style = heading.rows[0].style
    # An acronym is in capitals whatever its style.
    capitals = style.capitals and len(without_section_number(heading.text)) > 5
    division = division_of(heading.text)
    is_item = division is not None and division.label in ("part", "item", "article")
    return Style(
        size=style.size, bold=style.bold, italic=style.italic, capitals=capitals, is_item=is_item
    )


def _commonest(counts: Counter[int]) -> int:
    return counts.most_common(1)[0][0] if counts else 0
