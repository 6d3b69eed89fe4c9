"""A page's lines, tables and figures as one sequence of paragraphs and insets."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from quire_model.elements import Figure, Table
from quire_model.geometry import enclose
from quire_model.profile import Style
from quire_worker.formats.pdf.content import Line, transform_line, transformed
from quire_worker.formats.pdf.grouping import without
from quire_worker.formats.pdf.layout.columns import GuessedColumn, Item, find_bands, split_columns
from quire_worker.formats.pdf.layout.orientation import turn_matrix, turn_needed
from quire_worker.formats.pdf.layout.pairs import with_captions_after_figures
from quire_worker.formats.pdf.layout.paragraphs import (
    Paragraph,
    paragraph_of,
    split_paragraphs,
    usual_pitches,
)
from quire_worker.formats.pdf.layout.rows import (
    Inset,
    Row,
    build_rows,
    inset_of,
    level_rows,
    row_of,
)
from quire_worker.formats.pdf.layout.scripts import is_right_to_left

MARGIN_ZONE = 0.12  # Of the page's height.
MIN_MARGIN_GAP_EM = 1.0
MAX_OVERLAP_CHECKS = 100  # Rows, for one inset.

Part = Paragraph | Table | Figure
Column = list[Part]


def flow_columns(
    rows: list[Row],
    insets: Sequence[Table | Figure],
    body: Style,
    page_height: float,
    in_document: bool,
) -> tuple[list[Column], bool]:
    """Return the page's columns in reading order, and whether that order is partly a guess.

    `in_document` says that other pages were compared, so that running headers are gone.
    """
    em, rows = body.size, with_captions_after_figures(rows)
    backwards = 2 * sum(is_right_to_left(row.text) for row in rows) > len(rows)
    solid, overlapped = _by_overlap([inset_of(e, e.box) for e in insets if e.box], rows)
    head, items, foot = _set_margins_apart([*rows, *solid], em, page_height, in_document)
    columns = split_columns(items, em, backwards)
    _place_overlapped(columns, overlapped)
    runs = [list(_runs(column)) for column in columns]
    pitches = usual_pitches(run for column in runs for run in column if isinstance(run, list))
    flowed: list[Column] = [[] for _ in runs]
    for parts, column in zip(flowed, runs, strict=True):
        for run in column:
            if isinstance(run, list):
                parts += split_paragraphs(run, pitches, not body.monospace)
            else:
                parts.append(run)
    guessed = any(isinstance(column, GuessedColumn) for column in columns)
    return [_marginal(head, backwards), *flowed, _marginal(foot, backwards)], guessed


def sideways_paragraphs(lines: Sequence[Line], body: Style) -> list[Paragraph]:
    """Return the text that does not run with the page: a stamp, a spine, a watermark."""
    by_turn: defaultdict[int | None, list[Line]] = defaultdict(list)
    for line in lines:
        by_turn[turn_needed(line)].append(line)
    paragraphs = list(map(paragraph_of_line, by_turn.pop(None, [])))
    for turn, turned in by_turn.items():
        assert turn is not None
        there, back = turn_matrix(turn, 0, 0), turn_matrix((360 - turn) % 360, 0, 0)
        rows = build_rows(transform_line(line, there) for line in turned)
        for column in split_columns(list(rows), body.size):
            own = level_rows(row for row in column if isinstance(row, Row))
            for paragraph in split_paragraphs(own, usual_pitches([own]), False):
                paragraph.box = transformed(paragraph.box, back)
                paragraphs.append(paragraph)
    return paragraphs


def paragraph_of_line(line: Line) -> Paragraph:
    paragraph = paragraph_of([row_of(line.spans, line.box)], 0, 0)
    paragraph.box = line.box
    return paragraph


def _by_overlap(insets: list[Inset], rows: list[Row]) -> tuple[list[Inset], list[Inset]]:
    """Part the insets that have their place to themselves from those that text runs over."""
    if not insets:
        return [], []
    ordered = sorted(rows, key=lambda row: row.top + row.bottom)
    middles = [(row.top + row.bottom) / 2 for row in ordered]
    solid: list[Inset] = []
    overlapped: list[Inset] = []
    for inset in insets:
        start, stop = bisect_left(middles, inset.top), bisect_right(middles, inset.bottom)
        covered = any(
            min(row.right, inset.right) - max(row.left, inset.left) > row.size
            for row in ordered[start : min(stop, start + MAX_OVERLAP_CHECKS)]
        )
        (overlapped if covered else solid).append(inset)
    return solid, overlapped


def _place_overlapped(columns: list[list[Item]], insets: list[Inset]) -> None:
    """Add each inset to the column that it covers most."""
    if not insets:
        return
    frames = [enclose(column) for column in columns[:MAX_OVERLAP_CHECKS]]
    if not frames:
        columns.append(list(insets))
        return
    for inset in insets:
        shares = [frame.intersection(inset).area for frame in frames]
        columns[shares.index(max(shares))].append(inset)


def _set_margins_apart(
    items: list[Item], em: float, height: float, in_document: bool
) -> tuple[list[Row], list[Item], list[Row]]:
    """Set apart a line that stands alone above or below all else, so that it joins no column."""
    bands = find_bands([item for item in items if isinstance(item, Row)])
    if len(bands) < 2:
        return [], items, []
    head, foot = ([row for row in bands[at] if isinstance(row, Row)] for at in (0, -1))
    head_end = max(row.bottom for row in head)
    if head_end > MARGIN_ZONE * height or bands[1][0].top - head_end < MIN_MARGIN_GAP_EM * em:
        head = []
    gap = foot[0].top - max(row.bottom for row in bands[-2])
    if foot[0].top < (1 - MARGIN_ZONE) * height or gap < MIN_MARGIN_GAP_EM * em:
        foot = []
    if len(head) == 1 and head[0].size >= em and head_end > (0 if in_document else 0.085 * height):
        head = []  # It is more likely the heading that opens the page.
    if in_document and all(row.bold for row in head):
        head = []
    head, foot = (rows if _is_one_line(rows, em) else [] for rows in (head, foot))
    return head, without(items, head + foot), foot


def _is_one_line(rows: list[Row], em: float) -> bool:
    return all(row.size < 1.3 * em and row.top < rows[0].bottom for row in rows)


def _marginal(rows: list[Row], backwards: bool) -> Column:
    paragraphs = [
        paragraph_of([row], row.left, row.right)
        for row in sorted(rows, key=lambda row: row.left, reverse=backwards)
    ]
    for paragraph in paragraphs:
        paragraph.marginal = True
    return list(paragraphs)


def _runs(column: list[Item]) -> Iterator[list[Row] | Table | Figure]:
    """Yield a column's insets, and the rows between them."""
    rows = level_rows(item for item in column if isinstance(item, Row))
    insets = [item for item in column if isinstance(item, Inset)]
    if not insets:
        yield rows
        return
    ordered: list[Item] = sorted([*insets, *rows], key=lambda item: item.top)
    for is_row, group in groupby(ordered, key=lambda item: isinstance(item, Row)):
        items = list(group)
        if is_row:
            yield [item for item in items if isinstance(item, Row)]
        else:
            yield from (item.element for item in items if isinstance(item, Inset))
