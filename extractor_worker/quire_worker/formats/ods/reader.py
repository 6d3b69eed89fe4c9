"""Reads an OpenDocument spreadsheet. It stores each cell's text as it is shown."""

import re
from collections.abc import Iterator

from quire_model.parts import Entry
from quire_model.places import MAX_COLUMNS, MAX_ROWS, Area
from quire_worker.flow.findings import Findings
from quire_worker.flow.flatten import cell_content
from quire_worker.flow.spans import printable
from quire_worker.formats.flow_reader import FlowReader
from quire_worker.odf.package import DRAW, OFFICE, TABLE, TEXT, OpenDocument, attributes
from quire_worker.odf.text import TextReader, repeats_of, rows_of
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import integer
from quire_worker.sheets.grid import Row, SheetSource, Value, sheet_entries

_REFERENCE = re.compile(r'"[^"]*"|\[([^\[\]]*)\]')


class Reader(FlowReader):
    def entries(self, data: bytes, findings: Findings) -> Iterator[Entry]:
        document = OpenDocument(data, self.max_bytes, findings)
        for number, table in enumerate(document.body.iterfind(TABLE + "table"), 1):
            name = printable(table.get(TABLE + "name", ""))[:255] or f"Sheet{number}"
            settings = document.settings(table.get(TABLE + "style-name"))
            source = SheetSource(name, hidden=settings.get("display") == "false")
            source.rows = _Sheet(document, table, source).rows()
            yield from sheet_entries(source, findings.sheets)


class _Sheet:
    def __init__(self, document: OpenDocument, table: Xml, source: SheetSource) -> None:
        self._document, self._reader, self._source = document, TextReader(document), source
        self._hidden: set[int] = set()
        column = 1
        for node in table.iter(TABLE + "table-column"):
            end = min(column + repeats_of(node, "columns"), MAX_COLUMNS + 1)
            if node.get(TABLE + "visibility", "visible") != "visible":
                self._hidden.update(range(column, end))
            column = end
        for node in table.iterfind(f"{TABLE}shapes/*"):
            source.anchored += ((Area.cell(1, 1), it) for it in self._reader.drawing(node))
        self._read: list[tuple[range, str, list[Value]]] = []
        number = 1
        for row in rows_of(table):
            numbers = range(number, min(number + repeats_of(row, "rows"), MAX_ROWS + 1))
            visibility = row.get(TABLE + "visibility", "visible")
            if numbers and (values := list(self._values(row, number, visibility == "collapse"))):
                self._read.append((numbers, visibility, values))
            number = numbers.stop

    def rows(self) -> Iterator[Row]:
        for numbers, visibility, values in self._read:
            yield from (Row(number, values, visibility == "filter") for number in numbers)

    def _values(self, row: Xml, number: int, is_hidden: bool) -> Iterator[Value]:
        column = 1
        for cell in row:
            columns = range(column, min(column + repeats_of(cell, "columns"), MAX_COLUMNS + 1))
            if columns and len(cell):
                value = self._value(cell, Area.cell(number, column))
                for at in columns if value.text else ():
                    yield value._replace(column=at, hidden=is_hidden or at in self._hidden)
            column = columns.stop

    def _value(self, cell: Xml, place: Area) -> Value:
        own, anchored = attributes(cell), self._source.anchored
        story = self._reader.story(cell.iterfind(TEXT + "p"), (own.get("style-name"),))
        text, marks, aside = cell_content(story.elements)
        for node in cell.iterchildren(OFFICE + "annotation", DRAW + "*"):
            is_comment = node.tag == OFFICE + "annotation"
            aside += self._reader.comment(node) if is_comment else self._reader.drawing(node)
        anchored += ((place, it) for it in aside)
        down, across = (integer(own.get(f"number-{it}-spanned"), 1) for it in ("rows", "columns"))
        if max(down, across) > 1 <= min(down, across):
            merge = Area(place.top, place.left, place.top + down - 1, place.left + across - 1)
            self._source.merges[place.top, place.left] = merge
        formula = _REFERENCE.sub(_as_in_excel, own.get("formula", "").removeprefix("of:")) or None
        exact = cell.get(OFFICE + "value") or cell.get(OFFICE + "date-value")
        is_words = cell.get(OFFICE + "value-type") == "string"
        return Value(0, text, is_words, formula, marks=marks, exact=None if is_words else exact)


def _as_in_excel(found: re.Match[str]) -> str:
    """Spell `[$Plan.A1:.B2]` as `Plan!A1:B2`."""
    if found[1] is None:
        return found[0]
    corners = (it.rpartition(".") for it in found[1].split(":"))
    return ":".join(f"{sheet.lstrip('$')}!{cell}" if sheet else cell for sheet, _, cell in corners)
