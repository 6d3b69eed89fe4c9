"""Entries as the pieces of Markdown that a read's reply is filled with."""

from collections.abc import Iterator, Sequence

import msgspec

from quire_model.doubts import doubt_about
from quire_model.elements import Annotation, Block, Cell, Figure, FormField, Link, Table
from quire_model.markdown import (
    annotation_markdown,
    block_markdown,
    cell_markdown,
    pipe_row,
    pipe_rule,
)
from quire_model.markdown_text import escape
from quire_model.marks import CHANGE_NAMES
from quire_model.parts import CHANGE_SUBTYPES, FILTERED_MARK, Entry, Revision, current_text
from quire_model.places import Area, BlockPlace, PagePlace, Place, SheetPlace, column_letters
from quire_services.reading.request import Only

# A place costs 8 bytes, so a short paragraph gets one only when the last is some way back.
LONG_PARAGRAPH_CHARS = 200
PLACE_EVERY_CHARS = 400
CONTEXT_CHARS = 50
TITLE_LINES = 3  # A title, a date and a unit.


class ReplyPiece(msgspec.Struct, frozen=True):
    """A block, or a row of a table. Replies are cut between pieces wherever they can be."""

    text: str
    is_item: bool = False
    header: str | None = None  # Of the table that this is a row of.
    lead: str = ""  # What a row needs above it when it does not follow another of its table.
    heading: tuple[int, str] | None = None
    figure: Entry | None = None


class RunOn(msgspec.Struct, frozen=True):
    """A PDF table that goes on from the page before."""

    table: Table
    header: list[list[str]]  # As Markdown.
    repeated_rows: int


class View(msgspec.Struct, frozen=True, kw_only=True):
    only: Only | None = None
    formulas: bool = False
    place: Place | None = None
    is_plain_text: bool = False
    has_ids: bool = False  # Its changes and comments can be settled and answered by their IDs.

    def pieces(self, entries: Sequence[Entry], run_on: RunOn | None = None) -> Iterator[ReplyPiece]:
        if self.only:
            for at, entry in enumerate(entries):
                if self.only == "tables" and _names_a_table(entries, at):
                    yield ReplyPiece(escape(entry.element.text))
                yield from self._singled_out(entry, run_on)
            return
        unplaced_chars = PLACE_EVERY_CHARS
        # The rest of a table comes first, so that it joins the rows on the page before.
        for entry in sorted(entries, key=lambda it: not run_on or it.element is not run_on.table):
            element = entry.element
            if element.layer != "body":
                if (
                    not isinstance(entry.place, PagePlace)
                    and element.layer != "hidden"
                    and element.text
                ):
                    yield ReplyPiece(f"Page {element.layer}: {escape(element.text)}")
            elif isinstance(element, Block):
                size = len(element.text)
                due = size >= LONG_PARAGRAPH_CHARS or unplaced_chars >= PLACE_EVERY_CHARS
                placed = element.role == "heading" or (due and isinstance(entry.place, BlockPlace))
                unplaced_chars = size if placed else unplaced_chars + size
                yield self._block(entry, element, placed)
            elif not isinstance(element, Link) or self.place == entry.place:
                yield from self._element(entry, run_on)
        if any(entry.element.layer == "hidden" for entry in entries):
            yield ReplyPiece('(Hidden content is left out here. only: "hidden" shows it.)')

    def _singled_out(self, entry: Entry, run_on: RunOn | None) -> Iterator[ReplyPiece]:
        element = entry.element
        if self.only == "changes" and self.has_ids:
            yield from (_revision(entry.place, it) for it in entry.revisions)
        if self.only == "fields":
            yield from (field_piece(entry.place, it) for it in entry.fields)
        if (element.layer == "hidden") != (self.only == "hidden"):
            return
        subtype = element.subtype if isinstance(element, Annotation) else ""
        changes = ("StrikeOut", "Caret", *(() if self.has_ids else CHANGE_SUBTYPES))
        wanted = {
            "tables": isinstance(element, Table),
            "figures": isinstance(element, Figure),
            "comments": isinstance(element, Annotation) and element.subtype not in CHANGE_SUBTYPES,
            "changes": subtype in changes,
            "fields": False,
            "links": isinstance(element, Link),
            "hidden": True,
        }
        if self.only and wanted[self.only]:
            yield from self._element(entry, run_on)
        if isinstance(element, Block):
            yield from self._marked(entry, element)

    def _marked(self, entry: Entry, block: Block) -> Iterator[ReplyPiece]:
        for mark in block.marks:
            passage = escape(block.text[mark.start : mark.end])
            if self.only == "links" and mark.kind == "link" and isinstance(entry.place, BlockPlace):
                yield ReplyPiece(
                    f"[{entry.place}] {passage}: {escape(mark.target or '')}", is_item=True
                )
            elif self.only == "changes" and mark.kind in (
                "strike",
                *(() if self.has_ids else CHANGE_NAMES),
            ):
                change = " by ".join(filter(None, (CHANGE_NAMES[mark.kind], mark.target)))
                before = block.text[max(mark.start - CONTEXT_CHARS, 0) : mark.start].strip()
                context = f' after "{escape(before)}"' if before else ""
                yield ReplyPiece(
                    f'[{entry.place}] {escape(change)}{context}: "{passage}"', is_item=True
                )

    def _element(self, entry: Entry, run_on: RunOn | None) -> Iterator[ReplyPiece]:
        element, place = entry.element, f"[{entry.place}]"
        if element.hidden_reason:
            place += f" (hidden: {element.hidden_reason.replace('_', ' ')})"
        match element:
            case Table():
                continuing = run_on if run_on and run_on.table is element else None
                yield from self._table(entry, element, place, continuing)
            case Block():
                yield ReplyPiece(f"{place} {block_markdown(element)}")
            case Figure():
                yield ReplyPiece(
                    f"{place} {_figure(element, with_caption=bool(self.only) or not element.box)}",
                    figure=entry,
                )
            case Annotation():
                remarks = ["reply"] * bool(element.reply_to_source_id) + [
                    "resolved"
                ] * element.resolved
                if self.has_ids and element.source_id:
                    remarks.insert(0, f"ID {escape(element.source_id)}")
                suffix = f" ({', '.join(remarks)})" if remarks else ""
                yield ReplyPiece(f"{annotation_markdown(element)}{suffix} {place}")
            case Link():
                page = element.destination and element.destination.page
                target = element.url or (f"p{page}" if page else "a place in this file")
                yield ReplyPiece(
                    f"{place} {escape(element.text) or 'Link'}: {escape(target)}", is_item=True
                )

    def _block(self, entry: Entry, block: Block, placed: bool) -> ReplyPiece:
        if self.is_plain_text:
            text = block.text
        elif block.role == "formula" and not block.box:
            text = f"${block.text}$"
        else:
            text = block_markdown(block)
        if doubt := doubt_about(block):
            text = f"[{entry.place}] {doubt}\n{text}"
        elif placed and (block.role == "heading" or block.list_item):
            text = f"{text} [{entry.place}]"
        elif placed:
            text = f"[{entry.place}]" + ("\n" if "\n" in text else " ") + text
        heading = (
            (block.heading_level or 1, current_text(block)) if block.role == "heading" else None
        )
        return ReplyPiece(text, is_item=block.list_item is not None, heading=heading)

    def _table(
        self, entry: Entry, table: Table, place: str, run_on: RunOn | None
    ) -> Iterator[ReplyPiece]:
        rows, header_rows = table.grid(cell_markdown), max(table.header_rows, 1)
        if entry.rows:
            rows, header_rows = self._sheet_rows(entry, rows, table.header_rows)
            place = place.replace(str(entry.place), str(self._shown_range(entry.place)), 1)
        elif run_on:
            rows, header_rows = [*run_on.header, *rows[run_on.repeated_rows :]], len(run_on.header)
        elif entry.continued and not table.header_rows:
            rows = [[""] * table.column_count, *rows]
        if not rows:
            return
        lines = [pipe_row(row, compact=True) for row in (rows[0], *map(_filled, rows[1:]))]
        rule = pipe_rule(len(rows[0]), compact=True)
        header = "\n".join([lines[0], rule, *lines[1:header_rows]])
        if doubt := doubt_about(table):
            place += f" {doubt}"
        if not (entry.continued or run_on):
            yield ReplyPiece(f"{place}\n{header}", header=header)
        lead = f"{place} (continued)\n{header}"
        yield from (ReplyPiece(line, header=header, lead=lead) for line in lines[header_rows:])

    def _shown_range(self, whole: Place) -> Place:
        asked = self.place.area if isinstance(self.place, SheetPlace) else None
        if not (asked and isinstance(whole, SheetPlace) and (area := whole.area)):
            return whole
        top, left = max(area.top, asked.top), max(area.left, asked.left)
        bottom, right = min(area.bottom, asked.bottom), min(area.right, asked.right)
        return SheetPlace(whole.sheet, Area(top, left, bottom, right))

    def _sheet_rows(
        self, entry: Entry, grid: list[list[str]], header_rows: int
    ) -> tuple[list[list[str]], int]:
        """Return the rows asked for, under column letters and behind row numbers."""
        area = self.place.area if isinstance(self.place, SheetPlace) else None
        columns = [
            (at, n)
            for at, n in enumerate(entry.columns)
            if not area or area.left <= n <= area.right
        ]
        formulas = {
            (formula.row, formula.column): cell_markdown(Cell(1, 1, formula.text))
            for formula in entry.formulas
            if self.formulas
        }
        rows = [["", *(column_letters(number) for _, number in columns)]]
        has_wanted_row = False
        for index, (number, texts) in enumerate(zip(entry.rows, grid, strict=True)):
            wanted = not area or area.top <= number <= area.bottom
            cells = [_with_formula(texts[at], formulas.get((number, n))) for at, n in columns]
            if index < header_rows or (wanted and any(cells)):
                mark = f" {FILTERED_MARK}" if number in entry.filtered_rows else ""
                rows.append([f"{number}{mark}", *cells])
                has_wanted_row |= wanted and any(cells)
        return (rows if has_wanted_row else []), 1 + header_rows


def _names_a_table(entries: Sequence[Entry], at: int) -> bool:
    """Tell a caption beside a table, or one of the short lines that introduce it."""
    block = entries[at].element
    if not isinstance(block, Block) or block.layer != "body":
        return False
    before, after = entries[max(at - 1, 0) : at], entries[at + 1 : at + 1 + TITLE_LINES]
    if block.role == "caption" and any(
        isinstance(it.element, Table) for it in (*before, *after[:1])
    ):
        return True
    for it in (entries[at], *after):
        if isinstance(it.element, Table):
            return it.element.layer == "body"
        if not isinstance(it.element, Block) or len(it.element.text) >= LONG_PARAGRAPH_CHARS:
            return False
    return False


def _revision(place: Place, it: Revision) -> ReplyPiece:
    about = " ".join(
        filter(None, (it.kind, it.author and f"by {it.author}", it.date and f"on {it.date}"))
    )
    context = f' after "{escape(it.after)}"' if it.after else ""
    text = f': "{escape(it.text)}"' if it.text else ""
    return ReplyPiece(f"[{place}] ID {escape(it.id)}: {escape(about)}{context}{text}", is_item=True)


def field_piece(place: Place, field: FormField) -> ReplyPiece:
    """The name is not escaped, since it is to be copied."""
    kind = [field.kind, *["read-only"] * field.is_locked]
    kind += [f"{field.max_length} characters at most"] * bool(field.max_length)
    kind += [f"one of: {'; '.join(field.choices)}"] * (len(field.choices) > 1)
    kind += [f"for the value {''.join(field.choices)}"] * (
        field.kind == "radio" and len(field.choices) == 1
    )
    about = f"({', '.join(kind)})" + (f' "{field.label}"' if field.label else "")
    name = " ".join(field.name.split()) or "unnamed"
    return ReplyPiece(
        f"[{place}] {name} {escape(about)}: {escape(field.value) or '(empty)'}", is_item=True
    )


def _with_formula(text: str, formula: str | None) -> str:
    return f"{text} {{{formula}}}".lstrip() if formula and formula != text else text


def _filled(row: list[str]) -> list[str]:
    """Leave out the empty cells that end a row, which Markdown takes as given."""
    return row[: max((at for at, text in enumerate(row, 1) if text), default=1)]


def _figure(figure: Figure, with_caption: bool) -> str:
    kind = "Picture of the whole page" if figure.kind == "page" else "Figure"
    words = (figure.caption if with_caption else None, figure.alt_text, " ".join(figure.labels))
    about = " — ".join(filter(None, words)) or figure.name
    return f"{kind}: {escape(about)}" if about else kind
