"""Which formulas a change reaches. The answer may hold too many, but never too few."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

from quire_model.places import Area
from quire_worker.formats.xlsx.compute.reads import Read, Resolver
from quire_worker.formats.xlsx.compute.stored import has_placeholders, zero_results
from quire_worker.formats.xlsx.write.runs import Run, Span, find_runs, whole
from quire_worker.formats.xlsx.write.workbook import Workbook

Cells = tuple[str, Area]  # A sheet's name, and an area of it.
_Reader = tuple[Run, Read, Area]
_SMALLEST_LEVEL = 2


class Selection:
    """A set of formula cells."""

    def __init__(self, spans: Iterable[Span] = ()) -> None:
        self._marks: dict[Run, bytearray] = {}
        self._counts: dict[Run, int] = defaultdict(int)
        for span in spans:
            self.add(span)

    def __len__(self) -> int:
        return sum(self._counts.values())

    def __iter__(self) -> Iterator[Span]:
        for run, marks in self._marks.items():
            yield from _stretches(run, marks, 1, 0, len(marks))

    def add(self, span: Span) -> list[Span]:
        """Add the cells of a span, and return those that are new."""
        run = span.run
        if run not in self._marks:
            self._marks[run] = bytearray(run.bottom - run.top + 1)
        marks = self._marks[run]
        new = list(_stretches(run, marks, 0, span.top - run.top, span.bottom - run.top + 1))
        for _, top, bottom in new:
            marks[top - run.top : bottom - run.top + 1] = b"\1" * (bottom - top + 1)
            self._counts[run] += bottom - top + 1
        return new

    def holds(self, run: Run, row: int) -> bool:
        return run in self._marks and bool(self._marks[run][row - run.top])

    def holds_all(self, run: Run) -> bool:
        return self._counts.get(run, 0) > run.bottom - run.top

    def without(self, other: Iterable[Span]) -> list[Span]:
        covered = Selection(other)
        return [new for span in self for new in covered.add(span)]


class LiveCells:
    """The cells whose values the engine is about to give."""

    def __init__(self, formulas: Selection) -> None:
        self._areas: dict[tuple[str, int], list[Area]] = defaultdict(list)
        self._arrays: dict[str, list[Area]] = defaultdict(list)
        for span in formulas:
            run = span.run
            if run.array:
                self._arrays[run.sheet.name].append(span.room)
            else:
                self._areas[run.sheet.name, run.column].append(span.output)

    def touch(self, sheet: str, column: Area) -> bool:
        return any(
            map(column.overlaps, chain(self._areas[sheet, column.left], self._arrays[sheet]))
        )


class Dependencies:
    def __init__(self, book: Workbook, like: "Dependencies | None" = None) -> None:
        """`like` is of the same workbook before or after an edit, and saves reading it again."""
        self._book, resolver = book, Resolver(book)
        known: dict[str, list[Run]] = defaultdict(list)
        for run in like.runs if like else ():
            known[run.sheet.part].append(run)
        self.runs: list[Run] = [
            run for sheet in book.sheets() for run in find_runs(sheet, known[sheet.part])
        ]
        self.inputs = {run: resolver.inputs(run) for run in self.runs}

    def readers(self, sheet: str, area: Area) -> Iterator[tuple[Span, Read]]:
        """Yield the formulas that name a cell of the area themselves."""
        for run in self.runs:
            for read in self.inputs[run].reads:
                if read.sheet == sheet and not read.guessed:
                    reach = read.reach(0, run.bottom - run.top)
                    if reach.overlaps(area):
                        yield _rows_reading(run, read, area), read

    def spread(self, changed: Iterable[Cells], *, with_guesses: bool = True) -> Selection:
        """Return the formulas in the changed cells, and all that depend on those cells."""
        reached = Selection()
        waiting = list(changed)
        index = self._index(with_guesses) if waiting else _RowIndex()
        while waiting:
            sheet, area = waiting.pop()
            for entries in index.near(sheet, area):
                for run, read, reach in entries:
                    if reach.overlaps(area):
                        new = reached.add(_rows_reading(run, read, area))
                        waiting += [(run.sheet.name, span.output) for span in new]
                entries[:] = [entry for entry in entries if not reached.holds_all(entry[0])]
        return reached

    def gather(self, spans: Iterable[Span], among: Iterable[Span]) -> Selection:
        """Return the spans, and the formulas of `among` that they read, also through those."""
        index = _RowIndex()
        for span in among:
            index.add((span.run, Read(span.run.sheet.name, span.output), span.output))
        found, asked = Selection(spans), set()
        waiting = list(found) if index else []
        while waiting:
            reader, top, bottom = waiting.pop()
            for read in self.inputs[reader].reads:
                area = read.reach(top - reader.top, bottom - reader.top)
                if (read.sheet, area) in asked:
                    continue
                asked.add((read.sheet, area))
                for entries in index.near(read.sheet, area):
                    for run, _, output in entries:
                        if output.overlaps(area):
                            waiting += found.add(whole(run).within(output).within(area))
                    entries[:] = [entry for entry in entries if not found.holds_all(entry[0])]
        return found

    @cached_property
    def lacking(self) -> Selection:
        """The formulas with no stored result, or with a placeholder."""
        found = Selection(whole(run) for run in self.runs if not run.has_results)
        if has_placeholders(self._book):
            zeros = {sheet: set(zero_results(sheet)) for sheet in self._book.sheets()}
            for run in (run for run in self.runs if zeros[run.sheet]):
                for row in range(run.top, run.bottom + 1):
                    if (row, run.column) in zeros[run.sheet]:
                        found.add(Span(run, row, row))
        return found

    def _index(self, with_guesses: bool) -> "_RowIndex":
        index = _RowIndex()
        for run in self.runs:
            own = run.array or Area.cell(run.top, run.column)
            for read in (Read(run.sheet.name, own, True, True), *self.inputs[run].reads):
                if with_guesses or not read.guessed:
                    index.add((run, read, read.reach(0, run.bottom - run.top)))
        return index


class _RowIndex:
    """Areas by their rows. One that is 2**level rows high lies in two buckets of that level."""

    def __init__(self) -> None:
        self._sheets: dict[str, dict[int, dict[int, list[_Reader]]]] = defaultdict(dict)

    def __bool__(self) -> bool:
        return bool(self._sheets)

    def add(self, entry: _Reader) -> None:
        _, read, reach = entry
        level = max(_SMALLEST_LEVEL, (reach.bottom - reach.top).bit_length())
        buckets = self._sheets[read.sheet].setdefault(level, {})
        for number in {reach.top >> level, reach.bottom >> level}:
            buckets.setdefault(number, []).append(entry)

    def near(self, sheet: str, area: Area) -> Iterator[list[_Reader]]:
        for level, buckets in self._sheets[sheet].items():
            numbers = range(area.top >> level, (area.bottom >> level) + 1)
            for number in numbers if len(numbers) <= len(buckets) else buckets:
                if number in numbers and (entries := buckets.get(number)):
                    yield entries


def _rows_reading(run: Run, read: Read, area: Area) -> Span:
    top, bottom = run.top, run.bottom
    if read.bottom_moves:
        top = max(top, run.top + area.top - read.area.bottom)
    if read.top_moves:
        bottom = min(bottom, run.top + area.bottom - read.area.top)
    return Span(run, top, bottom)


def _stretches(run: Run, marks: bytearray, mark: int, start: int, end: int) -> Iterator[Span]:
    while (start := marks.find(mark, start, end)) >= 0:
        stop = marks.find(1 - mark, start, end)
        stop = end if stop < 0 else stop
        yield Span(run, run.top + start, run.top + stop - 1)
        start = stop
