"""Which cells an edit overwrote, and which others changed because of it."""

import html
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

from quire_authoring.xlsx import markup
from quire_authoring.xlsx.dependencies import Cells
from quire_authoring.xlsx.entries import iso_date, shows_dates
from quire_authoring.xlsx.sheet import Sheet
from quire_authoring.xlsx.workbook import Workbook
from quire_model.anchors import Area, SheetPlace
from quire_model.workbooks import MAX_LISTED_CELLS, CellDifference, Differences
from quire_model.writing import shortened

SHOWN_CHARACTERS = 120
SHOWN_DIGITS = 15  # As many as Excel keeps. Two engines may differ in those beyond.

Shown = str | int | float | bool | None


def compare_cells(book: Workbook, written: Sequence[Cells]) -> tuple[Differences, Differences]:
    """Return the differences inside `written`, and outside. A filled gap replaces nothing."""
    replaced, followed = Differences(), Differences()
    for sheet in book.sheets():
        areas = [area for name, area in written if name == sheet.name]
        for row, cells in _changed_rows(book, sheet):
            spans = [(a.left, a.right) for a in areas if a.top <= row <= a.bottom]
            for column, old, new in cells:
                is_written = any(left <= column <= right for left, right in spans)
                if is_written and not markup.CONTENT.search(old):
                    continue
                found = replaced if is_written else followed
                if len(found.cells) == MAX_LISTED_CELLS:
                    found.unlisted += 1
                    continue
                place = str(SheetPlace(sheet.name[:255], Area(row, column, row, column)))
                before, after = _shown(book, old), _shown(book, new)
                found.cells.append(CellDifference(cell=place, before=before, after=after))
    return replaced, followed


def _changed_rows(book: Workbook, sheet: Sheet) -> Iterator[tuple[int, list[tuple[int, str, str]]]]:
    before = sheet.as_read
    for row in sorted(before.rows) if sheet.changed else ():
        if before.rows[row] != sheet.rows.get(row):
            old, new = before.cells(row), sheet.cells(row)
            pairs = ((n, old.get(n, ""), new.get(n, "")) for n in sorted(old | new))
            yield row, [pair for pair in pairs if _differ(book, pair[1], pair[2])]


def _differ(book: Workbook, old: str, new: str) -> bool:
    if old == new:
        return False
    formulas = _formula(old), _formula(new)
    # A copy of a shared formula has no text of its own until an edit spells it out.
    is_rewritten = formulas[0] != formulas[1] and ("" not in formulas or None in formulas)
    return is_rewritten or _value(book, old) != _value(book, new)


def _value(book: Workbook, cell: str) -> Shown:
    value = book.value_in(cell)
    if isinstance(value, markup.ErrorValue):
        return value.code
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        return str(value)
    value = float(f"{value:.{SHOWN_DIGITS}g}")
    return int(value) if value.is_integer() and abs(value) < 10**SHOWN_DIGITS else value


def _shown(book: Workbook, cell: str) -> Shown:
    value = _value(book, cell)
    is_count = isinstance(value, int | float) and not isinstance(value, bool) and value >= 0
    if is_count and shows_dates(book.styles.number_format(markup.style_of(cell))):
        with suppress(OverflowError):
            value = iso_date(float(value or 0), book.counts_from_1904)
    if (formula := _formula(cell)) is not None:
        text = shortened(f"={formula}" if formula else "(filled formula)", SHOWN_CHARACTERS // 2)
        value = f"{text} → {'(no stored result)' if value is None else value}"
    if isinstance(value, str):
        return shortened(value, SHOWN_CHARACTERS).encode(errors="replace").decode()
    return value


def _formula(cell: str) -> str | None:
    found = markup.FORMULA.search(cell)
    return html.unescape(found[2] or "") if found else None
