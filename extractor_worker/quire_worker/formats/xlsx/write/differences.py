"""Which cells an edit overwrote, and which others changed because of it."""

import html
import math
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

from quire_model.places import Area, SheetPlace
from quire_model.workbooks import MAX_LISTED_CELLS, MAX_SHOWN_CELLS, CellDifference, Differences
from quire_model.writing import shortened
from quire_worker.formats.xlsx.compute.dependencies import Cells
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.runs import Run, find_runs
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.workbook import Workbook
from quire_worker.sheets.number_formats import iso_date

SHOWN_CHARACTERS = 120
FORMER_FORMULA_CHARACTERS = 1000  # Enough to write it back.
SHOWN_DIGITS = 15  # As many as Excel keeps. Two engines may differ in those beyond.
NO_RESULT = "(no stored result)"

Shown = str | int | float | bool | None


def compare_cells(book: Workbook, written: Sequence[Cells]) -> tuple[Differences, Differences]:
    """Return the differences inside `written`, and outside. A filled gap replaces nothing."""
    replaced, followed = Differences(), Differences()
    for sheet in book.sheets():
        areas = [area for name, area in written if name == sheet.name]
        before, after = _State(book, sheet.as_read), _State(book, sheet)
        for row, cells in groupby(sheet.changed_cells(), key=lambda cell: cell[0]):
            spans = [area.columns for area in areas if area.top <= row <= area.bottom]
            for _, column, old, new in cells:
                is_written = any(column in span for span in spans)
                if is_written and not markup.CONTENT.search(old):
                    continue
                found = replaced if is_written else followed
                is_full = len(found.cells) == MAX_LISTED_CELLS
                if is_full and is_written:
                    # Comparing the values of a whole sheet would take longer than writing it.
                    found.unlisted += 1
                    continue
                was, now = before.content(row, column, old), after.content(row, column, new)
                if is_full:
                    found.unlisted += was != now
                elif was != now:
                    place = _place(sheet, row, column)
                    room = FORMER_FORMULA_CHARACTERS if is_written else SHOWN_CHARACTERS // 2
                    shown = _shown(book, old, *was, room), _shown(book, new, *now)
                    found.cells.append(CellDifference(cell=place, before=shown[0], after=shown[1]))
    return replaced, followed


def removed_cells(
    book: Workbook, sheet: Sheet, cells: Sequence[tuple[int, int, str]]
) -> Differences:
    """Describe some of `sheet.filled_cells`, before they are deleted."""
    found, state = Differences(unlisted=len(cells[MAX_LISTED_CELLS:])), _State(book, sheet)
    for row, column, cell in cells[:MAX_LISTED_CELLS]:
        before = _shown(book, cell, *state.content(row, column, cell))
        place = _place(sheet, row, column)
        found.cells.append(CellDifference(cell=place, before=before, after=None))
    return found


def shown_cells(old: Workbook, new: Workbook, areas: Sequence[tuple[Sheet, Area]]) -> Differences:
    """Return the values at some addresses of `new`, and at the same ones before the edit."""
    found = Differences()
    names = {part: name for name, part in old.sheet_parts.items()}
    for sheet, area in areas:
        was = old.sheet(names[sheet.part]) if sheet.part in names else sheet.with_rows({})
        filled = {(r, c) for each in (was, sheet) for r, c, _ in each.filled_cells(area)}
        places = sorted(filled) or [(area.top, area.left)]
        room = MAX_SHOWN_CELLS - len(found.cells)
        found.unlisted += len(places[room:])
        for row, column in places[:room]:
            before = _result(old, was.cell(row, column) or "")
            after = _result(new, sheet.cell(row, column) or "")
            place = _place(sheet, row, column)
            found.cells.append(CellDifference(cell=place, before=before, after=after))
    return found


def _place(sheet: Sheet, row: int, column: int) -> str:
    return str(SheetPlace(sheet.name[:255], Area.cell(row, column)))


def _result(book: Workbook, cell: str) -> Shown:
    value = _value(book, cell)
    if value is None and markup.FORMULA.search(cell):
        return "" if ' t="str"' in cell else NO_RESULT
    return _shown(book, cell, value, "")


class _State:
    """A sheet before or after the edit."""

    def __init__(self, book: Workbook, sheet: Sheet) -> None:
        self._book, self._sheet = book, sheet

    def content(self, row: int, column: int, cell: str) -> tuple[Shown, str]:
        """Return a cell's value, and its formula if it has one."""
        found = markup.FORMULA.search(cell)
        text = html.unescape(found[2] or "") if found else ""
        if found and not text and (run := self._shared.get(markup.attributes(found[1]).get("si"))):
            text = run.text_at(row, column)
        return _value(self._book, cell), text

    @cached_property
    def _shared(self) -> dict[str | None, Run]:
        """A shared formula's text is in its first cell, the one that states its range."""
        rows = {row: text for row, text in self._sheet.rows.items() if ' ref="' in text}
        runs = find_runs(self._sheet.with_rows(rows))
        return {run.shared_group: run for run in reversed(runs) if run.shared_group}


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


def _shown(
    book: Workbook,
    cell: str,
    value: Shown,
    formula: str,
    formula_characters: int = SHOWN_CHARACTERS // 2,
) -> Shown:
    if isinstance(value, int | float) and not isinstance(value, bool):
        code = book.styles.number_format(markup.style_of(cell))
        value = iso_date(value, code, book.date1904) or value
    if formula:
        result = shortened(str(NO_RESULT if value is None else value), SHOWN_CHARACTERS)
        value = f"{shortened(f'={formula}', formula_characters)} → {result}"
    elif isinstance(value, str):
        value = shortened(value, SHOWN_CHARACTERS)
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
