"""Tables from geometry alone: the strongest evidence first, each taking its lines off the page."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import msgspec

from quire_model.elements import Table
from quire_model.geometry import Box, enclose
from quire_worker.pdf.content import Line, PageContent
from quire_worker.pdf.graphics import Graphics
from quire_worker.pdf.tables import regions, wording
from quire_worker.pdf.tables.charts import bar_series
from quire_worker.pdf.tables.grid import build_grid
from quire_worker.pdf.tables.judge import LIKELY, NOT_A_TABLE, Evidence, judge
from quire_worker.pdf.tables.phrases import (
    Phrase,
    TextRow,
    is_level,
    split_line,
    text_rows,
    whole_line,
)
from quire_worker.pdf.tables.prose import prose_lines
from quire_worker.pdf.tables.ruling import Ruling, visible_ruling

MIN_PLOTTED_PT = 28.0  # A shape this large both ways is no tick or icon.
MAX_CANDIDATES = 200  # Each costs a pass over the page's lines.


class Finding(msgspec.Struct):
    table: Table
    box: Box
    lines: list[Line]
    evidence: Evidence


class TableFinder:
    def __init__(self, content: PageContent, graphics: Graphics) -> None:
        self._content = content
        self._graphics = graphics
        self._ruling = visible_ruling(graphics)

    def find(self) -> list[Finding]:
        """Return the tables, and also the regions that only may be tables."""
        lines = self._content.lines
        if len(self._ruling.horizontals) < 2 and not _has_divided_rows(lines):
            return []
        sketches = {id(line): self._sketch(line) for line in lines}
        prose = prose_lines([p for sketch in sketches.values() for p in sketch])
        free = [p for line in lines if is_level(line) for p in sketches[id(line)]]
        findings: list[Finding] = []
        for count, (box, evidence) in enumerate(self._candidates(free, prose)):
            if count == MAX_CANDIDATES:
                break
            finding = self.read(box, evidence, lines)
            if finding is None:
                continue
            findings = [
                other
                for other in findings
                if other.table.confidence >= LIKELY or not other.box.touches(box)
            ]
            findings.append(finding)
            if finding.table.confidence >= LIKELY:
                used = {id(line) for line in finding.lines}
                taken = {id(p) for key in used for p in sketches[key]}
                lines = [line for line in lines if id(line) not in used]
                free[:] = [phrase for phrase in free if id(phrase) not in taken]
        return findings

    def read(self, box: Box, evidence: Evidence, lines: list[Line]) -> Finding | None:
        """Return the table that those of the lines within a box make, if they make one."""
        inside = [line for line in lines if box.holds_center_of(line.box)]
        if len(inside) < 3 or (evidence != "lattice" and _is_code(inside)):
            return None
        box = enclose([box, *(line.box for line in inside)])
        ruling = self._ruling.within(box)
        text = self._text_rows(inside, ruling)
        grid = build_grid(text, ruling, box) if text else None
        confidence = judge(grid, evidence, self._plotted) if grid else NOT_A_TABLE
        if grid is None or confidence == NOT_A_TABLE:
            return None
        return Finding(grid.as_table(confidence), box, inside, evidence)

    @cached_property
    def _plotted(self) -> list[Box]:
        """The boxes of what charts are made of: series of bars, and large curves and polygons."""
        shapes = [s for s in self._graphics.shapes if min(s.width, s.height) > MIN_PLOTTED_PT]
        return shapes + bar_series(self._graphics.fills, self._content.lines)

    def _candidates(self, free: list[Phrase], prose: set[int]) -> Iterator[tuple[Box, Evidence]]:
        """`free` shrinks between one candidate and the next, as tables take their text."""
        for box in regions.lattice_regions(self._ruling):
            rows = text_rows(
                p
                for p in free
                if box.left <= p.center_x <= box.right and box.top <= p.center_y <= box.bottom
            )
            if rows:
                trimmed = regions.without_title_and_notes(box, rows, self._ruling.within(box))
                yield regions.grown(trimmed, free, prose, ruled=True), "lattice"
        for stack in regions.rule_stacks(self._ruling.horizontals)[:MAX_CANDIDATES]:
            for box in list(regions.stack_regions(stack, free, prose)):
                yield regions.grown(box, free, prose, ruled=True), "rules"
        for box in list(regions.aligned_regions(free, prose)):
            yield regions.grown(box, free, prose, ruled=False), "alignment"

    def _sketch(self, line: Line) -> list[Phrase]:
        """Return a line's phrases, reading its words only if it seems to hold several cells."""
        text = line.text.strip()
        if (
            is_level(line)
            and ("   " in text or "...." in text or ". . ." in text)
            and text[-1:]
            and wording.is_value(text.rsplit(None, 1)[-1].lstrip(".") or ".")
        ):
            return split_line(line, self._content.words_of)
        return [whole_line(line)]

    def _text_rows(self, lines: list[Line], ruling: Ruling) -> list[TextRow]:
        words_of = self._content.words_of
        phrases = [p for line in lines for p in split_line(line, words_of, ruling.verticals)]
        return text_rows(phrases, ruling.verticals)


def _has_divided_rows(lines: list[Line]) -> bool:
    """The quick test that spares a page of plain text all further work."""
    bottoms = sorted([line.box.bottom for line in lines])
    if sum([b - a < 3 for a, b in pairwise(bottoms)]) >= 3:
        return True
    return (
        sum(
            [
                "   " in line.spans[-1].text.strip() or "...." in line.spans[-1].text
                for line in lines
            ]
        )
        >= 3
    )


def _is_code(lines: list[Line]) -> bool:
    """Typewriter text is code or a program's output, unless it is mostly figures."""
    if sum(line.spans[0].monospace for line in lines) < 0.8 * len(lines):
        return False
    words = [word for line in lines for word in line.text.split()]
    return 2 * sum(map(wording.is_amount, words)) < len(words)
