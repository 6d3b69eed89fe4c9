"""Text that is laid over or beside a page's own: overprints, watermarks and line numbers."""

from collections import Counter, defaultdict
from itertools import pairwise
from statistics import median

import msgspec

from quire_worker.formats.pdf.content import Line, Span
from quire_worker.formats.pdf.grouping import runs_of, without
from quire_worker.formats.pdf.layout.orientation import turn_needed

MAX_OVERPRINT_SHIFT_EM = 0.15
MAX_REPEATS_COMPARED = 200
MIN_PALE_LIGHTNESS = 0.62
MIN_WATERMARK_RATIO = 2.5  # Over the page's usual size.
MIN_DARK_WATERMARK_RATIO = 4.5  # Text in a translucent group is listed as opaque.
MIN_WATERMARK_CHARS = 3
MIN_TILES = 4
MAX_WATERMARKS = 200
MIN_LINE_NUMBERS = 5
MIN_PLEADING_LINES = 20
MIN_NUMBERED_SHARE = 0.85
MIN_RUN_ON_SHARE = 0.25
MIN_NUMBERED_WIDTH_EM = 15.0


def without_overprints(lines: list[Line]) -> list[Line]:
    """Keep one of the lines that are painted again nearly in place, for bold or a shadow."""
    earlier: defaultdict[str, list[Line]] = defaultdict(list)
    repeats = []
    for line in lines:
        first = line.spans[0]
        alike, slack = earlier[first.text], MAX_OVERPRINT_SHIFT_EM * first.size
        for other in alike[-MAX_REPEATS_COMPARED:]:
            near = abs(other.box.top - line.box.top) < slack > abs(other.box.left - line.box.left)
            if near and other.text == line.text:
                repeats.append(line)
                break
        else:
            alike.append(line)
    return without(lines, repeats) if repeats else lines


def take_watermarks(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    """Return each watermark once, and the other lines."""
    usual = median(line.spans[0].size for line in lines) if lines else 0
    suspects = [line for line in lines if _stands_out(line, usual)][:MAX_WATERMARKS]
    if not suspects:
        return [], lines
    counts, others = Counter(line.text for line in suspects), without(lines, suspects)
    found = {it.text: it for it in suspects if _is_watermark(it, others, usual, counts[it.text])}
    return list(found.values()), without(lines, (it for it in suspects if it.text in found))


def _stands_out(line: Line, usual: float) -> bool:
    first = line.spans[0]
    is_odd = first.size >= MIN_WATERMARK_RATIO * usual or _is_pale(first)
    return is_odd and not first.is_recognised and len(line.text.strip()) >= MIN_WATERMARK_CHARS


def _is_pale(span: Span) -> bool:
    """White letters are not pale: they stand on something dark."""
    if span.alpha == 255 and span.color in (0, 0xFFFFFF):
        return False
    lightness = sum(span.color.to_bytes(3)) / 765
    return 1 - (1 - lightness) * span.alpha / 255 >= MIN_PALE_LIGHTNESS


def _is_watermark(line: Line, others: list[Line], usual: float, count: int) -> bool:
    first = line.spans[0]
    if turn_needed(line) is None:
        return True
    if first.size < MIN_WATERMARK_RATIO * usual and count < MIN_TILES:
        return False
    core = line.box.grown(-0.2 * min(line.box.width, line.box.height))
    crossed = sum(core.touches(other.box) for other in others)
    beside = [it.box for it in others if core.top < it.box.center_y < core.bottom]
    is_amid = any(it.right < core.left for it in beside) and any(
        it.left > core.right for it in beside
    )
    if _is_pale(first) or first.size >= MIN_DARK_WATERMARK_RATIO * usual:
        return crossed >= 2 - _is_pale(first) or (is_amid and count < MIN_TILES)
    return crossed >= 3


def take_line_numbers(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    """Return the numbers that count lines in a margin, as in a pleading, and the other lines."""
    numbers = [line for line in lines if len(line.spans) == 1 and _is_count(line.spans[0].text)]
    if len(numbers) < MIN_LINE_NUMBERS:
        return [], lines
    worded = [line for line in without(lines, numbers) if turn_needed(line) == 0]
    numbers.sort(key=lambda line: line.box.center_x)
    taken = []
    for column in runs_of(numbers, lambda run, line: line.box.left < run[0].box.right):
        column.sort(key=lambda line: line.box.top)
        if len(column) >= MIN_LINE_NUMBERS and _counts_lines(column, worded):
            taken += column
    return taken, without(lines, taken)


def _is_count(text: str) -> bool:
    return len(text) < 7 and text.strip().isdecimal()


def _counts_lines(column: list[Line], worded: list[Line]) -> bool:
    """Unlike a table's or a list's numbers, they count on through sentences and blank lines."""
    steps = {int(below.text) - int(above.text) for above, below in pairwise(column)}
    if steps not in ({1}, {5}, {10}):
        return False
    last, em = column[-1].box, column[-1].spans[0].size
    beside = [it for it in worded if column[0].box.top <= it.box.center_y <= last.bottom]
    in_margin = all(it.box.left > last.right for it in beside) or all(
        it.box.right < last.left for it in beside
    )
    long = [it for it in beside if it.box.width > MIN_NUMBERED_WIDTH_EM * em]
    if not (in_margin and long) or all(
        it.spans[0].font != column[0].spans[0].font and it.spans[0].monospace for it in long
    ):
        return False  # A listing keeps its numbers until its code is read.
    numbered = [
        it for it in beside if any(abs(it.box.bottom - n.box.bottom) < em / 2 for n in column)
    ]
    pitches = [below.box.top - above.box.top for above, below in pairwise(column)]
    if steps != {1} or len(numbered) >= MIN_NUMBERED_SHARE * len(beside):
        runs_on = sum(it.text[:1].islower() for it in long)
        if runs_on >= MIN_RUN_ON_SHARE * len(long):
            return True
    # Pleading paper has its numbers down the whole page, whatever is written beside them.
    filled = len({round(it.box.bottom) for it in numbered})
    is_ruled = max(pitches) - min(pitches) < 0.1 * em and column[0].text.strip() == "1"
    return (
        is_ruled and len(column) >= MIN_PLEADING_LINES and filled < MIN_NUMBERED_SHARE * len(column)
    )


def as_one_line(numbers: list[Line]) -> Line:
    text = " ".join(line.text.strip() for line in numbers)
    return msgspec.structs.replace(
        numbers[0], spans=[msgspec.structs.replace(numbers[0].spans[0], text=text)]
    )
