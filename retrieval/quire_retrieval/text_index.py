"""The tantivy adapter: BM25 (k1 1.2, b 0.75) over texts that their owner knows by number."""

from collections.abc import Iterable

import tantivy
from tantivy import Occur

from quire_retrieval.analysis import ANALYZER, indexable
from quire_retrieval.query import Clause, Terms

WRITER_HEAP_BYTES = 20_000_000  # Near tantivy's minimum. More is no faster at these sizes.

_SCHEMA = (
    tantivy.SchemaBuilder()
    .add_unsigned_field("row", fast=True)
    .add_text_field("text", tokenizer_name="quire")
    .build()
)


class TextIndex:
    """An index in memory. Texts are numbered from 0 in the order given."""

    def __init__(self, texts: Iterable[str]) -> None:
        index = tantivy.Index(_SCHEMA)
        index.config_reader("manual")
        index.register_tokenizer("quire", ANALYZER)
        writer = index.writer(WRITER_HEAP_BYTES, 1)
        for row, text in enumerate(texts):
            document = tantivy.Document()
            document.add_unsigned("row", row)
            document.add_text("text", indexable(text))
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
        self._searcher = index.searcher()

    def scores(self, clauses: Iterable[Clause]) -> dict[int, float]:
        """Return the score of every text that matches any clause."""
        query = tantivy.Query.boolean_query([(Occur.Should, _query(clause)) for clause in clauses])
        hits = self._searcher.search(query, max(1, self._searcher.num_docs), count=False).hits
        rows = self._searcher.fast_field_values("row", [address for _, address in hits])
        return {int(row or 0): score for row, (score, _) in zip(rows, hits, strict=True)}


def _query(clause: Clause) -> tantivy.Query:
    spellings = [_in_a_row(terms) for terms in clause.spellings]
    return spellings[0] if len(spellings) == 1 else tantivy.Query.disjunction_max_query(spellings)


def _in_a_row(terms: Terms) -> tantivy.Query:
    if len(terms) == 1:
        return tantivy.Query.term_query(_SCHEMA, "text", terms[0], "freq")
    return tantivy.Query.phrase_query(_SCHEMA, "text", list(terms))
