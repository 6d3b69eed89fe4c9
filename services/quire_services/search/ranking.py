"""Which pages answer a query best.

tantivy finds the candidates, and the best are scored again here with statistics of the searched
documents alone. So the order does not depend on how pages are spread over shards.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, groupby, islice
from math import log1p
from operator import itemgetter

from msgspec.structs import replace

from quire_services.search.analysis import terms_of
from quire_services.search.page_score import score_text, standing_of_title
from quire_services.search.query import FUNCTION_TERMS, Clause, Query, Terms
from quire_services.search.shard import Collection, Shard
from quire_services.search.subjects import Subjects, find_subjects, words_in_names
from quire_services.search.text_index import Bonuses, Sought, rarity
from quire_services.search.titles import figure_share, titles_of
from quire_services.search.weighing import Weighing

# The standing of each kind of match, beside a keyword's 1.
IN_FILE_NAME = 3.0
# A word that has picked out a file by its name says little about which of its pages is meant.
SPENT_ON_NAME = 0.2

IN_TITLE = 1.0
# These are shares of the best match's score.
AS_TITLE = 0.2  # The query's words are the page's whole title.
FULL_OF_FIGURES = 0.35
OFTEN_CITED = 0.1  # Times the logarithm of the pages that mention its title.
FITTING_SUBJECT = 0.8  # Of the documents on one subject, the one of the right year.
RESCORED = 24
FIRST_DEPTH = 100

LeafName = tuple[str, int]  # A document's key, and a leaf's number.


class Ranking:
    """All methods block. `subjects` is given for the ranking among the documents that they name."""

    def __init__(
        self,
        collection: Collection,
        query: Query,
        subjects: Subjects | None = None,
        *,
        needs_all: bool = False,
    ) -> None:
        self.query = query
        self.phrases_dropped = False
        self._collection = collection
        self._words = words = Weighing(collection, query)
        self.compounds, self.sought = words.compounds, words.sought
        self._in_name = words_in_names(query, collection.names)
        self._order = {key: position for position, key in enumerate(collection.names)}
        self._subjects = subjects
        self._bonuses = {} if subjects else _name_bonuses(self._in_name, len(collection.names))
        self._scale = 0.0
        present = [it for it in query.keywords if self._words.is_present(it)]
        self.required: Sequence[Clause] = (*query.phrases, *(present if needs_all else ()))
        # In a longer question, quotation marks often only set off a name.
        if query.phrases and not (needs_all or query.only_phrases or self._candidates(1)):
            self.required, self.phrases_dropped = (), True
        named = (
            Subjects({}, set())
            if subjects or needs_all
            else find_subjects(collection, query, self._words.count)
        )
        self._fits = named.fits
        self._among_subjects = (
            Ranking(collection.only(named.fits), query, named) if named.fits else None
        )
        if self._among_subjects:
            self._among_subjects.required = self.required
        # Documents that have a word in their name alone.
        self.by_name = [
            (key, min(indexed))
            for key, held in self._in_name.items()
            if (indexed := collection.coverage[key].indexed)
            and not all(self._words.count(it[0]) for it in held)
        ] * (not (query.phrases or needs_all))

    @property
    def absent(self) -> list[str]:
        """The query's words that are in no document and in no name."""
        named = {terms for held in self._in_name.values() for terms in held}
        return [
            it.label
            for it in self.query.keywords
            if not self._words.is_present(it) and it.spellings[0] not in named
        ]

    @property
    def likeliest(self) -> set[str]:
        """The documents that the query is about. None, if it names none."""
        best = max(self._fits.values(), default=0)
        return {key for key, fit in self._fits.items() if fit > best / 2}

    def leaves(self) -> Iterator[LeafName]:
        """Yield every matching leaf once, best first."""
        seen: set[LeafName] = set()
        first = self._among_subjects.leaves() if self._among_subjects else ()
        for name in chain(first, self._unless_found(seen), self._ranked()):
            if name not in seen:
                seen.add(name)
                yield name

    def _unless_found(self, seen: set[LeafName]) -> Iterator[LeafName]:
        found = {key for key, _ in seen}
        yield from (name for name in self.by_name if name[0] not in found)

    def _ranked(self) -> Iterator[LeafName]:
        yield from self._best
        found, depth = self._best, FIRST_DEPTH
        while len(found) >= depth:
            depth *= 4
            found = self._candidates(depth)
            yield from found

    @cached_property
    def _best(self) -> list[LeafName]:
        if not (plain := self._candidates(1)):
            return []
        # What a page is worth before any word is matched is measured by the best match.
        self._scale = self._score_of_words(plain[0])
        if self._subjects:
            self._bonuses = {
                key: FITTING_SUBJECT * self._scale * round(fit, 1)
                for key, fit in self._subjects.fits.items()
            }
        first = self._candidates(FIRST_DEPTH)
        return (
            sorted(first[:RESCORED], key=lambda name: (-self._score(name), self._tie(name)))
            + first[RESCORED:]
        )

    def sought_in(self, key: str) -> list[Sought]:
        """Return what to look for in one document's pages."""
        if self._among_subjects and key in self._fits:
            return self._among_subjects.sought_in(key)
        spent = {term for terms in self._in_name.get(key, ()) for term in terms}
        spent |= self._subjects.terms if self._subjects else set()
        return [
            Sought(it.terms, it.weight * SPENT_ON_NAME, it.qualifies)
            if spent >= set(it.terms)
            else it
            for it in self.sought
        ]

    def _candidates(self, depth: int) -> list[LeafName]:
        # A run with function words is slow to find, and is left to the second scoring.
        sought = [it for it in self.sought if it.qualifies or len(it.terms) <= 2]
        if self._subjects:
            sought = [it for it in self.sought_in("") if it.qualifies or len(it.terms) <= 2]
        title = {term: IN_TITLE / 2 * weight for term, weight in self._title_weights.items()}
        priors = Bonuses(title=title, figures=self._figures_worth) if self._scale else Bonuses()
        scored: list[tuple[float, Shard, int]] = []
        for shard, groups in self._collection.views():
            bonuses = defaultdict(list)
            for group in self._collection.groups[shard] if self._bonuses else ():
                if bonus := self._bonuses.get(shard.spans[group].key):
                    bonuses[bonus].append(group)
            best = shard.index.best(
                sought, self.required, groups, replace(priors, groups=bonuses), depth
            )
            scored += [(score, shard, row) for row, score in best.items()]
        scored.sort(key=itemgetter(0), reverse=True)
        names: dict[LeafName, None] = {}
        for _, equals in groupby(scored, itemgetter(0)):
            if len(names) >= depth:
                break
            tied = sorted((shard.name_of(row) for _, shard, row in equals), key=self._tie)
            names |= dict.fromkeys(tied)
        return list(islice(names, depth))

    def _tie(self, name: LeafName) -> tuple[int, int]:
        return self._order[name[0]], name[1]

    @cached_property
    def _title_weights(self) -> dict[str, float]:
        """A page is often named after the question, where words otherwise count for little."""
        spent = self._subjects.terms if self._subjects else set()
        terms = (it.terms for it in self.sought if len(it.terms) == 1 and it.terms[0] not in spent)
        return {it[0]: self._words.rarity(it) for it in terms if not it[0][0].isdigit()}

    @property
    def _figures_worth(self) -> float:
        """A question with a year or an amount is likely to be answered by a table."""
        return FULL_OF_FIGURES * self._scale * any(map(str.isdigit, self.query.text))

    def _score_of_words(self, name: LeafName) -> float:
        text = self._collection.leaf(*name).text
        length = len(text) * self._collection.leaf_count / max(1, self._collection.chars)
        return score_text(text, length, self.sought_in(name[0]))

    def _score(self, name: LeafName) -> float:
        key, text = name[0], self._collection.leaf(*name).text
        matched = cited = 0.0
        for terms in map(tuple, map(terms_of, titles_of(text))):
            words = {it for it in terms if not it[0].isdigit()} - FUNCTION_TERMS
            held = words & self._title_weights.keys()
            if held or len(words) > 1:
                is_own, mentions = standing_of_title(self._collection, key, terms)
                share = is_own * len(held) / len(words)
                worth = (
                    IN_TITLE * sum(self._title_weights[it] for it in held)
                    + AS_TITLE * self._scale * min(len(held), 2) / 2
                )
                matched, cited = (
                    max(matched, share * worth),
                    max(cited, mentions * (len(words) > 1)),
                )
        cited *= name[1] > 1  # A first page's title is the whole document's.
        prior = OFTEN_CITED * self._scale * log1p(cited) + self._figures_worth * figure_share(text)
        return self._score_of_words(name) + matched + prior + self._bonuses.get(key, 0)


def _name_bonuses(in_name: Mapping[str, set[Terms]], name_count: int) -> dict[str, float]:
    """Favour the documents whose names hold keywords, by how few names do."""
    counts = Counter(terms for held in in_name.values() for terms in held)
    return {
        key: IN_FILE_NAME * sum(rarity(counts[terms], name_count) for terms in sorted(held))
        for key, held in in_name.items()
    }
