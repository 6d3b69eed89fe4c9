"""How sure we are that a grid is a table. The figures rank evidence: they are not probabilities."""

from itertools import pairwise
from typing import Literal

from quire_model.geometry import Box
from quire_worker.formats.pdf.tables import lookalikes
from quire_worker.formats.pdf.tables.grid import Grid

Evidence = Literal["lattice", "rules", "alignment", "tags", "model"]

NOT_A_TABLE = 0.0
POSSIBLE = 0.4  # Left as text, unless the layout model sees a table too.
LIKELY = 0.65  # A table, though worth asking the layout model about.
SURE = 0.85
CERTAIN = 0.97

MIN_FILLED_SHARE = 0.45
MIN_LATTICE_FILLED_SHARE = 0.3
MIN_HEADED_LATTICE_FILLED_SHARE = 0.1  # A worksheet has little but its header.
MIN_ALIGNED_SHARE = 0.7
MIN_TEXT_ALIGNED_SHARE = 0.88  # Words line up by chance more often than numbers do.
MAX_CROSSING_SHARE = 0.13
MAX_WRAPPED_SHARE = 0.1
ALIGNMENT_EM = 0.35


def judge(grid: Grid, evidence: Evidence, plotted: list[Box]) -> float:
    """`plotted` holds the boxes of the page's bars and large curves."""
    if len(grid.columns) == 1:
        return SURE if evidence == "lattice" and _is_boxed_list(grid) else NOT_A_TABLE
    # Only a row with two or more cells filled says anything about columns.
    row_count = len({a.top for a, b in pairwise(grid.filled) if a.top == b.top})
    if len(grid.rows) < 2 or not row_count or _is_lookalike(grid, evidence, plotted):
        return NOT_A_TABLE
    if evidence == "lattice":
        return _judge_lattice(grid, row_count)
    if row_count == 1:
        if evidence == "alignment" or not _is_worksheet(grid):
            return NOT_A_TABLE
        return LIKELY if evidence == "model" or _has_bold_header(grid) else POSSIBLE
    if evidence == "alignment":
        return _judge_aligned(grid, row_count)
    if evidence == "rules" and grid.divided_share == 0:  # Only a frame around aligned text.
        return max(POSSIBLE if row_count > 2 else NOT_A_TABLE, _judge_aligned(grid, row_count))
    return _judge_vouched(grid, evidence, row_count)


def _is_lookalike(grid: Grid, evidence: Evidence, plotted: list[Box]) -> bool:
    """The stronger the evidence for a table, the fewer doubts are raised against it."""
    tests = [lookalikes.is_form, lookalikes.is_vertical_text, lookalikes.is_listing]
    if evidence != "lattice":
        tests += [lookalikes.is_contents, lookalikes.is_list]
    if evidence not in ("lattice", "tags"):
        tests.append(lookalikes.is_mathematics)
    if evidence in ("rules", "alignment") or (evidence == "lattice" and grid.divided_share == 0):
        tests.append(lookalikes.is_prose)
    return lookalikes.is_chart(grid, plotted) or any(test(grid) for test in tests)


def _judge_lattice(grid: Grid, row_count: int) -> float:
    heading_width = sum(area.last - area.first + 1 for area in grid.filled if area.top == 0)
    headed = heading_width >= len(grid.columns) - 1
    least = MIN_HEADED_LATTICE_FILLED_SHARE if headed else MIN_LATTICE_FILLED_SHARE
    if grid.filled_share < least or len(grid.filled) < 3:
        return NOT_A_TABLE
    if not headed and grid.filled_share < 0.6 and _aligned_share(grid) < MIN_ALIGNED_SHARE:
        return NOT_A_TABLE
    fully_divided = grid.divided_share == 1
    if row_count < 2 and not (headed and fully_divided):
        return NOT_A_TABLE
    all_prose = len(lookalikes.flowing_columns(grid)) == len(grid.columns)
    if all_prose and (not fully_divided or len(grid.rows) < 3):
        return NOT_A_TABLE
    return CERTAIN if grid.columns.ruled_share == 1 and fully_divided else SURE


def _judge_vouched(grid: Grid, evidence: Evidence, row_count: int) -> float:
    """Judge a grid without vertical rules that horizontal ones, tags or the model speak for."""
    if _is_regular(grid):
        is_plain = grid.is_numeric or (row_count > 2 and not _has_guessed_rows(grid))
        return SURE if is_plain else LIKELY
    if evidence == "model" or (grid.is_numeric and row_count > 2):
        return LIKELY
    header_is_ruled = grid.rows[0].divider and grid.rows[grid.header_rows].divider
    is_ample = row_count > 3 and grid.filled_share >= MIN_FILLED_SHARE
    return LIKELY if header_is_ruled and is_ample else POSSIBLE


def _judge_aligned(grid: Grid, row_count: int) -> float:
    """Judge a grid that has nothing but its alignment to speak for it."""
    numeric, wide = grid.is_numeric, len(grid.columns) > 2
    underlined = grid.divided_share > 0
    headed = underlined or _has_bold_header(grid)
    if not _is_regular(grid):
        return POSSIBLE if (numeric or wide) and row_count > 3 else NOT_A_TABLE
    if row_count < 3:
        return (LIKELY if headed else POSSIBLE) if numeric and wide else NOT_A_TABLE
    if numeric:
        return SURE if underlined or (wide and row_count > 3) else LIKELY
    if _aligned_share(grid) < MIN_TEXT_ALIGNED_SHARE:
        return POSSIBLE if headed or wide else NOT_A_TABLE
    if wide:
        return LIKELY if row_count > 3 or headed else POSSIBLE
    if not headed or all(area.phrases[0].bold for area in grid.column(1)):
        return NOT_A_TABLE
    return LIKELY if row_count > 3 else POSSIBLE


def _has_bold_header(grid: Grid) -> bool:
    return all(area.phrases[0].bold for area in grid.filled if area.top == 0)


def _has_guessed_rows(grid: Grid) -> bool:
    """Whether cells wrap with no rules to say where one row ends and the next begins."""
    wrapped = sum(len(area.phrases) > 1 for area in grid.body)
    return not grid.has_ruled_rows and wrapped > MAX_WRAPPED_SHARE * len(grid.filled)


def _is_worksheet(grid: Grid) -> bool:
    """Whether a full header stands over a rule and a column of labels, with the rest left blank."""
    headings = sum(area.top == 0 for area in grid.filled)
    labels = sum(area.top > 0 and area.last == 0 for area in grid.filled)
    is_full = headings == len(grid.columns) and headings + labels == len(grid.filled)
    return is_full and labels > 1 and grid.rows[1].divider is not None


def _is_boxed_list(grid: Grid) -> bool:
    """Whether one column holds short entries, and neither code nor the prompts of a form."""
    lines = [phrase for area in grid.filled for phrase in area.phrases]
    return (
        len(grid.filled) > 3
        and grid.divided_share == 1
        and len(lines) <= 1.5 * len(grid.filled)
        and not any(line.monospace or line.text.endswith((":", "?")) for line in lines)
    )


def _is_regular(grid: Grid) -> bool:
    """Whether the body is well filled, keeps to its columns and lines up within them."""
    crossing = sum(area.last > area.first for area in grid.body)
    return (
        grid.filled_share >= MIN_FILLED_SHARE
        and crossing <= MAX_CROSSING_SHARE * len(grid.body)
        and _aligned_share(grid) >= MIN_ALIGNED_SHARE
    )


def _aligned_share(grid: Grid) -> float:
    """Return how many cells share an edge or their centre with another in their column."""
    first_row = min(grid.header_rows, len(grid.rows) - 2)
    aligned = total = 0
    for column in range(len(grid.columns)):
        cells = [
            a.phrases[0] for a in grid.column(column) if a.last == column and a.top >= first_row
        ]
        near: set[int] = set()
        for edges in zip(*[(p.left, p.right, p.center_x) for p in cells], strict=True):
            for i, j in pairwise(sorted(range(len(edges)), key=edges.__getitem__)):
                if edges[j] - edges[i] <= ALIGNMENT_EM * cells[i].size:
                    near.update((i, j))
        aligned += len(near)
        total += len(cells)
    return aligned / max(1, total)
