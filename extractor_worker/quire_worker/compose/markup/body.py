"""A caller's `Body` to `Content`, with every footnote accounted for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, TypeVar, cast, get_args

import msgspec
from msgspec.structs import replace

from quire_model.errors import Code, QuireError
from quire_model.presets import Alignment, color_of
from quire_model.style_overrides import alignment_of
from quire_model.text import caseless
from quire_model.writing import Body, BodyItem, Footnote, ListEntry, Rows, Scalar
from quire_worker.compose.columns import grid_of
from quire_worker.compose.content import (
    Block,
    CodeBlock,
    Content,
    Divider,
    Figure,
    Grid,
    Image,
    Inline,
    Item,
    NoteMark,
    PageBreak,
    Paragraph,
    Run,
    Series,
    Spacer,
)
from quire_worker.compose.markup.blocks import BlockReader
from quire_worker.compose.markup.dialect import dialect
from quire_worker.compose.markup.inlines import InlineReader, badge

_Value = TypeVar("_Value")

_PAGE_AND_LINE_BREAKS = re.compile("\r\n?|[\x0b\x0c]")
_NOT_IN_XML = re.compile("[\x00-\x08\x0e-\x1f\ufffe\uffff]")
_LIST_MARKER = re.compile(r"( *)(?:[-*+]|(\d{1,9})[.)]) ")
_TABLE_ROW = re.compile(r" *\|.*\| *")
_HEADER_RULE = re.compile(r" *\|(?: *:?-+:? *\|)+ *")
_PLAIN = re.compile(r"[^*_`~\[<&\\\n]*")


def without_controls(value: _Value, warnings: list[str]) -> _Value:
    """Return a value of any depth without the control characters that XML cannot hold."""
    cleaned: Any = value
    if isinstance(value, str):
        cleaned, count = _NOT_IN_XML.subn("", _PAGE_AND_LINE_BREAKS.sub("\n", value))
        message = "Control characters were removed from the text: documents cannot hold them."
        if count and message not in warnings:
            warnings.append(message)
    elif isinstance(value, tuple):
        cleaned = tuple(without_controls(part, warnings) for part in value)
    elif isinstance(value, dict):
        cleaned = dict(without_controls(tuple(value.items()), warnings))
    elif isinstance(value, msgspec.Struct):
        cleaned = type(value)(**without_controls(msgspec.structs.asdict(value), warnings))
    return cast(_Value, cleaned)


def parse_body(body: Body) -> Content:
    content = Content()
    references: dict[str, Any] = {}
    objects = _ObjectReader(content, references)
    for entry in joined_lines(body.entries):
        if isinstance(entry, str):
            BlockReader(entry.removeprefix("\ufeff"), content, references).read()
        else:
            content.blocks += objects.read(entry)
    content.blocks += [objects.grid(rows) for rows in body.tables if any(rows)]
    _warn_of_unshown(references.get("references", {}), content)
    return content


def _warn_of_unshown(definitions: Mapping[str, Any], content: Content) -> None:
    """A line such as `[1]: https://...` defines a link, and is lost unless something uses it."""
    if not definitions:
        return
    in_notes = (inline for note in content.notes.values() for line in note for inline in line)
    used = {
        inline.path if isinstance(inline, Image) else inline.link
        for inline in (*content.inlines(), *in_notes)
        if not isinstance(inline, NoteMark)
    }
    for label, definition in definitions.items():
        if definition["href"] not in used:
            content.warn(
                f"The line [{label[:80]}]: was read as a link definition. Write \\[ to show it."
            )


def put_title(content: Content, title: str) -> None:
    """Open with the title, in place of a first heading that only repeats it."""
    repeats = opens_with_title(content, title)
    content.blocks[:repeats] = [Paragraph([Run(title)], "title")]


def opens_with_title(content: Content, title: str) -> bool:
    first = content.blocks[0] if content.blocks else None
    return (
        isinstance(first, Paragraph)
        and first.level == 1
        and all(isinstance(inline, Run) for inline in first.inlines)
        and caseless(first.text) == caseless(title)
    )


def settle_notes(contents: Sequence[Content], citations: Mapping[str, Footnote]) -> None:
    """Add the citations to the notes, and refuse a mark without a note or a note without a mark."""
    unused, named = set(citations), set[str]()
    for content in contents:
        marked = {inline.key for inline in content.inlines() if isinstance(inline, NoteMark)}
        _refuse(
            content.notes.keys() & citations.keys(),
            "is both a citation and a footnote of the text. Remove one of them.",
        )
        _refuse(content.notes.keys() - marked, "is defined but never used. Use it or remove it.")
        _add_citations(content, citations, named)
        _refuse(
            marked - content.notes.keys(),
            "has no entry in `citations` and no `[^key]: text` line. Add one, or write \\[^ to "
            "keep the brackets as text.",
        )
        unused -= marked
    _refuse(unused, "is in `citations` but not in the text. Put the mark after its claim.")


def _add_citations(content: Content, citations: Mapping[str, Footnote], named: set[str]) -> None:
    """A source is named in full where it is first cited. `named` are those that have been."""
    for inlines in content.lines():
        for at, mark in enumerate(inlines):
            if isinstance(mark, NoteMark) and (note := citations.get(mark.key)):
                text = note.later if note.source in named else note.first
                if mark.key in content.notes:
                    text, mark = note.repeated, NoteMark(f"{mark.key} again")
                inlines[at], content.notes[mark.key] = mark, [[Run(text)]]
                named.add(note.source)


def _refuse(keys: set[str], fault: str) -> None:
    if keys:
        marks = ", ".join(f"[^{key[:80]}]" for key in sorted(keys)[:10])
        raise QuireError(Code.INVALID_FOOTNOTE, f"The footnote {marks} {fault}")


def joined_lines(entries: Sequence[str | BodyItem]) -> Iterator[str | BodyItem]:
    """Make one text of a list or a table that was passed as one string for each line."""
    lines: list[str] = []
    for entry, following in zip_longest(entries, entries[1:]):
        if lines and not _continues(lines[-1].rpartition("\n")[2], entry, following):
            yield "\n".join(lines)
            lines = []
        if isinstance(entry, str):
            lines.append(entry)
        else:
            yield entry
    if lines:
        yield "\n".join(lines)


def _continues(last_line: str, entry: str | BodyItem, following: str | BodyItem | None) -> bool:
    if not isinstance(entry, str):
        return False
    if marker := _LIST_MARKER.match(entry):
        return bool((marker[1] or marker[2] != "1") and _LIST_MARKER.match(last_line))
    is_header = isinstance(following, str) and _HEADER_RULE.fullmatch(following)
    return bool(not is_header and _TABLE_ROW.fullmatch(entry) and _TABLE_ROW.fullmatch(last_line))


def text_of(value: Scalar) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def heading_level(entry: BodyItem) -> int:
    """Return 1 to 6, or 0 for no heading."""
    if not entry.heading_level:
        return 0
    found = re.fullmatch(r"(?:h|heading)?[ _]?([1-6])", str(entry.heading_level).lower())
    if not found:
        raise QuireError(
            Code.INVALID_ARGUMENTS,
            f"headingLevel {str(entry.heading_level)[:40]!r} is unknown. Use heading1 to heading6.",
        )
    return int(found[1])


def list_entries(entry: BodyItem) -> list[ListEntry]:
    return [ListEntry(text=item) if isinstance(item, str) else item for item in entry.list_items]


def is_numbered(item: ListEntry) -> bool:
    return item.type in ("number", "numbered", "ordered")


def info_rows(entry: BodyItem) -> Rows:
    rows = entry.info_table
    return tuple(rows.items()) if isinstance(rows, dict) else rows


class _ObjectReader:
    def __init__(self, content: Content, references: dict[str, Any]) -> None:
        self._warn = content.warn
        self._references = references

    def read(self, entry: BodyItem) -> Iterator[Block]:
        if entry.page_break:
            yield PageBreak()
        if entry.text is not None:
            yield self._paragraph(entry, text_of(entry.text), is_quote=entry.quote is True)
        if isinstance(entry.quote, str):
            yield self._paragraph(replace(entry, heading_level=None), entry.quote, is_quote=True)
        if entry.badge:
            look = badge(entry.color or "BLUE", Run(f"\u00a0{entry.badge}\u00a0"))
            yield Paragraph([look], alignment=_alignment(entry))
        if entry.code_block:
            yield CodeBlock(entry.code_block.content)
        yield from self._list(list_entries(entry))
        if any(entry.table):
            yield self.grid(entry.table)
        if any(entry.info_table):
            yield self.grid(info_rows(entry), is_info=True)
        if entry.image:
            caption = entry.caption or ""
            yield Figure(Image(entry.image, caption, entry.width), self._inlines(caption))
        if entry.divider:
            yield Divider(color_of(entry.color) if entry.color else None)
        if entry.spacer:
            yield Spacer(entry.spacer)

    def grid(self, rows: Rows, is_info: bool = False) -> Grid:
        cells = [[self._inlines(text_of(cell)) for cell in row] for row in rows]
        return grid_of(cells, [], is_info)

    def _paragraph(self, entry: BodyItem, text: str, is_quote: bool) -> Paragraph:
        color = color_of(entry.color) if entry.color else None
        base = Run("", entry.bold, entry.italics, entry.underline, size=entry.size, color=color)
        paragraph = Paragraph(self._inlines(text, base), alignment=_alignment(entry))
        paragraph.level = heading_level(entry)
        paragraph.role = "heading" if paragraph.level else "quote" if is_quote else "body"
        return paragraph

    def _list(self, items: list[ListEntry]) -> Iterator[Paragraph]:
        series, number = Series(ordered=False), 0
        for item in items:
            if is_numbered(item) != series.ordered:
                series, number = Series(is_numbered(item)), 0
            number += 1
            marker = Item(series, number, item.checked if item.type == "task" else None)
            yield Paragraph(self._inlines(item.text), depth=1, item=marker)

    def _inlines(self, text: str, base: Run = Run()) -> list[Inline]:  # noqa: B008 (it is frozen)
        if _PLAIN.fullmatch(text):  # Most cells of a large table.
            return [replace(base, text=text)] if text else []
        tokens = dialect(is_cell=True).parseInline(text, self._references)[0].children or ()
        return InlineReader(text, self._warn, is_cell=True).read(tokens, base)


def _alignment(entry: BodyItem) -> Alignment | None:
    if not entry.alignment:
        return None
    if (side := alignment_of(entry.alignment)) not in get_args(Alignment):
        raise QuireError(
            Code.INVALID_ARGUMENTS,
            f"alignment {entry.alignment[:40]!r} is unknown. Use left, center, right or both.",
        )
    return cast(Alignment, side)
