"""A chart holds a copy of its cells' values, which readers and previews show. It follows them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product

from lxml import etree

from quire_model.places import MAX_ROWS, Area
from quire_worker.formats.xlsx.formulas import Formula, Name, Reference, sheet_in
from quire_worker.formats.xlsx.spelling import spell
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.workbook import Workbook
from quire_worker.ooxml.package import Xml, local_name

_CACHES = (
    "numCache",
    "strCache",
    "dlblRangeCache",
    "dlblFieldTableCache",
    "multiLvlStrCache",
    "lvl",
)


def refresh_charts(book: Workbook) -> None:
    for part, formula in book.chart_formulas("chartex+xml"):
        if _caches(formula) and _is_outdated(book, formula.text or ""):
            _refill(book, part, formula)


@contextmanager
def resizing_charts(book: Workbook, resizes: Callable[[Sheet, Area], bool]) -> Iterator[None]:
    """Refill, once the cells have moved, the copies of ranges that gain or lose some."""
    resized = [
        (part, formula)
        for part, formula in book.chart_formulas("chartex+xml")
        if any(resizes(*each) for each in _ranges(book, formula.text or "")[0])
    ]
    yield
    for part, formula in resized:
        if part in book.package and _caches(formula):
            _refill(book, part, formula, is_resized=True)


def _caches(formula: Xml) -> list[Xml]:
    return [each for each in formula.itersiblings() if local_name(each) in _CACHES]


def _is_outdated(book: Workbook, formula: str) -> bool:
    ranges, is_plain = _ranges(book, formula)
    if not is_plain:
        if any(sheet.changed for sheet, _ in ranges):
            book.warn(f"The chart of {formula[:80]} keeps its old values until Excel opens it.")
        return False
    return any(_has_changed(sheet, area) for sheet, area in ranges) and any(
        sheet.cell(row, column) != sheet.as_read.cell(row, column)
        for sheet, row, column in _cells(ranges)
    )


def _refill(book: Workbook, part: str, formula: Xml, *, is_resized: bool = False) -> None:
    """Where the cells are gone, or a formula works them out, the copy is emptied."""
    ranges, is_plain = _ranges(book, formula.text or "")
    cells, caches = _cells(ranges) if is_plain else [], _caches(formula)
    levels = caches[0].findall("{*}lvl") or caches
    size = len(cells) // len(levels)
    is_down = cells and len(ranges[0][1].columns) == len(levels)
    for depth, level in enumerate(reversed(levels)):  # The innermost labels come first.
        own = cells[depth :: len(levels)] if is_down else cells[depth * size : (depth + 1) * size]
        _fill(book, level, own, is_resized)
    book.package.edit(part)


def _cells(ranges: list[tuple[Sheet, Area]]) -> list[tuple[Sheet, int, int]]:
    return [
        (sheet, row, column)
        for sheet, area in ranges
        for row, column in product(_rows(sheet, area), area.columns)
    ]


def _ranges(book: Workbook, formula: str) -> tuple[list[tuple[Sheet, Area]], bool]:
    """Return the ranges that a formula names, and whether it is nothing but a list of them."""
    names = {name: text for (_, name), text in book.definitions().items()}
    pieces = [
        inner
        for piece in Formula.parse(formula).pieces
        for inner in (
            Formula.parse(names.get(piece.name.lower(), "?")).pieces
            if isinstance(piece, Name)
            else [piece]
        )
    ]
    references = [piece for piece in pieces if isinstance(piece, Reference)]
    ranges = [
        (book.sheet(name), reference.area)
        for reference in references
        if (name := book.find(sheet_in(reference.prefix))) and name in book.sheet_parts
    ]
    others = [piece for piece in pieces if not (isinstance(piece, str) and not piece.strip("(), "))]
    return ranges, len(others) == len(ranges)


def _rows(sheet: Sheet, area: Area) -> range:
    """A whole column counts as far as the sheet is in use."""
    bottom = max(sheet.rows, default=1) if area.bottom == MAX_ROWS else area.bottom
    return range(area.top, bottom + 1)


def _has_changed(sheet: Sheet, area: Area) -> bool:
    old, new = sheet.as_read.rows, sheet.rows
    return sheet.changed and any(new.get(row) is not old.get(row) for row in area.rows)


def _fill(
    book: Workbook, cache: Xml, cells: list[tuple[Sheet, int, int]], is_resized: bool
) -> None:
    """Points whose cells are unchanged keep their text, which Excel has formatted."""
    parent = cache.getparent()
    assert parent is not None
    is_new_kind = "ptCount" in cache.attrib  # Waterfalls, treemaps and others of Excel 2016.
    counter = (parent if local_name(cache) == "lvl" else cache).find("{*}ptCount")
    stated = cache.get("ptCount") if counter is None else counter.get("val")
    is_resized |= stated != str(len(cells))
    old = {point.get("idx"): point for point in cache.findall("{*}pt")}
    takes_text = local_name(cache) != "numCache" and local_name(parent) != "numDim"
    tag = str(cache.tag if is_new_kind or counter is None else counter.tag).rpartition("}")[0] + "}"
    points = []
    for index, (sheet, row, column) in enumerate(cells):
        cell, point = sheet.cell(row, column), old.get(str(index))
        if point is None or is_resized or cell != sheet.as_read.cell(row, column):
            if (text := _spelled(book.value_in(cell or ""), takes_text)) is None:
                continue
            point = etree.Element(tag + "pt", idx=str(index))
            (point if is_new_kind else etree.SubElement(point, tag + "v")).text = text
        points.append(point)
    others = [child for child in cache if local_name(child) not in ("pt", "extLst")]
    cache[:] = [*others, *points, *cache.findall("{*}extLst")]
    if is_new_kind:
        cache.set("ptCount", str(len(cells)))
    elif counter is not None:
        counter.set("val", str(len(cells)))


def _spelled(value: markup.Value, takes_text: bool) -> str | None:
    if isinstance(value, float):
        return markup.spell_number(value)
    if isinstance(value, markup.ErrorValue):
        return value.code
    if value is None or not takes_text:
        return None
    return spell(value) if isinstance(value, str) else str(value).upper()
