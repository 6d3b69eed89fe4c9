"""The rows of an XLSX sheet, streamed, with each value as it is displayed."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from quire_model.marks import Mark, marks_within
from quire_model.places import MAX_COLUMNS, MAX_ROWS, Area, column_number
from quire_worker.flow.findings import Findings
from quire_worker.flow.spans import printable
from quire_worker.flow.symbols import from_symbols
from quire_worker.formats.xlsx.formulas import Formula
from quire_worker.formats.xlsx.spelling import unspell
from quire_worker.ooxml.package import Package, Xml, damaged, is_true
from quire_worker.ooxml.xml import S, integer, load, release, stream
from quire_worker.sheets.colours import ColouredCells
from quire_worker.sheets.dates import to_serial
from quire_worker.sheets.grid import Filters, Row, Value
from quire_worker.sheets.looks import CellLook, is_struck, read_looks
from quire_worker.sheets.number_formats import Display, compile_format, general, in_full

_ROW, _COLUMN, _VALUE, _FORMULA, _TEXT = (S + name for name in ("row", "col", "v", "f", "t"))
_FUNCTION_PREFIX = re.compile(r"_xl(?:fn|ws|pm)\.")
_PLAIN = CellLook()


def rich_text(node: Xml) -> tuple[str, tuple[Mark, ...]]:
    """Return a string's text, without its phonetic guide, and its marks."""
    text = ""
    marks: list[Mark] = []
    for child in node:
        if child.tag == _TEXT:
            text += printable(unspell(child.text or ""))
        elif child.tag == S + "r":
            start = len(text)
            face = child.find(f"{S}rPr/{S}rFont")
            words = printable(unspell(child.findtext(_TEXT) or ""))
            text += words if face is None else from_symbols(words, face.get("val", ""))
            if child.find(f"{S}rPr/{S}vertAlign[@val='superscript']") is not None:
                marks.append(Mark("superscript", start, len(text)))
            if is_struck(child.find(S + "rPr")):
                marks.append(Mark("strike", start, len(text)))
    if not marks:
        return text.strip(), ()
    return text.strip(), marks_within(marks, len(text) - len(text.lstrip()), len(text.rstrip()))


def unescaped(text: str) -> str:
    return printable(unspell(text)).strip()


def _in_font(text: str, marks: tuple[Mark, ...], look: CellLook) -> tuple[str, tuple[Mark, ...]]:
    if look.is_struck and not any(mark.kind == "strike" for mark in marks):
        marks = (*marks, Mark("strike", 0, len(text)))
    shown = from_symbols(text, look.symbol_font or "")
    return (text if "\ufffd" in shown else shown), marks


class CellReader:
    def __init__(self, package: Package, date1904: bool, findings: Findings) -> None:
        self._package, self._findings, self._date1904 = package, findings, date1904
        self._strings: list[str] = []
        self._marks: dict[int, tuple[Mark, ...]] = {}  # Of the few strings that have any.
        if part := package.related(package.main_part, "sharedStrings"):
            for item in stream(package, part, S + "si"):
                text, marks = rich_text(item)
                if marks:
                    self._marks[len(self._strings)] = marks
                self._strings.append(text)
                release(item)
        self._looks = read_looks(load(package, package.related(package.main_part, "styles")))
        self.coloured = ColouredCells()
        self._painted: Sequence[Area] = ()
        self._displays: dict[str, Display] = {}
        self._columns: dict[str, int] = {}
        self._shared: dict[str | None, tuple[Formula, int, int]] = {}  # With their first cells.

    def rows(self, part: str, filters: Filters, painted: Sequence[Area]) -> Iterator[Row]:
        """In the `painted` areas, text in the colour of its own fill may well be seen."""
        self._shared, self._painted = {}, painted
        hidden_columns = bytearray(MAX_COLUMNS + 1)
        number = 0
        for node in stream(self._package, part, _ROW, _COLUMN):
            hidden = is_true(node.get("hidden")) or node.get("ht", node.get("width")) == "0"
            if node.tag == _ROW:
                previous, number = number, integer(node.get("r"), number + 1)
                if not previous < number <= MAX_ROWS:
                    raise damaged(f"{part} has rows out of order or beyond row {MAX_ROWS:,}")
                filtered = hidden and filters.govern(number)
                if values := self._values(node, number, hidden and not filtered, hidden_columns):
                    yield Row(number, values, filtered)
                release(node)
            elif hidden:
                first, last = (min(abs(integer(node.get(k))), MAX_COLUMNS) for k in ("min", "max"))
                hidden_columns[first : last + 1] = b"\1" * (last + 1 - first)

    def _values(
        self, row: Xml, number: int, hidden: bool, hidden_columns: bytearray
    ) -> list[Value]:
        values: dict[int, Value] = {}
        column, row_colour = 0, ""  # That of its first value.
        for cell in row:
            letters = (cell.get("r") or "").rstrip("0123456789")
            column = (
                (self._columns.get(letters) or self._column(letters)) if letters else column + 1
            )
            stored = formula = None
            marks: tuple[Mark, ...] = ()
            kind = cell.get("t")
            for child in cell:
                tag = child.tag
                if tag == _VALUE:
                    stored = child.text or ("" if kind == "str" else None)
                elif tag == _FORMULA:
                    formula = self._formula(child, number, column)
                elif tag == S + "is":
                    (stored, marks), kind = rich_text(child), "inline"
            style = cell.get("s", "0")
            look, is_words = self._looks.get(style, _PLAIN), kind in ("s", "str", "inline")
            row_colour = row_colour if values else look.colour
            if look.colour not in ("", row_colour) and not hidden:
                self.coloured.add(number, column, look.colour)
            if stored is None and formula is None:
                continue
            if column > MAX_COLUMNS:
                raise damaged(f"a sheet has more than {MAX_COLUMNS:,} columns")
            text = (
                self._uncalculated(formula) if stored is None else self._shown(stored, kind, style)
            )
            concealed = (
                hidden
                or bool(hidden_columns[column])
                or (look.hides_words and is_words)
                or (look.matches_fill and not self._is_painted(number, column))
            )
            if stored and not text and kind in (None, "n") and stored != "0":  # The format ";;;".
                text, concealed = stored, True
            if self._marks and kind == "s":
                marks = self._marks.get(integer(stored, -1), ())
            if text and (look.is_struck or look.symbol_font):
                text, marks = _in_font(text, marks, look)
            if text or formula:
                exact = self._exact(stored, look) if kind in (None, "n") else None
                values[column] = Value(column, text, is_words, formula, concealed, marks, exact)
        return sorted(values.values())

    def _exact(self, stored: str | None, look: CellLook) -> str | None:
        try:
            return in_full(float(stored or ""), look.number_format, self._date1904)
        except ValueError:
            return None

    def _is_painted(self, row: int, column: int) -> bool:
        return any(a.top <= row <= a.bottom and a.left <= column <= a.right for a in self._painted)

    def _column(self, letters: str) -> int:
        if not re.fullmatch("[A-Za-z]{1,3}", letters):
            raise damaged("a cell has no valid address")
        return self._columns.setdefault(letters, column_number(letters))

    def _shown(self, stored: str, kind: str | None, style: str) -> str:
        if kind == "s":
            index = integer(stored, -1)
            if not 0 <= index < len(self._strings):
                raise damaged("a cell refers to text that is missing")
            return self._strings[index]
        if kind == "b":
            return "TRUE" if is_true(stored) else "FALSE"
        if kind == "inline":
            return stored
        if kind in ("str", "e"):
            return unescaped(stored)
        if style not in self._displays:
            code = self._looks.get(style, _PLAIN).number_format
            self._displays[style] = compile_format(code, self._date1904)
        display = self._displays[style]
        try:
            if kind == "d":
                serial = to_serial(datetime.fromisoformat(stored), self._date1904)
                return stored if display is general else display(serial)
            return display(float(stored))
        except ValueError:
            return unescaped(stored)

    def _uncalculated(self, formula: str | None) -> str:
        self._findings.warn(
            "uncalculated_formulas",
            "Some formulas have no stored result and could not be computed, so they are shown as "
            "formulas. Open and save the workbook in Excel or LibreOffice to calculate them.",
        )
        return formula or ""

    def _formula(self, node: Xml, row: int, column: int) -> str | None:
        text = node.text and "=" + _FUNCTION_PREFIX.sub("", node.text)
        if node.get("t") == "shared":
            group = node.get("si")
            if text:
                self._shared[group] = Formula.parse(text), row, column
            elif group in self._shared:
                formula, top, left = self._shared[group]
                return formula.copied(row - top, column - left)
        return text or None
