"""A workbook in the binary format of Excel 97-2003, through xlrd."""

import io
import struct
from collections.abc import Iterator
from typing import Any

import xlrd

from quire_authoring.package import damaged
from quire_model.anchors import Area
from quire_model.elements import Annotation, Link
from quire_model.errors import QuireError
from quire_model.office import Entry
from quire_worker.office.findings import Findings
from quire_worker.office.sheets.grid import Row, SheetSource, Value, sheet_entries
from quire_worker.office.sheets.number_formats import BUILT_IN, compile_format
from quire_worker.office.spans import printable

_FAULTS = (
    xlrd.XLRDError,
    xlrd.compdoc.CompDocError,
    struct.error,
    AssertionError,
    LookupError,
    ValueError,
)


def read_xls(data: bytes, findings: Findings) -> Iterator[Entry]:
    findings.warn(
        "old_workbook",
        "Formulas, charts and pictures of an .xls file are not read. Save it as .xlsx to get them.",
    )
    try:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            logfile=io.StringIO(),
        )
        for index in range(book.nsheets):
            yield from sheet_entries(_source(book.sheet_by_index(index)), findings.sheets)
            book.unload_sheet(index)
    except _FAULTS as fault:
        if "encrypted" in str(fault):
            raise QuireError(
                "OFFICE_ENCRYPTED",
                "The workbook is encrypted with a password. Save an unprotected copy from Excel.",
            ) from None
        raise damaged("it holds no workbook that can be read") from None


def _source(sheet: Any) -> SheetSource:
    source = SheetSource(printable(sheet.name) or "Sheet", bool(sheet.visibility), _rows(sheet))
    for top, bottom, left, right in sheet.merged_cells:
        if top < bottom and left < right:
            source.merges[top + 1, left + 1] = Area(top + 1, left + 1, bottom, right)
    for (row, column), note in sheet.cell_note_map.items():
        author = printable(note.author) or None
        comment = Annotation(subtype="Comment", text=printable(note.text).strip(), author=author)
        source.anchored.append((Area(row + 1, column + 1, row + 1, column + 1), comment))
    for link in sheet.hyperlink_list:
        if link.type == "url":
            area = Area(link.frowx + 1, link.fcolx + 1, link.lrowx + 1, link.lcolx + 1)
            url = printable(link.url_or_path)
            source.anchored.append((area, Link(text=printable(link.desc or ""), url=url)))
    return source


def _rows(sheet: Any) -> Iterator[Row]:
    hidden_columns = {index for index, info in sheet.colinfo_map.items() if info.hidden}
    for index in range(sheet.nrows):
        hidden = index in sheet.rowinfo_map and bool(sheet.rowinfo_map[index].hidden)
        values = [
            Value(
                column + 1,
                text,
                is_words=cell.ctype == xlrd.XL_CELL_TEXT,
                hidden=hidden or column in hidden_columns,
            )
            for column, cell in enumerate(sheet.row(index))
            if (text := _shown(cell, sheet.book))
        ]
        if values:
            yield Row(index + 1, values)


def _shown(cell: Any, book: Any) -> str:
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        key = book.xf_list[cell.xf_index].format_key
        code = book.format_map[key].format_str if key in book.format_map else None
        # xlrd fills in American formats for the built-in dates.
        code = BUILT_IN[key] if key in (14, 22) else code or BUILT_IN.get(key, "")
        return compile_format(code, bool(book.datemode))(cell.value)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, "#ERROR!"))
    return printable(cell.value).strip()
