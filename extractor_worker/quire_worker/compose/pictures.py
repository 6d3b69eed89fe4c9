"""Image files, made fit to embed: upright, in a format that Word shows, with a size in points."""

import io
from collections.abc import Mapping

from msgspec import Struct

from quire_model.errors import Code, QuireError
from quire_worker.compose.content import Image

MAX_PIXELS = 80_000_000
SCREEN_DPI = 96
_EXIF_ORIENTATION = 0x0112
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP")


class Picture(Struct, frozen=True):
    data: bytes
    extension: str
    width: float
    height: float

    def fitted(self, image: Image, room_width: float, room_height: float) -> tuple[float, float]:
        """Return the size to draw at. Only an explicit width enlarges a picture."""
        wanted = room_width * image.width / 100 if image.width else min(self.width, room_width)
        scale = min(wanted / self.width, room_height / self.height)
        return self.width * scale, self.height * scale


def load_pictures(files: Mapping[str, bytes]) -> dict[str, Picture]:
    return {path: _load(path, data) for path, data in files.items()}


def _load(path: str, data: bytes) -> Picture:
    from PIL import Image as Pillow
    from PIL import ImageOps

    try:
        image: Pillow.Image = Pillow.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Pillow.DecompressionBombError
        image.load()
    except Pillow.DecompressionBombError:
        raise QuireError(
            Code.INVALID_IMAGE, f"{path} has over {MAX_PIXELS:,} pixels. Scale it down."
        ) from None
    except (OSError, ValueError, SyntaxError):
        raise QuireError(
            Code.INVALID_IMAGE,
            f"{path} is damaged, or is not a {', '.join(_FORMATS)} picture. Export it as PNG.",
        ) from None
    dpi = max(SCREEN_DPI, float(image.info.get("dpi", (0,))[0]))
    extension = "jpeg" if image.format in ("JPEG", "MPO") else "png"
    is_turned = image.getexif().get(_EXIF_ORIENTATION, 1) != 1
    if is_turned or image.format not in ("PNG", "JPEG"):
        image = ImageOps.exif_transpose(image).convert("RGB" if extension == "jpeg" else "RGBA")
        buffer = io.BytesIO()
        image.save(buffer, extension, quality=92)
        data = buffer.getvalue()
    return Picture(data, extension, image.width * 72 / dpi, image.height * 72 / dpi)
