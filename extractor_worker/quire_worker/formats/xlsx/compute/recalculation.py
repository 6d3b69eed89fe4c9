"""Bring the stored results of formulas up to date.

Only formulas that a change can reach are written. One that cannot be computed with confidence
loses its old result and is named in a warning, and Excel is told to calculate on opening.
"""

from collections.abc import Mapping, Sequence
from itertools import product

from quire_model.places import Area, SheetPlace
from quire_worker.formats.xlsx.compute import engine
from quire_worker.formats.xlsx.compute.checking import distrusted
from quire_worker.formats.xlsx.compute.dependencies import Cells, Dependencies, Selection
from quire_worker.formats.xlsx.compute.evaluation import UNREPRODUCED, VOLATILE, Evaluation, agree
from quire_worker.formats.xlsx.compute.stored import withheld
from quire_worker.formats.xlsx.spelling import address
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.markup import ErrorValue, Value
from quire_worker.formats.xlsx.write.runs import Run, Span
from quire_worker.formats.xlsx.write.workbook import Workbook, listed

MAX_ROUNDS = 20  # An array that grows changes more cells, which may make another one grow.


def recalculate(book: Workbook, changed: Sequence[Cells]) -> int:
    """Return how many formulas were computed."""
    computed = 0
    for _ in range(MAX_ROUNDS):
        graph = Dependencies(book)
        reached = graph.spread(changed)
        if not reached:
            return computed
        step = _Recalculation(book, graph, reached, distrusted(book, graph, reached))
        changed = step.store(changed)
        computed = max(computed, step.computed)
        if not changed:
            return computed
    book.recalculate_on_opening()
    book.warn("Array formulas keep changing size, so some results are stale until Excel opens it.")
    return computed


def fill_in(book: Workbook, *, timeless: bool = False) -> int:
    """Compute the formulas with no stored result, or a placeholder, and return how many.

    With `timeless`, those that depend on the clock or on chance are left without a result.
    """
    graph = Dependencies(book)
    if not graph.lacking:
        return 0
    volatile = [s for s in graph.lacking if timeless and graph.inputs[s.run].functions & VOLATILE]
    step = _Recalculation(book, graph, graph.lacking, {"they change by themselves": volatile})
    grown = step.store([(span.run.sheet.name, span.output) for span in graph.lacking])
    if grown and not timeless:
        recalculate(book, grown)
    return step.computed


class _Recalculation:
    def __init__(
        self,
        book: Workbook,
        graph: Dependencies,
        reached: Selection,
        distrusted: Mapping[str, list[Span]],
    ) -> None:
        self._book, self._graph, self._reached = book, graph, reached
        self._evaluation = Evaluation(book, graph, reached, distrusted)
        self._errors: list[str] = []
        self.computed = 0

    def store(self, changed: Sequence[Cells]) -> list[Cells]:
        """Write the results, and return the cells that arrays have newly filled."""
        grown = []
        for run, row, extent, values in self._evaluation.results():
            self.computed += 1
            if extent:
                grown += self._store_array(run, extent, values)
            else:
                self._store_cell(run, row, run.column, values[0])
        if self._errors:
            self._book.warn(f"These formulas now give errors: {listed(self._errors)}.")
        unknown = self._reached.without(self._reached.without(self._evaluation.unknown))
        if unknown:
            kept = Selection(unknown).without(self._graph.spread(changed, with_guesses=False))
            emptied = Selection(unknown).without(kept)
            for run, top, bottom in emptied:
                for row in range(top, bottom + 1):
                    self._forget(run, row)
            self._announce(emptied, kept)
        return grown

    def _store_cell(self, run: Run, row: int, column: int, value: Value) -> None:
        sheet = run.sheet
        cell = sheet.cell(row, column)
        if cell is None:
            style = markup.style_of(sheet.cell(run.top, run.column) or "")
            cell = markup.value_cell(address(row, column), style, None)
        elif (run.has_results or run.array) and _same(self._book.value(sheet, row, column), value):
            return
        if isinstance(value, ErrorValue):
            place = SheetPlace(sheet.name, Area.cell(row, column))
            self._errors.append(f"{place} {value.code}")
        sheet.put(row, column, markup.with_result(cell, value))

    def _store_array(self, run: Run, extent: Area, values: list[Value]) -> list[Cells]:
        old = run.array or extent
        if extent != old:
            self._resize(run, extent)
        for (row, column), value in zip(product(extent.rows, extent.columns), values, strict=True):
            self._store_cell(run, row, column, value)
        return [] if old.encloses(extent) else [(run.sheet.name, extent)]

    def _resize(self, run: Run, extent: Area) -> None:
        sheet = run.sheet
        sheet.clear(run.array or extent, keep=(run.top, run.column))
        anchor = sheet.cell(run.top, run.column) or ""
        options = {"t": "array", "ref": str(extent)}
        sheet.put(run.top, run.column, markup.with_formula(anchor, str(run.formula), options))
        sheet.cover(extent)

    def _forget(self, run: Run, row: int) -> None:
        if run.is_dynamic:
            self._resize(run, Area.cell(row, run.column))
        elif run.array:
            run.sheet.clear(run.array, keep=(row, run.column))
        cell = markup.with_result(run.sheet.cell(row, run.column) or "", None)
        is_wrong = self._evaluation.doubted[UNREPRODUCED].holds(run, row)
        run.sheet.put(row, run.column, withheld(cell) if is_wrong else cell)

    def _announce(self, emptied: list[Span], kept: list[Span]) -> None:
        book, doubted = self._book, self._evaluation.doubted
        book.recalculate_on_opening()
        causes = sorted(doubted, key=lambda reason: reason == engine.BEYOND_ENGINE)
        named = Selection()
        notes = [
            f"{listed(spans)} ({reason})"
            for reason in causes
            if (spans := [str(new) for span in doubted[reason] for new in named.add(span)])
        ]
        if emptied:
            book.warn(
                f"These formulas have no stored result until Excel or LibreOffice opens the file: "
                f"{listed(list(map(str, emptied)))}. The cause lies in {'; '.join(notes)}."
            )
        if kept:
            book.warn(
                "These formulas may depend on the change but could not be computed, so their old "
                f"results may be stale until Excel opens the file: {listed(list(map(str, kept)))}."
            )


def _same(stored: Value, computed: Value) -> bool:
    """Excel keeps 15 digits, so a difference beyond them is no reason to touch a sheet."""
    if isinstance(stored, float) and isinstance(computed, float):
        return f"{stored:.15g}" == f"{computed:.15g}"
    return agree(stored, computed)
