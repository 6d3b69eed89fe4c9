"""The differences in wording between two documents, whatever their formats and line breaks."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, groupby, takewhile
from typing import Literal, NamedTuple

from quire_model.clause_numbers import in_sequence
from quire_model.comparison import NOTE_MARK, Gap, gaps_between, joined, split_number, tokens_of
from quire_model.continuation import continued_table, repeated_header_rows
from quire_model.elements import Block, Cell, Figure, Table
from quire_model.marks import spelled, without
from quire_model.parts import Entry, Part
from quire_model.places import Place
from quire_model.text import unify_typography

MAX_SLIGHT_WORDS = 2  # So few between two differences make them one.
MIN_MOVED_WORDS = 6
OPENING_WORDS = 4
NUMBER = "\0"  # The key of every clause number.
_NOTE_LABEL = re.compile(r"^[\d*†‡]{1,3}[.)]?\s*(?=\D)")
_REFERRING = re.compile(
    r"(?:sub)?(?:section|clause|article|paragraph|schedule|annex|appendix|exhibit|item)s?|§", re.I
)
_DATE = re.compile(r"\d\d?\. [^\W\d]{3,9}\.? \d{4}")
_LEADERS = re.compile(r"[._…]{3,}|•(?=.)|(?<=.)•")  # A bullet on its own is a tick.

Kind = Literal["changed", "removed", "added", "moved", "shifted"]  # The last: to another column.
Renumberings = set[tuple[str, str]]


class Word(NamedTuple):
    key: str
    text: str  # With the space before it.
    place: Place
    column: tuple[int, int] | None = None  # In a table: its own, and how many there are.


class Difference(NamedTuple):
    kind: Kind
    old: Sequence[Word]
    new: Sequence[Word]
    old_place: Place | None  # Of its words or, where it has none, of those beside them.
    new_place: Place | None
    before: Sequence[Word] = ()
    after: Sequence[Word] = ()


class Comparison(NamedTuple):
    differences: list[Difference]
    renumbered: int  # Clauses, and references that follow them.


def wording_of(parts: Iterable[Part], is_printed: bool) -> list[list[Word]]:
    """Return the words of the body, and apart from them those of notes and margins."""
    body, notes, margins = list[Word](), list[Word](), list[Word]()
    previous = None
    for part in parts:
        pair = previous and continued_table(previous, part)
        for entry in part.entries:
            element = entry.element
            if element.layer == "body":
                is_note = isinstance(element, Block) and element.role == "footnote"
                repeated = repeated_header_rows(*pair) if pair and element is pair[1] else 0
                (notes if is_note else body).extend(_words_of(entry, repeated, is_printed))
            elif not is_printed and element.layer != "hidden":
                margins += _words_of(entry, 0, is_printed)
        previous = part
    return [with_figures_restored(words) for words in (body, notes, margins)]


def with_figures_restored(words: list[Word]) -> list[Word]:
    """A figure that opens a paragraph, as in "12.50 EUR", only looks like a clause's number."""
    counts = iter(in_sequence([it.text for it in words if it.key == NUMBER]))
    restored = []
    for word in words:
        if word.key != NUMBER or next(counts):
            restored.append(word)
        else:
            plain = words_in(word.text, word.place, may_count=False)
            restored += (it._replace(column=word.column) for it in plain)
    return restored


def compare(
    old: Sequence[list[Word]],
    new: Sequence[list[Word]],
    is_printed: bool = False,
    numbers: Renumberings | None = None,
) -> Comparison:
    """A printed page breaks words, and shows capitals where a style asks for them."""
    streams = [
        (one, other, gaps_between([it.key for it in one], [it.key for it in other]))
        for one, other in zip(old, new, strict=True)
    ]
    numbers = renumberings(old[0], new[0]) if numbers is None else numbers
    found, references = list[Difference](), 0
    for one, other, gaps in streams:
        real = [it for it in gaps if not _is_typography(one, other, it, is_printed)]
        kept = [it for it in real if not _follows_clause(one, other, it, numbers)]
        references += len(real) - len(kept)
        slight = joined(kept, lambda words: len(words) <= MAX_SLIGHT_WORDS)
        shifted = set(_in_other_columns(one, other, gaps))
        for gap in sorted((*slight, *shifted), key=lambda it: (it.old.start, it.new.start)):
            difference = _difference(one, other, gap)
            found.append(difference._replace(kind="shifted") if gap in shifted else difference)
    return Comparison(_with_moves(found), len(numbers) + references)


def words_in(
    text: str, place: Place, is_heading: bool = False, may_count: bool = True
) -> Iterator[Word]:
    may_count = may_count and not _DATE.fullmatch(text)  # Days follow each other as clauses do.
    number, rest = split_number(text, is_heading) if may_count else ("", text)
    if number:
        yield Word(NUMBER, f" {number}", place)
    gap = " "
    for token in tokens_of(_LEADERS.sub(" ", NOTE_MARK.sub("", rest))):
        if token.isspace():
            gap = " "
        elif key := unify_typography(token).strip():
            yield Word(key, gap + token, place)
            gap = ""


def _words_of(entry: Entry, repeated_rows: int, is_printed: bool) -> Iterator[Word]:
    element = entry.element
    if isinstance(element, Table):
        skipped = element.header_rows if entry.continued else repeated_rows
        for cell in (it for it in element.cells if it.row > skipped):
            place = entry.place_of_rows(cell.row, cell.row)
            column = (cell.column, element.column_count)
            for line in _standing_text(cell, is_printed).split("\n"):
                yield from (
                    it._replace(column=column)
                    for it in words_in(line, place, may_count=cell.column == 1)
                )
    elif isinstance(element, Block):
        text, item = _standing_text(element, is_printed), element.list_item
        if item and item.ordered and not item.continuation:
            yield Word(NUMBER, f" {item.marker}", entry.place)
        text = _NOTE_LABEL.sub("", text) if element.role == "footnote" else text
        yield from words_in(text, entry.place, element.role == "heading", may_count=not item)
    elif isinstance(element, Figure):
        yield from words_in(" ".join(element.labels), entry.place, may_count=False)


def _standing_text(source: Block | Cell, is_printed: bool) -> str:
    """Leave out what is deleted or struck, and a printed page's note marks."""
    text, marks = without("strike", *without("deleted", source.text, source.marks))
    if not is_printed:
        return spelled(text, marks)
    for mark in sorted((it for it in marks if it.kind == "superscript"), key=lambda it: it.start):
        is_mark = re.fullmatch(r"[\d*†‡, ]+", text[mark.start : mark.end])
        if is_mark and re.search(
            r"(?:[^\W\d]{3}|[^\w\s]|^)\s?$", text[max(mark.start - 4, 0) : mark.start]
        ):
            text = text[: mark.start] + " " * (mark.end - mark.start) + text[mark.end :]
    return spelled(text, marks)


def bare_number(number: str) -> str:
    return re.sub(r"^[^\W\d]{3,} |[.:]$", "", number.strip())


def renumberings(old: list[Word], new: list[Word]) -> Renumberings:
    """Return the two numbers of each clause, as known by its opening words, that has a new one."""
    places = [defaultdict[tuple[str, ...], list[str]](list) for _ in range(2)]
    for words, found in zip((old, new), places, strict=True):
        for at in (at for at, word in enumerate(words) if word.key == NUMBER):
            following = words[at + 1 : at + 1 + OPENING_WORDS]
            opening = takewhile(lambda it: it.key != NUMBER, following)
            found[tuple(it.key for it in opening)].append(bare_number(words[at].text))
    return {
        (one, other)
        for opening, before in places[0].items()
        if len(before) == len(after := places[1].get(opening, []))
        for one, other in zip(before, after, strict=True)
        if one != other
    }


def _text(words: Sequence[Word], span: range) -> str:
    return "".join(
        it.text if it.key == NUMBER else it.key for it in words[span.start : span.stop]
    ).replace(" ", "")


def _is_typography(old: list[Word], new: list[Word], gap: Gap, is_printed: bool) -> bool:
    """A number that only one side knows for one, a word cut in two, or a bullet."""
    sides = (old[gap.old.start : gap.old.stop], new[gap.new.start : gap.new.stop])
    if all(it.key == NUMBER for side in sides for it in side):
        return True
    one, other = _text(old, gap.old), _text(new, gap.new)
    if any(it.key == NUMBER for side in sides for it in side):
        return one.rstrip(".") == other.rstrip(".")
    if not is_printed or re.search(r"\d", one + other):  # "1 200" may be two figures.
        return False
    one, other = (re.sub(r"(?<=\w)-(?=\w)", "", it) for it in (one, other))
    return one in (other, other.upper()) or one.upper() == other


def _follows_clause(old: list[Word], new: list[Word], gap: Gap, numbers: Renumberings) -> bool:
    """Tell whether a gap is the number in a reference to a clause that was renumbered."""
    if len(gap.old) != 1 or len(gap.new) != 1:
        return False
    before = [it.key for it in old[max(gap.old.start - 8, 0) : gap.old.start]]
    one, other = old[gap.old.start].key, new[gap.new.start].key
    if before[-1:] == ["("]:
        one, other = f"({one})", f"({other})"
    # Only further numbers may stand between the word and this one: "Sections 2.1, 2.3 and".
    while before and re.fullmatch(r"[\d.,()]+|and|or|to|[a-z]|[ivx]+", before[-1]):
        before.pop()
    return bool(before and _REFERRING.fullmatch(before[-1])) and (one, other) in numbers


def _in_other_columns(old: list[Word], new: list[Word], gaps: Sequence[Gap]) -> Iterator[Gap]:
    """Yield the stretches that both have, but in different columns of a table of one width."""

    def move(pair: tuple[int, int]) -> tuple[int, int] | None:
        one, other = old[pair[0]].column, new[pair[1]].column
        if one and other and one[1] == other[1] and one[0] != other[0]:
            return one[0], other[0]
        return None

    starts = (0, 0)
    for gap in (*gaps, Gap(range(len(old), len(old)), range(len(new), len(new)))):
        shared = zip(range(starts[0], gap.old.start), count(starts[1]))
        for columns, run in groupby(shared, move):
            if columns and (pairs := list(run)):
                yield Gap(*(range(a, z + 1) for a, z in zip(pairs[0], pairs[-1], strict=True)))
        starts = (gap.old.stop, gap.new.stop)


def _difference(old: list[Word], new: list[Word], gap: Gap) -> Difference:
    def place(words: list[Word], span: range) -> Place | None:
        return words[span.start if span else max(span.start - 1, 0)].place if words else None

    return Difference(
        "changed" if gap.old and gap.new else "removed" if gap.old else "added",
        old[gap.old.start : gap.old.stop],
        new[gap.new.start : gap.new.stop],
        place(old, gap.old),
        place(new, gap.new),
        before=old[max(gap.old.start - 8, 0) : gap.old.start],
        after=old[gap.old.stop : gap.old.stop + 5],
    )


def _with_moves(found: list[Difference]) -> list[Difference]:
    """A passage is cut at any of its signs, so two are the same if they go round to each other."""

    def wording(words: Sequence[Word]) -> str:
        return " ".join(it.key for it in words if it.key[0].isalnum()) + " "

    added: defaultdict[int, list[int]] = defaultdict(list)
    for at, it in enumerate(found):
        if it.kind == "added" and len(it.new) >= MIN_MOVED_WORDS:
            added[len(wording(it.new))].append(at)
    taken = set()
    for at, it in enumerate(found):
        text = wording(it.old) if it.kind == "removed" else ""
        signs = sorted(word.key for word in it.old if word.key not in (NUMBER, "."))
        for other in added.get(len(text), ()):
            words = found[other].new
            same_signs = signs == sorted(
                word.key for word in words if word.key not in (NUMBER, ".")
            )
            if other not in taken and same_signs and wording(words) in text * 2:
                found[at] = it._replace(kind="moved", new=words, new_place=found[other].new_place)
                taken.add(other)
                break
    return [it for at, it in enumerate(found) if at not in taken]
