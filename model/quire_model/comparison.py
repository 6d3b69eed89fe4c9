"""What two versions share. Redlines, `compareWith` and drift all rest on this."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from quire_model.text import is_unspaced

MAX_COMPARED_PAIRS = 50_000_000  # Items of one side by items of the other: 6 MB of bits.
ANCHOR_ITEMS = 4
MAX_PAIRINGS = 250_000  # Likenesses worked out for one stretch.
MIN_LIKENESS = 0.5

NOTE_MARK = re.compile(r"\[\^\w+\]:?")  # One new footnote renumbers all the later ones.
_TOKEN = re.compile(r"\d+(?:[.,]\d+)+|\w+|\s+|.", re.DOTALL)
_INSIDE_A_FIGURE = re.compile(
    r"""(?<=\d)\d | (?<=\d)[.,'’:/]\d | (?<=[\s(]\.)\d | (?<=^\.)\d
    | (?<=\d[.,'’:/]) (?!(?:(?<=[./]\d[./]) | (?<=[./]\d\d[./]))\d{4}) \d  # Not a date's year.
    | (?<=\d)(?<!\d{4})[\ \xa0\u202f]\d{3}(?!\d) | (?<=\d[\ \xa0\u202f])(?<!\d{4}.)\d{3}(?!\d)""",
    re.VERBOSE,
)
_ENUMERATOR = r"\d{1,3}(?:\.\d{1,3})+\.?|\d{1,3}[.)]|[A-Z]\.|[IVX]{1,5}\."
_BRACKETED = r"\(?(?:[a-zA-Z]{1,2}|[ivxlc]{1,6}|\d{1,2})\)"
_LABEL = r"(?i:article|section|clause|chapter|part|schedule|annex|appendix|exhibit|artikel|§)"
# What follows must open a sentence, so that "2.5 million" keeps its figure.
_NUMBER = re.compile(
    rf"(?:{_LABEL}\s*(?:\d+(?:\.\d+)*|[IVXL]+|[A-Z])[.:]?|{_ENUMERATOR})\s+(?![a-z\d%$€£])"
    rf"|{_BRACKETED}\s+"
)
_HEADING_NUMBER = re.compile(r"\d{1,2}\s+(?=[^\W\da-z])")


class Gap(NamedTuple):
    """What stands in each version between two stretches that they share."""

    old: range
    new: range


def cuts_a_figure(text: str, start: int, end: int) -> bool:
    """Tell whether a stretch starts or ends inside a figure, as "30" does in 130 and 1,300."""
    return any(_INSIDE_A_FIGURE.match(text, at) for at in (start, end))


def tokens_of(text: str) -> list[str]:
    """Cut a text into figures, words, spaces and signs. Scripts without spaces go by letters."""
    tokens = _TOKEN.findall(text)
    if text.isascii():
        return tokens
    return [it for token in tokens for it in (token if any(map(is_unspaced, token)) else [token])]


def split_number(text: str, is_heading: bool = False) -> tuple[str, str]:
    """Return the number that opens a clause, if it has one, and its words."""
    found = _NUMBER.match(text) or (is_heading and _HEADING_NUMBER.match(text))
    return (found[0].strip(), text[found.end() :]) if found else ("", text)


def gaps_between(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Gap]:
    codes: dict[Hashable, int] = {}
    before, after = ([codes.setdefault(it, len(codes)) for it in side] for side in (old, new))
    gaps: list[Gap] = []
    for gap in _gaps(before, after, Gap(range(len(before)), range(len(after)))):
        if gaps and (gaps[-1].old.stop, gaps[-1].new.stop) == (gap.old.start, gap.new.start):
            gap = spanning(gaps.pop(), gap)
        gaps.append(gap)
    return gaps


def spanning(first: Gap, last: Gap) -> Gap:
    return Gap(range(first.old.start, last.old.stop), range(first.new.start, last.new.stop))


def joined(gaps: Sequence[Gap], is_slight: Callable[[range], bool]) -> list[Gap]:
    """Join gaps across old items that are too slight to read as kept, such as one space."""
    result: list[Gap] = []
    for gap in gaps:
        if result and is_slight(range(result[-1].old.stop, gap.old.start)):
            gap = spanning(result.pop(), gap)
        result.append(gap)
    return result


def pairs_in(gap: Gap, likeness: Callable[[int, int], float]) -> list[tuple[int, int]]:
    """Pair the items of a gap that are versions of each other, in order, as well as can be."""
    if len(gap.old) * len(gap.new) > MAX_PAIRINGS:
        return []
    best = [[0.0] * (len(gap.new) + 1) for _ in range(len(gap.old) + 1)]
    for row, old in enumerate(gap.old, 1):
        for column, new in enumerate(gap.new, 1):
            score = likeness(old, new)
            paired = best[row - 1][column - 1] + score if score >= MIN_LIKENESS else 0
            best[row][column] = max(paired, best[row - 1][column], best[row][column - 1])
    pairs, row, column = [], len(gap.old), len(gap.new)
    while best[row][column]:
        if best[row][column] == best[row - 1][column]:
            row -= 1
        elif best[row][column] == best[row][column - 1]:
            column -= 1
        else:
            row, column = row - 1, column - 1
            pairs.append((gap.old[row], gap.new[column]))
    return pairs[::-1]


def _gaps(old: list[int], new: list[int], whole: Gap, depth: int = 0) -> Iterator[Gap]:
    left, right = old[whole.old.start : whole.old.stop], new[whole.new.start : whole.new.stop]
    if left == right:
        return
    # Far-off common words would be matched by chance, so long texts are first pinned together.
    anchors = _anchors(left, right) if depth < 2 and min(len(left), len(right)) > 200 else []
    if anchors:
        start = (0, 0)
        for one, other in (*anchors, (len(left), len(right))):
            between = Gap(whole.old[start[0] : one], whole.new[start[1] : other])
            yield from _gaps(old, new, between, depth + 1)
            start = (one + 1, other + 1)
    elif len(left) * len(right) > MAX_COMPARED_PAIRS:
        yield whole
    else:
        for step in Indel.opcodes(left, right):
            if step.tag != "equal":
                one, other = whole.old.start, whole.new.start
                yield Gap(
                    range(one + step.src_start, one + step.src_end),
                    range(other + step.dest_start, other + step.dest_end),
                )


def _anchors(old: list[int], new: list[int]) -> list[tuple[int, int]]:
    """Return the longest rising series of places where a run stands that each side has once."""
    before, after = (
        list(zip(*(it[n:] for n in range(ANCHOR_ITEMS)), strict=False)) for it in (old, new)
    )
    counts, others = Counter(before), Counter(after)
    places = {run: at for at, run in enumerate(after) if others[run] == 1 == counts[run]}
    found = [(at, places[run]) for at, run in enumerate(before) if run in places]
    ends: list[int] = []  # The least end in `new` of a series of each length.
    lengths = []
    for _, other in found:
        lengths.append(at := bisect_left(ends, other))
        ends[at : at + 1] = [other]
    series: list[tuple[int, int]] = []
    for pair, length in zip(reversed(found), reversed(lengths), strict=True):
        if length == len(ends) - len(series) - 1:
            series.append(pair)
    return series[::-1]
