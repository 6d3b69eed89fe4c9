"""Which cells a formula reads, through names, tables and references to several sheets."""

from dataclasses import dataclass, field
from typing import NamedTuple

from quire_model.places import MAX_COLUMNS, MAX_ROWS, WHOLE_SHEET, Area
from quire_worker.formats.xlsx.formulas import (
    Call,
    Formula,
    Name,
    Piece,
    Reference,
    TableReference,
    absolute,
    arguments_of,
    prefix_of,
    sheet_in,
)
from quire_worker.formats.xlsx.write.runs import Run
from quire_worker.formats.xlsx.write.tables import read_selector
from quire_worker.formats.xlsx.write.workbook import Workbook

_RESIZING = {"SUMIF", "AVERAGEIF"}  # They stretch their last range to the size of their first.


class Read(NamedTuple):
    """`area` is what the top cell of a run reads. An edge that moves follows the run down."""

    sheet: str
    area: Area
    top_moves: bool = False
    bottom_moves: bool = False
    guessed: bool = False  # The formula works out its target, which could be anywhere in `area`.

    def reach(self, first: int, last: int) -> Area:
        """Return all that is read by the cells from `first` to `last` rows below the top one."""
        area = self.area
        top, bottom = area.top + first * self.top_moves, area.bottom + last * self.bottom_moves
        return Area(top, area.left, bottom, area.right)


@dataclass(slots=True)
class Inputs:
    plain: Formula  # With plain ranges for tables and for `Jan:Dec!A1`.
    reads: list[Read] = field(default_factory=list)
    functions: set[str] = field(default_factory=set)
    is_external: bool = False


class Resolver:
    def __init__(self, book: Workbook) -> None:
        self._book = book
        self._definitions = book.definitions()
        self._scopes = {name: str(index) for index, name in enumerate(book.names)}

    def inputs(self, run: Run) -> Inputs:
        found = Inputs(self._plain(run))
        formulas, seen = [found.plain], set()
        while formulas:
            formula = formulas.pop()
            for piece in formula.pieces:
                if isinstance(piece, str):
                    continue
                if "[" in (piece.name if isinstance(piece, Call) else piece.prefix):
                    found.is_external = True
                elif isinstance(piece, Reference):
                    in_name = formula is not found.plain
                    found.reads += self._of_reference(piece, run, in_name=in_name)
                elif ranged := self._range_of(piece, run):
                    found.reads += self._of_reference(ranged, run, in_name=False)
                elif isinstance(piece, TableReference):
                    continue
                elif (definition := self._definition(piece, run)) is not None:
                    if definition not in seen:
                        seen.add(definition)
                        formulas.append(Formula.parse(definition))
                elif isinstance(piece, Call):
                    found.functions.add(piece.function)
            if any(isinstance(p, str) and ":" in p and p[0] != '"' for p in formula.pieces):
                # `A1:INDEX(...)` works out its range, as OFFSET does.
                found.functions.add("OFFSET")
        found.reads += self._guesses(found, run)
        return found

    def _definition(self, piece: Name | Call, run: Run) -> str | None:
        sheet = self._book.find(sheet_in(piece.prefix)) if isinstance(piece, Name) else None
        scope, key = self._scopes[sheet or run.sheet.name], piece.name.lower()
        return self._definitions.get((scope, key), self._definitions.get((None, key)))

    def _of_reference(self, reference: Reference, run: Run, *, in_name: bool) -> list[Read]:
        area, corners = reference.area, reference.corners
        first, last = sorted((corners[0], corners[-1]), key=lambda c: (c.row, c.row_moves))
        top_moves, bottom_moves = first.row_moves, last.row_moves
        if in_name:
            # A name's relative references are counted from whichever cell uses it.
            if top_moves or bottom_moves:
                area = Area(1, area.left, MAX_ROWS, area.right)
            if any(corner.column and not corner.column_fixed for corner in corners):
                area = Area(area.top, 1, area.bottom, MAX_COLUMNS)
            top_moves = bottom_moves = False
        elif top_moves and not bottom_moves and area.top + run.bottom - run.top > area.bottom:
            # The moving end of `A2:A$5` passes the fixed one, and the range turns over.
            area = Area(area.top, area.left, area.top + run.bottom - run.top, area.right)
            top_moves = False
        sheets = self._sheets(reference.prefix) if reference.prefix else [run.sheet.name]
        return [Read(sheet, area, top_moves, bottom_moves) for sheet in sheets]

    def _sheets(self, prefix: str) -> list[str]:
        names = self._book.names
        ends = [names.index(n) for n in map(self._book.find, sheet_in(prefix).split(":")) if n]
        return names[min(ends) : max(ends) + 1] if ends else []

    def _plain(self, run: Run) -> Formula:
        pieces: list[Piece] = []
        for piece in run.formula.pieces:
            if isinstance(piece, Reference) and ":" in piece.prefix and "[" not in piece.prefix:
                each = [piece._replace(prefix=prefix_of(n)) for n in self._sheets(piece.prefix)]
                pieces += [part for one in each for part in (",", one)][1:] or [piece]
            else:
                pieces.append(self._range_of(piece, run) or piece)
        _narrow_lookups(pieces, run.column)
        return run.formula if pieces == run.formula.pieces else Formula(pieces)

    def _range_of(self, piece: Piece, run: Run) -> Reference | None:
        """Return the range that a piece stands for, if it names a table or a part of one."""
        if isinstance(piece, Name):
            piece = TableReference(piece.prefix, piece.name, "")
        if not isinstance(piece, TableReference) or "[" in piece.prefix:
            return None
        table = self._book.table_for(piece.table, run.sheet.name, run.top, run.column)
        if table is None or (area := table.select(piece.selector, run.top)) is None:
            return None
        fixed = "#this row" not in read_selector(piece.selector)[0]
        prefix, corners = absolute(table.sheet, area)
        return Reference(prefix, tuple(corner._replace(row_fixed=fixed) for corner in corners))

    def _guesses(self, found: Inputs, run: Run) -> list[Read]:
        if "INDIRECT" in found.functions or run.is_data_table:
            return [Read(sheet, WHOLE_SHEET, guessed=True) for sheet in self._book.sheet_parts]
        shapes = {(r.area.bottom - r.area.top, r.area.right - r.area.left) for r in found.reads}
        stretches = found.functions & _RESIZING and (
            len(shapes - {(0, 0)}) > 1 or sum(r.area.top < r.area.bottom for r in found.reads) == 1
        )
        if "OFFSET" in found.functions or stretches:
            sheets = dict.fromkeys(read.sheet for read in found.reads)
            return [Read(sheet, WHOLE_SHEET, guessed=True) for sheet in sheets]
        return []


def _narrow_lookups(pieces: list[Piece], column: int) -> None:
    """VLOOKUP reads no column past its result's, so a formula that stands in one is no circle."""
    for index, piece in enumerate(pieces):
        if isinstance(piece, Call) and piece.function == "VLOOKUP":
            match arguments_of(pieces, index)[1:3]:
                case [[at], [number]] if str(pieces[number]).isdecimal():
                    table, width = pieces[at], int(str(pieces[number]))
                    if isinstance(table, Reference) and table.corners[0].column and width:
                        first, last = table.corners[0], table.corners[-1]
                        if first.column + width <= column <= last.column:
                            last = last._replace(column=first.column + width - 1)
                            pieces[at] = Reference(table.prefix, (first, last))
