"""Putting a caller's cells into a sheet."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from quire_model.errors import Code, QuireError
from quire_model.places import MAX_COLUMNS, MAX_ROWS, Area, SheetPlace
from quire_model.workbooks import Rows
from quire_worker.formats.xlsx.formulas import Formula
from quire_worker.formats.xlsx.spelling import letters
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.contents import (
    DATE_FORMAT,
    MOMENT_FORMAT,
    Content,
    is_look_only,
    read_content,
)
from quire_worker.formats.xlsx.write.new_formulas import NewFormula, dynamic_array_mark, prepare
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.styles import Restyle
from quire_worker.formats.xlsx.write.workbook import Workbook, listed
from quire_worker.sheets.number_formats import GENERAL, shows_dates

# Gives the style that a cell starts from, by its row and column.
Look = Callable[[int, int], int]

MAX_CELLS = 5_000_000
EXACT_DIGITS = 15  # Excel turns any further digits into zeros.
_EXACT_LIMIT = 10**EXACT_DIGITS
_ORDINARY_TEXT = re.compile(r"[A-Za-z0-9][A-Za-z0-9 .,:/()-]{0,255}(?<! )")
# A leading zero or a long run of digits marks a code, which is rightly text.
_LIKE_NUMBER = re.compile(r" *[-(]?[$€£¥]? ?(?!0\d)\d{1,9}(?:[,.]\d{3})*(?:[.,]\d+)? ?[%€)]? *")
_LIKE_FORMULA = re.compile(r"= ?[-+]?[\w$('\"\[]")
_LITERAL = Restyle(literal=True)
_GIVES_DATE = re.compile(r"(?:(NOW)|DATE|TODAY|EDATE|EOMONTH|WORKDAY)\([^-]*$", re.IGNORECASE)
_KEEPS_UNIT = re.compile(r"(?:(?:SUM|AVERAGE|MEDIAN|MIN|MAX)\(@\)|@(?:[-+]\d+)?)", re.IGNORECASE)


def grid_area(sheet: Sheet, top: int, left: int, height: int, width: int) -> Area:
    area = Area(top, left, top + max(height, 1) - 1, left + max(width, 1) - 1)
    if area.bottom > MAX_ROWS or area.right > MAX_COLUMNS or height * width > MAX_CELLS:
        raise QuireError(
            Code.SHEET_TOO_LARGE,
            f"The cells do not fit on sheet {sheet.name!r}: Excel allows {MAX_ROWS:,} rows and "
            f"{MAX_COLUMNS:,} columns, and one call writes up to {MAX_CELLS:,} cells. Split them.",
        )
    return area


def area_of(sheet: Sheet, top: int, left: int, rows: Rows) -> Area:
    return grid_area(sheet, top, left, len(rows), max(map(len, rows), default=0))


class Filler:
    def __init__(self, book: Workbook, sheet: Sheet, look: Look) -> None:
        self._book, self._sheet, self._look = book, sheet, look
        self._styles = book.styles
        self._formulas: dict[int, tuple[int, NewFormula]] = {}  # The last one in each column.
        self._pending: dict[int, str] = {}
        self._date_styles: dict[tuple[int, str], int] = {}
        self._long_numbers: list[str] = []
        self._like_numbers: list[str] = []
        self._like_formulas: list[str] = []

    def fill(self, area: Area, rows: Iterable[Sequence[Any]], *, pad: bool) -> None:
        """With `pad`, short rows are filled up with empty cells that carry the look."""
        width = len(area.columns)
        for row, values in enumerate(rows, area.top):
            self._pending = cells = {}
            padding = [None] * (width - len(values)) if pad else []
            for column, given in enumerate([*values, *padding], area.left):
                try:
                    cells[column] = self._cell(row, column, given)
                except ValueError as error:
                    place = SheetPlace(self._sheet.name, Area.cell(row, column))
                    raise QuireError(Code.INVALID_CELL, f"Cell {place}: {error}.") from None
            self._sheet.update(row, cells)
        _refuse_hidden_by_merge(self._sheet, area)
        self._sheet.cover(area)
        self._remark_on_text()

    def _remark_on_text(self) -> None:
        warn, where = self._book.warn, f"on sheet {self._sheet.name!r}"
        if self._long_numbers:
            warn(
                f"Excel keeps only {EXACT_DIGITS} digits of a number, so these are stored as text "
                f"{where}: {listed(self._long_numbers)}."
            )
        if self._like_numbers:
            warn(
                f"These were given as strings, so they are text {where}, which sums leave out: "
                f"{listed(self._like_numbers)}. If they are amounts, give them as numbers."
            )
        if self._like_formulas:
            warn(
                f"These were given as strings, so they are text {where}: "
                f'{listed(self._like_formulas)}. For a formula, give {{"formula": "=…"}}.'
            )

    def _cell(self, row: int, column: int, given: Any) -> str:
        address, style = f"{letters(column)}{row}", self._look(row, column)
        # Most cells of a large sheet are ordinary numbers and words, which need no closer look.
        kind = type(given)
        if (kind is int or kind is float) and -_EXACT_LIMIT < given < _EXACT_LIMIT:
            return f'<c r="{address}" s="{style}"><v>{given!r}</v></c>'
        if kind is str and _LIKE_NUMBER.fullmatch(given):
            is_heading = row == 1 and len(given) == len("2026")
            if not is_heading and self._styles.number_format(style) != "@":
                self._like_numbers.append(address)
        elif kind is str and _LIKE_FORMULA.match(given):
            self._like_formulas.append(address)
        if kind is str and _ORDINARY_TEXT.fullmatch(given):
            return f'<c r="{address}" s="{style}" t="inlineStr"><is><t>{given}</t></is></c>'
        content = read_content(given, self._book.date1904)
        if (
            is_look_only(given)
            and (old := self._sheet.cell(row, column))
            and markup.CONTENT.search(old)
        ):
            own = markup.style_of(old)
            return markup.with_style(old, self._styles.derive(own, content.restyle or Restyle()))
        if content.utc_offset:
            self._keep_to_one_zone(content.utc_offset)
        if content.date_format:
            style = self._for_date(style, content.date_format)
        if content.restyle:
            style = self._styles.derive(style, content.restyle)
        if content.formula is not None:
            return self._formula_cell(row, column, style, content)
        value = content.value
        if isinstance(value, int) and abs(value) >= _EXACT_LIMIT:
            if len(str(abs(value)).rstrip("0")) > EXACT_DIGITS:
                value = str(value)
                self._long_numbers.append(address)
        elif isinstance(value, str) and value[0] in "=+-@'":
            style = self._styles.derive(style, _LITERAL)
        return markup.value_cell(address, style, value)

    def _keep_to_one_zone(self, offset: str) -> None:
        """Excel has no time zones, so it would sort and subtract times of two zones wrongly."""
        book = self._book
        if book.utc_offset is None:
            book.utc_offset = offset
            book.warn(f"Excel has no time zones: the times are stored as written, in UTC{offset}.")
        elif offset != book.utc_offset:
            raise ValueError(
                f"this time is in UTC{offset} and an earlier one in UTC{book.utc_offset}, but "
                "Excel has no time zones. Give all times in one zone, or without any"
            )

    def _for_date(self, style: int, date_format: str) -> int:
        key = (style, date_format)
        if key not in self._date_styles:
            own = shows_dates(self._styles.number_format(style))
            dated = Restyle(number_format=None if own else date_format)
            self._date_styles[key] = self._styles.derive(style, dated)
        return self._date_styles[key]

    def _formula_cell(self, row: int, column: int, style: int, content: Content) -> str:
        text = content.formula or ""
        first_row, new = self._formulas.get(column, (row, None))
        if new is None or new.typed.copied(row - first_row) != text:
            first_row, new = row, prepare(self._book, text, self._sheet.name, row, column)
            self._formulas[column] = first_row, new
        stored = markup.escape(new.stored.copied(row - first_row))
        shown_as = self._styles.number_format(style)
        if shown_as in (GENERAL, "@") and not (content.restyle and content.restyle.number_format):
            implied = self._implied_format(new.typed, text, row, first_row)
            style = self._styles.derive(style, Restyle(number_format=implied))
        address = f"{letters(column)}{row}"
        if new.is_array:
            mark = dynamic_array_mark(self._book)
            formula = f'<f t="array" ref="{address}">{stored}</f>'
            return f'<c r="{address}" s="{style}"{mark}>{formula}</c>'
        return f'<c r="{address}" s="{style}"><f>{stored}</f></c>'

    def _implied_format(self, formula: Formula, text: str, row: int, first_row: int) -> str | int:
        """As in Excel, a date function shows a date and a sum looks like what it adds up."""
        if found := _GIVES_DATE.match(text):
            return MOMENT_FORMAT if found[1] else DATE_FORMAT
        references = formula.references
        if len(references) != 1 or references[0].prefix:
            return GENERAL
        if not _KEEPS_UNIT.fullmatch(str(formula).replace(str(references[0]), "@")):
            return GENERAL
        source = references[0].corners[0].moved(row - first_row, 0)
        cell = self._pending.get(source.column) if source.row == row else None
        cell = cell or self._sheet.cell(source.row or 2, source.column or 1) or ""
        style = markup.style_of(cell)
        # By its ID, since a built-in date or currency follows the reader's locale.
        return (
            GENERAL if self._styles.number_format(style) == "@" else self._styles.format_id(style)
        )


def _refuse_hidden_by_merge(sheet: Sheet, area: Area) -> None:
    for _, merged in sheet.merged_areas():
        rows = range(max(merged.top, area.top), min(merged.bottom, area.bottom) + 1)
        columns = range(max(merged.left, area.left), min(merged.right, area.right) + 1)
        for row in rows if columns else ():
            filled = {(row, column) for column in sheet.filled_columns(row) if column in columns}
            if filled - {(merged.top, merged.left)}:
                first = Area.cell(merged.top, merged.left)
                raise QuireError(
                    Code.CELLS_MERGED,
                    f"{SheetPlace(sheet.name, merged)} is merged, and shows only its first cell. "
                    f"Set {first} instead.",
                )
