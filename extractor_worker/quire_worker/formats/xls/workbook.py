"""A workbook in the binary format of Excel 97-2003, through xlrd."""

import io
import struct
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import xlrd

from quire_model.elements import Annotation, Link
from quire_model.errors import Code, QuireError
from quire_model.marks import Mark, marks_within
from quire_model.parts import Entry
from quire_model.places import WHOLE_SHEET, Area
from quire_worker.flow.colors import WHITE, look_alike
from quire_worker.flow.findings import Findings
from quire_worker.flow.spans import printable
from quire_worker.ooxml.package import damaged
from quire_worker.sheets.grid import Filters, Row, SheetSource, Value, sheet_entries
from quire_worker.sheets.number_formats import BUILT_IN, compile_format, in_full
from quire_worker.sheets.print_headers import print_header

_FAULTS = (
    xlrd.XLRDError,
    xlrd.compdoc.CompDocError,
    struct.error,
    AssertionError,
    LookupError,
    ValueError,
)
_RAISED = 1  # A font's escapement.
# Records that xlrd passes over.
_END, _HEADER, _FOOTER, _FILTER_MODE = 0x0A, 0x14, 0x15, 0x9B
_OTHER_FILLS = (0xB0, 0xE9, 0x1B0, 0x872, 0x878, 0x879)  # Pivots, pictures, conditions, tables.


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
                Code.OFFICE_ENCRYPTED,
                "The workbook is encrypted with a password. Save an unprotected copy from Excel.",
            ) from None
        raise damaged("it holds no workbook that can be read") from None


def _source(sheet: Any) -> SheetSource:
    records = _records(sheet)
    filters = Filters(_filtered_areas(sheet) if _FILTER_MODE in records else ())
    rows = _rows(sheet, filters, fills_are_known=records.keys().isdisjoint(_OTHER_FILLS))
    source = SheetSource(printable(sheet.name) or "Sheet", bool(sheet.visibility), rows)
    source.margins += print_header(_string(records.get(_HEADER), sheet), "header", source.name)
    source.margins += print_header(_string(records.get(_FOOTER), sheet), "footer", source.name)
    for top, bottom, left, right in sheet.merged_cells:
        if top < bottom and left < right:
            source.merges[top + 1, left + 1] = Area(top + 1, left + 1, bottom, right)
    for (row, column), note in sheet.cell_note_map.items():
        author = printable(note.author) or None
        comment = Annotation(subtype="Comment", text=printable(note.text).strip(), author=author)
        source.anchored.append((Area.cell(row + 1, column + 1), comment))
    for link in sheet.hyperlink_list:
        if link.type == "url":
            area = Area(link.frowx + 1, link.fcolx + 1, link.lrowx + 1, link.lcolx + 1)
            url = printable(link.url_or_path)
            source.anchored.append((area, Link(text=printable(link.desc or ""), url=url)))
    return source


def _records(sheet: Any) -> dict[int, bytes]:
    """Return the first record of each type, up to the end of the sheet or of its first chart."""
    data, position = sheet.book.mem, sheet.book._sh_abs_posn[sheet.number]
    records: dict[int, bytes] = {}
    while _END not in records and position + 4 <= len(data):
        kind, size = struct.unpack_from("<HH", data, position)
        position += 4 + size
        records.setdefault(kind, data[position - size : position])
    return records


def _string(record: bytes | None, sheet: Any) -> str:
    if not record:
        return ""
    if sheet.biff_version < 80:
        return str(xlrd.biffh.unpack_string(record, 0, sheet.book.encoding))
    return str(xlrd.biffh.unpack_unicode(record, 0))


def _filtered_areas(sheet: Any) -> list[Area]:
    name = sheet.book.name_and_scope_map.get(("_filterdatabase", sheet.number))
    if not (name and name.result and name.result.kind == xlrd.oREF):
        return [WHOLE_SHEET]
    return [
        Area(top + 1, left + 1, bottom, right)
        for top, bottom, left, right in (reference.coords[2:] for reference in name.result.value)
    ]


def _format_code(style: Any, book: Any) -> str:
    key = style.format_key
    code = book.format_map[key].format_str if key in book.format_map else None
    # xlrd fills in American formats for the built-in dates.
    return BUILT_IN[key] if key in (14, 22) else code or BUILT_IN.get(key, "")


def _matches_fill(style: Any, book: Any) -> bool:
    def color(index: int) -> str:
        return bytes(book.colour_map.get(index) or ()).hex()

    fill = style.background
    ground = {0: WHITE, 1: color(fill.pattern_colour_index)}.get(fill.fill_pattern, "")
    ink = color(book.font_list[style.font_index].colour_index)
    # A colour in the format, such as [Red], overrules the font's.
    return "[" not in _format_code(style, book) and look_alike(ink, ground)


def _rows(sheet: Any, filters: Filters, fills_are_known: bool) -> Iterator[Row]:
    book = sheet.book
    is_unseen = cache(lambda style: fills_are_known and _matches_fill(book.xf_list[style], book))
    has_marks = any(font.struck_out or font.escapement == _RAISED for font in book.font_list)
    hidden_columns = {index for index, info in sheet.colinfo_map.items() if info.hidden}
    for index in range(sheet.nrows):
        hidden = index in sheet.rowinfo_map and bool(sheet.rowinfo_map[index].hidden)
        filtered = hidden and filters.govern(index + 1)
        values = [
            Value(
                column + 1,
                text,
                is_words=cell.ctype == xlrd.XL_CELL_TEXT,
                hidden=(hidden and not filtered)
                or column in hidden_columns
                or is_unseen(cell.xf_index),
                marks=_marks(sheet, index, column, cell, text) if has_marks else (),
                exact=_exact(cell, book),
            )
            for column, cell in enumerate(sheet.row(index))
            if (text := _shown(cell, sheet.book))
        ]
        if values:
            yield Row(index + 1, values, filtered)


def _exact(cell: Any, book: Any) -> str | None:
    if cell.ctype not in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return None
    return in_full(cell.value, _format_code(book.xf_list[cell.xf_index], book), bool(book.datemode))


def _marks(sheet: Any, row: int, column: int, cell: Any, text: str) -> tuple[Mark, ...]:
    fonts, own = sheet.book.font_list, sheet.book.xf_list[cell.xf_index].font_index
    if not (runs := sheet.rich_text_runlist_map.get((row, column))):
        return (Mark("strike", 0, len(text)),) if fonts[own].struck_out else ()
    marks = []
    for (start, font), (end, _) in pairwise([(0, own), *runs, (len(cell.value), own)]):
        if fonts[font].struck_out:
            marks.append(Mark("strike", start, end))
        if fonts[font].escapement == _RAISED:
            marks.append(Mark("superscript", start, end))
    indent = len(cell.value) - len(cell.value.lstrip())
    return marks_within(marks, indent, indent + len(text))


def _shown(cell: Any, book: Any) -> str:
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        code = _format_code(book.xf_list[cell.xf_index], book)
        return compile_format(code, bool(book.datemode))(cell.value)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, "#ERROR!"))
    return printable(cell.value).strip()
