"""Where ruled tables may be: in a lattice of rules, or between rules of one length."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from quire_model.geometry import Box
from quire_worker.formats.pdf.graphics import Rule
from quire_worker.formats.pdf.tables import wording
from quire_worker.formats.pdf.tables.phrases import Phrase, TextRow, text_rows
from quire_worker.formats.pdf.tables.prose import Prose
from quire_worker.formats.pdf.tables.ruling import Ruling, between

MIN_TABLE_WIDTH_PT = 50.0
SAME_END_PT = 4.0  # Between the ends of two rules of one table.
MAX_BLANK_HEIGHT_EM = 4.8
MAX_BLANK_STRIP_PT = 30.0
MIN_NOTE_CHARS = 70
MAX_LABEL_ROW_EM = 2.3
MIN_BOXED_ROWS = 4


def lattice_regions(lattices: Sequence[Ruling]) -> list[Box]:
    """Return the boxes of the lattices that have an inner vertical rule, smallest first."""
    boxes = []
    for lattice in lattices:
        box = lattice.box
        inner = between(lattice.verticals, box.left + 2 * SAME_END_PT, box.right - 2 * SAME_END_PT)
        if inner and box.width >= MIN_TABLE_WIDTH_PT:
            boxes.append(box)
    return sorted(_stacked(boxes), key=lambda box: box.area)


def bridged(boxes: list[Box], rows_in: Callable[[Box], list[TextRow]]) -> list[Box]:
    """Join lattices that only a group's label parts, as it runs across their vertical rules."""
    joined: list[Box] = []
    for box in sorted(boxes, key=lambda box: box.top):
        upper = next((it for it in reversed(joined) if _are_as_wide(it, box)), None)
        is_near = upper and box.top - upper.bottom < MAX_BLANK_STRIP_PT
        rows = rows_in(Box(box.left, upper.bottom, box.right, box.top)) if upper and is_near else []
        if (
            upper
            and len(rows) == 1 == len(label := rows[0])
            and not wording.is_caption_or_note(label[0].text)
            and box.top - upper.bottom < MAX_LABEL_ROW_EM * label[0].size
        ):
            joined[joined.index(upper)] = Box(upper.left, upper.top, upper.right, box.bottom)
        else:
            joined.append(box)
    return sorted(joined, key=lambda box: box.area)


def _are_as_wide(one: Box, other: Box) -> bool:
    return max(abs(one.left - other.left), abs(one.right - other.right)) <= SAME_END_PT


def boxed_lists(lattices: Sequence[Ruling]) -> list[Box]:
    """Return the boxes of the lattices that are one column of several cells."""
    return [
        lattice.box
        for lattice in lattices
        if len(lattice.horizontals) > MIN_BOXED_ROWS and len(lattice.verticals) == 2
    ]


def _stacked(boxes: list[Box]) -> list[Box]:
    """Join lattices that are rows of one table, drawn a little apart."""
    joined: list[Box] = []
    for box in sorted(boxes, key=lambda box: box.top):
        for index in range(max(0, len(joined) - 8), len(joined)):
            other = joined[index]
            if _are_as_wide(other, box) and box.top - other.bottom <= 1.5 * SAME_END_PT:
                joined[index] = Box(
                    other.left, other.top, other.right, max(other.bottom, box.bottom)
                )
                break
        else:
            joined.append(box)
    return joined


def rule_stacks(horizontals: Sequence[Rule]) -> list[list[Rule]]:
    """Group the long rules that start and end together, widest first."""
    stacks: dict[tuple[int, int], list[Rule]] = {}
    for rule in horizontals:
        if rule.length >= MIN_TABLE_WIDTH_PT:
            start, end = round(rule.start / SAME_END_PT), round(rule.end / SAME_END_PT)
            near = [(start + a, end + b) for a in (0, -1, 1) for b in (0, -1, 1)]
            key = next((key for key in near if key in stacks), near[0])
            stacks.setdefault(key, []).append(rule)
    return sorted((s for s in stacks.values() if len(s) > 1), key=lambda s: -s[0].length)


def stack_regions(stack: list[Rule], phrases: Sequence[Phrase], prose: Prose) -> Iterator[Box]:
    """Return the runs of strips between a stack's rules that read as rows of one table."""
    left, right = stack[0].start, stack[0].end
    rows = text_rows(p for p in phrases if p.right > left and p.left < right)
    placed = [(row[0].center_y, row) for row in rows]
    run: list[tuple[float, float, list[TextRow]]] = []
    for upper, lower in pairwise(stack):
        strip = [row for middle, row in placed if upper.position < middle < lower.position]
        after_header = len(run) == 1 and any(map(_is_divided, run[0][2]))
        is_row = _is_tabular(strip, upper, lower, prose) or (
            after_header and _is_labels(strip, upper, lower)
        )
        if not is_row or _opens_new_table([row for *_, earlier in run for row in earlier], strip):
            yield from _trimmed(run, left, right)
            run = []
        if is_row:
            run.append((upper.position, lower.position, strip))
    yield from _trimmed(run, left, right)


def _is_tabular(strip: list[TextRow], upper: Rule, lower: Rule, prose: Prose) -> bool:
    if not strip:
        return lower.position - upper.position < MAX_BLANK_STRIP_PT
    size = strip[0][0].size
    if any(
        row[0].left < upper.start - size
        or row[-1].right > upper.end + 1.5 * size
        or wording.is_caption_or_note(row[0].text)
        for row in strip
    ):
        return False
    if _widest_step(strip, upper, lower) > MAX_BLANK_HEIGHT_EM * size:
        return False
    lone = [row[0] for row in strip if not _is_divided(row)]
    wide = [row for row in strip if len(row) <= 2 and row[-1].width > 0.8 * upper.length]
    if len(lone) == len(strip):
        return len(strip) <= 2 and not wide and not any(phrase in prose for phrase in lone)
    if len(wide) > 1 or (wide and 2 * len(lone) >= len(strip)):
        return False
    in_columns = sum(
        row[0] in prose and row[-1] in prose and row[0].width > 0.25 * upper.length for row in strip
    )
    return len(strip) < 6 or in_columns < 0.6 * len(strip)


def _is_labels(strip: list[TextRow], upper: Rule, lower: Rule) -> bool:
    """Whether a strip is a close column of short labels, as in a table left to be filled in."""
    return (
        len(strip) > 1
        and all(
            len(row) == 1
            and row[0].right < upper.start + 0.4 * upper.length
            and not wording.is_caption(row[0].text)
            for row in strip
        )
        and _widest_step(strip, upper, lower) < 2.6 * strip[0][0].size
    )


def _widest_step(strip: list[TextRow], upper: Rule, lower: Rule) -> float:
    heights = [upper.position, *(row[0].center_y for row in strip), lower.position]
    return max(b - a for a, b in pairwise(heights))


def _is_divided(row: TextRow) -> bool:
    """Whether a row has cells, and is not just a note or list item behind its marker."""
    is_item = (
        len(row) == 2
        and wording.is_marker(row[0].text)
        and row[1].left - row[0].right < 1.5 * row[0].size
    )
    return len(row) > 1 and not is_item


def _opens_new_table(earlier: list[TextRow], strip: list[TextRow]) -> bool:
    """Whether a strip repeats the run's first row, as the header of the next table would."""
    first = next((row for row in earlier if len(row) > 1), None)
    return bool(first and len(earlier) > 2 and strip and _texts(strip[0]) == _texts(first))


def _texts(row: TextRow) -> list[str]:
    return [phrase.text for phrase in row]


def _trimmed(
    run: list[tuple[float, float, list[TextRow]]], left: float, right: float
) -> Iterator[Box]:
    divided = [i for i, (*_, strip) in enumerate(run) if any(map(_is_divided, strip))]
    if divided:
        first = divided[0]
        if (
            first
            and len(above := run[first - 1][2]) == 1
            and run[first - 1][1] - run[first - 1][0] < 2.6 * above[0][0].size
        ):
            first -= 1  # A heading over all the columns.
        last = divided[-1] if divided != [0] else min(1, len(run) - 1)  # A header needs a body.
        yield Box(left, run[first][0], right, run[last][1])


def without_title_and_notes(box: Box, rows: list[TextRow], ruling: Ruling) -> Box:
    """Trim a caption, or notes, that share the table's frame."""
    full = [r.position for r in ruling.horizontals if r.length > 0.9 * box.width]
    inner = between(ruling.verticals, box.left + 2 * SAME_END_PT, box.right - 2 * SAME_END_PT)
    if not inner:
        return box
    start, end = min(rule.start for rule in inner), max(rule.end for rule in inner)
    top = max((y for y in full if y <= start + SAME_END_PT), default=box.top)
    bottom = min((y for y in full if y >= end - SAME_END_PT), default=box.bottom)

    def is_apart(strip: list[TextRow]) -> bool:
        texts = [phrase.text for row in strip for phrase in row]
        if any(wording.is_caption_or_note(row[0].text) for row in strip):
            return not any(len(row) > 2 for row in strip)
        return all(len(row) == 1 for row in strip) and len("".join(texts)) >= MIN_NOTE_CHARS

    title = [row for row in rows if row[0].center_y < top]
    notes = [row for row in rows if row[0].center_y > bottom]
    return Box(
        box.left,
        top if is_apart(title) else box.top,
        box.right,
        bottom if is_apart(notes) else box.bottom,
    )
