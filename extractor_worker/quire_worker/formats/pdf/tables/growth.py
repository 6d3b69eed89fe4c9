"""A region's true top and bottom: headers above its first rule, rows below its last."""

from collections.abc import Sequence
from itertools import pairwise

from quire_model.geometry import Box
from quire_worker.formats.pdf.graphics import Rule
from quire_worker.formats.pdf.tables import wording
from quire_worker.formats.pdf.tables.aligned import has_data, share_gaps
from quire_worker.formats.pdf.tables.phrases import Phrase, TextRow, text_rows
from quire_worker.formats.pdf.tables.prose import Prose
from quire_worker.formats.pdf.tables.ruling import between

MAX_ADJOINING_GAP_EM = 1.3
MAX_LEADING_GAP_EM = 0.5  # Between the lines of one cell.
MAX_HEADER_HEIGHT_PT = 150.0
MAX_TITLES = 2
MIN_TITLE_RATIO = 1.25
MIN_SENTENCE_CHARS = 48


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
    top = _grown_up(box, inside, above, model, prose, horizontals, ruled)
    return Box(box.left, top, box.right, _grown_down(box, inside[-1], below, model, prose, ruled))


def without_introduction(box: Box, rows: Sequence[TextRow]) -> Box:
    """Trim a sentence or title that only lies between the same two rules as the header."""
    top = box.top
    for row, below in pairwise(rows[:4]):
        phrase = row[0]
        if len(row) > 1:
            break
        is_long = len(phrase.text) >= MIN_SENTENCE_CHARS or phrase.text.endswith(".")
        is_long |= phrase.size > MIN_TITLE_RATIO * max(it.size for it in below)
        if is_long and phrase.left < box.left + 2 * phrase.size and not has_data(below):
            top = (phrase.bottom + below[0].top) / 2
    return Box(box.left, top, box.right, box.bottom)


def lacks_its_labels(box: Box, rows: Sequence[TextRow], phrases: Sequence[Phrase]) -> bool:
    """Whether rules under the figures alone have cut them off from the labels to their left."""
    figures = [row[0] for row in rows if wording.is_datum(row[0].text)]
    labels = {
        round(p.bottom / 2)
        for p in phrases
        if p.right <= box.left + p.size and not wording.is_value(p.text)
    }
    return 2 * sum(round(phrase.bottom / 2) in labels for phrase in figures) > len(rows)


def _grown_up(
    box: Box,
    inside: list[TextRow],
    above: list[TextRow],
    model: TextRow,
    prose: Prose,
    horizontals: Sequence[Rule],
    ruled: bool,
) -> float:
    top = reach = box.top
    lower = inside[0]
    headless = has_data(next(row for row in inside if len(row) > 1))
    for row in above:
        # A table that opens with data must have its header above, so the search goes further.
        gap = (reach - row[0].bottom) * (0.6 if headless else 1)
        if not _adjoins(row, gap, box, prose):
            break
        rules = between(horizontals, row[0].center_y, reach + 1)
        is_title = len(row) == 1 and row[0].left < model[0].right and row[0].right < model[1].left
        waiting = reach < top
        reach = min(phrase.top for phrase in row)
        if _fits_above(row, lower, model, rules, ruled) or (
            headless and row[0].left > model[0].right
        ):
            top = reach
            headless &= len(row) == 1 or has_data(row)
        elif waiting or not (headless and is_title):
            break
        lower = row
    return top


def _grown_down(
    box: Box, last: TextRow, below: list[TextRow], model: TextRow, prose: Prose, ruled: bool
) -> float:
    bottom = reach = box.bottom
    titles = 0  # Section titles are taken only if further rows of data follow them.
    for row in below:
        if not _adjoins(row, row[0].top - reach, box, prose) or not _fits_columns(row, model):
            break
        reach = max(phrase.bottom for phrase in row)
        may_wrap = len(row) == 1 and not titles and (not ruled or bottom > box.bottom)
        if (_is_row(row, model) and (has_data(row) or not titles)) or (
            may_wrap and _wraps_from(last, row[0], model)
        ):
            bottom, titles = reach, 0
        elif len(row) == 1 and titles < MAX_TITLES and row[0].left < model[0].right:
            titles += 1
        else:
            break
        last = row
    return bottom


def _adjoins(row: TextRow, gap: float, box: Box, prose: Prose) -> bool:
    first = row[0]
    return (
        gap <= MAX_ADJOINING_GAP_EM * first.size
        and first.left > box.left - 2 * first.size
        and row[-1].right < box.right + 4 * first.size
        and not any(phrase in prose for phrase in row)
        and not wording.is_caption_or_note(first.text)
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
