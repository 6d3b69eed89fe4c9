"""Where form fields and the text of pictures go in a page's reading order."""

from collections.abc import Sequence

import msgspec

from quire_model.elements import Block, Element, Figure, Table
from quire_model.geometry import Box
from quire_worker.formats.pdf.forms import shown_value

ROW_PT = 6.0  # Fields whose tops differ by less stand in one row.
BELOW_PENALTY = 4.0  # A field follows the text beside or above it sooner than the text below.


def place_fields(elements: Sequence[Element], fields: Sequence[Block]) -> list[Element]:
    """Put each field after the nearest element, or in its stead if that is only its label."""
    hosts = [(n, e.box) for n, e in enumerate(elements) if e.box and e.layer == "body"]
    after: dict[int, list[Block]] = {}
    for field in sorted(fields, key=_row_and_column):
        after.setdefault(_nearest(field.box, hosts), []).append(field)
    placed: list[Element] = [*after.get(-1, ())]
    for position, element in enumerate(elements):
        own = after.get(position, [])
        shown = [field for field in own if field.layer == "body"]
        if isinstance(element, Table):
            _fill_cells(element, shown)
        if not _is_only_labels(element, shown):
            placed.append(element)
        placed += own
    return placed


def place_after_figures(elements: Sequence[Element], blocks: Sequence[Block]) -> list[Element]:
    """Put text that OCR read in a picture after the figure that shows the picture."""
    figures = [(n, e.box) for n, e in enumerate(elements) if e.box and isinstance(e, Figure)]
    after: dict[int, list[Block]] = {}
    for block in blocks:
        position = _nearest(block.box, figures)
        if block.ocr and position >= 0:
            block.ocr.region = elements[position].box
        after.setdefault(position, []).append(block)
    placed = [each for n, e in enumerate(elements) for each in (e, *after.get(n, ()))]
    return [*placed, *after.get(-1, ())]


def _row_and_column(field: Block) -> tuple[float, float]:
    return (field.box.top // ROW_PT, field.box.left) if field.box else (0, 0)


def _nearest(box: Box | None, hosts: Sequence[tuple[int, Box]]) -> int:
    if box is None or not hosts:
        return -1
    return min(hosts, key=lambda host: _distance(box, host[1]))[0]


def _distance(box: Box, host: Box) -> float:
    across = max(0.0, host.left - box.right, box.left - host.right)
    above, below = box.center_y - host.bottom, host.top - box.center_y
    return across / 10 + max(0.0, above, below * BELOW_PENALTY)


def _is_only_labels(element: Element, fields: Sequence[Block]) -> bool:
    if not fields or not isinstance(element, Block) or element.role != "text":
        return False
    said = " ".join(field.text for field in fields).replace(":", " ").split()
    return all(word in said for word in element.text.replace(":", " ").replace("_", " ").split())


def _fill_cells(table: Table, fields: Sequence[Block]) -> None:
    cells = list(table.cells)
    for block in fields:
        for position, cell in enumerate(cells):
            if block.field and block.box and cell.box and cell.box.holds_center_of(block.box):
                text = f"{cell.text} {shown_value(block.field)}".strip()
                cells[position] = msgspec.structs.replace(cell, text=text)
                break
    table.cells = tuple(cells)
