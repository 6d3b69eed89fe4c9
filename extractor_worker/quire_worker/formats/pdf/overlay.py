"""Marks drawn over the picture of a page. `region` is the part of the page that it shows."""

import zlib
from collections.abc import Sequence

from PIL import Image, ImageChops, ImageColor, ImageDraw, ImageFont

from quire_model.geometry import Box
from quire_model.jobs import Outline

_MARKER_YELLOW = (255, 232, 90)
_ORDER_LINE = (60, 60, 60, 110)
_KIND_COLORS = {
    "heading": "#c2255c",
    "text": "#1971c2",
    "list": "#0c8599",
    "code": "#5f3dc4",
    "caption": "#9c36b5",
    "footnote": "#846358",
    "formula": "#5c940d",
    "field": "#b08900",
    "table": "#e8590c",
    "figure": "#2f9e44",
    "header": "#868e96",
    "footer": "#868e96",
    "hidden": "#e03131",
}
_OTHER_COLORS = ("#364fc7", "#087f5b", "#a61e4d", "#d9480f", "#495057")
_TINT_ALPHA = 20
_PIXELS_PER_STROKE = 700  # Strokes and labels grow with the picture.


def highlight(image: Image.Image, boxes: Sequence[Box], region: Box) -> None:
    """Tint the paper behind the boxes as a marker pen would, leaving the ink dark."""
    if not boxes:
        return
    ink = Image.new("RGB", image.size, "white")
    pen = ImageDraw.Draw(ink)
    for box in boxes:
        pen.rectangle(_in_pixels(box, image, region), fill=_MARKER_YELLOW)
    image.paste(ImageChops.multiply(image, ink))


def draw_outlines(image: Image.Image, outlines: Sequence[Outline], region: Box) -> None:
    """Frame and label each box, and join them in order."""
    if not outlines:
        return
    pen = ImageDraw.Draw(image, "RGBA")
    stroke = max(1, round(max(image.size) / _PIXELS_PER_STROKE))
    font = ImageFont.load_default(5 * stroke + 4)
    frames = [_in_pixels(outline.box.grown(1.5), image, region) for outline in outlines]
    centers = [((left + right) / 2, (top + bottom) / 2) for left, top, right, bottom in frames]
    pen.line(centers, fill=_ORDER_LINE, width=stroke)
    for outline, frame, center in zip(outlines, frames, centers, strict=True):
        color = _color_of(outline.kind)
        pen.rectangle(frame, fill=(*color, _TINT_ALPHA), outline=color, width=stroke)
        pen.circle(center, 2 * stroke, fill=color)
    # Labels come last, so that no frame crosses one.
    for outline, (left, top, _, _) in zip(outlines, frames, strict=True):
        label = " ".join(outline.label.split())
        width, height = pen.textlength(label, font) + 4 * stroke, 6 * stroke + 5
        left, top = max(0, min(left, image.width - width)), max(0, top - height)
        pen.rectangle((left, top, left + width, top + height), fill=_color_of(outline.kind))
        pen.text((left + 2 * stroke, top + height / 2), label, "white", font, anchor="lm")


def _color_of(kind: str) -> tuple[int, ...]:
    spare = _OTHER_COLORS[zlib.crc32(kind.encode()) % len(_OTHER_COLORS)]
    return ImageColor.getrgb(_KIND_COLORS.get(kind, spare))


def _in_pixels(box: Box, image: Image.Image, region: Box) -> tuple[float, float, float, float]:
    across, down = image.width / region.width, image.height / region.height
    left, right = sorted(((box.left - region.left) * across, (box.right - region.left) * across))
    top, bottom = sorted(((box.top - region.top) * down, (box.bottom - region.top) * down))
    return left, top, right, bottom
