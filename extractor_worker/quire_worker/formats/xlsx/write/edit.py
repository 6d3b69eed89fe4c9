"""Editing a workbook. An edit that fails leaves nothing half done: it gives no bytes at all."""

from collections.abc import Sequence

from msgspec.structs import replace

from quire_model.places import WHOLE_SHEET, parse_area
from quire_model.workbooks import (
    AppendRows,
    AppendSheet,
    Change,
    EditWorkbook,
    ReplaceSheet,
    SetCells,
    SheetSize,
    SheetStyle,
    WrittenWorkbook,
)
from quire_worker.formats.xlsx.compute.dependencies import Cells
from quire_worker.formats.xlsx.compute.recalculation import recalculate
from quire_worker.formats.xlsx.write import sizes
from quire_worker.formats.xlsx.write.append_rows import append_rows
from quire_worker.formats.xlsx.write.changes import follow_changes
from quire_worker.formats.xlsx.write.differences import compare_cells
from quire_worker.formats.xlsx.write.looks import StyleRequest, existing_bands
from quire_worker.formats.xlsx.write.new_sheet import NewSheet
from quire_worker.formats.xlsx.write.replace_sheet import replace_sheet
from quire_worker.formats.xlsx.write.set_cells import plan_write, set_cells
from quire_worker.formats.xlsx.write.workbook import Workbook
from quire_worker.ooxml.package import Package, is_true


def edit_workbook(job: EditWorkbook, max_bytes: int) -> WrittenWorkbook:
    book = Workbook(Package(job.source, max_bytes))
    before = [_size(book, name) for name in book.names]
    if job.edit is None:
        return WrittenWorkbook(data=b"", sheets=before)
    request = StyleRequest(job.preset, job.style)
    if isinstance(job.edit, AppendSheet):
        written, computed = _append_sheet(book, job.edit, request)
    else:
        written, computed = _change_cells(book, job.edit, request)
    _warn_of_side_effects(book, written)
    compared = [(written[0][0], WHOLE_SHEET)] if isinstance(job.edit, ReplaceSheet) else written
    # Before the old texts are taken out of the shared strings.
    replaced, followed = compare_cells(book, compared)
    follow_changes(book)
    return WrittenWorkbook(
        data=book.to_bytes(),
        sheets=before,
        changes=tuple(
            Change(sheet=name, range=str(area), cells=area.size) for name, area in written
        ),
        replaced=replaced,
        followed=followed,
        formulas_computed=computed,
        warnings=tuple(book.warnings),
    )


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


def _warn_of_side_effects(book: Workbook, written: Sequence[Cells]) -> None:
    package = book.package
    if any(name.startswith("_xmlsignatures/") for name in package.names):
        book.warn("The workbook was signed, and the edit makes its signature invalid.")
    sources = [
        source
        for part in book.parts_of_type("pivotCacheDefinition+xml")
        for source in package.xml(part).iter("{*}worksheetSource")
    ]
    for name, area in written:
        sheet = book.sheet(name)
        if any(is_true(e.get("sheet")) for e in sheet.root.iterchildren("{*}sheetProtection")):
            book.warn(f"Sheet {name!r} is protected in Excel. It was edited, and stays protected.")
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
