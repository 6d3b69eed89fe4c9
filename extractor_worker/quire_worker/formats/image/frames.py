"""A picture's frames, upright, as the pages of a PDF: they then get the reading that scans get."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager

import pi_heif
import pymupdf
from PIL import Image, ImageOps, UnidentifiedImageError

from quire_model.errors import Code, QuireError

MAX_PIXELS = 120_000_000  # The largest cameras in phones. Decoded, that is half a gigabyte.
KEPT_PIXELS = 12_000_000  # As many as OCR looks at.
# A picture is taken for a sheet this wide, unless that gives it less than a screen's resolution.
SHEET_INCHES = 8.5
MIN_DPI = 130.0
MAX_SIDE_PT = 14_000.0

_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "GIF", "BMP", "HEIF")
_FAULTS = (OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError, struct.error)

pi_heif.register_heif_opener(thumbnails=False, decode_threads=1)
Image.MAX_IMAGE_PIXELS = None  # Checked here, for each frame.


class Frames:
    def __init__(self, data: bytes) -> None:
        with _worded(data):
            self._data, self._image = data, Image.open(io.BytesIO(data), formats=_FORMATS)
            self._check_size()
            # The further frames of other formats are an animation, a preview or a depth map.
            self.count = getattr(self._image, "n_frames", 1) if self._image.format == "TIFF" else 1
        self.size = self._image.size

    def upright(self, index: int, max_pixels: int = KEPT_PIXELS) -> Image.Image:
        """Return a frame as it is shown, in grey or RGB, over white."""
        with _worded(self._data):
            image = self._image = Image.open(io.BytesIO(self._data), formats=_FORMATS)
            image.seek(index)
            self._check_size()
            scale = min(1, (max_pixels / (image.width * image.height)) ** 0.5)
            across, down = image.info.get("dpi") or (1, 1)
            # A fax has half as many rows to the inch as columns.
            stretch = 2 if image.format == "TIFF" and 1.8 * down < across < 2.3 * down else 1
            size = max(1, round(image.width * scale)), max(1, round(image.height * scale * stretch))
            image.draft(None, size)
            exif, flat = image.getexif(), _opaque(image)
            flat = flat.resize(size, Image.Resampling.LANCZOS, reducing_gap=2)
            flat.info = {"exif": exif.tobytes()} if image.format != "TIFF" else {}
            return ImageOps.exif_transpose(flat)

    def _check_size(self) -> None:
        width, height = self._image.size
        if width * height > MAX_PIXELS:
            raise QuireError(
                Code.IMAGE_TOO_LARGE,
                f"The picture has {width:,} by {height:,} pixels, and the limit is "
                f"{MAX_PIXELS:,} in all. Save it smaller.",
            )


def fill_page(page: pymupdf.Page, image: Image.Image) -> None:
    dpi = max(min(image.size) / SHEET_INCHES, MIN_DPI, max(image.size) * 72 / MAX_SIDE_PT)
    frame = pymupdf.Rect(0, 0, *(max(1.0, side * 72 / dpi) for side in image.size))
    page.set_mediabox(frame)
    page.insert_image(frame, pixmap=pixmap_of(image), keep_proportion=False)


def pixmap_of(image: Image.Image) -> pymupdf.Pixmap:
    colors = pymupdf.csGRAY if image.mode == "L" else pymupdf.csRGB
    return pymupdf.Pixmap(colors, image.width, image.height, image.tobytes(), False)


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Sixteen bits, which a plain conversion would clip to white.
        return image.convert("I").point(lambda value: value * (1 / 256)).convert("L")
    if not image.has_transparency_data:
        return image.convert("L" if image.mode in ("1", "L") else "RGB")
    paper = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB")


@contextmanager
def _worded(data: bytes) -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError:
        what = "not a picture, or is damaged" if data else "empty"
        message = f"The file is {what}. Save it again as PNG or JPEG."
        raise QuireError(Code.INVALID_IMAGE, message) from None
    except _FAULTS:
        message = "The picture is damaged or cut short. Save or download it again."
        raise QuireError(Code.INVALID_IMAGE, message) from None
