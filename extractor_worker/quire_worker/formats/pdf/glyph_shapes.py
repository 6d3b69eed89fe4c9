"""Glyphs with private codes, told by their ink: a lost point or ligature changes what is read."""

import re
from typing import Any

import numpy as np
import pymupdf
from numpy.typing import NDArray

from quire_model.geometry import Box
from quire_worker.formats.pdf.raster import rasterise

UNKNOWN = "\ufffd"
MAX_GLYPHS = 60
PIXELS_PER_EM = 100
# In hundredths of an em.
ABOVE, BELOW = 76, 20  # Of the baseline.
MAX_DOT = 22
MIN_DASH = 40
ON_BASELINE = 6
STEM_HEIGHT, BAR_HEIGHTS, HOOK_HEIGHT = 22, (38, 54), 63
MIN_BAR = 7
MIN_STRAIGHTNESS = 0.97

Ink = NDArray[np.bool_]  # From the bottom up.


def unknown_glyphs(page: pymupdf.Page) -> dict[tuple[str, str], str]:
    """Return the text of each glyph by its font and code. Higher codes are bullets."""
    blocks = page.get_textpage(flags=pymupdf.TEXTFLAGS_TEXT).extractRAWDICT()["blocks"]
    lines = (line for block in blocks for line in block["lines"] if line["dir"][0] > 0.99)
    found: dict[tuple[str, str], str] = {}
    for span in (span for line in lines for span in line["spans"] if span["size"] > 1):
        for glyph in (it for it in span["chars"] if "\ue000" <= it["c"] < "\uf000"):
            if (key := (span["font"], glyph["c"])) not in found:
                can_look = len(found) < MAX_GLYPHS and not page.rotation
                found[key] = _text_of(_ink(page, glyph, span["size"])) if can_look else UNKNOWN
    return found


def _ink(page: pymupdf.Page, glyph: Any, em: float) -> Ink:
    left, _, right, _ = glyph["bbox"]
    baseline, unit = glyph["origin"][1], em / PIXELS_PER_EM
    right = min(max(right, left + unit), left + 2 * em)
    region = Box(left, baseline - ABOVE * unit, right, baseline + BELOW * unit)
    ink: Ink = np.asarray(rasterise(page, region, 1 / unit, grey=True))[::-1] < 128
    return ink


def _text_of(ink: Ink) -> str:
    heights = np.flatnonzero(ink.any(axis=1)) - BELOW
    if not len(heights):
        return " "
    bottom, top, width = heights[0], heights[-1], int(ink.any(axis=0).sum())
    if width <= MAX_DOT and top <= MAX_DOT:
        return "." if bottom > -ON_BASELINE else ","
    if top - bottom <= MAX_DOT and bottom > ON_BASELINE and top < 2 * MAX_DOT:
        return "·" if width <= MAX_DOT else "−" if width >= MIN_DASH else "-"
    if bottom < -2 * ON_BASELINE and top > HOOK_HEIGHT and _rises_straight(ink):
        return "/"
    return _ligature(ink) if abs(bottom) <= ON_BASELINE and top > HOOK_HEIGHT else UNKNOWN


def _rises_straight(ink: Ink) -> bool:
    heights, across = np.nonzero(ink)
    return bool(across.std()) and np.corrcoef(heights, across)[0, 1] > MIN_STRAIGHTNESS


def _ligature(ink: Ink) -> str:
    """A ligature is the upright stems of one or two f's, and of a last f, i or l."""
    stems = [it.span() for it in re.finditer(b"\1+", ink[BELOW + STEM_HEIGHT].tobytes())]
    if len(stems) not in (2, 3):
        return UNKNOWN
    middles = [(start + end) // 2 for start, end in stems]
    bars = ink[BELOW + BAR_HEIGHTS[0] : BELOW + BAR_HEIGHTS[1]]
    is_upright = all(ink[BELOW + ON_BASELINE : BELOW + BAR_HEIGHTS[0], x].all() for x in middles)
    has_hook = ink[BELOW + HOOK_HEIGHT :, stems[0][1] + 1 : stems[1][0]].any()
    if not (
        is_upright and has_hook and bars[:, stems[0][1] : stems[0][1] + MIN_BAR].all(axis=1).any()
    ):
        return UNKNOWN
    beyond = bars[:, stems[-1][1] :].sum(axis=1).max()
    is_whole = ink[BELOW + STEM_HEIGHT : BELOW + HOOK_HEIGHT - 4, middles[-1]].all()
    return "f" * (len(stems) - 1) + ("f" if beyond >= MIN_BAR else "l" if is_whole else "i")
