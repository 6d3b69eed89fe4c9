"""Cells that touch: a number set flush right beside a text, or a text cut off by the next cell."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import pymupdf

from quire_model.geometry import Box
from quire_worker.formats.pdf.content import Line, PageContent, Word
from quire_worker.formats.pdf.graphics import Rule
from quire_worker.formats.pdf.layout.latex import Symbol
from quire_worker.formats.pdf.tables import wording
from quire_worker.formats.pdf.text_lines import symbols_of

SAME_EDGE_PT = 0.25
MAX_PADDING_PT = 8.0
MIN_JUMP_PT = 0.2  # Letters of one word follow each other without any.
MIN_SHARING_LINES = 2


class CellStarts:
    """Knows the places at which a table's lines start, and finds cells that start there too."""

    def __init__(self, content: PageContent, lines: Sequence[Line], walls: Sequence[Rule]) -> None:
        self._content, self._walls = content, walls
        lefts = Counter(round(line.box.left, 1) for line in lines)
        self._shared = [x for x, count in lefts.items() if count >= MIN_SHARING_LINES]
        self._words = {id(line): content.words_of(line) for line in lines}
        after_numbers = Counter(
            round(word.box.left, 1)
            for words in self._words.values()
            for number, word in pairwise(words[:2])
            if word.text[0].isalpha() and wording.is_amount(number.text)
        )
        self._after_numbers = [x for x, n in after_numbers.items() if x in lefts and n > 1]
        self._cuts: dict[int, list[float]] = {}
        self._symbols: list[Symbol] | None = None
        for line in lines:
            if any(line.box.left < x < line.box.right for x in self._shared):
                words = self._words[id(line)]
                self._words[id(line)] = [it for word in words for it in self._parted(word, line)]

    def words_of(self, line: Line) -> list[Word]:
        return self._words.get(id(line)) or self._content.words_of(line)

    def within(self, line: Line) -> list[float]:
        words = self._words[id(line)]
        second = words[1].box.left if words[1:] and wording.is_amount(words[0].text) else -1
        beside = [x for x in self._after_numbers if abs(x - second) < SAME_EDGE_PT]
        return [*self._cuts.get(id(line), ()), *beside]

    def _parted(self, word: Word, line: Line) -> list[Word]:
        box, content = word.box, self._content
        edge = next((x for x in self._shared if box.left + 2 < x < box.right - 2), None)
        if edge is None or content.textpage is None or content.to_display is not pymupdf.Identity:
            return [word]
        is_walled = any(
            0 <= edge - wall.position < MAX_PADDING_PT and wall.start < box.center_y < wall.end
            for wall in self._walls
        )
        if not (is_walled or _may_be_two(word.text)):
            return [word]
        self._symbols = self._symbols or symbols_of(content.textpage)
        letters = sorted(
            (
                it
                for it in self._symbols
                if box.top < it.baseline < box.bottom
                and box.left <= (it.left + it.right) / 2 <= box.right
            ),
            key=lambda it: it.left,
        )
        for at, (before, letter) in enumerate(pairwise(letters), 1):
            jumps = abs(letter.left - before.right) > MIN_JUMP_PT
            if (
                abs(letter.left - edge) < SAME_EDGE_PT
                and len(letters) == len(word.text)
                and (jumps or is_walled)
            ):
                self._cuts.setdefault(id(line), []).append(edge)
                return [
                    Word(
                        word.text[:at], Box(box.left, box.top, min(before.right, edge), box.bottom)
                    ),
                    Word(word.text[at:], Box(letter.left, box.top, box.right, box.bottom)),
                ]
        return [word]


def _may_be_two(text: str) -> bool:
    """Reading single letters is slow, so it is kept for a word that changes its kind."""
    return any(
        one.islower() and (other.isupper() or other.isdigit()) for one, other in pairwise(text)
    )
