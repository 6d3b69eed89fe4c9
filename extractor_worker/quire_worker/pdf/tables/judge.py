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
MIN_TEXT_ALIGNED_SHARE = 0.88  # Words line up by chance more often than numbers do.
MAX_CROSSING_SHARE = 0.13
ALIGNMENT_EM = 0.35


_PAGE_NUMBER = re.compile(r"\d{1,4}|[ivxl]{1,6}")
_EQUATION_NUMBER = re.compile(r"\([A-Z]?[\d.]{1,5}[a-z]?\)")
_MATH = re.compile("[=∑∏∫√∂∈≡≈⊂∪∩∀∃\u239b-\u23b3\uf8e5-\uf8fe\U0001d400-\U0001d7ff]")


def judge(grid: Grid, evidence: Evidence, plotted: list[Box]) -> float:
    """`plotted` holds the boxes of the page's bars and large curves."""
    filled = [area for area in grid.areas if area.phrases]
    row_count = len({a.top for a, b in pairwise(filled) if a.top == b.top})
    if len(grid.columns) == 1:
        return SURE if evidence == "lattice" and _is_boxed_list(grid, filled) else NOT_A_TABLE
    if len(grid.rows) < 2 or not row_count or _is_chart(grid, filled, plotted):
        return NOT_A_TABLE
    if _is_irregular(grid, filled) or _is_vertical_text(filled) or _is_listing(filled):
        return NOT_A_TABLE
    if evidence == "lattice":
        return _judge_lattice(grid, filled, row_count)
    if row_count == 1 and evidence != "alignment" and _is_worksheet(grid, filled):
        return LIKELY if evidence == "model" or filled[0].phrases[0].bold else POSSIBLE
    if row_count < 2 or _is_contents(grid, filled) or _is_list(grid, filled):
        return NOT_A_TABLE
    if evidence != "tags" and (
        (evidence != "model" and _is_prose(grid, filled)) or _is_mathematics(grid, filled)
    ):
        return NOT_A_TABLE
    if evidence == "alignment":
        return _judge_aligned(grid, filled, row_count)
    if evidence == "rules" and not any(row.divider for row in grid.rows[1:]):
        return max(POSSIBLE * (row_count > 2), _judge_aligned(grid, filled, row_count))
    numeric = grid.is_numeric
    if _is_regular(grid, filled):
        return (
            SURE if numeric or (row_count > 2 and not _has_guessed_rows(grid, filled)) else LIKELY
        )
    framed = (
        grid.rows[0].divider is not None
        and grid.rows[min(grid.header_rows, len(grid.rows) - 1)].divider is not None
    )
    vouched = numeric or (
        framed and row_count > 3 and _filled_share(grid, filled) >= MIN_FILLED_SHARE
    )
    return LIKELY if evidence == "model" or (vouched and row_count > 2) else POSSIBLE


def _judge_lattice(grid: Grid, filled: list[Area], row_count: int) -> float:
    headed = sum(a.last - a.first + 1 for a in filled if a.top == 0) >= len(grid.columns) - 1
    if _filled_share(grid, filled) < (0.1 if headed else 0.3) or len(filled) < 3:
        return NOT_A_TABLE
    if (
        not headed
        and _filled_share(grid, filled) < 0.6
        and _aligned_share(grid, filled) < MIN_ALIGNED_SHARE
    ):
        return NOT_A_TABLE
    if grid.divided_share == 0 and _is_prose(grid, filled):
        return NOT_A_TABLE
    if row_count < 2 and not (headed and grid.divided_share == 1):
        return NOT_A_TABLE
    if all(_flows(filled, column) for column in range(len(grid.columns))) and (
        grid.divided_share < 1 or len(grid.rows) < 3
    ):
        return NOT_A_TABLE
    return CERTAIN if grid.columns.ruled_share == 1 and grid.divided_share == 1 else SURE


def _judge_aligned(grid: Grid, filled: list[Area], row_count: int) -> float:
    """Judge a grid that has nothing but its alignment to vouch for it."""
    numeric = grid.is_numeric
    wide = len(grid.columns) > 2
    underlined = any(row.divider for row in grid.rows[1:])
    headed = underlined or all(area.phrases[0].bold for area in filled if area.top == 0)
    if not _is_regular(grid, filled):
        return POSSIBLE if (numeric or wide) and row_count > 3 else NOT_A_TABLE
    if row_count < 3:
        return (LIKELY if headed else POSSIBLE) if numeric and wide else NOT_A_TABLE
    if numeric:
        return SURE if underlined or (wide and row_count > 3) else LIKELY
    if _aligned_share(grid, filled) < MIN_TEXT_ALIGNED_SHARE:
        return POSSIBLE if headed or wide else NOT_A_TABLE
    if wide:
        return LIKELY if row_count > 3 or headed else POSSIBLE
    return (
        (LIKELY if row_count > 3 else POSSIBLE)
        if headed and not _is_all_bold(filled)
        else NOT_A_TABLE
    )


def _has_guessed_rows(grid: Grid, filled: list[Area]) -> bool:
    """Whether cells wrap with no rules to say where one row ends and the next begins."""
    wrapped = sum(len(area.phrases) > 1 for area in filled if area.top >= grid.header_rows)
    return grid.divided_share < 0.7 and wrapped > 0.1 * len(filled)


def _is_worksheet(grid: Grid, filled: list[Area]) -> bool:
    """Whether a full header stands over a rule and a column of labels, with the rest left blank."""
    headings = sum(area.top == 0 for area in filled)
    labels = sum(area.top > 0 and area.last == 0 for area in filled)
    is_full = headings == len(grid.columns) and headings + labels == len(filled)
    return is_full and labels > 1 and grid.rows[1].divider is not None


def _is_boxed_list(grid: Grid, filled: list[Area]) -> bool:
    lines = [phrase for area in filled for phrase in area.phrases]
    return (
        len(filled) > 3
        and grid.divided_share == 1
        and len(lines) <= 1.5 * len(filled)
        and not any(line.monospace or line.text.endswith((":", "?")) for line in lines)
    )


def _is_all_bold(filled: list[Area]) -> bool:
    return all(area.phrases[0].bold for area in filled if area.first)


def _is_regular(grid: Grid, filled: list[Area]) -> bool:
    """Whether the body is well filled, keeps to its columns and lines up within them."""
    body = [area for area in filled if area.top >= grid.header_rows]
    crossing = sum(area.last > area.first for area in body)
    return (
        _filled_share(grid, filled) >= MIN_FILLED_SHARE
        and crossing <= MAX_CROSSING_SHARE * len(body)
        and _aligned_share(grid, filled) >= MIN_ALIGNED_SHARE
    )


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
    """The boxes of a form or diagram share few edges, so that many span and many are blank."""
    spanning = sum(area.last > area.first for area in filled if area.top >= grid.header_rows)
    limit = 0.2 if _filled_share(grid, filled) < 0.55 else 0.6
    return len(grid.columns) > 4 and spanning > limit * len(filled)


def _is_vertical_text(filled: list[Area]) -> bool:
    """Characters set one below another fall into rows and columns by themselves."""
    phrases = [phrase for area in filled for phrase in area.phrases]
    return (
        2 * sum(len(p.text) == 1 and wording.is_unspaced(p.text) for p in phrases)
        > len(phrases)
        > 60
    )


def _is_prose(grid: Grid, filled: list[Area]) -> bool:
    """Whether the rows are only the lines of running text, in columns or beside a side note."""
    flowing = [column for column in range(len(grid.columns)) if _flows(filled, column)]
    if not flowing or (grid.divided_share > 0.7 and len(grid.rows) > 2):
        return False
    cells = [area for area in filled if area.first in flowing]
    broken = sum(
        b.text[0].islower()
        and a.text[-1] != "."
        and a.phrases[-1].width > 0.8 * max(p.width for p in (*a.phrases, *b.phrases))
        for column in flowing
        for a, b in pairwise(area for area in cells if area.first == column)
    )
    one_row = max(len(area.phrases) for area in cells) > max(
        7, 0.5 * sum(len(a.phrases) for a in cells)
    )
    return one_row or broken > 0.3 * len(cells) or (0 in flowing and len(flowing) > 1)


def _flows(filled: list[Area], column: int) -> bool:
    """Whether a column's lines are long, and often start in the middle of a sentence."""
    lines = [phrase for area in filled if area.first == column for phrase in area.phrases]
    return (
        len(lines) > 2
        and median(line.width / line.size for line in lines) > 10
        and sum(not line.text[0].isupper() and not line.text[0].isdigit() for line in lines)
        > 0.3 * len(lines)
    )


def _is_listing(filled: list[Area]) -> bool:
    """Whether the rows are lines of code behind their numbers."""
    pairs = [(a, b) for a, b in pairwise(filled) if a.top == b.top and a.first == 0]
    code = sum(
        a.text.replace(" ", "").isdecimal()
        and b.phrases[0].monospace
        and not wording.is_value(b.text)
        for a, b in pairs
    )
    return code > 0.9 * len(pairs)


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


def _is_mathematics(grid: Grid, filled: list[Area]) -> bool:
    """Displayed equations line up too, most of all with their numbers at the margin."""
    if grid.divided_share > 0.7 and len(grid.rows) > 3 and grid.rows[0].divider:
        return False
    signed = {area.top for area in filled if _MATH.search(area.text)}
    endings = [area.text for area in filled if area.first == len(grid.columns) - 1]
    numbered = 2 * sum(bool(_EQUATION_NUMBER.fullmatch(text)) for text in endings) > len(endings)
    return bool(signed) and (numbered or len(signed) >= 0.5 * len(grid.rows))


def _is_chart(grid: Grid, filled: list[Area], plotted: list[Box]) -> bool:
    """A full grid stays a table, whatever is drawn in or behind it."""
    has_words = any(any(map(str.isalpha, area.text)) for area in filled)
    is_full = _filled_share(grid, filled) > 0.85
    if is_full and has_words and len(filled) > 15:
        return False
    if not is_full and not has_words and len(filled) < 40:
        return True
    box = grid.box
    return any(
        (mark.share_inside(box) > 0.4 or box.share_inside(mark) > 0.4)
        and (box.share_inside(mark) < 0.98 or not has_words)
        for mark in plotted
    )
