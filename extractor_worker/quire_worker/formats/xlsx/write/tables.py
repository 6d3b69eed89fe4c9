"""Excel's native tables: their extent, their columns, and references such as `Sales[Price]`."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import count

from quire_model.errors import Code, QuireError
from quire_model.places import Area, parse_area
from quire_worker.formats.xlsx.spelling import spell, unspell
from quire_worker.formats.xlsx.write import markup
from quire_worker.ooxml.package import Package, Xml, damaged
from quire_worker.ooxml.xml import integer

MAX_HEADER_CHARS = 255
_ITEM = re.compile(r"\[((?:'.|[^\[\]'])*)\]")


class Table:
    def __init__(self, package: Package, part: str, sheet: str, relationship: str) -> None:
        self._package = package
        self.part = part
        self.sheet = sheet
        self.relationship = relationship
        self.root = package.xml(part)
        self.name = self.root.get("displayName") or self.root.get("name", "")
        self.has_header = self.root.get("headerRowCount") != "0"

    @property
    def has_totals(self) -> bool:
        return self.root.get("totalsRowCount", "0") != "0"

    @property
    def area(self) -> Area:
        area = parse_area(self.root.get("ref", ""))
        if area is None:
            raise damaged(f"the table in {self.part} has no range")
        return area

    @property
    def body(self) -> Area:
        area = self.area
        return Area(
            area.top + self.has_header, area.left, area.bottom - self.has_totals, area.right
        )

    @property
    def columns(self) -> list[Xml]:
        return self.root.findall("{*}tableColumns/{*}tableColumn")

    @property
    def headers(self) -> list[str]:
        return [unspell(column.get("name", "")) for column in self.columns]

    @property
    def is_linked(self) -> bool:
        """Whether a query, list or XML map fills the table, and so fixes its columns."""
        return self.root.get("tableType", "worksheet") != "worksheet"

    def edit(self) -> Xml:
        return self._package.edit(self.part)

    def set_totals(self, shown: bool) -> None:
        root = self.edit()
        root.attrib.pop("totalsRowShown", "")
        root.set("totalsRowCount", f"{shown:d}")

    def resize(self, area: Area) -> None:
        root = self.edit()
        root.set("ref", str(area))
        for entry in root.iterchildren("{*}autoFilter"):
            entry.set("ref", str(Area(area.top, area.left, self.body.bottom, area.right)))

    def set_headers(self, headers: Sequence[str]) -> None:
        """Give the table these columns. One that it has already keeps its settings."""
        old = dict(zip(map(str.lower, self.headers), self.columns, strict=True))
        spare_id = max((integer(column.get("id")) for column in old.values()), default=0) + 1
        holder = markup.ensure(self.edit(), "tableColumns")
        holder.clear()
        holder.set("count", str(len(headers)))
        for offset, header in enumerate(headers):
            column = old.get(header.lower())
            if column is None:
                column = markup.add(holder, "tableColumn", id=spare_id + offset)
            holder.append(column)
            column.set("name", spell_header(header))

    def select(self, selector: str, row: int) -> Area | None:
        """Return the cells that a reference in `row` means, or None if a column is unknown."""
        keywords, names = read_selector(selector)
        headers = [header.lower() for header in self.headers]
        if any(name.lower() not in headers for name in names):
            return None
        area, body = self.area, self.body
        columns = [area.left + headers.index(name.lower()) for name in names]
        spans = {
            "#all": (area.top, area.bottom),
            "#headers": (area.top, area.top),
            "#totals": (area.bottom, area.bottom),
            "#this row": (row, row),
        }
        rows = [n for word in keywords or [""] for n in spans.get(word, (body.top, body.bottom))]
        left, right = min(columns, default=area.left), max(columns, default=area.right)
        return Area(min(rows), left, max(rows), right)


def read_selector(selector: str) -> tuple[list[str], list[str]]:
    """Return the keywords, in lower case, and the column names of `[#Totals],[Q1]:[Q4]`."""
    keywords = ["#this row"] if selector.startswith("@") else []
    rest = selector.removeprefix("@")
    items = _ITEM.findall(rest) if rest.lstrip().startswith("[") else [rest] if rest else []
    keywords += [item.lower() for item in items if item.startswith("#")]
    return keywords, [re.sub("'(.)", r"\1", item) for item in items if not item.startswith("#")]


def write_selector(keywords: Sequence[str], names: Sequence[str]) -> str:
    columns = ":".join("[" + re.sub(r"[\[\]#'@]", r"'\g<0>", name) + "]" for name in names)
    items = [f"[{word.title()}]" for word in keywords] + ([columns] if names else [])
    return items[0][1:-1] if len(keywords) + len(names) == 1 else ",".join(items)


def spare_headers(taken: Container[str]) -> Iterator[str]:
    """Yield Excel's names for new columns. `taken` are in lower case."""
    return (name for n in count(1) if (name := f"Column{n}").lower() not in taken)


def spell_header(header: str) -> str:
    return spell(header).replace("\n", "_x000a_").replace("\t", "_x0009_")


def checked_headers(values: Sequence[object], sheet: str) -> list[str]:
    """Refuse a header row that Excel would report as a damaged table."""
    headers = [v for v in values if isinstance(v, str) and 0 < len(v) <= MAX_HEADER_CHARS]
    if not values or len({header.lower() for header in headers}) < len(values):
        raise QuireError(
            Code.INVALID_TABLE_HEADER,
            f"A table on sheet {sheet!r} needs a different header in each column, each plain text "
            f"of up to {MAX_HEADER_CHARS} characters. Fill in the empty ones, rename repeated ones "
            'and write numbers as text ("2025").',
        )
    return headers
