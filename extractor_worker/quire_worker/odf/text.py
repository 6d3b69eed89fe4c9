"""OpenDocument's paragraphs, lists, tables and frames as blocks."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count

from msgspec.structs import replace

from quire_model.elements import Annotation, Block, Element, Figure, HiddenReason
from quire_model.numerals import STYLE_BY_SAMPLE, spell_number
from quire_worker.archive import target_of
from quire_worker.flow.flatten import flatten
from quire_worker.flow.spans import Style
from quire_worker.flow.story import (
    MAX_COLUMNS,
    PLAIN,
    Story,
    StoryCell,
    concealed,
    heading,
    list_item,
)
from quire_worker.flow.symbols import from_symbols
from quire_worker.odf.package import DRAW, OFFICE, TABLE, TEXT, OpenDocument, attributes
from quire_worker.ooxml.package import Xml, local_name
from quire_worker.ooxml.xml import integer

MAX_SPACES = 40
MAX_LEVELS = 10
_SPACES = re.compile("[ \t\r\n]+")
_CHARACTERS = {"tab": "\t", "line-break": "\n"}
_UNSHOWN = frozenset(
    "tracked-changes forms number ruby-text title desc script event-listeners".split()
)
_ROW_GROUPS = ("table-header-rows", "table-rows", "table-row-group")
Names = tuple[str | None, ...]


class TextReader:
    def __init__(self, document: OpenDocument) -> None:
        self._document = document
        regions = document.body.iterfind(f"{TEXT}tracked-changes/*")
        self._changes = {attributes(it).get("id"): it[0] for it in regions if len(it)}
        self._insertions: dict[str | None, str | None] = {}  # The open ones, with their authors.
        self._counters: defaultdict[object, list[int | None]] = defaultdict(list)
        self._notes = count(1)

    def story(self, nodes: Iterable[Xml], names: Names = ()) -> Story:
        story = Story()
        for node in nodes:
            self._block(node, story, names, PLAIN)
        return story

    def comment(self, node: Xml) -> list[Element]:
        shell = Annotation(subtype="Comment", author=node.findtext("{*}creator"))
        shell.resolved = attributes(node).get("resolved") == "true"
        return self.story(node.iterchildren(TEXT + "p", TEXT + "list")).as_one(shell)

    def drawing(self, node: Xml) -> list[Element]:
        """Return what a frame or shape shows. A frame's later contents stand in for its first."""
        for item in node if node.tag == DRAW + "frame" else ():
            part = target_of(attributes(item).get("href", ""))
            alt_text = node.findtext("{*}desc") or node.findtext("{*}title") or None
            archive = self._document.archive
            if item.tag == DRAW + "object":
                return [self._chart(archive.xml(f"{part}/content.xml"), alt_text)]
            if item.tag == DRAW + "image":
                figure = Figure(alt_text=alt_text)
                if part in archive.sizes:
                    load = partial(archive.read, part)
                    figure = self._document.findings.figure(
                        part, archive.sizes[part], load, alt_text
                    )
                return [figure, *self.story(item).elements]
            if item.tag in (DRAW + "text-box", TABLE + "table"):
                return self.story([item]).elements
        return self.story(node).elements

    def _chart(self, content: Xml, alt_text: str | None) -> Figure:
        def words(node: Xml) -> str:
            return " ".join("".join(map(str, it.itertext())) for it in node.iter(TEXT + "p"))

        titles = [words(it) for it in content.iter("{*}title")]
        rows = [[words(it) for it in row] for row in content.iter(TABLE + "table-row")]
        series = [
            f"{name}: {', '.join(f'{row[0]} = {row[at]}' for row in rows[1:] if at < len(row))};"
            for at, name in enumerate(rows[0] if rows else ())
            if at
        ]
        formula = content.findtext(".//{*}annotation") or ""
        labels = tuple(filter(None, (*titles, *series, formula)))
        return Figure(kind="drawing", alt_text=alt_text, labels=labels)

    def _block(self, node: Xml, story: Story, names: Names, shell: Block) -> None:
        name = local_name(node)
        if name in ("p", "h"):
            self._paragraph(node, story, names, shell)
        elif name == "list":
            self._list(node, story, names, 0, None)
        elif name == "table":
            headers = len(node.findall(f"{TABLE}table-header-rows/*"))
            story.table([self._cells(row) for row in rows_of(node)], max(headers, 1))
        elif name == "frame":
            story.blocks += filter(None, [self.drawing(node)])
        elif name.startswith("change"):
            self._change(node, story)
        elif name == "section" and node.get(TEXT + "display") == "none":
            story.blocks += (concealed(it, "marked_hidden") for it in self.story(node).blocks)
        elif name not in _UNSHOWN and not name.endswith(("-source", "-decls")):
            for child in node:
                self._block(child, story, names, shell)

    def _paragraph(self, node: Xml, story: Story, names: Names, shell: Block) -> None:
        style = node.get(TEXT + "style-name")
        self._inline(node, story, (*names, style), [])
        settings = self._document.settings(style)
        if node.tag == TEXT + "h":
            level = min(max(integer(node.get(TEXT + "outline-level"), 1), 1), MAX_LEVELS)
            marker = shell.list_item.marker if shell.list_item and shell.list_item.ordered else ""
            is_outlined = settings.get("list-style-name", "Outline") == "Outline"
            if shell is PLAIN and is_outlined and node.get(TEXT + "is-list-header") != "true":
                marker = self._marker(self._document.outline, "outline", level - 1, node)[0]
            shell = replace(heading(level), text=f"{marker} " if marker.strip("•") else "")
        elif "is Title" in settings:
            shell = replace(heading(1), is_title=True)
        story.end(shell)

    def _list(self, node: Xml, story: Story, names: Names, depth: int, outer: Xml | None) -> None:
        own = attributes(node)
        rules = self._document.lists.get(own.get("style-name"), outer)
        key = None if rules is None else attributes(rules).get("name")
        goes_on = own.get("continue-numbering") == "true" or "continue-list" in own
        if not (depth or goes_on):
            self._counters.pop(key, None)
        for item in node:
            shell = PLAIN
            if item.tag == TEXT + "list-item" and len(item) and item[0].tag != TEXT + "list":
                marker, number = self._marker(rules, key, depth, item)
                shell = list_item(marker, depth, number) if marker else PLAIN
            for child in item:
                if child.tag == TEXT + "list":
                    self._list(child, story, names, min(depth + 1, MAX_LEVELS - 1), rules)
                else:
                    self._block(child, story, names, shell)
                if shell.list_item and child.tag in (TEXT + "p", TEXT + "h"):
                    shell = replace(shell, list_item=replace(shell.list_item, continuation=True))

    def _marker(
        self, rules: Xml | None, key: object, depth: int, item: Xml
    ) -> tuple[str, int | None]:
        """Count an item, and return its marker and its number."""
        levels = {
            integer(it.get(TEXT + "level")) - 1: attributes(it)
            for it in (() if rules is None else rules)
        }
        counters, own = self._counters[key], levels.get(depth, {})
        if "num-format" not in own:
            return "•" * (key != "outline"), None
        starts = [integer(levels.get(at, {}).get("start-value"), 1) for at in range(depth + 1)]
        counters[:] = [*counters, *[None] * (depth + 1)][: depth + 1]
        last = counters[depth]
        counters[depth] = integer(
            item.get(TEXT + "start-value"), starts[depth] if last is None else last + 1
        )
        numbers = [start if it is None else it for it, start in zip(counters, starts, strict=True)]
        counters[:] = numbers
        formats = [levels.get(at, {}).get("num-format", "1") for at in range(depth + 1)]
        spelled = [
            spell_number(it, STYLE_BY_SAMPLE.get(kind, "decimal") if kind else "none")
            for it, kind in zip(numbers, formats, strict=True)
        ]
        shown = ".".join(filter(None, spelled[-max(integer(own.get("display-levels")), 1) :]))
        marker = own.get("num-prefix", "") + shown + own.get("num-suffix", "")
        return marker.strip(), numbers[depth] if shown else None

    def _cells(self, row: Xml) -> list[StoryCell]:
        cells, column = list[StoryCell](), 1
        for node in row:
            own = attributes(node)
            spans = (integer(own.get(f"number-{it}-spanned"), 1) for it in ("rows", "columns"))
            cell, repeats = StoryCell(self.story(node), *spans), repeats_of(node, "columns")
            if node.tag == TABLE + "table-cell" and cell.story.elements:
                columns = range(column, min(column + repeats, MAX_COLUMNS + 1))
                cells += (replace(cell, column=at) for at in columns)
            column += repeats
        return cells

    def _inline(self, node: Xml, story: Story, names: Names, link: list[Style]) -> None:
        marks, look = self._document.marks(names)
        hidden: HiddenReason | None = "marked_hidden" if look.get("display") == "none" else None

        def add(text: str | None) -> None:
            if text:
                inserted: list[Style] = [("inserted", it) for it in self._insertions.values()]
                shown = from_symbols(text, look.get("font-name", ""))
                story.add(shown, [*marks, *link, *inserted], hidden)

        add(_SPACES.sub(" ", node.text or ""))
        for child in node:
            name = local_name(child)
            if name == "s" or name in _CHARACTERS:
                add(
                    _CHARACTERS.get(name)
                    or " " * min(integer(child.get(TEXT + "c"), 1), MAX_SPACES)
                )
            elif name == "note":
                story.note(
                    str(next(self._notes)), self.story(child.iterfind(TEXT + "note-body")), hidden
                )
            elif child.tag == OFFICE + "annotation":
                story.aside(self.comment(child), hidden)
            elif str(child.tag).startswith(DRAW):
                story.aside(self.drawing(child), hidden)
            elif name.startswith("change"):
                self._change(child, story)
            elif name not in _UNSHOWN:
                url = attributes(child).get("href", "") if name == "a" else ""
                inner: list[Style] = [("link", url)] if ":" in url else link
                self._inline(child, story, (*names, child.get(TEXT + "style-name")), inner)
            add(_SPACES.sub(" ", child.tail or ""))

    def _change(self, mark: Xml, story: Story) -> None:
        key = mark.get(TEXT + "change-id")
        if (change := self._changes.get(key)) is None:
            return
        author = change.findtext("{*}change-info/{*}creator")
        if local_name(mark) == "change-end":
            self._insertions.pop(key, None)
        elif change.tag == TEXT + "insertion":
            self._insertions[key] = author
        elif change.tag == TEXT + "deletion":
            del self._changes[key]
            gone = self.story(it for it in change if it.tag != OFFICE + "change-info")
            story.add(flatten(gone.elements)[0], [("deleted", author)])


def rows_of(table: Xml) -> Iterator[Xml]:
    for node in table:
        if node.tag == TABLE + "table-row":
            yield node
        elif local_name(node) in _ROW_GROUPS:
            yield from rows_of(node)


def repeats_of(node: Xml, axis: str) -> int:
    return max(integer(node.get(f"{TABLE}number-{axis}-repeated"), 1), 1)


def margins_of(document: OpenDocument) -> list[Element]:
    """Return the headers and footers, each wording once."""
    found: dict[str, Element] = {}
    for node in document.shared.iterfind(".//{*}master-page/*"):
        name = local_name(node)
        if name.startswith(("header", "footer")) and attributes(node).get("display") != "false":
            shell = Block(text="", layer="header" if name.startswith("header") else "footer")
            texts = TextReader(document).story(node).as_one(shell)
            found |= {it.text: it for it in texts if it.layer == shell.layer}
    return list(found.values())
