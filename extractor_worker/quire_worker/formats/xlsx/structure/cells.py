"""Giving cells new addresses. The texts of their formulas are not touched here."""

import re

from quire_model.places import Area, parse_area
from quire_worker.formats.xlsx.spelling import address, column_of, letters
from quire_worker.formats.xlsx.structure.shift import Shift
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.filling import grid_area
from quire_worker.formats.xlsx.write.runs import find_runs, unshare
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.ooxml.package import damaged

_CELL_START = '<c r="'
_SPANS = re.compile(r'^(<row [^>]*?) spans="[^"]*"')
_FORMULA_RANGE = re.compile(r' (ref|r1|r2)="([^"]*)"')
_ROW_LOOK = ("s", "customFormat", "ht", "customHeight", "outlineLevel")


def move_cells(sheet: Sheet, shift: Shift, model: int | None) -> None:
    """New lines take the styles of the line `model`."""
    runs = find_runs(sheet)
    reached = (run for run in runs if (run.bottom if shift.is_rows else run.column) >= shift.at)
    unshare(runs, {run.shared_group for run in reached})
    for run in runs:
        if run.array:
            _move_array(sheet, run.top, run.column, run.array, shift)
    if shift.is_rows:
        _move_rows(sheet, shift, model)
    else:
        _move_columns(sheet, shift, model)
    sheet.changed = True


def in_row(text: str, old: int, new: int) -> str:
    """Return a row, or some of its cells, with another row's number."""
    head, *cells = text.split(_CELL_START)
    was, now = f'{old}"', f'{new}"'
    return _CELL_START.join([piece.replace(was, now, 1) for piece in (head, *cells)])


def _move_array(sheet: Sheet, row: int, column: int, array: Area, shift: Shift) -> None:
    """A spilled array that is cut shrinks to its formula, and spills again when it is computed."""
    anchor = Area.cell(row, column)
    is_cut = shift.cuts(array)
    if is_cut:
        sheet.clear(array, keep=(row, column))

    def moved(found: re.Match[str]) -> str:
        old = anchor if is_cut else parse_area(found[2])
        return f' {found[1]}="{(old and shift.area(old)) or found[2]}"'

    def in_options(found: re.Match[str]) -> str:
        return found[0].replace(found[1], _FORMULA_RANGE.sub(moved, found[1]), 1)

    sheet.put(row, column, markup.FORMULA.sub(in_options, sheet.cell(row, column) or ""))


def _move_rows(sheet: Sheet, shift: Shift, model: int | None) -> None:
    own = markup.attributes(sheet.rows.get(model or 0, ""))
    look = {key: own[key] for key in _ROW_LOOK if own.get(key, "0") != "0"}
    styles = {n: s for n, cell in sheet.cells(model or 0).items() if (s := markup.style_of(cell))}
    sheet.rows = {
        new: text if new == old else in_row(text, old, new)
        for old, text in sheet.rows.items()
        if (new := shift.line(old))
    }
    if look or styles:
        grid_area(sheet, shift.at, 1, shift.by, max(len(styles), 1))
        for row in shift.band.rows:
            cells = {n: markup.value_cell(address(row, n), s, None) for n, s in styles.items()}
            sheet.update(row, cells, **look)


def _move_columns(sheet: Sheet, shift: Shift, model: int | None) -> None:
    styled = 0
    for row, text in sheet.rows.items():
        if _CELL_START not in text:
            continue
        body, end, rest = text.rpartition("</row>")
        head, *cells = body.split(_CELL_START)
        pieces, number = [_SPANS.sub(r"\1", head)], f'{row}"'
        for cell in cells:
            name = cell.partition(number)[0]
            if not name.isalpha():
                raise damaged(f"a cell in row {row} of {sheet.part} has another row's address")
            old = column_of(name)
            if new := shift.line(old):
                pieces.append(letters(new) + cell[len(name) :])
            if old == model and (style := markup.style_of(cell)):
                grid_area(sheet, 1, 1, styled := styled + 1, shift.by)
                pieces += [f'{letters(n)}{number} s="{style}"/>' for n in shift.band.columns]
        sheet.rows[row] = _CELL_START.join(pieces) + end + rest
