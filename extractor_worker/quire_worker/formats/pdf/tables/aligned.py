"""Where tables without rules may be: runs of rows that leave the same gaps."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from quire_model.geometry import Box, enclose
from quire_worker.formats.pdf.grouping import runs_of
from quire_worker.formats.pdf.tables import wording
from quire_worker.formats.pdf.tables.phrases import Phrase, TextRow, text_rows
from quire_worker.formats.pdf.tables.prose import Prose

MAX_ROW_GAP_EM = 2.8
MAX_LONE_ROWS = 5  # Section titles and wrapped lines, one after another.
COLUMN_REACH_EM = 4.0  # How far above and below a paragraph its column of the page extends.
MAX_OPEN_RUNS = 6
NEW_HEADER_GAP_EM = 0.9


def aligned_regions(phrases: Sequence[Phrase], prose: Prose) -> Iterator[Box]:
    whole_rows = text_rows(phrase for phrase in phrases if phrase not in prose)
    rows = [part for row in whole_rows for part in _by_page_column(row, prose.paragraphs)]
    runs: list[list[int]] = []
    for index, row in enumerate(rows):
        if len(row) < 2 or (len(row) == 2 and wording.is_bullet(row[0].text)):
            continue
        run = next((r for r in reversed(runs[-MAX_OPEN_RUNS:]) if _overlap(rows[r[-1]], row)), None)
        if run and _same_table(rows[run[-1]], rows[run[-1] + 1 : index], row, prose.paragraphs):
            run.append(index)
        else:
            runs.append([index])
    for run in runs:
        if len(run) > 1:
            yield enclose(phrase for index in run for phrase in rows[index])


def split_at_new_headers(box: Box, rows: Sequence[TextRow]) -> Iterator[Box]:
    """Cut a region wherever, after rows of data and a space, another header begins."""
    top = box.top
    data_count = 0
    for index, row in enumerate(rows):
        if data_count > 1 and (
            _opens_header(rows[index - 1], rows[index : index + 6])
            or _opens_wider_table(rows[:index], rows[index : index + 3])
        ):
            bottom = max(phrase.bottom for phrase in rows[index - 1])
            yield Box(box.left, top, box.right, bottom + 0.4 * row[0].size)
            top, data_count = min(phrase.top for phrase in row), 0
        data_count += has_data(row)
    yield Box(box.left, top, box.right, box.bottom)


def has_data(row: TextRow) -> bool:
    return len(row) > 1 and 2 * sum(wording.is_datum(p.text) for p in row[1:]) >= len(row) - 1


def share_gaps(one: TextRow, other: TextRow) -> bool:
    fewer, more = sorted((one, other), key=len)
    kept = sum(
        not any(p.left <= before.right and p.right >= after.left for p in more)
        for before, after in pairwise(fewer)
    )
    return 2 * kept > len(fewer) - 1


def _opens_header(above: TextRow, rows: Sequence[TextRow]) -> bool:
    if not has_data(above) or rows[0][0].top - above[0].bottom < NEW_HEADER_GAP_EM * above[0].size:
        return False
    end = next((index for index, row in enumerate(rows) if has_data(row)), 0)
    headings = [[p for p in row if p.left > above[0].right] for row in rows[:end]]
    return any(
        len(row) >= min(2, len(above) - 1) and 2 * len(row) >= len(above) - 1 for row in headings
    ) and not any(wording.is_datum(phrase.text) for row in headings for phrase in row)


def _opens_wider_table(above: Sequence[TextRow], rows: Sequence[TextRow]) -> bool:
    """A bold header, after a space, with more columns than the summary above it has."""
    head = rows[0]
    return (
        head[0].top - above[-1][0].bottom >= NEW_HEADER_GAP_EM * head[0].size
        and all(phrase.bold and not wording.is_value(phrase.text) for phrase in head)
        and len(head) > max(map(len, above))
        and any(len(row) >= len(head) - 1 for row in rows[1:])
    )


def _overlap(one: TextRow, other: TextRow) -> bool:
    return one[0].left < other[-1].right and other[0].left < one[-1].right


def _by_page_column(row: TextRow, paragraphs: Sequence[Box]) -> list[TextRow]:
    """Divide a row where it passes from one of the page's columns of prose into the next."""
    if len(row) == 1:
        return [row]
    size, middle = row[0].size, row[0].center_y
    reach = COLUMN_REACH_EM * size
    near = [box for box in paragraphs if box.top - reach < middle < box.bottom + reach]
    # Inside a paragraph's own height its column is certain; above or below, it takes two.
    near = [
        box
        for box in near
        if box.top < middle < box.bottom
        or any(
            other.left > box.right or other.right < box.left
            for other in paragraphs
            if other.top < box.bottom + reach and other.bottom > box.top - reach
        )
    ]

    def stays_in_column(part: TextRow, after: Phrase) -> bool:
        end, start = part[-1].right, after.left
        return not any(end - size < b.right < start or end < b.left < start + size for b in near)

    return list(runs_of(row, stays_in_column))


def _same_table(
    above: TextRow, between: Sequence[TextRow], row: TextRow, paragraphs: Sequence[Box]
) -> bool:
    left, right = min(above[0].left, row[0].left), max(above[-1].right, row[-1].right)
    size = row[0].size
    lone = [
        r[0]
        for r in between[: 4 * MAX_LONE_ROWS]
        if r[-1].right > left - 2 * size and r[0].left < right
    ]
    if len(lone) > MAX_LONE_ROWS or wording.is_caption(row[0].text):
        return False
    if any(
        b.top - a.bottom > MAX_ROW_GAP_EM * size for a, b in pairwise([above[0], *lone, row[0]])
    ):
        return False
    top, bottom = above[0].center_y, row[0].center_y
    if any(top < p.center_y < bottom and p.left < right and p.right > left for p in paragraphs):
        return False
    stub_end, second = min(above[0].right, row[0].right), max(above[1].left, row[1].left)
    return share_gaps(above, row) and not any(
        wording.is_caption_or_note(phrase.text)
        or (phrase.left < stub_end and phrase.right > second + size)
        for phrase in lone
    )
