"""Which pieces make a passage: the matches that fit, with what a reader needs around them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, takewhile

from quire_services.search.pieces import TextPiece

JOINT_BYTES = 20  # For each piece: covers a line break, an indent, a gap mark and a block's place.
CONTEXT_PIECES = 2  # On each side of a match.
# Of a table that matches by its header or introduction, the rows that go before lesser matches.
LEADING_ROWS = 8


class PiecePicker:
    """`matches` are positions in `pieces`, best first. `choose` needs at least one."""

    def __init__(self, pieces: Sequence[TextPiece], matches: Sequence[int]) -> None:
        self._pieces = pieces
        self._matches, self._matched = matches, set(matches)
        self._headers: defaultdict[int, list[int]] = defaultdict(list)
        self._rows: defaultdict[int, list[int]] = defaultdict(list)
        for at, piece in enumerate(pieces):
            if piece.kind in ("header", "row"):
                (self._rows if piece.kind == "row" else self._headers)[piece.element].append(at)
        self._has_matching_row = {pieces[at].element for at in matches if pieces[at].kind == "row"}
        self._groups = groups_of(pieces)

    def choose(self, max_bytes: int) -> list[int]:
        """Return the positions to show, in reading order. The best match is always one."""
        chosen = set(self.with_context(self._matches[0]))
        for at, beside in self._wishes():
            if at not in chosen and (beside is None or beside in chosen):
                more = chosen.union(self.with_context(at))
                chosen = more if self.size(more) <= max_bytes else chosen
        return sorted(chosen)

    def with_context(self, at: int) -> list[int]:
        """Return a piece after those without which it would mislead: its header and groups."""
        return sorted({*self._headers[self._pieces[at].element], *self._groups[at], at})

    def size(self, positions: Iterable[int]) -> int:
        pieces = [self._pieces[at] for at in positions]
        units = {piece.element: piece.unit for piece in pieces if piece.unit}
        doubts = {piece.element: piece.doubt for piece in pieces if piece.doubt}
        texts = (*(piece.shown for piece in pieces), *units.values(), *doubts.values())
        return sum(len(text.encode()) + JOINT_BYTES for text in texts)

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
        """Return the rows under a header, a label or a line of text, unless some match."""
        kind = self._pieces[at].kind
        table = at if kind == "header" else at + 1
        if kind == "row":
            members = [it for it in self._rows[self._pieces[at].element] if at in self._groups[it]]
            return [(member, at) for member in members] if self._matched.isdisjoint(members) else []
        if table >= len(self._pieces):
            return []
        element = self._pieces[table].element
        rows = [] if element in self._has_matching_row else self._rows[element]
        return list(zip(rows, [None if kind == "header" else at, *rows], strict=False))

    def _is_text(self, at: int) -> bool:
        return 0 <= at < len(self._pieces) and self._pieces[at].kind == "text"


def groups_of(pieces: Sequence[TextPiece]) -> list[list[int]]:
    """For each piece, return the positions of the rows that name its groups."""
    rows = {(piece.element, piece.row): at for at, piece in enumerate(pieces) if piece.row}
    return [[rows[it.element, n] for n in it.groups if (it.element, n) in rows] for it in pieces]
