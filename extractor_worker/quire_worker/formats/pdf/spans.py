"""Finding the text under a box, to the character, and cutting spans at the box's edges."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import groupby
from typing import Any

import msgspec
import pymupdf

from quire_model.geometry import Box, enclose
from quire_worker.formats.pdf.content import Line, PageContent, Span, transformed
from quire_worker.formats.pdf.layout.scripts import has_right_to_left
from quire_worker.formats.pdf.native.painting import characters_in

# A box is read as ending this far before its edge, so that a little padding takes in no neighbour.
EDGE_SLACK_EM = 0.12


def is_level(line: Line) -> bool:
    return line.direction[0] > 0.999


class TextIndex:
    """A page's lines by position. It is built on first use, so most pages never pay for it."""

    def __init__(self, content: PageContent) -> None:
        self._content = content

    def lines_in_band(self, top: float, bottom: float) -> list[Line]:
        """Return the level lines whose middles lie between two heights."""
        middles, level, _ = self._rows
        return level[bisect_left(middles, top) : bisect_right(middles, bottom)]

    def lines_at(self, box: Box) -> list[Line]:
        """Return the lines whose middles run through `box`, top to bottom."""
        near = self.lines_in_band(box.top, box.bottom) + self._rows[2]
        return [line for line in near if line.box.touches(box)]

    def text_in(self, box: Box) -> str:
        return " ".join(" ".join(self.text_of(line, box) for line in self.lines_at(box)).split())

    def text_of(self, line: Line, box: Box) -> str:
        """Return the part of a line's text that lies in `box`."""
        return "".join([span.text[slice(*self._extent(line, span, box))] for span in line.spans])

    def isolate(self, line: Line, box: Box) -> list[Span]:
        """Cut the line's spans at the edges of `box`, and return those that lie inside."""
        spans: list[Span] = []
        found: list[Span] = []
        for span in line.spans:
            parts, inside = self._cut(line, span, box)
            spans += parts
            found += inside
        line.spans = spans
        return found

    def _extent(self, line: Line, span: Span, box: Box) -> tuple[int, int]:
        if span.box.right <= box.left or box.right <= span.box.left:
            return 0, 0
        if not is_level(line) or has_right_to_left(span.text):
            return 0, len(span.text) if box.holds_center_of(span.box) else 0
        return self._offset(span, box.left), self._offset(span, box.right)

    def _cut(self, line: Line, span: Span, box: Box) -> tuple[list[Span], list[Span]]:
        """Return the parts of a span, and apart from them the one inside `box`, if there is one."""
        start, end = self._extent(line, span, box)
        before, inside, after = span.text[:start], span.text[start:end], span.text[end:]
        if not inside.strip():
            return [span], []
        if not before.strip() and not after.strip():
            return [span], [span]
        # The white space at a cut stays outside, so that no mark starts or ends with it.
        start += len(inside) - len(inside.lstrip()) if before.strip() else -start
        end = len(span.text[:end].rstrip()) if after.strip() else len(span.text)
        left = max(span.box.left, box.left) if start else span.box.left
        right = min(span.box.right, box.right) if end < len(span.text) else span.box.right
        head = _part(span, span.text[:start], span.box.left, left)
        middle = _part(span, span.text[start:end], left, right)
        tail = _part(span, span.text[end:], right, span.box.right)
        return [part for part in (head, middle, tail) if part.text], [middle]

    def _offset(self, span: Span, x: float) -> int:
        """Return how many of the span's characters stand left of `x`."""
        box, slack = span.box, EDGE_SLACK_EM * span.size
        if x <= box.left + 2 * slack:
            return 0
        if x >= box.right - slack:
            return len(span.text)
        strip = Box(box.left + slack, box.center_y, x - slack, box.center_y + 0.1)
        wanted = "".join(self._characters_in(strip).split())
        if wanted and "".join(span.text.split()).startswith(wanted):
            return _end_of(len(wanted), span.text)
        # Other text overlaps this, or OCR read it: take the word boundary nearest to an estimate.
        estimate = len(span.text) * (x - box.left) / box.width
        boundaries = [0, *(word.end() for word in re.finditer(r"\S+", span.text))]
        return min(boundaries, key=lambda boundary: abs(boundary - estimate))

    def _characters_in(self, strip: Box) -> str:
        if self._flat_textpage is None:
            return ""
        return characters_in(self._flat_textpage, transformed(strip, self._from_display))

    @cached_property
    def _from_display(self) -> Any:
        matrix = self._content.to_display
        return matrix if matrix is pymupdf.Identity else ~matrix

    @cached_property
    def _flat_textpage(self) -> Any:
        content = self._content
        if content.page is not None and any(line.tag for line in content.lines):
            return content.page.get_textpage()  # MuPDF copies no text from inside tags.
        return content.textpage

    @cached_property
    def _rows(self) -> tuple[list[float], list[Line], list[Line]]:
        lines = self._content.lines
        level = sorted(filter(is_level, lines), key=lambda line: line.box.top + line.box.bottom)
        turned = [line for line in lines if not is_level(line)]
        return [line.box.center_y for line in level], level, turned


def remove_spans(content: PageContent, unwanted: list[Span]) -> None:
    """Take spans out of the page. A line that loses its middle becomes two lines."""
    if not unwanted:
        return
    identities = set(map(id, unwanted))
    lines = []
    for line in content.lines:
        if identities.isdisjoint(map(id, line.spans)):
            lines.append(line)
            continue
        groups = groupby(line.spans, key=lambda span: id(span) in identities)
        runs = (list(run) for is_unwanted, run in groups if not is_unwanted)
        lines += [
            msgspec.structs.replace(line, spans=run, box=enclose(span.box for span in run))
            for run in runs
            if any(span.text.strip() for span in run)
        ]
    content.lines[:] = lines


def _end_of(count: int, text: str) -> int:
    """Return the offset just past the first `count` characters that are not white space."""
    end = count
    while missing := count - len("".join(text[:end].split())):
        end += missing
    return end


def _part(span: Span, text: str, left: float, right: float) -> Span:
    box = Box(left, span.box.top, right, span.box.bottom)
    return msgspec.structs.replace(span, text=text, box=box)
