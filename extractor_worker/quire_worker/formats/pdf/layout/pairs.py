"""Texts that are read together whatever order they were painted in: a label and its value."""

from collections.abc import Sequence

import msgspec

from quire_worker.formats.pdf.layout.rows import Row, by_baseline, share_baseline

MAX_LABEL_WORDS = 4
MAX_VALUE_CHARS = 40
MAX_PAIRS = 40
MIN_FIGURE_RATIO = 1.5  # Over its caption.
MAX_FIGURE_CHARS = 14
MAX_CAPTION_GAP_EM = 1.2  # In ems of the figure.


def are_labels_and_values(left: Sequence[Row], right: Sequence[Row]) -> bool:
    """Tell whether the rows that face each other across a gap are such as "Due date" and a date."""
    if not 1 < len(right) <= MAX_PAIRS or len(left) > 4 * MAX_PAIRS:
        return False
    pairs, reach = [], min(it.right for it in right)
    nearest = (it for it in right if it.left <= reach)
    for row in by_baseline(sorted(nearest, key=lambda it: it.bottom)):
        value = min(row, key=lambda it: it.left)
        facing = [it for it in left if abs(it.baseline - value.baseline) < 0.2 * it.size]
        if not facing:
            return False
        pairs.append((max(facing, key=lambda it: it.right).text, value.text))
    if len(pairs) < 2 or any(len(value) > MAX_VALUE_CHARS for _, value in pairs):
        return False
    if all(label.endswith(":") and not value.endswith(":") for label, value in pairs):
        return True
    are_labels = all(it.count(" ") < MAX_LABEL_WORDS and not _has_digit(it) for it, _ in pairs)
    return are_labels and 2 * sum(_has_digit(value) for _, value in pairs) > len(pairs)


def with_captions_after_figures(rows: list[Row]) -> list[Row]:
    """Order a row of large figures with the small words under or over each, as they are read."""
    figures = [it for it in rows if len(it.text) <= MAX_FIGURE_CHARS and _has_digit(it.text)]
    least = MIN_FIGURE_RATIO * min((row.size for row in rows), default=0)
    figures = [it for it in figures if it.size >= least][:MAX_PAIRS]
    places: dict[int, tuple[int, float, float]] = {}
    for group in by_baseline(sorted(figures, key=lambda it: it.bottom)):
        cards = [[it for it in rows if _is_caption_of(figure, it)] for figure in group]
        if (
            len(group) > 1
            and all(cards)
            and all(share_baseline(cards[0][0], it[0]) for it in cards)
        ):
            start = min(row.order for row in group)
            for figure, card in zip(group, cards, strict=True):
                places |= {id(it): (start, figure.left, it.top) for it in (figure, *card)}
    if not places:
        return rows
    ordered = sorted(rows, key=lambda row: places.get(id(row), (row.order, 0, 0)))
    return [msgspec.structs.replace(row, order=order) for order, row in enumerate(ordered)]


def _is_caption_of(figure: Row, row: Row) -> bool:
    gap = max(row.top - figure.bottom, figure.top - row.bottom)
    offset = min(abs(row.center_x - figure.center_x), abs(row.left - figure.left))
    return (
        MIN_FIGURE_RATIO * row.size <= figure.size
        and gap < MAX_CAPTION_GAP_EM * figure.size
        and offset < row.size
    )


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
