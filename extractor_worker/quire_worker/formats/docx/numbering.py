"""The numbers that Word shows before list items and headings. The file stores only the rules."""

import re

import msgspec

from quire_model.elements import ListItem
from quire_model.numerals import IN_WORDS, spell_number
from quire_worker.formats.docx.styles import ParagraphLook, Styles
from quire_worker.formats.docx.xml import is_on, value_of
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import W, integer

LEVELS = 9
MAX_NUMBER = 1_000_000
MAX_PATTERN_CHARS = 100
_GONE = (W + "del", W + "moveFrom")


class _Level(msgspec.Struct, frozen=True):
    start: int = 1
    style: str = "bullet"
    pattern: str = ""
    legal: bool = False
    restart_after: int = LEVELS  # Only levels above this one, counted from 1, restart it.


class _List(msgspec.Struct):
    levels: dict[int, _Level]
    counters: dict[int, int]  # Shared by the lists of one definition, which count on together.
    restarts: set[int]  # Levels that start afresh when this list first uses them.


class Numbering:
    def __init__(self, root: Xml, styles: Styles) -> None:
        self._styles = styles
        self._definitions = {
            n.get(W + "abstractNumId"): n for n in root.iterfind(W + "abstractNum")
        }
        self._instances = {n.get(W + "numId"): n for n in root.iterfind(W + "num")}
        self._counters: dict[str | None, dict[int, int]] = {}
        self._lists: dict[str, _List] = {}

    def next_item(self, paragraph: Xml, look: ParagraphLook) -> ListItem | None:
        """Count a paragraph. Return None if it shows no number or bullet."""
        if look.list_id is None or look.list_id not in self._instances:
            return None
        if _is_gone(paragraph):
            return None
        if look.list_id not in self._lists:
            self._lists[look.list_id] = self._read_list(look.list_id)
        rules = self._lists[look.list_id]
        depth = min(max(look.list_level or 0, 0), LEVELS - 1)
        level = rules.levels.get(depth, _Level())
        number = _advance(rules, depth)
        if level.style == "bullet":
            return ListItem(ordered=False, level=depth, marker="•")

        def spelled(placeholder: re.Match[str]) -> str:
            index = int(placeholder[1]) - 1
            style = "decimal" if level.legal else rules.levels.get(index, _Level()).style
            if style in IN_WORDS and not self._styles.is_english:
                style = "decimal"
            return spell_number(rules.counters.get(index, 1), style)

        marker = re.sub(r"%([1-9])", spelled, level.pattern).strip()
        return ListItem(ordered=True, level=depth, number=number, marker=marker) if marker else None

    def _read_list(self, list_id: str) -> _List:
        instance = self._instances[list_id]
        key = value_of(instance, "abstractNumId")
        if link := value_of(self._definitions.get(key), "numStyleLink"):
            linked = self._instances.get(self._styles.paragraph_style(link).list_id)
            key = value_of(linked, "abstractNumId")
        definition = self._definitions.get(key)
        nodes = [] if definition is None else definition.findall(W + "lvl")
        nodes += instance.findall(f"{W}lvlOverride/{W}lvl")
        levels = {integer(node.get(W + "ilvl")): _read_level(node) for node in nodes}
        restarts = set()
        for override in instance.iterfind(W + "lvlOverride"):
            depth, start = integer(override.get(W + "ilvl")), value_of(override, "startOverride")
            if start is not None and depth in levels:
                levels[depth] = msgspec.structs.replace(levels[depth], start=integer(start))
                restarts.add(depth)
        return _List(levels, self._counters.setdefault(key, {}), restarts)


def _is_gone(paragraph: Xml) -> bool:
    """A hidden end after visible text is a style separator, which runs a heading into its text."""
    signs = {it.tag for it in paragraph.iterfind(f"{W}pPr/{W}rPr/*") if is_on(it)}
    if W + "vanish" in signs and W + "specVanish" not in signs:
        runs = (run for run in paragraph.iter(W + "r") if run.find(W + "t") is not None)
        if all(is_on(run.find(f"{W}rPr/{W}vanish")) for run in runs):
            return True
    ends_section = paragraph.find(f"{W}pPr/{W}sectPr") is not None  # Word draws only the break.
    return not signs.isdisjoint(_GONE) or (
        ends_section and not any(it.text for it in paragraph.iter(W + "t"))
    )


def _read_level(node: Xml) -> _Level:
    style = next(node.iter(W + "numFmt"), None)  # Newer formats sit inside mc:AlternateContent.
    return _Level(
        start=integer(value_of(node, "start")),
        style="decimal" if style is None else style.get(W + "val", "decimal"),
        pattern=(value_of(node, "lvlText") or "")[:MAX_PATTERN_CHARS],
        legal=is_on(node.find(W + "isLgl")),
        restart_after=integer(value_of(node, "lvlRestart"), LEVELS),
    )


def _advance(rules: _List, depth: int) -> int:
    counters = rules.counters
    if depth in rules.restarts:
        rules.restarts.discard(depth)
        counters.pop(depth, None)
    for index in range(LEVELS):
        level = rules.levels.get(index, _Level())
        if index < depth:
            counters.setdefault(index, level.start)
        elif index == depth:
            number = counters[index] + 1 if index in counters else level.start
            counters[index] = min(max(number, 0), MAX_NUMBER)
        elif depth < level.restart_after:
            counters.pop(index, None)
    return counters[depth]
