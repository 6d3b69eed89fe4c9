"""Writing a new workbook."""

import io

import xlsxwriter

from quire_authoring.package import Package
from quire_authoring.xlsx import markup
from quire_authoring.xlsx.looks import Wish
from quire_authoring.xlsx.new_sheet import NewSheet
from quire_authoring.xlsx.recalculation import recalculate
from quire_authoring.xlsx.workbook import Workbook, check_sheet_name
from quire_model.workbooks import SheetSize, WriteWorkbook, WrittenWorkbook


def write_workbook(job: WriteWorkbook) -> WrittenWorkbook:
    book = _blank_workbook(job)
    wish = Wish(job.preset, job.style)
    sheets = [NewSheet(book, book.sheet(spec.name), spec, wish) for spec in job.sheets]
    for new in sheets:
        new.lay_out(house=None)
    computed = recalculate(book, [(new.sheet.name, new.area) for new in sheets])
    for new in sheets:
        new.finish()
    sizes = [
        SheetSize(name=s.name, rows=len(s.data), columns=max(map(len, s.data), default=0))
        for s in job.sheets
    ]
    return WrittenWorkbook(
        data=book.to_bytes(),
        sheets=sizes,
        formulas_computed=computed,
        warnings=tuple(book.warnings),
    )


def _blank_workbook(job: WriteWorkbook) -> Workbook:
    """xlsxwriter makes the frame. Its cell writer is too slow for large sheets, and cannot edit."""
    buffer = io.BytesIO()
    frame = xlsxwriter.Workbook(buffer, {"in_memory": True})
    names = [spec.name for spec in job.sheets]
    for index, name in enumerate(names):
        check_sheet_name(name, names[:index])
        frame.add_worksheet(name)
    frame.set_properties(
        {"title": markup.spell(job.title), "comments": markup.spell(job.description)}
    )
    frame.close()
    return Workbook(Package(buffer.getvalue()))
