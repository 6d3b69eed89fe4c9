"""Whether a picture is worth OCR, which takes seconds to find nothing in a photograph."""

import numpy as np
from PIL import Image

from quire_worker.ocr import rapid

GLANCE_PIXELS = 400_000
MAX_PAPER_SPREAD = 12  # Levels of 255 around the commonest shade.
MIN_PAPER_SHARE = 0.6
MIN_PAPER_SHADE = 200
MIN_LINE_ASPECT = 1.5


def holds_text(thumbnail: Image.Image) -> bool:
    return _is_paper(thumbnail) or any(
        max(box.width, box.height) >= MIN_LINE_ASPECT * min(box.width, box.height)
        for box in rapid.find_lines(thumbnail)
    )


def _is_paper(image: Image.Image) -> bool:
    counts = np.array(image.convert("L").histogram())
    shade = int(counts.argmax())
    near = counts[max(shade - MAX_PAPER_SPREAD, 0) : shade + MAX_PAPER_SPREAD + 1].sum()
    return shade >= MIN_PAPER_SHADE and bool(near >= MIN_PAPER_SHARE * counts.sum())
