"""The passage to show for a hit: where the query matches."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import reduce
from itertools import accumulate

from msgspec.structs import replace

from quire_model.places import Area, Place, SheetPlace
from quire_services.search.analysis import located_terms
from quire_services.search.passage_text import narrowed, shortened, written
from quire_services.search.picker import JOINT_BYTES, PiecePicker, groups_of
from quire_services.search.pieces import TextPiece, text_of
from quire_services.search.query import FUNCTION_TERMS, Clause, find_clauses
from quire_services.search.text_index import Sought

REPEAT_SHARE = 0.3  # What a term is still worth in a further piece.
MIN_GAIN_SHARE = 0.2  # Of the best piece's. Below it, a match is only noise.
_MAX_MATCHES = 40
_SAME_WORDS_SHARE = 0.7


class Excerpt:
    """A page's or a stretch's pieces, and what of the query each one holds."""

    def __init__(
        self,
        pieces: Sequence[TextPiece],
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
        # "Product" under "Cost of revenue:" holds all of those words.
        for at, above in enumerate(groups_of(pieces)):
            for label in above if at in self._held else ():
                self._held[at] = dict.fromkeys(self._held.get(label, ()), 0) | self._held[at]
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
        # With no match, a page that was asked for by number shows its start, if it has one.
        self._matches = list(dict.fromkeys(ordered)) or [0][: len(pieces)]
        self._picker = PiecePicker(pieces, self._matches)

    @property
    def is_match(self) -> bool:
        return self.has_phrases and any(item.qualifies for item in self.found)

    @property
    def best(self) -> TextPiece:
        return self.pieces[self._matches[0]]

    def passage(self, max_bytes: int) -> tuple[Place, str]:
        """Return the passage, and the place to cite for it."""
        first = self._matches[0]
        pieces, needed = list(self.pieces), self._picker.with_context(first)
        if self._picker.size(needed) <= max_bytes:
            chosen = self._picker.choose(max_bytes)
        elif self.best.kind in ("header", "row"):
            room = max_bytes - self._picker.size(needed) + sum(self._bytes(at) for at in needed)
            rows = narrowed([self.pieces[at] for at in needed], self._worth, room)
            chosen = needed
            for at, row in zip(needed, rows, strict=True):
                pieces[at] = replace(pieces[at], markup=row)
        else:
            held = self._held.get(first, {})
            offset = held[max(held, key=lambda it: it.weight)] if held else 0
            return self.best.place, shortened(self.best.shown, offset, max_bytes - JOINT_BYTES)
        place = _place_of([pieces[at] for at in chosen], self.best)
        return place, written(pieces, chosen, place)

    def _bytes(self, at: int) -> int:
        return len(self.pieces[at].shown.encode())

    def _worth(self, text: str) -> tuple[float, int]:
        """Return how much of the query a text holds, and where the weightiest match is."""
        clauses = {Clause("", (item.terms,)): weight for item, weight in self._weights.items()}
        found = dict(find_clauses(list(clauses), text))
        return sum(map(clauses.__getitem__, found)), found[
            max(found, key=clauses.__getitem__)
        ] if found else 0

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


def _pieces_of(words: str, pieces: Sequence[TextPiece]) -> list[int]:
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


def _place_of(pieces: list[TextPiece], best: TextPiece) -> Place:
    """Cite the range that holds a sheet's rows, and otherwise the best piece."""
    if not isinstance(best.place, SheetPlace):
        return best.place
    rows = [piece for piece in pieces if piece.kind == "row"] or pieces
    areas = [it.place.area for it in rows if isinstance(it.place, SheetPlace) and it.place.area]
    return SheetPlace(best.place.sheet, reduce(Area.union, areas)) if areas else best.place
