"""Computing some formulas of a workbook, and finding which results are in doubt. It stores none."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from itertools import chain

from quire_model.places import Area
from quire_worker.formats.xlsx.compute import engine
from quire_worker.formats.xlsx.compute.dependencies import Dependencies, Selection
from quire_worker.formats.xlsx.compute.engine import Doubt, EngineFailure, Results
from quire_worker.formats.xlsx.compute.extract import extract
from quire_worker.formats.xlsx.compute.stored import is_withheld
from quire_worker.formats.xlsx.formulas import Call, Piece, Reference, arguments_of
from quire_worker.formats.xlsx.write.markup import ErrorValue, Value
from quire_worker.formats.xlsx.write.runs import Run, Span, whole
from quire_worker.formats.xlsx.write.workbook import Workbook
from quire_worker.ooxml.package import is_true

MAX_FORMULAS = 200_000  # The engine's fuel would not last for more, however simple.
MAX_ARRAY_CELLS = 2_000_000
ITERATIONS = 200
UNREPRODUCED = "Quire's formula engine did not reproduce the results that were stored for them"
CIRCULAR = "they refer to themselves, directly or in a circle"
VOLATILE = frozenset({"NOW", "TODAY", "RAND", "RANDBETWEEN", "RANDARRAY"})

_SUBTOTALS = {"SUBTOTAL", "AGGREGATE"}
# The engine sees only an extract.
_DESCRIBE_THE_FILE = {"CELL", "FORMULATEXT", "GETPIVOTDATA", "INFO", "ISFORMULA", "PHONETIC"}
_NAME_WITHOUT_READING = {"ROW", "ROWS", "COLUMN", "COLUMNS", "OFFSET", "INDEX", "AREAS", "ISREF"}
_REF = ErrorValue("#REF!")

_Values = dict[Span, tuple[Area, list[Value | Doubt]]]


class Evaluation:
    def __init__(
        self,
        book: Workbook,
        graph: Dependencies,
        wanted: Iterable[Span],
        distrusted: Mapping[str, Iterable[Span]] = {},
    ) -> None:
        """`distrusted` gives formulas, by reason, that are in doubt whatever the engine says."""
        self._book, self._graph = book, graph
        self.doubted: dict[str, Selection] = defaultdict(Selection)
        for reason, spans in distrusted.items():
            self._doubt(reason, spans)
        self._wanted = Selection(wanted)
        live = self._choose_live()
        try:
            self._values = self._compute(live) if live else {}
        except EngineFailure as failure:
            self._values = {}
            self._doubt(str(failure), live)

    @cached_property
    def unknown(self) -> Selection:
        """The formulas in doubt, and all that depend on them."""
        spans = [span for spans in self.doubted.values() for span in spans]
        return self._graph.spread((span.run.sheet.name, span.output) for span in spans)

    def results(self) -> Iterator[tuple[Run, int, Area | None, list[Value]]]:
        """Yield each wanted formula that is not in doubt, with its row, extent and values."""
        unknown, wanted = self.unknown, self._wanted
        for span, (extent, found) in self._values.items():
            run = span.run
            values = [None if isinstance(value, Doubt) else value for value in found]
            for row, value in zip(span.rows, values, strict=False):
                if wanted.holds(run, row) and not unknown.holds(run, row):
                    yield (run, row, extent, values) if run.array else (run, row, None, [value])

    def _doubt(self, reason: str, spans: Iterable[Span]) -> None:
        for span in spans:
            self.doubted[reason].add(span)

    def _choose_live(self) -> Selection:
        """Pick the engine's formulas: those wanted, and inputs whose stored result will not do."""
        graph = self._graph
        spans = graph.gather(self._wanted, graph.lacking)
        used = {function for span in spans for function in graph.inputs[span.run].functions}
        telling = [
            whole(run)
            for run, found in graph.inputs.items()
            if (run.is_dynamic and "ANCHORARRAY" in used)  # `A1#` needs the array's size.
            or (used & _SUBTOTALS and found.functions & _SUBTOTALS)  # They skip one another.
        ]
        if telling:
            spans = graph.gather(spans, [*graph.lacking, *telling])
        if len(spans) > MAX_FORMULAS:
            self._doubt(engine.TOO_LARGE, spans)
        obstacles = Obstacles(self._book, graph)
        for span in spans:
            run = span.run
            if reason := obstacles.of(run):
                self._doubt(reason, [span])
            elif not run.has_results:
                cells = ((row, run.sheet.cell(row, run.column) or "") for row in span.rows)
                self._doubt(UNREPRODUCED, (Span(run, n, n) for n, c in cells if is_withheld(c)))
        return Selection(spans.without(span for each in self.doubted.values() for span in each))

    def _compute(self, live: Selection) -> _Values:
        used = {function for span in live for function in self._graph.inputs[span.run].functions}
        computed = partial(Results, extract(self._book, self._graph, live), used)
        values = self._fetch(computed(), live)
        # The engine does not say where it met a circle, but iterating changes those results.
        suspects = [s for s, (_, found) in values.items() if _REF in found or self._reads_itself(s)]
        if suspects and not iterates(self._book):
            self._doubt_changes(CIRCULAR, suspects, values, self._fetch(computed(2), suspects))
            functions = {span: self._graph.inputs[span.run].functions for span in suspects}
            plain = (s for s in suspects if functions[s].isdisjoint(_NAME_WITHOUT_READING))
            self._doubt(CIRCULAR, (cell for span in plain for cell in self._reads_itself(span)))
        elif suspects:
            values = self._fetch(computed(ITERATIONS), live)
            further = self._fetch(computed(ITERATIONS + 1), suspects)
            self._doubt_changes(f"{CIRCULAR}, and do not settle", suspects, values, further)
        for span, (extent, found) in values.items():
            self._judge(span, extent, found)
        return values

    def _fetch(self, results: Results, spans: Iterable[Span]) -> _Values:
        numbers = {name: number for number, name in enumerate(self._book.names)}
        values = {}
        for span in spans:
            run, extent = span.run, span.output
            sheet = numbers[run.sheet.name]
            if run.array:
                extent = results.extent(sheet, run.top, run.column)
            if run.array and extent.size > MAX_ARRAY_CELLS:
                raise EngineFailure(engine.TOO_LARGE)
            values[span] = extent, results.values(sheet, extent)
        return values

    def _reads_itself(self, span: Span) -> list[Span]:
        run, own = span.run, span.output
        reads = [
            read
            for read in self._graph.inputs[run].reads
            if read.sheet == run.sheet.name
            and not read.guessed
            and read.reach(span.top - run.top, span.bottom - run.top).overlaps(own)
        ]
        cells = (Span(run, row, row) for row in span.rows if reads)
        return [
            cell
            for cell in cells
            if any(r.reach(*[cell.top - run.top] * 2).overlaps(cell.output) for r in reads)
        ]

    def _doubt_changes(self, reason: str, spans: list[Span], one: _Values, other: _Values) -> None:
        for span in spans:
            pairs = zip(span.rows, one[span][1], other[span][1], strict=False)
            self._doubt(reason, (Span(span.run, n, n) for n, a, b in pairs if not agree(a, b)))

    def _judge(self, span: Span, extent: Area, values: list[Value | Doubt]) -> None:
        run = span.run
        if reason := self._misfit(run, extent):
            self._doubt(reason, [span])
        for offset, value in enumerate(values):
            if isinstance(value, Doubt):
                row = run.top if run.array else span.top + offset
                self._doubt(value.reason, [Span(run, row, row)])

    def _misfit(self, run: Run, extent: Area) -> str | None:
        if not run.is_dynamic:
            return engine.BEYOND_ENGINE if run.array not in (None, extent) else None
        taken = [area for _, area in run.sheet.merged_areas()]
        taken += [table.area for table in self._book.tables_on(run.sheet)]
        if extent.size > 1 and any(map(extent.overlaps, taken)):
            return "their results would spill into a table or merged cells"
        return None


class Obstacles:
    """Why the engine must not be given a formula."""

    def __init__(self, book: Workbook, graph: Dependencies) -> None:
        book.announce("formulas")
        self._graph = graph
        self._rounds = book.calculation_setting("fullPrecision") in ("0", "false")

    def of(self, run: Run) -> str | None:
        inputs = self._graph.inputs[run]
        if inputs.is_external:
            return "they read another workbook"
        if run.is_data_table:
            return "they are a what-if data table"
        if _offsets_by_array(inputs.plain.pieces):
            return "they give OFFSET several offsets at once"
        if self._rounds:
            return "the workbook rounds every result to the precision that is displayed"
        # Asked apart, because an IFERROR round an unknown function would hide the failure.
        for function in sorted(name for name in inputs.functions if not name.startswith("_XLPM.")):
            known = engine.signature(function)
            if function in _DESCRIBE_THE_FILE or not (known and known.is_computed):
                return f"Quire's formula engine has no function {function}"
        return None


def _offsets_by_array(pieces: list[Piece]) -> bool:
    """The engine takes only the first, as in `SUBTOTAL(3,OFFSET(A2,ROW(A2:A9)-2,0))`."""
    for index, piece in enumerate(pieces):
        if isinstance(piece, Call) and piece.function == "OFFSET":
            for at in chain(*arguments_of(pieces, index)[1:]):
                is_position = str(pieces[at]).upper() in ("ROW(", "COLUMN(")
                cells = pieces[at + 1] if is_position and at + 1 < len(pieces) else None
                if (isinstance(cells, Reference) and cells.area.size > 1) or "{" in str(pieces[at]):
                    return True
    return False


def iterates(book: Workbook) -> bool:
    return is_true(book.calculation_setting("iterate"))


def agree(one: Value | Doubt, other: Value | Doubt, tolerance: float = 1e-9) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=tolerance, abs_tol=tolerance)
    if one in (None, "") and other in (None, ""):  # Empty text is stored as nothing.
        return True
    return type(one) is type(other) and one == other
