"""Which documents a query is about, by what each says of itself: its name and its first page."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from quire_services.search.analysis import terms_of
from quire_services.search.query import Query, Terms
from quire_services.search.shard import Collection
from quire_services.search.text_index import rarity

MIN_OWN_SHARE = 0.8  # Of the pages with a word, those in the documents that it names.
MAX_NAMED_SHARE = 0.5  # Of all documents. A word on more first pages names none.
MIN_USES = 3  # A word that only a first page gives must go on through its documents.
MAX_NAMING_WORDS = 24
ON_FIRST_PAGE = 0.4  # Beside a name's 1.
_SHORT_YEAR = re.compile(r"[^\W\d]{2}['’]?(\d\d)")


class Subjects(NamedTuple):
    fits: dict[str, float]  # For each document, from 0 to 1: how well its year or the like fits.
    terms: set[str]  # The words that named them.


def find_subjects(collection: Collection, query: Query, count: Callable[[str], int]) -> Subjects:
    """A word names documents if it stands at their head and is little used in any other."""
    if len(collection.names) < 2:
        return Subjects({}, set())
    in_name: defaultdict[Terms, set[str]] = defaultdict(set)
    for key, held in words_in_names(query, collection.names).items():
        for terms in held:
            in_name[terms].add(key)
    words = [it.spellings[0] for it in (*query.keywords, *query.fragments)][:MAX_NAMING_WORDS]
    named: defaultdict[str, set[Terms]] = defaultdict(set)
    for terms in dict.fromkeys((*in_name, *(it for it in words if len(it) == 1))):
        if not terms[0].isdigit():
            for key in _named_by(terms, in_name[terms], collection, count):
                named[key].add(terms)
    if not named:
        return Subjects({}, set())
    details = _details(query, collection.only(named))
    # Those that the same words name compete, and each such group has a best one.
    best: defaultdict[frozenset[Terms], float] = defaultdict(float)
    for key, held in named.items():
        best[frozenset(held)] = max(best[frozenset(held)], details[key])
    most = max(map(len, named.values()))
    fits = {
        key: (details[key] / top if (top := best[frozenset(held)]) else 1) * len(held) / most
        for key, held in named.items()
    }
    return Subjects(fits, {term for held in named.values() for terms in held for term in terms})


def _named_by(
    terms: Terms, by_name: set[str], collection: Collection, count: Callable[[str], int]
) -> set[str]:
    if len(terms) > 1:  # Two words that a name runs together.
        return by_name
    uses = count(terms[0])
    keys = by_name | (collection.opening_with(terms[0]) if uses else set())
    if not keys or len(keys) > MAX_NAMED_SHARE * len(collection.names):
        return set()
    own = collection.only(keys).count(terms[0]) if uses else 0
    return (
        keys if own >= MIN_OWN_SHARE * uses and (by_name or own >= MIN_USES * len(keys)) else set()
    )


def _details(query: Query, subjects: Collection) -> dict[str, float]:
    """Score what tells documents on one subject apart: their names' other words, and numbers."""
    scores, total = dict.fromkeys(subjects.names, 0.0), len(subjects.names)
    words = [it.spellings[0] for it in (*query.keywords, *query.fragments)]
    terms = {it[0] for it in words if len(it) == 1}
    terms |= {
        f"20{found[1]}" for it in query.keywords if (found := _SHORT_YEAR.fullmatch(it.label))
    }
    # A later document repeats the figures of earlier years, so the latest year counts most.
    latest = max((it for it in terms if len(it) == 4 and it.startswith(("19", "20"))), default="")
    for term in sorted(terms):
        by_name = {key for key, name in subjects.names.items() if term in _terms_of_name(name)}
        by_page = subjects.opening_with(term) if any(map(str.isdigit, term)) else set()
        weight = 2 if term == latest else 1 if by_page or by_name else 0
        for keys, share in ((by_name, 1), (by_page - by_name, ON_FIRST_PAGE)):
            for key in keys if len(keys) < total else ():
                scores[key] += weight * share * rarity(len(by_name) or len(by_page), total)
    return scores


def words_in_names(query: Query, names: Mapping[str, str]) -> dict[str, set[Terms]]:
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


@lru_cache(maxsize=50_000)
def _terms_of_name(name: str) -> frozenset[str]:
    stem = name.rpartition(".")[0]
    return frozenset(
        terms_of(f"{stem} {re.sub(r'(?<=[a-z])(?=[A-Z])|(?<=[0-9]{4})(?=[^0-9])', ' ', stem)}")
    )
