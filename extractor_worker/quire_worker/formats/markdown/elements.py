"""Markdown (CommonMark with tables, footnotes and front matter) to elements."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

import msgspec
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from quire_model.elements import Block, Cell, Element, Figure, ListItem, Table
from quire_model.marks import MarkKind
from quire_model.parts import Entry
from quire_model.places import BlockPlace
from quire_worker.flow.findings import Findings
from quire_worker.flow.flatten import cell_content
from quire_worker.flow.parts import slice_table
from quire_worker.flow.spans import Spans, Style

MAX_NESTING = 100
_MARKS: dict[str, MarkKind] = {"strong": "bold", "em": "italic", "s": "strike", "a": "link"}
_COMMENT = re.compile(r"<!--((?:(?!<!--).)*?)-->", re.DOTALL)
_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_PROPERTY = re.compile(r"^(title|author):[ \t]*[\"']?(.{1,1000}?)[\"']?$", re.MULTILINE)


class _OpenList(msgspec.Struct):
    next_number: int | None  # None for bullets.
    item: ListItem | None = None


def read_markdown(text: str, findings: Findings) -> Iterator[Entry]:
    for number, elements in enumerate(_Parser(findings).blocks(text), 1):
        tables = 0
        for element in elements:
            tables += isinstance(element, Table)
            continued = tables > 1 and isinstance(element, Table)
            yield Entry(place=BlockPlace(number), element=element, continued=continued)


class _Parser:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._markdown = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING})
        self._markdown.enable(["table", "strikethrough"]).use(front_matter_plugin)
        self._markdown.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
        self._environment: dict[str, Any] = {}
        self._lists: list[_OpenList] = []

    def blocks(self, text: str) -> Iterator[list[Element]]:
        """Yield the elements of each block. Inline text is parsed as it is reached."""
        found: list[Token] = []
        self._markdown.block.parse(text, self._markdown, self._environment, found)
        if any(token.level >= MAX_NESTING - 1 for token in found):
            self._findings.warn("deep_nesting", "Text in lists or quotes over 40 deep is left out.")
        tokens, footnote = iter(found), ""
        for token in tokens:
            self._follow_lists(token)
            match token.type:
                case "footnote_reference_open":
                    footnote = f"[^{token.meta['label']}] "
                case "heading_open":
                    heading = Block(text="", role="heading", heading_level=int(token.tag[1]))
                    yield self._inline(next(tokens), heading)
                case "paragraph_open":
                    yield self._inline(next(tokens), self._paragraph(footnote))
                    footnote = ""
                case "fence" | "code_block" | "front_matter":
                    yield [self._code(token)]
                case "html_block":
                    visible = _COMMENT.sub("", token.content).strip()
                    yield [*([Block(text=visible)] if visible else []), *_comments(token.content)]
                case "table_open":
                    yield self._table(takewhile(lambda each: each.type != "table_close", tokens))

    def _follow_lists(self, token: Token) -> None:
        if token.type.endswith("_list_open"):
            start = int(token.attrs.get("start", 1)) if token.tag == "ol" else None
            self._lists.append(_OpenList(start))
        elif token.type.endswith("_list_close"):
            self._lists.pop()
        elif token.type == "list_item_open":
            current, level = self._lists[-1], min(len(self._lists) - 1, 32)
            if (number := current.next_number) is None:
                current.item = ListItem(ordered=False, level=level, marker="•")
            else:
                marker, current.next_number = f"{number}{token.markup}", number + 1
                current.item = ListItem(
                    ordered=True, level=level, number=min(number, 10**6), marker=marker
                )

    def _paragraph(self, footnote: str) -> Block:
        if footnote:
            return Block(text=footnote, role="footnote")
        if not self._lists or not (item := self._lists[-1].item):
            return Block(text="")
        self._lists[-1].item = msgspec.structs.replace(item, continuation=True)
        return Block(text="", role="list", list_item=item)

    def _code(self, token: Token) -> Block:
        language = next(iter(token.info.split()), None)
        if token.type == "front_matter":
            language = "yaml"
            for key, value in _PROPERTY.findall(token.content):
                setattr(self._findings.metadata, key, value)
        return Block(text=token.content.rstrip("\n"), role="code", code_language=language)

    def _table(self, tokens: Iterator[Token]) -> list[Element]:
        rows: list[list[Cell]] = []
        asides: list[Element] = []
        for token in tokens:
            if token.type == "tr_open":
                rows.append([])
            elif token.type == "inline":
                text, marks, aside = cell_content(self._inline(token, Block(text="")))
                rows[-1].append(Cell(len(rows), len(rows[-1]) + 1, text, marks=marks))
                asides += aside
        return [*(table for table, _ in slice_table(rows, header_rows=1)), *asides]

    def _inline(self, source: Token, shell: Block) -> list[Element]:
        """Fill a block, whose text so far is a prefix, and add the pictures and comments in it."""
        tokens: list[Token] = []
        self._markdown.inline.parse(source.content, self._markdown, self._environment, tokens)
        spans = Spans()
        asides: list[Element] = []
        styles: list[Style | None] = []
        for index, token in enumerate(tokens):
            if token.nesting == 1 and not _is_product(spans, tokens[index : index + 2]):
                target = token.attrs.get("href")
                styles.append((_MARKS[token.tag], None if target is None else str(target)))
            elif token.nesting == 1:
                spans.add(token.markup, filter(None, styles))
                styles.append(None)
            elif token.nesting == -1:
                if styles.pop() is None:
                    spans.add(token.markup, filter(None, styles))
            elif token.type == "image":
                asides.append(
                    Figure(alt_text=token.content or None, name=str(token.attrs["src"])[:200])
                )
            elif token.type == "html_inline" and token.content.startswith("<!--"):
                asides += _comments(token.content)
            else:
                code: list[Style] = [("code", None)] if token.type == "code_inline" else []
                spans.add(_text_of(token), [*filter(None, styles), *code])
        text, marks = spans.finish(shell.text)
        return [msgspec.structs.replace(shell, text=text, marks=marks), *asides] if text else asides


def _is_product(spans: Spans, opening: Sequence[Token]) -> bool:
    """Tell whether stars stand between digits, as in 2*3*4, and so are no emphasis."""
    between_digits = spans.last_character.isdigit() and opening[-1].content[:1].isdigit()
    return between_digits and opening[0].markup.startswith("*")


def _text_of(token: Token) -> str:
    if token.type == "footnote_ref":
        return f"[^{token.meta['label']}]"
    if token.type == "hardbreak" or (
        token.type == "html_inline" and _LINE_BREAK.match(token.content)
    ):
        return "\n"
    return " " if token.type == "softbreak" else token.content


def _comments(html: str) -> list[Element]:
    texts = filter(None, map(str.strip, _COMMENT.findall(html)))
    return [Block(text=text, layer="hidden", hidden_reason="marked_hidden") for text in texts]
