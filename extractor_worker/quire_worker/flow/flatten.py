"""Elements as one text, for the places that hold nothing else: cells, notes and comments."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from quire_model.elements import Annotation, Block, Element, Link, Table
from quire_model.marks import MEANINGFUL_KINDS, Mark, marks_within, spelled, without

_MARK_SUBTYPES = {"inserted": "Insertion", "deleted": "Deletion", "strike": "StrikeOut"}


def flatten(elements: Iterable[Element]) -> tuple[str, list[Element]]:
    """Return elements as plain text, and what plain text cannot hold, to be shown beside it."""
    text, marks, aside = cell_content(elements)
    return spelled(text, marks), aside


def cell_content(elements: Iterable[Element]) -> tuple[str, tuple[Mark, ...], list[Element]]:
    """Return elements as a cell's text and marks, and what a cell cannot hold."""
    lines = _Lines()
    aside: list[Element] = []
    for element in elements:
        if element.layer != "body":
            aside.append(element)
        elif isinstance(element, Table):
            for _, cells in groupby(element.cells, key=lambda cell: cell.row):
                for index, cell in enumerate(cell for cell in cells if cell.text):
                    lines.add(cell.text, cell.marks, joint="; " if index else "\n")
        elif isinstance(element, Block) and element.role != "footnote":
            text, marks = without("deleted", element.text, element.marks)
            if marker := element.list_item and element.list_item.marker:
                text, marks = f"{marker} {text}", marks_within(marks, 0, len(text), len(marker) + 1)
            lines.add(text, marks)
            aside += _marked_passages(element)
        else:
            aside.append(element)
    return "".join(lines.pieces), tuple(lines.marks), aside


class _Lines:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._length = 0
        self.marks: list[Mark] = []

    def add(self, text: str, marks: Sequence[Mark], joint: str = "\n") -> None:
        start, end = len(text) - len(text.lstrip()), len(text.rstrip())
        if start < end:
            joint = joint if self.pieces else ""
            meaningful = (mark for mark in marks if mark.kind in MEANINGFUL_KINDS)
            self.marks += marks_within(meaningful, start, end, at=self._length + len(joint))
            self.pieces.append(joint + text[start:end])
            self._length += len(self.pieces[-1])


def _marked_passages(block: Block) -> Iterable[Element]:
    for mark in block.marks:
        passage = block.text[mark.start : mark.end]
        if mark.kind == "link":
            yield Link(text=passage, url=mark.target)
        elif mark.kind in _MARK_SUBTYPES:
            yield Annotation(
                subtype=_MARK_SUBTYPES[mark.kind], quoted_text=passage, author=mark.target
            )
