"""How sure we are that a grid is a table, and not prose, a list, code, contents or a chart."""

import re
from itertools import pairwise
from statistics import median
from typing import Literal

from quire_model.geometry import Box
from quire_worker.pdf.tables import wording
from quire_worker.pdf.tables.grid import Area, Grid

Evidence = Literal["lattice", "rules", "alignment", "tags", "model"]

NOT_A_TABLE = 0.0
POSSIBLE = 0.4  # Left as text, unless the layout model sees a table too.
LIKELY = 0.65  # A table, unless the layout model sees none.
SURE = 0.85
CERTAIN = 0.97

MIN_FILLED_SHARE = 0.45
MIN_ALIGNED_SHARE = 0.7
ALIGNMENT_EM = 0.35


_PAGE_NUMBER = re.compile(r"\d{1,4}|[ivxl]{1,6}")
_MATH = re.compile("[=∑∏∫√∂∈≡≈⊂∪∩∀∃\u239b-\u23b3\uf8e5-\uf8fe\U0001d400-\U0001d7ff]")


def judge(grid: Grid, evidence: Evidence, plotted: list[Box]) -> float:
    filled = [area for area in grid.areas if area.phrases]
    divided_rows = {a.top for a, b in pairwise(filled) if a.top == b.top}
    if len(grid.rows) < 2 or not divided_rows or _is_chart(grid, filled, plotted):
        return NOT_A_TABLE
    if evidence == "lattice":
        return _judge_lattice(grid, filled, len(divided_rows))
    if len(divided_rows) < 2 or _is_contents(grid, filled) or _is_list(grid, filled):
        return NOT_A_TABLE
    if _is_prose(grid, filled) or _is_mathematics(filled):
        return NOT_A_TABLE
    if evidence == "model":
        return LIKELY
    return _judge_open(grid, filled, len(divided_rows), evidence)


def _judge_lattice(grid: Grid, filled: list[Area], row_count: int) -> float:
    headed = sum(a.last - a.first + 1 for a in filled if a.top == 0) >= len(grid.columns) - 1
    if _filled_share(grid, filled) < (0.1 if headed else 0.3) or len(filled) < 3:
        return NOT_A_TABLE
    if row_count < 2 and not (headed and grid.divided_share == 1):
        return NOT_A_TABLE
    if _is_prose(grid, filled) or _is_irregular(grid, filled):
        return NOT_A_TABLE
    return CERTAIN if grid.columns.ruled_share == 1 and grid.divided_share == 1 else SURE


def _judge_open(grid: Grid, filled: list[Area], row_count: int, evidence: Evidence) -> float:
    """Judge a grid that has no vertical rules to vouch for its columns."""
    body = [area for area in filled if area.top >= grid.header_rows and area.first > 0]
    numeric = sum(wording.is_value(area.text) for area in body) >= 0.5 * len(body) > 0
    regular = (
        _filled_share(grid, filled) >= MIN_FILLED_SHARE
        and _aligned_share(grid, filled) >= MIN_ALIGNED_SHARE
    )
    wide = len(grid.columns) > 2
    underlined = sum(row.divider is not None for row in grid.rows[1:]) > 0
    if evidence != "alignment" and (underlined or evidence == "tags"):
        if regular:
            return SURE if numeric or row_count > 2 else LIKELY
        return LIKELY if numeric and row_count > 2 else POSSIBLE
    if not regular:
        return POSSIBLE if numeric and row_count > 3 else NOT_A_TABLE
    if row_count < 3:
        return (
            LIKELY
            if numeric and wide and underlined
            else POSSIBLE
            if numeric and wide
            else NOT_A_TABLE
        )
    if numeric:
        return SURE if underlined or (wide and row_count > 3) else LIKELY
    if wide:
        return LIKELY if row_count > 3 else POSSIBLE
    headed = underlined or all(area.phrases[0].bold for area in filled if area.top == 0)
    return POSSIBLE if headed else NOT_A_TABLE


def _filled_share(grid: Grid, filled: list[Area]) -> float:
    return len(filled) / len(grid.areas)


def _aligned_share(grid: Grid, filled: list[Area]) -> float:
    """Return how many cells share an edge or their centre with another in their column."""
    aligned = total = 0
    for column in range(len(grid.columns)):
        phrases = [
            a.phrases[0]
            for a in filled
            if a.first == a.last == column and a.top >= min(grid.header_rows, len(grid.rows) - 2)
        ]
        near: set[int] = set()
        for edges in (
            [p.left for p in phrases],
            [p.right for p in phrases],
            [p.center_x for p in phrases],
        ):
            for i, j in pairwise(sorted(range(len(edges)), key=edges.__getitem__)):
                if edges[j] - edges[i] <= ALIGNMENT_EM * phrases[i].size:
                    near.update((i, j))
        aligned += len(near)
        total += len(phrases)
    return aligned / max(1, total)


def _is_irregular(grid: Grid, filled: list[Area]) -> bool:
    """The boxes of a form or diagram share few edges, so nearly all of them span."""
    spanning = sum(area.last > area.first for area in filled)
    return len(grid.columns) > 3 and spanning > 0.6 * len(filled)


def _is_prose(grid: Grid, filled: list[Area]) -> bool:
    """Whether the columns are those of running text: all of them long, with no short label."""
    lines = [
        [p for a in filled if a.first == column for p in a.phrases]
        for column in range(len(grid.columns))
    ]
    flowing = [
        len(column) > 3
        and median(p.width / p.size for p in column) > 10
        and sum(not p.text[0].isupper() and not p.text[0].isdigit() for p in column)
        > 0.4 * len(column)
        for column in lines
    ]
    return all(flowing) and (grid.divided_share < 1 or len(grid.rows) < 3)


def _is_list(grid: Grid, filled: list[Area]) -> bool:
    markers = [area.text for area in filled if area.first == 0 and area.last == 0]
    return len(grid.columns) == 2 and sum(map(wording.is_marker, markers)) >= 0.7 * len(markers)


def _is_contents(grid: Grid, filled: list[Area]) -> bool:
    """Whether the rows are titles that end in rising page numbers."""
    last = len(grid.columns) - 1
    endings = [area.text for area in filled if area.first == last]
    pages = [int(text) for text in endings if text.isdecimal() and len(text) < 5]
    if (
        last > 3
        or len(pages) < 3
        or sum(bool(_PAGE_NUMBER.fullmatch(t)) for t in endings) < 0.8 * len(endings)
    ):
        return False
    titles = [area.text for area in filled if area.last == last - 1]
    heading = endings[0].casefold() if not _PAGE_NUMBER.fullmatch(endings[0]) else "page"
    return (
        sum(a <= b for a, b in pairwise(pages)) >= 0.85 * (len(pages) - 1)
        and 2 * sum(map(wording.is_value, titles)) < len(titles)
        and (
            heading.startswith(("pag", "pág", "seite")) or not any(row.divider for row in grid.rows)
        )
        and (heading.startswith(("pag", "pág", "seite")) or len(pages) > 7)
    )


def _is_mathematics(filled: list[Area]) -> bool:
    return sum(_MATH.search(area.text) is not None for area in filled) > 0.3 * len(filled)


def _is_chart(grid: Grid, filled: list[Area], plotted: list[Box]) -> bool:
    """A full grid stays a table, whatever is drawn in or behind it."""
    if _filled_share(grid, filled) > 0.85 and len(filled) > 15:
        return False
    box = grid.box
    return any(
        (mark.share_inside(box) > 0.4 or box.share_inside(mark) > 0.4)
        and box.share_inside(mark) < 0.98
        for mark in plotted
    )
