"""Any text as a query. There are no operators, so nothing that a user types is a syntax error."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

import msgspec

from quire_model.errors import Code, QuireError
from quire_services.search.analysis import (
    is_unspaced_term,
    located_terms,
    searchable,
    terms_of,
    words_of,
)

MAX_QUERY_CHARS = 10_000
# Each spelling is a further phrase query, so a long quotation is only tried as it was typed.
MAX_RESPELLED_WORDS = 16

Terms = tuple[str, ...]

# A mark after a digit is an inch sign.
_QUOTED = re.compile(r'(?<!\d)"([^"]+)"|[“„]([^“”„]+)[”“]|«([^«»]+)»|「([^「」]+)」')
_AMOUNT = re.compile(r"([1-9][0-9]{1,14})(?:\.([0-9]{1,2}))?")
_QUESTION = re.compile(r".*[^\s?][?？]", re.DOTALL)
_PAGE = re.compile(r"\b(?:(first|cover|last) page|(?:page|p\.) ?([0-9]{1,5}))\b", re.IGNORECASE)
_FUNCTION_WORDS = frozenset(
    """a about all also am an and any are as at be been being but by can could did do does for from
    had has have he her his how i if in into is it its many me much my of on or our please s she
    should so some such t than that the their them then there these they this those to us was we
    were what when where which who whom whose why will with would you your""".split()
)


FUNCTION_TERMS = frozenset(terms_of(" ".join(_FUNCTION_WORDS)))


class Clause(msgspec.Struct, frozen=True):
    """One thing to look for: a word, or words in a row. Any of its spellings is a match."""

    label: str
    spellings: tuple[Terms, ...]
    minor: bool = False  # A function word, such as "the".


class Query(msgspec.Struct, frozen=True):
    text: str
    words: tuple[Clause, ...]  # In a script without spaces, each pair of characters is a word.
    fragments: tuple[Clause, ...]  # The letters and the digits of a word such as `FY2024`.
    compounds: tuple[Clause, ...]  # Typed as one, indexed as several: `e-mail`, `max_size`.
    phrases: tuple[Clause, ...]  # Typed in quotation marks.
    neighbours: tuple[Clause, ...]  # Keywords that follow each other in the query.
    only_phrases: bool

    @property
    def keywords(self) -> tuple[Clause, ...]:
        """The words that carry the meaning: all of them, if there are only function words."""
        return tuple(word for word in self.words if not word.minor) or self.words

    @property
    def question(self) -> str:
        """The text up to its last question mark. What follows says how to answer, not what."""
        asked = _QUESTION.match(self.text)
        return asked[0] if asked and words_of(asked[0]) else self.text

    def named_pages(self, page_count: int) -> list[int]:
        """Return the pages that the query refers to, as in "the chart on page 12"."""
        ends = {"first": 1, "cover": 1, "last": page_count}
        named = (ends.get(end.lower()) or int(n or 0) for end, n in _PAGE.findall(self.text))
        return list(dict.fromkeys(named))


def parse_query(text: str) -> Query:
    if len(text) > MAX_QUERY_CHARS:
        raise QuireError(
            Code.QUERY_TOO_LONG,
            f"The query is longer than {MAX_QUERY_CHARS} characters. Keep its telling words.",
        )
    quoted = [words_of(found[found.lastindex or 0]) for found in _QUOTED.finditer(text)]
    typed = [(piece, words_of(piece)) for piece in text.split()]
    words = [word for piece, parts in typed for word in _words(piece, parts)]
    mixed = [word.label for word in words if not is_unspaced_term(word.label)]
    return Query(
        text=text,
        words=_distinct(sorted(words, key=lambda word: word.minor)),
        fragments=_distinct(
            _word(part) for parts in map(words_of, mixed) if len(parts) > 1 for part in parts
        ),
        compounds=_distinct(_in_a_row(parts) for _, parts in typed if _is_compound(parts)),
        phrases=_distinct(_in_a_row(parts) for parts in quoted if parts),
        neighbours=_distinct(_neighbours(words)),
        only_phrases=not words_of(_QUOTED.sub(" ", text)),
    )


def _words(typed: str, parts: list[str]) -> Iterator[Clause]:
    # "IT", "US" and "WHO" are names.
    abbreviation = len(parts) == 1 and len(parts[0]) > 1 and typed.isupper()
    for unspaced, group in groupby(parts, is_unspaced_term):
        run = list(group)
        if unspaced and len(run) > 1:
            yield from (Clause("".join(pair), (pair,)) for pair in pairwise(run))
        else:
            for word in _rejoined(run, searchable(typed)):
                yield _word(word, minor=word in _FUNCTION_WORDS and not abbreviation)


def _word(word: str, *, minor: bool = False) -> Clause:
    spellings = (tuple(terms_of(it)) or (it,) for it in (word, *_same_amounts(word)))
    return Clause(word, tuple(dict.fromkeys(spellings)), minor)


def _same_amounts(word: str) -> list[str]:
    """Spell an amount with more or fewer zeros, and as in Europe. 2.1 is a clause, and no 2.10."""
    if not (found := _AMOUNT.fullmatch(word)):
        return []
    whole, cents = found[1], (found[2] or "").ljust(2, "0")
    endings = [cents, *[cents[0]] * (cents[1] == "0"), *[""] * (cents == "00")]
    spelled = [f"{whole}.{it}".rstrip(".") for it in endings]
    if len(whole) > 3:
        spelled += [f"{int(whole):,}".replace(",", sign) + f",{cents}" for sign in ". "]
    return spelled + [f"{whole},{cents}"] * (cents != "00")


def _rejoined(parts: list[str], folded: str) -> list[str]:
    """Join letters to the digits that they touch, so that `INV204` does not find `INV205`."""
    words = parts[:1]
    for before, part in pairwise(parts):
        if before + part in folded and not (before[-1].isdigit() and part[0].isdigit()):
            words[-1] += part
        else:
            words.append(part)
    return words


def _is_compound(parts: list[str]) -> bool:
    possessive = parts[1:] == ["s"]
    return len(parts) > 1 and not possessive and not any(map(is_unspaced_term, parts))


def _in_a_row(words: list[str]) -> Clause:
    """Also spell the words with any two of them joined, as a hyphen at a line's end leaves them."""
    texts = [words]
    if len(words) <= MAX_RESPELLED_WORDS:
        texts += [
            [*words[:at], first + second, *words[at + 2 :]]
            for at, (first, second) in enumerate(pairwise(words))
            if first.isalpha() and second.isalpha()
        ]
    spellings = (tuple(terms_of(" ".join(text))) for text in texts)
    return Clause(" ".join(words), tuple(dict.fromkeys(filter(None, spellings))))


def _neighbours(words: list[Clause]) -> Iterator[Clause]:
    """Pair each keyword with the next, along with the function words between them."""
    major = [at for at, word in enumerate(words) if not word.minor]
    for first, last in pairwise(major):
        run = words[first : last + 1]
        if not any(is_unspaced_term(word.label) for word in run):
            terms = tuple(term for word in run for term in word.spellings[0])
            yield Clause(" ".join(word.label for word in run), (terms,))


def _distinct(clauses: Iterable[Clause]) -> tuple[Clause, ...]:
    first: dict[tuple[Terms, ...], Clause] = {}
    for clause in clauses:
        first.setdefault(clause.spellings, clause)
    return tuple(first.values())


def find_clauses(clauses: Sequence[Clause], text: str) -> Iterator[tuple[Clause, int]]:
    """Yield each occurrence of a clause in `text`, with its offset, from the start."""
    by_first_term: dict[str, list[tuple[Clause, Terms]]] = {}
    for clause in clauses:
        for spelling in clause.spellings:
            by_first_term.setdefault(spelling[0], []).append((clause, spelling))
    located = list(located_terms(text))
    terms = tuple(term for term, _ in located)
    for at, (term, offset) in enumerate(located):
        for clause, spelling in by_first_term.get(term, ()):
            if terms[at : at + len(spelling)] == spelling:
                yield clause, offset
