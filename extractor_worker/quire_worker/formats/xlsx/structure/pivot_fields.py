"""A pivot's fields are its source's columns. LibreOffice pairs them by position, so they follow."""

from collections.abc import Iterator

from quire_model.places import Area
from quire_worker.formats.xlsx.spelling import spell
from quire_worker.formats.xlsx.structure.pivots import filter_caches
from quire_worker.formats.xlsx.structure.shift import Shift
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.tables import spare_headers
from quire_worker.formats.xlsx.write.workbook import Workbook
from quire_worker.ooxml.package import Xml, local_name
from quire_worker.ooxml.xml import integer

# The attributes that hold a field's index.
_INDICES = {
    "field": ("x",),
    "dataField": ("fld", "baseField", "sourceField"),
    "fieldGroup": ("par", "base"),
    **dict.fromkeys(("pageField", "filter"), ("fld",)),
    **dict.fromkeys(("pivotArea", "reference", "calculatedItem"), ("field",)),
}
_ALL_BLANK = {"containsNonDate": 0, "containsString": 0, "containsBlank": 1}


def shift_fields(book: Workbook, part: str, source: Area, shift: Shift) -> None:
    """`source` is as it was before the shift. A field that is in use stays, as in Excel."""
    package = book.package
    pivots = [
        pivot
        for pivot in book.parts_of_type("pivotTable+xml")
        if package.related(pivot, "pivotCacheDefinition") == part
    ]
    roots = [package.edit(each) for each in (part, *pivots)]
    lists = [e for root in roots for e in root.iterchildren("{*}cacheFields", "{*}pivotFields")]
    fields = roots[0].findall("{*}cacheFields/*")
    if sum(field.get("databaseField") != "0" for field in fields) != len(source.columns):
        return
    band = shift.band
    right = band.right if shift.by > 0 else min(band.right, source.right)
    positions = range(max(band.left, source.left) - source.left, right - source.left + 1)
    indices = list(_indices(roots, len(fields)))
    if shift.by < 0 and _is_in_use(book, fields, positions, indices):
        book.warn("A deleted column is a field of a pivot table, which loses it when refreshed.")
        return
    for element, key, index in indices:
        if index >= positions.start:
            step = len(positions) if shift.by > 0 else -len(positions)
            element.set(key, str(max(index + step, 0)))
    if shift.by > 0:
        _add_fields(book, part, source, shift, lists)
    for holder in lists:
        if shift.by < 0:
            del holder[positions.start : positions.stop]
        holder.set("count", str(len(holder)))
    for sheet in book.sheets():
        for selection in sheet.root.findall(".//{*}pivotSelection"):
            markup.remove(selection)
            sheet.changed = True


def _indices(roots: list[Xml], field_count: int) -> Iterator[tuple[Xml, str, int]]:
    for root in roots:
        for element in root.iter(*(f"{{*}}{tag}" for tag in _INDICES)):
            for key in _INDICES[local_name(element)]:
                if 0 <= (index := integer(element.get(key), -1)) < field_count:
                    yield element, key, index


def _is_in_use(
    book: Workbook, fields: list[Xml], positions: range, indices: list[tuple[Xml, str, int]]
) -> bool:
    # Excel fills in a `baseField` also where the values are shown as they are.
    used = (n for e, key, n in indices if key != "baseField" or e.get("showDataAs"))
    filtered = {cache.get("sourceName") for cache in filter_caches(book)}
    formulas = " ".join(field.get("formula", "") for field in fields)
    names = (fields[position].get("name", "") for position in positions)
    return any(n in positions for n in used) or any(n in filtered or n in formulas for n in names)


def _add_fields(book: Workbook, part: str, source: Area, shift: Shift, lists: list[Xml]) -> None:
    package, sheet = book.package, book.sheet(shift.sheet)
    taken = {field.get("name", "").lower() for field in lists[0]}
    spare = spare_headers(taken)
    records = package.related(part, "pivotCacheRecords")
    for column in shift.band.columns:
        header = book.value(sheet, source.top, column)
        is_free = isinstance(header, str) and header.lower() not in taken
        name = str(header) if is_free else next(spare)
        taken.add(name.lower())
        new = [markup.add(lists[0], "cacheField", name=spell(name), numFmtId=0)]
        markup.add(new[0], "sharedItems", **_ALL_BLANK)
        new += [markup.add(holder, "pivotField", showAll=0) for holder in lists[1:]]
        rows = package.edit(records).findall("{*}r") if records and records in package else []
        new += [markup.add(row, "m") for row in rows]
        for holder, element in zip([*lists, *rows], new, strict=True):
            holder.insert(column - source.left, element)
