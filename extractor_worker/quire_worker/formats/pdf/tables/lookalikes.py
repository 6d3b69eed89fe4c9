"""What lines up like a table and is not one: prose, lists, code, contents, forms and charts."""

import re
from itertools import pairwise
from statistics import median

from quire_model.geometry import Box
from quire_model.text import is_unspaced
from quire_worker.formats.pdf.layout.markers import PAGE_NUMBER
from quire_worker.formats.pdf.tables import wording
from quire_worker.formats.pdf.tables.grid import Area, Grid

MIN_FLOWING_WIDTH_EM = 10.0
MIN_MID_SENTENCE_SHARE = 0.3  # Of the lines in a column of prose.
MAX_CELL_LINES = 7  # A longer cell that is most of its column is a paragraph.
MIN_MARKER_SHARE = 0.7
MIN_PAGE_NUMBER_SHARE = 0.8
MIN_RISING_SHARE = 0.85
MIN_UNHEADED_CONTENTS = 8
MIN_VERTICAL_CHARACTERS = 60
MAX_SPANNING_SHARE = 0.6
MAX_SPARSE_SPANNING_SHARE = 0.2
FULL_SHARE = 0.85
MIN_PLOTTED_SHARE = 0.4
MIN_PANEL_TYPE_PT = 7.0  # Smaller type on a shape is a legend, not a table on a backdrop.

_PAGE_NUMBER = re.compile(PAGE_NUMBER)
_PAGE_HEADING = re.compile("p[aá]g|seite", re.IGNORECASE)
_EQUATION_NUMBER = re.compile(r"\([A-Z]?[\d.]{1,5}[a-z]?\)")
_MATH = re.compile("[=∑∏∫√∂∈≡≈⊂∪∩∀∃\u239b-\u23b3\uf8e5-\uf8fe\U0001d400-\U0001d7ff]")


def is_form(grid: Grid) -> bool:
    """The boxes of a form or diagram share few edges, so that many span and many are blank."""
    spanning = sum(area.last > area.first for area in grid.body)
    limit = MAX_SPARSE_SPANNING_SHARE if grid.filled_share < 0.55 else MAX_SPANNING_SHARE
    return len(grid.columns) > 4 and spanning > limit * len(grid.filled)


def is_vertical_text(grid: Grid) -> bool:
    """Characters set one below another fall into rows and columns by themselves."""
    texts = [phrase.text for area in grid.filled for phrase in area.phrases]
    single = sum(len(text) == 1 and is_unspaced(text) for text in texts)
    return len(texts) > MIN_VERTICAL_CHARACTERS and 2 * single > len(texts)


def is_prose(grid: Grid) -> bool:
    """Whether the rows are only the lines of running text, in columns or beside a side note."""
    flowing = flowing_columns(grid)
    if not flowing or (grid.has_ruled_rows and len(grid.rows) > 2):
        return False
    if 0 in flowing and len(flowing) > 1:
        return True
    columns = [grid.column(index) for index in flowing]
    line_counts = [len(area.phrases) for column in columns for area in column]
    broken = sum(_breaks_a_sentence(*pair) for column in columns for pair in pairwise(column))
    is_one_paragraph = max(line_counts) > max(MAX_CELL_LINES, sum(line_counts) / 2)
    return is_one_paragraph or broken > MIN_MID_SENTENCE_SHARE * len(line_counts)


def flowing_columns(grid: Grid) -> list[int]:
    """Return the columns whose lines are long, and often start in the middle of a sentence."""
    flowing = []
    for index in range(len(grid.columns)):
        lines = [phrase for area in grid.column(index) for phrase in area.phrases]
        running = sum(not line.text[0].isupper() and not line.text[0].isdigit() for line in lines)
        if (
            len(lines) > 2
            and running > MIN_MID_SENTENCE_SHARE * len(lines)
            and median(line.width / line.size for line in lines) > MIN_FLOWING_WIDTH_EM
        ):
            flowing.append(index)
    return flowing


def _breaks_a_sentence(upper: Area, lower: Area) -> bool:
    widest = max(phrase.width for phrase in (*upper.phrases, *lower.phrases))
    last = upper.phrases[-1]
    return lower.text[0].islower() and last.text[-1] != "." and last.width > 0.8 * widest


def is_listing(grid: Grid) -> bool:
    """Whether the rows are lines of code behind their numbers."""
    pairs = [(a, b) for a, b in pairwise(grid.filled) if a.top == b.top and a.first == 0]
    return bool(pairs) and all(
        number.text.replace(" ", "").isdecimal()
        and code.phrases[0].monospace
        and not wording.is_value(code.text)
        for number, code in pairs
    )


def is_list(grid: Grid) -> bool:
    openings = [area.text for area in grid.filled if area.last == 0]
    markers = sum(map(wording.is_marker, openings))
    return len(grid.columns) == 2 and markers >= MIN_MARKER_SHARE * len(openings)


def is_contents(grid: Grid) -> bool:
    """Whether the rows are titles that end in rising page numbers."""
    last = len(grid.columns) - 1
    endings = [area.text for area in grid.column(last)]
    numbers = [text for text in endings if _PAGE_NUMBER.fullmatch(text)]
    pages = [int(text) for text in numbers if text.isdecimal()]
    if last > 3 or len(pages) < 3 or len(numbers) < MIN_PAGE_NUMBER_SHARE * len(endings):
        return False
    titles = [area.text for area in grid.filled if area.last == last - 1]
    rising = sum(a <= b for a, b in pairwise(pages)) >= MIN_RISING_SHARE * (len(pages) - 1)
    if not rising or 2 * sum(map(wording.is_value, titles)) >= len(titles):
        return False
    if endings[0] == numbers[0] or _PAGE_HEADING.match(endings[0]):
        return True
    return len(pages) >= MIN_UNHEADED_CONTENTS and not any(row.divider for row in grid.rows)


def is_mathematics(grid: Grid) -> bool:
    """Displayed equations line up too, most of all with their numbers at the margin."""
    if grid.has_ruled_rows and len(grid.rows) > 3 and grid.rows[0].divider:
        return False
    is_framed = grid.rows[0].divider and any(row.divider for row in grid.rows[1:3])
    if is_framed and (grid.is_numeric or len(grid.columns) > 2):
        return False
    signed = {area.top for area in grid.filled if _MATH.search(area.text)}
    endings = [area.text for area in grid.column(len(grid.columns) - 1)]
    numbered = 2 * sum(bool(_EQUATION_NUMBER.fullmatch(text)) for text in endings) > len(endings)
    return bool(signed) and (numbered or 2 * len(signed) >= len(grid.rows))


def is_chart(grid: Grid, plotted: list[Box]) -> bool:
    """A full grid with words stays a table, whatever is drawn in or behind it."""
    has_words = any(any(map(str.isalpha, area.text)) for area in grid.filled)
    is_full = grid.filled_share > FULL_SHARE
    if is_full and has_words and len(grid.filled) > 15:
        return False
    if not is_full and not has_words and len(grid.filled) < 40:
        return True  # Ticks and data labels.
    for mark in plotted:
        covered = grid.box.share_inside(mark)
        is_panel = (
            has_words and covered >= 0.98 and grid.filled[0].phrases[0].size >= MIN_PANEL_TYPE_PT
        )
        if not is_panel and mark.overlap(grid.box) > MIN_PLOTTED_SHARE:
            return True
    return False
