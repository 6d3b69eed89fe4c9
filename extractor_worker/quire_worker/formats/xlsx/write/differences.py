"""Which cells an edit overwrote, and which others changed because of it."""

import html
import math
from collections.abc import Sequence
from contextlib import suppress

from quire_model.places import Area, SheetPlace
from quire_model.workbooks import MAX_LISTED_CELLS, CellDifference, Differences
from quire_model.writing import shortened
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.dependencies import Cells
from quire_worker.formats.xlsx.write.entries import iso_date, shows_dates
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.workbook import Workbook

SHOWN_CHARACTERS = 120
SHOWN_DIGITS = 15  # As many as Excel keeps. Two engines may differ in those beyond.

Shown = str | int | float | bool | None


def compare_cells(book: Workbook, written: Sequence[Cells]) -> tuple[Differences, Differences]:
    """Return the differences inside `written`, and outside. A filled gap replaces nothing."""
    replaced, followed = Differences(), Differences()
    for sheet in book.sheets():
        areas = [area for name, area in written if name == sheet.name]
        for row in _changed_rows(sheet):
            spans = [range(a.left, a.right + 1) for a in areas if a.top <= row <= a.bottom]
            old_cells, new_cells = sheet.as_read.cells(row), sheet.cells(row)
            for column in sorted(old_cells | new_cells):
                old, new = old_cells.get(column, ""), new_cells.get(column, "")
                if old == new:
                    continue
                is_written = any(column in span for span in spans)
                if is_written and not markup.CONTENT.search(old):
                    continue
                found = replaced if is_written else followed
                if len(found.cells) == MAX_LISTED_CELLS:
                    # Comparing the values of a whole sheet would take longer than writing it.
                    found.unlisted += is_written or _differ(book, old, new)
                elif _differ(book, old, new):
                    place = str(SheetPlace(sheet.name[:255], Area(row, column, row, column)))
                    before, after = _shown(book, old), _shown(book, new)
                    found.cells.append(CellDifference(cell=place, before=before, after=after))
    return replaced, followed


def _changed_rows(sheet: Sheet) -> list[int]:
    before = sheet.as_read.rows if sheet.changed else {}
    return sorted(row for row, text in before.items() if text != sheet.rows.get(row))


def _differ(book: Workbook, old: str, new: str) -> bool:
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
