"""What a figure in a table depends on beside its row and column: its group, and the table's unit.

Rows are lists of cell texts, as `Table.rows` gives them, and are indexed from 0.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, islice, pairwise

from quire_model.elements import Block, Element, Table
from quire_model.text import caseless, letters

Rows = Sequence[Sequence[str]]

MAX_GROUP_DEPTH = 4
MIN_TELLING_SUM = 100  # Smaller figures add up by chance.
MAX_BLOCKS_TO_UNIT = 4  # A title, a subtitle and a date may stand between a unit and its table.
MAX_UNIT_CHARS = 100
MAX_LOOKED_AT = 100  # Rows or labels from a label, so that a long table takes linear time.

_TOTAL = re.compile(
    r"\W*(?:(?:sub|grand|sous)[- ]?)?"
    r"(?:(?:total(?:s|e|es)?|totaux|totaal|insgesamt|итого|всего"
    r"|(?:zwischen|end)?summe|gesamt(?:summe|betrag)?)\b|[合小总總][计計])"
    r"|.*\b(?:total|gesamt)\W*$",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"[^\w(−–-]*([(−–-])?\W*(\d[\d.,'’\s]{0,30})\W*")
_AMOUNT = re.compile(r"\d[.,]\d{3}\b|[$€£] ?[\d.]")
_NOTE_IN_BRACKETS = re.compile(r"\([^()]*\)")

_SCALE = (
    r"(?<![\d.,])(?<!\d )(?:\b(?:thousands?|millions?|billions?|lakhs?|crores?|tausend|tsd|mio|mrd"
    r"|millionen|milliers|milliards|millones|migliaia|milioni|milhares|milhões|тыс|млн|млрд)\b"
    r"|['’$€£ ]000s?\b|\b000s\b|[$€£] ?(?:k|mm?|bn)\b|\b[kmt](?:€|eur\b|usd\b|chf\b)"
    r"|[千万萬亿億][円元])"
)
_MEASURE = r"(?:%|[$€£¥₹]|(?:per ?cent|dollars|euros?|pounds|(?-i:[A-Z]{3}))\b)"
_NOT_A_COUNT = rf"(?! of (?!(?:\S+ )?{_MEASURE}))"  # As "thousands of homes" is.
_REST = r"(?:[^().;:\n]|\.(?=\S| [$€£]))*"
_UNIT = re.compile(
    "|".join(
        (
            rf"[(（][^()（）]{{0,50}}?{_SCALE}[^()（）]{{0,90}}[)）]",
            rf"\((?:\w+ )?in (?:{_MEASURE}|[a-z]+s|[a-z]{{1,3}}[²³]?)\)",
            rf"^\W*(?:units?|einheit|unité|单位|単位|單位|단위) ?[:：]{_REST}",
            rf"^(?:(?:[^\s\d.(]+ ){{1,3}}[ie]n |[ie]n )?(?:{_MEASURE} ?)?"
            rf"{_SCALE}{_NOT_A_COUNT}{_REST}",
            rf"\b(?:amounts|figures|values|prices) (?:\w+ ){{0,3}}in "
            rf"(?:{_SCALE}|{_MEASURE}){_REST}",
            rf"\bin (?:thousands|millions|billions){_NOT_A_COUNT}{_REST}",
        )
    ),
    re.IGNORECASE | re.MULTILINE,
)


def group_rows(rows: Rows, header_rows: int) -> list[tuple[int, ...]]:
    """For each row, return the rows above it that name its groups, outermost first.

    Such a row holds a label alone, or fills a leading column that the rows below leave empty.
    """
    groups: list[tuple[int, ...]] = [()] * len(rows)
    for label, end in _label_scopes(rows, header_rows):
        for at in range(label + 1, end):
            groups[at] = (*groups[at], label)[-MAX_GROUP_DEPTH:]
    stubs: list[int] = []  # For each leading column, the row that filled it last.
    for at in range(header_rows, len(rows)):
        blanks = _leading_blanks(rows[at])
        if is_label_row(rows[at]):
            stubs = []
        elif blanks < len(rows[at]) and (not blanks or _has_letters(rows[at][blanks])):
            stubs = stubs[:blanks]
            if stubs and not is_total(rows[at][blanks]):
                groups[at] += tuple(dict.fromkeys(stubs))
            if len(stubs) == blanks:
                stubs += [at] * (MAX_GROUP_DEPTH - blanks)
    return groups


def group_labels(rows: Rows, header_rows: int) -> list[tuple[str, ...]]:
    """For each row, return the labels of its groups, outermost first."""

    def label(above: Sequence[str], row: Sequence[str]) -> str:
        cells = above if is_label_row(above) else above[: _leading_blanks(row)]
        return " ".join(" ".join(cells).split()).rstrip(":： ")

    return [
        tuple(label(rows[at], row) for at in above)
        for row, above in zip(rows, group_rows(rows, header_rows), strict=True)
    ]


def is_label_row(row: Sequence[str]) -> bool:
    """Whether a row holds nothing but words or a year at its start."""
    if len(row) < 2 or (row[-1] or (row[0] and row[1])):
        return False
    label = row[0] or row[1]
    if not label or any(row[2:]) or (_AMOUNT.search(label) and not _look(label)[1]):
        return False
    return _has_letters(label) or (
        label == row[0] and len(label) == 4 and label[:2] in ("19", "20")
    )


def is_total(label: str) -> bool:
    return _TOTAL.match(label) is not None


def table_unit(
    rows: Rows, header_rows: int, before: Sequence[Element], after: Sequence[Element] = ()
) -> str | None:
    """Return the words that give a whole table's unit, as printed: "(In millions)".

    `before` and `after` are the elements around it, in reading order. A unit in a column's header
    is that column's alone.
    """
    top = rows[: header_rows + MAX_BLOCKS_TO_UNIT]
    inside = (
        row[_leading_blanks(row)]
        for at, row in enumerate(top)
        if is_label_row(row) or (at < header_rows and any(row[:1]))
    )
    above = islice(_lines_above(before), MAX_BLOCKS_TO_UNIT)
    # A line that has another table after it is that one's.
    is_last = not any(isinstance(it, Table) for it in after[: MAX_BLOCKS_TO_UNIT + 1])
    below = (
        it.text
        for it in after[:is_last]
        if isinstance(it, Block) and it.role != "heading" and len(it.text) <= MAX_UNIT_CHARS
    )
    return next(filter(None, map(_unit_in, chain(inside, above, below))), None)


def _unit_in(text: str) -> str | None:
    found = _UNIT.search(text[-4 * MAX_UNIT_CHARS :])
    return " ".join(found[0].split()) if found and len(found[0]) <= MAX_UNIT_CHARS else None


def _lines_above(elements: Sequence[Element]) -> Iterator[str]:
    """Yield the texts from the last back to a heading or a table. A sheet's titles are cells."""
    for element in reversed(elements):
        if isinstance(element, Table):
            if len(element.cells) > element.row_count or element.header_rows:
                return
            yield from (cell.text for cell in reversed(element.cells))
        elif isinstance(element, Block) and element.layer == "body":
            yield element.text
            if element.role == "heading":
                return


def _label_scopes(rows: Rows, header_rows: int) -> Iterator[tuple[int, int]]:
    """Yield each row that is a label alone, with the index at which its group has ended."""
    labels = [at for at in range(header_rows, len(rows)) if is_label_row(rows[at])]
    if not labels:
        return
    names = [row[0] or row[1] for row in rows]
    totals = _named_totals(names, set(labels))
    stacked = {at for at, following in pairwise(labels) if following == at + 1}
    enclosing = [len(rows)]
    for position, at in enumerate(labels):
        while enclosing[-1] <= at:
            enclosing.pop()
        later = labels[position + 1 : position + 1 + MAX_LOOKED_AT]
        look = _look(names[at])
        if at in totals:
            end = totals[at] + 1
        elif at in stacked and len(enclosing) > 1 and not look[1]:
            continue  # Within a group, this is an item that has no figures.
        else:
            end = _end_of_group(rows, names, at, later[0] if later else len(rows))
            is_open = later and end == later[0] and not is_total(names[end - 1])
            if is_open and _look(names[end]) > look:
                end = next((it for it in later if _look(names[it]) <= look), len(rows))
            elif at in stacked and _look(names[end]) < look:
                end = next((it for it in later if _look(names[it]) == look), len(rows))
            elif at in stacked:
                peers = (it for it in later if it in stacked and it - 1 not in stacked)
                end = next(peers, len(rows) if len(stacked) > 1 else (*later, len(rows))[1])
        end = min(end, enclosing[-1])
        enclosing.append(min(end, totals.get(at, end)))  # Its own total is in no group inside it.
        yield at, end


def _named_totals(names: Sequence[str], labels: set[int]) -> dict[int, int]:
    """Pair each label with the row that reads "Total" and that label."""
    waiting: dict[str, int] = {}
    totals = {}
    for at, name in enumerate(names):
        if at in labels:
            waiting[_subject(name)] = at
        elif is_total(name) and (subject := _subject(name)) and subject in waiting:
            totals[waiting.pop(subject)] = at
    return totals


def _subject(name: str) -> str:
    words = caseless(_NOTE_IN_BRACKETS.sub("", name)).split()
    return letters("".join(word for word in words if not is_total(word)))


def _look(name: str) -> tuple[bool, bool]:
    """Order labels from the greater to the lesser: capitals, then plain, then with a colon."""
    return not name.isupper(), name.rstrip().endswith((":", "："))


def _end_of_group(rows: Rows, names: Sequence[str], label: int, limit: int) -> int:
    """A group ends with its total, or before the row that takes its sum further."""
    totals = [at for at in range(label + 1, limit) if is_total(names[at])]
    if totals:
        return next((at for at in totals if not _subject(names[at])), totals[0]) + 1
    earlier = [_first_figure(row) for row in rows[max(0, label - MAX_LOOKED_AT) : label]]
    carried = set(accumulate(reversed(earlier))) | {-it for it in earlier[-1:]}
    total = 0
    for at in range(label + 1, limit):
        figure = _first_figure(rows[at])
        if at > label + 2 and abs(figure) >= MIN_TELLING_SUM:
            if figure == total and figure % 10:
                return at + 1
            if total and ({figure - total, -figure - total} & carried) - {0}:
                return at
        total += figure
    return limit


def _first_figure(row: Sequence[str]) -> int:
    """Return the digits beside the label as one number: a column has one number of decimals."""
    found = _FIGURE.fullmatch(row[1])
    return int("".join(filter(str.isdecimal, found[2]))) * (-1 if found[1] else 1) if found else 0


def _leading_blanks(row: Sequence[str]) -> int:
    return next((at for at, text in enumerate(row) if text), len(row))


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))
