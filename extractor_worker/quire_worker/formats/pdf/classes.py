"""What kind of page this is, judged from what is painted on it and what was read from it."""

from collections.abc import Iterable, Sequence

from quire_model.elements import Block, Element, Figure, Table
from quire_model.geometry import Box
from quire_model.pages import (
    ContentClass,
    Coverage,
    ExtractionMode,
    RoutingMode,
    VisualSignals,
    VisualType,
)
from quire_worker.formats.pdf.content import PageContent, transformed

GRID = 64  # Coverage of overlapping boxes is counted on a grid this fine.
MIN_INK_LEVEL = 0.97  # A path paler than this, such as a white background, shows nothing.
DENSE_CHARACTERS = 3500
MAX_VISUAL_PAGE_CHARACTERS = 400
MIN_VISUAL_PAGE_COVERAGE = 0.3
MIN_TABLE_PAGE_SHARE = 0.5  # Of the page's characters.

Classes = tuple[ContentClass, RoutingMode, ExtractionMode]


def visual_signals(content: PageContent, annotation_count: int) -> VisualSignals:
    paths = [
        transformed(Box(*path["rect"]), content.to_display)
        for path in content.drawings
        if min((*(path.get("fill") or ()), *(path.get("color") or ())), default=0) < MIN_INK_LEVEL
    ]
    return VisualSignals(
        has_text=bool(content.lines),
        raster_count=len(content.images),
        raster_coverage=_coverage(content.images, content.frame, exact=len(content.images) <= 1),
        vector_paint_count=len(paths),
        vector_coverage=_coverage(paths, content.frame, exact=not paths),
        annotation_count=annotation_count,
    )


def visual_type(signals: VisualSignals) -> VisualType:
    if signals.raster_count:
        return "mixed" if signals.vector_paint_count else "raster"
    return "vector" if signals.vector_paint_count else "none"


def classify(
    body: Sequence[Element], signals: VisualSignals, *, read_by_ocr: bool, unread_scan: bool
) -> Classes:
    if read_by_ocr:
        return "ocr_text", "page_ocr", "ocr"
    if unread_scan:
        return "scan_like", "page_visual_fallback", "visual_fallback"
    blocks = [element for element in body if isinstance(element, Block)]
    tabled = sum(len(cell.text) for e in body if isinstance(e, Table) for cell in e.cells)
    characters = tabled + sum(len(block.text) for block in blocks)
    figures = [element for element in body if isinstance(element, Figure)]
    if not characters:
        if figures or (visual_type(signals) != "none" and not signals.has_text):
            return "visual", "page_visual_fallback", "visual_fallback"
        return ("blank", "filtered", "filtered") if signals.has_text else _BLANK
    if tabled >= MIN_TABLE_PAGE_SHARE * characters:
        return "table", "native_table_heavy", "native"
    routing: RoutingMode = "native_visual_regions" if figures else "native_text"
    pictured = (signals.raster_coverage.value or 0) + (signals.vector_coverage.value or 0)
    if (
        figures
        and characters <= MAX_VISUAL_PAGE_CHARACTERS
        and pictured >= MIN_VISUAL_PAGE_COVERAGE
    ):
        return "visual", routing, "native"
    if characters >= DENSE_CHARACTERS:
        return "dense_text", routing, "native"
    structured = tabled or any(block.role != "text" for block in blocks)
    return "structured_text" if structured else "text", routing, "native"


_BLANK: Classes = ("blank", "native_text", "native")


def _coverage(boxes: Sequence[Box], page: Box, *, exact: bool) -> Coverage:
    if not boxes or not page.area:
        return Coverage()
    share = boxes[0].intersection(page).area / page.area if exact else _share_of_grid(boxes, page)
    return Coverage(value=round(min(1.0, share), 4), precision="exact" if exact else "approximate")


def _share_of_grid(boxes: Iterable[Box], page: Box) -> float:
    """Return the share of the grid's squares whose centres lie in a box."""
    across, down = GRID / page.width, GRID / page.height
    rows = [0] * GRID  # One bit for each square.
    for box in boxes:
        if (box.bottom - box.top) * down < 0.25 or not box.touches(page):
            continue
        shown = box.intersection(page)
        bits = (1 << round(shown.right * across)) - (1 << round(shown.left * across))
        for row in range(round(shown.top * down), round(shown.bottom * down)):
            rows[row] |= bits
    return sum(row.bit_count() for row in rows) / GRID**2
