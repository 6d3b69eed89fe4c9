"""Which pieces make a passage: the matches that fit, with what a reader needs around them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, takewhile

from quire_services.search.pieces import TextPiece

JOINT_BYTES = 20  # For each piece: covers a line break, an indent, a gap mark and a block's place.
CONTEXT_PIECES = 2  # On each side of a match.
# Of a table that matches by its header or introduction, the rows that go before lesser matches.
LEADING_ROWS = 8
MAX_HEADER_SHARE = 0.5  # Of the passage. The rest is for the rows.


class PiecePicker:
    """`matches` are positions in `pieces`, best first. `choose` needs at least one."""

    def __init__(self, pieces: Sequence[TextPiece], matches: Sequence[int]) -> None:
        self._pieces = pieces
        self._matches = matches
        self._headers: defaultdict[int, list[int]] = defaultdict(list)
        self._rows: defaultdict[int, list[int]] = defaultdict(list)
        for at, piece in enumerate(pieces):
            if piece.kind in ("header", "row"):
                (self._rows if piece.kind == "row" else self._headers)[piece.element].append(at)
        self._has_matching_row = {pieces[at].element for at in matches if pieces[at].kind == "row"}

    def choose(self, max_bytes: int) -> list[int]:
        """Return the positions to show, in reading order. The best match is always one."""
        chosen = {self._matches[0]}
        room = max_bytes - self.size(chosen)
        for at, beside in self._wishes():
            added = {at, *self._header_of(at, max_bytes)} - chosen
            if (beside is None or beside in chosen) and (size := self.size(added)) <= room:
                chosen |= added
                room -= size
        return sorted(chosen)

    def size(self, positions: Iterable[int]) -> int:
        return sum(len(self._pieces[at].shown.encode()) + JOINT_BYTES for at in positions)

    def _wishes(self) -> Iterator[tuple[int, int | None]]:
        """Yield what is worth showing, best first, with any piece that it needs beside it."""
        for at in self._matches:
            piece = self._pieces[at]
            if piece.kind != "header" or not self._rows[piece.element]:
                yield at, None  # A header comes with a row, as it says nothing alone.
            if piece.kind == "heading" and self._is_text(at + 1):
                yield at + 1, at
            yield from self._announced_rows(at)[:LEADING_ROWS]
        for distance in range(1, CONTEXT_PIECES + 1):
            for at in self._matches:
                first = (self._headers[self._pieces[at].element] or [at])[0]
                for near, beside in ((at + distance, -1), (first - distance, 1)):
                    if (
                        self._is_text(near)
                        and self._pieces[near].headings == self._pieces[at].headings
                    ):
                        yield near, near + beside
        for at in self._matches:
            yield from self._announced_rows(at)
            if self._pieces[at].kind == "heading":
                yield from ((after, after - 1) for after in takewhile(self._is_text, count(at + 1)))

    def _announced_rows(self, at: int) -> list[tuple[int, int | None]]:
        """Return the rows under a header, or after a line of text, unless some match themselves."""
        kind = self._pieces[at].kind
        table = at if kind == "header" else at + 1
        if kind == "row" or table >= len(self._pieces):
            return []
        element = self._pieces[table].element
        rows = [] if element in self._has_matching_row else self._rows[element]
        return list(zip(rows, [None if kind == "header" else at, *rows], strict=False))

    def _header_of(self, at: int, max_bytes: int) -> list[int]:
        header = self._headers[self._pieces[at].element]
        return header if self.size(header) <= MAX_HEADER_SHARE * max_bytes else []

    def _is_text(self, at: int) -> bool:
        return 0 <= at < len(self._pieces) and self._pieces[at].kind == "text"
