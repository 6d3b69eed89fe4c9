"""One worksheet: its rows as text, and everything around them as a tree.

Rows are held in the form that Excel writes: no prefix, double quotes, and `r` as the first
attribute of every row and cell. Other spellings are brought to that form on loading.
"""

import io
import re
from collections.abc import Iterator, Mapping
from copy import copy
from functools import cache

from lxml import etree

from quire_model.places import MAX_ROWS, Area, parse_area
from quire_worker.formats.xlsx.spelling import address, column_of, letters
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.markup import CONTENT, attributes
from quire_worker.ooxml.package import Xml, damaged, is_true, local_name, parse_xml, serialize_xml
from quire_worker.ooxml.xml import SPREADSHEET, integer

_ROW_START = '<row r="'
_EMPTY_DATA = re.compile(rb"<(?:[\w.-]+:)?sheetData\b[^>]*/>")
_SINGLE_QUOTES = re.compile(r"<[^<>]*='")
_ODD_ADDRESS = re.compile(r'<c r="(?![A-Z]{1,3}[1-9][0-9]*")')
_remembered_area = cache(parse_area)
_SAMPLED_ROWS = 200  # From each end, to find the columns in use.


class Sheet:
    def __init__(self, name: str, part: str, data: bytes) -> None:
        self.name = name
        self.part = part
        self.root, self.rows = _split(data, part) or _normalise(data, part)
        self.changed = False
        self.as_read = self.with_rows(dict(self.rows))

    def settle(self) -> None:
        """Take the cells' present places as read: moving is no change of what they hold."""
        self.as_read = self.with_rows(dict(self.rows))

    def cell(self, row: int, column: int) -> str | None:
        found = self._find(row, column)
        return found[0] if found else None

    def cells(self, row: int) -> dict[int, str]:
        return {column_of(cell[1]): cell[0] for cell in _CELL.finditer(self.rows.get(row, ""))}

    def changed_cells(self) -> Iterator[tuple[int, int, str, str]]:
        """Yield the row, column, old and new XML of what differs in the rows that were read."""
        before = self.as_read.rows if self.changed else {}
        for row in sorted(row for row, text in before.items() if text != self.rows.get(row)):
            old_cells, new_cells = self.as_read.cells(row), self.cells(row)
            for column in sorted(old_cells | new_cells):
                old, new = old_cells.get(column, ""), new_cells.get(column, "")
                if old != new:
                    yield row, column, old, new

    def style(self, row: int, column: int) -> int:
        """Where no cell is stored, this is the style that Excel gives a value typed there."""
        if (cell := self.cell(row, column)) is not None:
            return markup.style_of(cell)
        if is_true(attributes(self.rows.get(row, "")).get("customFormat")):
            return markup.style_of(self.rows[row])
        entry = self.column_entry(column)
        return 0 if entry is None else integer(entry.get("style"))

    def filled_columns(self, row: int) -> list[int]:
        return [column for column, cell in self.cells(row).items() if CONTENT.search(cell)]

    def filled_cells(self, area: Area) -> Iterator[tuple[int, int, str]]:
        """Yield the row, column and XML of each cell with content."""
        for row in self._rows_in(area):
            for column, cell in self.cells(row).items():
                if area.left <= column <= area.right and CONTENT.search(cell):
                    yield row, column, cell

    def put(self, row: int, column: int, cell: str) -> None:
        if found := self._find(row, column):
            self.rows[row] = found.string[: found.start()] + cell + found.string[found.end() :]
            self.changed = True
        else:
            self.update(row, {column: cell})

    def update(self, row: int, cells: Mapping[int, str], **settings: str) -> None:
        """Add or replace some cells of a row, and some of the row's own attributes."""
        kept = {"r": str(row)}
        if row in self.rows:
            kept, cells = attributes(self.rows[row]), {**self.cells(row), **cells}
            kept.pop("spans", None)  # Only a hint, and now perhaps a wrong one.
        content = "".join([cells[column] for column in sorted(cells)])
        self.rows[row] = f"<row{markup.spell_attributes(kept | settings)}>{content}</row>"
        self.changed = True

    def clear(self, area: Area, keep: tuple[int, int] | None = None) -> None:
        """Empty the cells of an area but for one. Their styles stay."""
        for row in self._rows_in(area):
            emptied = {
                column: markup.value_cell(address(row, column), markup.style_of(cell), None)
                for column, cell in self.cells(row).items()
                if area.left <= column <= area.right and (row, column) != keep
            }
            if emptied:
                self.update(row, emptied)

    def with_rows(self, rows: dict[int, str]) -> "Sheet":
        """Return a sheet with the same settings and other rows."""
        twin = copy(self)
        twin.rows = rows
        return twin

    def column_entry(self, column: int) -> Xml | None:
        entries = self.root.iterfind("{*}cols/{*}col")
        return next(
            (e for e in entries if integer(e.get("min")) <= column <= integer(e.get("max"))), None
        )

    def used_area(self) -> Area | None:
        """Return the rows that hold content. The columns are those of the first and last rows."""
        numbers = sorted(self.rows)
        filled = (row for row in numbers if CONTENT.search(self.rows[row]))
        if (top := next(filled, None)) is None:
            return None
        bottom = next(row for row in reversed(numbers) if CONTENT.search(self.rows[row]))
        inside = numbers[numbers.index(top) : numbers.index(bottom) + 1]
        sample = {*inside[:_SAMPLED_ROWS], *inside[-_SAMPLED_ROWS:]}
        columns = [column for row in sample for column in self.filled_columns(row)] or [1]
        return Area(top, min(columns), bottom, max(columns))

    def merged_areas(self) -> Iterator[tuple[Xml, Area]]:
        for entry in self.root.iterfind("{*}mergeCells/{*}mergeCell"):
            if area := _remembered_area(entry.get("ref", "")):
                yield entry, area

    def cover(self, area: Area) -> None:
        """Grow the stated size of the sheet, which streaming readers trust."""
        dimension = markup.ensure(self.root, "dimension")
        old = parse_area(dimension.get("ref", "")) or self.used_area() or area
        dimension.set("ref", str(old.union(area)))

    def to_bytes(self) -> bytes:
        before, after = _EMPTY_DATA.split(serialize_xml(self.root), maxsplit=1)
        start = f'<sheetData xmlns="{SPREADSHEET}">' if self.root.prefix else "<sheetData>"
        buffer = io.BytesIO()
        buffer.write(before + start.encode())
        buffer.writelines(self.rows[row].encode() for row in sorted(self.rows))
        buffer.write(b"</sheetData>" + after)
        return buffer.getvalue()

    def _rows_in(self, area: Area) -> list[int]:
        """Return the stored ones in order. One cell of a long sheet costs no pass over it."""
        numbers = area.rows
        if len(numbers) < len(self.rows):
            return [row for row in numbers if row in self.rows]
        return sorted(row for row in self.rows if row in numbers)

    def _find(self, row: int, column: int) -> re.Match[str] | None:
        text = self.rows.get(row, "")
        start = text.find(f'<c r="{letters(column)}{row}"')
        return _CELL.match(text, start) if start >= 0 else None


def cell_pattern(columns: str) -> re.Pattern[str]:
    """Match the cells whose column letters match `columns`."""
    return re.compile(rf'<c r="(?:{columns})\d+"[^>]*?(?:/>|>.*?</c>)', re.DOTALL)


_CELL = cell_pattern("([A-Z]{1,3})")


def _split(data: bytes, part: str) -> tuple[Xml, dict[int, str]] | None:
    """Cut out the rows without parsing them. Return None unless they are in Excel's own form."""
    start, end = data.find(b"<sheetData>"), data.rfind(b"</sheetData>")
    if not 0 <= start < end:
        return None
    root = parse_xml(data[:start] + b"<sheetData/>" + data[end + len(b"</sheetData>") :], part)
    try:
        text = data[start + len(b"<sheetData>") : end].decode()
        lead, *pieces = text.split(_ROW_START)
        rows = {int(piece[: piece.index('"')]): _ROW_START + piece for piece in pieces}
    except ValueError:
        return None
    is_plain = (
        (root.getroottree().docinfo.encoding or "UTF-8").upper() == "UTF-8"
        and not lead.strip()
        and text.count("<row") == len(rows)
        and text.count("<c") == text.count('<c r="')
        and not _ODD_ADDRESS.search(text)
        and all(row.rstrip().endswith(("</row>", "/>")) for row in rows.values())
        and "<!" not in text
        and not ("='" in text and _SINGLE_QUOTES.search(text))
    )
    return (root, _checked(rows, part)) if is_plain else None


def _normalise(data: bytes, part: str) -> tuple[Xml, dict[int, str]]:
    rows: dict[int, str] = {}
    number = 0
    parser = etree.iterparse(
        io.BytesIO(data), tag="{*}row", resolve_entities=False, remove_comments=True
    )
    try:
        for _, row in parser:
            if next(row.iterancestors("{*}sheetData"), None) is None:
                continue  # The anchor of a form control has a `row` too.
            number = integer(row.get("r"), number + 1)
            if number in rows:
                raise damaged(f"{part} holds row {number} twice")
            column, cells = 0, []
            for cell in row.iterchildren("{*}c"):
                place = parse_area(cell.get("r", ""))
                column = place.left if place and place.size == 1 else column + 1
                cells.append(plain(cell, r=f"{letters(column)}{number}"))
            rows[number] = f"{_start_tag(row, r=str(number))}{''.join(cells)}</row>"
            row.clear()
    except (etree.XMLSyntaxError, ValueError):
        raise damaged(f"{part} is not a well-formed sheet") from None
    root = parser.root
    if root is None or root.getroottree().docinfo.doctype:
        raise damaged(f"{part} declares XML entities, which Office files never do")
    holder = markup.ensure(root, "sheetData")
    holder.clear()
    return root, _checked(rows, part)


def _checked(rows: dict[int, str], part: str) -> dict[int, str]:
    if rows and not 1 <= min(rows) <= max(rows) <= MAX_ROWS:
        raise damaged(f"{part} has rows outside the sheet")
    return rows


def _start_tag(element: Xml, **first: str) -> str:
    own = {name: value for name, value in element.items() if "{" not in name and name not in first}
    if element.get("{http://www.w3.org/XML/1998/namespace}space"):
        own["xml:space"] = "preserve"
    escaped = {name: markup.escape(value).replace('"', "&quot;") for name, value in own.items()}
    return f"<{local_name(element)}{markup.spell_attributes(first | escaped)}>"


def plain(element: Xml, **first: str) -> str:
    """Spell an element as Excel does."""
    inner = "".join(plain(child) for child in element.iterchildren("{*}*"))
    content = inner or markup.escape(element.text or "").replace("\r", "&#13;")
    return f"{_start_tag(element, **first)}{content}</{local_name(element)}>"
