"""The last word on whether text shows: the page drawn with its text, and drawn without."""

from functools import cached_property
from typing import Any

import pymupdf
from PIL import Image, ImageChops

from quire_model.geometry import Box
from quire_worker.formats.pdf.native.painting import draw

ZOOM = 1.5
MAX_SIDE_PIXELS = 2000
MIN_INK_STEP = 20  # Levels of 255 from one pixel to the next. Bare paper in a scan varies less.
MIN_INKED_SHARE = 0.25
MAX_STRAY_SHARE = 0.08  # Of a box's pixels: a rule or an edge may pass through it.

Rgb = tuple[int, int, int]


class Pixels:
    """Questions about boxes within `region`. Each picture is drawn when it is first needed."""

    def __init__(self, page: pymupdf.Page, region: Box) -> None:
        self._page = page
        self._region = region.grown(4)
        self._zoom = min(ZOOM, MAX_SIDE_PIXELS / max(self._region.width, self._region.height))

    def shows_text(self, box: Box, min_contrast: int) -> bool:
        """Say whether leaving the text out changes the box by more than `min_contrast` levels."""
        change = ImageChops.difference(self._crop(self._whole, box), self._crop(self._bare, box))
        return _share_above(change, min_contrast) > 0.01

    def backdrop_matches(self, box: Box, color: Rgb, tolerance: int) -> bool:
        backdrop = self._crop(self._bare, box)
        change = ImageChops.difference(backdrop, Image.new("RGB", backdrop.size, color))
        return _share_above(change, tolerance) <= MAX_STRAY_SHARE

    def has_ink(self, box: Box) -> bool:
        """Say whether something like writing runs along the box, and not just a rule or a tint."""
        grey = self._crop(self._whole, box).convert("L")
        # A box around a letter or two does not show which way its line runs.
        ways = (grey, grey.transpose(Image.Transpose.TRANSPOSE))
        return any(_is_inked_across(way) for way in ways if way.height < 3 * way.width)

    def _crop(self, image: Image.Image, box: Box) -> Image.Image:
        left = min(max(0, round((box.left - self._region.left) * self._zoom)), image.width - 1)
        top = min(max(0, round((box.top - self._region.top) * self._zoom)), image.height - 1)
        right = min(left + max(1, round(box.width * self._zoom)), image.width)
        bottom = min(top + max(1, round(box.height * self._zoom)), image.height)
        return image.crop((left, top, right, bottom))

    @cached_property
    def _whole(self) -> Image.Image:
        return self._draw(with_text=True)

    @cached_property
    def _bare(self) -> Image.Image:
        return self._draw(with_text=False)

    @cached_property
    def _display_list(self) -> Any:
        return self._page.get_displaylist()

    def _draw(self, *, with_text: bool) -> Image.Image:
        region, zoom = self._region, self._zoom
        size = (max(1, round(region.width * zoom)), max(1, round(region.height * zoom)))
        pixmap = pymupdf.Pixmap(pymupdf.csRGB, (0, 0, *size), False)
        pixmap.clear_with(255)
        matrix = pymupdf.Matrix(zoom, 0, 0, zoom, -region.left * zoom, -region.top * zoom)
        draw(self._display_list, pixmap, matrix, with_text=with_text)
        return Image.frombytes("RGB", size, pixmap.samples_mv)


def _is_inked_across(grey: Image.Image) -> bool:
    steps = ImageChops.difference(grey, ImageChops.offset(grey, 1, 0))
    columns, _ = steps.point(lambda step: step >= MIN_INK_STEP).getprojection()
    return sum(columns) >= MIN_INKED_SHARE * len(columns)


def _share_above(change: Image.Image, level: int) -> float:
    red, green, blue = change.split()
    largest = ImageChops.lighter(ImageChops.lighter(red, green), blue)
    return sum(largest.histogram()[level + 1 :]) / (change.width * change.height)
