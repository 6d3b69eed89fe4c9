"""Lines that no table without rules and no chart may claim: paragraphs, contents and indexes."""

import re
from collections.abc import Sequence

import msgspec

from quire_model.geometry import Box, enclose
from quire_worker.formats.pdf.layout.markers import PAGE_NUMBER
from quire_worker.formats.pdf.tables.phrases import Phrase

MIN_PROSE_WIDTH_EM = 11.0
MIN_PROSE_LINES = 3
MAX_JUSTIFIED_GAP_EM = 1.8
MAX_FRESH_START_SHARE = 0.6
MIN_CONTENTS_LINES = 3

_LEADS_TO_PAGE = re.compile(rf"(?:\. ?){{4}}\W*({PAGE_NUMBER}(?:[,–-] ?\d{{1,4}})*)?$")
_PAGE_NUMBERS = re.compile(rf"{PAGE_NUMBER}(?:, \d{{1,4}})*")


class Prose(msgspec.Struct):
    lines: set[int] = set()  # The identities of its phrases.
    paragraphs: list[Box] = []

    def __contains__(self, phrase: Phrase) -> bool:
        return id(phrase) in self.lines


class _Printed(msgspec.Struct, gc=False):
    """A line as printed. Justification can stretch it into several phrases."""

    phrases: list[Phrase]
    left: float
    right: float
    top: float
    size: float
    gapped: bool = False


def find_prose(phrases: Sequence[Phrase]) -> Prose:
    """Return the paragraphs among phrases that are in the order in which they were painted."""
    prose = Prose()
    run: list[_Printed] = []
    for line in [*_printed_lines(phrases), _Printed([], 0, 0, 0, 0)]:
        follows = bool(run) and _follows(run[-1], line)
        width = line.right - line.left
        if follows and 0.75 < width / (run[-1].right - run[-1].left) < 1.35:
            run.append(line)
            continue
        ends = follows and line.right < run[-1].right
        if len(run) + ends >= MIN_PROSE_LINES and _flows(run):
            members = [p for member in ([*run, line] if ends else run) for p in member.phrases]
            prose.lines.update(map(id, members))
            prose.paragraphs.append(enclose(members))
        run = [line] if width > MIN_PROSE_WIDTH_EM * line.size else []
    return prose


def contents_entries(phrases: Sequence[Phrase]) -> list[Phrase]:
    """Return the phrases of the rows in which a dot leader runs to a page number and no further."""
    entries = []
    count = 0
    for index, phrase in enumerate(phrases):
        if not (match := _LEADS_TO_PAGE.search(phrase.text[-40:])):
            continue
        before = [p for p in phrases[max(0, index - 2) : index] if _share_row(p, phrase)]
        after = [p for p in phrases[index + 1 : index + 3] if _share_row(phrase, p)]
        if not after if match[1] else len(after) == 1 and _PAGE_NUMBERS.fullmatch(after[0].text):
            entries += [*before, phrase, *after]
            count += 1
    if count < MIN_CONTENTS_LINES:
        return []
    # Chapters are often set without a leader, but their numbers stand at the same margin.
    margin = max(phrase.right for phrase in entries)
    return entries + [p for p in phrases if abs(p.right - margin) < 2 and p.text.isdecimal()]


def _share_row(one: Phrase, other: Phrase) -> bool:
    return abs(one.bottom - other.bottom) < 0.4 * one.size and one.left < other.left


def _printed_lines(phrases: Sequence[Phrase]) -> list[_Printed]:
    lines: list[_Printed] = []
    for phrase in phrases:
        last = lines[-1] if lines else None
        if (
            last is not None
            and abs(phrase.top - last.top) < 0.5 * last.size
            and -1 < (phrase.left - last.right) / last.size < MAX_JUSTIFIED_GAP_EM
            and (phrase.left - last.right < 0.5 * last.size or any(map(str.isalpha, phrase.text)))
        ):
            last.phrases.append(phrase)
            last.gapped |= phrase.left - last.right > 0.8 * last.size
            last.right = phrase.right
        else:
            lines.append(_Printed([phrase], phrase.left, phrase.right, phrase.top, phrase.size))
    return lines


def _follows(above: _Printed, line: _Printed) -> bool:
    size = above.size
    return 0.8 * size < line.top - above.top < 2.1 * size and abs(line.left - above.left) < 3 * size


def _flows(run: list[_Printed]) -> bool:
    """Unlike rows, a paragraph's lines have few gaps and seldom start with a capital or digit."""
    starts = [line.phrases[0].text[:1] for line in run[1:]]
    fresh = sum(start.isupper() or start.isdigit() for start in starts)
    whole = sum(not line.gapped for line in run)
    return fresh <= MAX_FRESH_START_SHARE * len(starts) and 3 * whole >= len(run)
