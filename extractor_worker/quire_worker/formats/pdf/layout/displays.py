"""Sets code listings and displayed formulas apart from the prose of a column."""

import re
from collections.abc import Iterator, Sequence

from quire_model.elements import Role
from quire_worker.formats.pdf.layout.markers import read_marker
from quire_worker.formats.pdf.layout.rows import Row, room_left
from quire_worker.formats.pdf.layout.scripts import is_math_font

MIN_DISPLAY_INDENT_EM = 3.0
MIN_DISPLAY_GAP_EM = 0.6
MAX_FORMULA_GAP_EM = 0.9  # Between the rows of one formula.
MAX_CODE_GAP_EM = 2.9  # Two blank lines.
MAX_WORD_SHARE = 0.35  # Of a formula's characters, in ordinary words such as "where".

_OPERATOR = re.compile("[=<>≤≥≈≠≡∼≪∑∏∫√∂∇±×→∈⊂∞]")
_LONE_URL = re.compile(r"\d{0,3} ?https?://\S+")
_WORD = re.compile(r"[A-Za-z]{4,}")
_EQUATION_NUMBER = re.compile(r"\((?:[A-Z]\.?)?\d+(?:\.\d+)*[a-z]?\)$")


def runs_by_kind(
    rows: list[Row], left: float, right: float, code_is_distinct: bool
) -> Iterator[tuple[Role, list[Row]]]:
    """`code_is_distinct` is false where the body text itself is monospaced."""
    kinds: list[Role] = ["text"] * len(rows)
    if code_is_distinct:
        _mark_code(rows, kinds, right)
    _mark_formulas(rows, kinds, left, right)
    start = 0
    for index in range(1, len(rows)):
        kind = kinds[index]
        if kind != kinds[start] or (
            kind != "text" and _are_apart(rows[index - 1], rows[index], kind)
        ):
            yield kinds[start], rows[start:index]
            start = index
    yield kinds[start], rows[start:]


def has_mathematics(row: Row) -> bool:
    return any(is_math_font(span.font) and span.text.strip(" •·\uf0b7") for span in row.spans)


def _are_apart(above: Row, row: Row, kind: Role) -> bool:
    limit = MAX_CODE_GAP_EM if kind == "code" else MAX_FORMULA_GAP_EM
    return row.top - above.bottom > limit * max(above.size, row.size)


def _mark_code(rows: Sequence[Row], kinds: list[Role], right: float) -> None:
    for index, row in enumerate(rows):
        in_code = index > 0 and kinds[index - 1] == "code"
        if not (row.monospace or in_code):
            continue
        above = rows[index - 1]
        close = index > 0 and row.bottom - above.bottom < 1.5 * max(row.size, above.size)
        if not row.monospace:
            # A comment in another face, or the number of an empty line.
            mixed = row.spans[0].monospace and abs(row.size - above.size) < 0.1
            is_code = close and (mixed or row.text.isdigit())
        elif in_code:
            is_code = True
        else:
            wrapped = close and above.text[-1:] not in ":." and room_left(above, row, right) < 0
            listed = not row.spans[0].monospace and read_marker(row.text)
            is_code = not (wrapped or listed or _LONE_URL.fullmatch(row.text))
        if is_code:
            kinds[index] = "code"


def _mark_formulas(rows: Sequence[Row], kinds: list[Role], left: float, right: float) -> None:
    """Find the rows that are plainly formulas, then take in their limits and denominators."""
    for index, row in enumerate(rows):
        if kinds[index] != "text" or not _OPERATOR.search(row.text):
            continue
        if not _is_displayed(rows[index - 1] if index else None, row, left, right):
            continue
        kinds[index] = "formula"
        for step in (-1, 1):
            at = index + step
            while 0 <= at < len(rows) and kinds[at] == "text":
                upper, lower = rows[min(at, at - step)], rows[max(at, at - step)]
                if _are_apart(upper, lower, "formula") or not _is_formula_part(rows[at], left):
                    break
                kinds[at] = "formula"
                at += step


def _is_displayed(above: Row | None, row: Row, left: float, right: float) -> bool:
    numbered = row.widest_gap > row.size and _EQUATION_NUMBER.search(row.text)
    if not (numbered or has_mathematics(row)) or _word_share(row) > MAX_WORD_SHARE:
        return False
    if numbered or row.left - left > MIN_DISPLAY_INDENT_EM * row.size:
        return True
    if above is None or read_marker(row.text) or _word_share(row) > 0:
        return False
    wrapped = right - above.right < 2 * row.size
    return not wrapped and (
        row.top - above.bottom > MIN_DISPLAY_GAP_EM * row.size or len(above.text) < 4
    )


def _is_formula_part(row: Row, left: float) -> bool:
    if len(row.text) < 4 and not row.text.endswith((".", ",")) and has_mathematics(row):
        return True
    return (
        row.left - left > 1.6 * row.size
        and _word_share(row) <= MAX_WORD_SHARE
        and (len(row.text) < 12 or has_mathematics(row))
    )


def _word_share(row: Row) -> float:
    return sum(map(len, _WORD.findall(row.text))) / max(1, len(row.text))
