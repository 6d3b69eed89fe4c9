"""Underlined and struck-out text, which a PDF draws as text and a separate thin line."""

from collections.abc import Iterator
from typing import Any, Literal

from quire_model.geometry import Box
from quire_worker.pdf.content import DESCENT_EM, Line, PageContent, transformed
from quire_worker.pdf.spans import TextIndex

MAX_THICKNESS_PT = 3.0
MIN_LENGTH_PT = 4.0
MAX_TEXT_SIZE_PT = 48.0
MAX_STROKES = 2000  # A page with more is a drawing.
# Heights below the baseline.
UNDERLINE_EM = (0.0, 0.27)
STRIKE_EM = (-0.45, -0.17)
MAX_THICKNESS_EM = 0.16
MAX_OVERSHOOT_EM = 0.35  # A table's rule runs on to the edge of its cell; a decoration stops.
MAX_GAP_EM = 1.5


def mark_decorations(content: PageContent, index: TextIndex) -> None:
    """Set `underlined` and `struck` on the spans that a line runs under or through."""
    strokes = list(_level_strokes(content))
    if len(strokes) > MAX_STROKES:
        return
    for stroke in strokes:
        y = stroke.center_y
        near = [
            line
            for line in index.lines_in_band(y - MAX_TEXT_SIZE_PT * 0.6, y + MAX_TEXT_SIZE_PT * 0.2)
            if line.box.left < stroke.right and stroke.left < line.box.right
        ]
        for kind in ("strike", "underline"):
            lines = [line for line in near if _decoration(line, stroke) == kind]
            if lines and _follows_text(stroke, lines):
                for line in lines:
                    reach = Box(stroke.left, line.box.top, stroke.right, line.box.bottom)
                    for span in index.isolate(line, reach):
                        span.struck |= kind == "strike"
                        span.underlined |= kind == "underline"


def _decoration(line: Line, stroke: Box) -> Literal["strike", "underline"] | None:
    crossed = (s for s in line.spans if s.box.left < stroke.right and stroke.left < s.box.right)
    span = max(crossed, key=lambda span: span.size, default=None)
    if span is None or span.size <= 0 or stroke.height > MAX_THICKNESS_EM * span.size:
        return None
    depth = (stroke.center_y - span.box.bottom) / span.size + DESCENT_EM
    if UNDERLINE_EM[0] <= depth <= UNDERLINE_EM[1]:
        return "underline" if stroke.width >= 0.7 * span.size else None
    return "strike" if STRIKE_EM[0] <= depth <= STRIKE_EM[1] else None


def _follows_text(stroke: Box, lines: list[Line]) -> bool:
    """Say whether there is text along the whole of a stroke."""
    size = max(line.box.height for line in lines)
    reach, allowed_gap = stroke.left, MAX_OVERSHOOT_EM * size
    for line in sorted(lines, key=lambda line: line.box.left):
        if line.box.left > reach + allowed_gap:
            return False
        reach, allowed_gap = max(reach, line.box.right), MAX_GAP_EM * size
    return stroke.right <= reach + MAX_OVERSHOOT_EM * size


def _level_strokes(content: PageContent) -> Iterator[Box]:
    for path in content.drawings:
        if min(path.get("color") or path.get("fill") or (1,)) > 0.95:
            continue
        for corners in _parts(path):
            box = transformed(Box(*corners), content.to_display)
            if box.height <= MAX_THICKNESS_PT and box.width >= MIN_LENGTH_PT:
                yield box


def _parts(path: dict[str, Any]) -> list[tuple[float, float, float, float]]:
    """One path may hold many underlines, each a rectangle of its own."""
    items = path["items"]
    if len(items) > 1 and all(item[0] == "re" for item in items):
        return [item[1] for item in items]
    return [path["rect"]]
