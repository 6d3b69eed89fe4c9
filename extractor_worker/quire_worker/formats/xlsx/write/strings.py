"""A workbook's shared strings. Each is parsed when it is asked for, since most never are."""

import re
from contextlib import suppress
from functools import cached_property

from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.sheet import plain
from quire_worker.ooxml.package import Package
from quire_worker.ooxml.xml import SPREADSHEET

SHARED_CELL = re.compile(r't="s"[^>]*>\s*<v(?: [^>]*)?>\s*(\d+)')
_ITEM = re.compile(r"(<si>.*?</si>|<si ?/>)", re.DOTALL)
_BLANK = "<si><t/></si>"


class SharedStrings:
    def __init__(self, package: Package, workbook_part: str) -> None:
        self._package = package
        self._part = package.related(workbook_part, "sharedStrings")

    def __getitem__(self, index: int) -> str:
        return markup.text_in(self._pieces[2 * index + 1])

    def blank_unused(self, used: set[int]) -> None:
        """Each string keeps its place, so that no cell needs a new number."""
        pieces = list(self._pieces)  # The reply may still ask what a cell held.
        unused = [n for n in range(len(pieces) // 2) if n not in used and self[n]]
        for index in unused:
            pieces[2 * index + 1] = _BLANK
        if self._part and unused:
            self._package.write(self._part, "".join(pieces).encode())

    @cached_property
    def _pieces(self) -> list[str]:
        """The items, at the odd places, and what stands around them."""
        if self._part is None:
            return []
        with suppress(UnicodeDecodeError):
            text = self._package.read(self._part).decode()
            pieces = _ITEM.split(text)
            if "<sst" in pieces[0] and "<!" not in text and text.count("<si") == len(pieces) // 2:
                return pieces
        root = self._package.xml(self._part)
        items = (
            f"<si>{''.join(map(plain, si.iterchildren('{*}*')))}</si>"
            for si in root.iterchildren("{*}si")
        )
        return _ITEM.split(f'<sst xmlns="{SPREADSHEET}">{"".join(items)}</sst>')
