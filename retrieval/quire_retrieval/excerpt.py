"""The passage to show for a hit: its best pieces that fit, with what a reader needs around them."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

import msgspec

from quire_model.anchors import Area, BlockPlace, Place, SheetPlace
from quire_retrieval.analysis import located_terms
from quire_retrieval.pieces import Piece, text_of
from quire_retrieval.query import FUNCTION_TERMS, Clause, find_clauses
from quire_retrieval.text_index import Sought

GAP = "…"
REPEAT_SHARE = 0.3  # What a term is still worth in a further piece.
MIN_GAIN_SHARE = 0.12  # Of the best piece's. Below it, a match is only noise.
CONTEXT_PIECES = 2  # On each side of a match.
_MAX_MATCHES = 40
_SAME_WORDS_SHARE = 0.7
_JOINT_BYTES = 20  # Covers a line break, an indent, a gap mark and a block's place.
_MAX_HEADER_SHARE = 0.5  # Of the passage. The rest is for the rows.


class Excerpt:
    """A page's or a stretch's pieces, and what of the query each one holds."""

    def __init__(
        self,
        pieces: Sequence[Piece],
        sought: Sequence[Sought],
        required: Sequence[Clause] = (),
        near: str = "",
    ) -> None:
        """`near` holds the words that semantic search found closest to the query."""
        self.pieces = pieces
        clauses = {Clause("", (item.terms,)): item for item in sought}
        phrases = {spelling for clause in required for spelling in clause.spellings}
        # Searched as one text, since a phrase may run from one piece into the next.
        starts = [0, *accumulate(len(piece.text) + 1 for piece in pieces)]
        self._held: dict[int, dict[Sought, int]] = {}
        for clause, offset in find_clauses(list(clauses), text_of(pieces)):
            at = bisect_right(starts, offset) - 1
            self._held.setdefault(at, {}).setdefault(clauses[clause], offset - starts[at])
        self.found = {item for held in self._held.values() for item in held}
        terms = {item.terms for item in self.found}
        self.has_phrases = all(terms.intersection(clause.spellings) for clause in required)
        # A piece with the quoted phrase goes before any other.
        boost = sum(item.weight for item in sought)
        self._weights = {it: it.weight + boost * (it.terms in phrases) for it in self.found}
        near_pieces = _pieces_of(near, pieces)
        self.is_near = bool(near_pieces) and self.has_phrases
        by_words = self._rank_pieces()
        ordered = (*by_words, *near_pieces) if self.is_match else (*near_pieces, *by_words)
        self._matches = list(dict.fromkeys(ordered)) or [0]

    @property
    def is_match(self) -> bool:
        return self.has_phrases and any(item.qualifies for item in self.found)

    @property
    def best(self) -> Piece:
        return self.pieces[self._matches[0]]

    def choose(self, max_bytes: int) -> list[int]:
        """Return the positions of the pieces to show, in reading order. The best is always one."""
        chosen = {self._matches[0]}
        room = max_bytes - self._size(chosen)
        for wanted in (
            *(group for at in self._matches for group in self._with_needs(at, max_bytes)),
            *self._context(),
        ):
            added = set(wanted) - chosen
            # Context must touch what is shown, or it explains nothing.
            stands = wanted[0] in self._matches or not chosen.isdisjoint(
                (wanted[0] - 1, wanted[0] + 1)
            )
            if stands and (size := self._size(added)) <= room:
                chosen |= added
                room -= size
        return sorted(chosen)

    def passage(self, max_bytes: int) -> tuple[Place, str]:
        """Return the passage, and the place to cite for it."""
        first = self._matches[0]
        if self._size([first]) > max_bytes:
            offset = min(
                self._held.get(first, {}).items(), key=lambda it: -it[0].weight, default=None
            )
            return self.best.place, _shortened(
                self.best.shown, offset[1] if offset else 0, max_bytes
            )
        chosen = self.choose(max_bytes)
        place = _place_of([self.pieces[at] for at in chosen], self.best)
        return place, "".join(self._written(chosen, place)).strip()

    def _rank_pieces(self) -> list[int]:
        """Order the matching pieces so that each adds most to those before it."""
        weights, waiting = dict(self._weights), dict(self._held)
        ranked: list[int] = []
        floor = 0.0
        while waiting and len(ranked) < _MAX_MATCHES:
            gains = {at: sum(weights[item] for item in held) for at, held in waiting.items()}
            at = max(gains, key=lambda at: (gains[at], self.pieces[at].kind != "header"))
            if gains[at] < floor:
                break
            floor = floor or MIN_GAIN_SHARE * sum(item.weight for item in waiting[at])
            ranked.append(at)
            for item in waiting.pop(at):
                weights[item] = REPEAT_SHARE * self._weights[item]
        return ranked

    def _with_needs(self, at: int, max_bytes: int) -> Iterator[list[int]]:
        """Yield a match with what it cannot be read without: a row's header, a heading's text."""
        piece = self.pieces[at]
        if piece.kind == "row":
            header = self._of_element(piece, "header")
            yield [at, *header] if self._size(header) <= _MAX_HEADER_SHARE * max_bytes else [at]
        elif piece.kind == "heading" and at + 1 < len(self.pieces):
            yield [at, at + 1]
        else:
            yield [at]

    def _context(self) -> Iterator[list[int]]:
        """Yield what stands around the matches, nearest first, but no row beside a matching one."""
        matched = {self.pieces[at].element for at in self._matches if self.pieces[at].kind == "row"}
        edges = []
        for at in self._matches:
            table = self._of_element(self.pieces[at], "header") or [at]
            edges.append((table[0], at))
        for distance in range(1, len(self.pieces)):
            for first, last in edges:
                # A heading or a header is only the name of what follows it.
                announces = self.pieces[last].kind in ("heading", "header")
                after = [last + distance] if announces or distance <= CONTEXT_PIECES else []
                before = [first - distance] if distance <= CONTEXT_PIECES else []
                for at in (*after, *before):
                    if 0 <= at < len(self.pieces):
                        piece = self.pieces[at]
                        skipped = (piece.kind == "row" and piece.element in matched) or (
                            at < first and piece.kind in ("row", "heading")
                        )
                        if not skipped and piece.headings == self.pieces[last].headings:
                            yield [at]

    def _of_element(self, piece: Piece, kind: str) -> list[int]:
        return [
            at
            for at, other in enumerate(self.pieces)
            if other.element == piece.element and other.kind == kind
        ]

    def _size(self, positions: Iterable[int]) -> int:
        return sum(len(self.pieces[at].shown.encode()) + _JOINT_BYTES for at in positions)

    def _written(self, chosen: list[int], place: Place) -> Iterator[str]:
        before: int | None = None
        for at in chosen:
            piece = self.pieces[at]
            follows = before == at - 1
            if piece.kind == "text" and before is not None and self._same(before, at):
                yield "" if follows else f"{GAP} "
            else:
                yield "\n" if follows or before is None or self._same(before, at) else f"\n{GAP}\n"
                if isinstance(piece.place, BlockPlace) and piece.place != place:
                    yield f"({piece.place}) "
                    place = piece.place
                yield "# " if piece.kind == "heading" else ""
                yield f"{GAP} " if piece.kind == "text" and self._same(at - 1, at) else ""
            yield piece.shown
            if piece.kind == "text" and at == chosen[-1] and self._same(at, at + 1):
                yield GAP
            before = at

    def _same(self, first: int, second: int) -> bool:
        within = first >= 0 and second < len(self.pieces)
        return within and self.pieces[first].element == self.pieces[second].element


def _pieces_of(words: str, pieces: Sequence[Piece]) -> list[int]:
    """Return the pieces that `words` were taken from, or none if a reader cannot see them."""
    if not (wanted := _content_terms(words)):
        return []
    held = [_content_terms(piece.text) for piece in pieces]
    if len(wanted & set().union(*held)) < _SAME_WORDS_SHARE * len(wanted):
        return []
    shared = {at: len(terms & wanted) for at, terms in enumerate(held)}
    most = max(shared.values())
    inside = [
        at
        for at, count in shared.items()
        if count == most or (count > 1 and count >= _SAME_WORDS_SHARE * len(held[at]))
    ]
    return sorted(inside, key=lambda at: -shared[at])


def _content_terms(text: str) -> set[str]:
    return {term for term, _ in located_terms(text)} - FUNCTION_TERMS


def _place_of(pieces: list[Piece], best: Piece) -> Place:
    """Cite the range that holds a sheet's rows, and otherwise the best piece."""
    if not isinstance(best.place, SheetPlace):
        return best.place
    rows = [piece for piece in pieces if piece.kind == "row"] or pieces
    areas = [it.place.area for it in rows if isinstance(it.place, SheetPlace) and it.place.area]
    if not areas:
        return best.place
    tops, lefts, bottoms, rights = zip(*map(msgspec.structs.astuple, areas), strict=True)
    return SheetPlace(best.place.sheet, Area(min(tops), min(lefts), max(bottoms), max(rights)))


def _shortened(text: str, offset: int, max_bytes: int) -> str:
    room = max(0, max_bytes - _JOINT_BYTES)
    lead = text[:offset].encode()[-(room // 3 + 1) :].decode(errors="ignore")
    start = offset - len(lead)
    kept = text[start:].encode()[:room].decode(errors="ignore")
    return GAP * (start > 0) + kept + GAP * (start + len(kept) < len(text))
