"""The engine searches a table row by row, so a column of lookups costs the square of its length.

Here an exact lookup among stored values is pointed at the one row that can match.
"""

import unicodedata
from collections.abc import Container, Iterator
from typing import NamedTuple

from quire_model.places import Area
from quire_worker.formats.xlsx.compute.dependencies import LiveCells
from quire_worker.formats.xlsx.formulas import (
    Call,
    Formula,
    Piece,
    Reference,
    arguments_of,
    sheet_in,
)
from quire_worker.formats.xlsx.write.markup import Value
from quire_worker.formats.xlsx.write.runs import Run
from quire_worker.formats.xlsx.write.sheet import Sheet
from quire_worker.formats.xlsx.write.workbook import Workbook

_EXACT = ("0", "FALSE")
_BY_LINE = ("VLOOKUP", "HLOOKUP")
_FirstRows = dict[tuple[type, object], tuple[int, Value]]


class _Lookup(NamedTuple):
    key: Reference
    key_sheet: Sheet
    first_rows: _FirstRows  # Counted from the top of the range.
    ranges: list[int]  # The positions of the pieces to narrow.
    call: int


class Lookups:
    def __init__(self, book: Workbook, live: LiveCells) -> None:
        self._book = book
        self._live = live
        self._indices: dict[tuple[Sheet, Area], _FirstRows | None] = {}
        self._found: dict[Run, list[_Lookup]] = {}

    def has(self, run: Run, formula: Formula) -> bool:
        if run not in self._found:
            self._found[run] = [] if run.array else list(self._find(run, formula.pieces))
        return bool(self._found[run])

    def narrowed(self, run: Run, formula: Formula, down: int) -> Formula:
        """Return the copy of `formula`, which `has` lookups, so many rows below the run's top."""
        pieces, settled = formula.moved(down).pieces, set()
        for key, sheet, first_rows, ranges, call in self._found[run]:
            corner = key.corners[0].moved(down, 0)
            value = self._book.value(sheet, corner.row, corner.column)
            any_offset = next(iter(first_rows.values()))[0]
            offset, match = first_rows.get(_alike(value), (any_offset, value))
            is_pattern = isinstance(value, str) and not set("*?~").isdisjoint(value)
            function = str(pieces[call]).upper()
            if is_pattern or str(match).lower() != str(value).lower():
                continue
            if value is None and "XLOOKUP" in function:  # It alone finds an empty cell.
                continue
            for position in ranges:
                if isinstance(piece := pieces[position], Reference):
                    row = piece.area.top + offset
                    corners = dict.fromkeys(each._replace(row=row) for each in piece.corners)
                    pieces[position] = Reference(piece.prefix, tuple(corners))
            if value is not None:
                settled.add(call)
            if function == "MATCH(":
                # The closing bracket and the 0 of the original now end the sum.
                pieces[call] = f"SUM({offset},MATCH("
                pieces[ranges[0]] = f"{pieces[ranges[0]]},0)"
        return by_match(Formula(pieces), settled)

    def _find(self, run: Run, pieces: list[Piece]) -> Iterator[_Lookup]:
        for index, piece in enumerate(pieces):
            if not (isinstance(piece, Call) and (ranges := _exact_ranges(pieces, index))):
                continue
            key, table = pieces[arguments_of(pieces, index)[0][0]], pieces[ranges[0]]
            if not (isinstance(key, Reference) and isinstance(table, Reference)):
                continue
            key_sheet, sheet = self._sheet(key, run), self._sheet(table, run)
            keys = Area(
                key.area.top, key.area.left, key.area.top + run.bottom - run.top, key.area.left
            )
            if not (key_sheet and sheet and key.area.size == 1) or self._live.touch(
                key_sheet.name, keys
            ):
                continue
            column = Area(table.area.top, table.area.left, table.area.bottom, table.area.left)
            if first_rows := self._index(sheet, column):
                yield _Lookup(key, key_sheet, first_rows, ranges, index)

    def _sheet(self, reference: Reference, run: Run) -> Sheet | None:
        name = self._book.find(sheet_in(reference.prefix) or run.sheet.name)
        return self._book.sheet(name) if name and name in self._book.sheet_parts else None

    def _index(self, sheet: Sheet, column: Area) -> _FirstRows | None:
        if (sheet, column) not in self._indices:
            rows = (n for n in sorted(sheet.rows, reverse=True) if column.top <= n <= column.bottom)
            values = ((n - column.top, self._book.value(sheet, n, column.left)) for n in rows)
            is_live = self._live.touch(sheet.name, column)
            self._indices[sheet, column] = (
                None if is_live else {_alike(it[1]): it for it in values if it[1] is not None}
            )
        return self._indices[sheet, column]


def by_match(formula: Formula, settled: Container[int] = ()) -> Formula:
    """The engine's VLOOKUP and HLOOKUP take an empty cell for 0. Its MATCH rightly does not."""
    pieces = list(formula.pieces)
    for index, piece in reversed(list(enumerate(pieces))):
        if index in settled or not (isinstance(piece, Call) and piece.function in _BY_LINE):
            continue
        arguments = arguments_of(pieces, index)
        if len(arguments) != 4 or len(arguments[1]) != 1 or not arguments[2]:
            continue
        if len(mode := arguments[3]) != 1 or str(pieces[mode[0]]).upper() not in _EXACT:
            continue
        table = pieces[arguments[1][0]]
        if isinstance(table, str):
            continue
        # VLOOKUP(key,table,n,0) becomes INDEX(table,MATCH(key,INDEX(table,0,1),0),n).
        is_down, at = piece.function == "VLOOKUP", arguments[1][0]
        pieces[mode[0] - 1 : mode[0] + 1] = [str(pieces[mode[0] - 1]).rstrip().removesuffix(",")]
        pieces[at : at + 1] = [Call("INDEX"), table, ",0,1),0)" if is_down else ",1,0),0))"]
        start: list[Piece] = [table, ","] if is_down else [Call("INDEX"), table, ",0,"]
        pieces[index : index + 1] = [Call("INDEX"), *start, Call("MATCH")]
        pieces = [each for each in pieces if each != ""]
    return formula if pieces == formula.pieces else Formula(pieces)


def _exact_ranges(pieces: list[Piece], call: int) -> list[int]:
    """Return the positions of the fixed ranges of an exact lookup down a column, or none."""
    function = str(pieces[call]).upper().removeprefix("_XLFN.")
    if function not in ("VLOOKUP(", "MATCH(", "XLOOKUP("):
        return []
    arguments = arguments_of(pieces, call)
    texts = ["".join(str(pieces[n]) for n in argument).strip().upper() for argument in arguments]
    match function, texts[2:]:
        case ("VLOOKUP(", [_, mode]) | ("MATCH(", [mode]) if mode in _EXACT:
            searched = arguments[1:2]
        case "XLOOKUP(", [_] | [_, _] | [_, _, "0"]:
            searched = arguments[1:3]
        case _:
            return []
    ranges = [
        piece for at in searched if len(at) == 1 and isinstance(piece := pieces[at[0]], Reference)
    ]
    if len(ranges) < len(searched) or len(arguments[0]) != 1:
        return []
    heights = {len(each.area.rows) for each in ranges}
    is_fixed = not any(corner.row_moves for each in ranges for corner in each.corners)
    is_down = function == "VLOOKUP(" or len(ranges[0].area.columns) == 1
    return [at[0] for at in searched] if is_fixed and is_down and len(heights) == 1 else []


def _alike(value: Value) -> tuple[type, object]:
    """Equal for any two values that a lookup might take for the same."""
    if isinstance(value, str):
        return str, unicodedata.normalize("NFKC", value).casefold()
    return type(value), f"{value:.14g}" if isinstance(value, float) else value
