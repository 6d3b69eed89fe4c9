"""The actions `rename-sheet` and `delete-sheet`."""

from quire_model.errors import Code, QuireError, invalid_arguments
from quire_model.places import MAX_COLUMNS, MAX_ROWS, WHOLE_SHEET, Area
from quire_model.workbooks import DeleteSheet, RenameSheet
from quire_worker.formats.xlsx.compute.dependencies import Dependencies
from quire_worker.formats.xlsx.formulas import (
    LOST,
    Call,
    Piece,
    sheet_in,
    shortest_prefix,
)
from quire_worker.formats.xlsx.spelling import spell
from quire_worker.formats.xlsx.structure.obstacles import sliced_columns
from quire_worker.formats.xlsx.structure.outcome import Outcome, warn_of_spelled_references
from quire_worker.formats.xlsx.structure.pivots import (
    forget_records,
    pivot_sources,
    remove_pivot_tables,
)
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.chart_caches import resizing_charts
from quire_worker.formats.xlsx.write.rewriting import Site, dissolve_table, piecewise, rewrite_all
from quire_worker.formats.xlsx.write.workbook import CHART_TYPE, Workbook, check_sheet_name
from quire_worker.ooxml.xml import R, integer


def rename_sheet(book: Workbook, edit: RenameSheet) -> Outcome:
    old, new = _tab(book, edit.sheet), edit.new_name
    check_sheet_name(new, [name for name in book.names if name != old])
    package, graph = book.package, Dependencies(book)
    warn_of_spelled_references(book, graph.runs, old)

    def renamed(piece: Piece, _: Site) -> Piece:
        ends = _ends(piece)
        if isinstance(piece, str | Call) or old.lower() not in map(str.lower, ends):
            return piece
        names = (new if end.lower() == old.lower() else end for end in ends)
        return piece._replace(prefix=shortest_prefix(":".join(names)))

    for part, source, _ in list(pivot_sources(book, old)):
        if "sheet" in source.attrib:
            source.set("sheet", spell(new))
            package.edit(part)
    for part in book.parts_of_type(CHART_TYPE):
        for source in package.xml(part).iterfind("{*}pivotSource/{*}name"):
            if f"]{old}!" in (text := source.text or ""):
                source.text = text.replace(f"]{old}!", f"]{new}!")
                package.edit(part)
    rewrite_all(book, piecewise(renamed))
    entries = package.edit(book.part).findall("{*}sheets/{*}sheet")
    entries[book.names.index(old)].set("name", spell(new))
    book.retitle(old, new)
    _drop_titles(book)
    changed = [(new, Area.cell(MAX_ROWS, MAX_COLUMNS))] if new in book.sheet_parts else []
    return Outcome(f"Renamed sheet {old!r} to {new!r}", changed)


def delete_sheet(book: Workbook, edit: DeleteSheet) -> Outcome:
    name = _tab(book, edit.sheet)
    if all(tab.hidden for tab in book.tabs if tab.name != name):
        raise invalid_arguments(
            f"{name!r} is the only visible sheet, and a workbook needs one. Add another first"
        )
    outcome, names, graph = Outcome(f"Deleted sheet {name!r}"), book.names, Dependencies(book)
    others = [run for run in graph.runs if run.sheet.name != name]
    warn_of_spelled_references(book, others, name)
    outcome.changed = [
        (span.run.sheet.name, span.output)
        for span, _ in graph.readers(name, WHOLE_SHEET)
        if span.run.sheet.name != name
    ]
    sources = {part for part, _, _ in pivot_sources(book, name)}

    def without(piece: Piece, _: Site) -> Piece:
        ends = [book.find(end) or end for end in _ends(piece)]
        if isinstance(piece, str | Call) or name.lower() not in map(str.lower, ends):
            return piece
        places = [n for n, each in enumerate(names) if each.lower() in map(str.lower, ends)]
        left = [each for each in names[min(places) : max(places) + 1] if each != name]
        if not left:
            return LOST
        return piece._replace(prefix=shortest_prefix(":".join(dict.fromkeys((left[0], left[-1])))))

    with resizing_charts(book, lambda sheet, _: sheet.name == name):
        if name in book.sheet_parts:
            _empty(book, name, outcome)
        _remove_tab(book, name)
        rewrite_all(book, piecewise(without))
    for part in sources.intersection(book.package.names):
        forget_records(book, part, can_refresh=False)
    return outcome


def _tab(book: Workbook, asked: str) -> str:
    """Unlike `book.sheet`, this finds a chart's sheet too."""
    return book.find(asked) or book.sheet(asked).name


def _ends(piece: Piece) -> list[str]:
    """Return the sheet that a piece names, or the first and last of several."""
    return [] if isinstance(piece, str | Call) else sheet_in(piece.prefix).split(":")


def _empty(book: Workbook, name: str, outcome: Outcome) -> None:
    sheet, package = book.sheet(name), book.package
    controls = package.links(sheet.part, "slicer") + package.links(sheet.part, "timeline")
    if controls or any(sliced_columns(book, table) for table in book.tables_on(sheet)):
        raise QuireError(
            Code.TABLE_LINKED,
            f"Sheet {name!r} holds slicers, or a table that they filter. Remove them in Excel.",
        )
    outcome.note_removal(book, sheet, WHOLE_SHEET)
    package.release(sheet.part, [link.id for link in package.links(sheet.part, "drawing")])
    remove_pivot_tables(book, sheet)
    sheet.rows.clear()
    for table in book.tables_on(sheet):
        dissolve_table(book, table, with_cells=True)


def _remove_tab(book: Workbook, name: str) -> None:
    root, index = book.package.edit(book.part), book.names.index(name)
    entry = root.findall("{*}sheets/{*}sheet")[index]
    markup.remove(entry)
    book.package.release(book.part, [entry.get(R + "id", "")])
    for defined in book.defined_names():
        scope = integer(defined.get("localSheetId"), -1)
        if scope == index:
            markup.prune(defined)
        elif scope > index:
            defined.set("localSheetId", str(scope - 1))
    book.retitle(name, None)
    visible = [number for number, tab in enumerate(book.tabs) if not tab.hidden]
    for view in root.iterfind("{*}bookViews/*"):
        active = integer(view.get("activeTab"))
        active -= active > index
        view.set("activeTab", str(active if active in visible else visible[0]))
        view.attrib.pop("firstSheet", "")
    for view in root.iterfind("{*}customWorkbookViews/*"):
        if view.get("activeSheetId") == entry.get("sheetId"):
            view.set("activeSheetId", root.findall("{*}sheets/*")[visible[0]].get("sheetId", ""))
    book.drop_calculation_chain()
    _drop_titles(book)


def _drop_titles(book: Workbook) -> None:
    """The file's properties list its sheets. Excel lists them anew when it saves."""
    if part := book.package.related("", "extended-properties"):
        root = book.package.xml(part)
        for entry in root.findall("{*}TitlesOfParts") + root.findall("{*}HeadingPairs"):
            book.package.edit(part).remove(entry)
