"""Whether a picture is worth OCR, which takes seconds to find nothing in a photograph."""

import numpy as np
from PIL import Image

from quire_worker.ocr import rapid

GLANCE_PIXELS = 400_000
MAX_PAPER_SPREAD = 12  # Levels of 255 around the commonest shade.
MIN_PAPER_SHARE = 0.6
MIN_PAPER_SHADE = 200
# The detector also sees lines in fences and foliage, so a few are read. So many sure ones are
# text even where none can be read, as in another script.
READ_LINES = 4
MIN_SURE_LINES = 6
MIN_CONFIDENCE = 0.8
MIN_CHARACTERS = 4


def holds_text(thumbnail: Image.Image) -> bool:
    if _is_paper(thumbnail):
        return True
    lines = rapid.find_lines(thumbnail)
    if sum(line.confidence >= MIN_CONFIDENCE for line in lines) >= MIN_SURE_LINES:
        return True
    read = (rapid.read_line(thumbnail, line.box) for line in lines[:READ_LINES])
    return any(it.confidence >= MIN_CONFIDENCE and len(it.text) >= MIN_CHARACTERS for it in read)


def _is_paper(image: Image.Image) -> bool:
    counts = np.array(image.convert("L").histogram())
    shade = int(counts.argmax())
    near = counts[max(shade - MAX_PAPER_SPREAD, 0) : shade + MAX_PAPER_SPREAD + 1].sum()
    return shade >= MIN_PAPER_SHADE and bool(near >= MIN_PAPER_SHARE * counts.sum())
