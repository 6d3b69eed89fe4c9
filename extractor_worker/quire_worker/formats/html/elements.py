"""HTML as blocks. Nothing is fetched and no script is run."""

import base64
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, repeat
from typing import NamedTuple

from lxml import etree
from msgspec.structs import replace

from quire_model.elements import Block, Figure
from quire_model.errors import Code, QuireError
from quire_model.numerals import STYLE_BY_SAMPLE, spell_number
from quire_worker.flow.findings import Findings
from quire_worker.flow.story import PLAIN, Story, StoryCell, heading, list_item
from quire_worker.formats.html.styles import Look, StyleSheet
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import integer

MAX_DEPTH = 2000  # Old pages leave hundreds of tags open. The parser itself stops at 2,048.
MAX_QUOTE_SIGNS = 8
_FRAMES_A_LEVEL = 4
_SPACES = re.compile("[ \t\n\r\f]+")
_FILLERS = dict.fromkeys(map(ord, "\u034f\u200b\ufeff\xad"))  # Mail pads its preview with them.
_UNSHOWN = frozenset("head script style template title noembed rp annotation datalist".split())
_BLOCKS = frozenset(
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption "
    "figure footer form header hr legend li main nav ol p pre section summary table tbody td tfoot "
    "th thead tr ul h1 h2 h3 h4 h5 h6".split()
)
_SHELLS = {
    **{f"h{level}": heading(level) for level in range(1, 7)},
    "pre": Block(text="", role="code"),
    "caption": Block(text="", role="caption"),
    "figcaption": Block(text="", role="caption"),
}
_MATH_SIGNS = {  # What goes before each of an element's parts.
    "mfrac": (" ", "/"),
    "msup": ("", "^"),
    "msub": ("", "_"),
    "msubsup": ("", "_", "^"),
    "mroot": ("", " root "),
}
_LIST_TYPES = {"lower-alpha": "a", "upper-alpha": "A", "lower-roman": "i", "upper-roman": "I"}
_BEFORE_AMOUNT = re.compile(r"[-−(]?(?:[$€£¥]|[A-Z]{1,2}\$)")
_AMOUNT = re.compile(r"[-−(]?[\d.,]+")
_AFTER_AMOUNT = re.compile(r"\)%?|%\)?")

PictureAt = Callable[[str, str | None], Figure | None]  # By a link, and with its description.


class _List(NamedTuple):
    style: str | None  # None for bullets.
    last: list[int]
    step: int = 1


def parse_html(text: str) -> Xml:
    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True
    )
    root = etree.fromstring(text.encode(errors="replace") + b" ", parser)
    if any("depth" in error.message for error in parser.error_log):
        raise _too_deep()
    return etree.Element("html") if root is None else root


def read_html(
    root: Xml, story: Story, findings: Findings, picture_at: PictureAt = lambda link, alt: None
) -> None:
    sheet = StyleSheet(root)
    with _deep_stack():
        _Walk(story, sheet, findings, picture_at).node(root, sheet.start)
    story.end()


class _Walk:
    def __init__(
        self, story: Story, sheet: StyleSheet, findings: Findings, picture_at: PictureAt
    ) -> None:
        self._story, self._sheet = story, sheet
        self._findings, self._picture_at = findings, picture_at
        self._shell = PLAIN
        self._is_inline = False  # In a cell with a part of an amount, which the next may continue.
        self._lists: list[_List] = []
        self._quote_depth = 0

    def node(self, node: Xml, outer: Look) -> None:
        tag = str(node.tag)
        if tag in _UNSHOWN:
            return
        css = self._sheet.declared(node)
        look = self._sheet.look_of(node, css, outer)
        if tag == "br":
            self._story.add("\n", hidden=look.hidden)
        elif tag == "img":
            self._picture(node, look)
        elif tag in ("input", "select"):
            self._text(_value_of(node), look)
        elif look.gone:
            self._story.add(" " * (tag in _BLOCKS), hidden=look.gone)
            self._children(node, look)
        elif tag in _MATH_SIGNS:
            self._math(node, look)
        elif tag == "table" and (rows := _data_rows(node)):
            self._table(node, rows, look)
        elif tag in _BLOCKS or css.get("display") == "block":
            self._block(node, css, look)
        elif tag == "msqrt":
            self._text("√(", look)
            self._children(node, look)
            self._text(")", look)
        else:
            self._children(node, look)

    def _children(self, node: Xml, look: Look) -> None:
        self._text(node.text, look)
        for child in node:
            self.node(child, look)
            self._text(child.tail, look)

    def _math(self, node: Xml, look: Look) -> None:
        """Run together, a fraction's or a power's parts would read as one figure."""
        self._text((node.text or "").strip(), look)
        for sign, child in zip(chain(_MATH_SIGNS[str(node.tag)], repeat(" ")), node, strict=False):
            is_bare = child.tag in ("mi", "mn", "mo")
            self._text(sign + "(" * (not is_bare), look)
            self.node(child, look)
            self._text(")" * (not is_bare) + (child.tail or "").strip(), look)

    def _text(self, text: str | None, look: Look) -> None:
        if text and self._shell.role != "code":
            text = _SPACES.sub(" ", text.translate(_FILLERS))
            if self._is_inline:
                text = text.strip()
            elif not look.hidden and self._story.last_character in " \n":
                text = text.lstrip(" ")
        if text and self._quote_depth and not look.hidden and self._story.last_character in "\n":
            self._story.add("> " * min(self._quote_depth, MAX_QUOTE_SIGNS))  # As in plain text.
        if text:
            self._story.add(text, look.styles, look.hidden if text.strip() else look.gone)

    def _block(self, node: Xml, css: dict[str, str], look: Look) -> None:
        self._end()
        outer, is_list = self._shell, node.tag in ("ol", "ul")
        if is_list:
            kind = _LIST_TYPES.get(css.get("list-style-type", ""), node.get("type", ""))
            style = STYLE_BY_SAMPLE.get(kind, "decimal") if node.tag == "ol" else None
            step = 1 if node.get("reversed") is None else -1
            start = integer(node.get("start"), 1 if step > 0 else len(node.findall("li")))
            self._lists.append(_List(style, [start - step], step))
        own = self._item(node) if node.tag == "li" else _SHELLS.get(str(node.tag))
        self._shell = own or outer
        is_quoted = node.tag == "blockquote" and _is_earlier_mail(node)
        self._quote_depth += is_quoted
        self._children(node, look)
        self._end()
        self._quote_depth -= is_quoted
        self._shell = outer if own else self._shell
        if is_list:
            self._lists.pop()

    def _item(self, node: Xml) -> Block:
        style, last, step = self._lists[-1] if self._lists else _List(None, [0])
        if style is None:
            return list_item("•", len(self._lists) - 1)
        last[0] = integer(node.get("value"), last[0] + step)
        return list_item(f"{spell_number(last[0], style)}.", len(self._lists) - 1, last[0])

    def _end(self) -> None:
        if not self._is_inline and self._story.end(self._shell) and (item := self._shell.list_item):
            self._shell = replace(self._shell, list_item=replace(item, continuation=True))

    def _picture(self, node: Xml, look: Look) -> None:
        link, alt_text = node.get("src", ""), " ".join(node.get("alt", "").split()) or None
        figure = self._picture_at(link, alt_text)
        if link.startswith("data:image/"):
            with suppress(ValueError):
                figure = self._findings.picture(base64.b64decode(link.partition(",")[2]), alt_text)
        if figure or alt_text:
            self._story.aside([figure or Figure(alt_text=alt_text)], look.gone)

    def _table(self, table: Xml, rows: list[Xml], look: Look) -> None:
        self._end()
        for stray in table.xpath("./*[not(.//td or .//th or self::td or self::th)]"):
            self.node(stray, look)  # A caption, or what a browser moves out in front.
        story, shell, depth = self._story, self._shell, self._quote_depth
        self._quote_depth = 0
        grid = [self._row(row, table, look) for row in rows]
        self._story, self._shell, self._quote_depth = story, shell, depth
        headers = next((n for n, row in enumerate(rows) if row.find("td") is not None), 1)
        story.table(grid, max(headers, 1))

    def _row(self, row: Xml, table: Xml, look: Look) -> list[StoryCell]:
        above = [row]
        while (parent := above[-1].getparent()) is not None and parent is not table:
            above.append(parent)
        for node in reversed(above):
            look = self._sheet.look_of(node, self._sheet.declared(node), look)
        cells: list[StoryCell] = []
        before = ""
        for node in row.iterchildren("td", "th"):
            text = "".join(map(str, node.itertext())).strip()
            across = max(integer(node.get("colspan"), 1), 1)
            own = self._sheet.look_of(node, self._sheet.declared(node), look)
            # Accounts set the sign and the closing bracket of an amount in cells of their own.
            joins = (_BEFORE_AMOUNT.fullmatch(before) and any(map(str.isdigit, text))) or (
                _AFTER_AMOUNT.fullmatch(text) and before[-1:].isdigit()
            )
            if joins:
                cells[-1].column_span += across
            elif not (own.gone and cells):  # The cells after one that is not displayed move up.
                cells.append(StoryCell(Story(), integer(node.get("rowspan"), 1), across))
            self._story, self._shell = cells[-1].story, PLAIN
            self._is_inline = bool(
                joins or _BEFORE_AMOUNT.fullmatch(text) or _AMOUNT.fullmatch(text)
            )
            self._story.add(" ", hidden="marked_hidden")
            self._children(node, own)
            self._is_inline, before = False, text
        return cells


def _is_earlier_mail(quotation: Xml) -> bool:
    return quotation.get("type") == "cite" or "_quote" in quotation.get("class", "")


def _data_rows(table: Xml) -> list[Xml]:
    """Return a table's rows, or none if it only lays out a page."""
    if table.get("role") == "presentation":
        return []
    rows = [row for row in table.iter("tr") if next(row.iterancestors("table")) is table]
    is_frame = table.find(".//table") is not None and not any(
        row.find("th") is not None for row in rows
    )
    has_headings = next(table.iter("h1", "h2", "h3"), None) is not None
    return [] if is_frame or (has_headings and table.find(".//th") is None) else rows


def _value_of(control: Xml) -> str:
    if control.tag == "select":
        options = list(control.iter("option"))
        chosen = [it for it in options if it.get("selected") is not None] or options[:1]
        return ", ".join(it.text or "" for it in chosen)
    kind = control.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return "☐ " if control.get("checked") is None else "☑ "
    return "" if kind in ("hidden", "password") else control.get("value", "")


@contextmanager
def _deep_stack() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + MAX_DEPTH * _FRAMES_A_LEVEL)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def _too_deep() -> QuireError:
    return QuireError(
        Code.NESTED_TOO_DEEPLY,
        f"The page's tags are nested over {MAX_DEPTH:,} deep. Print it to a PDF from a browser.",
    )
