"""Puts into the text what a page shows by other means: drawn bullets and spaced-out letters."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import median

import msgspec

from quire_model.geometry import Box
from quire_worker.formats.pdf.content import Line, Span, Word
from quire_worker.formats.pdf.layout.markers import read_marker

MIN_BULLET_PT, MAX_BULLET_PT = 1.5, 7.0
MAX_BULLET_DISTANCE_EM = 2.2
MAX_BULLETS = 400  # More dots than this are a chart.
MIN_WORD_GAP_RATIO = 1.4  # Over the usual gap between spaced-out letters.

MIN_SPACED_LETTERS = 5
_SPACED_LETTERS = re.compile(r"(?:[^\W\d_]{1,2} ){2}(?:\S{1,2} ){0,120}\S{1,2}")


def with_spaced_letters_closed(
    lines: list[Line], words_of: Callable[[Line], list[Word]]
) -> list[Line]:
    """A short word is taken for spaced out only in the style of a longer one that is."""
    spaced = {id(line): line for line in lines if _is_spaced(line)}
    styles = {_face(it) for it in spaced.values() if len(it.text.split()) >= MIN_SPACED_LETTERS}
    return (
        [
            close_spaced_letters(line, words_of)
            if id(line) in spaced and _face(line) in styles
            else line
            for line in lines
        ]
        if styles
        else lines
    )


def _face(line: Line) -> tuple[str, float]:
    return line.spans[0].font, line.spans[0].size


def _is_spaced(line: Line) -> bool:
    first = line.spans[0]
    if " " not in first.text[1:3] or len(line.spans) > 1 or first.monospace or first.italic:
        return False
    # Kerning closes up a pair here and there.
    letters = first.text.split()
    pairs = sum(len(it) == 2 for it in letters)
    return bool(_SPACED_LETTERS.fullmatch(" ".join(letters))) and 3 * pairs <= len(letters)


def add_drawn_bullets(lines: list[Line], marks: Sequence[Box]) -> list[Line]:
    """Open with "•" each line that has a small dot drawn before it, as browsers print lists."""
    dots = [
        box
        for box in marks
        if MIN_BULLET_PT <= box.width <= MAX_BULLET_PT and abs(box.width - box.height) < 0.6
    ]
    if not 0 < len(dots) <= MAX_BULLETS:
        return lines
    order = sorted(range(len(lines)), key=lambda index: lines[index].box.top)
    tops = [lines[index].box.top for index in order]
    lines = list(lines)
    for dot in dots:
        y = dot.center_y
        level = order[bisect_left(tops, y - 4 * MAX_BULLET_PT) : bisect_right(tops, y)]
        near = [index for index in level if _is_beside(dot, lines[index].box)]
        if near:
            index = min(near, key=lambda index: lines[index].box.left)
            if lines[index].box.left > dot.right and not read_marker(lines[index].text):
                lines[index] = _with_bullet(lines[index], dot)
    return lines


def close_spaced_letters(line: Line, words_of: Callable[[Line], list[Word]]) -> Line:
    """Return "H O W  T O" as "HOW TO"."""
    first = line.spans[0]
    if not _is_spaced(line):
        return line
    letters = words_of(line)
    gaps = [after.box.left - before.box.right for before, after in pairwise(letters)]
    usual = median(gaps)
    if usual > 0.6 * first.size or "".join(w.text for w in letters) != "".join(first.text.split()):
        return line
    text = letters[0].text + "".join(
        " " * (gap > MIN_WORD_GAP_RATIO * usual) + letter.text
        for gap, letter in zip(gaps, letters[1:], strict=True)
    )
    return msgspec.structs.replace(line, spans=[msgspec.structs.replace(first, text=text)])


def _is_beside(dot: Box, text: Box) -> bool:
    em = text.height
    return (
        text.top + 0.2 * em < dot.center_y < text.bottom - 0.1 * em
        and dot.width < 0.55 * em
        and text.left - dot.right < MAX_BULLET_DISTANCE_EM * em
        and text.right > dot.left - 0.5 * em
    )


def _with_bullet(line: Line, dot: Box) -> Line:
    box = line.box
    bullet = Span("• ", Box(dot.left, box.top, dot.right, box.bottom), line.spans[0].size)
    widened = Box(dot.left, box.top, box.right, box.bottom)
    return msgspec.structs.replace(line, spans=[bullet, *line.spans], box=widened)
