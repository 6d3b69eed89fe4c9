"""The formulas behind a cell, or those that follow from it, as a tree of places."""

from collections import deque
from collections.abc import Iterator

from quire_model.jobs import MAX_TRACE_STEPS, Trace, TraceCells, TraceStep
from quire_model.places import Area, SheetPlace
from quire_worker.formats.xlsx.compute.dependencies import Cells, Dependencies, Selection
from quire_worker.formats.xlsx.write.runs import Span, whole
from quire_worker.formats.xlsx.write.workbook import Workbook

MAX_SPELLED_OUT_CELLS = 12  # A range with more is shown by its formulas alone.


def trace(book: Workbook, job: TraceCells) -> Trace:
    """The nearest steps come first, so that a tree that is cut is whole at its top."""
    graph = Dependencies(book)
    follow = _inputs if job.direction == "inputs" else _dependents
    start = job.sheet, job.area
    steps = [TraceStep(place=SheetPlace(*start))]
    waiting, seen = deque([(0, start)]), {start}
    while waiting:
        index, cells = waiting.popleft()
        further = list(dict.fromkeys(follow(book, graph, *cells)))
        room = MAX_TRACE_STEPS - len(steps)
        steps[index].is_cut = len(further) > room
        steps[index].reads_more = job.direction == "inputs" and _reads_more(graph, *cells)
        for each in further[:room]:
            steps.append(TraceStep(place=SheetPlace(*each), parent=index, is_repeat=each in seen))
            if each not in seen:
                seen.add(each)
                waiting.append((len(steps) - 1, each))
    if job.direction == "inputs":
        return Trace(steps=steps)
    possible = graph.spread([start]).without(graph.spread([start], with_guesses=False))
    return Trace(steps=steps, possible_dependents=len(Selection(possible)))


def _inputs(book: Workbook, graph: Dependencies, name: str, area: Area) -> Iterator[Cells]:
    if name not in book.sheet_parts:
        return
    spans = list(_formulas_in(graph, name, area))
    if area.size > 1 and [span.output for span in spans] != [area]:
        filled = []
        for row, column, _ in book.sheet(name).filled_cells(area):
            filled.append(Area.cell(row, column))
            if len(filled) > MAX_SPELLED_OUT_CELLS:
                filled = [span.output for span in spans]
                break
        yield from ((name, each) for each in filled)
        return
    for run, top, bottom in spans:
        for read in graph.inputs[run].reads:
            if not read.guessed:
                yield read.sheet, read.reach(top - run.top, bottom - run.top)


def _dependents(book: Workbook, graph: Dependencies, name: str, area: Area) -> Iterator[Cells]:
    spans = Selection(span for span, _ in graph.readers(name, area))
    return ((span.run.sheet.name, span.output) for span in spans)


def _formulas_in(graph: Dependencies, name: str, area: Area) -> Iterator[Span]:
    for run in graph.runs:
        is_near = run.array or (run.top <= area.bottom and area.left <= run.column <= area.right)
        if is_near and run.sheet.name == name and whole(run).output.overlaps(area):
            rows = max(run.top, area.top), min(run.bottom, area.bottom)
            yield whole(run) if run.array else Span(run, *rows)


def _reads_more(graph: Dependencies, name: str, area: Area) -> bool:
    found = [
        graph.inputs[s.run] for s in _formulas_in(graph, name, area) if s.output.encloses(area)
    ]
    return any(it.is_external or it.functions & {"OFFSET", "INDIRECT"} for it in found)
