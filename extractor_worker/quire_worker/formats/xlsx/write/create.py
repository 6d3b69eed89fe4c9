"""Writing a new workbook."""

import io
from collections.abc import Iterator
from typing import Any

import xlsxwriter

from quire_model.jobs import Announce
from quire_model.workbooks import Rows, SheetSize, WriteWorkbook, WrittenWorkbook
from quire_worker.formats.xlsx.compute.recalculation import recalculate
from quire_worker.formats.xlsx.spelling import spell
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.looks import StyleRequest
from quire_worker.formats.xlsx.write.new_sheet import NewSheet
from quire_worker.formats.xlsx.write.workbook import Workbook, check_sheet_name
from quire_worker.ooxml.package import Package


def write_workbook(job: WriteWorkbook, announce: Announce = lambda engine: None) -> WrittenWorkbook:
    """The job's rows are used up, so that a large sheet is never in memory twice."""
    sizes = [
        SheetSize(name=s.name, rows=len(s.data), columns=max(map(len, s.data), default=0))
        for s in job.sheets
    ]
    book = Workbook(_blank_package(job), announce)
    request = StyleRequest(job.preset, job.style)
    sheets = [NewSheet(book, book.sheet(spec.name), spec, request) for spec in job.sheets]
    for new, spec in zip(sheets, job.sheets, strict=True):
        new.lay_out(None, _drained(spec.data))
    computed = recalculate(book, [(new.sheet.name, new.area) for new in sheets])
    for new in sheets:
        new.finish()
    return WrittenWorkbook(
        data=book.to_bytes(),
        sheets=sizes,
        formulas_computed=computed,
        warnings=tuple(book.warnings),
    )


def _drained(rows: Rows) -> Iterator[list[Any]]:
    rows.reverse()
    while rows:
        yield rows.pop()


def _blank_package(job: WriteWorkbook) -> Package:
    """xlsxwriter makes the frame. Its cell writer is too slow for large sheets, and cannot edit."""
    buffer = io.BytesIO()
    frame = xlsxwriter.Workbook(buffer, {"in_memory": True})
    names = [spec.name for spec in job.sheets]
    for index, name in enumerate(names):
        check_sheet_name(name, names[:index])
        frame.add_worksheet(name)
    frame.set_properties({"title": spell(job.title), "comments": spell(job.description)})
    frame.close()
    package = Package(buffer.getvalue())
    # It would mark a result of 0 as a placeholder. It is set again if any is left out.
    markup.ensure(package.edit(package.main_part), "calcPr").attrib.pop("fullCalcOnLoad", "")
    return package
