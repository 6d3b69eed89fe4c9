"""Excel's stored results are a free check of the engine, made on the workbook before the edit.

An edit may move a formula and rewrite its references. It is recognised by what stays: its sheet,
the rest of its text, and its stored result.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product

from quire_worker.formats.xlsx.compute import engine
from quire_worker.formats.xlsx.compute.dependencies import Dependencies, Selection
from quire_worker.formats.xlsx.compute.evaluation import (
    UNREPRODUCED,
    VOLATILE,
    Evaluation,
    Obstacles,
    agree,
    iterates,
)
from quire_worker.formats.xlsx.formulas import Call
from quire_worker.formats.xlsx.write.markup import Value
from quire_worker.formats.xlsx.write.runs import Run, Span, whole
from quire_worker.formats.xlsx.write.workbook import Workbook

TOLERANCE = 1e-7  # Excel seeks a rate of return no more closely.
ITERATED_TOLERANCE = 1e-3  # Where Excel stops iterating, unless told otherwise.

_Kind = tuple[str, tuple[Call | str, ...]]


def distrusted(book: Workbook, graph: Dependencies, reached: Selection) -> dict[str, list[Span]]:
    """Return, by reason, the reached formulas whose stored results the engine does not give."""
    stored = reached.without(graph.lacking)
    if not stored:
        return {}
    old = book.as_opened()
    old_graph = Dependencies(old, like=graph)
    obstacles = Obstacles(old, old_graph)
    twins = [
        span
        for span in _twins(book, stored, old, old_graph).without(old_graph.lacking)
        if old_graph.inputs[span.run].functions.isdisjoint(VOLATILE) and not obstacles.of(span.run)
    ]
    evaluation = Evaluation(old, old_graph, twins)
    if engine.TOO_LARGE in evaluation.doubted:
        return {engine.TOO_LARGE: list(reached)}
    tolerance = ITERATED_TOLERANCE if iterates(old) else TOLERANCE
    wrong: dict[_Kind, set[Value]] = defaultdict(set)
    for run, row, extent, values in evaluation.results():
        cells = product(extent.rows, extent.columns) if extent else [(row, run.column)]
        expected = [old.value(run.sheet, *cell) for cell in cells]
        pairs = zip(expected, values, strict=True)
        if extent != run.array or not all(agree(*pair, tolerance) for pair in pairs):
            wrong[_kind(run)].add(expected[0])
    return {UNREPRODUCED: list(_holding(book, stored, wrong))}


def _twins(book: Workbook, spans: list[Span], old: Workbook, graph: Dependencies) -> Selection:
    """Find formulas of `book` in the old workbook: where they are now, or else anywhere."""
    runs: dict[tuple[_Kind, int], list[Run]] = defaultdict(list)
    for run in graph.runs:
        runs[_kind(run), run.column].append(run)
    found, moved = Selection(), defaultdict[_Kind, set[Value]](set)
    at_row: dict[tuple[_Kind, int], dict[int, Run]] = {}
    for span in spans:
        kind, column = key = _kind(span.run), span.run.column
        if key not in at_row:
            at_row[key] = {row: run for run in runs[key] for row in range(run.top, run.bottom + 1)}
        for row in span.rows:
            twin, cell = at_row[key].get(row), span.run.sheet.cell(row, column) or ""
            if twin and twin.sheet.cell(row, column) == cell:
                found.add(Span(twin, row, row))
            else:
                moved[kind].add(book.value_in(cell))
    for span in _holding(old, map(whole, graph.runs), moved):
        found.add(span)
    return found


def _holding(
    book: Workbook, spans: Iterable[Span], kinds: dict[_Kind, set[Value]]
) -> Iterator[Span]:
    for run, top, bottom in spans if kinds else ():
        if values := kinds.get(_kind(run)):
            rows = range(top, bottom + 1)
            yield from (
                Span(run, n, n) for n in rows if book.value(run.sheet, n, run.column) in values
            )


def _kind(run: Run) -> _Kind:
    return run.sheet.part, tuple(p for p in run.formula.pieces if isinstance(p, Call | str))
