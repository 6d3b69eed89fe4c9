"""Block Markdown to the flat blocks of `Content`."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, cast

from markdown_it.token import Token
from msgspec import Struct
from msgspec.structs import replace

from quire_model.errors import Code, QuireError
from quire_model.presets import Alignment
from quire_worker.compose.columns import grid_of
from quire_worker.compose.content import (
    MAX_LIST_DEPTH,
    Block,
    CodeBlock,
    Content,
    Contents,
    Divider,
    Figure,
    Image,
    Inline,
    Item,
    PageBreak,
    Paragraph,
    Run,
    Series,
)
from quire_worker.compose.markup.charts import read_chart
from quire_worker.compose.markup.dialect import MAX_NESTING, dialect
from quire_worker.compose.markup.inlines import InlineReader

_TASK = re.compile(r"\[([ xX])\] +")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_DIRECTIVES: dict[str, type[Contents | PageBreak]] = {
    "[toc]": Contents,
    "[[toc]]": Contents,
    "\\pagebreak": PageBreak,
    "\\newpage": PageBreak,
}


class _OpenList(Struct):
    series: Series | None = None
    number: int = 0
    typed: int | None = None  # The number that the last item was typed with.


class BlockReader:
    """Reads one Markdown text into `content`. `references` is shared by all texts of a body."""

    def __init__(self, source: str, content: Content, references: dict[str, Any]) -> None:
        self._lines = re.split(r"\r\n?|\n", source)
        self._tokens = iter(dialect().parse(source, references))
        self._inlines = InlineReader(source, content.warn)
        self._content = content
        self._blocks = content.blocks
        self._lists: list[_OpenList] = []
        self._marker: Item | None = None  # Waits for its item's first paragraph.
        self._quote_depth = 0

    def read(self, until: str | None = None) -> None:
        for token in self._tokens:
            if token.type == until:
                return
            if token.level >= MAX_NESTING - 1:  # The parser drops what lies deeper.
                raise _too_deep()
            self._read_token(token)

    def _read_token(self, token: Token) -> None:
        match token.type:
            case "heading_open":
                inlines = self._read_inline(next(self._tokens))
                self._add(Paragraph(inlines, "heading", int(token.tag[1])))
            case "paragraph_open":
                self._paragraph(next(self._tokens))
            case "fence" if token.info.strip().lower() == "chart":
                self._add(read_chart(token.content))
            case "fence" | "code_block":
                self._add(CodeBlock(token.content.removesuffix("\n"), len(self._lists)))
            case "hr":
                self._add(Divider())
            case "table_open":
                self._table()
            case "blockquote_open" | "blockquote_close":
                self._quote_depth += token.nesting
            case "bullet_list_open" | "ordered_list_open":
                self._flush_marker()
                self._lists.append(_OpenList())
            case "bullet_list_close" | "ordered_list_close":
                self._lists.pop()
            case "list_item_open":
                self._item(token)
            case "list_item_close":
                self._flush_marker()
            case "footnote_reference_open":
                self._note(token.meta["label"])

    def _read_inline(self, token: Token) -> list[Inline]:
        return self._inlines.read(token.children or (), Run())

    def _add(self, block: Block) -> None:
        self._flush_marker()
        self._blocks.append(block)

    def _flush_marker(self) -> None:
        """Give the marker a paragraph of its own when its item does not start with one."""
        if self._marker:
            self._blocks.append(Paragraph([], depth=len(self._lists), item=self._marker))
            self._marker = None

    def _paragraph(self, token: Token) -> None:
        if directive := _DIRECTIVES.get(token.content.strip().lower()):
            self._add(directive())
            return
        inlines = self._read_inline(token)
        item, self._marker = self._marker, None
        first = inlines[0] if inlines else None
        if len(inlines) == 1 and isinstance(first, Image) and not item:
            picture = next(child for child in token.children or () if child.type == "image")
            title = picture.attrs.get("title")
            self._add(Figure(first, [Run(str(title))] if title else self._read_inline(picture)))
            return
        if item and isinstance(first, Run) and (task := _TASK.match(first.text)):
            inlines[0] = replace(first, text=first.text[task.end() :])
            item = replace(item, checked=task[1] != " ")
        if inlines or item:
            paragraph = Paragraph(inlines, depth=len(self._lists), item=item)
            paragraph.role = "quote" if self._quote_depth else "body"
            self._add(paragraph)

    def _item(self, token: Token) -> None:
        if len(self._lists) > MAX_LIST_DEPTH:
            raise _too_deep()
        current = self._lists[-1]
        typed = int(token.info) if token.info else None
        # "1. 1. 1." counts on, as everywhere. Any other jump is meant, so the count starts anew.
        if current.series is None or typed not in (None, current.typed, current.number + 1):
            start = 1 if typed is None else typed
            current.series = Series(typed is not None, start, token.markup)
            current.number = start - 1
        current.number += 1
        current.typed = typed
        self._marker = Item(current.series, current.number)

    def _table(self) -> None:
        rows: list[list[list[Inline]]] = []
        alignments: list[Alignment | None] = []
        for token in takewhile(lambda each: each.type != "table_close", self._tokens):
            if token.type == "tr_open":
                rows.append([])
                if token.map and alignments:
                    _refuse_long_row(self._lines[token.map[0]], len(alignments))
            elif token.type == "th_open":
                side = str(token.attrs.get("style", "")).removeprefix("text-align:")
                alignments.append(cast(Alignment, side) if side else None)
            elif token.type == "inline":
                rows[-1].append(self._read_inline(token))
        is_info = len(rows) > 1 and not any(rows[0])
        self._add(grid_of(rows[is_info:], alignments, is_info))

    def _note(self, key: str) -> None:
        outer, self._blocks = self._blocks, []
        self.read(until="footnote_reference_close")
        blocks, self._blocks = self._blocks, outer
        if key in self._content.notes:
            raise QuireError(
                Code.INVALID_FOOTNOTE,
                f"[^{key[:80]}] is defined twice. Give each note its own key.",
            )
        self._content.notes[key] = _note_paragraphs(key, blocks)


def _note_paragraphs(key: str, blocks: Sequence[Block]) -> list[list[Inline]]:
    paragraphs: list[list[Inline]] = []
    for block in blocks:
        if isinstance(block, CodeBlock):
            paragraphs.append([Run(block.text, code=True)])
        elif isinstance(block, Paragraph) and all(isinstance(i, Run) for i in block.inlines):
            item = block.item
            marker = [Run(f"{item.number}. " if item.series.ordered else "• ")] if item else []
            paragraphs.append([*marker, *block.inlines])
        else:
            raise QuireError(
                Code.INVALID_FOOTNOTE,
                f"The footnote [^{key[:80]}] holds a table, picture, rule or another footnote. "
                "Move that into the body.",
            )
    return paragraphs or [[]]


def _refuse_long_row(line: str, column_count: int) -> None:
    """Markdown drops the cells past the header's last, which would lose text in silence."""
    cells = _CELL_BORDER.split(line.lstrip("> \t").removeprefix("|"))
    if any(cell.strip() for cell in cells[column_count:]):
        raise QuireError(
            Code.INVALID_TABLE,
            f"The table row {line.strip()[:80]!r} has more cells than its header's "
            f"{column_count}. Add a header cell, or write a | inside a cell as \\|.",
        )


def _too_deep() -> QuireError:
    return QuireError(
        Code.INVALID_ARGUMENTS,
        f"Lists or quotes are nested too deeply. Keep to {MAX_LIST_DEPTH} levels.",
    )
