"""What one page's text earns for a query."""

from collections.abc import Mapping, Sequence

from quire_services.search.analysis import terms_by_line
from quire_services.search.query import FUNCTION_TERMS, Terms
from quire_services.search.shard import Collection
from quire_services.search.text_index import Sought

K1, B = 1.2, 0.75
OWN_LINE = 2.0  # A keyword that fills its line is a heading or a row's label.
MAX_PAGES_OF_A_TITLE = 3
REMEMBERED_TITLES = 20_000

_TITLES: dict[tuple[str, int, Terms], tuple[bool, int]] = {}


def standing_of_title(collection: Collection, key: str, terms: Terms) -> tuple[bool, int]:
    """Tell whether a title is no running header, and on how many other pages it is mentioned."""
    name = (key, len(collection.coverage[key].indexed), terms)
    if (known := _TITLES.get(name)) is None:
        headed = collection.count_in(key, terms, "title")
        is_own = headed <= MAX_PAGES_OF_A_TITLE
        known = is_own, max(0, collection.count_in(key, terms) - headed) if is_own else 0
        if len(_TITLES) > REMEMBERED_TITLES:
            _TITLES.clear()
        if key:  # A document without a key is known only to this ranking.
            _TITLES[name] = known
    return known


def score_text(text: str, relative_length: float, sought: Sequence[Sought]) -> float:
    """Return BM25, and more for each keyword by how much of some line the query's words fill."""
    terms = {term for item in sought for term in item.terms}
    lines = terms_by_line(text, {it for it in terms if it not in FUNCTION_TERMS} or terms)
    spaced = f" {'  '.join(term for line in lines for term in line)} "
    damping = K1 * (1 - B + B * relative_length)
    score = 0.0
    for item in sought:
        count = spaced.count(f" {'  '.join(item.terms)} ")
        score += item.weight * count * (K1 + 1) / (count + damping)
    weights = {item.terms[0]: item.weight for item in sought if len(item.terms) == 1}
    return score + OWN_LINE * _line_score(lines, weights)


def _line_score(lines: list[list[str]], weights: Mapping[str, float]) -> float:
    shares: dict[str, float] = {}
    for line in lines:
        if not weights.keys().isdisjoint(line):
            words = {term for term in line if not term[0].isdigit()} - FUNCTION_TERMS
            matched = words & weights.keys()
            for term in matched:
                shares[term] = max(shares.get(term, 0), len(matched) / len(words))
    return sum(weight * shares.get(term, 0) for term, weight in weights.items())
