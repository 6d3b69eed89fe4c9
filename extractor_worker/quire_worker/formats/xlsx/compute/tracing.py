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
    start = job.sheet, job.area
    steps = [TraceStep(place=SheetPlace(*start))]
    waiting, seen = deque([(0, start)]), {start}
    while waiting:
        index, (name, area) = waiting.popleft()
        if job.direction == "inputs":
            spans = _formulas_in(graph, name, area)
            steps[index].reads_more = _reads_more(graph, area, spans)
            found = _inputs(book, graph, name, area, spans)
        else:
            found = _dependents(graph, name, area)
        further = list(dict.fromkeys(found))
        room = MAX_TRACE_STEPS - len(steps)
        steps[index].is_cut = len(further) > room
        for each in further[:room]:
            steps.append(TraceStep(place=SheetPlace(*each), parent=index, is_repeat=each in seen))
            if each not in seen:
                seen.add(each)
                waiting.append((len(steps) - 1, each))
    if job.direction == "inputs":
        return Trace(steps=steps)
    possible = graph.spread([start]).without(graph.spread([start], with_guesses=False))
    return Trace(steps=steps, possible_dependents=len(Selection(possible)))


def _inputs(
    book: Workbook, graph: Dependencies, name: str, area: Area, spans: list[Span]
) -> Iterator[Cells]:
    if name not in book.sheet_parts:
        return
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


def _dependents(graph: Dependencies, name: str, area: Area) -> Iterator[Cells]:
    spans = Selection(span for span, _ in graph.readers(name, area))
    return ((span.run.sheet.name, span.output) for span in spans)


def _formulas_in(graph: Dependencies, name: str, area: Area) -> list[Span]:
    spans = (whole(run) for run in graph.runs if run.sheet.name == name)
    return [span.within(area) for span in spans if span.output.overlaps(area)]


def _reads_more(graph: Dependencies, area: Area, spans: list[Span]) -> bool:
    found = (graph.inputs[span.run] for span in spans if span.output.encloses(area))
    return any(it.is_external or it.functions & {"OFFSET", "INDIRECT"} for it in found)
