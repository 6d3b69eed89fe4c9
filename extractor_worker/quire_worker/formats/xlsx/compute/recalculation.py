"""Bring the stored results of formulas up to date after a change.

Only formulas that the change can reach are written. One that cannot be computed with confidence
loses its old result and is named in a warning, and Excel is told to calculate on opening.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from quire_model.places import Area, SheetPlace
from quire_worker.formats.xlsx.compute import engine
from quire_worker.formats.xlsx.compute.dependencies import Cells, Dependencies, Selection
from quire_worker.formats.xlsx.compute.engine import Doubt, Results
from quire_worker.formats.xlsx.spelling import address
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.markup import ErrorValue, Value
from quire_worker.formats.xlsx.write.runs import Run, Span, whole
from quire_worker.formats.xlsx.write.workbook import Workbook, listed

MAX_ROUNDS = 20  # An array that grows changes more cells, which may make another one grow.
MAX_ARRAY_CELLS = 2_000_000
_SUBTOTALS = {"SUBTOTAL", "AGGREGATE"}
_DESCRIBE_THE_FILE = {"CELL", "FORMULATEXT", "ISFORMULA"}  # The engine sees only a reduced copy.


def recalculate(book: Workbook, changed: Sequence[Cells]) -> int:
    """Return how many formulas were computed."""
    computed = 0
    for _ in range(MAX_ROUNDS):
        graph = Dependencies(book)
        reached = graph.spread(changed)
        if not reached:
            return computed
        step = _Recalculation(book, graph, reached, changed)
        changed = step.store()
        computed = max(computed, step.computed)
        if not changed:
            return computed
    book.recalculate_on_opening()
    book.warn("Array formulas keep changing size, so some results are stale until Excel opens it.")
    return computed


class _Recalculation:
    def __init__(
        self, book: Workbook, graph: Dependencies, reached: Selection, changed: Sequence[Cells]
    ) -> None:
        self._book, self._graph, self._reached, self._changed = book, graph, reached, changed
        self._doubted: dict[str, Selection] = defaultdict(Selection)
        self._hides_rows: dict[str, bool] = {}
        self._errors: list[str] = []
        self.computed = 0
        live = self._choose_live()
        self._results = Results(book, graph, live)
        self._values = {span: self._fetch(span) for span in reached}
        for span in live.without(reached):
            self._fetch(span)

    def store(self) -> list[Cells]:
        """Write the results, and return the cells that arrays have newly filled."""
        doubted = [(s.run.sheet.name, s.output) for spans in self._doubted.values() for s in spans]
        unknown = self._graph.spread(doubted)
        certain = self._graph.spread(self._changed if unknown else (), with_guesses=False)
        emptied, kept, grown = Selection(), Selection(), []
        for span, (extent, values) in self._values.items():
            run = span.run
            for row, value in zip(span.rows, values, strict=False):
                if not unknown.holds(run, row):
                    self.computed += 1
                    if run.array:
                        grown += self._store_array(run, extent, values)
                    else:
                        self._store_cell(run, row, run.column, value)
                elif certain.holds(run, row):
                    emptied.add(Span(run, row, row))
                    self._forget(run, row)
                else:
                    kept.add(Span(run, row, row))
        self._announce(emptied, kept)
        return grown

    def _choose_live(self) -> Selection:
        """Pick the engine's formulas: those reached, and any whose stored result will not do."""
        inputs = self._graph.inputs
        used = {function for span in self._reached for function in inputs[span.run].functions}
        lacking = (
            run
            for run, found in inputs.items()
            if not run.has_results
            or (run.is_dynamic and "ANCHORARRAY" in used)  # `A1#` needs the array's size.
            or (used & _SUBTOTALS and found.functions & _SUBTOTALS)  # They skip one another.
        )
        live = Selection()
        for span in Selection([*self._reached, *map(whole, lacking)]):
            reason = self._obstacle(span.run)
            (self._doubted[reason] if reason else live).add(span)
        return live

    def _obstacle(self, run: Run) -> str | None:
        inputs = self._graph.inputs[run]
        if inputs.is_external:
            return "they read another workbook"
        if run.is_data_table:
            return "they are a what-if data table"
        for function in sorted(inputs.functions):
            if function in _DESCRIBE_THE_FILE or not (
                function.startswith("_XLPM.") or engine.knows(function)
            ):
                return f"Quire's formula engine has no function {function}"
        if inputs.functions & _SUBTOTALS and self._reads_hidden_rows(run):
            return "they are subtotals of a sheet with hidden or filtered rows"
        is_readable = not inputs.names_table and engine.can_parse(str(inputs.plain))
        return None if is_readable else engine.BEYOND_ENGINE

    def _reads_hidden_rows(self, run: Run) -> bool:
        for read in self._graph.inputs[run].reads:
            if read.sheet not in self._hides_rows and read.sheet in self._book.sheet_parts:
                self._hides_rows[read.sheet] = self._book.sheet(read.sheet).has_hidden_rows()
            if self._hides_rows.get(read.sheet):
                return True
        return False

    def _fetch(self, span: Span) -> tuple[Area, list[Value]]:
        run = span.run
        first = self._results.extent(span)
        extent = first if run.array else span.output
        if reason := self._misfit(run, first):
            self._doubted[reason].add(span)
            return span.output, [None] * len(span.rows)
        guesses = any(read.guessed for read in self._graph.inputs[run].reads)
        values: list[Value] = []
        for offset, value in enumerate(self._results.values(run.sheet.name, extent)):
            if guesses and value == ErrorValue("#REF!"):
                value = Doubt(engine.BEYOND_ENGINE)
            if isinstance(value, Doubt):
                row = run.top if run.array else span.top + offset
                self._doubted[value.reason].add(Span(run, row, row))
            values.append(None if isinstance(value, Doubt) else value)
        return extent, values

    def _misfit(self, run: Run, extent: Area) -> str | None:
        """The engine spills every array, where Excel cuts or repeats those of older formulas."""
        if not run.is_dynamic:
            fits = extent == run.array if run.array else extent.size == 1
            return None if fits else engine.BEYOND_ENGINE
        taken = [area for _, area in run.sheet.merged_areas()]
        taken += [table.area for table in self._book.tables_on(run.sheet)]
        if extent.size > 1 and any(map(extent.overlaps, taken)):
            return "their results would spill into a table or merged cells"
        return engine.BEYOND_ENGINE if extent.size > MAX_ARRAY_CELLS else None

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
        cell = run.sheet.cell(row, run.column) or ""
        run.sheet.put(row, run.column, markup.with_result(cell, None))

    def _announce(self, emptied: Selection, kept: Selection) -> None:
        book = self._book
        if self._errors:
            book.warn(f"These formulas now give errors: {listed(self._errors)}.")
        if not emptied and not kept:
            return
        book.recalculate_on_opening()
        causes = sorted(self._doubted, key=lambda reason: reason == engine.BEYOND_ENGINE)
        named = Selection()
        notes = [
            f"{listed(spans)} ({reason})"
            for reason in causes
            if (spans := [str(new) for span in self._doubted[reason] for new in named.add(span)])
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
    return type(stored) is type(computed) and stored == computed
