"""What to look for, given the words that the searched documents hold."""

from functools import cache
from heapq import nlargest

from quire_services.search.query import Clause, Query, Terms, parse_query
from quire_services.search.shard import Collection
from quire_services.search.text_index import Sought, rarity

# The standing of each kind of match, beside a keyword's 1.
IN_A_ROW = 0.4  # On top of what the words earn singly.
AFTER_QUESTION = 0.3
MAX_COMPOUND_QUERY = 4  # Keywords.
MIN_COMPOUND_REST = 3
MAX_COMPOUNDS = 12
MAX_SOUGHT = 200  # Of a very long query, the weightiest.
MIN_MISSPELLED_CHARS = 5
MAX_RESPELLINGS = 2


class Weighing:
    """All methods block."""

    def __init__(self, collection: Collection, query: Query) -> None:
        self._collection = collection
        self._query = query
        self.count = cache(collection.count)
        self.compounds: dict[str, list[str]] = {}  # For each absent word, the terms that hold it.
        self.sought = self._weigh()

    def is_present(self, word: Clause) -> bool:
        return any(all(map(self.count, terms)) for terms in word.spellings)

    def _weigh(self) -> list[Sought]:
        asked = _standings(parse_query(self._query.question))
        sought = []
        has_spelling = {it.spellings[0] for it in self._query.keywords if self.is_present(it)}
        typed = {it.spellings[0]: it.label for it in self._query.keywords}
        for terms, (standing, qualifies) in _standings(self._query).items():
            if terms not in asked:
                standing *= AFTER_QUESTION
            if all(map(self.count, terms)):
                sought.append(Sought(terms, standing * self.rarity(terms), qualifies))
            elif len(terms) == 1 and terms in typed and terms not in has_spelling:
                if compounds := self._compounds(terms[0]):
                    self.compounds[typed[terms]] = compounds
                    sought += (
                        Sought((it,), standing * self.rarity((it,)), True) for it in compounds
                    )
                    continue
                # A lone word may be a name or a code: if it is not there, nothing is found.
                among_others = len(self._query.keywords) > 1
                for meant in self._respellings(terms[0]):
                    sought.append(Sought((meant,), standing * self.rarity((meant,)), among_others))
        return sorted(sought, key=lambda item: (not item.qualifies, -item.weight))[:MAX_SOUGHT]

    def rarity(self, terms: Terms) -> float:
        return sum(rarity(self.count(term), self._collection.leaf_count) for term in terms)

    def _compounds(self, term: str) -> list[str]:
        """Looking through all terms is slow, so a long question does without."""
        if (
            len(term) < MIN_MISSPELLED_CHARS
            or not term.isalpha()
            or len(self._query.keywords) > MAX_COMPOUND_QUERY
        ):
            return []
        holding = {
            it for shard in self._collection.groups for it in shard.index.terms_holding(term)
        }
        longer = sorted(it for it in holding if len(it) >= len(term) + MIN_COMPOUND_REST)
        return nlargest(MAX_COMPOUNDS, filter(self.count, longer), key=self.count)

    def _respellings(self, term: str) -> list[str]:
        """Return the commonest indexed terms that are one slip of the keyboard away."""
        if len(term) < MIN_MISSPELLED_CHARS or not term.isalpha():
            return []
        from rapidfuzz.distance import OSA

        near = {
            other
            for shard in self._collection.groups
            for other in shard.index.terms_starting(term[:2])
            if OSA.distance(term, other, score_cutoff=1) <= 1
        }
        return nlargest(MAX_RESPELLINGS, filter(self.count, sorted(near)), key=self.count)


def _standings(query: Query) -> dict[Terms, tuple[float, bool]]:
    """Give each thing to look for its standing, and say whether it alone makes a hit."""
    kinds = (
        (query.neighbours, IN_A_ROW, False),
        (query.fragments, 1.0, False),
        ((*query.compounds, *query.phrases), IN_A_ROW, True),
        (query.keywords, 1.0, True),
    )
    standings = {}
    for clauses, standing, qualifies in kinds:
        for clause in clauses:
            for terms in clause.spellings:
                standings[terms] = (standing, qualifies)
    # Its fragments already count in full.
    for word in query.keywords:
        if len(word.spellings[0]) > 1 and (word.spellings[0][0],) in standings:
            standings[word.spellings[0]] = (IN_A_ROW, True)
    return standings
