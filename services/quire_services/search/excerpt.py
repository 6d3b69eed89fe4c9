"""The passage to show for a hit: where the query matches, and how that is written out."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import accumulate

from quire_model.places import Area, BlockPlace, Place, SheetPlace
from quire_services.search.analysis import located_terms
from quire_services.search.picker import JOINT_BYTES, PiecePicker
from quire_services.search.pieces import TextPiece, text_of
from quire_services.search.query import FUNCTION_TERMS, Clause, find_clauses
from quire_services.search.text_index import Sought

GAP = "…"
SOME_ROWS = "(more rows)"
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
        if self._picker.size([first]) > max_bytes:
            offset = min(
                self._held.get(first, {}).items(), key=lambda it: -it[0].weight, default=None
            )
            return self.best.place, _shortened(
                self.best.shown, offset[1] if offset else 0, max_bytes
            )
        chosen = self._picker.choose(max_bytes)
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

    def _written(self, chosen: list[int], place: Place) -> Iterator[str]:
        last_rows = {self.pieces[at].element: at for at in chosen}
        partial = {
            it.element for at, it in enumerate(self.pieces) if it.kind == "row" and at not in chosen
        }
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
            if piece.kind == "row" and at == last_rows[piece.element] and piece.element in partial:
                yield f"\n{SOME_ROWS}"
            before = at

    def _same(self, first: int, second: int) -> bool:
        within = first >= 0 and second < len(self.pieces)
        return within and self.pieces[first].element == self.pieces[second].element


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


def _shortened(text: str, offset: int, max_bytes: int) -> str:
    room = max(0, max_bytes - JOINT_BYTES)
    lead = text[:offset].encode()[-(room // 3 + 1) :].decode(errors="ignore")
    start = offset - len(lead)
    kept = text[start:].encode()[:room].decode(errors="ignore")
    return GAP * (start > 0) + kept + GAP * (start + len(kept) < len(text))
