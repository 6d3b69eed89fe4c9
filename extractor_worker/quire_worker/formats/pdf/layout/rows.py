"""Rows: the pieces of a printed line put back together, with the style that dominates them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median

import msgspec

from quire_model.elements import Figure, Table
from quire_model.geometry import Box, enclose
from quire_model.profile import MAX_TEXT_LENGTH, Style
from quire_model.text import is_unspaced, joins_without_space
from quire_worker.formats.pdf.content import DESCENT_EM, MIN_SPACE_EM, Line, Span, Tag
from quire_worker.formats.pdf.grouping import runs_of
from quire_worker.formats.pdf.layout.markers import is_bare_marker
from quire_worker.formats.pdf.layout.scripts import is_math_font, is_right_to_left

MAX_WORD_GAP_EM = 1.0  # Anything wider may be a gutter, and waits until the columns are known.
MAX_MARKER_GAP_EM = 4.5
MAX_BACKSTEP_EM = 5.0  # A denominator or a subscript starts left of where the row has reached.
MIN_DROP_CAP_RATIO = 1.9
MIN_STYLE_SHARE = 0.85  # Of a row's characters, for the row as a whole to be bold or italic.

_TWO_LETTERS = re.compile(r"[^\W\d_]{2}")


class Row(Box, frozen=True, gc=False):
    """Text on one baseline. `top` and `bottom` are those of its main text, without scripts."""

    order: int  # Its place in the order of painting, or of the tags where there are any.
    spans: list[Span]
    text: str
    size: float
    font: str
    color: int
    bold: bool
    italic: bool
    monospace: bool
    tag: Tag | None = None
    widest_gap: float = 0.0  # Between the pieces that it was joined from.

    @property
    def baseline(self) -> float:
        return self.bottom - DESCENT_EM * self.size

    @property
    def style(self) -> Style:
        return Style(
            size=round(self.size * 2) / 2,
            font=self.font[:MAX_TEXT_LENGTH],
            bold=self.bold,
            italic=self.italic,
            monospace=self.monospace,
            capitals=self.text.isupper() and bool(_TWO_LETTERS.search(self.text)),
            color=self.color,
        )


class Inset(Box, frozen=True, gc=False):
    """Something that text flows around, and that is read as a whole."""

    element: Table | Figure


def inset_of(element: Table | Figure, box: Box) -> Inset:
    return Inset(box.left, box.top, box.right, box.bottom, element)


def row_of(
    spans: list[Span], box: Box, order: int = 0, tag: Tag | None = None, widest_gap: float = 0.0
) -> Row:
    main = spans[0]
    text = main.text
    bold, italic, monospace = main.bold, main.italic, main.monospace
    if len(spans) > 1:
        text = "".join([span.text for span in spans])
        main, bold, italic, monospace = _dominant_style(spans)
    return Row(
        box.left,
        main.box.top,
        box.right,
        main.box.bottom,
        order,
        spans,
        text.strip(),
        main.size if main.size > 0.1 else 0.1,
        main.font,
        main.color,
        bold,
        italic,
        monospace,
        tag,
        widest_gap,
    )


def build_rows(lines: Iterable[Line]) -> list[Row]:
    """Join the level lines that are painted one after another and plainly belong together."""
    runs: list[list[Row]] = []
    anchor: Row | None = None  # The longest piece of the last run, which gives its height.
    reach = 0.0
    for order, line in enumerate(lines):
        piece = row_of(line.spans, line.box, order, line.tag)
        if anchor and _carries_on(runs[-1], anchor, reach, piece):
            runs[-1].append(piece)
            reach = max(reach, piece.right)
            if len(piece.text) > len(anchor.text):
                anchor = piece
        else:
            runs.append([piece])
            anchor, reach = piece, piece.right
    return [run[0] if len(run) == 1 else join_pieces(_as_read(run)) for run in runs]


def level_rows(rows: Iterable[Row]) -> list[Row]:
    """Return one column's rows from the top down, joining those that share a baseline."""
    groups = by_baseline(sorted(rows, key=lambda row: row.top + row.bottom))
    return [row for group in groups for row in (_joined(group) if len(group) > 1 else group)]


def by_baseline(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """Group rows that are given in order of height."""
    return runs_of(rows, lambda group, row: share_baseline(group[0], row))


def share_baseline(one: Row, other: Row) -> bool:
    if one.bottom <= other.top or other.bottom <= one.top:
        return False
    overlap = min(one.bottom, other.bottom) - max(one.top, other.top)
    return overlap > 0.5 * min(one.size, other.size)


def room_left(above: Row, row: Row, margin: float) -> float:
    """Return the space that would remain had the first word of `row` been set on `above`."""
    text = row.text
    word = 2 if is_unspaced(text[:1]) else text.find(" ") + 1 or len(text)
    return margin - above.right - (word + 2) * row.width / max(1, len(text))


def join_pieces(pieces: Sequence[Row]) -> Row:
    """Return one row of the pieces, in the order given."""
    first = pieces[0]
    if len(pieces) == 1:
        return first
    spans = list(first.spans)
    widest_gap = first.widest_gap
    gaps = [_gap_between(a, b) for a, b in pairwise(pieces)]
    # Letters that are painted one by one may all be spaced out.
    single = sum(len(piece.text) == 1 and piece.text.isalpha() for piece in pieces)
    spelt = len(pieces) > 4 and 2 * single > len(pieces)
    tracking = min(max(0.0, median(gaps)), 0.5 * first.size) if spelt and not first.italic else 0.0
    for (before, piece), gap in zip(pairwise(pieces), gaps, strict=True):
        widest_gap = max(widest_gap, piece.widest_gap, gap)
        if _needs_space(before, piece, gap - tracking) and not spans[-1].text.endswith(" "):
            spans[-1] = msgspec.structs.replace(spans[-1], text=spans[-1].text + " ")
        spans += piece.spans
    order = min(piece.order for piece in pieces)
    return row_of(spans, enclose(pieces), order, pieces[-1].tag, widest_gap)


def _dominant_style(spans: list[Span]) -> tuple[Span, bool, bool, bool]:
    """Return the span that stands for the row, and whether the row is bold, italic, monospaced."""
    total = bold = italic = monospace = without_bold = 0
    by_size: dict[float, int] = {}
    for span in spans:
        count = len(span.text)
        total += count
        by_size[span.size] = by_size.get(span.size, 0) + count
        if span.bold:
            bold += count
        elif span.monospace or span.superscript or is_math_font(span.font):
            without_bold += count  # These often have no bold, even in a heading.
        if span.italic:
            italic += count
        if span.monospace:
            monospace += count
    size = max(by_size, key=by_size.__getitem__)
    lengths = [len(span.text) if span.size == size else -1 for span in spans]
    main = spans[lengths.index(max(lengths))]
    if len(by_size) > 1 and main.text.isupper():  # Small capitals go by their initials.
        initials = (s for s in spans if s.font == main.font and s.size < 1.45 * size)
        main = max(initials, key=lambda span: span.size, default=main)
    enough = MIN_STYLE_SHARE * total
    is_bold = bold >= enough or (
        spans[0].bold and bold + without_bold >= enough and bold > without_bold
    )
    return main, is_bold, italic >= enough, monospace >= enough


def _carries_on(run: list[Row], anchor: Row, reach: float, piece: Row) -> bool:
    if piece.top >= anchor.bottom or piece.bottom <= anchor.top:
        return False
    em = max(anchor.size, piece.size)
    gap = piece.left - reach
    if _is_drop_cap(anchor, piece):
        return len(run) == 1 and -em < gap < 0.5 * em
    if share_baseline(anchor, piece):
        if is_right_to_left(anchor.text + piece.text):
            return _gap_between(run[-1], piece) <= MAX_WORD_GAP_EM * em
        if len(run) == 1 and 0 < gap <= MAX_MARKER_GAP_EM * em and is_bare_marker(anchor.text):
            return True
    elif min(len(piece.text), len(anchor.text)) > 12 or piece.left <= run[0].left + em:
        return False  # A tightly set next line, rather than a part of a formula.
    return -MAX_BACKSTEP_EM * em <= gap <= MAX_WORD_GAP_EM * em and piece.left >= run[0].left


def _is_drop_cap(initial: Row, rest: Row) -> bool:
    return (
        len(initial.text) == 1
        and initial.text.isupper()
        and initial.size >= MIN_DROP_CAP_RATIO * rest.size
    )


def _needs_space(before: Row, piece: Row, gap: float) -> bool:
    em = min(before.size, piece.size)
    if _is_drop_cap(before, piece):
        return False
    if joins_without_space(before.text, piece.text):
        return gap > em
    return gap > MIN_SPACE_EM * em or gap < -0.3 * em


def _as_read(pieces: list[Row]) -> list[Row]:
    if is_right_to_left("".join([piece.text for piece in pieces])):
        return sorted(pieces, key=lambda piece: -piece.right)
    return pieces


def _joined(pieces: list[Row]) -> list[Row]:
    ordered = _as_read(sorted(pieces, key=lambda piece: piece.left))
    return [join_pieces(run) for run in runs_of(ordered, _is_of_one_row)]


def _is_of_one_row(run: list[Row], piece: Row) -> bool:
    """A baseline's pieces are, but not a title and the small print far off beside it."""
    before = run[-1]
    small, large = sorted((before.size, piece.size))
    far = _gap_between(before, piece) > MAX_MARKER_GAP_EM * large
    return not (far and large > 1.25 * small and min(len(before.text), len(piece.text)) > 4)


def _gap_between(one: Row, other: Row) -> float:
    return max(other.left - one.right, one.left - other.right)
