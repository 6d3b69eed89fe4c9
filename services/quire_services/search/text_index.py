"""The tantivy adapter: BM25 (k1 1.2, b 0.75) over rows that are numbered from 0 as they come.

An index is written once, by one thread, so equal rows always give an equal index.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

import msgspec
import tantivy
from tantivy import Occur

from quire_limits.memory import return_freed_memory
from quire_services.search.analysis import ANALYZER, indexable
from quire_services.search.query import Clause, Terms
from quire_services.search.titles import OPENING_CHARS, figure_share, titles_of

WRITER_HEAP_BYTES = 30_000_000  # More is no faster at these sizes.
MAX_LISTED_GROUPS = 32  # A set of terms takes as long to build as this many take singly.

_SCHEMA = (
    tantivy.SchemaBuilder()
    .add_unsigned_field("row", indexed=True, fast=True)
    .add_unsigned_field("group", indexed=True)
    .add_text_field("text", tokenizer_name="quire")
    .add_text_field("title", tokenizer_name="quire")
    .add_text_field("opening", tokenizer_name="quire", index_option="basic")
    .add_unsigned_field("figures", indexed=True)
    .add_bytes_field("record", stored=True)
    .build()
)


class Row(msgspec.Struct, frozen=True):
    text: str
    group: int = 0
    record: bytes = b""  # Kept as it is, for `TextIndex.record`.
    is_first: bool = False  # Of its document.


class Bonuses(msgspec.Struct, frozen=True):
    """What a matching row gains beside its words' own score."""

    groups: Mapping[float, list[int]] = {}
    title: Mapping[str, float] = {}  # By term.
    figures: float = 0.0


class Sought(msgspec.Struct, frozen=True):
    """Terms in a row, and what it is worth to find them: their rarity, times their standing."""

    terms: Terms
    weight: float
    qualifies: bool  # Otherwise it only adds to the score of a row that matches anyway.


class TextIndex:
    """All methods block. `groups` restricts one to those groups' rows; None means all."""

    def __init__(self, index: tantivy.Index) -> None:
        index.config_reader("manual")
        self._searcher = index.searcher()
        self._size = self._searcher.num_docs

    @classmethod
    def build(cls, rows: Iterable[Row], folder: Path | None = None) -> Self:
        """Index `rows` in an empty folder, or in memory."""
        index = tantivy.Index(_SCHEMA, str(folder) if folder else None)
        index.config_reader("manual")
        index.register_tokenizer("quire", ANALYZER)
        writer = index.writer(WRITER_HEAP_BYTES, 1)
        for number, row in enumerate(rows):
            document = tantivy.Document()
            document.add_unsigned("row", number)
            document.add_unsigned("group", row.group)
            document.add_text("text", indexable(row.text))
            document.add_text("title", indexable("\n".join(titles_of(row.text))))
            document.add_unsigned("figures", round(figure_share(row.text)))
            if row.is_first:
                document.add_text("opening", indexable(row.text[:OPENING_CHARS]))
            if row.record:
                document.add_bytes("record", row.record)
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()
        return_freed_memory()  # Every writer's threads leave about 10 MB in a heap of their own.
        return cls(index)

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls(tantivy.Index.open(str(folder)))

    def scores(self, clauses: Iterable[Clause]) -> dict[int, float]:
        """Return the plain BM25 score of every row that matches any clause."""
        return self._search(_any(map(_spelled, clauses)), self._size)

    def best(
        self,
        sought: Sequence[Sought],
        required: Sequence[Clause],
        groups: Sequence[int] | None,
        bonuses: Bonuses,
        limit: int,
    ) -> dict[int, float]:
        """Score by the caller's weights instead of this index's own, so that indexes compare."""
        counts = {term: self.count(term) for term in {t for item in sought for t in item.terms}}
        present = [item for item in sought if all(counts[term] for term in item.terms)]

        def weighted(item: Sought) -> tantivy.Query:
            own_weight = sum(rarity(counts[term], self._size) for term in item.terms)
            return tantivy.Query.boost_query(_in_a_row(item.terms), item.weight / own_weight)

        if not any(item.qualifies for item in present):
            return {}
        must = [_any(weighted(item) for item in present if item.qualifies)]
        must += [_worth(0, _spelled(clause)) for clause in required]
        must += [] if groups is None else [_worth(0, _in_groups(groups))]
        should = [weighted(item) for item in present if not item.qualifies]
        should += [_worth(bonus, _in_groups(among)) for bonus, among in bonuses.groups.items()]
        should += [
            _worth(bonus, _in_a_row((term,), "title")) for term, bonus in bonuses.title.items()
        ]
        if bonuses.figures:
            should.append(_worth(bonuses.figures, tantivy.Query.term_query(_SCHEMA, "figures", 1)))
        clauses = [(Occur.Must, query) for query in must] + [(Occur.Should, q) for q in should]
        return self._search(tantivy.Query.boolean_query(clauses), limit)

    def count(self, term: str, groups: Sequence[int] | None = None) -> int:
        """Return how many rows hold `term`."""
        everywhere = self._searcher.doc_freq("text", term)
        if groups is None or not everywhere:
            return everywhere
        within = _in_a_row((term,)).and_must_match(_in_groups(groups))
        count: int = self._searcher.search(within, 1).count  # type: ignore[attr-defined]
        return count

    def count_in_a_row(self, terms: Terms, groups: Sequence[int], field: str) -> int:
        within = _in_groups(groups).and_must_match(_in_a_row(terms, field))
        count: int = self._searcher.search(within, 1).count  # type: ignore[attr-defined]
        return count

    def rows_opening_with(self, term: str) -> Iterable[int]:
        count = self._searcher.doc_freq("opening", term)
        return (
            self._search(tantivy.Query.term_query(_SCHEMA, "opening", term, "basic"), count)
            if count
            else ()
        )

    def terms_holding(self, letters: str) -> list[str]:
        pattern = tantivy.Query.regex_query(_SCHEMA, "text", f".*{letters}.*")
        terms = self.terms_starting("") if self._search(pattern, 1) else ()
        return [term for term in terms if letters in term]

    def terms_starting(self, prefix: str) -> list[str]:
        return [term for term, _ in self._searcher.terms_with_prefix("text", prefix)]

    def record(self, row: int) -> bytes:
        found = self._searcher.search(tantivy.Query.term_query(_SCHEMA, "row", row), 1, count=False)
        return bytes(self._searcher.doc(found.hits[0][1]).get_first("record") or b"")

    def _search(self, query: tantivy.Query, limit: int) -> dict[int, float]:
        hits = self._searcher.search(query, max(1, min(limit, self._size)), count=False).hits
        rows = self._searcher.fast_field_values("row", [address for _, address in hits])
        return {int(row or 0): score for row, (score, _) in zip(rows, hits, strict=True)}


def rarity(count: int, total: int) -> float:
    """Return BM25's inverse document frequency."""
    return math.log(1 + (total - count + 0.5) / (count + 0.5))


def _any(queries: Iterable[tantivy.Query]) -> tantivy.Query:
    return tantivy.Query.boolean_query([(Occur.Should, query) for query in queries])


def _worth(score: float, query: tantivy.Query) -> tantivy.Query:
    return tantivy.Query.const_score_query(query, score)


def _in_groups(groups: Sequence[int]) -> tantivy.Query:
    if len(groups) <= MAX_LISTED_GROUPS:
        return _any(tantivy.Query.term_query(_SCHEMA, "group", it, "basic") for it in groups)
    return tantivy.Query.term_set_query(_SCHEMA, "group", groups)


def _spelled(clause: Clause) -> tantivy.Query:
    spellings = [_in_a_row(terms) for terms in clause.spellings]
    return spellings[0] if len(spellings) == 1 else tantivy.Query.disjunction_max_query(spellings)


def _in_a_row(terms: Terms, field: str = "text") -> tantivy.Query:
    if len(terms) == 1:
        return tantivy.Query.term_query(_SCHEMA, field, terms[0], "freq")
    return tantivy.Query.phrase_query(_SCHEMA, field, list(terms))
