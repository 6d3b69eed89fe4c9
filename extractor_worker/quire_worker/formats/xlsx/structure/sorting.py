"""The action `sort`. A row takes along its styles, formulas, links, comments and pictures."""

from collections.abc import Iterator

from quire_model.errors import Code, QuireError, invalid_arguments
from quire_model.places import MAX_COLUMNS, Area, SheetPlace, parse_area
from quire_model.text import fold
from quire_model.workbooks import SortRows
from quire_worker.formats.xlsx.compute.dependencies import Cells, Dependencies
from quire_worker.formats.xlsx.compute.recalculation import fill_in
from quire_worker.formats.xlsx.formulas import Formula, Piece, Reference, sheet_in
from quire_worker.formats.xlsx.spelling import letters
from quire_worker.formats.xlsx.structure.attachments import move_attachments
from quire_worker.formats.xlsx.structure.cells import in_row
from quire_worker.formats.xlsx.structure.outcome import TELL_PLACES, Outcome
from quire_worker.formats.xlsx.structure.pivots import pivot_areas
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.chart_caches import refresh_charts
from quire_worker.formats.xlsx.write.markup import ErrorValue, Value
from quire_worker.formats.xlsx.write.runs import Run, find_runs, unshare, whole
from quire_worker.formats.xlsx.write.set_cells import locate
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.workbook import Workbook, listed


def sort_rows(book: Workbook, edit: SortRows) -> Outcome:
    sheet, asked = _requested(book, edit)
    columns = [_column(book, sheet, asked, key.column) for key in edit.by]
    runs = find_runs(sheet)
    if any(run.column in columns for run in runs):
        fill_in(book)  # A stored 0 may be only a placeholder.
        runs = find_runs(sheet)
    area = _data_in(book, sheet, asked, edit, columns)
    inside = [run for run in runs if whole(run).output.overlaps(area)]
    running = _running_columns(sheet, area, inside)
    if cause := next(_obstacles(book, sheet, area, inside, columns, running), None):
        raise QuireError(
            Code.ROWS_CANNOT_MOVE,
            f"{SheetPlace(sheet.name, area)} cannot be sorted: {cause}. Nothing was changed.",
        )
    order = list(area.rows)
    for key, column in reversed(list(zip(edit.by, columns, strict=True))):
        values = {row: book.value(sheet, row, column) for row in order}
        ranks = {row: _rank(value) for row, value in values.items() if value is not None}
        filled = sorted(ranks, key=ranks.__getitem__, reverse=key.descending)
        order = filled + [row for row in order if row not in ranks]  # Empty cells always go last.
    places = dict(zip(order, area.rows, strict=True))
    unshare(runs, {run.shared_group for run in inside})
    _move_rows(
        book, sheet, area, places, [run for run in inside if run.column not in running], running
    )

    def move(old: Area) -> Area:
        if old.top == old.bottom and old.top in places and old.left in area.columns:
            return Area(places[old.top], old.left, places[old.top], old.right)
        return old

    move_attachments(book, sheet, move)
    book.drop_calculation_chain()
    refresh_charts(book)  # While the rows still differ from those that were read.
    if running:
        book.warn(
            f"The formulas in column {listed([letters(n) for n in sorted(running)])} read other "
            "rows, as a running total does. They stayed in place, and follow the new order."
        )
    if len(pinned := list(_pinned_to_own_row(sheet, inside))) > 1:
        book.warn(
            f"The formulas that were in {listed(pinned)} name their own row with $, so now read "
            "another's cells. Undo, and drop the $ before the row numbers, if they should follow."
        )
    moved = sum(old != new for old, new in places.items())
    summary = f"Sorted {SheetPlace(sheet.name, area)}, where {moved:,} rows moved"
    if area.top > asked.top:
        summary += f". Row {asked.top} stayed as the header"
    return Outcome(summary, list(_affected(book, sheet, area, running)))


def _affected(book: Workbook, sheet: Sheet, area: Area, running: set[int]) -> Iterator[Cells]:
    """Yield the formulas to compute. One that went along with all that it reads is not."""
    graph = Dependencies(book)
    for run in graph.runs:
        span, inputs = whole(run), graph.inputs[run]
        is_inside = run.sheet is sheet and span.output.overlaps(area)
        has_moved = is_inside and area.encloses(span.output) and run.column not in running
        is_affected = is_inside and (not has_moved or bool(inputs.functions & TELL_PLACES))
        for read in (read for read in inputs.reads if read.sheet == sheet.name):
            reach = read.reach(0, run.bottom - run.top)
            is_own_row = read.top_moves and read.bottom_moves and reach.rows == span.rows
            if has_moved and is_own_row:
                is_affected |= not area.encloses(reach)
            else:
                is_affected |= reach.overlaps(area)
        if is_affected:
            yield run.sheet.name, span.output


def _requested(book: Workbook, edit: SortRows) -> tuple[Sheet, Area]:
    if edit.range and (table := book.table_for(edit.range, "", 1, 1)):
        return book.sheet(table.sheet), table.area
    sheet, area = locate(book, edit.sheet, edit.range)
    used = sheet.used_area()
    if used is None or not used.overlaps(area):
        raise invalid_arguments(f"{edit.range[:80]} is empty, so there is nothing to sort")
    top, bottom = max(area.top, used.top), min(area.bottom, used.bottom)
    for table in book.tables_on(sheet):
        if table.area.overlaps(area):  # As in Excel, a table's rows are never torn apart.
            area = area.union(table.area)
    return sheet, Area(top, area.left, bottom, area.right)


def _headers(book: Workbook, sheet: Sheet, area: Area, row: int) -> dict[str, int]:
    columns = (column for column in reversed(sheet.filled_columns(row)) if column in area.columns)
    values = ((book.value(sheet, row, column), column) for column in columns)
    return {fold(str(value).removesuffix(".0")): column for value, column in values}


def _column(book: Workbook, sheet: Sheet, area: Area, name: str) -> int:
    """A column is named by its letter, or by its header in the first row or the one above."""
    lettered = parse_area(f"{name}:{name}") if name.isalpha() else None
    if lettered and lettered.left in area.columns and len(area.columns) < MAX_COLUMNS:
        return lettered.left
    for row in (area.top, area.top - 1):
        if column := _headers(book, sheet, area, row).get(fold(name)):
            return column
    if (
        lettered
        and lettered.left in sheet.filled_columns(area.top)
        and lettered.left in area.columns
    ):
        return lettered.left
    raise invalid_arguments(
        f"{name[:80]!r} is no column of {area}. Give its header, or a letter from "
        f"{letters(area.left)} to {letters(area.right)}"
    )


def _data_in(book: Workbook, sheet: Sheet, area: Area, edit: SortRows, keys: list[int]) -> Area:
    """Leave out a header, and the totals of a table."""
    top, bottom = area.top, area.bottom
    tables = [table for table in book.tables_on(sheet) if table.area.overlaps(area)]
    for table in tables:
        top, bottom = max(top, table.body.top), min(bottom, table.body.bottom)
    headers = _headers(book, sheet, area, top)
    is_named = any(headers.get(fold(k.column)) == n for k, n in zip(edit.by, keys, strict=True))
    if not tables and (is_named or _is_header(book, sheet, area)):
        top += 1
    if top > bottom:
        raise invalid_arguments(f"{area} holds only a header. Give the rows to sort as well")
    return Area(top, area.left, bottom, area.right)


def _is_header(book: Workbook, sheet: Sheet, area: Area) -> bool:
    """As Excel guesses it: a row of text that is a filter's first, or is unlike the next row."""
    top, styles = area.top, book.styles
    for entry in sheet.root.iterchildren("{*}autoFilter"):
        if (filtered := parse_area(entry.get("ref", ""))) and filtered.overlaps(area):
            return filtered.top == top
    columns = [column for column in sheet.filled_columns(top) if column in area.columns]
    is_bold, is_next_bold = (
        all(styles.font(sheet.style(row, column)).bold for column in columns)
        for row in (top, top + 1)
    )
    # Under a row that is filled as widely, it is the first of the data.
    is_under_a_row = set(columns) <= set(sheet.filled_columns(top - 1))
    if not all(isinstance(book.value(sheet, top, column), str) for column in columns):
        return is_bold and not (is_next_bold or is_under_a_row)  # It may hold years.
    if is_under_a_row and not is_bold:
        return False
    return any(
        isinstance(book.value(sheet, top + 1, column), float)
        or styles.font(sheet.style(top, column)).bold
        > styles.font(sheet.style(top + 1, column)).bold
        for column in columns
    )


def _is_here(piece: Reference, sheet: Sheet) -> bool:
    return sheet_in(piece.prefix).lower() in ("", sheet.name.lower())


def _pinned_to_own_row(sheet: Sheet, runs: list[Run]) -> Iterator[str]:
    for run in (it for it in runs if it.top == it.bottom):
        own = (it for it in run.formula.references if _is_here(it, sheet))
        if any(all(c.row_fixed and c.row == run.top for c in it.corners) for it in own):
            yield str(Area.cell(run.top, run.column))


def _running_columns(sheet: Sheet, area: Area, runs: list[Run]) -> set[int]:
    """Return the columns with a formula that reads other rows of the area by their position."""
    found = set()
    for run in runs:
        for row in {max(run.top, area.top), min(run.bottom, area.bottom)}:
            for piece in run.formula.moved(row - run.top).references:
                rows = {corner.row for corner in piece.corners}
                is_relative = any(corner.row_moves for corner in piece.corners)
                is_all = piece.area.top <= area.top and piece.area.bottom >= area.bottom
                is_inside = _is_here(piece, sheet) and piece.area.overlaps(area)
                if is_inside and is_relative and rows != {row} and (not is_all or row in rows):
                    found.add(run.column)
    return found


def _obstacles(
    book: Workbook, sheet: Sheet, area: Area, runs: list[Run], keys: list[int], running: set[int]
) -> Iterator[str]:
    for _, merged in sheet.merged_areas():
        if merged.overlaps(area) and (merged.top < merged.bottom or not area.encloses(merged)):
            yield f"{merged} is merged. Choose rows without it"
    if any(pivot.overlaps(area) for _, _, pivot in pivot_areas(book, sheet)):
        yield "a pivot table fills it. Sort that in Excel"
    for run in runs:
        span = whole(run)
        if run.array and (run.array.size > 1 or run.is_data_table):
            yield f"one formula fills {span}. Sort the cells that it reads"
        if run.column in keys and not run.has_results:
            yield f"{span} has no result to sort by, and cannot be computed. Sort it in Excel"
        if any(
            _is_here(piece, sheet)
            and run.column in piece.area.columns
            and piece.area.top < piece.area.bottom == run.top - 1 >= area.top
            for piece in run.formula.references
        ):
            yield f"{span} sums up the rows above it. Leave its row out of the range"
    for column in running:
        if column in keys:
            yield f"column {letters(column)} depends on the order of the rows. Sort by another"
        cells = (sheet.cell(row, column) or "" for row in area.rows)
        if not all(map(markup.FORMULA.search, cells)):
            yield (
                f"column {letters(column)} mixes values with formulas that read other rows. Leave "
                "an opening balance or a total out of the range"
            )


def _rank(value: Value) -> tuple[int, float, str]:
    """Excel's order: numbers, text in any case, FALSE, TRUE, errors."""
    if isinstance(value, str):
        return 1, 0, fold(value)
    if isinstance(value, ErrorValue):
        return 3, 0, ""
    return 2 * isinstance(value, bool), float(value or 0), ""


def _move_rows(
    book: Workbook,
    sheet: Sheet,
    area: Area,
    places: dict[int, int],
    runs: list[Run],
    running: set[int],
) -> None:
    old = sheet.with_rows(dict(sheet.rows))
    for run in runs:
        for row in range(max(run.top, area.top), min(run.bottom, area.bottom) + 1):
            formula = _in_new_row(run.formula.moved(row - run.top), sheet, row, places[row])
            cell = markup.reworded(old.cell(row, run.column) or "", str(formula))
            if run.array:
                moved = Area.cell(places[row], run.column)
                cell = cell.replace(f' ref="{run.array}"', f' ref="{moved}"', 1)
            old.put(row, run.column, cell)
    beside = {n for row in area.rows for n in old.filled_columns(row) if n not in area.columns}
    if touching := beside & {area.left - 1, area.right + 1}:
        book.warn(
            f"Column {listed([letters(n) for n in sorted(touching)])} lies next to the range and "
            "was not sorted, so its cells now stand by other rows. If they belong together, undo "
            "and sort a wider range."
        )
    for source, target in places.items():
        if source == target:
            continue
        cells = {
            n: c for n, c in old.cells(target).items() if n not in area.columns or n in running
        }
        for column, cell in old.cells(source).items():
            if column in area.columns and column not in running:
                cells[column] = in_row(cell, source, target)
        # A row's height, and whether it is hidden, go along only if all of the row does.
        look = markup.attributes(old.rows.get(target if beside else source, ""))
        look.pop("spans", None)
        sheet.rows.pop(target, None)
        sheet.update(target, cells, **look | {"r": str(target)})


def _in_new_row(formula: Formula, sheet: Sheet, old: int, new: int) -> Formula:
    """References to the formula's own row go along. All others keep their cells."""

    def moved(piece: Piece) -> Piece:
        if not (isinstance(piece, Reference) and _is_here(piece, sheet)):
            return piece
        if any(corner.row != old or corner.row_fixed for corner in piece.corners):
            return piece
        return piece._replace(corners=tuple(c._replace(row=new) for c in piece.corners))

    return formula.mapped(moved)
