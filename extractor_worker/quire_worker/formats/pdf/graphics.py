"""A page's vector drawings as rules, fills and shapes, in display space.

One pass over the paths and one sort, so a page of 100,000 paths costs little more than reading it.
"""

from collections.abc import Iterable
from typing import Any

import msgspec
import pymupdf

from quire_model.geometry import Box
from quire_worker.formats.pdf.content import PageContent, transformed
from quire_worker.formats.pdf.grouping import runs_of

MAX_RULE_THICKNESS_PT = 3.0  # A filled rectangle thinner than this reads as a line.
MIN_RULE_LENGTH_PT = 4.0
MAX_SLANT_PT = 0.8  # Between the ends of a line that is meant to be level or upright.
SAME_POSITION_PT = 1.2  # Pieces of one rule lie this close to one straight line.
MAX_DASH_GAP_PT = 2.6
MAX_CORNER_RADIUS_PT = 14.0  # A curve this small, between straight sides, only rounds a corner.
MIN_WHITE_LEVEL = 0.985
MIN_SHADING_LEVEL = 0.55

Color = tuple[float, ...]
Point = tuple[float, float]
Corners = tuple[float, float, float, float]


class Rule(msgspec.Struct, gc=False, order=True):
    """A straight line: at y from left to right if horizontal, at x from top to bottom if not."""

    position: float
    start: float
    end: float

    @property
    def length(self) -> float:
        return self.end - self.start

    @property
    def as_horizontal(self) -> Box:
        return Box(self.start, self.position, self.end, self.position)

    @property
    def as_vertical(self) -> Box:
        return Box(self.position, self.start, self.position, self.end)


class Fill(msgspec.Struct, gc=False):
    """A painted rectangle."""

    box: Box
    color: Color

    @property
    def is_white(self) -> bool:
        return _is_white(self.color)


class Graphics(msgspec.Struct):
    """Rules are sorted by position, with their dashes and pieces joined."""

    horizontals: list[Rule] = []
    verticals: list[Rule] = []
    fills: list[Fill] = []  # In paint order, slivers last.
    shapes: list[Box] = []  # Curves, slanted lines and polygons: what no table is drawn with.


def read_graphics(content: PageContent) -> Graphics:
    found = Graphics()
    for path in content.drawings:
        _add_path(found, path)
    found.fills = _without_light_rules(found)
    if content.to_display is not pymupdf.Identity:
        found = _turned(found, content.to_display)
    for image in content.images:  # Some typesetters draw their rules as stretched pixels.
        _add_if_thin(found, image)
    page = content.frame
    return Graphics(
        _on_page(join_rules(found.horizontals), content.height, content.width),
        _on_page(join_rules(found.verticals), content.width, content.height),
        [fill for fill in found.fills if fill.box.touches(page)],
        [shape for shape in found.shapes if shape.touches(page)],
    )


def join_rules(pieces: Iterable[Rule]) -> list[Rule]:
    """Join the pieces that continue one another, and drop specks."""
    rules: list[Rule] = []
    for track in runs_of(sorted(pieces), _lies_on_track):
        track.sort(key=lambda piece: piece.start)
        longest, start, end = track[0], track[0].start, track[0].end
        for piece in track:
            if piece.start > end + MAX_DASH_GAP_PT:
                rules.append(Rule(longest.position, start, end))
                longest, start, end = piece, piece.start, piece.end
            elif piece.end > end:
                end = piece.end
                if piece.length > longest.length:
                    longest = piece
        rules.append(Rule(longest.position, start, end))
    return sorted(rule for rule in rules if rule.length >= MIN_RULE_LENGTH_PT)


def _turned(graphics: Graphics, matrix: Any) -> Graphics:
    """Return the graphics after a PDF matrix that turns by a multiple of 90 degrees."""
    across = [transformed(rule.as_horizontal, matrix) for rule in graphics.horizontals]
    down = [transformed(rule.as_vertical, matrix) for rule in graphics.verticals]
    if not matrix.a:  # A quarter turn.
        across, down = down, across
    horizontals = [Rule(box.top, box.left, box.right) for box in across]
    verticals = [Rule(box.left, box.top, box.bottom) for box in down]
    fills = [Fill(transformed(fill.box, matrix), fill.color) for fill in graphics.fills]
    shapes = [transformed(shape, matrix) for shape in graphics.shapes]
    return Graphics(horizontals, verticals, fills, shapes)


def _lies_on_track(track: list[Rule], piece: Rule) -> bool:
    return piece.position - track[0].position <= SAME_POSITION_PT


def _on_page(rules: list[Rule], depth: float, length: float) -> list[Rule]:
    return [
        Rule(rule.position, max(rule.start, 0), min(rule.end, length))
        for rule in rules
        if 0 <= rule.position <= depth and rule.end > 0 and rule.start < length
    ]


def _is_white(color: Color) -> bool:
    return min(color, default=0) >= MIN_WHITE_LEVEL


def _add_path(found: Graphics, path: dict[str, Any]) -> None:
    kind = path["type"]
    fill = (path.get("fill") or ()) if "f" in kind and path.get("fill_opacity") != 0 else None
    stroked = "s" in kind and path.get("stroke_opacity") != 0
    if stroked and fill is not None and _is_white(fill) and _is_white(path.get("color") or ()):
        stroked = False
    if fill is None and not stroked:
        return
    outline: list[Any] = []
    for item in path["items"]:
        if item[0] == "re":
            _add_rectangle(found, item[1], fill, stroked)
        elif item[0] == "qu":
            a, b, c, d = item[1]
            sides = [("l", a, b), ("l", b, d), ("l", d, c), ("l", c, a)]
            _add_outline(found, sides, fill, stroked)
        else:
            if outline and outline[-1][-1] != item[1]:
                _add_outline(found, outline, fill, stroked)
                outline = []
            outline.append(item)
    if outline:
        if path.get("closePath") and outline[-1][-1] != outline[0][1]:
            outline.append(("l", outline[-1][-1], outline[0][1]))
        _add_outline(found, outline, fill, stroked)


def _add_rectangle(found: Graphics, corners: Corners, fill: Color | None, stroked: bool) -> None:
    left, top, right, bottom = corners
    if left > right:
        left, right = right, left
    if top > bottom:
        top, bottom = bottom, top
    box = Box(left, top, right, bottom)
    is_light = fill is not None and not stroked and min(fill, default=0) >= MIN_SHADING_LEVEL
    if not is_light and _add_if_thin(found, box):
        return
    if fill is not None:
        found.fills.append(Fill(box, fill))
    if stroked:
        found.horizontals += (Rule(top, left, right), Rule(bottom, left, right))
        found.verticals += (Rule(left, top, bottom), Rule(right, top, bottom))


def _without_light_rules(found: Graphics) -> list[Fill]:
    """Move the thin fills to the rules, except slivers that continue the shading beside them."""
    thin: list[Fill] = []
    fills: list[Fill] = []
    for fill in found.fills:
        box = fill.box
        is_thin = min(box.right - box.left, box.bottom - box.top) <= MAX_RULE_THICKNESS_PT
        (thin if is_thin else fills).append(fill)
    rows = {(fill.color, fill.box.top, fill.box.bottom) for fill in fills} if thin else set()
    for fill in thin:
        box = fill.box
        if (fill.color, box.top, box.bottom) in rows:
            fills.append(fill)
        else:
            _add_if_thin(found, box)
    return fills


def _add_if_thin(found: Graphics, box: Box) -> bool:
    """A speck is thin both ways: it may be a dot of either kind of rule."""
    left, top, right, bottom = box.left, box.top, box.right, box.bottom
    flat, narrow = bottom - top <= MAX_RULE_THICKNESS_PT, right - left <= MAX_RULE_THICKNESS_PT
    if flat:
        found.horizontals.append(Rule((top + bottom) / 2, left, right))
    if narrow:
        found.verticals.append(Rule((left + right) / 2, top, bottom))
    return flat or narrow


def _add_outline(found: Graphics, items: list[Any], fill: Color | None, stroked: bool) -> None:
    """Add one connected run of lines and curves."""
    xs, ys = zip(*[point for item in items for point in item[1:]], strict=True)
    box = Box(min(xs), min(ys), max(xs), max(ys))
    is_stroke = fill is None and len(items) == 1 and min(box.width, box.height) > MAX_SLANT_PT
    if not is_stroke and _add_if_thin(found, box):
        return
    sides = [item for item in items if item[0] == "l" and _is_straight(item[1], item[2])]
    if len(sides) < len(items) and not _is_rounded_box(items, len(sides)):
        if stroked or not _is_white(fill or ()):
            found.shapes.append(box)
        return
    if fill is not None and len(sides) <= 5:
        found.fills.append(Fill(box, fill))
    elif not stroked and not _is_white(fill or ()):
        found.shapes.append(box)
    if stroked:
        for _, (x0, y0), (x1, y1) in sides:
            _add_if_thin(found, Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)))


def _is_straight(start: Point, end: Point) -> bool:
    return abs(start[0] - end[0]) <= MAX_SLANT_PT or abs(start[1] - end[1]) <= MAX_SLANT_PT


def _is_rounded_box(items: list[Any], side_count: int) -> bool:
    curves = [item for item in items if item[0] == "c"]
    return (
        side_count >= 3
        and len(curves) <= 8
        and len(curves) + side_count == len(items)
        and all(
            abs(start[0] - end[0]) <= MAX_CORNER_RADIUS_PT >= abs(start[1] - end[1])
            for _, start, _, _, end in curves
        )
    )
