"""An XLSX workbook: its sheets in order, each with what is anchored to its cells."""

from collections.abc import Iterator
from functools import cache, partial

from quire_model.elements import Annotation, Block, Element, Link
from quire_model.marks import spelled
from quire_model.parts import Entry
from quire_model.places import MAX_COLUMNS, MAX_ROWS, Area, parse_area
from quire_worker.flow.findings import Findings
from quire_worker.flow.spans import printable
from quire_worker.formats.xlsx.book import Book
from quire_worker.formats.xlsx.formulas import split_range
from quire_worker.formats.xlsx.read.cells import CellReader, rich_text, unescaped
from quire_worker.formats.xlsx.read.remarks import drop_down_lists, pivot_tables
from quire_worker.formats.xlsx.read.setup import Setup
from quire_worker.formats.xlsx.write.workbook import Workbook
from quire_worker.ooxml.drawings import Drawings, alt_text_of, paragraphs
from quire_worker.ooxml.package import Package, Relationship, Xml, damaged, is_true, local_name
from quire_worker.ooxml.xml import MC, R, S, integer, load
from quire_worker.sheets.colours import ColouredCells
from quire_worker.sheets.grid import Filters, SheetSource, sheet_entries
from quire_worker.sheets.print_headers import print_header

Anchored = Iterator[tuple[Area, Element]]

MAX_NAME_CHARS = 255
_FIRST_CELL = Area.cell(1, 1)


def read_xlsx(package: Package, findings: Findings) -> Iterator[Entry]:
    book = Book(package)
    cells = CellReader(package, book.date1904, findings)
    people = load(package, package.related(package.main_part, "person"))
    names = {person.get("id"): person.get("displayName") for person in people}
    definitions = book.definitions()
    workbook = cache(partial(Workbook, package))  # Lists on many sheets often share their source.
    colours: list[str] = []
    parts_read: set[str] = set()
    for index, (name, hidden, link) in enumerate(book.tabs):
        source = SheetSource(printable(name)[:MAX_NAME_CHARS], hidden)
        if link is None or link.target not in package:
            findings.warn(
                "missing_sheet", f'The content of sheet "{source.name}" is not in the file.'
            )
        elif link.target in parts_read:
            raise damaged("two sheets share one part")
        else:
            parts_read.add(link.target)
            setup = Setup(package, link.target)
            database = definitions.get((str(index), "_xlnm._filterdatabase"), "")
            filters = Filters(setup.filtered_areas(split_range(database)[1]))
            source.rows = cells.rows(link.target, filters, setup.painted_areas())
            _add_setup(source, setup.sheet, package.relationships(link.target))
            source.anchored += pivot_tables(package, link.target)
            source.anchored += drop_down_lists(workbook, name, setup.sheet)
            source.anchored += _comments(package, link.target, names)
            source.anchored += _drawings(package, link.target)
        cells.coloured = ColouredCells()
        yield from sheet_entries(source, findings.sheets)
        if not hidden and (described := cells.coloured.described()):
            colours.append(f"{source.name}: {described}")
    if colours:
        findings.warn("coloured_cells", f"Some cells stand out by their fill. {' '.join(colours)}")


def _add_setup(source: SheetSource, sheet: Xml, links: dict[str, Relationship]) -> None:
    for node in sheet.iter(S + "mergeCell", S + "hyperlink"):
        if (area := parse_area(node.get("ref", ""))) is None:
            continue
        if node.tag == S + "mergeCell":
            source.merges[area.top, area.left] = area
        elif link := links.get(node.get(R + "id", "")):
            source.anchored.append((area, Link(text=node.get("display", ""), url=link.target)))
    for settings in sheet.iterfind(S + "headerFooter"):
        printed = {
            "odd": True,
            "even": is_true(settings.get("differentOddEven")),
            "first": is_true(settings.get("differentFirst")),
        }
        for pages in filter(printed.get, printed):
            header, footer = (settings.findtext(S + pages + it) for it in ("Header", "Footer"))
            source.margins += print_header(unescaped(header or ""), "header", source.name)
            source.margins += print_header(unescaped(footer or ""), "footer", source.name)


def _comments(package: Package, sheet: str, names: dict[str | None, str | None]) -> Anchored:
    threaded = set()
    for node in load(package, package.related(sheet, "threadedComment")).iterfind(
        "{*}threadedComment"
    ):
        threaded.add(node.get("ref"))
        comment = Annotation(
            subtype="Comment",
            text=(node.findtext("{*}text") or "").strip(),
            author=names.get(node.get("personId")),
            source_id=node.get("id"),
            reply_to_source_id=node.get("parentId"),
            resolved=is_true(node.get("done")),
        )
        yield parse_area(node.get("ref", "")) or _FIRST_CELL, comment
    notes = load(package, package.related(sheet, "comments"))
    authors = dict(enumerate(node.text for node in notes.iter(S + "author")))
    for node in notes.iter(S + "comment"):
        # Excel repeats each thread as a note, for its older versions.
        if node.get("ref") not in threaded:
            text = " ".join(spelled(*rich_text(it)) for it in node.iterfind(S + "text"))
            author = authors.get(integer(node.get("authorId")))
            note = Annotation(subtype="Comment", text=text, author=author)
            yield parse_area(node.get("ref", "")) or _FIRST_CELL, note


def _drawings(package: Package, sheet: str) -> Anchored:
    part = package.related(sheet, "drawing")
    if part is None:
        return
    drawings = Drawings(package, part)
    for anchor in load(package, part):
        row = min(abs(integer(anchor.findtext(".//{*}from/{*}row"))) + 1, MAX_ROWS)
        column = min(abs(integer(anchor.findtext(".//{*}from/{*}col"))) + 1, MAX_COLUMNS)
        for element in _shapes(anchor, drawings):
            yield Area.cell(row, column), element


def _shapes(parent: Xml, drawings: Drawings) -> Iterator[Element]:
    for node in parent:
        name = local_name(node)
        if name in ("pic", "graphicFrame"):
            alt_text = next(map(alt_text_of, node.iter("{*}cNvPr")), None)
            yield from filter(None, (drawings.figure(item, alt_text) for item in node.iter()))
        elif name == "txBody":
            yield from (Block(text=text) for text in paragraphs(node))
        elif node.tag != MC + "Fallback":
            yield from _shapes(node, drawings)
