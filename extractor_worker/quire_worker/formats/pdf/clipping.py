"""The last check on an element: its boxes lie on the page and its text is safe to send."""

import msgspec

from quire_model.elements import Block, Cell, Element, Figure, Table
from quire_model.geometry import Box
from quire_worker.formats.pdf.text import clean

MAX_OVERHANG_PT = 0.5


def clip(box: Box, width: float, height: float) -> Box | None:
    """Round a box and trim a slight overhang. None stands for one that is empty or sticks out."""
    left, top, right, bottom = box.left, box.top, box.right, box.bottom
    if not (left >= 0 and top >= 0 and right <= width and bottom <= height):
        if not all(
            overhang <= MAX_OVERHANG_PT
            for overhang in (-left, -top, right - width, bottom - height)
        ):
            return None
        left, top, right, bottom = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
    # Twice as fast as rounding to three decimals, with the same result.
    left, top = round(left * 1000) / 1000, round(top * 1000) / 1000
    right, bottom = round(right * 1000) / 1000, round(bottom * 1000) / 1000
    return Box(left, top, right, bottom) if left < right and top < bottom else None


def finish(element: Element, width: float, height: float) -> bool:
    """Clip and clean an element in place, and say whether its geometry was sound."""
    if isinstance(element, Block):
        element.text = clean(element.text)
    elif isinstance(element, Table):
        element.cells = tuple(_finished_cell(cell, width, height) for cell in element.cells)
    elif isinstance(element, Figure):
        element.caption = element.caption and clean(element.caption)
        element.alt_text = element.alt_text and clean(element.alt_text)
        element.labels = tuple(map(clean, element.labels))
    if element.box is None:
        return True
    is_painted = isinstance(element, Table | Figure) or (
        isinstance(element, Block) and element.field is None
    )
    box = _shown_part(element.box, width, height) if is_painted else element.box
    element.box = clip(box, width, height)
    return element.box is not None or element.layer == "hidden"


def _finished_cell(cell: Cell, width: float, height: float) -> Cell:
    box = cell.box and clip(_shown_part(cell.box, width, height), width, height)
    return msgspec.structs.replace(cell, text=clean(cell.text), box=box)


def _shown_part(box: Box, width: float, height: float) -> Box:
    """A picture or a line that bleeds off the page is, to a reader, the part that is on it."""
    if box.left >= 0 and box.top >= 0 and box.right <= width and box.bottom <= height:
        return box
    return box.intersection(Box(0, 0, width, height))
