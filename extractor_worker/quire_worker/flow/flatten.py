"""Elements as plain text, for the places that hold nothing else: cells, notes and comments."""

from collections.abc import Iterable

import msgspec

from quire_model.elements import Annotation, Block, Element, Link, Table
from quire_model.parts import with_struck_text
from quire_worker.flow.spans import raised

_MARK_SUBTYPES = {"inserted": "Insertion", "deleted": "Deletion", "strike": "StrikeOut"}


def flatten(elements: Iterable[Element]) -> tuple[str, list[Element]]:
    """Return elements as plain text, and what plain text cannot hold, to be shown beside it."""
    lines: list[str] = []
    aside: list[Element] = []
    for element in elements:
        if element.layer != "body":
            aside.append(element)
        elif isinstance(element, Table):
            lines += ("; ".join(filter(None, row)) for row in element.rows)
        elif isinstance(element, Block) and element.role != "footnote":
            marker = element.list_item.marker if element.list_item else ""
            lines.append(f"{marker} {with_struck_text(_with_raised_digits(element))}".strip())
            aside += _marked_passages(element)
        else:
            aside.append(element)
    return "\n".join(filter(None, lines)), aside


def _with_raised_digits(block: Block) -> Block:
    text = block.text
    for mark in block.marks:
        if mark.kind == "superscript":
            text = text[: mark.start] + raised(text[mark.start : mark.end]) + text[mark.end :]
    return msgspec.structs.replace(block, text=text)


def _marked_passages(block: Block) -> Iterable[Element]:
    for mark in block.marks:
        passage = block.text[mark.start : mark.end]
        if mark.kind == "link":
            yield Link(text=passage, url=mark.target)
        elif mark.kind in _MARK_SUBTYPES:
            yield Annotation(
                subtype=_MARK_SUBTYPES[mark.kind], quoted_text=passage, author=mark.target
            )
