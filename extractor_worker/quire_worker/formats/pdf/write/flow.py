"""Pouring text down pages. A footnote starts on the page of its mark."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pymupdf

from quire_model.errors import Code, QuireError
from quire_model.geometry import Box
from quire_worker.formats.pdf.native.painting import Recording
from quire_worker.formats.pdf.write.shaped_words import WORD_SCHEME
from quire_worker.formats.pdf.write.text import NOTE_SCHEME, Text

NOTES_GAP_PT = 14.0  # Above the footnotes, with their rule in the middle.
NOTE_SPACING_PT = 2.0
MOST_NOTES = 0.6  # The share of a page that footnotes may take before they run on to the next.
SLACK_PT = 0.05  # MuPDF measures in single precision.


class Column(NamedTuple):
    text: Text
    left: float
    right: float


class Leaf(Recording):
    """One page, recorded so that page numbers can be added when all are known."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__(width, height)
        self.links: list[tuple[str, Any]] = []
        self.shaped_words: list[tuple[str, Any]] = []

    def line(
        self, left: float, top: float, right: float, bottom: float, color: str, width: float
    ) -> None:
        if width:
            self.fill(Box(left, top, right, bottom).grown(width / 2), color)

    def draw(self, text: Text) -> None:
        for address, box in text.links():
            if address.startswith(WORD_SCHEME):
                word, _, address = address.removeprefix(WORD_SCHEME).partition("|")
                self.shaped_words.append((word, pymupdf.Rect(box)))
            if not address or address.startswith(NOTE_SCHEME):
                continue
            if self.links and self.links[-1][0] == address and self.links[-1][1].y0 == box.y0:
                self.links[-1][1].include_rect(box)  # One link for each line, not for each word.
            else:
                self.links.append((address, box))
        text.story.draw(self.device)


class Flow:
    def __init__(
        self, new_leaf: Callable[[], Leaf], area: Box, set_note: Callable[[int], list[Text]]
    ) -> None:
        self.area = area
        self.leaves = [new_leaf()]
        self.y = area.top
        self._new_leaf = new_leaf
        self._set_note = set_note
        self._gap = 0.0
        self._notes: list[tuple[Text, float]] = []  # Waiting for the page's foot, with heights.

    @property
    def leaf(self) -> Leaf:
        return self.leaves[-1]

    @property
    def is_fresh(self) -> bool:
        return self.y == self.area.top

    def space(self, points: float) -> None:
        """Ask for a gap. Of neighbouring gaps the largest counts, and none opens a page."""
        self._gap = max(self._gap, points)

    def keep(self, height: float) -> None:
        """Turn the page unless this much still fits on it."""
        if not self.is_fresh and self.y + self._gap + height > self._floor([]):
            self.turn()

    def turn(self) -> None:
        self._draw_notes()
        self.leaves.append(self._new_leaf())
        self.y = self.area.top

    def finish(self) -> None:
        self._draw_notes()
        while self._notes:
            self.leaves.append(self._new_leaf())
            self._draw_notes()

    def pour(
        self,
        columns: Sequence[Column],
        *,
        padding: float = 0,
        whole: bool = False,
        decorate: Callable[[float, float], None] | None = None,
        on_turn: Callable[[], None] | None = None,
    ) -> None:
        """Set texts side by side. `whole` moves them to the next page rather than split them."""
        has_turned = self.is_fresh
        while columns:
            top = self.y if self.is_fresh else self.y + self._gap
            fits, notes = self._fit(columns, top + padding, padding)
            height = max(used for _, used in fits)
            is_split = any(more for more, _ in fits)
            is_orphan = height < 1.5 * columns[-1].text.leading
            if has_turned and is_split and not height:
                raise QuireError(
                    Code.INVALID_ARGUMENTS,
                    "A line is taller than the page's room. Use smaller type, pictures or margins.",
                )
            if has_turned or not is_split or not (whole or is_orphan):
                self.y, self._gap = top + height + 2 * padding, 0
                if decorate:
                    decorate(top, self.y)
                for column in columns:
                    self.leaf.draw(column.text)
                self._notes += notes
                columns = [column for column, fit in zip(columns, fits, strict=True) if fit[0]]
            if columns:
                self.turn()
                has_turned = True
                if on_turn:
                    on_turn()

    def _fit(
        self, columns: Sequence[Column], top: float, padding: float
    ) -> tuple[list[tuple[bool, float]], list[tuple[Text, float]]]:
        """Lay out as many lines as leave room for their own footnotes."""
        bottom = self._floor([]) - padding
        while bottom > top:
            fits = [column.text.fit(column.left, column.right, top, bottom) for column in columns]
            addresses = (address for column in columns for address, _ in column.text.links())
            marks = dict.fromkeys(a for a in addresses if a.startswith(NOTE_SCHEME))
            texts = (t for mark in marks for t in self._set_note(int(mark[len(NOTE_SCHEME) :])))
            notes = [(text, text.height(self.area.width) + NOTE_SPACING_PT) for text in texts]
            used = top + max(height for _, height in fits)
            if used + padding <= self._floor(notes) + SLACK_PT:
                return fits, notes
            bottom = min(bottom, used) - 1
        return [(True, 0.0)] * len(columns), []

    def _floor(self, more_notes: list[tuple[Text, float]]) -> float:
        height = sum(height for _, height in self._notes + more_notes)
        if not height:
            return self.area.bottom
        return self.area.bottom - min(height + NOTES_GAP_PT, self.area.height * MOST_NOTES)

    def _draw_notes(self) -> None:
        if not self._notes:
            return
        area, y = self.area, self._floor([]) + NOTES_GAP_PT
        rule = y - NOTES_GAP_PT / 3
        self.leaf.line(area.left, rule, area.left + area.width / 3, rule, "999999", 0.5)
        while self._notes and y < area.bottom:
            text = self._notes[0][0]
            more, used = text.fit(area.left, area.right, y, area.bottom + SLACK_PT)
            self.leaf.draw(text)
            if more:
                self._notes[0] = (text, text.height(area.width) + NOTE_SPACING_PT)
                return
            y += used + NOTE_SPACING_PT
            del self._notes[0]
