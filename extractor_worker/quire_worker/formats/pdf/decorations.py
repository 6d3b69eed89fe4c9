"""Underlined and struck-out text, which a PDF draws as text and a separate thin line."""

from collections.abc import Iterator
from typing import Literal

from quire_model.geometry import Box
from quire_worker.formats.pdf.content import DESCENT_EM, Line, PageContent, transformed
from quire_worker.formats.pdf.graphics import Rule, join_rules
from quire_worker.formats.pdf.spans import TextIndex

MAX_THICKNESS_PT = 2.5
MAX_PATHS = 3000  # A page with more is a drawing.
MAX_ABOVE_PT, MAX_BELOW_PT = 18.0, 4.0  # From a rule to the middle of the line that it decorates.
TOUCH_PT = 1.5
# Heights below the baseline.
UNDERLINE_EM = (0.0, 0.27)
STRIKE_EM = (-0.45, -0.17)
MAX_OVERSHOOT_EM = 0.35  # A table's rule runs on to the edge of its cell; a decoration stops.
MAX_GAP_EM = 1.5
MAX_FRACTION_EM = 8.0

Decoration = Literal["strike", "underline"]


def mark_decorations(content: PageContent, index: TextIndex) -> None:
    """Set `underlined` and `struck` on the spans that a rule runs under or through."""
    if not 0 < len(content.drawings) <= MAX_PATHS:
        return
    boxes = list(_dark_parts(content))
    uprights = [box for box in boxes if box.width <= MAX_THICKNESS_PT < box.height]
    level = (Rule(b.center_y, b.left, b.right) for b in boxes if b.height <= MAX_THICKNESS_PT)
    for rule in join_rules(level):
        band = index.lines_in_band(rule.position - MAX_ABOVE_PT, rule.position + MAX_BELOW_PT)
        near = [line for line in band if line.box.left < rule.end and rule.start < line.box.right]
        if not near or not _follows_text(rule, near):
            continue
        kinds = [(line, _decoration(line, rule)) for line in near]
        lines = [line for line, kind in kinds if kind]
        if not lines or not _follows_text(rule, lines):
            continue
        if _is_border(rule, uprights) or _is_fraction_bar(rule, lines, index):
            continue
        for line, kind in kinds:
            reach = Box(rule.start, line.box.top, rule.end, line.box.bottom)
            for span in index.isolate(line, reach) if kind else ():
                span.struck |= kind == "strike"
                span.underlined |= kind == "underline"


def _decoration(line: Line, rule: Rule) -> Decoration | None:
    crossed = (s for s in line.spans if s.box.left < rule.end and rule.start < s.box.right)
    span = max(crossed, key=lambda span: span.size, default=None)
    if span is None or span.size <= 0:
        return None
    depth = (rule.position - span.box.bottom) / span.size + DESCENT_EM
    if UNDERLINE_EM[0] <= depth <= UNDERLINE_EM[1]:
        return "underline" if rule.length >= 0.7 * span.size else None  # TeX draws "_" as a rule.
    return "strike" if STRIKE_EM[0] <= depth <= STRIKE_EM[1] else None


def _follows_text(rule: Rule, lines: list[Line]) -> bool:
    """Say whether there is text along the whole of a rule."""
    size = max(line.box.height for line in lines)
    reach, allowed_gap = rule.start, MAX_OVERSHOOT_EM * size
    for line in sorted(lines, key=lambda line: line.box.left):
        if line.box.left > reach + allowed_gap:
            return False
        reach, allowed_gap = max(reach, line.box.right), MAX_GAP_EM * size
    return rule.end <= reach + MAX_OVERSHOOT_EM * size


def _is_border(rule: Rule, uprights: list[Box]) -> bool:
    along = rule.as_horizontal.grown(TOUCH_PT)
    return any(along.touches(upright) for upright in uprights)


def _is_fraction_bar(rule: Rule, lines: list[Line], index: TextIndex) -> bool:
    """A fraction bar, like the top of a root sign, is short and has its own text just below."""
    size = max(line.box.height for line in lines)
    if rule.length > MAX_FRACTION_EM * size:
        return False
    below = Box(rule.start, rule.position + 0.25 * size, rule.end, rule.position + 0.8 * size)
    return any(
        below.holds_center_of(span.box) and span.box.width <= rule.length + size
        for line in index.lines_at(below.grown(size))
        for span in line.spans
    )


def _dark_parts(content: PageContent) -> Iterator[Box]:
    for path in content.drawings:
        if min(path.get("color") or path.get("fill") or (1,)) > 0.95:
            continue
        items = path["items"]
        # One path may hold many underlines, each a rectangle of its own.
        is_many = len(items) > 1 and all(item[0] == "re" for item in items)
        for corners in [item[1] for item in items] if is_many else [path["rect"]]:
            yield transformed(Box(*corners), content.to_display)
