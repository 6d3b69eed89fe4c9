"""An engine's phrases as the lines that layout expects: one em high, in a few distinct sizes."""

import re
from statistics import median

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from quire_model.geometry import Box
from quire_worker.formats.pdf.content import ASCENT_EM, DESCENT_EM, Line, Span
from quire_worker.ocr.phrases import Phrase

# How far ink reaches from the baseline in most typefaces.
ASCENDER_EM = 0.7
X_HEIGHT_EM = 0.48
DESCENDER_EM = 0.21
IDEOGRAPH_EM = (0.8, 0.12)
SAME_SIZE_RATIO = 1.2  # Measured heights stray this far from the size that a line was set in.
MIN_BOLD_RATIO = 1.28  # Of the page's usual stroke width.
MIN_BOLD_CHARACTERS = 4

_IDEOGRAPH = re.compile("[\u2e80-\u9fff\uac00-\ud7af]")
_SHORT_ONLY = re.compile(r"[acegmnopqrsuvwxyz\s.,:;=+~–—_-]+")
_DESCENDS = re.compile(r"[gjpqyQç()\[\]{}|@]")


class _Measured:
    """A phrase's ink: its baseline, its size and the width of its strokes, in pixels."""

    def __init__(self, phrase: Phrase, image: Image.Image) -> None:
        box = phrase.box
        corners = (int(box.left), int(box.top), int(box.right) + 1, int(box.bottom) + 1)
        ink = _ink(image.crop(corners))
        top, bottom = _tallest_run(ink.sum(axis=1) > 0.008 * ink.shape[1])
        columns = np.flatnonzero(ink[top:bottom].any(axis=0))
        self.left = corners[0] + float(columns[0]) if len(columns) else box.left
        self.right = corners[0] + float(columns[-1] + 1) if len(columns) else box.right
        above, below = _reach(phrase.text)
        self.size = (bottom - top) / (above + below)
        self.baseline = corners[1] + bottom - below * self.size
        self.stroke = ink.sum() / max(1, (ink[:, 1:] & ~ink[:, :-1]).sum())


def typeset(phrases: list[Phrase], image: Image.Image, scale: float) -> list[Line]:
    """Return lines in the image's own orientation, at `scale` points a pixel."""
    level = [phrase for phrase in phrases if not runs_down(phrase)]
    measured = [(phrase, _Measured(phrase, image)) for phrase in level]
    typical = [ink for phrase, ink in measured for _ in range(len(phrase.text) // 8 + 1)]
    body_size = median(ink.size for ink in typical) if typical else 0.0
    body_stroke = median(ink.stroke for ink in typical) if typical else 0.0
    lines = []
    for phrase, ink in measured:
        is_body = body_size / SAME_SIZE_RATIO <= ink.size <= body_size * SAME_SIZE_RATIO
        size = body_size if is_body else ink.size
        top, bottom = ink.baseline - ASCENT_EM * size, ink.baseline + DESCENT_EM * size
        line = _line(phrase, Box(ink.left, top, ink.right, bottom), size, scale)
        line.spans[0].bold = len(phrase.text) >= MIN_BOLD_CHARACTERS and bool(
            ink.stroke >= MIN_BOLD_RATIO * body_stroke * max(1, size / body_size) ** 0.5
        )
        lines.append(line)
    for phrase in filter(runs_down, phrases):
        lines.append(_line(phrase, phrase.box, phrase.box.width, scale))
        lines[-1].direction = (0.0, 1.0)
    return lines


def runs_down(phrase: Phrase) -> bool:
    return len(phrase.text) > 2 and phrase.box.height > 1.5 * phrase.box.width


def _line(phrase: Phrase, box: Box, size: float, scale: float) -> Line:
    box = Box(box.left * scale, box.top * scale, box.right * scale, box.bottom * scale)
    size = max(1.0, round(size * scale, 1))
    return Line([Span(phrase.text, box, size, ocr_confidence=round(phrase.confidence, 3))], box)


def _reach(text: str) -> tuple[float, float]:
    if _IDEOGRAPH.search(text):
        return IDEOGRAPH_EM
    above = X_HEIGHT_EM if _SHORT_ONLY.fullmatch(text) else ASCENDER_EM
    return above, DESCENDER_EM if _DESCENDS.search(text) else 0.0


def _ink(patch: Image.Image) -> NDArray[np.bool_]:
    """Ink is whichever of dark and light there is less of."""
    levels = np.asarray(patch)
    dark, light = np.quantile(levels, (0.03, 0.97))
    is_dark: NDArray[np.bool_] = levels < (dark + light) / 2
    return ~is_dark if is_dark.mean() > 0.62 else is_dark


def _tallest_run(inked: NDArray[np.bool_]) -> tuple[int, int]:
    """Return the rows of the phrase itself, without the tips of the lines above and below."""
    edges = np.flatnonzero(np.diff(inked, prepend=False, append=False))
    runs = zip(edges[0::2].tolist(), edges[1::2].tolist(), strict=True)
    return max(runs, key=lambda run: run[1] - run[0], default=(0, len(inked)))
