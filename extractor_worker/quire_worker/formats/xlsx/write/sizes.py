"""Column widths and row heights. Widths are counted in digits of the workbook's default font."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from copy import deepcopy

from quire_model.errors import Code, QuireError
from quire_model.places import MAX_COLUMNS, MAX_ROWS, Area, parse_area
from quire_model.workbooks import SheetStyle
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.markup import ErrorValue, Value
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.styles import Font
from quire_worker.formats.xlsx.write.workbook import Workbook
from quire_worker.ooxml.xml import integer
from quire_worker.sheets.number_formats import GENERAL, compile_format, shows_dates

DEFAULT_WIDTH = 9.14
MIN_WIDTH = 10.0
MAX_WIDTH = 56.0  # Longer text wraps.
MAX_HEADER_WIDTH = 22.0  # A long header wraps, rather than stretch a column of short numbers.
PADDING = 2.5
FILTER_BUTTON = 2.5
SAMPLED_ROWS = 1000
MAX_HEIGHT = 409
_BOLD = 1.07
_WRAPPING_LOSS = 1.15
_LINE_HEIGHT, _HEADER_AIR = 1.3, 0.8  # In ems.
# A digit's width in ems. Garamond is taken wider than it is, since many machines substitute it.
_DIGIT_EM = {"calibri": 0.507, "times new roman": 0.52, "verdana": 0.636, "garamond": 0.61}
_USUAL_DIGIT_EM = 0.57
_ROOM = re.compile("_(.)")  # In a format, `_)` leaves the room of a bracket.
_WIDEST_DAY = 46_295.99  # A Wednesday late in September.


def fit_columns(book: Workbook, sheet: Sheet, area: Area, *, has_filter: bool) -> None:
    widths = dict.fromkeys(area.columns, MIN_WIDTH)
    for row, column, _, width in _measures(book, sheet, area):
        if row == area.top:
            width = min(width, MAX_HEADER_WIDTH) + 2 * FILTER_BUTTON * has_filter
        widths[column] = max(widths[column], min(width + PADDING, MAX_WIDTH))
    holder = markup.ensure(sheet.root, "cols")
    for column, width in widths.items():
        markup.add(holder, "col", min=column, max=column, width=f"{width:.2f}", customWidth=1)


def fit_header(book: Workbook, sheet: Sheet) -> None:
    """Give the first row some air. Excel fits the others to their text by itself."""
    heights = []
    for column, cell in sheet.cells(1).items():
        font, value = book.styles.font(markup.style_of(cell)), book.value_in(cell)
        room = max(width_of(sheet, column) - 1, 1) * _digit_points(book.styles.font(0))
        lines = value.split("\n") if isinstance(value, str) else [""]
        needs = (shown_length(line, GENERAL) * _digit_points(font) / room for line in lines)
        count = sum(1 if need <= 1 else math.ceil(need * _WRAPPING_LOSS) for need in needs)
        heights.append((count * _LINE_HEIGHT + _HEADER_AIR) * font.size)
    if heights:
        sheet.update(1, {}, ht=f"{min(max(heights), MAX_HEIGHT):.1f}", customHeight="1")


def widen_for_numbers(book: Workbook, sheet: Sheet, area: Area) -> None:
    """Text that is too long overflows, but a formatted number turns into `####`."""
    merged = [merged for _, merged in sheet.merged_areas() if merged.overlaps(area)]
    for row, column, is_formatted_number, width in _measures(book, sheet, area):
        cell = Area.cell(row, column)
        is_cramped = is_formatted_number and 0 < width_of(sheet, column) < width
        if is_cramped and not any(map(cell.overlaps, merged)):
            set_width(sheet, column, min(width + PADDING, MAX_WIDTH))


def apply_sizes(sheet: Sheet, style: SheetStyle) -> None:
    for key, width in style.column_widths.items():
        lettered = parse_area(f"{key}1") if key.isalpha() else None
        set_width(sheet, lettered.left if lettered else _index(key, MAX_COLUMNS), width)
    for key, height in style.row_heights.items():
        sheet.update(_index(key, MAX_ROWS), {}, ht=f"{height:g}", customHeight="1")


def width_of(sheet: Sheet, column: int) -> float:
    entry, defaults = sheet.column_entry(column), sheet.root.find("{*}sheetFormatPr")
    width = None if entry is None else entry.get("width")
    return float(
        width or (defaults is not None and defaults.get("defaultColWidth")) or DEFAULT_WIDTH
    )


def set_width(sheet: Sheet, column: int, width: float) -> None:
    holder, entry = markup.ensure(sheet.root, "cols"), sheet.column_entry(column)
    if entry is None:
        entry = markup.add(holder, "col")
    else:  # One entry may describe many columns, and the others keep it.
        first, last = integer(entry.get("min"), column), integer(entry.get("max"), column)
        for start, end in ((first, column - 1), (column + 1, last)):
            if start <= end:
                holder.append(rest := deepcopy(entry))
                rest.attrib.update({"min": str(start), "max": str(end)})
    entry.attrib.update(
        {"min": str(column), "max": str(column), "width": f"{width:.2f}", "customWidth": "1"}
    )
    holder[:] = sorted(holder, key=lambda other: integer(other.get("min")))
    sheet.changed = True


def shown_length(value: Value, number_format: str) -> float:
    """Estimate how many digits' room a value takes."""
    if isinstance(value, str):
        return max(sum(map(_character_width, line[:200])) for line in value.split("\n"))
    if value is None or isinstance(value, bool | ErrorValue):
        return 0 if value is None else 7
    if number_format in (GENERAL, "@"):
        return min(len(f"{value:.11g}"), 12)
    display = compile_format(_ROOM.sub(r"\\\1", number_format))
    if shows_dates(number_format):
        return len(display(_WIDEST_DAY if "[h" not in number_format else abs(value))) + 0.5
    return sum(map(_character_width, display(value)))


def _measures(book: Workbook, sheet: Sheet, area: Area) -> Iterator[tuple[int, int, bool, float]]:
    styles = book.styles
    unit = _digit_points(styles.font(0))
    scales: dict[int, float] = {}
    for row in _sample(area.rows):
        for column, cell in sheet.cells(row).items():
            if area.left <= column <= area.right:
                style, value = markup.style_of(cell), book.value_in(cell)
                if style not in scales:
                    scales[style] = _digit_points(styles.font(style)) / unit
                code = styles.number_format(style)
                is_formatted_number = isinstance(value, float) and code != GENERAL
                yield row, column, is_formatted_number, shown_length(value, code) * scales[style]


def _sample(rows: range) -> Iterable[int]:
    """The last rows are always measured, because totals are the widest numbers."""
    return dict.fromkeys([*rows[:50], *rows[:: len(rows) // SAMPLED_ROWS + 1], *rows[-50:]])


def _digit_points(font: Font) -> float:
    em = _DIGIT_EM.get(font.family.lower(), _USUAL_DIGIT_EM)
    return max(font.size, 1) * em * (_BOLD if font.bold else 1)


def _character_width(character: str) -> float:
    if character in " .,:;'|!()ijlftrI":
        return 0.6
    if unicodedata.east_asian_width(character) in "WF":
        return 2.0
    return 1.6 if character in "mwMW@%" else 1.25 if character.isupper() else 1.0


def _index(key: str, count: int) -> int:
    if not key.isdecimal() or int(key) >= count:
        raise QuireError(
            Code.INVALID_ARGUMENTS,
            f"{key[:40]!r} in columnWidths or rowHeights is not an index. Count from 0.",
        )
    return int(key) + 1
