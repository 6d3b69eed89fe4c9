"""Which printed words name a form field."""

import re
from collections.abc import Sequence

from quire_model.geometry import Box
from quire_worker.formats.pdf.spans import TextIndex

MAX_BOX_LABEL_GAP_PT = 30.0
MAX_ROW_LABEL_GAP_PT = 450.0  # Dotted leaders can carry the eye across the page.
MAX_CAPTION_GAP_PT = 14.0
NEAR_PT = 24.0
ROW_HEIGHT_PT = 40.0  # A taller field is labelled beside its first lines.

_LEADERS = re.compile(r"(\s*[._…]){3,}")
_WORD = re.compile(r"[^\W\d_]{2}")


def printed_label(
    field: Box, index: TextIndex, widgets: Sequence[Box], *, is_box: bool
) -> str | None:
    """A box is named by the words after it; other fields by those before or above them."""
    row = Box(field.left, field.top - 1, field.right, min(field.bottom, field.top + ROW_HEIGHT_PT))
    neighbours = [box for box in widgets if box != field and box.top <= row.center_y <= box.bottom]
    gap, before = _before(row, index, neighbours)
    if is_box:
        return _after(row, index, neighbours) or before
    if before and gap <= NEAR_PT:
        return before
    return _above(field, index, widgets) or before


def _after(row: Box, index: TextIndex, neighbours: Sequence[Box]) -> str | None:
    end = min((box.left for box in neighbours if box.left >= row.right), default=float("inf"))
    for line in index.lines_at(
        Box(row.right, row.top, row.right + MAX_BOX_LABEL_GAP_PT, row.bottom)
    ):
        reach = Box(row.right, line.box.top, min(end, line.box.right), line.box.bottom)
        if words := _words(index.text_in(reach)):
            return words
    return None


def _before(row: Box, index: TextIndex, neighbours: Sequence[Box]) -> tuple[float, str | None]:
    """Return the nearest words to the left, and how far away they end."""
    start = max(
        (box.right for box in neighbours if box.right <= row.left + 1),
        default=row.left - MAX_ROW_LABEL_GAP_PT,
    )
    lines = index.lines_at(Box(start, row.top, row.left, row.bottom))
    for line in sorted(lines, key=lambda line: -line.box.right):
        end = min(row.left, line.box.right)
        reach = Box(max(start, line.box.left), line.box.center_y - 1, end, line.box.center_y + 1)
        if words := _words(index.text_in(reach)):
            return row.left - end, words
    return 0.0, None


def _above(field: Box, index: TextIndex, widgets: Sequence[Box]) -> str | None:
    strip = Box(field.left + 1, field.top - MAX_CAPTION_GAP_PT, field.right - 1, field.top + 4)
    for line in reversed(index.lines_at(strip)):
        starts_here = abs(line.box.left - field.left) <= NEAR_PT
        if starts_here and not any(
            box != field and box.holds_center_of(line.box) for box in widgets
        ):
            return _words(line.text)
    return None


def _words(text: str) -> str | None:
    words = " ".join(_LEADERS.sub(" ", text).split())
    return words if _WORD.search(words) else None
