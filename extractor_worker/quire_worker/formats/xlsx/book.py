"""What a workbook's main part says: its tabs, its defined names and its calendar."""

from typing import NamedTuple

from quire_worker.formats.xlsx.spelling import unspell
from quire_worker.ooxml.package import Package, Relationship, Xml, is_true
from quire_worker.ooxml.xml import R


class Tab(NamedTuple):
    name: str
    hidden: bool
    link: Relationship | None  # Its kind tells a worksheet from a chart or macros.


class Book:
    def __init__(self, package: Package) -> None:
        self.package = package
        self.part = package.main_part
        self.root = package.xml(self.part)
        self.date1904 = any(is_true(e.get("date1904")) for e in self.root.iter("{*}workbookPr"))
        links = package.relationships(self.part)
        self.tabs = [
            Tab(
                unspell(entry.get("name") or f"Sheet{number}"),
                entry.get("state", "visible") != "visible",
                links.get(entry.get(R + "id", "")),
            )
            for number, entry in enumerate(self.root.iterfind("{*}sheets/{*}sheet"), 1)
        ]

    def calculation_setting(self, name: str) -> str | None:
        return next((entry.get(name) for entry in self.root.iterfind("{*}calcPr")), None)

    @property
    def calculates_on_opening(self) -> bool:
        return is_true(self.calculation_setting("fullCalcOnLoad"))

    def defined_names(self) -> list[Xml]:
        return self.root.findall("{*}definedNames/{*}definedName")

    def definitions(self) -> dict[tuple[str | None, str], str]:
        """Return them by the index of their tab, if any, and their name in lower case."""
        return {
            (entry.get("localSheetId"), entry.get("name", "").lower()): entry.text or ""
            for entry in self.defined_names()
        }
