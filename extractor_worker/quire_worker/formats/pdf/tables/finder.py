"""Tables from geometry alone: the strongest evidence first, each taking its lines off the page."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, islice

import msgspec

from quire_model.elements import Table
from quire_model.geometry import Box, enclose
from quire_worker.formats.pdf.content import Line, PageContent
from quire_worker.formats.pdf.graphics import Graphics
from quire_worker.formats.pdf.grouping import without
from quire_worker.formats.pdf.tables import mirroring, regions
from quire_worker.formats.pdf.tables.abutting import CellStarts
from quire_worker.formats.pdf.tables.aligned import aligned_regions, split_at_new_headers
from quire_worker.formats.pdf.tables.charts import bar_series
from quire_worker.formats.pdf.tables.grid import build_grid
from quire_worker.formats.pdf.tables.growth import grown, lacks_its_labels, without_introduction
from quire_worker.formats.pdf.tables.judge import LIKELY, NOT_A_TABLE, Evidence, judge
from quire_worker.formats.pdf.tables.phrases import (
    Phrase,
    TextRow,
    is_level,
    split_line,
    text_rows,
    whole_line,
    with_subscripts_joined,
)
from quire_worker.formats.pdf.tables.prose import Prose, contents_entries, find_prose
from quire_worker.formats.pdf.tables.ruling import is_typed_rule, lattices, visible_ruling
from quire_worker.formats.pdf.tables.screening import (
    has_divided_rows,
    holds_several_cells,
    is_code,
    is_painted_by_column,
    may_be_table,
)

MAX_CANDIDATES = 100  # Each costs a pass over the page's lines.
MIN_PLOTTED_PT = 28.0  # A shape this large both ways is no tick or icon.
MAX_FRAGMENT_GAP_PT = 36.0
MAX_MARKS_PER_PHRASE = 2.5  # More ticks and strokes than this are a plot.


class Finding(msgspec.Struct):
    table: Table
    box: Box
    lines: list[Line]
    evidence: Evidence
    opens_with_data: bool
    is_numeric: bool

    @property
    def is_table(self) -> bool:
        return self.table.confidence >= LIKELY


class TableFinder:
    def __init__(self, content: PageContent, graphics: Graphics) -> None:
        self._content = content
        self._graphics = graphics
        self._ruling = visible_ruling(graphics, content.lines)

    def find(self) -> list[Finding]:
        """Return the tables, and also the regions that only may be tables, top to bottom."""
        lines = self._content.lines
        ruled = len(self._ruling.horizontals) > 2
        gridded = ruled and len(self._ruling.verticals) > 1
        if not gridded and not has_divided_rows(lines, ruled):
            return []
        sketches, prose = self._sketch()
        free = [phrase for sketch in sketches.values() for phrase in sketch]
        tables: list[Finding] = []
        doubts: list[Finding] = []
        for box, evidence in islice(self._candidates(free, prose), MAX_CANDIDATES):
            if any(table.box.share_inside(box) > 0.3 for table in tables):
                continue
            if evidence == "alignment" and any(_stands_beside(it, box) for it in doubts):
                continue
            finding = self.read(box, evidence, lines)
            if finding and finding.is_table:
                tables.append(finding)
                taken = (phrase for line in finding.lines for phrase in sketches.get(id(line), ()))
                lines, free[:] = without(lines, finding.lines), without(free, taken)
            elif finding:
                doubts.append(finding)
        tables = self._rejoined(tables)
        doubts = [d for d in doubts if not any(t.box.overlap(d.box) > 0.5 for t in tables)]
        return sorted(tables + doubts, key=lambda finding: finding.box.top)

    def read(self, box: Box, evidence: Evidence, lines: list[Line]) -> Finding | None:
        """Return the table that those of the lines within a box make, if they make one."""
        inside = [line for line in lines if box.holds_center_of(line.box)]
        if len(inside) < 2 or is_code(inside, evidence):
            return None
        box = enclose([box, *(line.box for line in inside)])
        ruling = self._ruling.within(box)
        worded = with_subscripts_joined(line for line in inside if not is_typed_rule(line))
        starts = CellStarts(self._content, worded, ruling.verticals)
        phrases = [
            phrase
            for line in worded
            for phrase in split_line(line, starts.words_of, ruling.verticals, starts.within(line))
        ]
        marks = len(ruling.verticals) + sum(map(box.holds_center_of, self._graphics.shapes))
        if not phrases or marks > MAX_MARKS_PER_PHRASE * (len(phrases) + 10):
            return None
        # A table in a right-to-left script is read in a mirror, so that its first column is first.
        mirrored = mirroring.reads_right_to_left(phrases)
        if mirrored:
            phrases, ruling = mirroring.mirror(phrases, ruling, box)
        grid = build_grid(text_rows(phrases, ruling.verticals), ruling, box)
        if grid is None or (confidence := judge(grid, evidence, self._plotted)) == NOT_A_TABLE:
            return None
        if evidence == "alignment" and is_painted_by_column(inside, box):
            if not grid.is_numeric:
                return None
            confidence = min(confidence, LIKELY)
        table = grid.as_table(confidence)
        if mirrored:
            table = mirroring.mirror_cells(table, box)
        return Finding(table, box, inside, evidence, grid.opens_with_data, grid.is_numeric)

    @cached_property
    def _plotted(self) -> list[Box]:
        """The boxes of what charts are made of: series of bars, and large curves and polygons."""
        shapes = [s for s in self._graphics.shapes if min(s.width, s.height) > MIN_PLOTTED_PT]
        return shapes + bar_series(self._graphics.fills, self._content.lines)

    def _sketch(self) -> tuple[dict[int, list[Phrase]], Prose]:
        """Return each level line's phrases by its identity, reading words only where it matters."""
        lines = [line for line in self._content.lines if is_level(line) and not is_typed_rule(line)]
        wholes = [whole_line(line) for line in lines]
        prose = find_prose(wholes)
        prose.lines.update(map(id, contents_entries(wholes)))

        sketches = {id(line): [whole] for line, whole in zip(lines, wholes, strict=True)}
        loose = [line for line, whole in zip(lines, wholes, strict=True) if whole not in prose]
        if any(holds_several_cells(line.text) for line in loose):
            for line in loose:
                if "   " in line.text.strip() or holds_several_cells(line.text):
                    sketches[id(line)] = split_line(line, self._content.words_of)
        return sketches, prose

    def _candidates(self, free: list[Phrase], prose: Prose) -> Iterator[tuple[Box, Evidence]]:
        """`free` shrinks between one candidate and the next, as tables take their text."""
        ruling = self._ruling

        def rows_in(box: Box) -> list[TextRow]:
            return text_rows(filter(box.holds_center_of, free))

        def completed(box: Box, ruled: bool) -> list[Box]:
            box = grown(box, free, prose, ruling.horizontals, ruled)
            parts = split_at_new_headers(box, rows_in(box))
            return [without_introduction(part, rows_in(part)) for part in parts]

        meshes = lattices(ruling)
        for box in regions.bridged(regions.lattice_regions(meshes)[-MAX_CANDIDATES:], rows_in):
            if rows := rows_in(box):
                trimmed = regions.without_title_and_notes(box, rows, ruling.within(box))
                yield grown(trimmed, free, prose, ruling.horizontals, ruled=True), "lattice"
        for box in regions.boxed_lists(meshes)[:MAX_CANDIDATES]:
            if all(len(row) == 1 for row in rows_in(box)):
                yield box, "lattice"
        for stack in regions.rule_stacks(ruling.horizontals)[:MAX_CANDIDATES]:
            for box in list(regions.stack_regions(stack, free, prose)):
                if not lacks_its_labels(box, rows_in(box), free):
                    yield from ((part, "rules") for part in completed(box, ruled=True))
        for box in _tagged_regions(self._content.lines):
            yield box, "tags"
        for box in list(aligned_regions(free, prose)):
            if may_be_table(rows_in(box)):
                yield from ((part, "alignment") for part in completed(box, ruled=False))

    def _rejoined(self, tables: list[Finding]) -> list[Finding]:
        """Join each table that has no header to the one of the same width just above it."""
        joined: list[Finding] = []
        for lower in sorted(tables, key=lambda finding: finding.box.top):
            upper = next((f for f in reversed(joined) if _is_fragment(f, lower)), None)
            if upper and (whole := self._as_one(upper, lower, [*joined, *tables])):
                joined[joined.index(upper)] = whole
            else:
                joined.append(lower)
        return joined

    def _as_one(self, upper: Finding, lower: Finding, tables: list[Finding]) -> Finding | None:
        between = lines_left(self._content.lines, tables)
        box = enclose([upper.box, lower.box])
        whole = self.read(box, upper.evidence, upper.lines + between + lower.lines)
        most_columns = max(upper.table.column_count, lower.table.column_count) + 1
        fits = whole and whole.is_table and whole.table.column_count <= most_columns
        return whole if fits else None


def lines_left(lines: list[Line], found: list[Finding]) -> list[Line]:
    return without(lines, (line for finding in found for line in finding.lines)) if found else lines


def _tagged_regions(lines: list[Line]) -> Iterator[Box]:
    """Return the box of each run of lines that the file tags as a table's cells."""

    def in_cell(line: Line) -> bool:
        return line.tag is not None and "TR" in line.tag.path

    for tagged, run in groupby(lines, key=in_cell):
        if tagged:
            yield enclose(line.box for line in run)


def _stands_beside(ruled: Finding, aligned: Box) -> bool:
    """Rows that line up with those of a table in its own rules belong to a neighbour."""
    return (
        ruled.evidence == "rules"
        and not ruled.opens_with_data
        and ruled.box.share_inside(aligned) > 0.8
        and ruled.box.width < 0.5 * aligned.width
    )


def _is_fragment(upper: Finding, lower: Finding) -> bool:
    one, other = upper.box, lower.box
    gap = other.top - one.bottom
    adjoins = lower.evidence == "alignment" and gap < lower.lines[0].spans[0].size
    return (
        (lower.opens_with_data or adjoins)
        and -2 < gap < MAX_FRAGMENT_GAP_PT
        and abs(one.right - other.right) < 0.08 * other.width
        and (
            abs(one.left - other.left) < 0.08 * other.width
            or (lower.opens_with_data and one.left > other.left)
        )
    )
