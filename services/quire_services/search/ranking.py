"""Which pages answer a query best.

tantivy finds the candidates, and the best are scored again here with statistics of the searched
documents alone. So the order does not depend on how pages are spread over shards.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from heapq import nlargest
from itertools import islice

from quire_services.search.analysis import terms_by_line, terms_of
from quire_services.search.query import FUNCTION_TERMS, Clause, Query, Terms, parse_query
from quire_services.search.shard import Collection
from quire_services.search.text_index import Sought, rarity

K1, B = 1.2, 0.75
# The standing of each kind of match, beside a keyword's 1.
IN_A_ROW = 0.4  # On top of what the words earn singly.
AFTER_QUESTION = 0.3
OWN_LINE = 2.0  # A keyword that fills its line is a heading or a row's label.
IN_FILE_NAME = 3.0
# A word that has picked out a file by its name says little about which of its pages is meant.
SPENT_ON_NAME = 0.2

RESCORED = 24
FIRST_DEPTH = 100
MAX_SOUGHT = 200  # Of a very long query, the weightiest.
MIN_MISSPELLED_CHARS = 5
MAX_RESPELLINGS = 2

LeafName = tuple[str, int]  # A document's key, and a leaf's number.


class Ranking:
    """All methods block."""

    def __init__(self, collection: Collection, query: Query) -> None:
        self.query = query
        self.required: Sequence[Clause] = query.phrases
        self.phrases_dropped = False
        self._collection = collection
        self._count = cache(collection.count)
        self.sought = self._weigh()
        self._in_name = _words_in_names(query, collection.names)
        self._bonuses = _name_bonuses(self._in_name, len(collection.names))
        self._order = {key: position for position, key in enumerate(collection.names)}
        self._first = self._candidates(FIRST_DEPTH)
        # In a longer question, quotation marks often only set off a name.
        if self.required and not self._first and not query.only_phrases:
            self.required, self.phrases_dropped = (), True
            self._first = self._candidates(FIRST_DEPTH)

    def leaves(self) -> Iterator[LeafName]:
        """Yield every matching leaf once, best first."""
        best = sorted(
            self._first[:RESCORED], key=lambda name: (-self._score(name), self._tie(name))
        )
        found, depth = best + self._first[RESCORED:], FIRST_DEPTH
        seen: set[LeafName] = set()
        while True:
            yield from (name for name in found if name not in seen)
            if len(found) < depth:
                return
            seen.update(found)
            depth *= 4
            found = self._candidates(depth)

    def sought_in(self, key: str) -> list[Sought]:
        """Return what to look for in one document's pages."""
        spent = {term for terms in self._in_name.get(key, ()) for term in terms}
        return [
            Sought(it.terms, it.weight * SPENT_ON_NAME, it.qualifies)
            if spent >= set(it.terms)
            else it
            for it in self.sought
        ]

    def _weigh(self) -> list[Sought]:
        asked = _standings(parse_query(self.query.question))
        sought = []
        for terms, (standing, qualifies) in _standings(self.query).items():
            if terms not in asked:
                standing *= AFTER_QUESTION
            if all(map(self._count, terms)):
                sought.append(Sought(terms, standing * self._rarity(terms), qualifies))
            elif len(terms) == 1 and qualifies:
                # A lone word may be a name or a code: if it is not there, nothing is found.
                among_others = len(self.query.keywords) > 1
                for meant in self._respellings(terms[0]):
                    sought.append(Sought((meant,), standing * self._rarity((meant,)), among_others))
        return sorted(sought, key=lambda item: (not item.qualifies, -item.weight))[:MAX_SOUGHT]

    def _rarity(self, terms: Terms) -> float:
        return sum(rarity(self._count(term), self._collection.leaf_count) for term in terms)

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
        return nlargest(MAX_RESPELLINGS, filter(self._count, sorted(near)), key=self._count)

    def _candidates(self, depth: int) -> list[LeafName]:
        # A run with function words is slow to find, and is left to the second scoring.
        sought = [it for it in self.sought if it.qualifies or len(it.terms) <= 2]
        scored = []
        for shard, groups in self._collection.views():
            bonuses = defaultdict(list)
            for group in self._collection.groups[shard] if self._bonuses else ():
                if bonus := self._bonuses.get(shard.spans[group].key):
                    bonuses[bonus].append(group)
            best = shard.index.best(sought, self.required, groups, bonuses, depth)
            scored += [(score, shard.name_of(row)) for row, score in best.items()]
        scored.sort(key=lambda pair: (-pair[0], self._tie(pair[1])))
        return list(islice(dict.fromkeys(name for _, name in scored), depth))

    def _tie(self, name: LeafName) -> tuple[int, int]:
        return self._order[name[0]], name[1]

    def _score(self, name: LeafName) -> float:
        text = self._collection.leaf(*name).text
        length = len(text) * self._collection.leaf_count / max(1, self._collection.chars)
        return score_text(text, length, self.sought_in(name[0])) + self._bonuses.get(name[0], 0)


def score_text(text: str, relative_length: float, sought: Sequence[Sought]) -> float:
    """Return BM25, and more for each keyword by how much of some line the query's words fill."""
    lines = terms_by_line(text)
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


def _words_in_names(query: Query, names: Mapping[str, str]) -> dict[str, set[Terms]]:
    """Return the query's words that each document's name holds. Names run words together."""
    by_term: dict[str, Terms] = {
        word.spellings[0][0]: word.spellings[0]
        for word in (*query.keywords, *query.fragments)
        if len(word.spellings[0]) == 1
    }
    for pair in query.neighbours:
        if len(joined := terms_of(pair.label.replace(" ", ""))) == 1:
            by_term[joined[0]] = pair.spellings[0]
    held = {key: _terms_of_name(name) & by_term.keys() for key, name in names.items()}
    return {key: {by_term[term] for term in terms} for key, terms in held.items() if terms}


def _name_bonuses(in_name: Mapping[str, set[Terms]], name_count: int) -> dict[str, float]:
    """Favour the documents whose names hold keywords, by how few names do."""
    counts = Counter(terms for held in in_name.values() for terms in held)
    return {
        key: IN_FILE_NAME * sum(rarity(counts[terms], name_count) for terms in sorted(held))
        for key, held in in_name.items()
    }


@lru_cache(maxsize=50_000)
def _terms_of_name(name: str) -> frozenset[str]:
    return frozenset(terms_of(name.rpartition(".")[0]))
