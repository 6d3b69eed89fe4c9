"""Elements as one text, for the places that hold nothing else: cells, notes and comments."""

from collections.abc import Iterable
from itertools import groupby

from quire_model.elements import Annotation, Block, Element, Link, Table
from quire_model.marks import CHANGE_NAMES, Mark, marks_within, spelled, without
from quire_worker.flow.spans import Spans

# Without these a text says something else: a 30 that gave way to 45 is not 3045, nor is 10² 102.
_KEPT_MARKS = ("strike", "superscript")


def flatten(elements: Iterable[Element]) -> tuple[str, list[Element]]:
    """Return elements as plain text, and what plain text cannot hold, to be shown beside it."""
    text, marks, aside = cell_content(elements)
    return spelled(text, marks), aside


def cell_content(elements: Iterable[Element]) -> tuple[str, tuple[Mark, ...], list[Element]]:
    """Return elements as a cell's text and marks, and what a cell cannot hold."""
    spans = Spans()
    aside: list[Element] = []
    for element in elements:
        if element.layer != "body":
            aside.append(element)
        elif isinstance(element, Table):
            for _, cells in groupby(element.cells, key=lambda cell: cell.row):
                joint = "\n"
                for cell in filter(lambda cell: cell.text, cells):
                    spans.add(joint)
                    spans.add_marked(cell.text, cell.marks)
                    joint = "; "
        elif isinstance(element, Block) and element.role != "footnote":
            text, marks = without("deleted", element.text, element.marks)
            marker = element.list_item.marker if element.list_item else ""
            if line := f"{marker} {text}".strip():
                shift = len(f"{marker} {text}".lstrip()) - len(text)  # Where the text now starts.
                spans.add("\n")
                spans.add_marked(line, marks_within(marks, 0, len(text), at=shift))
            aside += _marked_passages(element)
        else:
            aside.append(element)
    text, marks = spans.finish()
    return text, tuple(mark for mark in marks if mark.kind in _KEPT_MARKS), aside


def _marked_passages(block: Block) -> Iterable[Element]:
    for mark in block.marks:
        passage = block.text[mark.start : mark.end]
        if mark.kind == "link":
            yield Link(text=passage, url=mark.target)
        elif mark.kind in CHANGE_NAMES:
            yield Annotation(
                subtype=CHANGE_NAMES[mark.kind], quoted_text=passage, author=mark.target
            )
