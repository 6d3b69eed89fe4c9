"""The workbook's cell styles. New ones are derived from old ones, which never change."""

from copy import deepcopy
from typing import NamedTuple

from quire_model.errors import Code, QuireError
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.markup import add, ensure, remove
from quire_worker.ooxml.package import Package, Xml, is_true, local_name
from quire_worker.ooxml.xml import SPREADSHEET, S, integer
from quire_worker.sheets.looks import format_codes
from quire_worker.sheets.number_formats import BUILT_IN

MAX_STYLES = 64_000  # Excel refuses a file with more.
FIRST_CUSTOM_FORMAT = 164
# The built-in formats that look the same in every locale.
_PORTABLE = {BUILT_IN[number]: number for number in (0, 1, 2, 3, 4, 9, 10, 11, 49)}
_BARE_STYLES = """<styleSheet xmlns="{}"><fonts><font><sz val="11"/><name val="Calibri"/></font>
</fonts><fills><fill><patternFill patternType="none"/></fill><fill><patternFill
patternType="gray125"/></fill></fills><borders><border/></borders><cellXfs><xf/></cellXfs>
</styleSheet>"""


class Edges(NamedTuple):
    color: str
    bottom_style: str = "thin"
    bottom_color: str | None = None
    top_color: str | None = None


class Restyle(NamedTuple):
    """Changes to a style. What is None stays."""

    number_format: str | int | None = None  # A code, or the ID of a format that the file has.
    family: str | None = None
    size: float | None = None
    bold: bool | None = None
    color: str | None = None
    fill: str | None = None  # Empty for no fill.
    edges: Edges | None = None
    horizontal: str | None = None
    wrapped: bool | None = None
    literal: bool | None = None  # Excel's leading apostrophe: the text stays text when retyped.


class Font(NamedTuple):
    family: str
    size: float
    bold: bool


class Styles:
    def __init__(self, package: Package, main_part: str) -> None:
        self._package = package
        part = package.related(main_part, "styles")
        if part is None:
            part = package.unused_name("xl/styles{}.xml")
            bare = _BARE_STYLES.format(SPREADSHEET)
            package.write(part, bare.encode(), markup.CONTENT_TYPE.format("styles"))
            package.relate(main_part, "styles", part)
        self._part = part
        self._root = package.xml(part)
        self._lists: dict[str, list[Xml]] = {}
        self._indexes: dict[str, dict[object, int]] = {}
        self._derived: dict[tuple[int, Restyle], int] = {}
        self._formats = format_codes(self._root)

    def format_id(self, style: int) -> int:
        return integer(self._entry("cellXfs", style).get("numFmtId"))

    def number_format(self, style: int) -> str:
        return self._formats.get(self.format_id(style), "0.00")

    def font(self, style: int) -> Font:
        font = self._entry("fonts", integer(self._entry("cellXfs", style).get("fontId")))
        values = {local_name(child): child.get("val", "1") for child in font}
        size = float(values.get("sz", 11))
        return Font(values.get("name", "Calibri"), size, is_true(values.get("b")))

    def fill_id(self, style: int) -> int:
        return integer(self._entry("cellXfs", style).get("fillId"))

    def derive(self, base: int, change: Restyle) -> int:
        """Return a style like `base` with some changes, reusing one that exists."""
        key = (base, change)
        if key not in self._derived:
            xf = deepcopy(self._entry("cellXfs", base))
            before = _identity(xf)
            self._apply(xf, change)
            self._derived[key] = base if _identity(xf) == before else self._intern("cellXfs", xf)
        return self._derived[key]

    def conditional_fill(self, color: str) -> int:
        dxf = self._new("dxf")
        add(add(add(dxf, "fill"), "patternFill"), "bgColor", rgb=f"FF{color}")
        return self._intern("dxfs", dxf)

    def _apply(self, xf: Xml, change: Restyle) -> None:
        if change.number_format is not None:
            _point(xf, "numFmtId", self._id_for(change.number_format), "applyNumberFormat")
        if (change.family, change.size, change.bold, change.color) != (None,) * 4:
            font = deepcopy(self._entry("fonts", integer(xf.get("fontId"))))
            _reletter(font, change)
            _point(xf, "fontId", self._intern("fonts", font), "applyFont")
        if change.fill is not None:
            _point(xf, "fillId", self._fill(change.fill) if change.fill else 0, "applyFill")
        if change.edges is not None:
            _point(xf, "borderId", self._border(change.edges), "applyBorder")
        if change.wrapped is not None:
            alignment = ensure(xf, "alignment")
            alignment.set("horizontal", change.horizontal or "general")
            alignment.set("vertical", "center")
            alignment.set("wrapText", f"{change.wrapped:d}")
            xf.set("applyAlignment", "1")
        if change.literal:
            xf.set("quotePrefix", "1")
        elif change.literal is not None:
            xf.attrib.pop("quotePrefix", "")

    def _id_for(self, code: str | int) -> int:
        if isinstance(code, int):
            return code
        custom = {self._formats[n]: n for n in self._formats if n >= FIRST_CUSTOM_FORMAT}
        number = (custom | _PORTABLE).get(code)
        if number is None:
            number = max(FIRST_CUSTOM_FORMAT - 1, *self._formats) + 1
            self._formats[number] = code
            entry = self._new("numFmt")
            entry.attrib.update({"numFmtId": str(number), "formatCode": code})
            self._intern("numFmts", entry)
        return number

    def _fill(self, color: str) -> int:
        fill = self._new("fill")
        add(add(fill, "patternFill", patternType="solid"), "fgColor", rgb=f"FF{color}")
        return self._intern("fills", fill)

    def _border(self, edges: Edges) -> int:
        border = self._new("border")
        sides = ("start", "end") if self._package.is_strict else ("left", "right")
        for side in sides:
            add(add(border, side, style="thin"), "color", rgb=f"FF{edges.color}")
        add(add(border, "top", style="thin"), "color", rgb=f"FF{edges.top_color or edges.color}")
        bottom = add(border, "bottom", style=edges.bottom_style)
        add(bottom, "color", rgb=f"FF{edges.bottom_color or edges.color}")
        return self._intern("borders", border)

    def _new(self, tag: str) -> Xml:
        return self._root.makeelement(S + tag)

    def _list(self, kind: str) -> list[Xml]:
        if kind not in self._lists:
            self._lists[kind] = self._root.findall(f"{{*}}{kind}/*")
        return self._lists[kind]

    def _entry(self, kind: str, index: int) -> Xml:
        entries = self._list(kind)
        if not entries:
            self._intern(kind, self._new("xf" if kind == "cellXfs" else "font"))
        return entries[index if 0 <= index < len(entries) else 0]

    def _intern(self, kind: str, element: Xml) -> int:
        entries = self._list(kind)
        if kind not in self._indexes:
            self._indexes[kind] = {_identity(e): n for n, e in reversed(list(enumerate(entries)))}
        index = self._indexes[kind].setdefault(_identity(element), len(entries))
        if index == len(entries):
            if index >= MAX_STYLES:
                raise QuireError(
                    Code.TOO_MANY_STYLES,
                    f"The workbook would have over {MAX_STYLES:,} cell styles, which Excel cannot "
                    "open. Use fewer colours and formats.",
                )
            holder = ensure(self._package.edit(self._part), kind)
            holder.append(element)
            entries.append(element)
            holder.set("count", str(len(entries)))
        return index


def _point(xf: Xml, attribute: str, index: int, flag: str) -> None:
    if integer(xf.get(attribute)) != index:
        xf.attrib.update({attribute: str(index), flag: "1"})


def _reletter(font: Xml, change: Restyle) -> None:
    if change.family is not None:
        for tied_to_the_old_name in ("family", "scheme", "charset"):
            remove(font.find(f"{{*}}{tied_to_the_old_name}"))
        ensure(font, "name").set("val", change.family)
    if change.size is not None:
        ensure(font, "sz").set("val", f"{change.size:g}")
    if change.bold is not None:
        remove(font.find("{*}b"))
        if change.bold:
            add(font, "b")
    if change.color is not None:
        remove(font.find("{*}color"))
        add(font, "color", rgb=f"FF{change.color}")
    markup.sort_children(font)  # Some writers leave them in an order that Excel only tolerates.


def _identity(element: Xml) -> object:
    return element.tag, frozenset(element.items()), tuple(map(_identity, element))
