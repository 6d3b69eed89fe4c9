"""Text as search terms. Documents and queries pass through the same two steps.

`searchable` removes what a reader ignores; tantivy's analyzer cuts and stems the rest.
A script written without spaces gives one term for each character; queries look for adjacent pairs.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from quire_model.text import HANGUL, UNSPACED_LETTERS, fold

MAX_TERM_BYTES = 200

_UNSPACED = UNSPACED_LETTERS + HANGUL
# A number keeps its decimals and a lone letter (Q2, 3M, H2O) but parts from a word (FY2024, 5mg).
_TOKEN = (
    rf"[{_UNSPACED}]"
    r"|[a-z]?\d+(?:\.\d+)*(?:[a-z](?-u:\b))?"
    rf"|[\p{{L}}\p{{M}}\p{{Nl}}\p{{No}}--[{_UNSPACED}]]+"
)
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_CHUNK = re.compile(rf"[{_UNSPACED}]|(?:[-\u00ad\u2010]\n|[^\s{_UNSPACED}])+")
# These start with their literal, which `re` finds ten times faster than a look-behind.
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_LINE_END_HYPHEN = re.compile(r"-(?<=[^\W\d_]-)[ \t]*\r?\n[ \t]*(?=[^\W\d_])")
_LONGEST_WORD = 40
_REMEMBERED_WORDS = 30_000


def _builder() -> TextAnalyzerBuilder:
    return (
        TextAnalyzerBuilder(Tokenizer.regex(_TOKEN))
        .filter(Filter.remove_long(MAX_TERM_BYTES))
        .filter(Filter.ascii_fold())
    )


_WORDS = _builder().build()
ANALYZER: TextAnalyzer = _builder().filter(Filter.stemmer("english")).build()


def searchable(text: str) -> str:
    """Return `text` without case, accents, ligatures, line-end hyphens or thousands separators."""
    return _LINE_END_HYPHEN.sub("", _fold_characters(text))


def indexable(text: str) -> str:
    """Return `text` folded, and then the halves of each word that a line's end divided.

    Nothing tells `inter-national` from `well-known` there, so both readings can be found.
    """
    pieces = _LINE_END_HYPHEN.split(_fold_characters(text))
    halves = (
        f"\n{before[-_LONGEST_WORD:].split()[-1]} {after[:_LONGEST_WORD].split()[0]}"
        for before, after in pairwise(pieces)
    )
    return "".join((*pieces, *halves))


def _fold_characters(text: str) -> str:
    return _THOUSANDS.sub("", fold(text))


def words_of(text: str) -> list[str]:
    """Return the folded words, one for each of `terms_of(text)`."""
    return _WORDS.analyze(searchable(text))


def terms_of(text: str) -> list[str]:
    return ANALYZER.analyze(searchable(text))


def is_unspaced_term(word: str) -> bool:
    """Whether the word is of a script whose every character is a term."""
    return bool(_IS_UNSPACED.match(word))


def terms_by_line(text: str, among: Iterable[str] = ()) -> list[list[str]]:
    """Return the terms that an index holds for `text`, line by line.

    With `among`, a line that cannot hold any of those terms is spared, and gives one empty term.
    """
    # Stemming changes only a word's end.
    starts = re.compile("|".join(sorted({re.escape(it[: max(len(it) - 2, 2)]) for it in among})))
    return [
        [term for word in line.split() for term in _TERMS[word]]
        if starts.search(line) or not line.isascii() or line.isspace() or not line
        else [""]
        for line in indexable(text).splitlines()
    ]


def located_terms(text: str) -> Iterator[tuple[str, int]]:
    """Yield each term with the offset in `text` of the word that holds it."""
    for chunk in _CHUNK.finditer(text):
        for term in _TERMS[chunk[0]]:
            yield term, chunk.start()


class _TermsOfWords(dict[str, list[str]]):
    """Words repeat, so looking each one up is several times faster than analysing a page whole."""

    def __missing__(self, word: str) -> list[str]:
        terms = terms_of(word)
        if len(self) >= _REMEMBERED_WORDS:
            self.clear()
        if len(word) <= _LONGEST_WORD:
            self[word] = terms
        return terms


_TERMS = _TermsOfWords()
