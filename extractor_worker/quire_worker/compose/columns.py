"""How a table's columns are aligned, and how they share the page's width."""

import re
import unicodedata
from collections.abc import Sequence

from quire_model.errors import Code, QuireError
from quire_model.presets import Alignment
from quire_model.writing import MAX_TABLE_CELLS
from quire_worker.compose.content import Grid, Image, Inline, plain_text

MAX_COLUMNS = 63  # Word refuses to open a wider table.
CELL_PADDING_PT = 6.0
EMS_PER_CHARACTER = 0.55
SHORT_WORD_EMS = 1.4  # Added once: a short word in bold can be far wider than the average.
LONGEST_UNBROKEN = 24  # Characters. A longer word, such as a URL, may be broken.
LONGEST_LINE = 60  # Characters. Longer text claims no more room.

_AMOUNT = re.compile(
    r"[(~≈<>+−–-]?\s?[$€£¥₹]?\s?[+−-]?\d[\d,.'’\s]{0,30}(%|[kKmMBx×]|bn|pp|pts|[$€£])?\)?"
)
_NO_VALUE = ("", "-", "–", "—", "n/a", "N/A")


def grid_of(
    rows: list[list[list[Inline]]], alignments: Sequence[Alignment | None], is_info: bool
) -> Grid:
    """Pad short rows, and set columns of amounts flush right where the caller made no choice."""
    width = max(map(len, rows))
    if width > MAX_COLUMNS or width * len(rows) > MAX_TABLE_CELLS:
        raise QuireError(
            Code.INVALID_TABLE,
            f"A table of {len(rows):,} rows and {width:,} columns is too large: the limits are "
            f"{MAX_COLUMNS} columns and {MAX_TABLE_CELLS:,} cells. Split it, or use create-excel.",
        )
    padded = [row + [[] for _ in range(width - len(row))] for row in rows]
    sides: list[Alignment] = []
    for index, column in enumerate(zip(*padded, strict=True)):
        is_amounts = index > 0 and not is_info and _holds_amounts(column[1:])
        chosen = alignments[index] if index < len(alignments) else None
        sides.append(chosen or ("right" if is_amounts else "left"))
    return Grid(padded, sides, is_info)


def column_widths(grid: Grid, room: float, font_size: float) -> list[float]:
    """Share `room` points so that words stay whole and longer text gets more."""
    needs = [_needs(column) for column in zip(*grid.rows, strict=True)]
    character = font_size * EMS_PER_CHARACTER
    spare = SHORT_WORD_EMS * font_size + 2 * CELL_PADDING_PT
    least = [word * character + spare for word, _ in needs]
    most = [line * character + spare for _, line in needs]
    if grid.is_info and len(most) == 2:
        label = min(max(most[0], room / 4), room / 2)
        return [label, room - label]
    if sum(most) <= room:
        return [width + (room - sum(most)) / len(most) for width in most]
    if sum(least) >= room:
        return [width * room / sum(least) for width in least]
    share = (room - sum(least)) / (sum(most) - sum(least))
    return [low + (high - low) * share for low, high in zip(least, most, strict=True)]


def _holds_amounts(cells: Sequence[list[Inline]]) -> bool:
    values = [text for cell in cells if (text := plain_text(cell).strip()) not in _NO_VALUE]
    return bool(values) and all(map(_AMOUNT.fullmatch, values))


def _needs(cells: Sequence[list[Inline]]) -> tuple[int, int]:
    """Return the characters of a column's longest word and of its longest line."""
    lines = [line for cell in cells for line in plain_text(cell).split("\n")]
    word = max((_length(word) for line in lines for word in line.split(" ")), default=0)
    if any(isinstance(inline, Image) for cell in cells for inline in cell):
        word = LONGEST_UNBROKEN
    word = min(max(word, 2), LONGEST_UNBROKEN)
    return word, max(word, min(max(map(_length, lines)), LONGEST_LINE))


def _length(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
