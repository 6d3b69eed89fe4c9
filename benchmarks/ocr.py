"""OCR on OmniDocBench's demo pages: how much of the text is read, in what order, at what cost.

python -m benchmarks.ocr CORPUS [--without-tesseract] [--pages N]

"Pairs" is the F1 of adjacent character pairs, whatever their place; "order" is the similarity of
the whole text to the truth. Both ignore white space, punctuation and markup.
"""

import argparse
import os
import re
import statistics
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path

from quire_limits.worker_environment import LIBRARY_SETTINGS

PAGE_HEIGHT_PT = 842


def letters_of(text: str) -> str:
    return re.sub(r"!\[[^\]]*\]\([^)]*\)|</?[a-z][^>]*>|\\[a-zA-Z]+|[\W_]", "", text)


def pair_score(found: str, truth: str) -> float:
    ours, theirs = Counter(pairwise(found)), Counter(pairwise(truth))
    return 2 * (ours & theirs).total() / max(1, ours.total() + theirs.total())


def read_scan(image: Path) -> str:
    import pymupdf

    from quire_model.jobs import ReadParts
    from quire_model.pages import ExtractionOptions
    from quire_model.parts import Part
    from quire_model.profile import Profile
    from quire_worker.assignment import Assignment
    from quire_worker.formats.pdf.reader import Reader

    size = pymupdf.Pixmap(str(image))
    document = pymupdf.open()
    sheet = document.new_page(width=PAGE_HEIGHT_PT * size.w / size.h, height=PAGE_HEIGHT_PT)
    sheet.insert_image(sheet.rect, filename=str(image))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        document.save(path := Path(folder, "scan.pdf"))
        job = ReadParts(pages=(1,), profile=Profile(), options=ExtractionOptions())
        (page,) = Reader(Assignment(path)).read(job)
    assert isinstance(page, Part)
    return " ".join(element.text for element in page.content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--without-tesseract", action="store_true")
    parser.add_argument("--pages", type=int)
    arguments = parser.parse_args()
    os.environ.update(LIBRARY_SETTINGS)
    if arguments.without_tesseract:
        os.environ["TESSDATA_PREFIX"] = str(Path(__file__).parent)  # A folder with no languages.
    from rapidfuzz.distance import Levenshtein

    rows = []
    print(" pairs  order  CPU s")
    for image in sorted(arguments.corpus.glob("omnidocbench-demo/*.jpg"))[: arguments.pages]:
        started = sum(os.times()[:4])
        found = letters_of(read_scan(image))
        seconds = sum(os.times()[:4]) - started
        truth = letters_of(image.with_suffix(".md").read_text(encoding="utf-8"))
        order = Levenshtein.normalized_similarity(found, truth)
        rows.append((pair_score(found, truth), order, seconds))
        print("{:6.3f} {:6.3f} {:6.1f}".format(*rows[-1]), image.stem, flush=True)
    print("{:6.3f} {:6.3f} {:6.1f} mean".format(*map(statistics.mean, zip(*rows, strict=True))))


if __name__ == "__main__":
    main()
