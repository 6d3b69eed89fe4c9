"""Editing a workbook. An edit that fails leaves nothing half done: it gives no bytes at all."""

from collections.abc import Sequence

from msgspec.structs import replace

from quire_model.jobs import Announce
from quire_model.places import WHOLE_SHEET, parse_area
from quire_model.workbooks import (
    AddChart,
    AppendRows,
    AppendSheet,
    CellsEdit,
    Change,
    DeleteSheet,
    Differences,
    EditWorkbook,
    RenameSheet,
    ReplaceSheet,
    SetCells,
    SheetSize,
    SheetStyle,
    SortRows,
    StructureEdit,
    WrittenWorkbook,
)
from quire_worker.formats.xlsx.compute.dependencies import Cells
from quire_worker.formats.xlsx.compute.recalculation import fill_in, recalculate
from quire_worker.formats.xlsx.compute.stored import may_lack_results
from quire_worker.formats.xlsx.structure.lines import change_lines
from quire_worker.formats.xlsx.structure.outcome import warn_of_broken
from quire_worker.formats.xlsx.structure.sorting import sort_rows
from quire_worker.formats.xlsx.structure.tabs import delete_sheet, rename_sheet
from quire_worker.formats.xlsx.write import sizes
from quire_worker.formats.xlsx.write.append_rows import append_rows
from quire_worker.formats.xlsx.write.changes import follow_changes
from quire_worker.formats.xlsx.write.charts import add_chart
from quire_worker.formats.xlsx.write.differences import compare_cells, shown_cells
from quire_worker.formats.xlsx.write.looks import StyleRequest, existing_bands
from quire_worker.formats.xlsx.write.new_sheet import NewSheet
from quire_worker.formats.xlsx.write.replace_sheet import replace_sheet
from quire_worker.formats.xlsx.write.set_cells import locate, plan_write, set_cells
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.validation import warn_of_invalid
from quire_worker.formats.xlsx.write.workbook import Workbook
from quire_worker.ooxml.package import Package, is_true


def edit_workbook(
    job: EditWorkbook, max_bytes: int, announce: Announce = lambda engine: None
) -> WrittenWorkbook:
    book = Workbook(Package(job.source, max_bytes), announce)
    if job.edit:
        book.refuse_lost_sheets()
    result = WrittenWorkbook(data=b"", sheets=[_size(book, name) for name in book.names])
    edit, request = job.edit, StyleRequest(job.preset, job.style)
    removed: list[str] = []
    if isinstance(edit, CellsEdit):
        _write_cells(book, edit, request, result)
    elif isinstance(edit, StructureEdit):
        removed = _restructure(book, edit, result)
    elif isinstance(edit, AddChart):
        where = add_chart(book, book.sheet(edit.sheet), edit.chart, request.theme)
        result.summary = f"Added a {edit.chart.type} chart {where}"
    elif edit:
        result.formulas_computed = fill_in(book)
        result.followed = compare_cells(book, [])[1]
        result.summary = "Computed the formulas that had no stored result"
    # Before the old texts are taken out of the shared strings.
    result.shown = _shown(book, job)
    if edit:
        warn_of_broken(book)
        if any(name.startswith("_xmlsignatures/") for name in book.package.names):
            book.warn("The workbook was signed, and the edit makes its signature invalid.")
        follow_changes(book, removed)
        result.data = book.to_bytes()
    result.warnings = tuple(book.warnings)
    return result


def _write_cells(
    book: Workbook, edit: CellsEdit, request: StyleRequest, result: WrittenWorkbook
) -> None:
    if isinstance(edit, AppendSheet):
        written, result.formulas_computed = _append_sheet(book, edit, request)
    else:
        written, result.formulas_computed = _change_cells(book, edit, request)
    _warn_of_side_effects(book, written)
    warn_of_invalid(book, written)
    compared = [(written[0][0], WHOLE_SHEET)] if isinstance(edit, ReplaceSheet) else written
    result.replaced, result.followed = compare_cells(book, compared)
    result.changes = tuple(
        Change(sheet=name, range=str(area), cells=area.size) for name, area in written
    )


def _restructure(book: Workbook, edit: StructureEdit, result: WrittenWorkbook) -> list[str]:
    """Return the XML of the cells that are gone."""
    if isinstance(edit, SortRows):
        outcome = sort_rows(book, edit)
    elif isinstance(edit, RenameSheet):
        outcome = rename_sheet(book, edit)
    elif isinstance(edit, DeleteSheet):
        outcome = delete_sheet(book, edit)
    else:
        outcome = change_lines(book, edit)
    for sheet in book.sheets():
        if sheet.changed:
            sheet.settle()
    result.formulas_computed = recalculate(book, outcome.changed)
    result.summary, result.replaced = outcome.summary, outcome.replaced
    result.followed = compare_cells(book, [])[1]
    for sheet in book.sheets():
        if sheet.changed:
            _warn_if_protected(book, sheet)
    return outcome.removed


def _shown(book: Workbook, job: EditWorkbook) -> Differences:
    if not job.show:
        return Differences()
    default = getattr(job.edit, "sheet", None)
    areas = [locate(book, default and book.find(default), text) for text in job.show]
    old = book.as_opened()
    if may_lack_results(old.package):
        fill_in(old)
        fill_in(book)
    return shown_cells(old, book, areas)


def _append_sheet(
    book: Workbook, edit: AppendSheet, request: StyleRequest
) -> tuple[list[Cells], int]:
    existing = None if request.preset else existing_bands(book)
    new = NewSheet(book, book.add_sheet(edit.spec.name), edit.spec, request)
    new.lay_out(existing, edit.spec.data)
    written = [(new.sheet.name, new.area)]
    computed = recalculate(book, written)
    new.finish()
    return written, computed


def _change_cells(
    book: Workbook, edit: AppendRows | ReplaceSheet | SetCells, request: StyleRequest
) -> tuple[list[Cells], int]:
    if isinstance(edit, SetCells):
        writes = [plan_write(book, edit.sheet, cells) for cells in edit.cells]
        written, changed = [(w.sheet.name, w.area) for w in writes], set_cells(book, writes)
        without_sizes = replace(request.style, column_widths={}, row_heights={})
        if request.preset or without_sizes != SheetStyle():
            book.warn("set-cells keeps each cell's style. Give a cell format, bold, color or fill.")
    elif isinstance(edit, AppendRows):
        changed = append_rows(book, book.sheet(edit.sheet), edit.rows, request)
        written = changed[:1]
    else:
        changed = replace_sheet(book, book.sheet(edit.sheet), edit.spec, request)
        written = changed[:1]
    computed = recalculate(book, changed)
    for name, area in written:
        sizes.widen_for_numbers(book, book.sheet(name), area)
    for name in dict(written):
        sizes.apply_sizes(book.sheet(name), request.style)
    return written, computed


def _size(book: Workbook, name: str) -> SheetSize:
    used = book.sheet(name).used_area() if name in book.sheet_parts else None
    return SheetSize(
        name=name[:255], rows=used.bottom if used else 0, columns=used.right if used else 0
    )


def _warn_if_protected(book: Workbook, sheet: Sheet) -> None:
    if any(is_true(e.get("sheet")) for e in sheet.root.iterchildren("{*}sheetProtection")):
        book.warn(
            f"Sheet {sheet.name!r} is protected in Excel. It was edited, and stays protected."
        )


def _warn_of_side_effects(book: Workbook, written: Sequence[Cells]) -> None:
    package = book.package
    sources = [
        source
        for part in book.parts_of_type("pivotCacheDefinition+xml")
        for source in package.xml(part).iter("{*}worksheetSource")
    ]
    for name, area in written:
        sheet = book.sheet(name)
        _warn_if_protected(book, sheet)
        tables = [table.name for table in book.tables_on(sheet)]
        if any(source.get("sheet") == name or source.get("name") in tables for source in sources):
            book.warn(
                f"Pivot tables read sheet {name!r}. They are stale, and their cache holds the old "
                "values, until refreshed in Excel."
            )
        for pivot in package.links(sheet.part, "pivotTable"):
            locations = package.xml(pivot.target).iterfind("{*}location")
            if any((a := parse_area(e.get("ref", ""))) and a.overlaps(area) for e in locations):
                book.warn(f"A pivot table on {name!r} will overwrite the new cells when refreshed.")
