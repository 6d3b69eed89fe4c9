"""What a sheet's cells do not say of themselves: which are a pivot's, and which offer a list."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from quire_model.elements import Block
from quire_model.places import Area, SheetPlace, parse_area
from quire_worker.flow.spans import printable
from quire_worker.formats.xlsx.write.validation import MAX_NAMED_CHOICES, choices, rules_in
from quire_worker.formats.xlsx.write.workbook import Workbook, listed
from quire_worker.ooxml.package import Package, Xml
from quire_worker.ooxml.xml import load

MAX_LISTS = 100  # On one sheet. Each may have to be looked up.


def drop_down_lists(
    workbook: Callable[[], Workbook], name: str, sheet: Xml
) -> Iterator[tuple[Area, Block]]:
    areas: dict[str, list[Area]] = defaultdict(list)
    for rule in rules_in(sheet):
        if rule.kind == "list":
            areas[rule.operands[0]] += rule.areas
    if not areas:
        return
    book = workbook()
    for number, (source, own) in enumerate(areas.items()):
        entries = choices(book, name, source) if number < MAX_LISTS else None
        offer = listed(entries, MAX_NAMED_CHOICES) if entries else f"from ={source}"
        if entries and len(entries) > MAX_NAMED_CHOICES:
            offer += f", from ={source}"
        own.sort(key=lambda area: (area.top, area.left))
        text = f"Drop-down list in {listed(list(map(str, own)))}: {offer}"
        yield own[0], Block(text=printable(text))


def pivot_tables(package: Package, part: str) -> Iterator[tuple[Area, Block]]:
    for link in package.links(part, "pivotTable"):
        cache = load(package, package.related(link.target, "pivotCacheDefinition"))
        source = next(map(_source, cache.iter("{*}worksheetSource")), "data outside the sheets")
        for location in load(package, link.target).iterfind("{*}location"):
            if area := parse_area(location.get("ref", "")):
                text = (
                    f"Pivot table in {area}, which sums up {source} as of its last refresh. Its "
                    "figures are not further data."
                )
                yield area, Block(text=printable(text))


def _source(source: Xml) -> str:
    if sheet := source.get("sheet") if "ref" in source.attrib else None:
        return str(SheetPlace(sheet[:255], parse_area(source.get("ref", ""))))
    return source.get("name") or "another workbook"
