"""A sheet's formulas, gathered into runs: cells below one another that hold copies of one formula.

A column of 100,000 copied formulas is one run, so it is parsed and indexed once.
"""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import NamedTuple

from quire_model.places import MAX_COLUMNS, MAX_ROWS, Area, SheetPlace, parse_area
from quire_worker.formats.xlsx.formulas import Formula
from quire_worker.formats.xlsx.spelling import column_of
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.markup import FORMULA
from quire_worker.formats.xlsx.write.sheet import Sheet

_CELL_START = '<c r="'
_RESULT = re.compile(r"\s*<(?:v(?: [^>/]*)?>[^<]|is>)")


@dataclass(eq=False, slots=True)
class Run:
    sheet: Sheet
    column: int
    top: int
    bottom: int
    formula: Formula  # As it stands in the top cell.
    has_results: bool
    shared_group: str | None = None
    array: Area | None = None  # The cells that an array formula or a data table fills.
    is_dynamic: bool = False  # The array takes the size of its result.
    is_data_table: bool = False

    def text_at(self, row: int, column: int) -> str:
        return self.formula.copied(row - self.top, column - self.column)


class Span(NamedTuple):
    """Some rows of a run."""

    run: Run
    top: int
    bottom: int

    def __str__(self) -> str:
        return str(SheetPlace(self.run.sheet.name, self.output))

    @property
    def rows(self) -> range:
        return range(self.top, self.bottom + 1)

    @property
    def output(self) -> Area:
        return self.run.array or Area(self.top, self.run.column, self.bottom, self.run.column)

    @property
    def room(self) -> Area:
        """The cells that it may come to fill."""
        spill = Area(self.top, self.run.column, MAX_ROWS, MAX_COLUMNS)
        return spill if self.run.is_dynamic else self.output

    def within(self, area: Area) -> "Span":
        """Return the rows that lie in an area which it overlaps. An array stays whole."""
        if self.run.array:
            return self
        return Span(self.run, max(self.top, area.top), min(self.bottom, area.bottom))


def whole(run: Run) -> Span:
    return Span(run, run.top, run.bottom)


def find_runs(sheet: Sheet, like: Sequence[Run] = ()) -> list[Run]:
    """`like` are all the runs of another state of the sheet."""
    if like and _have_same_formulas(sheet, like[0].sheet):
        return [replace(run, sheet=sheet) for run in like]
    runs: list[Run] = []
    last_in_column: dict[int, Run] = {}
    masters: dict[str, Run] = {}
    for row, column, tag, options, text, has_result in _formula_cells(sheet):
        group = options.get("si") if options.get("t") == "shared" else None
        above = last_in_column.get(column)
        stands_alone = options.get("t") in ("array", "dataTable")
        if (
            above is not None
            and above.bottom == row - 1
            and (above.shared_group, above.has_results) == (group, has_result)
            and not (stands_alone or above.array)
            and (group or above.formula.copied(row - above.top) == text)
        ):
            above.bottom = row
            continue
        if not text and (master := masters.get(group or "")):
            formula = master.formula.moved(row - master.top, column - master.column)
        elif text or stands_alone:
            formula = Formula.parse(text)
        else:
            continue  # Excel leaves an empty `f` in the other cells of an array.
        run = last_in_column[column] = Run(sheet, column, row, row, formula, has_result, group)
        if stands_alone:
            run.array = parse_area(options.get("ref", "")) or Area.cell(row, column)
            run.is_dynamic = "cm" in markup.attributes(tag)
            run.is_data_table = options["t"] == "dataTable"
        if group and text:
            masters[group] = run
        runs.append(run)
    return runs


def unshare(runs: list[Run], groups: set[str | None]) -> None:
    """Give every cell of some shared formulas its own text, so that any of them can change."""
    for run in runs:
        if run.shared_group is not None and run.shared_group in groups:
            run.shared_group = None
            for row in whole(run).rows:
                text = run.text_at(row, run.column)
                cell = run.sheet.cell(row, run.column) or ""
                run.sheet.put(row, run.column, markup.with_formula(cell, text))


def _have_same_formulas(one: Sheet, other: Sheet) -> bool:
    rows = {n for n in one.rows.keys() | other.rows.keys() if one.rows.get(n) != other.rows.get(n)}
    first, second = (
        _formula_cells(it.with_rows({n: it.rows.get(n, "") for n in rows})) for it in (one, other)
    )
    return all(a == b for a, b in zip_longest(first, second))


def _formula_cells(sheet: Sheet) -> Iterator[tuple[int, int, str, dict[str, str], str, bool]]:
    plain: dict[str, str] = {}
    for row in sorted(sheet.rows):
        text, row_end = sheet.rows[row], f'{row}"'
        for found in FORMULA.finditer(text):
            start, end = found.span()
            tag = text[text.rfind(_CELL_START, 0, start) : start]
            column = column_of(tag[len(_CELL_START) : tag.find(row_end)])
            options = markup.attributes(found[1]) if found[1] else plain
            has_result = _RESULT.match(text, end) is not None or (
                ' t="str"' in tag and text.startswith("<v", end)  # Empty text.
            )
            yield row, column, tag, options, html.unescape(found[2] or ""), has_result
