"""A workbook's package as sheets, tables and names. Each is read when it is first needed."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from quire_model.errors import Code, QuireError
from quire_model.jobs import Announce
from quire_model.places import Area
from quire_worker.formats.xlsx.book import Book
from quire_worker.formats.xlsx.spelling import spell
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.markup import CONTENT_TYPE, Value, add, ensure
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.strings import SharedStrings
from quire_worker.formats.xlsx.write.styles import Styles
from quire_worker.formats.xlsx.write.tables import Table
from quire_worker.ooxml.package import Package, Xml, damaged, local_name
from quire_worker.ooxml.xml import SPREADSHEET, R, integer

CHART_TYPE = "drawingml.chart+xml"
MAX_SHEET_NAME = 31
MAX_WARNINGS = 40
_FORBIDDEN_IN_NAME = re.compile(
    r"[\[\]:*?/\\\x00-\x1f\ud800-\udfff\ufffe\uffff]|^'|'$|_x[\dA-F]{4}_"
)


class Workbook(Book):
    def __init__(self, package: Package, announce: Announce = lambda engine: None) -> None:
        part = package.main_part
        if not part.endswith(".xml") or local_name(package.xml(part)) != "workbook":
            raise QuireError(
                Code.NOT_A_WORKBOOK,
                "The file is another kind of Office file, such as a Word document or a binary "
                "workbook (.xlsb). Correct its extension, or save it as .xlsx.",
            )
        super().__init__(package)
        self.announce = announce
        self._as_opened: dict[str, Sheet] = {}  # By part.
        self.strings = SharedStrings(package, self.part)
        self.warnings: list[str] = []
        self.broken: list[tuple[str, Area] | str] = []  # Cells and settings that now hold #REF!.
        self.utc_offset: str | None = None  # Of the times that this job has written.
        self._sheets: dict[str, Sheet] = {}
        self.names = [tab.name for tab in self.tabs]  # Chart sheets are tabs with no cells.
        self.sheet_parts = {
            name: link.target for name, _, link in self.tabs if link and link.kind == "worksheet"
        }
        if not self.names:
            raise damaged("it has no sheets")
        self._by_key = {name.lower(): name for name in self.names}

    def refuse_lost_sheets(self) -> None:
        """A new part would take the ID that such a sheet still names."""
        entries = self.root.iterfind("{*}sheets/{*}sheet")
        for tab, entry in zip(self.tabs, entries, strict=True):
            if tab.link is None and entry.get(R + "id"):
                raise damaged(f"sheet {tab.name[:80]!r} leads to no part")

    def find(self, name: str) -> str | None:
        """Return a tab's name as the file spells it. Excel ignores case."""
        return self._by_key.get(name.lower())

    def sheet(self, asked: str) -> Sheet:
        loosely = (name for name in self.names if name.strip().lower() == asked.strip().lower())
        name = self.find(asked) or next(loosely, None)
        if name is None or name not in self.sheet_parts:
            cause = "holds a chart or macros, not cells" if name else "does not exist"
            raise QuireError(
                Code.SHEET_NOT_FOUND,
                f"Sheet {asked[:80]!r} {cause}. "
                f"Choose one of: {listed(list(self.sheet_parts), 40)}.",
            )
        if name not in self._sheets:
            part = self.sheet_parts[name]
            sheet = self._sheets[name] = Sheet(name, part, self.package.read_xml(part))
            self._as_opened.setdefault(part, sheet.with_rows(dict(sheet.rows)))
        return self._sheets[name]

    def sheets(self) -> Iterator[Sheet]:
        return map(self.sheet, list(self.sheet_parts))

    def as_opened(self) -> "Workbook":
        """Return the workbook as it was before any change, without reading its sheets again."""
        old = Workbook(self.package.as_opened(), self.announce)
        for name, part in old.sheet_parts.items():
            if (sheet := self._as_opened.get(part)) and sheet.name == name:
                old._sheets[name] = sheet
        return old

    def add_sheet(self, name: str) -> Sheet:
        check_sheet_name(name, self.names)
        blank = f'<worksheet xmlns="{SPREADSHEET}"><sheetData/></worksheet>'
        part = self.new_part(
            "worksheets/sheet{}.xml", blank.encode(), CONTENT_TYPE.format("worksheet")
        )
        holder = ensure(self.package.edit(self.part), "sheets")
        number = max(integer(entry.get("sheetId")) for entry in holder.iterchildren("{*}sheet")) + 1
        entry = add(holder, "sheet", name=spell(name), sheetId=number)
        self.link(entry, self.part, "worksheet", part)
        self.names.append(name)
        self.sheet_parts[name] = part
        self._by_key[name.lower()] = name
        return self.sheet(name)

    def retitle(self, old: str, new: str | None) -> None:
        """Follow a tab's new name or, with None, its removal. The XML is the caller's."""
        titles = [new if name == old else name for name in self.names]
        self.tabs = [t._replace(name=n) for t, n in zip(self.tabs, titles, strict=False) if n]
        self.names = [name for name in titles if name]
        self._by_key = {name.lower(): name for name in self.names}
        part, sheet = self.sheet_parts.pop(old, None), self._sheets.pop(old, None)
        if new and part:
            self.sheet_parts[new] = part
        if new and sheet:
            sheet.name, self._sheets[new] = new, sheet
        self.__dict__.pop("tables", None)

    def edit_old_shapes(
        self, sheet: Sheet, pattern: re.Pattern[str], change: Callable[[re.Match[str]], str]
    ) -> None:
        """Change the VML of notes and controls as text: Excel's is not always well-formed XML."""
        for link in self.package.links(sheet.part, "vmlDrawing"):
            if link.target in self.package:
                old = self.package.read(link.target).decode(errors="surrogateescape")
                if (new := pattern.sub(change, old)) != old:
                    self.package.write(link.target, new.encode(errors="surrogateescape"))

    def link(self, element: Xml, source: str, kind: str, target: str) -> str:
        """Point an element of the part `source` at another part."""
        identifier = self.package.relate(source, kind, target)
        element.set(R + "id", identifier)
        return identifier

    def new_part(self, pattern: str, data: bytes, content_type: str) -> str:
        part = self.package.unused_name(self.part[: self.part.rfind("/") + 1] + pattern)
        self.package.write(part, data, content_type)
        return part

    def parts_of_type(self, ending: str) -> list[str]:
        """Return the parts whose content type ends so, such as `drawingml.chart+xml`."""
        overrides = self.package.xml("[Content_Types].xml").iterfind("{*}Override")
        names = (
            e.get("PartName", "") for e in overrides if e.get("ContentType", "").endswith(ending)
        )
        return [name.lstrip("/") for name in names if name in self.package]

    def chart_formulas(self, *more_types: str) -> Iterator[tuple[str, Xml]]:
        """Yield each element in which a chart names its cells, with the chart's part."""
        for ending in (CHART_TYPE, *more_types):
            for part in self.parts_of_type(ending):
                yield from ((part, f) for f in self.package.xml(part).findall(".//{*}f"))

    @cached_property
    def styles(self) -> Styles:
        return Styles(self.package, self.part)

    @cached_property
    def tables(self) -> list[Table]:
        return [
            Table(self.package, found.target, name, found.id)
            for name, part in self.sheet_parts.items()
            for found in self.package.links(part, "table")
            if found.target in self.package
        ]

    def tables_on(self, sheet: Sheet) -> list[Table]:
        return [table for table in self.tables if table.sheet == sheet.name]

    def table_for(self, name: str, sheet: str, row: int, column: int) -> Table | None:
        """Return the table of that name or, with no name, the one that holds the cell."""
        if name:
            return next((t for t in self.tables if t.name.lower() == name.lower()), None)
        cell = Area.cell(row, column)
        return next((t for t in self.tables if t.sheet == sheet and t.area.overlaps(cell)), None)

    def taken_names(self) -> set[str]:
        """Return the defined names and those of tables, in lower case."""
        return {name for _, name in self.definitions()} | {t.name.lower() for t in self.tables}

    def value(self, sheet: Sheet, row: int, column: int) -> Value:
        return self.value_in(sheet.cell(row, column) or "")

    def value_in(self, cell: str) -> Value:
        return markup.value_of(cell, self.strings.__getitem__)

    def warn(self, warning: str) -> None:
        if warning not in self.warnings and len(self.warnings) < MAX_WARNINGS:
            self.warnings.append(warning[:2000])

    def recalculate_on_opening(self) -> None:
        if not self.calculates_on_opening:
            ensure(self.package.edit(self.part), "calcPr").set("fullCalcOnLoad", "1")

    def drop_calculation_chain(self) -> None:
        """Excel rebuilds a missing chain, but calls a file damaged if it lists a lost formula."""
        chains = self.package.links(self.part, "calcChain")
        self.package.release(self.part, [link.id for link in chains])

    def flush(self) -> None:
        for sheet in self._sheets.values():
            if sheet.changed:
                self.package.write(sheet.part, sheet.to_bytes())

    def to_bytes(self) -> bytes:
        self.flush()
        return self.package.to_bytes()


def check_sheet_name(name: str, taken: Sequence[str]) -> None:
    if not name.strip():
        cause = "is empty"
    elif len(name.encode("utf-16-le", "surrogatepass")) > 2 * MAX_SHEET_NAME:
        cause = f"is longer than Excel's limit of {MAX_SHEET_NAME} characters"
    elif _FORBIDDEN_IN_NAME.search(name):
        cause = "holds one of [ ] : * ? / \\ or a control character, or has ' at an end"
    elif name.lower() == "history":
        cause = "is reserved by Excel"
    elif name.lower() in map(str.lower, taken):
        cause = "already exists in the workbook"
    else:
        return
    raise QuireError(
        Code.INVALID_SHEET_NAME, f"The sheet name {name[:80]!r} {cause}. Choose another."
    )


def listed(items: Sequence[str], shown: int = 8) -> str:
    more = f" and {len(items) - shown:,} more" if len(items) > shown else ""
    return ", ".join(items[:shown]) + more
