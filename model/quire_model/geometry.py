"""Rectangles in points on the displayed page: after CropBox and rotation, origin top left."""

from collections.abc import Iterable
from typing import Annotated

import msgspec

# Far beyond any real page. The bounds also keep a worker's NaN and infinity out of the front.
MAX_COORDINATE_PT = 1e7
Coordinate = Annotated[float, msgspec.Meta(ge=-MAX_COORDINATE_PT, le=MAX_COORDINATE_PT)]


class Box(msgspec.Struct, frozen=True, array_like=True, gc=False):
    left: Coordinate
    top: Coordinate
    right: Coordinate
    bottom: Coordinate

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return max(0.0, self.right - self.left) * max(0.0, self.bottom - self.top)

    @property
    def center_x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def center_y(self) -> float:
        return (self.top + self.bottom) / 2

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def intersection(self, other: "Box") -> "Box":
        """Return the shared part, whose `area` is 0 when there is none."""
        return Box(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )

    def touches(self, other: "Box") -> bool:
        return (
            self.left <= other.right
            and other.left <= self.right
            and self.top <= other.bottom
            and other.top <= self.bottom
        )

    def holds_center_of(self, other: "Box") -> bool:
        return (
            self.left <= (other.left + other.right) / 2 <= self.right
            and self.top <= (other.top + other.bottom) / 2 <= self.bottom
        )

    def share_inside(self, other: "Box") -> float:
        """Return how much of this box, from 0 to 1, lies in `other`."""
        area = self.area
        return self.intersection(other).area / area if area else float(other.holds_center_of(self))

    def overlap(self, other: "Box") -> float:
        """Return how much of the smaller of two boxes, from 0 to 1, lies in the larger."""
        return max(self.share_inside(other), other.share_inside(self))


def enclose(boxes: Iterable[Box]) -> Box:
    """Return the smallest box around one or more boxes."""
    remaining = iter(boxes)
    first = next(remaining)
    left, top, right, bottom = first.left, first.top, first.right, first.bottom
    # Comparisons instead of min and max: this is the hottest loop of layout analysis.
    for box in remaining:
        if box.left < left:
            left = box.left
        if box.top < top:
            top = box.top
        if box.right > right:
            right = box.right
        if box.bottom > bottom:
            bottom = box.bottom
    return Box(left, top, right, bottom)
