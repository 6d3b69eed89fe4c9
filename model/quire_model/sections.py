"""Where a numbered clause or a labelled division starts and ends, for reading and for editing."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from quire_model.comparison import split_number

# How far out each kind of division stands: a part holds items, and an item holds notes.
_RANKS = {
    **dict.fromkeys(("part", "book", "appendix", "annex", "exhibit", "schedule"), 0),
    **dict.fromkeys(("chapter", "article", "unit"), 1),
    **dict.fromkeys(("item", "section"), 2),
    "note": 3,
}
_DIVISION = re.compile(
    rf"({'|'.join(_RANKS)})\s+(\d{{1,3}}[a-z]?|(?-i:[IVXL]{{1,6}}|[A-Z]))\b(?![.,]\d)",
    re.IGNORECASE,
)
_SOUGHT = re.compile(
    r"(?i:clause |section |article |paragraph |§ ?)?(\d+(?:\.\d+)*|[IVXL]+)\.?((?: ?\(\w{1,6}\))*)"
)
_DECIMAL = re.compile(r"\d+(?:\.\d+)*")
LIST_DEPTH = 10  # Of a list's first level, below all headings.
TYPED_DEPTH = 50


class Division(NamedTuple):
    label: str
    number: str

    def is_ended_by(self, later: "Division") -> bool:
        return later != self and _RANKS[later.label] <= _RANKS[self.label]


def division_of(title: str) -> Division | None:
    found = _DIVISION.match(title)
    return Division(found[1].lower(), found[2].lower()) if found else None


class Opening(NamedTuple):
    """A heading, or a paragraph with a number."""

    number: str
    depth: int

    @property
    def is_heading(self) -> bool:
        return self.depth < LIST_DEPTH


def opening_of(
    text: str, heading_level: int = 0, marker: str = "", list_level: int = 0
) -> Opening | None:
    number = marker or split_number(text[:80], bool(heading_level))[0]
    number = re.sub(r"^(?:[^\W\d]{3,}\s+|§\s*)|[.:]$", "", number.strip())
    if heading_level:
        return Opening(number, heading_level)
    return Opening(number, LIST_DEPTH + list_level if marker else TYPED_DEPTH) if number else None


def is_clause_number(name: str) -> bool:
    return bool(_SOUGHT.fullmatch(name.strip()))


def find_clauses(openings: Sequence[Opening], name: str) -> list[range]:
    """Return the openings of each clause with a number such as "2.1" or "Section 2.1(a)".

    A number that is only typed counts last, since a table of contents has those too.
    """
    if not (sought := _SOUGHT.fullmatch(name.strip())):
        return []
    starts = [at for at, it in enumerate(openings) if it.number == sought[1]]
    kind = min((_kind(openings[at]) for at in starts), default=0)
    spans = [range(at, _end(openings, at)) for at in starts if _kind(openings[at]) == kind]
    for step in re.findall(r"\w+", sought[2]):
        inner = (
            [at for at in span[1:] if openings[at].number.strip("()") == step] for span in spans
        )
        starts = [min(found, key=lambda at: openings[at].depth) for found in inner if found]
        spans = [range(at, _end(openings, at)) for at in starts]
    return spans


def _kind(opening: Opening) -> int:
    return (not opening.is_heading) + (opening.depth == TYPED_DEPTH)


def _end(openings: Sequence[Opening], start: int) -> int:
    later = range(start + 1, len(openings))
    return next((at for at in later if _ends(openings[start], openings[at])), len(openings))


def _ends(own: Opening, later: Opening) -> bool:
    if not _DECIMAL.fullmatch(own.number):
        return later.depth <= own.depth
    if not _DECIMAL.fullmatch(later.number):
        return later.is_heading and later.depth <= own.depth
    ours, theirs = ([int(it) for it in each.number.split(".")] for each in (own, later))
    if theirs[: len(ours)] == ours and len(theirs) > len(ours):
        return False
    # A list inside a clause counts from 1 again.
    is_next = (
        theirs[:-1] == ours[: len(theirs) - 1] and theirs[-1] > ours[len(theirs) - 1]
        if len(theirs) <= len(ours)
        else True
    )
    is_outer = later.is_heading and later.depth <= own.depth
    return is_outer or (
        is_next and _kind(later) <= _kind(own) and (len(theirs) > 1 or later.depth <= own.depth)
    )
