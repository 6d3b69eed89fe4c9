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
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

import formualizer

from quire_authoring.xlsx import markup
from quire_authoring.xlsx.dependencies import Dependencies, Selection
from quire_authoring.xlsx.markup import FORMULA, ErrorValue, Value
from quire_authoring.xlsx.runs import Span
from quire_authoring.xlsx.sheet import Sheet
from quire_authoring.xlsx.workbook import Workbook
from quire_model.anchors import MAX_ROWS, Area, parse_area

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
        settings.date_system = "1904" if book.counts_from_1904 else "1900"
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
            count = (area.bottom - area.top + 1) * (area.right - area.left + 1)
            return [Doubt(BEYOND_ENGINE)] * count
        address = formualizer.RangeAddress(sheet, area.top, area.left, area.bottom, area.right)
        return [_value(raw) for row in self._engine.sheet(sheet).get_values(address) for raw in row]

    def extent(self, span: Span) -> Area:
        """Return the cells that the result of the span's first formula fills."""
        cell = Area(span.top, span.run.column, span.top, span.run.column)
        if self._engine is None:
            return cell
        name = span.run.sheet.name.replace("'", "''")
        spill = self._engine.inspect_cell(f"'{name}'!{cell}").cell.spill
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
    if isinstance(raw, str | bool):
        return raw
    if isinstance(raw, float | int):
        return float(raw) if math.isfinite(raw) else ErrorValue("#NUM!")
    kind = raw.get("kind", "") if isinstance(raw, dict) else ""
    return ErrorValue(_ERRORS[kind]) if kind in _ERRORS else Doubt(_DOUBTS.get(kind, BEYOND_ENGINE))


def _copy_for_engine(book: Workbook, graph: Dependencies, live: Selection) -> bytes:
    needed: dict[str, set[tuple[int, int]]] = defaultdict(set)
    spans: dict[str, list[Span]] = defaultdict(list)
    for span in live:
        run = span.run
        spans[run.sheet.name].append(span)
        needed[run.sheet.name].add((span.top, MAX_ROWS if run.is_dynamic else span.bottom))
        for read in graph.inputs[run].reads:
            reach = read.reach(span.top - run.top, span.bottom - run.top)
            needed[read.sheet].add((reach.top, reach.bottom))
    package, buffer = book.package, io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for sheet in book.sheets():
            numbers = _rows_within(sorted(sheet.rows), needed[sheet.name])
            archive.writestr(sheet.part, _reduced(sheet, numbers, spans[sheet.name]).to_bytes())
        written = {name.lower() for name in archive.namelist()}
        for name in package.names:
            if name.endswith((".xml", ".rels")) and name.lower() not in written:
                archive.writestr(name, package.read(name))
    return buffer.getvalue()


def _rows_within(numbers: list[int], intervals: Iterable[tuple[int, int]]) -> Iterator[int]:
    done = 0
    for top, bottom in sorted(intervals):
        start, end = max(done, bisect_left(numbers, top)), bisect_right(numbers, bottom)
        yield from numbers[start:end]
        done = max(done, end)


def _reduced(sheet: Sheet, numbers: Iterable[int], live: list[Span]) -> Sheet:
    live_in_row: dict[int, list[Span]] = defaultdict(list)
    for span in live:
        for row in span.rows:
            live_in_row[row].append(span)
    rows = {}
    for row in numbers:
        text, spans = sheet.rows[row], live_in_row.get(row)
        if not spans:
            text = FORMULA.sub("", text)
        elif "<f " in text or text.count("<f>") != len(spans):
            cells = {n: markup.with_formula(cell, None) for n, cell in sheet.cells(row).items()}
            for run, _, _ in spans:
                formula = markup.escape(run.formula.text_below(row - run.top))
                cells[run.column] = f'<c r="{markup.letters(run.column)}{row}"><f>{formula}</f></c>'
            text = f'<row r="{row}">{"".join(cells.values())}</row>'
        rows[row] = _ARRAY_MARK.sub("", text) if " cm=" in text else text
    copy = sheet.with_rows(rows)
    for run, top, _ in live:
        if run.array:  # The engine lays every array out afresh, and needs the room.
            copy.clear(run.array, keep=(top, run.column))
    return copy
