"""What a stored result is worth: some are placeholders, and some were withheld on purpose."""

import re
from collections.abc import Iterator

from quire_worker.formats.xlsx.book import Book
from quire_worker.formats.xlsx.spelling import column_of
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.workbook import Workbook
from quire_worker.ooxml.package import Package
from quire_worker.ooxml.xml import chunks, integer

# Libraries claim the calculation engine of Excel 2007, or one that never was.
_EXCEL_SINCE_2010 = range(124_520, 999_999)
_AFTER_FORMULA = r"(?:</f>|<f [^>]*/>)\s*<v>"
_ZERO = re.compile(rf"{_AFTER_FORMULA}0(?:\.0)?</v>")
_NOT_ZERO = re.compile(rf"{_AFTER_FORMULA}(?!0(?:\.0)?<)[^<]")
_EMPTY = rb"</(?:\w+:)?c>|<(?:\w+:)?v ?/>|<(?:\w+:)?v></"
_FORMULA_END = rb"f(?:>| [^<>]*/>)\s*"
_NO_RESULT = re.compile(_FORMULA_END + rb"(?:%s)" % _EMPTY)
_NONE_OR_ZERO = re.compile(_FORMULA_END + rb"(?:%s|<(?:\w+:)?v>0(?:\.0)?<)" % _EMPTY)
_OVERLAP_BYTES = 200
_COLUMN = re.compile(r'<c r="([A-Z]+)')
# A default that Excel never spells out, so it means nothing to others and goes with their save.
_WITHHELD = ' ph="0"'


def may_lack_results(package: Package) -> bool:
    """A quick look, which spares most workbooks a reading of all their formulas."""
    book = Book(package)
    pattern = _NONE_OR_ZERO if book.calculates_on_opening else _NO_RESULT
    for part in {link.target for _, _, link in book.tabs if link and link.target in package}:
        tail = b""
        for chunk in chunks(package, part):
            if pattern.search(tail + chunk):
                return True
            tail = chunk[-_OVERLAP_BYTES:]
    return False


def has_placeholders(book: Workbook) -> bool:
    """Writers that cannot compute store 0, and ask for a calculation on opening."""
    if not book.calculates_on_opening:
        return False
    if integer(book.calculation_setting("calcId")) not in _EXCEL_SINCE_2010:
        return True
    return not any(_NOT_ZERO.search(row) for sheet in book.sheets() for row in sheet.rows.values())


def zero_results(sheet: Sheet) -> Iterator[tuple[int, int]]:
    for row, text in sheet.rows.items():
        for found in _ZERO.finditer(text) if "<v>0" in text else ():
            if cell := _COLUMN.match(text, text.rfind("<c ", 0, found.start())):
                yield row, column_of(cell[1])


def withheld(cell: str) -> str:
    """Mark a formula that the engine got wrong, so that no later job fills in its result."""
    return cell if is_withheld(cell) else cell.replace(">", f"{_WITHHELD}>", 1)


def is_withheld(cell: str) -> bool:
    return _WITHHELD in cell.partition(">")[0]
