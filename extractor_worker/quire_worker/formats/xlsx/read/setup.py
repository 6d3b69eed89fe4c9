"""What an XLSX sheet says beside its rows: its filters, and fills that no cell's style names."""

import re
from collections.abc import Iterator

from quire_model.places import WHOLE_SHEET, Area, parse_area
from quire_worker.ooxml.package import Package, Xml, is_true, parse_xml
from quire_worker.ooxml.xml import S, chunks, integer, load

MAX_PAINTED_AREAS = 200  # Each is tried for every cell that seems to have the colour of its fill.
_ROWS_START = re.compile(rb"<(?:\w+:)?sheetData\s*>")
_ROWS_END = re.compile(rb"</(?:\w+:)?sheetData\s*>")
_PALE_TABLE_STYLE = re.compile(r"TableStyle(?:Light|Medium)\d+")  # Dark only along the edges.


class Setup:
    def __init__(self, package: Package, part: str) -> None:
        self.sheet = parse_xml(b"".join(_without_rows(package, part)), part)
        self._tables, self._pivots = (
            [load(package, name) for name in {link.target for link in package.links(part, kind)}]
            for kind in ("table", "pivotTable")
        )

    def filtered_areas(self, filter_database: Area | None) -> list[Area]:
        """Return the ranges of the filters in force. An advanced one has only a defined name."""
        filters = (owner.find(S + "autoFilter") for owner in (self.sheet, *self._tables))
        areas = [
            area
            for node in filters
            if node is not None and node.find(f"{S}filterColumn/*") is not None
            for area in _areas(node.get("ref"))
        ]
        is_on = any(is_true(node.get("filterMode")) for node in self.sheet.iter(S + "sheetPr"))
        return areas or [filter_database or WHOLE_SHEET] * is_on

    def painted_areas(self) -> list[Area]:
        """Return where a cell's colours may be others than those of its style."""
        areas = [area for table in self._tables for area in _dark_areas(table)]
        for node in self.sheet.iter("{*}conditionalFormatting"):
            areas += _areas(node.get("sqref") or node.findtext("{*}sqref"))
        for pivot in self._pivots:
            areas += (a for node in pivot.iter(S + "location") for a in _areas(node.get("ref")))
        has_picture = self.sheet.find(S + "picture") is not None
        return [WHOLE_SHEET] if has_picture or len(areas) > MAX_PAINTED_AREAS else areas


def _without_rows(package: Package, part: str) -> Iterator[bytes]:
    """Most of this follows the rows in the file. Cutting them out saves parsing them twice."""
    in_rows = False
    for chunk in chunks(package, part):
        position = 0
        if not in_rows and (start := _ROWS_START.search(chunk)):
            in_rows = True
            yield chunk[: start.end()]
        if in_rows and b"sheetData" in chunk and (end := _ROWS_END.search(chunk)):
            in_rows, position = False, end.start()
        if not in_rows:
            yield chunk[position:]


def _areas(references: str | None) -> Iterator[Area]:
    return filter(None, map(parse_area, (references or "").split()))


def _dark_areas(table: Xml) -> Iterator[Area]:
    style = table.find(S + "tableStyleInfo")
    if style is None or not style.get("name"):
        return
    has_marked_columns = any(is_true(style.get(f"show{end}Column")) for end in ("First", "Last"))
    for area in _areas(table.get("ref")):
        if has_marked_columns or not _PALE_TABLE_STYLE.fullmatch(style.get("name", "")):
            yield area
        if integer(table.get("headerRowCount"), 1):
            yield Area(area.top, area.left, area.top, area.right)
        if integer(table.get("totalsRowCount")):
            yield Area(area.bottom, area.left, area.bottom, area.right)
