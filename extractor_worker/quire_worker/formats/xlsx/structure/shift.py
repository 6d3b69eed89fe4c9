"""Where rows, ranges and references go when lines are inserted or deleted. It knows no workbook.

A line is a row or a column, whichever the shift is about.
"""

from typing import Literal, NamedTuple

from quire_model.places import MAX_COLUMNS, MAX_ROWS, Area, SheetPlace
from quire_worker.formats.xlsx.formulas import Corner, Formula, Reference, sheet_in
from quire_worker.formats.xlsx.spelling import letters

Axis = Literal["row", "column"]


class Shift(NamedTuple):
    sheet: str
    axis: Axis
    at: int
    by: int  # So many lines are inserted before `at` or, if negative, deleted from it on.

    def __str__(self) -> str:
        spell = str if self.is_rows else letters
        return f"{SheetPlace(self.sheet)}!{':'.join(map(spell, self.lines(self.band)))}"

    @property
    def is_rows(self) -> bool:
        return self.axis == "row"

    @property
    def limit(self) -> int:
        return MAX_ROWS if self.is_rows else MAX_COLUMNS

    @property
    def band(self) -> Area:
        """The new lines, or the deleted ones."""
        return self.across(self.at, self.at + abs(self.by) - 1)

    def across(self, first: int, last: int) -> Area:
        return self.with_lines(Area(1, 1, MAX_ROWS, MAX_COLUMNS), first, last)

    def lines(self, area: Area) -> tuple[int, int]:
        return (area.top, area.bottom) if self.is_rows else (area.left, area.right)

    def with_lines(self, area: Area, first: int, last: int) -> Area:
        if self.is_rows:
            return Area(first, area.left, last, area.right)
        return Area(area.top, first, area.bottom, last)

    def line(self, number: int) -> int | None:
        """Return None for a line that is deleted, or pushed off the sheet."""
        if number < self.at:
            return number
        return number + self.by if self.at <= number + self.by <= self.limit else None

    def span(self, first: int, last: int) -> tuple[int, int] | None:
        """Return what is left of some lines. As in Excel, an end at the sheet's edge stays."""
        start = first if first < self.at else max(first + self.by, self.at)
        end = last if last < self.at else max(last + self.by, self.at - 1)
        if start > min(end, self.limit):
            return None
        if first < last == self.limit:
            return (1 if first == 1 else start), last
        return start, min(end, self.limit)

    def area(self, area: Area) -> Area | None:
        span = self.span(*self.lines(area))
        return span and self.with_lines(area, *span)

    def cuts(self, area: Area) -> bool:
        """Tell whether an area gains or loses lines, and is still there."""
        new = self.area(area)
        return new is not None and new.size != area.size

    def concerns(self, reference: Reference, host: str) -> bool:
        return (sheet_in(reference.prefix) or host).lower() == self.sheet.lower()

    def reference(self, reference: Reference, *, fixed_only: bool = False) -> Reference | None:
        corners = reference.corners
        old = [corner.row if self.is_rows else corner.column for corner in corners]
        if not all(old) or max(old) < self.at:
            return reference
        stays = [fixed_only and not self._is_fixed(corner) for corner in corners]
        if all(stays):
            return reference
        if (span := self.span(min(old), max(old))) is None:
            return None
        new = span if old[0] <= old[-1] else span[::-1]
        moved = (
            corner if stay else self._placed(corner, line)
            for corner, line, stay in zip(corners, new, stays, strict=False)
        )
        return Reference(reference.prefix, tuple(moved))

    def copied(self, formula: Formula, lines: int) -> Formula:
        return formula.moved(lines) if self.is_rows else formula.moved(0, lines)

    def _is_fixed(self, corner: Corner) -> bool:
        return corner.row_fixed if self.is_rows else corner.column_fixed

    def _placed(self, corner: Corner, line: int) -> Corner:
        return corner._replace(row=line) if self.is_rows else corner._replace(column=line)
