"""Changing references wherever a workbook keeps them: cells, names, charts, tables and rules."""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from quire_model.places import Area, SheetPlace, parse_area
from quire_worker.formats.xlsx.compute.dependencies import Cells
from quire_worker.formats.xlsx.formulas import LOST, Formula, Name, Piece, TableReference, absolute
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.runs import Run, Span, find_runs, unshare, whole
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.tables import Table, read_selector, write_selector
from quire_worker.formats.xlsx.write.workbook import CHART_TYPE, Workbook
from quire_worker.ooxml.package import Xml, local_name, relationships_part
from quire_worker.ooxml.xml import R


class Site(NamedTuple):
    """Where a formula stands."""

    label: str = ""  # How a reply names it, unless it is a cell.
    sheet: str = ""
    cell: Area | None = None
    areas: tuple[Area, ...] = ()  # Of a rule, whose formula is spelled for their top left cell.
    is_name: bool = False  # Its relative references count from whichever cell uses it.


Rewrite = Callable[[Formula, Site], Formula]
# An element, the attribute that holds a formula (None for its text), and where that stands.
_Slot = tuple[Xml, str | None, Site]

_RULES = ("{*}conditionalFormatting", "{*}dataValidation")
_IN_RULES = ("{*}formula", "{*}formula1", "{*}formula2", "{*}f")
_IN_CONTROLS = ("fmlaLink", "fmlaRange", "fmlaTxbx", "fmlaGroup", "linkedCell", "listFillRange")
_IN_OLD_CONTROLS = re.compile(r"(<\w+:Fmla(?:Link|Range|Txbx|Group|Pict)>)([^<]+)")


def piecewise(change: Callable[[Piece, Site], Piece]) -> Rewrite:
    return lambda formula, site: Formula([change(piece, site) for piece in formula.pieces])


def rewrite_all(book: Workbook, rewrite: Rewrite) -> list[Cells]:
    """Rewrite every formula of a workbook, and return the cells that changed."""
    runs = [run for sheet in book.sheets() for run in find_runs(sheet)]
    rewrite_settings(book, rewrite)
    return rewrite_cells(book, runs, map(whole, runs), rewrite)


def rewrite_cells(
    book: Workbook, runs: list[Run], spans: Iterable[Span], rewrite: Rewrite
) -> list[Cells]:
    """Rewrite some of the formulas among `runs`, and return the cells that changed."""
    edits = [edit for span in spans for edit in _edits(span, rewrite)]
    groups: dict[Sheet, set[str | None]] = {}
    for span, _ in edits:
        groups.setdefault(span.run.sheet, set()).add(span.run.shared_group)
    for sheet, shared in groups.items():
        unshare([run for run in runs if run.sheet is sheet], shared)
    for span, formula in edits:
        run = span.run
        if _is_newly_broken(str(run.formula), str(formula)):
            book.broken.append((run.sheet.name, span.output))
        for row in span.rows:
            cell = run.sheet.cell(row, run.column) or ""
            run.sheet.put(row, run.column, markup.reworded(cell, formula.copied(row - span.top)))
    return [(span.run.sheet.name, span.output) for span, _ in edits]


def _edits(span: Span, rewrite: Rewrite) -> Iterator[tuple[Span, Formula]]:
    """Yield the stretches that change, each with its first formula, of which the rest are copies.

    References move one way along a run, so where its two ends agree, all between them do.
    """
    run, top, bottom = span

    def both(row: int) -> tuple[Formula, Formula]:
        old = run.formula.moved(row - run.top) if row > run.top else run.formula
        return old, rewrite(old, Site(sheet=run.sheet.name, cell=Area.cell(row, run.column)))

    old, new = both(top)
    if top < bottom and new.copied(bottom - top) != str(both(bottom)[1]):
        middle = (top + bottom) // 2
        yield from _edits(Span(run, top, middle), rewrite)
        yield from _edits(Span(run, middle + 1, bottom), rewrite)
    elif new.pieces != old.pieces:
        yield span, new


def rewrite_settings(book: Workbook, rewrite: Rewrite) -> None:
    """Rewrite the formulas that stand outside cells. A part with nothing to change is left."""
    package = book.package

    def rewritten(text: str, site: Site) -> str:
        mark = "#" * (text.startswith("#") and not text.startswith(LOST))  # A link's.
        new = mark + str(rewrite(Formula.parse(text[len(mark) :]), site))
        if site.label and _is_newly_broken(text, new):
            book.broken.append(site.label)
        return new

    def changes(slots: Iterable[_Slot]) -> bool:
        changed = False
        for element, key, site in slots:
            old = (element.get(key) if key else element.text) or ""
            if old.strip() and (new := rewritten(old, site)) != old:
                changed = True
                if key:
                    element.set(key, new)
                else:
                    element.text = new
        return changed

    for part, slots in _slots_in_parts(book):
        if changes(slots):
            package.edit(part)
    for sheet in book.sheets():
        sheet.changed |= changes(_slots_in_sheet(sheet))
        control = Site(f"a control on {sheet.name}", sheet.name)

        def in_control(found: re.Match[str], site: Site = control) -> str:
            old = html.unescape(found[2])
            return (
                found[0] if (new := rewritten(old, site)) == old else found[1] + markup.escape(new)
            )

        book.edit_old_shapes(sheet, _IN_OLD_CONTROLS, in_control)


def rule_areas(rule: Xml) -> tuple[Area, ...]:
    ranges = rule.get("sqref") or rule.findtext("{*}sqref") or ""
    return tuple(filter(None, map(parse_area, ranges.split())))


def _slots_in_parts(book: Workbook) -> Iterator[tuple[str, Iterable[_Slot]]]:
    package = book.package
    for entry in book.defined_names():
        name = entry.get("name", "")
        is_own = name.startswith("_xlnm.")  # The print area or the filter's range.
        yield (
            book.part,
            [(entry, None, Site("" if is_own else f"the name {name}", is_name=not is_own))],
        )
    for part in book.parts_of_type(CHART_TYPE) + book.parts_of_type("chartex+xml"):
        site = Site(f"a chart ({part})")
        yield part, ((e, None, site) for e in package.xml(part).iter("{*}f", "{*}sqref", "{*}nf"))
    for table in book.tables:
        body, label = table.body, f"table {table.name}"
        for number, column in enumerate(table.columns, body.left):
            cells = (Area(body.top, number, max(body.top, body.bottom), number),)
            rule = Site(label, table.sheet, Area.cell(body.top, number), cells)
            total = Site(label, table.sheet, Area.cell(table.area.bottom, number))
            yield table.part, ((e, None, rule) for e in column.iter("{*}calculatedColumnFormula"))
            yield table.part, ((e, None, total) for e in column.iter("{*}totalsRowFormula"))
    for name, part in book.sheet_parts.items():
        site = Site(f"a control or shape on {name}", name)
        for link in package.links(part, "ctrlProp"):
            if link.target in package:
                yield link.target, ((package.xml(link.target), key, site) for key in _IN_CONTROLS)
        if drawing := package.related(part, "drawing"):
            root = package.xml(drawing)
            yield drawing, ((e, "textlink", site) for e in root.iterfind(".//*[@textlink]"))
            yield drawing, ((e, "cellRange", site) for e in root.iter("{*}cameraTool"))
            if (links := relationships_part(drawing)) in package:
                inner = (e for e in package.xml(links) if e.get("Target", "").startswith("#"))
                yield links, ((e, "Target", site) for e in inner)


def _slots_in_sheet(sheet: Sheet) -> Iterator[_Slot]:
    name = sheet.name
    for rule in sheet.root.iter(*_RULES):
        areas = rule_areas(rule)
        kind = "validation" if local_name(rule) == "dataValidation" else "conditional format"
        site = Site(f"the {kind} of {SheetPlace(name, areas[0] if areas else None)}", name)
        yield from ((e, None, site._replace(areas=areas)) for e in rule.iter(*_IN_RULES))
        yield from ((e, "val", site) for e in rule.iter("{*}cfvo"))
    for formula in sheet.root.iterfind(".//{*}sparklineGroup//{*}f"):
        yield formula, None, Site(f"a sparkline on {name}", name)
    for link in sheet.root.iterfind("{*}hyperlinks/*"):
        if not link.get(R + "id"):  # With one, the location is in another file.
            yield link, "location", Site(f"a link on {name}", name)
    for control in sheet.root.iter("{*}controlPr"):
        yield from ((control, key, Site(f"a control on {name}", name)) for key in _IN_CONTROLS)


def _is_newly_broken(old: str, new: str) -> bool:
    return new.count(LOST) > old.count(LOST)


def rename_columns(book: Workbook, table: Table, names: dict[str, str | None]) -> list[Cells]:
    """Follow a table's columns, given in lower case, to new names. None means it is gone."""
    headers = table.headers

    def rename(piece: Piece, site: Site) -> Piece:
        if not (isinstance(piece, TableReference) and _names(book, piece, table, site)):
            return piece
        keywords, columns = read_selector(piece.selector)
        renamed = [names.get(column.lower(), column) for column in columns]
        if None in renamed and len(columns) == 2:  # `[Q1]:[Q4]` shrinks to what is left of it.
            ends = [n for n, old in enumerate(headers) if old.lower() in map(str.lower, columns)]
            between = headers[min(ends, default=0) : max(ends, default=-1) + 1]
            if left := [new for old in between if (new := names.get(old.lower(), old))]:
                renamed = [left[0], left[-1]]
        if None in renamed:
            return LOST
        selector = write_selector(keywords, [name or "" for name in renamed])
        return piece if renamed == columns else piece._replace(selector=selector)

    return rewrite_all(book, piecewise(rename))


def dissolve_table(book: Workbook, table: Table, *, with_cells: bool = False) -> list[Cells]:
    """Turn a table into plain cells, and references to it into plain ranges, as Excel does.

    If it goes `with_cells`, the references are lost.
    """

    def flatten(piece: Piece, site: Site) -> Piece:
        if isinstance(piece, Name) and piece.name.lower() == table.name.lower():
            piece = TableReference(piece.prefix, piece.name, "")
        if not (isinstance(piece, TableReference) and _names(book, piece, table, site)):
            return piece
        area = table.select(piece.selector, site.cell.top if site.cell else table.body.top)
        return absolute(table.sheet, area) if area and not with_cells else LOST

    if with_cells:  # So that its own formulas are not named as broken.
        for column in table.columns:
            column.clear(keep_tail=True)
    changed = rewrite_all(book, piecewise(flatten))
    sheet = book.sheet(table.sheet)
    holder = markup.ensure(sheet.root, "tableParts")
    for entry in [e for e in holder if table.relationship in e.attrib.values()]:
        markup.prune(entry)
    book.package.release(sheet.part, [table.relationship])
    book.tables.remove(table)
    return changed


def _names(book: Workbook, piece: TableReference, table: Table, site: Site) -> bool:
    row, column = (site.cell.top, site.cell.left) if site.cell else (0, 0)
    return "[" not in piece.prefix and book.table_for(piece.table, site.sheet, row, column) is table
