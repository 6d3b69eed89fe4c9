"""Turns a page so that most of its text runs left to right, and turns the results back.

Vertical East Asian text needs nothing more: a quarter turn makes its lines, read from the
right, into rows read from the top.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import msgspec
import pymupdf

from quire_model.elements import Element
from quire_model.geometry import enclose
from quire_model.text import is_unspaced
from quire_worker.formats.pdf.content import (
    DOWNWARDS,
    Line,
    PageContent,
    move_boxes,
    transform_line,
    transformed,
)

MIN_AXIS_COSINE = 0.97  # Within about 14 degrees, which covers a skewed scan.
MIN_STACKED_CHARACTERS = 4


def turn_needed(line: Line) -> int | None:
    """Return the degrees clockwise that make a line level, or None for a slanted one."""
    x, y = line.direction
    if abs(x) >= MIN_AXIS_COSINE:
        return 0 if x > 0 else 180
    if abs(y) >= MIN_AXIS_COSINE:
        return 270 if y > 0 else 90
    return None


def turn_matrix(turn: int, width: float, height: float) -> pymupdf.Matrix:
    return pymupdf.Matrix(
        {
            0: (1, 0, 0, 1, 0, 0),
            90: (0, 1, -1, 0, height, 0),
            180: (-1, 0, 0, -1, width, height),
            270: (0, -1, 1, 0, 0, width),
        }[turn]
    )


def turn_upright(content: PageContent) -> PageContent:
    content.lines = list(_stack_characters(content.lines))
    if all(line.direction[0] >= MIN_AXIS_COSINE for line in content.lines):
        return content
    weights = dict.fromkeys((0, 90, 180, 270), 0)
    for line in content.lines:
        if (turn := turn_needed(line)) is not None:
            weights[turn] += len(line.text)
    turn = max(weights, key=weights.__getitem__)
    if turn == 0:
        return content
    if turn == 270:
        _run_with_vertical_text(content.lines)
    matrix = turn_matrix(turn, content.width, content.height)
    return msgspec.structs.replace(
        content,
        width=content.width if turn == 180 else content.height,
        height=content.height if turn == 180 else content.width,
        lines=[transform_line(line, matrix) for line in content.lines],
        images=[transformed(box, matrix) for box in content.images],
        to_display=content.to_display * matrix,
        turn=turn,
    )


def turn_back(elements: list[Element], upright: PageContent) -> list[Element]:
    if not upright.turn:
        return elements
    matrix = turn_matrix(360 - upright.turn, upright.width, upright.height)
    for element in elements:
        move_boxes(element, lambda box: transformed(box, matrix))
    return elements


def _stack_characters(lines: Iterable[Line]) -> Iterator[Line]:
    """Make vertical lines of characters that are painted one by one, each below the last."""
    stack: list[Line] = []
    for line in lines:
        single = len(line.spans) == 1 and len(line.spans[0].text.strip()) == 1
        stacks = single or (bool(stack) and line.direction == DOWNWARDS)
        if stack and not (stacks and _is_below(stack[-1], line)):
            yield from _as_vertical(stack)
            stack = []
        if stacks:
            stack.append(line)
        else:
            yield line
    yield from _as_vertical(stack)


def _is_below(upper: Line, lower: Line) -> bool:
    em = upper.spans[0].size
    return (
        abs(lower.box.left - upper.box.left) < 0.7 * em
        and upper.box.top < lower.box.top < upper.box.bottom + em
    )


def _as_vertical(stack: list[Line]) -> list[Line]:
    if len(stack) < MIN_STACKED_CHARACTERS:
        return stack
    texts = [line.text.strip() for line in stack]
    tight = sum(b.box.top - a.box.bottom < 0.2 * a.spans[0].size for a, b in pairwise(stack))
    if min(tight, sum(is_unspaced(text[:1]) for text in texts)) < 0.6 * len(stack):
        return stack
    box = enclose(line.box for line in stack)
    span = msgspec.structs.replace(stack[0].spans[0], text="".join(texts), box=box)
    return [Line([span], box, DOWNWARDS, stack[0].tag)]


def _run_with_vertical_text(lines: list[Line]) -> None:
    """Among vertical lines, a lone character or a short number set across is part of them."""
    if any(line.direction == DOWNWARDS and is_unspaced(line.text[:1]) for line in lines):
        for index, line in enumerate(lines):
            if line.box.width < 1.3 * line.box.height:
                lines[index] = msgspec.structs.replace(line, direction=DOWNWARDS)
