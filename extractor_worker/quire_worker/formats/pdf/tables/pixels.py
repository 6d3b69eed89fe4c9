"""Rules that exist only in a picture: on a scan, or on a slide whose table is a backdrop."""

from typing import TYPE_CHECKING

import msgspec

from quire_model.geometry import Box
from quire_worker.formats.pdf.content import Line, PageContent
from quire_worker.formats.pdf.graphics import Graphics, Rule, join_rules

if TYPE_CHECKING:
    from numpy import int16
    from numpy.typing import NDArray

ZOOM = 2.0
MAX_SIDE_PX = 2400
MIN_CONTRAST = 9  # Grey levels, against the paper on both sides.
SIDE_DISTANCE_PX = 4
MIN_HORIZONTAL_PT = 36.0  # Longer than any dash or run of serifs.
MIN_VERTICAL_PT = 20.0  # Taller than the letters in a table.
MAX_RUNS = 10_000  # A photograph, not a table.


def with_pictured_rules(content: PageContent, graphics: Graphics) -> Graphics:
    import numpy

    from quire_worker.formats.pdf.raster import rasterise

    zoom = min(ZOOM, MAX_SIDE_PX / max(content.width, content.height))
    image = rasterise(content.page, Box(*content.page.rect), zoom, grey=True)
    grey = numpy.asarray(image.rotate(-content.turn, expand=True), dtype=numpy.int16)
    across = [
        r for r in thin_lines(grey, zoom, MIN_HORIZONTAL_PT) if not _is_text(r, content.lines)
    ]
    return msgspec.structs.replace(
        graphics,
        horizontals=join_rules(graphics.horizontals + across),
        verticals=join_rules(graphics.verticals + thin_lines(grey.T, zoom, MIN_VERTICAL_PT)),
    )


def thin_lines(grey: "NDArray[int16]", zoom: float, min_length: float) -> list[Rule]:
    """Return the dark lines that run along the rows of an image, even if a little askew."""
    import numpy

    side = SIDE_DISTANCE_PX
    dark = numpy.minimum(grey[: -2 * side], grey[2 * side :]) - grey[side:-side] >= MIN_CONTRAST
    dark = numpy.pad(dark[1:] | dark[:-1], ((0, 0), (1, 1)))
    ys, xs = numpy.nonzero(dark[:, 1:] != dark[:, :-1])
    runs = numpy.column_stack((ys[::2] + side + 1, xs[::2], xs[1::2]))
    runs = runs[runs[:, 2] - runs[:, 1] >= min_length * zoom]
    if len(runs) > MAX_RUNS:
        return []
    lines: list[list[int]] = []  # First and last row, start and end.
    growing: list[list[int]] = []
    for y, start, end in runs.tolist():
        growing = [line for line in growing if line[1] >= y - 1]
        if line := next((g for g in growing if g[2] <= end and start <= g[3]), None):
            line[1:] = y, min(line[2], start), max(line[3], end)
        else:
            growing.append([y, y, start, end])
            lines.append(growing[-1])
    return [Rule((top + bottom) / 2 / zoom, a / zoom, b / zoom) for top, bottom, a, b in lines]


def _is_text(rule: Rule, lines: list[Line]) -> bool:
    """Small or blurred letters can run together into a dark streak."""
    boxes = (line.box for line in lines if line.box.top < rule.position < line.box.bottom)
    return any(box.left - 2 < rule.start and rule.end < box.right + 2 for box in boxes)
