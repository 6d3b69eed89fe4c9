"""The ranking of `search-docs` for one document at hand. It blocks, and it stores nothing."""

from collections.abc import Iterable
from itertools import islice

import msgspec

from quire_model.parts import Part, PlainPart
from quire_model.places import Place
from quire_services.search.excerpt import Excerpt
from quire_services.search.pieces import pieces_by_part, stretches
from quire_services.search.query import parse_query
from quire_services.search.ranking import Ranking
from quire_services.search.shard import Leaf, collection_of

PASSAGE_BYTES = 2000


class Passage(msgspec.Struct, frozen=True, kw_only=True):
    place: Place
    part: int
    label: str | None  # A PDF page's printed number.
    headings: tuple[str, ...]
    text: str


def rank_pages(pages: Iterable[PlainPart], query: str, limit: int) -> list[int]:
    """Return the numbers of the pages that are worth laying out, best first."""
    leaves = sorted((Leaf(page.number, page.text) for page in pages), key=lambda it: it.number)
    ranking = Ranking(collection_of(leaves), parse_query(query))
    return [number for _, number in islice(ranking.leaves(), limit)]


def rank_passages(
    parts: Iterable[Part], query: str, limit: int, max_bytes: int = PASSAGE_BYTES
) -> list[Passage]:
    """Return the best passages, each of at most `max_bytes`, and at most one for a PDF page."""
    leaves: list[Leaf] = []
    homes: list[Part] = []
    for part, pieces in pieces_by_part(parts):
        for stretch in [pieces] if part.page and pieces else stretches(pieces):
            leaves.append(Leaf.of_pieces(len(leaves), stretch))
            homes.append(part)
    ranking = Ranking(collection_of(leaves), parse_query(query))
    excerpts = (
        (homes[number], Excerpt(leaves[number].pieces, ranking.sought, ranking.required))
        for _, number in ranking.leaves()
    )
    passages = []
    for part, excerpt in islice((pair for pair in excerpts if pair[1].is_match), limit):
        place, text = excerpt.passage(max_bytes)
        passages.append(
            Passage(
                place=place,
                part=part.number,
                label=part.label,
                headings=excerpt.best.headings,
                text=text,
            )
        )
    return passages
