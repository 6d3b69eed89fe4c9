"""Pixels of a page."""

import pymupdf
from PIL import Image

from quire_model.geometry import Box
from quire_model.pictures import pixel_size


def rasterise(page: pymupdf.Page, region: Box, zoom: float, *, grey: bool = False) -> Image.Image:
    """Draw a region of the displayed page at about `zoom` pixels a point.

    The region fills the image exactly, so the scale is `image.width / region.width`.
    """
    width, height = pixel_size(region, zoom)
    matrix = pymupdf.Matrix(1, 0, 0, 1, -region.left, -region.top)
    matrix *= pymupdf.Matrix(width / region.width, height / region.height)
    pixmap = page.get_pixmap(
        matrix=matrix,
        clip=(region.left, region.top, region.right, region.bottom),
        colorspace=pymupdf.csGRAY if grey else pymupdf.csRGB,
    )
    image = Image.frombytes("L" if grey else "RGB", (pixmap.w, pixmap.h), pixmap.samples_mv)
    if image.size == (width, height):
        return image
    # MuPDF works in single precision, and its rounding can add a pixel at an edge.
    return image.crop((-pixmap.x, -pixmap.y, width - pixmap.x, height - pixmap.y))
