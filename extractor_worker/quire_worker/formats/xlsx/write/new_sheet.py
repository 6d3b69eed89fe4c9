"""A sheet from a spec. Formulas are computed between `lay_out` and `finish`."""

import re
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from quire_model.places import Area, parse_area
from quire_model.workbooks import Rows, SheetSpec
from quire_worker.formats.xlsx.formulas import Formula, Name, prefix_of
from quire_worker.formats.xlsx.spelling import spell
from quire_worker.formats.xlsx.write import markup, sizes
from quire_worker.formats.xlsx.write.charts import add_chart
from quire_worker.formats.xlsx.write.filling import Filler, area_of
from quire_worker.formats.xlsx.write.looks import Bands, StyleRequest, column_formats, sheet_look
from quire_worker.formats.xlsx.write.markup import add, ensure
from quire_worker.formats.xlsx.write.runs import find_runs
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.tables import Table, checked_headers
from quire_worker.formats.xlsx.write.workbook import Workbook
from quire_worker.ooxml.xml import SPREADSHEET, integer

PORTRAIT_WIDTH = 90  # Digits across a page.
MAX_SHRUNK_WIDTH = 260  # Any wider, and one page across would be too small to read.
CHART_WIDTH = 95


class NewSheet:
    def __init__(
        self, book: Workbook, sheet: Sheet, spec: SheetSpec, request: StyleRequest
    ) -> None:
        """Declare the sheet's table, so that formulas on any sheet can name it."""
        self._book, self.sheet, self._spec, self._request = book, sheet, spec, request
        self.area = area_of(sheet, 1, 1, spec.data)
        self._headers = header_row(spec.data)
        self._data = self.area  # Without a last row of totals.
        if totals_row(spec.data):
            self._data = Area(1, 1, self.area.bottom - 1, self.area.right)
        self._table = self._add_table() if spec.table else None

    def lay_out(self, existing: Bands | None, rows: Iterable[Sequence[Any]]) -> None:
        styles, spec = self._book.styles, self._spec
        bands = self._request.bands(styles, existing)
        if self._table:  # Fixed stripes would travel with their rows when the table is sorted.
            bands = bands._replace(stripe=bands.body)
        formats = column_formats(spec.column_formats, self._headers)
        look = sheet_look(styles, [bands] * self.area.right, formats, totals_row(spec.data))
        Filler(self._book, self.sheet, look).fill(self.area, rows, pad=True)
        if self._table:
            self._dress_table(self._table, striped=existing is None or bool(self._request.preset))
        self.sheet.changed = True

    def finish(self) -> None:
        book, sheet, spec = self._book, self.sheet, self._spec
        filled = parse_area(ensure(sheet.root, "dimension").get("ref", "")) or self.area
        sizes.fit_columns(book, sheet, filled, has_filter=spec.table)
        sizes.apply_sizes(sheet, self._request.style)
        if "0" not in self._request.style.row_heights:
            sizes.fit_header(book, sheet)
        for chart in spec.charts:
            add_chart(book, sheet, chart, self._request.theme, self._data)
        if spec.freeze_header and self._headers:
            view = ensure(ensure(sheet.root, "sheetViews"), "sheetView")
            view.set("workbookViewId", "0")
            add(view, "pane", ySplit=1, topLeftCell="A2", activePane="bottomLeft", state="frozen")
            add(view, "selection", pane="bottomLeft")
        self._set_up_printing(filled)

    def _add_table(self) -> Table:
        book, sheet, data = self._book, self.sheet, self._data
        headers = checked_headers(self._headers, sheet.name)
        name = _table_name(book, sheet.name)
        number = max((integer(table.root.get("id")) for table in book.tables), default=0) + 1
        blank = f'<table xmlns="{SPREADSHEET}"/>'.encode()
        part = book.new_part("tables/table{}.xml", blank, markup.CONTENT_TYPE.format("table"))
        root = book.package.edit(part)
        root.attrib.update({"id": str(number), "name": name, "displayName": name})
        for tag in ("autoFilter", "tableColumns"):
            add(root, tag)
        add(root, "tableStyleInfo", showRowStripes=1)
        entry = add(add(sheet.root, "tableParts", count=1), "tablePart")
        table = Table(book.package, part, sheet.name, book.link(entry, sheet.part, "table", part))
        table.set_totals(data != self.area)
        table.resize(Area(1, 1, max(self.area.bottom, 2), data.right))
        table.set_headers(headers)
        book.tables.append(table)
        if name != sheet.name:
            book.warn(f"In formulas, the table on sheet {sheet.name!r} is called {name}.")
        return table

    def _dress_table(self, table: Table, *, striped: bool) -> None:
        describe_columns(self._book, self.sheet, table)
        if striped:
            fill = self._book.styles.conditional_fill(self._request.theme.zebra_color)
            rules = add(self.sheet.root, "conditionalFormatting", sqref=table.body)
            rule = add(rules, "cfRule", type="expression", dxfId=fill, priority=1)
            add(rule, "formula").text = "MOD(ROW(),2)=1"

    def _set_up_printing(self, filled: Area) -> None:
        book, root = self._book, self.sheet.root
        width = sum(float(entry.get("width", 0)) for entry in root.iterfind("{*}cols/*"))
        width += CHART_WIDTH * any(not chart.at for chart in self._spec.charts)
        if width <= MAX_SHRUNK_WIDTH:
            add(ensure(root, "sheetPr"), "pageSetUpPr", fitToPage=1)
        orientation = "landscape" if width > PORTRAIT_WIDTH else "portrait"
        add(root, "pageSetup", fitToHeight=0, orientation=orientation)
        if filled.bottom > 1:
            names = ensure(book.package.edit(book.part), "definedNames")
            scope = book.names.index(self.sheet.name)
            titles = add(names, "definedName", name="_xlnm.Print_Titles", localSheetId=scope)
            titles.text = prefix_of(self.sheet.name) + "$1:$1"


def header_row(rows: Rows) -> list[object]:
    first = (
        [cell.get("value") if isinstance(cell, dict) else cell for cell in rows[0]] if rows else []
    )
    return first + [None] * (max(map(len, rows), default=0) - len(first))


def totals_row(rows: Rows) -> int | None:
    """Return the last row if it has no numbers of its own, and a formula over all the others."""
    if len(rows) < 3 or any(type(cell) in (int, float) for cell in rows[-1]):
        return None
    by_range = rf"[A-Z]\$?2:\$?[A-Z]+\$?{len(rows) - 1}\b"
    by_column = r"^=?(?:SUM|SUBTOTAL|AVERAGE|COUNTA?)\((?:\d+, ?)?\w*\[[^@#\[]+\]\)$"
    formulas = (cell.get("formula") or cell.get("f") for cell in rows[-1] if isinstance(cell, dict))
    sums_up = any(re.search(f"{by_range}|{by_column}", str(text), re.I) for text in formulas)
    return len(rows) if sums_up else None


def describe_columns(
    book: Workbook, sheet: Sheet, table: Table, *, totals_only: bool = False
) -> None:
    """Record a table's formulas and totals, from which Excel fills the rows that people add."""
    table.edit()
    body, runs = table.body, find_runs(sheet)
    for position, column in enumerate(table.columns, body.left):
        own = [run for run in runs if run.column == position]
        if not totals_only:
            markup.remove(column.find("{*}calculatedColumnFormula"))
            for run in own:
                if (run.top, run.bottom) == (body.top, body.bottom) and not run.array:
                    add(column, "calculatedColumnFormula").text = str(run.formula)
        markup.remove(column.find("{*}totalsRowFormula"))
        for attribute in ("totalsRowFunction", "totalsRowLabel"):
            column.attrib.pop(attribute, "")
        row = table.area.bottom if table.has_totals else 0
        if total := next((run for run in own if run.top <= row <= run.bottom), None):
            column.set("totalsRowFunction", "custom")
            add(column, "totalsRowFormula").text = total.text_at(row, position)
        elif isinstance(label := book.value(sheet, row, position), str):
            column.set("totalsRowLabel", spell(label))


def _table_name(book: Workbook, sheet: str) -> str:
    stem = re.sub(r"\W+", "_", sheet).strip("_") or "Table"
    pieces = Formula.parse(stem).pieces
    if pieces != [Name("", stem)] or re.fullmatch(r"(?:R\d*)?(?:C\d*)?|TRUE|FALSE", stem, re.I):
        stem = f"Table_{stem}"  # Excel would take `Q1` for a cell.
    taken = book.taken_names()
    names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    return next(name for name in names if name.lower() not in taken)
