"""Formatting as ranges of a text, which blocks and cells share."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal

import msgspec

MarkKind = Literal[
    "bold",
    "italic",
    "code",
    "strike",
    "underline",
    "superscript",
    "link",
    "inserted",
    "deleted",
    "highlight",
]
CHANGE_NAMES = {"inserted": "Insertion", "deleted": "Deletion", "strike": "StrikeOut"}
Offset = Annotated[int, msgspec.Meta(ge=0, le=2**31)]

_RAISED = str.maketrans("0123456789+-−()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾")


class Mark(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Formatting of `text[start:end]`. `target` is a link's URL or a tracked change's author."""

    kind: MarkKind
    start: Offset
    end: Offset
    target: str | None = None


def marks_within(marks: Iterable[Mark], start: int, end: int, at: int = 0) -> tuple[Mark, ...]:
    """Return the marks of `text[start:end]`, for where that piece is put `at` in another text."""
    shift = at - start
    return tuple(
        Mark(mark.kind, max(mark.start, start) + shift, min(mark.end, end) + shift, mark.target)
        for mark in marks
        if max(mark.start, start) < min(mark.end, end)
    )


def without(kind: MarkKind, text: str, marks: Sequence[Mark]) -> tuple[str, Sequence[Mark]]:
    """Cut the passages of one kind out of a text, and move the other marks up."""
    gaps = sorted((mark.start, mark.end) for mark in marks if mark.kind == kind)
    if not gaps:
        return text, marks
    kept, position = "", 0
    moved: list[Mark] = []
    for start, end in (*gaps, (len(text), len(text))):
        moved += marks_within(marks, position, start, at=len(kept))
        kept += text[position:start]
        position = max(position, end)
    return kept, moved


def raised(text: str) -> str:
    return text.translate(_RAISED)


def spelled(text: str, marks: Sequence[Mark], struck: str = "~~{}~~") -> str:
    """Write what a text must not lose where it has no marks: ~~30~~ and 10²."""
    for mark in marks:
        if mark.kind == "superscript":
            text = text[: mark.start] + raised(text[mark.start : mark.end]) + text[mark.end :]
    pieces: list[str] = []
    position = 0
    for start, end in sorted((mark.start, mark.end) for mark in marks if mark.kind == "strike"):
        passage = text[max(start, position) : end]
        if words := passage.strip():
            pieces += text[position:start], passage.replace(words, struck.format(words), 1)
            position = end
    return "".join(pieces) + text[position:]
