"""Reading a region of a page: straighten it, find which way is up, and ask the engines in turn.

Every choice depends on the pixels alone, never on time or load.
"""

from collections.abc import Callable
from functools import partial

import pymupdf
from PIL import Image

from quire_model.errors import QuireError
from quire_model.geometry import Box
from quire_model.jobs import Announce
from quire_worker.pdf.content import transform_line
from quire_worker.pdf.ocr import rapid, tesseract
from quire_worker.pdf.ocr.results import Phrase, Recognition, Skew, mean_confidence
from quire_worker.pdf.ocr.straightening import MIN_INK_PIXELS, busiest_square, find_ink, find_lie
from quire_worker.pdf.ocr.typesetting import runs_down, typeset
from quire_worker.pdf.raster import rasterise

DPI = 300
MAX_PIXELS = 12_000_000  # A4 at 300 dpi has 8.7 million.
MAX_SIDE_PIXELS = 16_000
SAMPLE_PIXELS = 800
MIN_GOOD_CONFIDENCE = 0.82  # Below it, another way up and another engine are tried.
MIN_KEPT_CONFIDENCE = 0.35
MIN_SURE_CONFIDENCE = 0.7
MIN_TURN_GAIN = 1.5
MIN_SAMPLE_CHARACTERS = 20
MAX_DROPPED_SHARE = 0.1

Reader = Callable[[Image.Image], list[Phrase]]


def recognise(
    page: pymupdf.Page, region: Box, language: str, announce: Announce, *, is_scan: bool
) -> Recognition:
    """Return the region's lines in display space. Only a scan can lie crooked."""
    zoom = min(
        DPI / 72,
        (MAX_PIXELS / region.area) ** 0.5,
        MAX_SIDE_PIXELS / max(region.width, region.height),
    )
    readers = readers_for(language, max(70, round(zoom * 72)))
    image = rasterise(page, region, zoom, grey=True)
    pymupdf.TOOLS.store_shrink(100)  # A decoded scan is large, and never needed again.
    xs, ys = find_ink(image)
    if len(xs) < MIN_INK_PIXELS:
        return Recognition()
    degrees, is_sideways = find_lie(xs, ys)
    degrees = degrees if is_scan else 0.0
    if degrees:
        image = image.rotate(degrees, Image.Resampling.BILINEAR, fillcolor=255)
    sample = busiest_square(image, xs, ys, SAMPLE_PIXELS)
    turn, phrases = _best_reading(readers, image, sample, is_sideways, announce)
    kept = [phrase for phrase in phrases if phrase.confidence >= MIN_KEPT_CONFIDENCE]
    lines = typeset(kept, image.rotate(turn, expand=True), 1 / zoom)
    to_page = _to_page(region, turn)
    return Recognition(
        lines=[transform_line(line, to_page) for line in lines],
        confidence=mean_confidence(phrases),
        skew=Skew(degrees, region.center_x, region.center_y) if degrees else None,
        is_partial=_length(kept) < (1 - MAX_DROPPED_SHARE) * _length(phrases),
    )


def readers_for(language: str, dpi: int) -> list[Reader]:
    """Return the engines that know the language, the faster first."""
    engines = [engine for engine in (tesseract, rapid) if engine.knows(language)]
    if not engines:
        installed = ", ".join(sorted(tesseract.installed_languages())[:20]) or "none"
        raise QuireError(
            "ocr_unavailable",
            f"No OCR engine knows the language {language[:60]!r}. Install Tesseract with its data "
            f"for that language (installed: {installed}), or change QUIRE_OCR_LANGUAGE.",
        )
    return [partial(engine.read, language=language, dpi=dpi) for engine in engines]


def _best_reading(
    readers: list[Reader],
    image: Image.Image,
    sample: Image.Image,
    is_sideways: bool,
    announce: Announce,
) -> tuple[int, list[Phrase]]:
    """Return the degrees anticlockwise that set the image upright, and its phrases that way up."""
    readings = []
    for read in readers:
        announce("ocr")
        turn = _way_up(read, sample, (90, 270, 0, 180)) if is_sideways else 0
        phrases = read(image.rotate(turn, expand=True))
        if phrases and not is_sideways and not _reads_well(phrases):
            turn = _way_up(read, sample, (180, 0, 90, 270))
            phrases = read(image.rotate(turn, expand=True)) if turn else phrases
        if _reads_well(phrases):
            return turn, phrases
        readings.append((turn, phrases))
    return max(readings, key=lambda reading: _worth(reading[1]))


def _way_up(read: Reader, sample: Image.Image, turns: tuple[int, ...]) -> int:
    """Read a small sample each way up, the likeliest first, until one way reads well."""
    worth = {}
    for turn in turns:
        phrases = read(sample.rotate(turn, expand=True))
        worth[turn] = _worth([phrase for phrase in phrases if not runs_down(phrase)])
        if worth[turn] >= MIN_SAMPLE_CHARACTERS and _reads_well(phrases):
            return turn
    best = max(worth, key=lambda turn: worth[turn])
    return best if worth[best] > max(MIN_TURN_GAIN * worth[0], MIN_SAMPLE_CHARACTERS / 2) else 0


def _reads_well(phrases: list[Phrase]) -> bool:
    # Both engines can read a line that runs down the page, which says nothing of the way up.
    level = [phrase for phrase in phrases if not runs_down(phrase)]
    return mean_confidence(level) >= MIN_GOOD_CONFIDENCE and 2 * _length(level) > _length(phrases)


def _worth(phrases: list[Phrase]) -> float:
    """Count the characters that the engine is sure of."""
    return sum(len(p.text) * p.confidence for p in phrases if p.confidence >= MIN_SURE_CONFIDENCE)


def _length(phrases: list[Phrase]) -> int:
    return sum(len(phrase.text) for phrase in phrases)


def _to_page(region: Box, turn: int) -> pymupdf.Matrix:
    """Return the matrix from the upright image, in points, back to the displayed page."""
    x = region.right if turn in (90, 180) else region.left
    y = region.bottom if turn in (180, 270) else region.top
    return pymupdf.Matrix(turn) * pymupdf.Matrix(1, 0, 0, 1, x, y)
