"""Builds a block's text and marks from runs."""

from collections.abc import Iterable

from quire_model.marks import Mark, MarkKind, marks_within
from quire_model.text import without_controls

Style = tuple[MarkKind, str | None]  # With a link's URL or a change's author.


def printable(text: str) -> str:
    """Unify line ends, and replace other control characters and lone surrogates."""
    if text.isprintable():
        return text
    lines = text.replace("\r\n", "\n").replace("\r", "\n")
    return without_controls(lines)


class Spans:
    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._length = 0
        self._marks: list[Mark] = []
        self._latest: dict[Style, int] = {}

    @property
    def last_character(self) -> str:
        return self._pieces[-1][-1] if self._pieces else ""

    def add(self, text: str, styles: Iterable[Style] = ()) -> None:
        if not text:
            return
        start, end = self._length, self._length + len(text)
        self._pieces.append(text)
        self._length = end
        for style in styles:
            index = self._latest.get(style)
            if index is not None and self._marks[index].end == start:
                self._marks[index] = Mark(style[0], self._marks[index].start, end, style[1])
            else:
                self._latest[style] = len(self._marks)
                self._marks.append(Mark(style[0], start, end, style[1]))

    def add_marked(self, text: str, marks: Iterable[Mark]) -> None:
        self._marks += marks_within(marks, 0, len(text), at=self._length)
        self.add(text)

    def finish(self, prefix: str = "", keep_indent: bool = False) -> tuple[str, tuple[Mark, ...]]:
        """Return the trimmed text after `prefix`, and its marks."""
        whole = "".join(self._pieces).rstrip()
        text = whole if keep_indent else whole.lstrip()
        cut = len(whole) - len(text)
        return prefix + text, marks_within(self._marks, cut, len(whole), at=len(prefix))
