"""The actions `insert` and `delete`."""

import re
from collections.abc import Iterator

from quire_model.errors import invalid_arguments
from quire_model.places import MAX_COLUMNS, MAX_ROWS, Area, SheetPlace
from quire_model.workbooks import DeleteLines, InsertLines
from quire_worker.formats.xlsx.compute.dependencies import Dependencies
from quire_worker.formats.xlsx.compute.reads import Read
from quire_worker.formats.xlsx.formulas import sheet_in
from quire_worker.formats.xlsx.structure.outcome import (
    TELL_PLACES,
    Outcome,
    warn_of_spelled_references,
)
from quire_worker.formats.xlsx.structure.shift import Shift
from quire_worker.formats.xlsx.structure.shifting import shift_cells, widen_ranges
from quire_worker.formats.xlsx.write.runs import Span, whole
from quire_worker.formats.xlsx.write.set_cells import locate
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.workbook import Workbook, listed

Readers = Iterator[tuple[Span, Read]]

_LINES = re.compile(r"\$?(?:\d+(?::\$?\d+)?|[A-Za-z]{1,3}(?::\$?[A-Za-z]{1,3})?)")


def change_lines(book: Workbook, edit: InsertLines | DeleteLines) -> Outcome:
    sheet, shift = _requested(book, edit)
    graph = Dependencies(book)
    # Found while formulas still name the cells that go.
    affected = [(span.run.sheet.name, span.output) for span in _affected(graph, shift)]
    _warn_of_what_stays(book, graph, shift)
    outcome = Outcome(f"{'Inserted' if shift.by > 0 else 'Deleted'} {shift.axis}s {shift}")
    if shift.by < 0:
        outcome.note_removal(book, sheet, shift.band)
    bodies = [table.body for table in book.tables_on(sheet) if table.has_totals]
    shift_cells(book, shift)
    for body in bodies:
        if shift.is_rows and shift.by > 0 and shift.at == body.bottom + 1:
            widen_ranges(book, sheet, body, shift.by)
    # A deletion brings in new cells only at the sheet's end, where OFFSET and the like may look.
    new = shift.band if shift.by > 0 else Area.cell(MAX_ROWS, MAX_COLUMNS)
    outcome.changed = [(sheet.name, new)] + [
        (name, moved)
        for name, area in affected
        if (moved := shift.area(area) if name == sheet.name else area)
    ]
    return outcome


def _requested(book: Workbook, edit: InsertLines | DeleteLines) -> tuple[Sheet, Shift]:
    prefix, mark, lines = edit.range.strip().rpartition("!")
    if not _LINES.fullmatch(lines):
        raise invalid_arguments(
            f"{edit.range[:80]!r} is not whole rows or columns. Give a `range` such as Plan!5:7 or "
            "Plan!C:C. To empty some cells, use set-cells"
        )
    sheet, area = locate(book, edit.sheet, prefix + mark + lines + f":{lines}" * (":" not in lines))
    sign = 1 if isinstance(edit, InsertLines) else -1
    if lines[-1].isdigit():
        return sheet, Shift(sheet.name, "row", area.top, sign * len(area.rows))
    return sheet, Shift(sheet.name, "column", area.left, sign * len(area.columns))


def _affected(graph: Dependencies, shift: Shift) -> Iterator[Span]:
    """Yield the formulas whose results may change, although their references follow."""
    if shift.by < 0:
        yield from (span for span, _ in graph.readers(shift.sheet, shift.band))
    moving = shift.across(shift.at, shift.limit)
    for span, _ in graph.readers(shift.sheet, moving):
        if graph.inputs[span.run].functions & TELL_PLACES or _spans_sheets(span):
            yield span
    for span in map(whole, graph.runs):
        run = span.run
        if run.sheet.name == shift.sheet and span.output.overlaps(moving):
            is_cut = run.array and shift.cuts(run.array)
            if is_cut or graph.inputs[run].functions & TELL_PLACES:
                yield span


def _spans_sheets(span: Span) -> bool:
    return any(":" in sheet_in(piece.prefix) for piece in span.run.formula.references)


def _warn_of_what_stays(book: Workbook, graph: Dependencies, shift: Shift) -> None:
    warn_of_spelled_references(book, graph.runs, shift.sheet)
    moving = shift.across(shift.at, shift.limit)
    if across := {str(s): 0 for s, _ in graph.readers(shift.sheet, moving) if _spans_sheets(s)}:
        book.warn(
            f"These read the same cells of several sheets, and so cannot follow one: "
            f"{listed(list(across))} (as placed before the edit). Correct them with set-cells."
        )
    if shift.by < 0 or shift.at == 1:
        return
    tables = [table.area for table in book.tables if table.sheet == shift.sheet]
    for readers, cause in (
        (_ending_before(graph, shift), "use a range that ends just before"),
        (_starting_after(graph, shift), "use a range that starts just after"),
        (_running_past(graph, shift), "carry on from the cell before"),
    ):
        # A table grows, and takes along what reads it.
        spans = (span for span, read in readers if not any(map(read.area.overlaps, tables)))
        if places := {_place_after(span, shift): 0 for span in spans}:
            book.warn(
                f"These {cause} the new {shift.axis}s, and so leave them out: "
                f"{listed(list(places))}. Change the formulas with set-cells if they should count."
            )


def _place_after(span: Span, shift: Shift) -> str:
    sheet = span.run.sheet.name
    return str(SheetPlace(sheet, shift.area(span.output) if sheet == shift.sheet else span.output))


def _totals_reading(graph: Dependencies, shift: Shift, line: int) -> Readers:
    """Yield the formulas that read a line from outside, unless each row has its own."""
    for span, read in graph.readers(shift.sheet, shift.across(line, line)):
        run = span.run
        is_copied = shift.is_rows and read.bottom_moves and run.top < run.bottom
        first, last = shift.lines(read.area)
        is_beside = first <= shift.lines(Area.cell(run.top, run.column))[0] <= last
        if not (is_copied or (is_beside and run.sheet.name == shift.sheet)):
            yield span, read


def _ending_before(graph: Dependencies, shift: Shift) -> Readers:
    for span, read in _totals_reading(graph, shift, shift.at - 1):
        first, last = shift.lines(read.area)
        if first < last == shift.at - 1:
            yield span, read


def _starting_after(graph: Dependencies, shift: Shift) -> Readers:
    for span, read in _totals_reading(graph, shift, shift.at):
        first, last = shift.lines(read.area)
        if shift.at == first < last:
            yield span, read


def _running_past(graph: Dependencies, shift: Shift) -> Readers:
    """Yield a running balance's formula that follows the new rows."""
    above = shift.across(shift.at - 1, shift.at - 1)
    for span, read in graph.readers(shift.sheet, above) if shift.is_rows else ():
        is_next = span.run.sheet.name == shift.sheet and span.output.top == shift.at
        if is_next and read.area.size == 1 and read.area.left == span.run.column:
            yield span, read
