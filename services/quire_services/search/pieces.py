"""A document's visible content as pieces small enough to pick: headings, sentences, table rows."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Literal

import msgspec
from msgspec.structs import replace

from quire_model.doubts import doubt_about
from quire_model.elements import Annotation, Block, Element, Link, Table
from quire_model.markdown import cell_markdown, is_plain, pipe_row
from quire_model.markdown_text import inline_markdown
from quire_model.marks import Mark, marks_within, spelled, without
from quire_model.parts import FILTERED_MARK, Entry, Part, current_text
from quire_model.places import PagePlace, Place
from quire_model.table_context import MAX_BLOCKS_TO_UNIT, group_rows, table_unit

MAX_PIECE_CHARS = 320
# A file without pages is ranked in stretches about as long as a printed page.
MAX_STRETCH_CHARS = 2000
MAX_HEADING_CHARS = 100

_SENTENCE_END = re.compile(r"[.!?;:][\"”’)]?\s+|[。！？]|\n")

Kind = Literal["heading", "text", "header", "row", "margin"]


class TextPiece(msgspec.Struct, frozen=True, array_like=True, gc=False):
    kind: Kind
    element: int  # Equal for the pieces of one paragraph or table.
    place: Place
    headings: tuple[str, ...]  # Those above it, outermost first. A heading's end with itself.
    text: str
    markup: str | None = None  # How it is shown, if not as its text.
    unit: str | None = None  # Its table's.
    row: int = 0  # Its position below its table's header, from 1, through all of the slices.
    groups: tuple[int, ...] = ()  # The positions of the rows that name its groups.
    ends_table: bool = False
    doubt: str | None = None

    @property
    def shown(self) -> str:
        return self.markup or self.text


class HeadingPath:
    """The headings in force at some point of a document."""

    def __init__(self) -> None:
        self._open: list[tuple[int, str]] = []
        self.titles: tuple[str, ...] = ()

    def enter(self, level: int, title: str) -> None:
        title = " ".join(title.split())
        if len(title) > MAX_HEADING_CHARS:
            title = title[: MAX_HEADING_CHARS - 1] + "…"
        self._open = [above for above in self._open if above[0] < level] + [(level, title)]
        self.titles = tuple(title for _, title in self._open)


class PieceCutter:
    """Cuts one document's entries, which must come in reading order."""

    def __init__(self, path: HeadingPath | None = None) -> None:
        self._path = path or HeadingPath()
        self._count = 0
        self._before: deque[Element] = deque(maxlen=MAX_BLOCKS_TO_UNIT)
        # Of the latest table, for its further slices.
        self._unit: str | None = None
        self._row_count = 0
        self._open_groups: list[tuple[list[str], TextPiece]] = []

    def pieces(self, entries: Sequence[Entry], ahead: Sequence[Entry] = ()) -> Iterator[TextPiece]:
        """`ahead` are the first entries of the next call."""
        for at, entry in enumerate(entries):
            element = entry.element
            self._count += 1
            if element.layer == "hidden" or not _has_own_text(element):
                continue
            if element.layer != "body":
                # A PDF's are only the lines that repeat, such as its title and page numbers.
                if not isinstance(entry.place, PagePlace):
                    for text, markup in _sentences(element):
                        shown = f"Page {element.layer}: {markup or text}"
                        yield TextPiece("margin", self._count, entry.place, (), text, shown)
                continue
            if isinstance(element, Table):
                after = [*entries[at + 1 : at + 2 + MAX_BLOCKS_TO_UNIT], *ahead]
                yield from self._rows(entry, element, after)
            elif isinstance(element, Block) and element.role == "heading":
                title = " ".join(current_text(element).split())
                self._path.enter(element.heading_level or 1, title)
                yield TextPiece("heading", self._count, entry.place, self._path.titles, title)
            else:
                for text, markup in _sentences(element):
                    yield TextPiece(
                        "text",
                        self._count,
                        entry.place,
                        self._path.titles,
                        text,
                        markup,
                        doubt=doubt_about(element),
                    )
            self._before.append(element)

    def _rows(self, entry: Entry, table: Table, after: Sequence[Entry]) -> Iterator[TextPiece]:
        rows, header_rows = table.rows, table.header_rows
        drawn = rows if is_plain(table) else table.grid(cell_markdown)
        if not entry.continued:
            following = [it.element for it in after]
            self._unit = table_unit(rows, header_rows, self._before, following)
            self._row_count, self._open_groups = 0, []

        def piece_of(at: int) -> TextPiece:
            text = pipe_row(rows[at]).replace("\n", " ")
            shown = pipe_row(drawn[at]) + f" {FILTERED_MARK}" * entry.is_filtered(at + 1)
            place, markup = entry.place_of_rows(at + 1, at + 1), None if shown == text else shown
            kind: Kind = "header" if at < header_rows else "row"
            titles, doubt = self._path.titles, doubt_about(table)
            return TextPiece(
                kind, self._count, place, titles, text, markup, self._unit, doubt=doubt
            )

        filled = [at for at, texts in enumerate(rows) if any(texts)]
        yield from (piece_of(at) for at in filled if at < header_rows)
        # The groups that an earlier slice left open are named again.
        width = table.column_count
        body = [((texts + [""] * width)[:width], piece) for texts, piece in self._open_groups]
        body += [(rows[at], piece_of(at)) for at in filled if at >= header_rows]
        goes_on = next((it.continued for it in after if isinstance(it.element, Table)), False)
        groups = group_rows([texts for texts, _ in body], 0)
        for at, (_, piece) in enumerate(body):
            if not piece.row:
                self._row_count += 1
            piece = replace(
                piece,
                element=self._count,
                row=piece.row or self._row_count,
                groups=tuple(body[above][1].row for above in groups[at]),
                ends_table=at == len(body) - 1 and not goes_on,
            )
            body[at] = body[at][0], piece
            yield piece
        self._open_groups = [body[at] for at in groups[-1]] if body else []


def pieces_by_part(parts: Iterable[Part]) -> Iterator[tuple[Part, list[TextPiece]]]:
    cutter = PieceCutter()
    for part, following in pairwise(chain(parts, [None])):
        if part:
            ahead = following.entries[:1] if following and not part.page else ()
            yield part, list(cutter.pieces(part.entries, ahead))


def stretches(pieces: Iterable[TextPiece]) -> Iterator[list[TextPiece]]:
    """Group pieces by section, and cut a long section. A row keeps its header and its groups."""
    stretch: list[TextPiece] = []
    size = 0
    for piece in pieces:
        last = stretch[-1] if stretch else piece
        opens_section = piece.kind == "heading" and last.kind != "heading"
        changes_layer = (piece.kind == "margin") != (last.kind == "margin")
        if opens_section or changes_layer or size > MAX_STRETCH_CHARS:
            yield stretch
            stretch = [
                it
                for it in stretch
                if it.element == piece.element and (it.kind == "header" or it.row in piece.groups)
            ]
            stretch = stretch if len(text_of(stretch)) <= 2 * MAX_STRETCH_CHARS else []
            size = 0
        stretch.append(piece)
        size += 0 if piece.kind == "header" else len(piece.text)
    if stretch:
        yield stretch


def text_of(pieces: Iterable[TextPiece]) -> str:
    return "\n".join(piece.text for piece in pieces)


def _has_own_text(element: Element) -> bool:
    if isinstance(element, Link) or (
        isinstance(element, Annotation) and element.subtype == "Deletion"
    ):
        return False
    return bool(current_text(element).strip())


def _sentences(element: Element) -> Iterator[tuple[str, str | None]]:
    """Yield an element's text in short runs, each with its markup where it needs any."""
    text = element.text
    meaningful: list[Mark] = []
    opening = ""
    if isinstance(element, Annotation):
        opening = " by ".join(filter(None, (element.subtype, element.author))) + ": "
    elif isinstance(element, Block):
        if item := element.list_item:
            opening = f"{item.marker if item.ordered else '-'} ".lstrip()
        text, kept = without("deleted", text, element.marks)
        meaningful = [mark for mark in kept if _changes_reading(mark, text)]
    for start, end in _cuts(text):
        run, marks = text[start:end], marks_within(meaningful, start, end)
        markup = opening + (inline_markdown(run, marks) if marks else run)
        run = spelled(run, marks)  # As in a cell, so that ~~30~~45 is found as 45.
        yield run, None if markup == run else markup
        opening = ""


def _changes_reading(mark: Mark, text: str) -> bool:
    """Other marks are not worth a passage's bytes. These keep 10² from being read as 102."""
    follows_digit = text[mark.start - 1 : mark.start].isdigit()
    return mark.kind == "strike" or (mark.kind == "superscript" and follows_digit)


def _cuts(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    while len(text) - start > MAX_PIECE_CHARS:
        limit = start + MAX_PIECE_CHARS
        ends = [found.end() for found in _SENTENCE_END.finditer(text, start, limit)]
        end = ends[-1] if ends else text.rfind(" ", start, limit) + 1 or limit
        yield start, end
        start = end
    yield start, len(text)
