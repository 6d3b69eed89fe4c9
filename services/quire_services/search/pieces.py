"""A document's visible content as pieces small enough to pick: headings, sentences, table rows."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec

from quire_model.elements import Annotation, Block, Element, Link, Table
from quire_model.markdown import cell_markdown, is_plain, pipe_row
from quire_model.markdown_text import inline_markdown
from quire_model.marks import Mark, marks_within, spelled, without
from quire_model.parts import FILTERED_MARK, Entry, current_text
from quire_model.places import Place

MAX_PIECE_CHARS = 320
# A file without pages is ranked in stretches about as long as a printed page.
MAX_STRETCH_CHARS = 2000
MAX_HEADING_CHARS = 100

_SENTENCE_END = re.compile(r"[.!?;:][\"”’)]?\s+|[。！？]|\n")

Kind = Literal["heading", "text", "header", "row"]


class TextPiece(msgspec.Struct, frozen=True, array_like=True, gc=False):
    kind: Kind
    element: int  # Equal for the pieces of one paragraph or table.
    place: Place
    headings: tuple[str, ...]  # Those above it, outermost first. A heading's end with itself.
    text: str
    markup: str | None = None  # How it is shown, if not as its text.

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

    def pieces(self, entries: Iterable[Entry]) -> Iterator[TextPiece]:
        for entry in entries:
            element = entry.element
            self._count += 1
            if element.layer != "body" or not _has_own_text(element):
                continue
            if isinstance(element, Table):
                yield from self._rows(entry, element)
            elif isinstance(element, Block) and element.role == "heading":
                title = " ".join(current_text(element).split())
                self._path.enter(element.heading_level or 1, title)
                yield TextPiece("heading", self._count, entry.place, self._path.titles, title)
            else:
                for text, markup in _sentences(element):
                    yield TextPiece(
                        "text", self._count, entry.place, self._path.titles, text, markup
                    )

    def _rows(self, entry: Entry, table: Table) -> Iterator[TextPiece]:
        rows = table.rows
        drawn = rows if is_plain(table) else table.grid(cell_markdown)
        for number, (texts, cells) in enumerate(zip(rows, drawn, strict=True), 1):
            if any(texts):
                kind: Kind = "header" if number <= table.header_rows else "row"
                place = entry.place_of_rows(number, number)
                text = pipe_row(texts).replace("\n", " ")
                shown = pipe_row(cells) + f" {FILTERED_MARK}" * entry.is_filtered(number)
                markup = None if shown == text else shown
                yield TextPiece(kind, self._count, place, self._path.titles, text, markup)


def stretches(pieces: Iterable[TextPiece]) -> Iterator[list[TextPiece]]:
    """Group pieces by section, and cut a long section. A table's rows keep their header."""
    stretch: list[TextPiece] = []
    size = 0
    for piece in pieces:
        opens_section = piece.kind == "heading" and stretch and stretch[-1].kind != "heading"
        if opens_section or size > MAX_STRETCH_CHARS:
            yield stretch
            header = [it for it in stretch if it.kind == "header" and it.element == piece.element]
            stretch = header if len(text_of(header)) <= MAX_STRETCH_CHARS else []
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
