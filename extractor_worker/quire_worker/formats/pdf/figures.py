"""Pictures and vector charts, with the text that is drawn inside them."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from statistics import median

from quire_model.elements import Figure, Table
from quire_model.geometry import Box, enclose
from quire_worker.formats.pdf.content import Line, PageContent
from quire_worker.formats.pdf.graphics import Graphics
from quire_worker.formats.pdf.grouping import without
from quire_worker.formats.pdf.tables import wording
from quire_worker.formats.pdf.tables.charts import bar_series
from quire_worker.formats.pdf.tables.phrases import is_level, text_rows, whole_line
from quire_worker.formats.pdf.tables.prose import find_prose

MIN_IMAGE_SIDE_PT = 16.0  # Smaller images are bullets and icons.
MIN_DRAWING_SIDE_PT = 36.0
MIN_DRAWING_MARKS = 3  # One or two shapes are an ornament, unless axes come with them.
MAX_FIGURES = 200
MAX_MARKS = 10_000
BACKDROP_PAGE_SHARE = 0.7
SEAM_PT = 1.0  # Between the strips that one picture was cut into.
CLUSTER_STEP_PT = 6.0  # Marks within one or two steps of each other are one drawing.
MAX_CLUSTER_STEPS = 400  # Along a page's side, however large the page.
MAX_FRAME_GROWTH = 5.0  # A frame with this much more area is the page's, not the chart's.
MAX_PROSE_LINES = 2
MAX_LABEL_DISTANCE_EM = 1.6
MAX_OUTER_LABEL_CHARS = 40
MAX_INNER_LABEL_CHARS = 70
HEADING_SIZE_RATIO = 1.25


def extract_figures(
    content: PageContent, graphics: Graphics, tables: list[Table], lines: list[Line]
) -> tuple[list[Figure], list[Line]]:
    """Return the page's figures, and those of `lines` that are not their labels."""
    page = content.frame
    pictures = _pictures(content.images, page)
    taken = [table.box.grown(2) for table in tables if table.box]
    fills = [fill for fill in graphics.fills if not any(t.holds_center_of(fill.box) for t in taken)]
    bars = bar_series(fills, lines)
    if not pictures and not bars and not graphics.shapes:
        return [], lines

    prose = _prose(lines)
    drawings = _drawings(graphics, bars, taken, [line.box for line in prose], page)
    pictures = [box for box in pictures if not _is_backdrop(box, page, lines, drawings)]
    figures: list[Figure] = []
    body_size = median(line.spans[0].size for line in prose or lines) if lines else 0.0
    candidates = [line for line in without(lines, prose) if _may_label(line, body_size)]
    used: list[Line] = []
    for box in drawings + pictures:
        is_drawing = len(figures) < len(drawings)
        if is_drawing:
            labels = _chart_labels(box, candidates, body_size)
        else:
            labels = _picture_labels(box, candidates, lines, page)
        used += labels
        candidates = without(candidates, labels)
        rows = text_rows(map(whole_line, labels))
        figures.append(
            Figure(
                box=enclose([box, *(line.box for line in labels)]),
                kind="drawing" if is_drawing else "image",
                labels=tuple(phrase.text for row in rows for phrase in row),
            )
        )
    return figures, without(lines, used)


def clusters(boxes: Iterable[Box], page: Box) -> list[Box]:
    """Return a box around each group of neighbouring boxes, in time linear in their number."""
    step = max(CLUSTER_STEP_PT, max(page.width, page.height) / MAX_CLUSTER_STEPS)
    inked = [0] * (int(page.height / step) + 2)  # One bit for each square of a coarse raster.
    squares = {
        (
            int(max(box.left, 0) / step),
            int(max(box.top, 0) / step),
            int(min(box.right, page.right) / step) + 1,
            int(min(box.bottom, page.bottom) / step) + 1,
        )
        for box in boxes
        if box.touches(page)
    }
    for left, top, right, bottom in squares:
        bits = (2 << right) - (1 << left)
        for y in range(top, bottom + 1):
            inked[y] |= bits
    done: list[Box] = []
    growing: list[Box] = []
    for y, bits in enumerate([*inked, 0]):
        for run in re.finditer("1+", f"{bits:b}"[::-1]):
            box = Box(run.start(), y, run.end() - 1, y + 1)
            met = [other for other in growing if other.touches(box)]
            growing = [other for other in growing if not other.touches(box)]
            growing.append(enclose([box, *met]))
        done += [box for box in growing if box.bottom <= y]
        growing = [box for box in growing if box.bottom > y]
    return [Box(b.left * step, b.top * step, b.right * step, (b.bottom - 1) * step) for b in done]


def _pictures(images: Sequence[Box], page: Box) -> list[Box]:
    """Return the images as seen: clipped to the page, strips joined, overlays left out."""
    joined: list[Box] = []
    for image in images:
        box = image.intersection(page)
        if joined and _are_strips(joined[-1], box):
            joined[-1] = enclose([joined[-1], box])
        elif box.area:
            joined.append(box)
    large = [box for box in joined if min(box.width, box.height) >= MIN_IMAGE_SIDE_PT]
    kept: list[Box] = []
    for box in sorted(large, key=lambda box: -box.area)[:MAX_FIGURES]:
        if not any(
            box.share_inside(other) > 0.9 and not _fills_page(other, page) for other in kept
        ):
            kept.append(box)
    return kept


def _are_strips(one: Box, other: Box) -> bool:
    same_width = max(abs(one.left - other.left), abs(one.right - other.right)) <= SEAM_PT
    same_height = max(abs(one.top - other.top), abs(one.bottom - other.bottom)) <= SEAM_PT
    return (same_width or same_height) and one.grown(SEAM_PT).touches(other)


def _fills_page(box: Box, page: Box) -> bool:
    return box.area > BACKDROP_PAGE_SHARE * page.area


def _is_backdrop(picture: Box, page: Box, lines: Sequence[Line], drawings: Sequence[Box]) -> bool:
    """Whether an image is only the ground for live text, or a part of a drawing."""
    if any(picture.share_inside(drawing) > 0.8 for drawing in drawings):
        return True
    over = [line for line in lines if picture.holds_center_of(line.box)]
    covered = sum(line.box.area for line in over)
    return covered > (0.02 if _fills_page(picture, page) else 0.2) * picture.area


def _prose(lines: Sequence[Line]) -> list[Line]:
    phrases = [whole_line(line) for line in lines]
    flowing = find_prose(phrases)
    return [line for line, phrase in zip(lines, phrases, strict=True) if phrase in flowing]


def _drawings(
    graphics: Graphics, bars: list[Box], tables: list[Box], prose: list[Box], page: Box
) -> list[Box]:
    """Return the boxes of charts and diagrams: their marks, with the axes and frames they touch."""

    def is_free(box: Box) -> bool:
        if box.area > 10_000 and (_fills_page(box, page) or _holds_prose(box, prose)):
            return False
        return not any(table.holds_center_of(box) for table in tables)

    marks = [box for box in (*_thinned(graphics.shapes), *bars) if is_free(box)]
    if not marks:
        return []
    rules = [rule.as_horizontal for rule in graphics.horizontals]
    rules += [rule.as_vertical for rule in graphics.verticals]
    fills = [fill.box for fill in graphics.fills if not fill.is_white]
    trim = [box for box in _thinned(rules + fills) if is_free(box)]
    cores = sorted(clusters(marks, page), key=lambda box: -box.area)[:MAX_FIGURES]
    found = []
    for whole in sorted(clusters(marks + trim, page), key=lambda box: -box.area)[:MAX_FIGURES]:
        own = [core for core in cores if whole.holds_center_of(core)]
        cores = [core for core in cores if core not in own]
        if not own:
            continue
        swollen = whole.area > MAX_FRAME_GROWTH**2 * enclose(own).area
        split = swollen or _fills_page(whole, page) or _holds_prose(whole, prose)
        found += own if split else [whole]
    return [
        box
        for box in _without_overlaps(found)
        if min(box.width, box.height) >= MIN_DRAWING_SIDE_PT
        and not _holds_prose(box, prose)
        and not any(table.share_inside(box) > 0.5 for table in tables)
        and _has_enough_marks(box, chain(marks, bars, bars, _thinned(rules)))
    ]


def _thinned(boxes: list[Box]) -> list[Box]:
    """An even sample outlines a dense drawing as well as all of its marks do."""
    return boxes[:: len(boxes) // MAX_MARKS + 1]


def _without_overlaps(boxes: list[Box]) -> list[Box]:
    kept: list[Box] = []
    for box in sorted(boxes, key=lambda box: -box.area):
        if not any(box.share_inside(other) > 0.5 for other in kept):
            kept.append(box)
    return kept


def _has_enough_marks(box: Box, marks: Iterable[Box]) -> bool:
    inside = (mark for mark in marks if box.holds_center_of(mark))
    return all(next(inside, None) for _ in range(MIN_DRAWING_MARKS))


def _holds_prose(box: Box, prose: Sequence[Box]) -> bool:
    return sum(box.holds_center_of(line) for line in prose) > MAX_PROSE_LINES


def _may_label(line: Line, body_size: float) -> bool:
    text = line.text.strip()
    is_heading = line.spans[0].size > HEADING_SIZE_RATIO * body_size and not wording.is_value(text)
    return not (is_heading or len(text) > MAX_INNER_LABEL_CHARS or wording.is_caption_or_note(text))


def _picture_labels(box: Box, candidates: list[Line], lines: list[Line], page: Box) -> list[Line]:
    """Text over a picture is its labels only if all of it is short, as on a map or a diagram."""
    labels = [line for line in candidates if line.box.share_inside(box) > 0.8]
    over = sum(line.box.share_inside(box) > 0.8 for line in lines)
    is_read = any(line.spans[0].ocr_confidence is not None for line in labels)
    return [] if is_read or _fills_page(box, page) or len(labels) < over else labels


def _chart_labels(box: Box, candidates: list[Line], body_size: float) -> list[Line]:
    """Return the text in a drawing, with the ticks, axis titles and legend around it."""
    labels = [line for line in candidates if box.holds_center_of(line.box)]
    outer = [line for line in without(candidates, labels) if _may_lie_outside(line, body_size)]
    for _ in range(3):  # Ticks, then the axis's title, then a legend.
        near = [line for line in outer if _is_beside(line, box)]
        labels += near
        outer = without(outer, near)
        box = enclose([box, *(line.box for line in near)])
    return labels


def _may_lie_outside(line: Line, body_size: float) -> bool:
    text, span = line.text.strip(), line.spans[0]
    if wording.is_value(text) or not is_level(line):
        return True
    small = span.size < 0.95 * body_size
    return (
        len(text) <= (MAX_OUTER_LABEL_CHARS if small else 12)
        and (small or not span.bold)
        and text[-1] not in ".:"
    )


def _is_beside(line: Line, box: Box) -> bool:
    reach = MAX_LABEL_DISTANCE_EM * line.spans[0].size
    return box.grown(reach).touches(line.box) and line.box.top > box.top - reach
