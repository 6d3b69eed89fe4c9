"""A page, or a part of it, as a picture. The same request always gives the same bytes."""

import io

import pymupdf
from PIL import Image

from quire_model.errors import Code, QuireError
from quire_model.geometry import Box
from quire_model.jobs import ImageFormat, Picture, RenderPage
from quire_model.pictures import zoom_for
from quire_worker.formats.pdf.finding import find_phrase
from quire_worker.formats.pdf.overlay import draw_outlines, highlight
from quire_worker.formats.pdf.raster import rasterise

JPEG_QUALITY = 75
MIN_REGION_PT = 0.001  # MuPDF's single precision cannot tell closer edges apart.
MIN_SHRUNK_PIXELS = 32
SHRINK_MARGIN = 0.92  # Bytes fall more slowly than the area does.


def render_page(page: pymupdf.Page, job: RenderPage) -> Picture:
    region = _region(page, job.crop)
    image = rasterise(page, region, zoom_for(region, job.max_dimension))
    matches = find_phrase(page, job.highlight or "")
    found = [match for match in matches if any(box.intersection(region).area for box in match)]
    highlight(image, [box for match in found for box in match], region)
    draw_outlines(image, job.outlines, region)
    image, image_format, data = _fit(image, job.format, job.max_bytes)
    return Picture(
        data=data,
        format=image_format,
        width=image.width,
        height=image.height,
        highlight_count=len(found),
    )


def _region(page: pymupdf.Page, crop: Box | None) -> Box:
    whole = Box(*page.rect)
    region = whole if crop is None else crop.intersection(whole)
    if min(region.width, region.height) < MIN_REGION_PT:
        raise QuireError(
            Code.RENDER_FAILED,
            f"The box holds no part of the page, which is {whole.width:g} by {whole.height:g} "
            "points. Give a box inside it, measured from its top left corner.",
        )
    return region


def _fit(
    image: Image.Image, image_format: ImageFormat, max_bytes: int | None
) -> tuple[Image.Image, ImageFormat, bytes]:
    """Encode the image; if it is too large, as a JPEG, and then smaller."""
    data = _encode(image, image_format)
    if max_bytes is None or len(data) <= max_bytes:
        return image, image_format, data
    shrunk, data = image, _encode(image, "jpeg")
    while len(data) > max_bytes:
        side = int(max(shrunk.size) * SHRINK_MARGIN * (max_bytes / len(data)) ** 0.5)
        if side < MIN_SHRUNK_PIXELS:
            raise QuireError(
                Code.RENDER_FAILED,
                f"No picture of the page fits in {max_bytes:,} bytes. Allow more.",
            )
        shrunk = image.copy()
        shrunk.thumbnail((side, side), Image.Resampling.LANCZOS)
        data = _encode(shrunk, "jpeg")
    return shrunk, "jpeg", data


def _encode(image: Image.Image, image_format: ImageFormat) -> bytes:
    output = io.BytesIO()
    if image_format == "jpeg":
        image.save(output, "JPEG", quality=JPEG_QUALITY)
    else:
        image.save(output, "PNG", compress_level=4)
    return output.getvalue()
