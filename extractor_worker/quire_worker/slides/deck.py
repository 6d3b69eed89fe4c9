"""A presentation as its readers see it, and the order in which a slide is read."""

from collections.abc import Callable, Sequence
from typing import Protocol

import msgspec

from quire_model.elements import Element
from quire_model.geometry import MAX_COORDINATE_PT, Box

MAX_OVERLAP_PT = 6.0  # Frames have margins, so they may overlap where their text does not.
MAX_STACKED = 3  # A figure, its heading and its caption. More rows than this are a table.
MAX_SORTED_SHAPES = 1000


class Shape(msgspec.Struct):
    elements: list[Element]
    box: Box | None = None
    is_title: bool = False


class Slide(msgspec.Struct):
    shapes: list[Shape] = []
    notes: list[Element] = []
    comments: list[Element] = []
    is_hidden: bool = False
    backdrop: list[Shape] = []  # What its master and layout put on it.


class Deck(Protocol):
    size: tuple[float, float]  # In points.
    count: int

    def slide(self, number: int) -> Slide: ...


def box_at(left: float, top: float, width: float, height: float) -> Box:
    sides = (left, top, left + abs(width), top + abs(height))
    return Box(*(max(-MAX_COORDINATE_PT, min(it, MAX_COORDINATE_PT)) for it in sides))


def fitted(box: Box, inner: Box, outer: Box) -> Box:
    """Move a box from the space that a group gives its members into the group's frame."""
    across = outer.width / inner.width if inner.width else 1
    down = outer.height / inner.height if inner.height else 1
    left, top = (box.left - inner.left) * across, (box.top - inner.top) * down
    return box_at(outer.left + left, outer.top + top, box.width * across, box.height * down)


def in_reading_order(shapes: Sequence[Shape]) -> list[Shape]:
    """The title first, then by rows and columns. The file's order is only that of painting."""
    rest = [it for it in shapes if it.elements and not it.is_title]
    placed = [(it.box, it) for it in rest if it.box]
    ordered = _cut(placed) if len(placed) <= MAX_SORTED_SHAPES else [it for _, it in placed]
    return [*(it for it in shapes if it.is_title), *ordered, *(it for it in rest if not it.box)]


Placed = list[tuple[Box, Shape]]


def _cut(shapes: Placed) -> list[Shape]:
    ordered: list[Shape] = []
    pending = [shapes]
    while pending:
        group = pending.pop()
        rows, columns = _bands(group, _down), _bands(group, _across)
        if len(columns) > 1 and len(rows) <= MAX_STACKED:
            pending += reversed(columns)
        elif len(columns) > 1:
            pending += reversed(rows)
        elif len(rows) > 1:  # A shape spans the columns, so it parts what is above from below.
            at = max(range(len(rows)), key=lambda at: max(box.width for box, _ in rows[at]))
            parts = (rows[:at], rows[at : at + 1], rows[at + 1 :])
            pending += ([it for row in part for it in row] for part in reversed(parts) if part)
        elif len(group) > 2 and _is_backdrop(largest := max(group, key=_area), group):
            ordered.append(largest[1])
            pending.append([it for it in group if it is not largest])
        else:
            ordered += (it for _, it in sorted(group, key=lambda it: (it[0].top, it[0].left)))
    return ordered


def _area(shape: tuple[Box, Shape]) -> float:
    return shape[0].area


def _is_backdrop(shape: tuple[Box, Shape], group: Placed) -> bool:
    return sum(shape[0].holds_center_of(box) for box, _ in group) > 2


def _down(box: Box) -> tuple[float, float]:
    return box.top, box.bottom


def _across(box: Box) -> tuple[float, float]:
    return box.left, box.right


def _bands(shapes: Placed, extent: Callable[[Box], tuple[float, float]]) -> list[Placed]:
    bands: list[Placed] = []
    reach = 0.0
    for shape in sorted(shapes, key=lambda it: extent(it[0])):
        start, end = extent(shape[0])
        if not bands or start > reach - MAX_OVERLAP_PT:
            bands.append([])
        reach = max(reach, end) if bands[-1] else end
        bands[-1].append(shape)
    return bands
