"""Reading a region of a page: straighten it, find which way is up, and ask the engines in turn.

Every choice depends on the pixels alone, never on time or load.
"""

from collections.abc import Callable
from functools import partial

import msgspec
import pymupdf
from PIL import Image

from quire_model.errors import Code, QuireError
from quire_model.geometry import Box
from quire_worker.formats.pdf.content import transform_line
from quire_worker.formats.pdf.ocr.results import Recognition, Skew
from quire_worker.formats.pdf.ocr.typesetting import runs_down, typeset
from quire_worker.formats.pdf.raster import rasterise
from quire_worker.ocr import rapid, tesseract
from quire_worker.ocr.phrases import Phrase, mean_confidence
from quire_worker.ocr.straightening import MIN_INK_PIXELS, busiest_square, find_ink, find_lie

DPI = 300
MAX_PIXELS = 12_000_000  # A4 at 300 dpi has 8.7 million.
MAX_SIDE_PIXELS = 16_000
SAMPLE_PIXELS = 800
MIN_SAMPLE_CHARACTERS = 20
MIN_TURN_GAIN = 1.5
# Mean confidences. Below the first another way up is tried, and below the second another engine.
MIN_UPRIGHT_CONFIDENCE = 0.78
MIN_GOOD_CONFIDENCE = 0.88
MAX_GUESS_CONFIDENCE = 0.5
# Confidences of one phrase. What an engine makes of a picture or a stain is short and unsure.
MIN_SURE_CONFIDENCE = 0.7
MIN_KEPT_CONFIDENCE = 0.35
MIN_KEPT_SCRAP_CONFIDENCE = 0.55
MAX_SCRAP_LENGTH = 8
MAX_DROPPED_SHARE = 0.1
MAX_REREAD_CHARACTERS = 6000  # Two readings of a fuller page would not end within its deadline.
MIN_DENSE_INK = 30_000  # Sampled pixels: a page about half full of print.

Reader = Callable[[Image.Image], list[Phrase]]


class _Reading(msgspec.Struct):
    turn: int  # Degrees anticlockwise that set the image upright.
    phrases: list[Phrase]


def preload() -> None:
    """Importing this module is the most of it; the embedded engine too if every scan needs it."""
    if not tesseract.installed_languages():
        rapid.engine()


def recognise(page: pymupdf.Page, region: Box, language: str, *, is_scan: bool) -> Recognition:
    """Return the region's lines in display space. Only a scan can lie crooked."""
    zoom = min(
        DPI / 72,
        (MAX_PIXELS / region.area) ** 0.5,
        MAX_SIDE_PIXELS / max(region.width, region.height),
    )
    readers = _readers_for(language, max(70, round(zoom * 72)))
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
    # Guessing at a full page of another script takes long, and the next engine must read it anyway.
    if len(readers) > 1 and len(xs) >= MIN_DENSE_INK and _is_foreign_to(readers[0], sample):
        del readers[0]
    reading = _best_reading(readers, image, sample, is_sideways)
    kept = list(filter(_is_worth_keeping, reading.phrases))
    lines = typeset(kept, image.rotate(reading.turn, expand=True), 1 / zoom)
    to_page = _to_page(region, reading.turn)
    return Recognition(
        lines=[transform_line(line, to_page) for line in lines],
        confidence=mean_confidence(reading.phrases),
        skew=Skew(degrees, region.center_x, region.center_y) if degrees else None,
        is_partial=_length(kept) < (1 - MAX_DROPPED_SHARE) * _length(reading.phrases),
        phrases=kept,
        zoom=zoom,
        turn=reading.turn,
    )


def _readers_for(language: str, dpi: int) -> list[Reader]:
    """Return the engines that know the language, the faster first."""
    engines = [engine for engine in (tesseract, rapid) if engine.knows(language)]
    if not engines:
        installed = ", ".join(sorted(tesseract.installed_languages())[:20]) or "none"
        raise QuireError(
            Code.OCR_UNAVAILABLE,
            f"No OCR engine knows the language {language[:60]!r}. Install Tesseract with its data "
            f"for that language (installed: {installed}), or change QUIRE_OCR_LANGUAGE.",
        )
    return [partial(engine.read, language=language, dpi=dpi) for engine in engines]


def _best_reading(
    readers: list[Reader], image: Image.Image, sample: Image.Image, is_sideways: bool
) -> _Reading:
    first = _read_right_way_up(readers[0], image, sample, is_sideways)
    confidence = mean_confidence(first.phrases)
    if len(readers) == 1 or confidence >= MIN_GOOD_CONFIDENCE:
        return first
    if not _is_upright(first.phrases):
        second = _read_right_way_up(readers[1], image, sample, is_sideways)
    elif _length(first.phrases) <= MAX_REREAD_CHARACTERS:
        second = _Reading(first.turn, readers[1](image.rotate(first.turn, expand=True)))
    else:
        return first
    return max(first, second, key=lambda reading: _worth(reading.phrases))


def _is_foreign_to(read: Reader, sample: Image.Image) -> bool:
    """Say whether an engine sees much text in the sample and can read it no way up."""
    readings = (read(sample.rotate(turn)) for turn in (0, 180))
    return all(
        _length(phrases) >= 3 * MIN_SAMPLE_CHARACTERS
        and mean_confidence(phrases) < MAX_GUESS_CONFIDENCE
        for phrases in readings
    )


def _read_right_way_up(
    read: Reader, image: Image.Image, sample: Image.Image, is_sideways: bool
) -> _Reading:
    turn = _way_up(read, sample, (90, 270, 0, 180)) if is_sideways else 0
    phrases = read(image.rotate(turn, expand=True))
    if phrases and not is_sideways and not _is_upright(phrases):
        turn = _way_up(read, sample, (180, 0, 90, 270))
        phrases = read(image.rotate(turn, expand=True)) if turn else phrases
    return _Reading(turn, phrases)


def _way_up(read: Reader, sample: Image.Image, turns: tuple[int, ...]) -> int:
    """Read a small sample each way up, the likeliest first, until one way reads well."""
    worth = {}
    for turn in turns:
        level = [p for p in read(sample.rotate(turn, expand=True)) if not runs_down(p)]
        worth[turn] = _worth(level)
        if worth[turn] >= MIN_SAMPLE_CHARACTERS and mean_confidence(level) >= MIN_GOOD_CONFIDENCE:
            return turn
    best = max(worth, key=lambda turn: worth[turn])
    return best if worth[best] > max(MIN_TURN_GAIN * worth[0], MIN_SAMPLE_CHARACTERS / 2) else 0


def _is_upright(phrases: list[Phrase]) -> bool:
    # Both engines can read a line that runs down the page, which says nothing of the way up.
    level = [phrase for phrase in phrases if not runs_down(phrase)]
    is_mostly_level = 2 * _length(level) > _length(phrases)
    return is_mostly_level and mean_confidence(level) >= MIN_UPRIGHT_CONFIDENCE


def _is_worth_keeping(phrase: Phrase) -> bool:
    is_scrap = len(phrase.text) <= MAX_SCRAP_LENGTH
    return phrase.confidence >= (MIN_KEPT_SCRAP_CONFIDENCE if is_scrap else MIN_KEPT_CONFIDENCE)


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
