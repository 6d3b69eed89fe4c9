"""Setting cells and ranges. Each keeps its style, and what would damage the file is refused."""

from collections.abc import Iterator
from itertools import repeat
from typing import Any, NamedTuple

import msgspec

from quire_model.errors import Code, QuireError
from quire_model.places import MAX_COLUMNS, MAX_ROWS, Area, SheetPlace
from quire_model.workbooks import CellEdit, Rows
from quire_worker.formats.xlsx.compute.dependencies import Cells
from quire_worker.formats.xlsx.formulas import Formula, split_range
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.append_rows import with_table_formulas
from quire_worker.formats.xlsx.write.contents import is_look_only
from quire_worker.formats.xlsx.write.filling import Filler, area_of, grid_area
from quire_worker.formats.xlsx.write.new_sheet import describe_columns
from quire_worker.formats.xlsx.write.rewriting import rename_columns
from quire_worker.formats.xlsx.write.runs import find_runs, unshare, whole
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.styles import Restyle
from quire_worker.formats.xlsx.write.tables import Table, checked_headers, spell_header
from quire_worker.formats.xlsx.write.workbook import Workbook, listed


class Write(NamedTuple):
    sheet: Sheet
    area: Area
    rows: Rows


def set_cells(book: Workbook, writes: list[Write]) -> list[Cells]:
    """Return the cells whose content changed."""
    changed: list[Cells] = []
    for sheet in dict.fromkeys(write.sheet for write in writes):
        areas = [area for w in writes if w.sheet is sheet for area in _overwritten(w)]
        changed += [(sheet.name, area) for area in areas] + _release_formulas(book, sheet, areas)
    for sheet, area, rows in writes:

        def own_style(row: int, column: int, sheet: Sheet = sheet) -> int:
            return book.styles.derive(sheet.style(row, column), Restyle(literal=False))

        Filler(book, sheet, own_style).fill(area, rows, pad=False)
        for table in book.tables_on(sheet):
            changed += _follow_in_table(book, sheet, table, area)
    for sheet, area, _ in writes:
        for table in book.tables_on(sheet):
            changed += _complete_rows(book, sheet, table, area)
    return changed


def _complete_rows(book: Workbook, sheet: Sheet, table: Table, area: Area) -> Iterator[Cells]:
    """An empty row of a table gets the formulas of its columns along with its first values."""
    body = table.body
    if not body.overlaps(area) or table.root.find(".//{*}calculatedColumnFormula") is None:
        return
    filler = Filler(book, sheet, sheet.style)
    for row in range(max(body.top, area.top), min(body.bottom, area.bottom) + 1):
        was, now = (set(s.filled_columns(row)) & set(body.columns) for s in (sheet.as_read, sheet))
        formulas = with_table_formulas(table, [], row, body.left) if now and not was else []
        for column, formula in enumerate(formulas, body.left):
            if formula and column not in now:
                filler.fill(Area.cell(row, column), [[formula]], pad=False)
                yield sheet.name, Area.cell(row, column)


def _overwritten(write: Write) -> list[Area]:
    """A cell that is given only a look keeps its value or formula."""
    if not any(is_look_only(given) for values in write.rows for given in values):
        return [write.area]
    return [
        Area.cell(row, column)
        for row, values in enumerate(write.rows, write.area.top)
        for column, given in enumerate(values, write.area.left)
        if not is_look_only(given)
    ]


def plan_write(book: Workbook, default_sheet: str | None, edit: CellEdit) -> Write:
    sheet, area = locate(book, default_sheet, edit.range)
    if (area.top, area.bottom) == (1, MAX_ROWS) or (area.left, area.right) == (1, MAX_COLUMNS):
        if edit.value is not None and not is_look_only(edit.value):
            raise _invalid(f"Values do not fit all of {edit.range}. Give its first and last cell.")
        area = _as_far_as_used(sheet, area)
    height, width = len(area.rows), len(area.columns)
    if (edit.values is None) == (edit.value is msgspec.UNSET):
        raise _invalid(f"Give {edit.range} either a `value` (null empties it) or `values`.")
    if edit.values is None:
        grid_area(sheet, area.top, area.left, height, width)
        return Write(sheet, area, list(_copies(edit.value, height, width)))
    filled = area_of(sheet, area.top, area.left, edit.values)
    if not any(edit.values) or (height * width > 1 and filled != area):
        raise _invalid(
            f"The `values` for {edit.range} do not have its size, {height} by {width}. Give a list "
            "of rows that fills it, or name only the first cell."
        )
    return Write(sheet, filled, edit.values)


def _as_far_as_used(sheet: Sheet, area: Area) -> Area:
    """`C:C` and `2:2` are emptied or styled as far as they are in use, not for a million cells."""
    used = sheet.used_area() or Area.cell(1, 1)
    bottom = max(used.bottom, area.top) if area.bottom == MAX_ROWS else area.bottom
    right = max(used.right, area.left) if area.right == MAX_COLUMNS else area.right
    return Area(area.top, area.left, bottom, right)


def locate(book: Workbook, default_sheet: str | None, text: str) -> tuple[Sheet, Area]:
    name, area = split_range(book.definitions().get((None, text.strip().lower()), text))
    if area is None:
        raise _invalid(f"{text[:80]!r} is not a range. Give one such as B2, A1:C9 or Plan!B2.")
    name = name or default_sheet or ""
    if not name and len(book.sheet_parts) != 1:
        names = listed(list(book.sheet_parts), 40)
        raise _invalid(f"Say which sheet {text} is on, with `sheetName`: one of {names}.")
    return book.sheet(name or next(iter(book.sheet_parts))), area


def _copies(value: Any, height: int, width: int) -> Iterator[list[Any]]:
    """Fill a range as Excel does: a formula is that of the first cell, copied to the others."""
    key = next((k for k in ("formula", "f") if isinstance(value, dict) and k in value), None)
    if key is None or not isinstance(value[key], str):
        yield from repeat([value] * width, height)
        return
    formulas = [Formula.parse(value[key]).moved(0, across) for across in range(width)]
    for down in range(height):
        yield [value | {key: formula.copied(down)} for formula in formulas]


def _release_formulas(book: Workbook, sheet: Sheet, areas: list[Area]) -> list[Cells]:
    """Make the formulas in some areas safe to overwrite, and return any other cells emptied."""
    if _holds_formula(sheet, areas):
        book.drop_calculation_chain()
    elif not any('t="array"' in text or "dataTable" in text for text in sheet.rows.values()):
        return []
    runs = find_runs(sheet)
    linked = (run for run in runs if run.array or run.shared_group)
    hit = [run for run in linked if any(map(whole(run).output.overlaps, areas))]
    emptied: list[Cells] = []
    for run in hit:
        if run.array is None:
            continue
        needed = Area.cell(run.top, run.column) if run.is_dynamic else run.array
        if not any(area.encloses(needed) for area in areas):
            raise QuireError(
                Code.PART_OF_ARRAY,
                f"One array formula fills {SheetPlace(sheet.name, run.array)}, so a part of it "
                f"cannot change alone. Set {needed} to replace it.",
            )
        sheet.clear(run.array)
        emptied.append((sheet.name, run.array))
    unshare(runs, {run.shared_group for run in hit})
    return emptied


def _holds_formula(sheet: Sheet, areas: list[Area]) -> bool:
    cells = (cell for area in areas for _, _, cell in sheet.filled_cells(area))
    return any(map(markup.FORMULA.search, cells))


def _follow_in_table(book: Workbook, sheet: Sheet, table: Table, area: Area) -> list[Cells]:
    """A table keeps its own copy of its headers and totals, and Excel insists that they agree."""
    extent = table.area
    if not extent.overlaps(area):
        return []
    if table.has_totals and area.bottom >= extent.bottom:
        describe_columns(book, sheet, table, totals_only=True)
    if not table.has_header or area.top > extent.top:
        return []
    cells = [sheet.cell(extent.top, n) or "" for n in extent.columns]
    values = [None if markup.FORMULA.search(cell) else book.value_in(cell) for cell in cells]
    headers = checked_headers(values, sheet.name)
    pairs = zip(table.headers, headers, strict=False)
    renamed: dict[str, str | None] = {old.lower(): new for old, new in pairs if old != new}
    if not renamed:
        return []
    table.edit()
    for column, header in zip(table.columns, headers, strict=False):
        column.set("name", spell_header(header))
    return rename_columns(book, table, renamed)


def _invalid(message: str) -> QuireError:
    return QuireError(Code.INVALID_ARGUMENTS, message)
