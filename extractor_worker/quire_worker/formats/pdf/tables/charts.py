"""The marks that tell a chart from a table, though both have rules and aligned numbers."""

from collections import defaultdict
from collections.abc import Sequence

from quire_model.geometry import Box, enclose
from quire_worker.formats.pdf.content import Line
from quire_worker.formats.pdf.graphics import Color, Fill

MIN_BARS = 3
MAX_BARS = 400
MAX_SERIES = 60
MAX_FILLS = 10_000  # So many are a picture made of rectangles.
MIN_DISTINCT_LENGTH_SHARE = 0.5
MAX_TEXT_SHARE = 0.45  # Of a bar's length. Text fills more of a highlight or a shaded cell.


def bar_series(fills: Sequence[Fill], lines: Sequence[Line]) -> list[Box]:
    """Return the box of each set of fills that differ in length as a chart's bars do."""
    if len(fills) > MAX_FILLS:
        return []
    upright: dict[tuple[Color, int], list[Box]] = defaultdict(list)
    lying: dict[tuple[Color, int], list[Box]] = defaultdict(list)
    on_one_axis: dict[tuple[int, int], list[Box]] = defaultdict(list)
    for fill in fills:
        if not fill.is_white:
            box = fill.box
            upright[fill.color, round(box.width)].append(box)
            lying[fill.color, round(box.height)].append(box)
            on_one_axis[round(box.bottom), round(box.width)].append(box)
    series = [
        bars
        for bars in (*upright.values(), *on_one_axis.values())
        if _vary([(bar.left, bar.height) for bar in bars])
    ]
    series += [bars for bars in lying.values() if _vary([(bar.top, bar.width) for bar in bars])]
    return [enclose(bars) for bars in series[:MAX_SERIES] if not _back_text(bars, lines)]


def _vary(places_and_lengths: list[tuple[float, float]]) -> bool:
    count = len(places_and_lengths)
    if not MIN_BARS <= count <= MAX_BARS:
        return False
    places = {round(place / 2) for place, _ in places_and_lengths}
    lengths = {round(length / 2) for _, length in places_and_lengths}
    return len(places) >= 0.9 * count and len(lengths) >= max(
        MIN_BARS, MIN_DISTINCT_LENGTH_SHARE * count
    )


def _back_text(bars: list[Box], lines: Sequence[Line]) -> bool:
    sample = bars[:: max(1, len(bars) // 6)]
    backed = sum(
        any(
            line.box.width > MAX_TEXT_SHARE * bar.width
            and bar.holds_center_of(line.box)
            and any(map(str.isalpha, line.text))
            for line in lines
        )
        for bar in sample
    )
    return 2 * backed > len(sample)
