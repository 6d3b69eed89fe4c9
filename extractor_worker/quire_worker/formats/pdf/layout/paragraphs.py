"""Groups the rows of one column into paragraphs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import msgspec

from quire_model.elements import ListItem, Role
from quire_model.geometry import Box, enclose
from quire_worker.formats.pdf.layout.displays import runs_by_kind
from quire_worker.formats.pdf.layout.markers import (
    PAGE_NUMBER,
    caption_subject,
    read_marker,
    section_depth,
)
from quire_worker.formats.pdf.layout.rows import Row, room_left
from quire_worker.formats.pdf.layout.scripts import ends_sentence, is_right_to_left

DEFAULT_PITCH_EM = 1.35  # From baseline to baseline, for a size that shows no pitch of its own.
MAX_PITCH_EM = 2.6  # Double spacing, with some room.
PITCH_SLACK = 1.17
MAX_SIZE_RATIO = 1.07
MAX_OCR_SIZE_RATIO = 1.35
MIN_INDENT_EM = 0.6
MIN_TAB_EM = 1.5
MAX_ADDRESS_WIDTH_EM = 20.0
NEARBY_ROWS = 4  # Text may flow around a picture, so a margin is judged from this many each way.

_LEADER_TO_PAGE = re.compile(r"(?:[.·…_] ?){4,}\s*[\divxlc]{1,5}$")
_LINE_OF_ADDRESS = re.compile(r"[-−+#$€£\d]|\S+@|www\.|https?:")
_ENDS_IN_PAGE = re.compile(rf"\s{PAGE_NUMBER}$")


class Paragraph(msgspec.Struct, gc=False):
    """Rows that are read as one, with their surroundings and the role that they are given."""

    rows: list[Row]
    text: str  # The rows joined as they stand, for judging. The block's text is made later.
    box: Box
    column_left: float
    column_right: float
    space_above: float | None = None  # None at the top of a column, or beside an inset.
    space_below: float | None = None
    role: Role = "text"
    confidence: float = 1.0
    heading_level: int | None = None
    list_item: ListItem | None = None
    leads_inset: bool = False  # A table or a figure comes next in its column.
    latex: str | None = None
    marginal: bool = False  # It stands apart at the top or the bottom of the page.

    @property
    def size(self) -> float:
        return self.rows[0].size


Pitches = dict[int, float]


def usual_pitches(columns: Iterable[Sequence[Row]]) -> Pitches:
    """Return, for each rounded size, the distance in ems between the rows of a paragraph."""
    seen: defaultdict[int, defaultdict[float, int]] = defaultdict(lambda: defaultdict(int))
    for rows in columns:
        for above, below in pairwise(rows):
            pitch = (below.bottom - above.bottom) / above.size
            if 0.8 < pitch < MAX_PITCH_EM and abs(above.size - below.size) < 0.5:
                # A row that runs on is the surest sign of a wrapped line.
                runs_on = below.text[:1].islower() and len(above.text) > 25
                if runs_on or pitch < DEFAULT_PITCH_EM or _fills_like(above, below):
                    seen[round(above.size)][round(pitch * 20) / 20] += 4 if runs_on else 1
    return {size: max(pitches, key=pitches.__getitem__) for size, pitches in seen.items()}


def split_paragraphs(rows: list[Row], pitches: Pitches, code_is_distinct: bool) -> list[Paragraph]:
    left, right = min(row.left for row in rows), max(row.right for row in rows)
    paragraphs = []
    for role, run in runs_by_kind(rows, left, right, code_is_distinct):
        for group in _split_prose(run, pitches, left, right) if role == "text" else [run]:
            if role == "formula":
                group.sort(key=lambda row: row.order)
            paragraphs.append(paragraph_of(group, left, right))
            paragraphs[-1].role = role
    for above, below in pairwise(paragraphs):
        above.space_below = below.space_above = below.box.top - above.box.bottom
    return paragraphs


def paragraph_of(rows: list[Row], column_left: float, column_right: float) -> Paragraph:
    text = " ".join([row.text for row in rows])
    return Paragraph(rows, text, enclose(rows), column_left, column_right)


def is_set_by_line(paragraph: Paragraph) -> bool:
    """Tell whether its lines were ended on purpose, as in an address or a list of particulars."""
    rows = paragraph.rows
    if len(rows) < 2 or paragraph.role != "text":
        return False
    if all(row.widest_gap > MIN_TAB_EM * row.size for row in rows):
        return True
    return (
        paragraph.box.width < MAX_ADDRESS_WIDTH_EM * paragraph.size
        and (len(rows) > 2 or any(map(str.isdigit, paragraph.text)))
        and all(_LINE_OF_ADDRESS.match(row.text) or row.text[0].isupper() for row in rows)
        and not any(row.text.endswith("-") for row in rows)
    )


def is_contents_entry(row: Row) -> bool:
    """Tell whether a row ends in a page number, after a leader or a wide gap."""
    tail = row.text[-24:]
    if not (tail[-1:].isdigit() or tail[-1:] in "ivxlc"):
        return False
    return bool(
        _LEADER_TO_PAGE.search(tail)
        or (row.widest_gap > 2 * row.size and _ENDS_IN_PAGE.search(tail))
    )


def _fills_like(above: Row, below: Row) -> bool:
    return len(above.text) > 25 and not ends_sentence(above.text) and above.right >= below.right - 1


def _split_prose(
    rows: list[Row], pitches: Pitches, left: float, right: float
) -> Iterator[list[Row]]:
    if is_right_to_left(rows[0].text + rows[-1].text):
        # Indents and margins are judged in a mirror.
        shapes = [msgspec.structs.replace(r, left=-r.right, right=-r.left) for r in rows]
        left, right = -right, -left
    else:
        shapes = rows
    rights = [row.right for row in shapes]
    start = 0
    for index in range(1, len(rows)):
        above, row = shapes[index - 1], shapes[index]
        margin = max(rights[max(0, index - 1 - NEARBY_ROWS) : index + NEARBY_ROWS])
        if margin - above.left < 0.4 * (right - left) and not (row.text[0].islower() or row.bold):
            margin = right  # Short lines in a wide column, as in an address, were not wrapped.
        if _changes_style(above, row, margin) or _breaks(
            shapes[start], above, row, pitches, margin
        ):
            yield rows[start:index]
            start = index
    yield rows[start:]


def _changes_style(above: Row, row: Row, margin: float) -> bool:
    ratio = above.size / row.size if above.size > row.size else row.size / above.size
    if ratio > (MAX_OCR_SIZE_RATIO if row.spans[0].is_recognised else MAX_SIZE_RATIO):
        runs_on = row.text[:1].islower() and room_left(above, row, margin) < 0
        return not (runs_on and ratio < 1.25)
    if above.font == row.font and above.color == row.color and above.bold == row.bold:
        return False
    # Emphasis that runs over the end of a line is no new paragraph.
    last, first = above.spans[-1], row.spans[0]
    if (last.bold, last.font, last.color) == (first.bold, first.font, first.color):
        return above.bold != row.bold and room_left(above, row, margin) > 0
    if above.bold != row.bold:
        return not (row.text[:1].islower() and room_left(above, row, margin) < 0)
    return not row.text[:1].islower() and room_left(above, row, margin) > 0


def _breaks(first: Row, above: Row, row: Row, pitches: Pitches, margin: float) -> bool:
    """Tell whether `row` opens a paragraph, where `first` opened the one that `above` is in."""
    em = row.size
    pitch = (row.bottom - above.bottom) / max(em, above.size)
    if pitch > PITCH_SLACK * max(pitches.get(round(em), DEFAULT_PITCH_EM), 1.1):
        return True
    if is_contents_entry(above):
        return True
    room = room_left(above, row, margin)
    finished = ends_sentence(above.text)
    indent = (row.left - above.left) / em
    if marker := read_marker(row.text):
        in_list = read_marker(first.text) and row.left < first.left + em
        if marker.certain or in_list or finished or room > 0 or abs(indent) > MIN_INDENT_EM:
            return True
    if row.text[:1].islower() and not finished and room < 6 * em:
        return False
    if above.tag and row.tag and above.tag.number != row.tag.number and (finished or room > 0):
        return True
    if (finished or room > 0) and (caption_subject(row.text) or _opens_section(row)):
        return True
    if abs(indent) > MIN_INDENT_EM:
        if abs(row.left + row.right - above.left - above.right) < em:  # Centred.
            return finished and room > 0
        if above is not first:
            return finished or room > 0 or indent < 0
    return (
        room > 0
        and (finished or room > 0.25 * (margin - above.left))
        and not (row.bold and above.bold and not finished)
    )


def _opens_section(row: Row) -> bool:
    return (section_depth(row.text) or 0) > 1 or row.spans[0].superscript
