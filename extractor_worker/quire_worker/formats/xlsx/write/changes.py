"""What follows from changed cells: their links, and the copies that a workbook keeps of them."""

import re
from collections.abc import Iterable
from itertools import chain, islice

from quire_model.places import Area, SheetPlace, parse_area
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.chart_caches import refresh_charts
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.strings import SHARED_CELL
from quire_worker.formats.xlsx.write.workbook import Workbook
from quire_worker.ooxml.addresses import followed, summarised
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.remains import drop_previews, name_copies
from quire_worker.ooxml.xml import R

MAX_TRACED = 5000  # Removed texts whose copies are looked for.
_LINKS = "{*}hyperlinks/{*}hyperlink"
_TEXT_CELL = re.compile(r' t="(?:s|str|inlineStr)"')


def follow_changes(book: Workbook, removed: Iterable[str] = ()) -> None:
    """`removed` are the cells that went with their rows, columns or sheet."""
    sheets = [sheet for sheet in book.sheets() if sheet.changed]
    refresh_charts(book)
    for note in summarised(note for sheet in sheets for note in _follow_links(book, sheet)):
        book.warn(note)
    cells = (pair for sheet in sheets for pair in sheet.changed_cells())
    replaced = chain(removed, (old for _, _, old, new in cells if _is_gone(old, new)))
    if (first := next(replaced, None)) is None:
        return
    drop_previews(book.package)
    texts = list(islice(filter(_TEXT_CELL.search, chain([first], replaced)), MAX_TRACED))
    if not texts:
        return
    used = _strings_in_use(book)
    _name_copies(book, texts, used)
    book.strings.blank_unused(used)


def _is_gone(old: str, new: str) -> bool:
    """Tell whether a cell has lost its content, and not just its style."""
    is_kept = old.partition(">")[2] == new.partition(">")[2]
    is_kept &= bool(_TEXT_CELL.search(old)) == bool(_TEXT_CELL.search(new))
    return not is_kept and bool(markup.CONTENT.search(old))


def _follow_links(book: Workbook, sheet: Sheet) -> list[str]:
    """Return what the reply should say of them."""
    notes = []
    package, holder = book.package, sheet.root.find("{*}hyperlinks")
    relationships = package.relationships(sheet.part)
    for link in sheet.root.findall(_LINKS):
        area = parse_area(link.get("ref", ""))
        if area is None or sheet.rows.get(area.top) is sheet.as_read.rows.get(area.top):
            continue
        old, new = (_text(book, state, area) for state in (sheet.as_read, sheet))
        if old == new:
            continue
        found = relationships.get(link.get(R + "id", ""))
        target = f"{found.target if found else ''}#{link.get('location', '')}".rstrip("#")
        changed, note = followed(target, old, new)
        link.attrib.pop("display", "")  # A copy of the cell's text.
        if changed is None:
            markup.remove(link)
        elif changed != target:
            link.attrib.pop("location", "")
            link.set(R + "id", package.relate(sheet.part, "hyperlink", changed, external=True))
        if note:
            notes.append(f"{SheetPlace(sheet.name, area)}: {note}")
    if holder is not None and not len(holder):
        markup.remove(holder)
    used = {link.get(R + "id") for link in sheet.root.iterfind(_LINKS)}
    unused = [r.id for r in relationships.values() if r.kind == "hyperlink" and r.id not in used]
    package.release(sheet.part, unused)
    return notes


def _text(book: Workbook, sheet: Sheet, area: Area) -> str:
    value = book.value(sheet, area.top, area.left)
    return "" if value is None else str(value).removesuffix(".0")


def _name_copies(book: Workbook, cells: list[str], used: set[int]) -> None:
    phrases = {str(book.value_in(cell) or ""): SHARED_CELL.search(cell) for cell in cells}

    def is_shown(phrase: str) -> bool:
        shared, spelled = phrases[phrase], f">{markup.escape(phrase)}<"
        if shared and int(shared[1]) in used:
            return True
        return any(spelled in row for sheet in book.sheets() for row in sheet.rows.values())

    trees: dict[str, Xml] = {sheet.part: sheet.root for sheet in book.sheets()}
    for warning in name_copies(book.package, phrases, is_shown, trees):
        book.warn(warning)


def _strings_in_use(book: Workbook) -> set[int]:
    found = book.package.relationships(book.part).values()
    macros = (r.target for r in found if r.kind.endswith(("Macrosheet", "dialogsheet")))
    sheets = [*book.sheets(), *(Sheet("", part, book.package.read(part)) for part in macros)]
    used: set[str] = set()
    for sheet in sheets:
        for row in sheet.rows.values():
            used.update(SHARED_CELL.findall(row))
    return set(map(int, used))
