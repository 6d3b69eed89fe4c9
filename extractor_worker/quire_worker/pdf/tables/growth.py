"""A region's true top and bottom: headers above its first rule, rows below its last."""

from collections.abc import Sequence

from quire_model.geometry import Box
from quire_worker.pdf.graphics import Rule
from quire_worker.pdf.tables import wording
from quire_worker.pdf.tables.aligned import has_data, share_gaps
from quire_worker.pdf.tables.phrases import Phrase, TextRow, text_rows
from quire_worker.pdf.tables.prose import Prose
from quire_worker.pdf.tables.ruling import between

MAX_ADJOINING_GAP_EM = 1.3
MAX_LEADING_GAP_EM = 0.5  # Between the lines of one cell.
MAX_HEADER_HEIGHT_PT = 150.0


def grown(
    box: Box, phrases: Sequence[Phrase], prose: Prose, horizontals: Sequence[Rule], ruled: bool
) -> Box:
    """Add the lines above and below a region that keep to its columns."""
    beside = [p for p in phrases if p.right > box.left and p.left < box.right]
    rows = text_rows(p for p in beside if p.bottom > box.top - MAX_HEADER_HEIGHT_PT)
    inside = [row for row in rows if box.top <= row[0].center_y <= box.bottom]
    model = max(reversed(inside), key=len, default=[])
    if len(model) < 2:
        return box
    above = [row for row in reversed(rows) if row[0].center_y < box.top]
    below = [row for row in rows if row[0].center_y > box.bottom]
    top = box.top
    lower = inside[0]
    for row in above:
        if not _adjoins(row, top - row[0].bottom, box, prose):
            break
        if not _fits_above(
            row, lower, model, between(horizontals, row[0].center_y, top + 1), ruled
        ):
            break
        top, lower = min(phrase.top for phrase in row), row
    bottom = _grown_down(box, inside[-1], below, model, prose, ruled)
    return Box(box.left, top, box.right, bottom)


def _grown_down(
    box: Box, last: TextRow, below: list[TextRow], model: TextRow, prose: Prose, ruled: bool
) -> float:
    bottom = reach = box.bottom
    for row in below:
        if not _adjoins(row, row[0].top - reach, box, prose) or not _fits_columns(row, model):
            break
        waiting = reach > bottom
        reach = max(phrase.bottom for phrase in row)
        if (_is_row(row, model) and (has_data(row) or not waiting)) or (
            len(row) == 1
            and not waiting
            and (not ruled or bottom > box.bottom)
            and _wraps_from(last, row[0], model)
        ):
            bottom = reach
        elif len(row) > 1 or waiting or row[0].left > model[0].right:
            break  # But one section title may stand before further rows of data.
        last = row
    return bottom


def _adjoins(row: TextRow, gap: float, box: Box, prose: Prose) -> bool:
    first = row[0]
    return (
        gap <= MAX_ADJOINING_GAP_EM * first.size
        and first.left > box.left - 2 * first.size
        and row[-1].right < box.right + 4 * first.size
        and not any(phrase in prose for phrase in row)
        and not (wording.is_caption(first.text) or wording.is_note(first.text))
    )


def _fits_columns(row: TextRow, model: TextRow) -> bool:
    return all(sum(m.left < p.right and m.right > p.left for m in model) <= 1 for p in row)


def _is_row(row: TextRow, model: TextRow) -> bool:
    if len(row) < 2 or row[1].left < model[0].right:
        return False
    return has_data(row) or (2 * len(row) >= len(model) and not wording.is_marker(row[0].text))


def _wraps_from(above: TextRow, phrase: Phrase, model: TextRow) -> bool:
    upper = next((p for p in above if p.left < phrase.right and p.right > phrase.left), None)
    return (
        upper is not None
        and phrase.top - upper.bottom <= MAX_LEADING_GAP_EM * phrase.size
        and (wording.runs_on(upper.text, phrase.text) or phrase.left > model[0].right)
    )


def _fits_above(
    row: TextRow, lower: TextRow, model: TextRow, rules_below: Sequence[Rule], ruled: bool
) -> bool:
    phrase = row[0]
    over_values = phrase.left > model[0].right
    if len(row) > 1:
        fits = not ruled or over_values or _fits_columns(row[:1], model)
        return (
            fits and (share_gaps(row, model) or len(row) > 3) and not wording.is_marker(phrase.text)
        )
    close = lower[0].top - phrase.bottom <= MAX_LEADING_GAP_EM * phrase.size
    if not over_values or phrase.size > 1.15 * model[0].size:
        return False
    if any(r.start > model[0].right and r.start < phrase.center_x < r.end for r in rules_below):
        return True  # Its own rule shows the columns that it heads.
    if close and not rules_below and not has_data(lower) and _fits_columns(row, model):
        return True
    values_center = (model[1].left + model[-1].right) / 2
    off_center = phrase.center_x - (model[0].left + model[-1].right) / 2 > phrase.size
    return off_center and (not ruled or abs(phrase.center_x - values_center) <= 1.5 * phrase.size)
