"""Real Word lists. Each series has its own definition, so it starts anew in every program."""

from functools import cached_property
from itertools import count

from quire_model.presets import LIST_INDENT
from quire_worker.compose.content import MAX_LIST_DEPTH, Item, Series, bullet
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.xml import highest_id, put, w
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import W


class ListWriter:
    def __init__(self, file: WordFile) -> None:
        self._file = file
        self._lists: dict[Series | bool | None, int] = {}

    def properties(self, item: Item, level: int) -> Xml:
        """Return the `numPr` of a list item. Bullets have no count, so they share definitions."""
        key = item.series if item.series.ordered and item.checked is None else item.checked
        if key not in self._lists:
            self._lists[key] = self._define(item, level)
        return w("numPr", w("ilvl", val=level), w("numId", val=self._lists[key]))

    @cached_property
    def _free_ids(self) -> "count[int]":
        root = self._file.part("numbering")
        return count(max(highest_id(root, W + "abstractNumId"), highest_id(root, W + "numId")) + 1)

    def _define(self, item: Item, used_level: int) -> int:
        root, identifier = self._file.part("numbering"), next(self._free_ids)
        levels = (_level(item, level, level == used_level) for level in range(MAX_LIST_DEPTH))
        kind = w("multiLevelType", val="multilevel")
        put(root, w("abstractNum", kind, *levels, abstractNumId=identifier), beside_equals=True)
        instance = w("num", w("abstractNumId", val=identifier), numId=identifier)
        put(root, instance, beside_equals=True)
        return identifier


def _level(item: Item, level: int, is_used: bool) -> Xml:
    is_counted = item.series.ordered and item.checked is None
    marker = f"%{level + 1}{item.series.delimiter}" if is_counted else bullet(item, level)
    # Room for a wider number, or the text after "2024." would jump to the next tab stop.
    extra = max(0, len(str(item.series.start)) - 2) * 120 if is_counted else 0
    indent = w("ind", left=(level + 2) * LIST_INDENT + extra, hanging=LIST_INDENT + extra)
    symbols = w("rFonts", ascii="Segoe UI Symbol", hAnsi="Segoe UI Symbol")
    return w(
        "lvl",
        w("start", val=item.series.start if is_used else 1),
        w("numFmt", val="decimal" if is_counted else "bullet"),
        w("lvlText", val=marker),
        w("lvlJc", val="left"),
        w("pPr", indent),
        None if item.checked is None else w("rPr", symbols),
        ilvl=level,
    )
