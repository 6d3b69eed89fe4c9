"""Reads a binary workbook, through calamine. It gives values, and knows dates from numbers."""

import io
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from quire_model.parts import Entry
from quire_worker.flow.findings import Findings
from quire_worker.flow.spans import printable
from quire_worker.formats.flow_reader import FlowReader
from quire_worker.ooxml.opening import note_contents
from quire_worker.ooxml.package import Package, damaged
from quire_worker.sheets.grid import Row, SheetSource, Value, sheet_entries
from quire_worker.sheets.number_formats import general


class Reader(FlowReader):
    def entries(self, data: bytes, findings: Findings) -> Iterator[Entry]:
        note_contents(Package(data, self.max_bytes), findings)
        findings.warn(
            "binary_workbook",
            "Of an .xlsb only values are read: 12% reads 0.12, and hidden rows are shown. Save it "
            "as .xlsx to get its formats, formulas, comments and charts.",
        )
        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            for index, sheet in enumerate(book.sheets_metadata):
                cells = book.get_sheet_by_index(index, load_merged_cells=False)
                grid: Any = cells.to_python(skip_empty_area=False, preserve_errors=True)
                rows = (
                    Row(number, values)
                    for number, row in enumerate(grid, 1)
                    if (values := [it for it in map(_value, enumerate(row, 1)) if it.text])
                )
                name = printable(sheet.name)[:255] or f"Sheet{index + 1}"
                source = SheetSource(name, sheet.visible != SheetVisibleEnum.Visible, rows)
                yield from sheet_entries(source, findings.sheets)
        except (CalamineError, OSError):
            raise damaged("it holds no workbook that can be read") from None


def _value(cell: tuple[int, object]) -> Value:
    column, value = cell
    if isinstance(value, bool):
        text = str(value).upper()
    elif isinstance(value, CellError):
        text = value.value
    elif isinstance(value, float):
        text = general(value)
    else:
        text = str(value).removesuffix(" 00:00:00" * isinstance(value, datetime))
    exact = text if isinstance(value, float) else None
    return Value(column, printable(text).strip(), isinstance(value, str), exact=exact)
