"""The one adapter of formualizer, the formula engine.

The engine gets a copy of the workbook in which only the formulas to compute are formulas. The
others are their stored results, so what Excel computed is built on and never second-guessed.
"""

import io
import math
import re
import zipfile
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import formualizer

from quire_model.places import MAX_COLUMNS, MAX_ROWS, Area, parse_area
from quire_worker.formats.xlsx.compute.dependencies import Dependencies, Selection
from quire_worker.formats.xlsx.formulas import prefix_of
from quire_worker.formats.xlsx.spelling import address, letters
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.contents import MAX_TEXT_CHARS
from quire_worker.formats.xlsx.write.markup import FORMULA, ErrorValue, Value
from quire_worker.formats.xlsx.write.runs import Run, Span
from quire_worker.formats.xlsx.write.sheet import Sheet, cell_pattern
from quire_worker.formats.xlsx.write.workbook import Workbook
from quire_worker.ooxml.package import OFFICE_RELATIONSHIPS, STRICT_RELATIONSHIPS

TIME_LIMIT_MS = 15_000  # Then the edit is saved without results, well within a client's patience.
_ERRORS = {
    "Div": "#DIV/0!",
    "Na": "#N/A",
    "Null": "#NULL!",
    "Num": "#NUM!",
    "Ref": "#REF!",
    "Value": "#VALUE!",
}
_DOUBTS = {
    "Circ": "they refer to themselves, directly or in a circle",
    "Name": "they use a name that is not defined, or text without its quotes",
    "Spill": "their results need cells that are taken",
}
BEYOND_ENGINE = "Quire's formula engine cannot work them out"
_FAILURES = (
    OSError,
    RuntimeError,
    ValueError,
    formualizer.ExcelEvaluationError,
    formualizer.FormualizerHostError,
    formualizer.ParserError,
    formualizer.TokenizerError,
)
_RELATIONSHIP_TYPES = STRICT_RELATIONSHIPS.encode(), OFFICE_RELATIONSHIPS.encode()
_TALL_ROWS, _FEW_COLUMNS = 1000, 6
_ARRAY_MARK = re.compile(r' cm="\d+"')


class Doubt(NamedTuple):
    """Stands for a result that the engine cannot vouch for."""

    reason: str


class Results:
    def __init__(self, book: Workbook, graph: Dependencies, live: Selection) -> None:
        self._engine: formualizer.Workbook | None = None
        copy = _copy_for_engine(book, graph, live)
        settings = formualizer.EvaluationConfig()
        settings.enable_parallel = False
        settings.max_eval_time_ms = TIME_LIMIT_MS
        settings.date_system = "1904" if book.date1904 else "1900"
        config = formualizer.WorkbookConfig(eval_config=settings, enable_changelog=False)
        limits = dict.fromkeys(
            ("max_input_bytes", "max_expanded_bytes", "max_part_bytes"), len(copy)
        )
        try:
            engine = formualizer.Workbook.from_bytes(copy, config=config, load_limits=limits)
            engine.set_temporal_egress("serial")
            engine.evaluate_all()
        except _FAILURES:
            return
        self._engine = engine

    def values(self, sheet: str, area: Area) -> list[Value | Doubt]:
        """Return the results in an area, row by row."""
        if self._engine is None:
            return [Doubt(BEYOND_ENGINE)] * area.size
        cells = formualizer.RangeAddress(sheet, area.top, area.left, area.bottom, area.right)
        return [_value(raw) for row in self._engine.sheet(sheet).get_values(cells) for raw in row]

    def extent(self, span: Span) -> Area:
        """Return the cells that the result of the span's first formula fills."""
        cell = Area.cell(span.top, span.run.column)
        if self._engine is None:
            return cell
        spill = self._engine.inspect_cell(f"{prefix_of(span.run.sheet.name)}{cell}").cell.spill
        return (spill and parse_area((spill.extent or "").rpartition("!")[2])) or cell


@cache
def knows(function: str) -> bool:
    """Asked apart, because an IFERROR round an unknown function would hide the failure."""
    engine = formualizer.Workbook()
    engine.add_sheet("probe")
    try:
        engine.set_formula("probe", 1, 1, f"={function}()")
        result = engine.evaluate_cell("probe", 1, 1)
    except _FAILURES:
        return False
    return not (isinstance(result, dict) and result.get("kind") == "Name")


def can_parse(text: str) -> bool:
    try:
        formualizer.parse(f"={text}")
    except _FAILURES:
        return False
    return True


def _value(raw: Any) -> Value | Doubt:
    if isinstance(raw, str) and len(raw) > MAX_TEXT_CHARS:
        return ErrorValue("#VALUE!")  # As in Excel, which cannot store it.
    if isinstance(raw, str | bool):
        return raw
    if isinstance(raw, float | int):
        return float(raw) if math.isfinite(raw) else ErrorValue("#NUM!")
    kind = raw.get("kind", "") if isinstance(raw, dict) else ""
    return ErrorValue(_ERRORS[kind]) if kind in _ERRORS else Doubt(_DOUBTS.get(kind, BEYOND_ENGINE))


def _copy_for_engine(book: Workbook, graph: Dependencies, live: Selection) -> bytes:
    needed: dict[str, set[Area]] = defaultdict(set)
    spans: dict[str, list[Span]] = defaultdict(list)
    for span in live:
        run = span.run
        spans[run.sheet.name].append(span)
        room = Area(span.top, run.column, MAX_ROWS, MAX_COLUMNS) if run.is_dynamic else span.output
        needed[run.sheet.name].add(room)
        for read in graph.inputs[run].reads:
            needed[read.sheet].add(read.reach(span.top - run.top, span.bottom - run.top))
    package, buffer = book.package, io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for sheet in book.sheets():
            copy = _cropped(sheet, needed[sheet.name])
            _freeze_others(copy, spans[sheet.name], graph)
            archive.writestr(sheet.part, copy.to_bytes())
        written = {name.lower() for name in archive.namelist()}
        for name in package.names:
            if name.endswith((".xml", ".rels")) and name.lower() not in written:
                # The engine knows only the transitional types of relationships.
                archive.writestr(name, package.read_xml(name).replace(*_RELATIONSHIP_TYPES))
    return buffer.getvalue()


def _cropped(sheet: Sheet, areas: set[Area]) -> Sheet:
    """Return the rows of some areas and, where the tall ones are narrow, only their columns."""
    numbers = sorted(sheet.rows)
    tall = {area for area in areas if area.bottom - area.top > _TALL_ROWS}
    columns = {n for a in tall for n in range(a.left, min(a.right, a.left + _FEW_COLUMNS) + 1)}
    if len(columns) > _FEW_COLUMNS:
        tall = set()
    wanted = cell_pattern("|".join(map(letters, columns)))
    rows = {
        row: f'<row r="{row}">{"".join(wanted.findall(sheet.rows[row]))}</row>'
        for row in _rows_within(numbers, tall)
    }
    rows.update((row, sheet.rows[row]) for row in _rows_within(numbers, areas - tall))
    return sheet.with_rows(rows)


def _rows_within(numbers: list[int], areas: set[Area]) -> Iterator[int]:
    done = 0
    for top, bottom in sorted((area.top, area.bottom) for area in areas):
        start, end = max(done, bisect_left(numbers, top)), bisect_right(numbers, bottom)
        yield from numbers[start:end]
        done = max(done, end)


def _freeze_others(copy: Sheet, live: list[Span], graph: Dependencies) -> None:
    """Leave only the live formulas, each with a text of its own that names no table."""
    live_in_row: dict[int, list[Run]] = defaultdict(list)
    for span in sorted(live, key=lambda span: span.run.column):
        for row in span.rows:
            live_in_row[row].append(span.run)

    inverted = {span.run for span in live if _has_inverted_range(span.run)}
    respelled = inverted | {run for run, _, _ in live if graph.inputs[run].plain is not run.formula}

    def element(run: Run, row: int) -> str:
        plain, down = graph.inputs[run].plain, row - run.top
        text = str(plain.moved(down).upright()) if run in inverted else plain.copied(down)
        return f"<f>{markup.escape(text)}</f>"

    for row, text in copy.rows.items():
        runs = live_in_row.get(row)
        if not runs:
            text = FORMULA.sub("", text)
        elif "<f " in text or text.count("<f>") != len(runs):
            cells = {n: markup.with_formula(cell, None) for n, cell in copy.cells(row).items()}
            for run in runs:
                cells[run.column] = f'<c r="{address(row, run.column)}">{element(run, row)}</c>'
            text = f'<row r="{row}">{"".join(cells.values())}</row>'
        elif not respelled.isdisjoint(runs):
            first, *rest = FORMULA.split(text)[:: FORMULA.groups + 1]
            text = first + "".join(element(r, row) + t for r, t in zip(runs, rest, strict=True))
        copy.rows[row] = _ARRAY_MARK.sub("", text) if " cm=" in text else text
    for run, top, _ in live:
        if run.array:  # The engine lays every array out afresh, and needs the room.
            copy.clear(run.array, keep=(top, run.column))


def _has_inverted_range(run: Run) -> bool:
    """Excel reads `A9:A1` as `A1:A9`, and the engine does not."""
    ends = [run.formula, run.formula.moved(run.bottom - run.top)]
    return any(formula.upright().pieces != formula.pieces for formula in ends)
