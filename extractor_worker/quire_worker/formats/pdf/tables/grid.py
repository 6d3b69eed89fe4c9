"""The cells of a region that is taken to be a table, merged where the page merges them."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice, pairwise

import msgspec

from quire_model.elements import Cell, Table
from quire_model.geometry import Box
from quire_model.text import is_unspaced
from quire_worker.formats.pdf.tables import wording
from quire_worker.formats.pdf.tables.columns import Columns, find_columns, split_at_columns
from quire_worker.formats.pdf.tables.phrases import Phrase, TextRow
from quire_worker.formats.pdf.tables.rows import find_rows
from quire_worker.formats.pdf.tables.ruling import Ruling
from quire_worker.formats.pdf.tables.tiers import Row

MIN_WALL_SHARE = 0.2  # Of the height of a table.
MAX_POSITIONS = 50_000  # Far more than fits legibly on a page.
MIN_DIVIDED_ROW_SHARE = 0.75  # With rules between this many rows, a missing one merges cells.


class Area(msgspec.Struct, gc=False):
    """A cell in the making: its first and last row and column, from 0, and its lines."""

    top: int
    bottom: int
    first: int
    last: int
    phrases: list[Phrase]

    @property
    def text(self) -> str:
        text = ""
        for phrase in self.phrases:
            text = wording.join_lines(text, phrase.text) if text else phrase.text
        return text


class Grid(msgspec.Struct, dict=True):
    box: Box
    columns: Columns
    rows: list[Row]
    header_rows: int
    areas: list[Area]  # They tile the grid, in reading order.

    @cached_property
    def filled(self) -> list[Area]:
        return [area for area in self.areas if area.phrases]

    @property
    def body(self) -> list[Area]:
        return [area for area in self.filled if area.top >= self.header_rows]

    def column(self, index: int) -> list[Area]:
        return [area for area in self.filled if area.first == index]

    @property
    def filled_share(self) -> float:
        return len(self.filled) / len(self.areas)

    @property
    def has_ruled_rows(self) -> bool:
        return self.divided_share >= MIN_DIVIDED_ROW_SHARE

    @property
    def divided_share(self) -> float:
        """How many of the rows after the first have a rule above them."""
        return sum(row.divider is not None for row in self.rows[1:]) / max(1, len(self.rows) - 1)

    @property
    def opens_with_data(self) -> bool:
        """Whether the first row that has values is no header, as in the lower part of a table."""
        tiers = (tier for row in self.rows for tier in row.tiers if not tier.is_stub_only)
        return any(tier.is_record for tier in islice(tiers, 1))

    @property
    def is_numeric(self) -> bool:
        """Whether most cells below the header and after the first column are values."""
        body = [area for area in self.body if area.first > 0]
        return 2 * sum(wording.is_value(area.text) for area in body) >= len(body) > 0

    def as_table(self, confidence: float) -> Table:
        xs = [self.box.left, *self.columns.cuts, self.box.right]
        ys = [self.box.top, *(row.top for row in self.rows[1:]), self.box.bottom]
        cells = tuple(
            Cell(
                row=area.top + 1,
                column=area.first + 1,
                text=area.text,
                row_span=area.bottom - area.top + 1,
                column_span=area.last - area.first + 1,
                box=Box(xs[area.first], ys[area.top], xs[area.last + 1], ys[area.bottom + 1]),
            )
            for area in self.areas
        )
        return Table(
            box=self.box,
            cells=cells,
            row_count=len(self.rows),
            column_count=len(self.columns),
            header_rows=min(max(1, self.header_rows), len(self.rows) - 1),
            confidence=confidence,
        )


def build_grid(text: Sequence[TextRow], ruling: Ruling, box: Box) -> Grid | None:
    """Return the grid of one or more rows of text, or None if it would be too large."""
    columns = find_columns(text, ruling.verticals)
    if len(columns) * (len(text) + len(ruling.horizontals)) > MAX_POSITIONS:
        return None
    text = [split_at_columns(row, columns) for row in text]
    rows, header_rows = find_rows(text, columns, ruling.horizontals, box)
    grid = Grid(box, columns, rows, header_rows, [])
    by_row = []
    for index, (row, bottom) in enumerate(
        zip(rows, [*(r.top for r in rows[1:]), box.bottom], strict=True)
    ):
        areas = _areas_with_text(row, index)
        least = 0 if index < max(header_rows, 1) else MIN_WALL_SHARE * box.height
        _widen_between_walls(areas, columns, (row.top + bottom) / 2, least)
        if index < header_rows - 1:
            _widen_headings(areas, columns, rows[index + 1])
        elif index >= header_rows and len(areas) == 1 and _heads_group(areas[0], rows, grid):
            areas[0].first, areas[0].last = 0, len(columns) - 1
        elif len(areas) == 1 and not any(columns.walls) and 0 < areas[0].first < areas[0].last:
            areas[0].first, areas[0].last = _centered_span(
                areas[0], 1, len(columns) - 1, [], columns
            )
        by_row.append(_with_blanks(areas, index, len(columns)))
    grid.areas = _with_group_labels_spanning(_merged_downwards(by_row, grid), grid)
    grid.header_rows = _header_depth(grid)
    return grid


def _heads_group(area: Area, rows: list[Row], grid: Grid) -> bool:
    """A group's label is centred on the whole table, or set in italics."""
    label, below = area.phrases[0], rows[area.top + 1 : area.top + 2]
    if len(grid.columns) < 3 or len(area.phrases) > 1 or wording.is_value(label.text) or not below:
        return False
    if any(grid.columns.is_walled(cut, label.center_y) for cut in range(len(grid.columns) - 1)):
        return False
    if area.first or label.left > grid.box.left + 3 * label.size:
        return abs(label.center_x - grid.box.center_x) < label.size
    return label.italic


def _areas_with_text(row: Row, index: int) -> list[Area]:
    entries = [entry for tier in row.tiers for entry in tier.entries.values()]
    areas: list[Area] = []
    for entry in sorted(entries, key=lambda entry: entry.first):
        if areas and entry.first <= areas[-1].last:
            if entry.first > areas[-1].first and wording.is_datum(entry.phrase.text):
                areas[-1].last = entry.first - 1  # A long label only runs over the value's column.
            else:
                areas[-1].last = max(areas[-1].last, entry.last)
                areas[-1].phrases.append(entry.phrase)
                continue
        areas.append(Area(index, index, entry.first, entry.last, [entry.phrase]))
    for area in areas:
        if area.last > area.first:
            area.phrases.sort(key=lambda phrase: (round(phrase.center_y / 3), phrase.left))
    return areas


def _widen_between_walls(areas: list[Area], columns: Columns, y: float, least: float) -> None:
    """Give a cell the space between two rules, if it is alone there. Short rules say nothing."""
    is_open = [
        sum(it.length for it in wall) > least and not columns.is_walled(cut, y)
        for cut, wall in enumerate(columns.walls)
    ]
    for index, area in enumerate(areas):
        first, last = area.first, area.last
        while first > 0 and is_open[first - 1]:
            first -= 1
        while last < len(is_open) and is_open[last]:
            last += 1
        clear_before = index == 0 or areas[index - 1].last < first
        if clear_before and (index == len(areas) - 1 or areas[index + 1].first > last):
            area.first, area.last = first, last


def _widen_headings(areas: list[Area], columns: Columns, below: Row) -> None:
    """Stretch each heading over the columns that its own rule, or its centring, claims."""
    for index, area in enumerate(areas):
        low = areas[index - 1].last + 1 if index else min(1, area.first)
        high = areas[index + 1].first - 1 if index + 1 < len(areas) else len(columns) - 1
        y = area.phrases[-1].center_y
        low = max([low, *(c + 1 for c in range(area.first) if columns.is_walled(c, y))])
        high = min(
            [high, *(c for c in range(area.last, len(columns) - 1) if columns.is_walled(c, y))]
        )
        center = area.phrases[-1].center_x
        for rule in below.divider.rules if below.divider else ():
            under = [
                column
                for column, (left, right) in enumerate(columns.extents)
                if rule.start < (left + right) / 2 < rule.end
            ]
            if (
                under
                and rule.start < center < rule.end
                and low <= under[0] <= area.last
                and area.first <= under[-1] <= high
            ):
                area.first, area.last = under[0], under[-1]
                break
        else:
            if area.last > area.first or (below.divider and area.first):
                area.first, area.last = _centered_span(area, low, high, areas[index + 1 :], columns)


def _centered_span(
    area: Area, low: int, high: int, later: list[Area], columns: Columns
) -> tuple[int, int]:
    """Return the widest run of free columns that the heading is centred over."""
    phrase = area.phrases[-1]
    best = (area.first, area.last)
    limit = later[0].phrases[-1].center_x if later else None
    for first in range(area.first, low - 1, -1):
        for last in range(area.last, high + 1):
            left, right = columns.extents[first][0], columns.extents[last][1]
            if limit and sum(columns.extents[last]) > phrase.center_x + limit:
                break
            if (
                abs((left + right) / 2 - phrase.center_x) < 1.2 * phrase.size
                and last - first > best[1] - best[0]
            ):
                best = (first, last)
    return best


def _with_blanks(areas: list[Area], index: int, column_count: int) -> list[Area]:
    taken = {column for area in areas for column in range(area.first, area.last + 1)}
    blanks = [Area(index, index, c, c, []) for c in range(column_count) if c not in taken]
    return sorted(areas + blanks, key=lambda area: area.first)


def _merged_downwards(by_row: list[list[Area]], grid: Grid) -> list[Area]:
    gridded = grid.columns.ruled_share > 0.5 or grid.has_ruled_rows
    merged: list[Area] = []
    above: list[Area] = []
    for index, (row, areas) in enumerate(zip(grid.rows, by_row, strict=True)):
        in_header = index < grid.header_rows
        if in_header or (gridded and row.divider and not row.is_entry):
            closed = row.divider.crossed if row.divider else set()
            areas = _joined_to_above(above, areas, closed, in_header, row)
        merged += [area for area in areas if area.top == index]
        above = areas
    return sorted(
        (area for area in merged if area.first <= area.last), key=lambda a: (a.top, a.first)
    )


def _joined_to_above(
    above: list[Area], areas: list[Area], closed: set[int], in_header: bool, row: Row
) -> list[Area]:
    """Return a row's areas, with those that no rule closes replaced by the area above."""
    upper_at = {column: area for area in above for column in range(area.first, area.last + 1)}
    lower_at = {column: area for area in areas for column in range(area.first, area.last + 1)}
    result: list[Area] = []
    for area in areas:
        if result and result[-1].last >= area.first:
            continue
        upper = upper_at.get(area.first)
        if upper is None or upper.first != area.first:
            result.append(area)
            continue
        span = range(area.first, max(area.last, upper.last) + 1)
        uppers, lowers = [upper_at[c] for c in span], [lower_at[c] for c in span]
        fits = (
            upper.last == area.last
            or (upper.last > area.last and not any(a.phrases for a in lowers))
            or (
                upper.last < area.last
                and all(
                    not a.phrases and a.top == upper.top and a.last <= area.last for a in uppers
                )
            )
        )
        if (
            not fits
            or not closed.isdisjoint(span)
            or not (in_header or _are_one_cell(upper, area, row))
        ):
            result.append(area)
            continue
        for swallowed in uppers:
            if swallowed is not upper:
                swallowed.last = -1
        upper.last, upper.bottom = span[-1], area.bottom
        upper.phrases += area.phrases
        result.append(upper)
    return result


def _are_one_cell(upper: Area, lower: Area, row: Row) -> bool:
    if not upper.phrases or not lower.phrases:
        return True
    before, after = upper.phrases[-1], lower.phrases[0]
    if wording.is_value(before.text) and wording.is_value(after.text):
        return False
    if wording.runs_on(before.text, after.text) or is_unspaced(after.text):
        return True
    shares_baseline = any(
        len(t.entries) > 1 and abs(t.middle - after.center_y) < 1 for t in row.tiers
    )
    return after.top - before.bottom < 0.6 * after.size and not (
        shares_baseline and row.tiers[0].is_record and after.top - before.bottom > 0.3 * after.size
    )


def _with_group_labels_spanning(areas: list[Area], grid: Grid) -> list[Area]:
    """Stretch a label over the rows between two rules, if it is alone there and set mid-way."""
    rows = grid.rows
    starts = [i for i, row in enumerate(rows) if row.divider and 0 in row.divider.crossed]
    stubs = {area.top: area for area in areas if area.last == 0 and area.top == area.bottom}
    covered: set[int] = set()
    for start, end in pairwise([*starts, len(rows)]):
        group = [stubs[index] for index in range(start, end) if index in stubs]
        labels = [area for area in group if area.phrases]
        if start < grid.header_rows or len(labels) != 1 or not 1 < len(group) == end - start:
            continue
        if rows[start].is_entry:
            continue
        label = labels[0]
        middle = (rows[start].top + (rows[end].top if end < len(rows) else grid.box.bottom)) / 2
        first, last = label.phrases[0], label.phrases[-1]
        if abs((first.top + last.bottom) / 2 - middle) < 0.4 * first.size:
            label.top, label.bottom = start, end - 1
            covered.update(id(area) for area in group if area is not label)
    return sorted((a for a in areas if id(a) not in covered), key=lambda a: (a.top, a.first))


def _header_depth(grid: Grid) -> int:
    """A header is as deep as its merged cells, and one row deeper than a heading over several."""
    depth = max(1, grid.header_rows)
    for area in grid.areas:
        if area.top < depth and area.phrases:
            depth = max(depth, area.bottom + 1)
            below = grid.rows[area.bottom + 1 : area.bottom + 2]
            if (
                (area.first or grid.is_numeric)
                and area.last > area.first
                and below
                and not any(t.is_record for t in below[0].tiers)
            ):
                depth = max(depth, area.bottom + 2)
    return depth if depth < len(grid.rows) else 1
