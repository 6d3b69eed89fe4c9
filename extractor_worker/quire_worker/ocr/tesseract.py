"""Tesseract, when it is installed."""

import io
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from PIL import Image

from quire_limits.worker_environment import tesseract_program
from quire_model.errors import Code, QuireError
from quire_model.geometry import Box, enclose
from quire_worker.ocr.phrases import Phrase, mean_confidence

MAX_WORD_GAP = 1.3  # In heights of the line. A wider gap parts two cells or two columns.

_KILLED = (-9, -15)  # By SIGKILL or SIGTERM, which come from outside.
_WORD_LEVEL = "5"
_BETWEEN_IDEOGRAPHS = re.compile(
    "(?<=[\u3000-\u9fff\uff00-\uffef]) (?=[\u3000-\u9fff\uff00-\uffef])"
)


def knows(language: str) -> bool:
    return set(language.split("+")) <= installed_languages()


@cache
def installed_languages() -> frozenset[str]:
    """Return the languages that Tesseract has data for: none if it is missing or will not run."""
    try:
        listing = _run("--list-langs")
    except QuireError:
        return frozenset()
    return frozenset(listing.splitlines()[1:]) - {"osd"}


def read(image: Image.Image, language: str, dpi: int) -> list[Phrase]:
    pixels = io.BytesIO()
    image.save(pixels, "PPM")
    arguments = ("-l", language, "--dpi", str(dpi), "-c", "tessedit_create_tsv=1")
    return parse_tsv(_run("stdin", "stdout", *arguments, stdin=pixels.getvalue()))


def parse_tsv(table: str) -> list[Phrase]:
    rows = (row.split("\t") for row in table.splitlines())
    words = (row for row in rows if len(row) == 12 and row[0] == _WORD_LEVEL and row[11].strip())
    lines = groupby(words, key=lambda row: row[2:5])  # Block, paragraph and line.
    return [phrase for _, line in lines for phrase in _phrases([_word(row) for row in line])]


def _word(row: list[str]) -> Phrase:
    left, top, width, height = map(int, row[6:10])
    confidence = min(1.0, max(0.0, float(row[10]) / 100))
    return Phrase(row[11].strip(), Box(left, top, left + width, top + height), confidence)


def _phrases(words: list[Phrase]) -> Iterator[Phrase]:
    max_gap = MAX_WORD_GAP * max(min(word.box.height, word.box.width) for word in words)
    run = [words[0]]
    for word in words[1:]:
        shared = word.box.intersection(run[-1].box)
        if -min(shared.width, shared.height) > max_gap:
            yield _joined(run)
            run = []
        run.append(word)
    yield _joined(run)


def _joined(words: list[Phrase]) -> Phrase:
    text = _BETWEEN_IDEOGRAPHS.sub("", " ".join(word.text for word in words))
    return Phrase(text, enclose(word.box for word in words), mean_confidence(words), words)


def _run(*arguments: str, stdin: bytes = b"") -> str:
    try:
        done = subprocess.run(
            [tesseract_program() or "tesseract", *arguments],
            input=stdin,
            capture_output=True,
            check=True,
        )
    except (OSError, subprocess.CalledProcessError) as error:
        if getattr(error, "returncode", 0) in _KILLED:
            sys.exit(1)  # As if this worker had been killed, so that no lesser reading is kept.
        raise QuireError(
            Code.OCR_UNAVAILABLE, "Tesseract failed to run. Check it with `quire doctor`."
        ) from None
    return done.stdout.decode("utf-8", errors="replace")
