"""Pivot tables: where they stand, what they read, and the copies that they keep."""

from collections.abc import Iterator

from quire_model.errors import Code, QuireError
from quire_model.places import Area, parse_area
from quire_worker.formats.xlsx.formulas import sheet_in, split_range
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.workbook import CHART_TYPE, Workbook
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import R, integer


def pivot_areas(book: Workbook, sheet: Sheet) -> Iterator[tuple[str, Xml, Area]]:
    """Yield each one's part and `location`, and its cells with the filters above them."""
    for link in book.package.links(sheet.part, "pivotTable"):
        for location in book.package.xml(link.target).iterfind("{*}location"):
            if area := parse_area(location.get("ref", "")):
                filters = integer(location.get("rowPageCount"))
                top = max(area.top - filters - bool(filters), 1)
                yield link.target, location, Area(top, area.left, area.bottom, area.right)


def pivot_sources(book: Workbook, sheet: str) -> Iterator[tuple[str, Xml, Area | None]]:
    """Yield the caches that read a sheet, each with its source's element and area."""
    names = {name: split_range(text) for (_, name), text in book.definitions().items()}
    names |= {table.name.lower(): (table.sheet, table.area) for table in book.tables}
    for part in book.parts_of_type("pivotCacheDefinition+xml"):
        for source in book.package.xml(part).iter("{*}worksheetSource", "{*}rangeSet"):
            own = source.get("sheet", ""), parse_area(source.get("ref", ""))
            name, area = names.get(source.get("name", "").lower(), own)
            if name.lower() == sheet.lower() and not source.get(R + "id"):
                yield part, source, area


def filter_caches(book: Workbook) -> list[Xml]:
    """Return those of the slicers and timelines."""
    parts = book.parts_of_type("slicerCache+xml") + book.parts_of_type("timelineCache+xml")
    return [book.package.xml(part) for part in parts]


def forget_records(book: Workbook, part: str, *, can_refresh: bool) -> None:
    """Drop a cache's copy of its source, and the items that no cell shows any more."""
    package, root = book.package, book.package.edit(part)
    package.release(part, [link.id for link in package.links(part, "pivotCacheRecords")])
    for key in (R + "id", "recordCount"):
        root.attrib.pop(key, "")
    root.set("saveData", "0")
    root.set("refreshOnLoad", f"{can_refresh:d}")
    items = root.findall(".//{*}sharedItems/{*}s")
    cells = (c for s in book.sheets() for row in s.rows for c in s.cells(row).values())
    shown = {str(book.value_in(cell)).lower() for cell in cells} if items else set()
    for number, item in enumerate(items, 1):
        if item.get("v", "").lower() not in shown:  # Pivots count on its place, so it keeps that.
            item.set("v", f"(removed {number})")
    book.warn(
        "Pivot tables read the deleted cells. They show their old results until Excel refreshes "
        "them, which it does on opening."
        if can_refresh
        else "Pivot tables have lost their source. They keep their results, with no refresh."
    )


def _is_relied_on(book: Workbook, sheet: Sheet) -> bool:
    """Tell whether a slicer, or a chart on another sheet, names a pivot table of this one."""
    package = book.package
    tab = book.root.findall("{*}sheets/{*}sheet")[book.names.index(sheet.name)].get("sheetId")
    tabs = {e.get("tabId") for cache in filter_caches(book) for e in cache.iter("{*}pivotTable")}
    charts = map(package.xml, book.parts_of_type(CHART_TYPE))
    sources = (chart.findtext("{*}pivotSource/{*}name") or "" for chart in charts)
    sheets = (sheet_in(source.rpartition("!")[0]).rpartition("]")[2] for source in sources)
    return tab in tabs or sheet.name in sheets


def remove_pivot_tables(book: Workbook, sheet: Sheet) -> None:
    """Left in place, they would write over the new cells."""
    package = book.package
    pivots = package.links(sheet.part, "pivotTable")
    if not pivots:
        return
    if _is_relied_on(book, sheet):
        raise QuireError(
            Code.TABLE_LINKED,
            f"Slicers or charts rely on the pivot table on sheet {sheet.name!r}. Remove them in "
            "Excel first, or leave this sheet and add another with append-sheet.",
        )
    caches = {package.related(pivot.target, "pivotCacheDefinition") for pivot in pivots}
    package.release(sheet.part, [pivot.id for pivot in pivots])
    others = book.parts_of_type("pivotTable+xml")
    _remove_pivot_caches(
        book, caches - {package.related(p, "pivotCacheDefinition") for p in others}
    )
    for selection in sheet.root.findall(".//{*}pivotSelection"):
        markup.remove(selection)
    book.warn("The sheet's pivot tables went with its old cells.")


def _remove_pivot_caches(book: Workbook, parts: set[str | None]) -> None:
    links = book.package.relationships(book.part)
    for entry in book.root.findall("{*}pivotCaches/*"):
        if (link := links.get(entry.get(R + "id", ""))) and link.target in parts:
            holder = markup.ensure(book.package.edit(book.part), "pivotCaches")
            markup.remove(entry if len(holder) > 1 else holder)
            book.package.release(book.part, [link.id])
