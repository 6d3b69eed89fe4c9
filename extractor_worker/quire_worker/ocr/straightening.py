"""How a scan lies, judged from its ink alone: lines of text make sharp bands across the page."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageFilter

THUMBNAIL_PIXELS = 1100
MIN_INK_CONTRAST = 24  # Levels of 255 darker than the surroundings.
MIN_INK_PIXELS = 12
MAX_SAMPLED_PIXELS = 60_000
MAX_SKEW_DEGREES = 15.0
MIN_SKEW_DEGREES = 0.25  # Turning blurs a little, so a slighter skew is left alone.
MIN_SKEW_GAIN = 1.1
MIN_SIDEWAYS_GAIN = 1.15

Points = NDArray[np.float64]


def find_ink(image: Image.Image) -> tuple[Points, Points]:
    """Return the x and y, in a thumbnail, of the pixels that are darker than those around them."""
    small = image.copy()
    small.thumbnail((THUMBNAIL_PIXELS, THUMBNAIL_PIXELS), Image.Resampling.BOX)
    darker = ImageChops.subtract(small.filter(ImageFilter.BoxBlur(6)), small)
    ys, xs = np.nonzero(np.asarray(darker) > MIN_INK_CONTRAST)
    step = len(xs) // MAX_SAMPLED_PIXELS + 1
    return xs[::step].astype(np.float64), ys[::step].astype(np.float64)


def find_lie(xs: Points, ys: Points) -> tuple[float, bool]:
    """Return by how many degrees the page leans clockwise, and whether its lines run downwards."""
    level_angle, level = _sharpest(xs, ys)
    sideways_angle, sideways = _sharpest(ys, -xs)
    is_sideways = sideways > MIN_SIDEWAYS_GAIN * level
    angle = sideways_angle if is_sideways else level_angle
    return (angle if abs(angle) >= MIN_SKEW_DEGREES else 0.0), is_sideways


def busiest_square(image: Image.Image, xs: Points, ys: Points, side: int) -> Image.Image:
    """Return the part of the image with the most ink, as a sample to try each way up."""
    scale = max(1.0, max(image.size) / THUMBNAIL_PIXELS)
    half = side // 2
    edges = [np.arange(0, length + 2 * half, half) for length in image.size]
    counts, _, _ = np.histogram2d(xs * scale, ys * scale, edges)
    squares = counts[:-1, :-1] + counts[1:, :-1] + counts[:-1, 1:] + counts[1:, 1:]
    left, top = (int(index) * half for index in np.unravel_index(squares.argmax(), squares.shape))
    return image.crop((left, top, min(left + side, image.width), min(top + side, image.height)))


def _sharpest(along: Points, across: Points) -> tuple[float, float]:
    """Return the angle at which the bands are sharpest, and how sharp they are there."""

    def sharpness(degrees: float) -> float:
        angle = np.radians(degrees)
        heights = across * np.cos(angle) - along * np.sin(angle)
        bands = np.bincount(np.rint(heights - heights.min()).astype(np.int64))
        # The cap keeps one long rule, or the edge of the paper, from outweighing all the text.
        steps = np.abs(bands[2:] - bands[:-2]).astype(np.float64)
        return (
            float(np.square(np.minimum(steps, np.quantile(steps, 0.98))).sum()) if len(steps) else 0
        )

    rough = max(np.arange(-MAX_SKEW_DEGREES, MAX_SKEW_DEGREES + 0.1, 0.5), key=sharpness)
    best = float(max(rough + np.arange(-0.4, 0.41, 0.1), key=sharpness))
    if sharpness(best) < MIN_SKEW_GAIN * sharpness(0):
        best = 0.0
    return round(best, 2), sharpness(best)
