"""Reading order: cuts a page along its gutters into columns that are each read from the top.

White space proposes the gutters. The order of painting, which is usually the author's, settles
what geometry cannot: whether short texts side by side are columns or rows, and whether a gap
across all columns ends them. Running prose is read in columns however it was painted.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from statistics import median

import msgspec

from quire_model.geometry import enclose
from quire_worker.formats.pdf.grouping import runs_of
from quire_worker.formats.pdf.layout.displays import has_mathematics
from quire_worker.formats.pdf.layout.pairs import MIN_FIGURE_RATIO, are_labels_and_values
from quire_worker.formats.pdf.layout.rows import Inset, Row, share_baseline

MIN_GUTTER_EM = 0.6
MIN_SECTION_GAP_EM = 0.9
MIN_BREAK_IN_PROSE_EM = 2.5
MIN_PROSE_WIDTH_EM = 9.0
MIN_PASSAGE_WIDTH_EM = 6.0
MIN_PROSE_ROWS = 3
MAX_MASTHEAD_BANDS = 8
MIN_TITLE_EM = 1.3
# These keep the work linear on a page of very many lines.
MAX_DEPTH = 10
MAX_GUTTERS_TRIED = 60
MAX_RUNNING_GUTTERS = 24

Item = Row | Inset
Band = list[Item]  # Items that overlap in height, with clear space above and below.


class GuessedColumn(list[Item]):
    """A run of rows that has its place in the order from painting alone."""


class Gutter(msgspec.Struct, gc=False):
    """A strip that is empty from band `start` up to, but not including, band `stop`."""

    left: float
    right: float
    start: int
    stop: int = 0


def split_columns(
    items: list[Item], em: float, right_to_left: bool = False, depth: int = 0
) -> list[list[Item]]:
    """Return the columns in reading order. `em` is the size of the body text."""
    if len(items) < 2 or depth == MAX_DEPTH:
        return [items] if items else []
    bands = find_bands(items)
    chosen = _choose_gutters(bands, em, right_to_left)
    if not chosen:
        return _as_painted(items, bands, em)
    parts: list[list[Item]] = []
    done = 0
    for gutter in chosen:
        sides = _sides(bands, gutter)
        parts += [_flatten(bands[done : gutter.start]), *(sides[::-1] if right_to_left else sides)]
        done = gutter.stop
    parts.append(_flatten(bands[done:]))
    return [
        column for part in parts for column in split_columns(part, em, right_to_left, depth + 1)
    ]


def _as_painted(items: list[Item], bands: list[Band], em: float) -> list[list[Item]]:
    """Follow the order of painting where passages stand side by side with no clean gutter.

    That is so on a skewed scan, and around a quotation that is set across two columns.
    """
    side_by_side = 0
    for band in bands:
        if len(band) > 1:
            long = [i for i in band if isinstance(i, Row) and i.width > MIN_PASSAGE_WIDTH_EM * em]
            side_by_side += sum(
                share_baseline(one, other) and abs(one.order - other.order) > MIN_PROSE_ROWS
                for one, other in pairwise(long)
            )
    if side_by_side < MIN_PROSE_ROWS:
        return [items]
    rows = sorted((i for i in items if isinstance(i, Row)), key=lambda row: row.order)
    runs = runs_of(rows, lambda run, row: share_baseline(run[-1], row) or _is_under(run[-1], row))
    columns: list[list[Item]] = [GuessedColumn(run) for run in runs]
    return columns + [[item] for item in items if isinstance(item, Inset)]


def _is_under(above: Row, row: Row) -> bool:
    overlaps = row.left < above.right + 2 * row.size and above.left < row.right + 2 * row.size
    return overlaps and above.top < row.top < above.bottom + 4 * row.size


def find_bands(items: Sequence[Item]) -> list[Band]:
    bands: list[Band] = []
    reach = float("-inf")
    for item in sorted(items, key=lambda item: item.top):
        # Tightly set rows overlap a little.
        bottom = item.bottom - min(3.0, 0.25 * (item.bottom - item.top))
        if item.top >= reach:
            bands.append([item])
        else:
            bands[-1].append(item)
        if bottom > reach:
            reach = bottom
    return bands


def find_gutters(bands: Sequence[Band], min_width: float) -> list[Gutter]:
    """Return every strip that opens between two items, with as many bands as it runs through."""
    closed: list[Gutter] = []
    running: list[Gutter] = []
    for number, band in enumerate(bands):
        if len(band) == 1 and not running:
            continue
        spaces = list(_spaces(band, min_width))
        continued: list[Gutter] = []
        first = 0
        for gutter in running:
            while spaces[first][1] < gutter.left + min_width and first < len(spaces) - 1:
                first += 1
            left = right = 0.0
            for start, end in spaces[first : first + 4]:
                if start > gutter.right:
                    break
                start, end = max(start, gutter.left), min(end, gutter.right)
                if end - start > right - left:
                    left, right = start, end
            if right - left >= min_width:
                gutter.left, gutter.right = left, right
                continued.append(gutter)
            else:
                gutter.stop = number
                closed.append(gutter)
        running = _with_new_gutters(continued, spaces[1:-1], number)
    for gutter in running:
        gutter.stop = len(bands)
    return closed + running


def _spaces(band: Band, min_width: float) -> Iterator[tuple[float, float]]:
    """Yield the empty stretches across a band, with the margins as the first and the last."""
    reach = float("-inf")
    for item in sorted(band, key=lambda item: item.left):
        if item.left - reach >= min_width:
            yield reach, item.left
        reach = max(reach, item.right)
    yield reach, float("inf")


def _with_new_gutters(
    running: list[Gutter], spaces: list[tuple[float, float]], band: int
) -> list[Gutter]:
    opened = []
    index = 0
    widest = sorted(spaces, key=lambda space: space[0] - space[1])[
        : MAX_RUNNING_GUTTERS - len(running)
    ]
    for left, right in sorted(widest):
        while index < len(running) and running[index].left < left:
            index += 1
        if index == len(running) or running[index].left >= right:
            opened.append(Gutter(left, right, band))
    return sorted(running + opened, key=lambda gutter: gutter.left)


def _choose_gutters(bands: list[Band], em: float, right_to_left: bool) -> list[Gutter]:
    """Return gutters that part real columns and share no band, from the top down."""
    candidates = find_gutters(bands, MIN_GUTTER_EM * em)
    if not candidates:
        return []
    counts = [0, *accumulate(map(len, bands))]
    candidates.sort(key=lambda g: (counts[g.start] - counts[g.stop], g.left - g.right))
    chosen: list[Gutter] = []
    for candidate in candidates[:MAX_GUTTERS_TRIED]:
        if any(candidate.start < other.stop and other.start < candidate.stop for other in chosen):
            continue
        floor = max((other.stop for other in chosen if other.stop <= candidate.start), default=0)
        _extend_upwards(candidate, bands, floor, em)
        chosen += [
            section
            for section in _sections(candidate, bands, em, right_to_left)
            if _are_columns(*_sides(bands, section), em)
        ]
    return sorted(chosen, key=lambda gutter: gutter.start)


def _extend_upwards(gutter: Gutter, bands: list[Band], floor: int, em: float) -> None:
    """Take in the top of a column that starts higher than its neighbour."""
    while gutter.start > floor:
        left, right = gutter.left, gutter.right
        first = bands[gutter.start - 1][0]
        apart = bands[gutter.start][0].top - first.bottom > em
        if (
            gutter.start == 1
            and apart
            and isinstance(first, Row)
            and first.size > MIN_TITLE_EM * em
        ):
            return  # A title over all the columns.
        for item in bands[gutter.start - 1]:
            if item.left + item.right < gutter.left + gutter.right:
                left = max(left, item.right)
            else:
                right = min(right, item.left)
        if right - left < MIN_GUTTER_EM * em:
            return
        gutter.left, gutter.right, gutter.start = left, right, gutter.start - 1


def _sections(
    gutter: Gutter, bands: list[Band], em: float, right_to_left: bool
) -> Iterator[Gutter]:
    """Cut a gutter at each gap across it where all that is above was painted before the rest."""
    own = bands[gutter.start : gutter.stop]
    orders = [[item.order for item in band if isinstance(item, Row)] for band in own]
    latest_above = list(accumulate((max(band, default=-1) for band in orders), max))
    earliest_below = list(accumulate((min(band, default=2**31) for band in orders[::-1]), min))
    earliest_below.reverse()
    left, right = _sides(bands, gutter)
    first, second = (right, left) if right_to_left else (left, right)
    row_by_row = _crossings(left, right) > 0.5 * len(own)
    # Prose that was painted across its columns, or from the last, says nothing by its order.
    careless = row_by_row or _first_painted(second) < _first_painted(first)
    min_gap = (
        MIN_BREAK_IN_PROSE_EM
        if careless and _is_prose(left, em) and _is_prose(right, em)
        else MIN_SECTION_GAP_EM
    ) * em
    start = 0
    for index, (above, below) in enumerate(pairwise(own)):
        gap = below[0].top - max(item.bottom for item in above)
        painted_first = -1 < latest_above[index] < earliest_below[index + 1] < 2**31
        ends_masthead = gap >= 1.5 * em and start == 0 and _is_masthead(own, index + 1, gutter, em)
        if (gap >= min_gap and painted_first) or ends_masthead:
            yield Gutter(gutter.left, gutter.right, gutter.start + start, gutter.start + index + 1)
            start = index + 1
    yield Gutter(gutter.left, gutter.right, gutter.start + start, gutter.stop)


def _is_masthead(bands: list[Band], count: int, gutter: Gutter, em: float) -> bool:
    """Tell whether the first bands are short lines, such as authors, over columns of prose."""
    if not MIN_PROSE_ROWS <= count <= MAX_MASTHEAD_BANDS:
        return False
    above = _sides(bands, Gutter(gutter.left, gutter.right, 0, count))
    below = _sides(bands, Gutter(gutter.left, gutter.right, count, len(bands)))
    return all(_is_prose(side, em) for side in below) and all(
        len(side) >= MIN_PROSE_ROWS
        and all(isinstance(i, Row) and len(i.text) < 45 for i in side)
        and not _is_prose(side, em)
        for side in above
    )


def _are_columns(left: list[Item], right: list[Item], em: float) -> bool:
    if not left or not right:
        return False
    if are_labels_and_values(
        *([it for it in side if isinstance(it, Row)] for side in (left, right))
    ):
        return False
    if any(isinstance(item, Inset) and item.height > 3 * em for item in left + right):
        return True
    if _is_prose(left, em) and _is_prose(right, em):
        return True
    least_height = min(item.bottom - item.top for item in left + right)
    if max(enclose(left).height, enclose(right).height) < 1.8 * least_height:
        return False  # One row with a gap in it.
    if all(isinstance(item, Row) and len(item.text) < 25 for item in left) and any(
        isinstance(item, Row) and has_mathematics(item) for item in left
    ):
        return False  # A wide space in a formula.
    if any(_is_margin_of_labels(side) for side in (left, right)):
        return False
    crossings = _crossings(left, right)
    return crossings <= 1 or crossings <= 0.25 * min(len(left), len(right))


def _is_prose(side: list[Item], em: float) -> bool:
    """Tell whether most rows are long and fill their column, as wrapped text does."""
    widths = [item.right - item.left for item in side if isinstance(item, Row)]
    if len(widths) < MIN_PROSE_ROWS or (usual := median(widths)) < MIN_PROSE_WIDTH_EM * em:
        return False
    return sum(0.85 * usual <= width <= 1.2 * usual for width in widths) >= 0.6 * len(widths)


def _is_margin_of_labels(side: list[Item]) -> bool:
    """Tell whether a side holds only bullets, or numbers of items, equations or pages."""
    sizes = [item.size for item in side if isinstance(item, Row)] or [0]
    is_short = all(isinstance(item, Inset) or len(item.text) <= 6 for item in side)
    return is_short and max(sizes) <= MIN_FIGURE_RATIO * min(sizes)


def _first_painted(side: list[Item]) -> int:
    return min((item.order for item in side if isinstance(item, Row)), default=0)


def _crossings(left: list[Item], right: list[Item]) -> int:
    """Count how often painting goes from one side to the other."""
    sides = sorted(
        (item.order, side is left)
        for side in (left, right)
        for item in side
        if isinstance(item, Row)
    )
    return sum(one[1] != other[1] for one, other in pairwise(sides))


def _sides(bands: list[Band], gutter: Gutter) -> tuple[list[Item], list[Item]]:
    items = _flatten(bands[gutter.start : gutter.stop])
    middle = (gutter.left + gutter.right) / 2
    return [i for i in items if i.left < middle], [i for i in items if i.left >= middle]


def _flatten(bands: list[Band]) -> list[Item]:
    return [item for band in bands for item in band]
