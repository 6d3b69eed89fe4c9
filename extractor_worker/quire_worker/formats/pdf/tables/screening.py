"""Cheap tests that spare plain text, lists and code the cost of being read as a table."""

from itertools import pairwise
from operator import attrgetter

from quire_model.geometry import Box
from quire_worker.formats.pdf.content import Line
from quire_worker.formats.pdf.tables import wording
from quire_worker.formats.pdf.tables.judge import Evidence
from quire_worker.formats.pdf.tables.phrases import TextRow

MIN_CODE_SHARE = 0.8
MIN_DIVIDED_ROWS = 3
MIN_HEADINGS = 3
MAX_UNRULED_CELL_EM = 18.0


def has_divided_rows(lines: list[Line], ruled: bool = False) -> bool:
    """The quick test that spares a page of plain text all further work."""
    count = 0
    for one, other in pairwise(sorted(lines, key=attrgetter("box.bottom"))):
        if other.box.bottom - one.box.bottom < 3:
            count += ruled or _may_be_cells(one, other)
    if count >= MIN_DIVIDED_ROWS - ruled:
        return True
    return sum([holds_several_cells(line.spans[-1].text) for line in lines]) >= MIN_DIVIDED_ROWS


def may_be_table(rows: list[TextRow]) -> bool:
    """Spare lists and glossaries the cost of reading their words."""
    divided = [row for row in rows if len(row) > 1]
    if sum(len(row) > 2 for row in divided) >= max(1, 0.3 * len(divided)):
        return True
    if len(divided) < 3 or all(wording.is_marker(row[0].text) for row in divided):
        return False
    return (
        divided[0][-1].bold
        or 2 * sum(wording.is_value(row[-1].text) for row in divided) >= len(divided)
        or (divided[0][-1].width < 10 * divided[0][-1].size and 2 * len(divided) > len(rows))
    )


def is_code(lines: list[Line], evidence: Evidence) -> bool:
    """Typewriter text is code or a program's output, unless it is in a grid or mostly figures."""
    worded = [line for line in lines if not line.text.strip().isdecimal()]
    if sum(line.spans[0].monospace for line in worded) <= MIN_CODE_SHARE * len(worded):
        return False
    if evidence == "lattice":
        return 3 * len(worded) < 2 * len(lines) and len(worded) >= len(lines) // 2  # Line numbers.
    words = [word for line in lines for word in line.text.split()]
    min_value_share = 0.45 if evidence == "alignment" else 0.3
    return sum(map(wording.is_value, words)) < min_value_share * len(words)


def has_row_of_headings(lines: list[Line]) -> bool:
    """Whether several short bold lines stand apart on one baseline, as a table's header does."""
    bold = [line for line in lines if line.spans[0].bold and len(line.spans) == 1]
    short = sorted(
        (line for line in bold if 2 < len(line.text) < 30), key=attrgetter("box.bottom", "box.left")
    )
    abreast = 1
    for one, other in pairwise(short):
        apart = other.box.left - one.box.right > 2 * one.spans[0].size
        abreast = abreast + 1 if apart and other.box.bottom - one.box.bottom < 1 else 1
        if abreast == MIN_HEADINGS:
            return True
    return False


def is_painted_by_column(lines: list[Line], box: Box) -> bool:
    """Programs write a table row by row, but a page's columns one after the other."""
    if lines[0].spans[0].is_recognised:
        return False  # The order is only a recogniser's guess.
    climb = max(one.box.top - other.box.top for one, other in pairwise(lines))
    return climb > max(0.6 * box.height, 1.8 * lines[0].spans[0].size)


def holds_several_cells(text: str) -> bool:
    """Whether spaces or dots, and not a gap, lead to a number at the end of a line."""
    if "   " not in text and "...." not in text and ". . ." not in text:
        return False
    text = text.strip()
    return ("   " in text or ".." in text or ". ." in text) and (
        text[-1] == "." or wording.is_value(text.rsplit(None, 1)[-1].rsplit("..", 1)[-1])
    )


def _may_be_cells(one: Line, other: Line) -> bool:
    """Rule out a bullet and its item, a term and its paragraph, and the words of a sentence."""
    left, right = (one, other) if one.box.left < other.box.left else (other, one)
    size, text = right.spans[0].size, right.spans[0].text
    if right.box.width > MAX_UNRULED_CELL_EM * size:
        return False
    if text.lstrip()[:1].isdigit():
        return True
    return (
        right.box.left - left.box.right > 1.2 * size
        and left.box.width < MAX_UNRULED_CELL_EM * size
        and not (left.spans[0].monospace and right.spans[0].monospace)
    )
