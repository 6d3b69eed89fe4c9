"""Where tables may be: in a lattice of rules, between rules of one length, or in aligned text."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from quire_model.geometry import Box
from quire_worker.pdf.graphics import Rule
from quire_worker.pdf.tables import wording
from quire_worker.pdf.tables.phrases import Phrase, TextRow, box_of, text_rows
from quire_worker.pdf.tables.ruling import Ruling, between, lattices

MIN_TABLE_WIDTH_PT = 50.0
SAME_END_PT = 4.0  # Between the ends of two rules of one table.
MAX_ROW_GAP_EM = 2.8
MAX_ADJOINING_GAP_EM = 1.3  # For a row outside a table's rules.
MAX_LONE_ROWS = 5  # Section titles and wrapped lines, one after another.
MIN_NOTE_CHARS = 70


def lattice_regions(ruling: Ruling) -> list[Box]:
    """Return the boxes of the lattices that have an inner vertical rule, smallest first."""
    boxes = []
    for lattice in lattices(ruling):
        box = lattice.box
        inner = between(lattice.verticals, box.left + 2 * SAME_END_PT, box.right - 2 * SAME_END_PT)
        if inner and box.width >= MIN_TABLE_WIDTH_PT:
            boxes.append(box)
    return sorted(_stacked(boxes), key=lambda box: box.area)


def _stacked(boxes: list[Box]) -> list[Box]:
    """Join lattices that are rows of one table, drawn a little apart."""
    joined: list[Box] = []
    for box in sorted(boxes, key=lambda box: box.top):
        for index in range(max(0, len(joined) - 8), len(joined)):
            other = joined[index]
            same_width = (
                max(abs(other.left - box.left), abs(other.right - box.right)) <= SAME_END_PT
            )
            if same_width and box.top - other.bottom <= 1.5 * SAME_END_PT:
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
            stacks.setdefault(next((key for key in near if key in stacks), near[0]), []).append(
                rule
            )
    return sorted((s for s in stacks.values() if len(s) > 1), key=lambda s: -s[0].length)


def stack_regions(stack: list[Rule], phrases: Sequence[Phrase], prose: set[int]) -> Iterator[Box]:
    """Return the runs of strips between a stack's rules that read as rows of one table."""
    left, right = stack[0].start, stack[0].end
    rows = text_rows(p for p in phrases if p.right > left and p.left < right)
    run: list[tuple[float, float, list[TextRow]]] = []
    for upper, lower in pairwise(stack):
        strip = [row for row in rows if upper.position < row[0].center_y < lower.position]
        if _is_tabular(strip, upper, lower, prose):
            if _opens_new_table([row for *_, earlier in run for row in earlier], strip):
                yield from _trimmed(run, left, right)
                run = []
            run.append((upper.position, lower.position, strip))
        else:
            yield from _trimmed(run, left, right)
            run = []
    yield from _trimmed(run, left, right)


def _is_tabular(strip: list[TextRow], upper: Rule, lower: Rule, prose: set[int]) -> bool:
    if not strip:
        return lower.position - upper.position < 30
    size = strip[0][0].size
    if any(
        row[0].left < upper.start - size or row[-1].right > upper.end + 1.5 * size for row in strip
    ):
        return False
    if any(wording.is_caption(row[0].text) or wording.is_note(row[0].text) for row in strip):
        return False
    edges = [upper.position, *(row[0].center_y for row in strip), lower.position]
    if max(b - a for a, b in pairwise(edges)) > 2.5 * MAX_ROW_GAP_EM * size:
        return False
    lone = [row[0] for row in strip if len(row) == 1]
    if len(lone) == len(strip):
        return len(strip) <= 2 and not any(id(phrase) in prose for phrase in lone)
    wide = sum(phrase.width > 0.8 * upper.length for phrase in lone)
    return wide < 2 and not all(
        id(row[0]) in prose and id(row[-1]) in prose for row in strip[1:3] or [[upper]]
    )


def _opens_new_table(earlier: list[TextRow], strip: list[TextRow]) -> bool:
    """Whether a strip repeats the run's first row, as the header of the next table would."""
    first = next((row for row in earlier if len(row) > 1), None)
    return bool(first and len(earlier) > 2 and strip and _texts(strip[0]) == _texts(first))


def _texts(row: TextRow) -> list[str]:
    return [phrase.text for phrase in row]


def _trimmed(
    run: list[tuple[float, float, list[TextRow]]], left: float, right: float
) -> Iterator[Box]:
    divided = [i for i, (*_, strip) in enumerate(run) if any(len(row) > 1 for row in strip)]
    if divided:
        first = divided[0]
        if (
            first
            and len(above := run[first - 1][2]) == 1
            and run[first - 1][1] - run[first - 1][0] < 2.6 * above[0][0].size
        ):
            first -= 1  # A heading over all the columns.
        yield Box(left, run[first][0], right, run[divided[-1]][1])


def aligned_regions(phrases: Sequence[Phrase], prose: set[int]) -> Iterator[Box]:
    """Return the boxes of the runs of rows that leave the same gaps between their phrases."""
    rows = text_rows(phrase for phrase in phrases if id(phrase) not in prose)
    paragraphs = [phrase for phrase in phrases if id(phrase) in prose]
    rows = [kept for row in rows if (kept := _outside_text_columns(row, paragraphs))]
    divided = [index for index, row in enumerate(rows) if len(row) > 1]
    runs: list[list[int]] = []
    for index in divided:
        if runs and _same_table(rows, runs[-1], index, paragraphs):
            runs[-1].append(index)
        else:
            runs.append([index])
    for run in runs:
        if len(run) > 1:
            yield box_of(phrase for index in run for phrase in rows[index])


def _outside_text_columns(row: TextRow, paragraphs: list[Phrase]) -> TextRow:
    """Drop a heading or short line that belongs to a column of prose beside the table."""
    if len(row) == 1:
        return row
    size, middle = row[0].size, row[0].center_y
    near = [line for line in paragraphs if abs(line.center_y - middle) < 3 * size]
    for edge, others in ((row[0], row[1:]), (row[-1], row[:-1])):
        for line in near:
            if line.left - size < edge.left and edge.right < line.right + size:
                if all(p.left > line.right or p.right < line.left for p in others):
                    return others
                break
    return row


def _same_table(rows: list[TextRow], run: list[int], index: int, paragraphs: list[Phrase]) -> bool:
    above, row = rows[run[-1]], rows[index]
    left, right = min(above[0].left, row[0].left), max(above[-1].right, row[-1].right)
    lone = [
        r[0]
        for r in rows[run[-1] + 1 : index]
        if r[0].right > left - 20 * r[0].size and r[0].left < right
    ]
    size = row[0].size
    steps = [above[0], *lone, row[0]]
    widest = max(b.top - a.bottom for a, b in pairwise(steps))
    if (
        len(lone) > MAX_LONE_ROWS
        or widest > MAX_ROW_GAP_EM * size
        or wording.is_caption(row[0].text)
    ):
        return False
    top, bottom = above[0].center_y, row[0].center_y
    if any(top < p.center_y < bottom and p.left < right and p.right > left for p in paragraphs):
        return False
    second = max(above[1].left, row[1].left)
    for phrase in lone:
        if wording.is_caption(phrase.text) or wording.is_note(phrase.text):
            return False
        if (
            phrase.left < min(above[0].right, row[0].right)
            and phrase.right > second + size
            and len(run) > 1
            and _has_data(above)
        ):
            return False
    if (
        len(run) > 1
        and _has_data(above)
        and not _has_data(row)
        and widest > 0.8 * size
        and (len(row) > 2 or row[0].left > above[0].right)
    ):
        return False  # The header of the next table.
    return _share_gaps(above, row)


def _has_data(row: TextRow) -> bool:
    return 2 * sum(wording.is_datum(phrase.text) for phrase in row[1:]) >= len(row) - 1


def _share_gaps(one: TextRow, other: TextRow) -> bool:
    fewer, more = sorted((one, other), key=len)
    kept = sum(
        not any(p.left <= before.right and p.right >= after.left for p in more)
        for before, after in pairwise(fewer)
    )
    return (
        2 * kept > len(fewer) - 1
        and one[0].left < other[-1].right
        and other[0].left < one[-1].right
    )


def grown(box: Box, phrases: Sequence[Phrase], prose: set[int], ruled: bool) -> Box:
    """Add the header lines above a region and the rows and wrapped lines below it."""
    beside = [p for p in phrases if p.right > box.left and p.left < box.right]
    inside = text_rows(p for p in beside if box.top <= p.center_y <= box.bottom)
    if not (divided := [row for row in inside if len(row) > 1]):
        return box
    model = max(divided, key=len)
    top, bottom = box.top, box.bottom
    last = inside[-1]
    for row in text_rows(p for p in beside if p.center_y > box.bottom):
        if not _adjoins(row, row[0].top - bottom, box, prose) or not _fits_below(
            row, last, model, ruled
        ):
            break
        bottom, last = max(p.bottom for p in row), row
    for row in reversed(text_rows(p for p in beside if p.center_y < box.top)):
        if not _adjoins(row, top - row[0].bottom, box, prose) or not _fits_above(
            row, model, box, ruled
        ):
            break
        top = min(p.top for p in row)
    return Box(box.left, top, box.right, bottom)


def _adjoins(row: TextRow, gap: float, box: Box, prose: set[int]) -> bool:
    first = row[0]
    return (
        gap <= MAX_ADJOINING_GAP_EM * first.size
        and first.left > box.left - 2 * first.size
        and row[-1].right < box.right + 2 * first.size
        and not any(id(phrase) in prose for phrase in row)
        and not (wording.is_caption(first.text) or wording.is_note(first.text))
    )


def _fits_columns(row: TextRow, model: TextRow) -> bool:
    return all(sum(m.left < p.right and m.right > p.left for m in model) <= 1 for p in row)


def _fits_below(row: TextRow, last: TextRow, model: TextRow, ruled: bool) -> bool:
    if not _fits_columns(row, model):
        return False
    if len(row) > 1:
        return (
            not wording.is_marker(row[0].text)
            and (not ruled or 2 * len(row) >= len(model))
            and row[1].left > model[0].right
        )
    phrase = row[0]
    upper = next((p for p in last if p.left < phrase.right and p.right > phrase.left), None)
    if ruled or upper is None or phrase.top - upper.bottom > 0.5 * phrase.size:
        return False
    return wording.runs_on(upper.text, phrase.text) or phrase.left > model[0].right


def _fits_above(row: TextRow, model: TextRow, box: Box, ruled: bool) -> bool:
    if len(row) > 1:
        return (
            _share_gaps(row, model)
            and (not ruled or row[0].left > model[0].right or _fits_columns(row, model))
            and not wording.is_marker(row[0].text)
        )
    phrase = row[0]
    off_center = phrase.center_x - box.center_x > phrase.size
    return (
        not ruled
        and phrase.left > model[0].right
        and off_center
        and phrase.size < 1.15 * model[0].size
    )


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
        if any(wording.is_caption(row[0].text) or wording.is_note(row[0].text) for row in strip):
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
