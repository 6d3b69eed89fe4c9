"""`read-doc`'s `trace`: a tree of cells, each with its labels and as a read would show it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from quire_model.elements import Cell, Table
from quire_model.errors import Code, QuireError
from quire_model.jobs import Trace, TraceCells, TraceDirection, TraceStep
from quire_model.marks import spelled
from quire_model.parts import Entry
from quire_model.places import Area, Place, SheetPlace
from quire_services.reading import sections
from quire_services.reading.context import Reading
from quire_services.reading.filling import size_of

LABEL_BYTES, VALUE_BYTES, FORMULA_BYTES = 70, 80, 400
MAX_INDENT = 20
_CUT = "(…)"
_CONTINUATION = f"Incomplete: the tree goes on at each {_CUT}. Trace again from such a place."


async def trace(reading: Reading, place: Place | None, direction: TraceDirection) -> str:
    document = reading.document
    place = place and document.spelled_as_stored(place)
    if not (document.format.can_trace and isinstance(place, SheetPlace) and place.area):
        raise QuireError(
            Code.INVALID_SELECTION,
            "`trace` needs the `anchor` of a cell in an .xlsx file, such as plan.xlsx#Q3!B7.",
        )
    if place.sheet not in (sheet.name for sheet in document.info.sheets):
        raise document.nothing_at(place)
    job = TraceCells(sheet=place.sheet, area=place.area, direction=direction)
    found = await reading.services.pool.run(job, Trace, await document.stored.subject())
    head = sections.title_lines(f"Trace of {direction}", reading)
    if found.possible_dependents:
        head.append(
            f"Note: {found.possible_dependents:,} more formulas may depend on it through cells "
            "that a formula works out, as OFFSET and INDIRECT do."
        )
    room = reading.max_bytes - size_of(*head, _CONTINUATION, _CONTINUATION)
    cells, steps = _Cells(reading), found.steps
    depths: list[int] = []
    lines: list[str] = []
    for step in steps:
        depths.append(depths[step.parent] + 1 if depths else 0)
        line = "  " * min(depths[-1], MAX_INDENT) + f"- {await _line(cells, step)}"
        if (room := room - size_of(line, _CUT)) < 0 and lines:
            break
        lines.append(line)
    cut = {n for n, step in enumerate(steps[: len(lines)]) if step.is_cut}
    cut.update(step.parent for step in steps[len(lines) :] if step.parent < len(lines))
    tree = [lines[n] + f" {_CUT}" * (n in cut) for n in _depth_first(steps[: len(lines)])]
    if len(steps) == 1:
        tree.append("It holds no formula." if direction == "inputs" else "No formula names it.")
    notice = [_CONTINUATION] * bool(cut)
    return "\n".join([*head, *notice, "", *tree, *notice])


def _depth_first(steps: list[TraceStep]) -> Iterator[int]:
    children = defaultdict[int, list[int]](list)
    for number, step in enumerate(steps[1:], 1):
        children[step.parent].append(number)
    waiting = [0]
    while waiting:
        yield (number := waiting.pop())
        waiting += reversed(children[number])


async def _line(cells: "_Cells", step: TraceStep) -> str:
    place, area = step.place, step.place.area or Area.cell(1, 1)
    if step.is_repeat:
        return f"[{place}] (shown elsewhere)"
    grid = await cells.grid_at(place)
    words = [f"[{place}]"]
    if grid and (label := grid.label(area)):
        words.append(f"{label}:")
    if area.size > 1:
        words.append(f"{area.size:,} cells")
    if area.size == 1 and not (grid and grid.text(area.top, area.left)):
        words.append("(empty)")
    elif grid:
        value = sections.one_line(grid.text(area.top, area.left), VALUE_BYTES)
        formula = sections.one_line(grid.formulas.get((area.top, area.left), ""), FORMULA_BYTES)
        if grid.entry.element.layer == "hidden":  # Its figures are shown, and never its words.
            words.append("(hidden)")
            value = "" if any(map(str.isalpha, value)) else value
            formula = "" if '"' in formula else formula
        if value or formula:
            words += ["from"] * (area.size > 1) + [value] * (value != formula)
            words += [f"{{{formula}}}"] * bool(formula)
    if step.reads_more:
        words.append("(also reads another workbook, or cells that it works out)")
    return " ".join(words)


class _Grid:
    """A sheet's table, by the sheet's own row and column numbers."""

    def __init__(self, entry: Entry, table: Table) -> None:
        self.entry, self._table = entry, table

    @cached_property
    def formulas(self) -> dict[tuple[int, int], str]:
        return {(it.row, it.column): it.text for it in self.entry.formulas}

    @cached_property
    def _cells(self) -> dict[tuple[int, int], Cell]:
        rows, columns = self.entry.rows, self.entry.columns
        return {(rows[it.row - 1], columns[it.column - 1]): it for it in self._table.cells}

    def text(self, row: int, column: int) -> str:
        cell = self._cells.get((row, column))
        return spelled(cell.text, cell.marks) if cell else ""

    def label(self, area: Area) -> str:
        """The nearest words to the left of one row, and the header above one column."""
        if self._table.layer == "hidden":
            return ""
        labels = []
        if area.top == area.bottom:
            left = (self.text(area.top, n) for n in reversed(self.entry.columns) if n < area.left)
            labels.append(next(filter(_is_words, left), ""))
        if area.left == area.right and self._table.header_rows and self.entry.rows[0] < area.bottom:
            labels.append(self.text(self.entry.rows[0], area.left))
        return ", ".join(sections.one_line(label, LABEL_BYTES) for label in labels if label)


def _is_words(text: str) -> bool:
    return sum(map(str.isalpha, text)) > sum(map(str.isdigit, text))


class _Cells:
    def __init__(self, reading: Reading) -> None:
        self._document = reading.document
        self._grids: dict[int, list[_Grid]] = {}

    async def grid_at(self, place: SheetPlace) -> _Grid | None:
        """Return the table that holds a place's first cell, or else one that has its row."""
        area = place.area or Area.cell(1, 1)
        first = SheetPlace(place.sheet, Area.cell(area.top, area.left))
        grids = []
        for number in self._document.info.parts_at(first):
            if number not in self._grids:
                (part,) = await self._document.read([number])
                self._grids[number] = [
                    _Grid(entry, entry.element)
                    for entry in part.entries
                    if isinstance(entry.element, Table)
                ]
            grids += [grid for grid in self._grids[number] if area.top in grid.entry.rows]
        return max(grids, key=lambda grid: bool(grid.text(area.top, area.left)), default=None)
