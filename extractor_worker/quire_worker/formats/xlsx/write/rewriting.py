"""Changing references wherever a workbook keeps them: cells, names, charts, tables and rules."""

from collections.abc import Callable, Iterable

from quire_model.places import Area
from quire_worker.formats.xlsx.compute.dependencies import Cells
from quire_worker.formats.xlsx.formulas import Formula, Name, Piece, TableReference, absolute
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.runs import Run, Span, find_runs, unshare, whole
from quire_worker.formats.xlsx.write.tables import Table, read_selector, write_selector
from quire_worker.formats.xlsx.write.workbook import Workbook
from quire_worker.ooxml.package import Xml

# Gets a piece of a formula, and the sheet and cell that hold it ("" and None outside any).
Rewrite = Callable[[Piece, str, Area | None], Piece]

_IN_SHEETS = ("{*}formula", "{*}formula1", "{*}formula2", "{*}f")
_IN_TABLES = ("{*}calculatedColumnFormula", "{*}totalsRowFormula")


def rewrite_cells(runs: list[Run], spans: Iterable[Span], rewrite: Rewrite) -> list[Cells]:
    """Rewrite some of the formulas among `runs`, and return the cells that changed."""
    edits: dict[tuple[Run, int], str] = {}
    for span in spans:
        run = span.run
        for row in span.rows:
            old = run.formula.moved(row - run.top)
            cell = Area.cell(row, run.column)
            new = Formula([rewrite(piece, run.sheet.name, cell) for piece in old.pieces])
            if new.pieces != old.pieces:
                edits[run, row] = str(new)
    for sheet in {run.sheet for run, _ in edits}:
        groups = {run.shared_group for run, _ in edits if run.sheet is sheet}
        unshare([run for run in runs if run.sheet is sheet], groups)
    for (run, row), text in edits.items():
        options = {"t": "array", "ref": str(run.array)} if run.array else None
        cell_xml = run.sheet.cell(row, run.column) or ""
        run.sheet.put(row, run.column, markup.with_formula(cell_xml, text, options))
    return [(run.sheet.name, Area.cell(row, run.column)) for run, row in edits]


def rewrite_settings(book: Workbook, rewrite: Rewrite) -> None:
    """Rewrite the formulas that stand outside cells. A part with nothing to change is left."""
    package = book.package
    if _rewrite_all(book.defined_names(), "", None, rewrite):
        package.edit(book.part)
    for part, formula in book.chart_formulas():
        if _rewrite_all([formula], "", None, rewrite):
            package.edit(part)
    for table in book.tables:
        for tag, row in zip(_IN_TABLES, (table.body.top, table.area.bottom), strict=True):
            cell = Area.cell(row, table.area.left)
            if _rewrite_all(table.root.iter(tag), table.sheet, cell, rewrite):
                table.edit()
    for sheet in book.sheets():
        if _rewrite_all(sheet.root.iter(*_IN_SHEETS), sheet.name, None, rewrite):
            sheet.changed = True


def rename_columns(book: Workbook, table: Table, names: dict[str, str | None]) -> list[Cells]:
    """Follow a table's columns, given in lower case, to new names. None means it is gone."""

    def rename(piece: Piece, sheet: str, cell: Area | None) -> Piece:
        if not (isinstance(piece, TableReference) and _names(book, piece, table, sheet, cell)):
            return piece
        keywords, columns = read_selector(piece.selector)
        renamed = [names.get(column.lower(), column) for column in columns]
        if None in renamed:
            return "#REF!"
        selector = write_selector(keywords, [name or "" for name in renamed])
        return piece if renamed == columns else piece._replace(selector=selector)

    return _rewrite_table_references(book, rename)


def dissolve_table(book: Workbook, table: Table) -> list[Cells]:
    """Turn a table into plain cells, and references to it into plain ranges, as Excel does."""

    def flatten(piece: Piece, sheet: str, cell: Area | None) -> Piece:
        if isinstance(piece, Name) and piece.name.lower() == table.name.lower():
            return absolute(table.sheet, table.body)
        if not (isinstance(piece, TableReference) and _names(book, piece, table, sheet, cell)):
            return piece
        area = table.select(piece.selector, cell.top if cell else table.body.top)
        return absolute(table.sheet, area) if area else "#REF!"

    changed = _rewrite_table_references(book, flatten)
    sheet = book.sheet(table.sheet)
    holder = markup.ensure(sheet.root, "tableParts")
    holder[:] = [entry for entry in holder if table.relationship not in entry.attrib.values()]
    holder.set("count", str(len(holder)))
    if not len(holder):
        markup.remove(holder)
    book.package.release(sheet.part, [table.relationship])
    book.tables.remove(table)
    return changed


def _rewrite_table_references(book: Workbook, rewrite: Rewrite) -> list[Cells]:
    runs = [run for sheet in book.sheets() for run in find_runs(sheet)]
    rewrite_settings(book, rewrite)

    def is_affected(run: Run) -> bool:
        cell = Area.cell(run.top, run.column)
        return any(rewrite(piece, run.sheet.name, cell) != piece for piece in run.formula.pieces)

    return rewrite_cells(runs, map(whole, filter(is_affected, runs)), rewrite)


def _names(
    book: Workbook, piece: TableReference, table: Table, sheet: str, cell: Area | None
) -> bool:
    row, column = (cell.top, cell.left) if cell else (0, 0)
    return "[" not in piece.prefix and book.table_for(piece.table, sheet, row, column) is table


def _rewrite_all(elements: Iterable[Xml], sheet: str, cell: Area | None, rewrite: Rewrite) -> bool:
    changed = False
    for element in elements:
        old = Formula.parse(element.text or "").pieces
        new = [rewrite(piece, sheet, cell) for piece in old]
        if new != old:
            element.text, changed = str(Formula(new)), True
    return changed
