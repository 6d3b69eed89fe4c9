"""A formula's text, cut into references, names, calls and the rest. It knows no workbook."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from quire_model.places import MAX_COLUMNS, MAX_ROWS, Area, parse_area
from quire_worker.formats.xlsx.spelling import column_of, letters

LOST = "#REF!"  # After a sheet's name, it is parsed as a `Name`.
_COLUMN, _ROW = r"\$?[A-Za-z]{1,3}", r"\$?\d{1,7}"
_NAME = r"(?:[^\W\d]|\\)[\w.\\?]*+"
_SHEETS = r"(?![A-Za-z]{1,3}\d+:)[\w.]++(?::[\w.]++)?"  # In `A1:Plan!B2`, A1 is a cell.
_IN_BRACKETS = r"(?:'.|[^\[\]'])"
_TOKEN = re.compile(
    rf"""
    "(?:[^"]|"")*+" | \#[A-Z/0]+[!?]?
    | (?P<prefix>(?:'(?:[^']|'')++' | (?:\[[^\[\]]++\])?(?:{_SHEETS})?)!)?
      (?: (?P<area>{_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})? | {_COLUMN}:{_COLUMN} | {_ROW}:{_ROW})
          (?![\w.(\[!])
        | (?P<call>{_NAME})\(
        | (?P<table>{_NAME})?\[(?P<selector>(?:{_IN_BRACKETS}|\[{_IN_BRACKETS}*+\])*+)\]
        | (?P<name>{_NAME} | \#REF!) )
    | \d[\w.]*+
    """,
    re.VERBOSE,
)
_CORNER = re.compile(r"(\$?)([A-Za-z]*)(\$?)(\d*)")


class Corner(NamedTuple):
    """A row or column of 0 is absent, as in `A:C` or `2:5`."""

    row: int
    column: int
    row_fixed: bool
    column_fixed: bool

    def __str__(self) -> str:
        return self.spell(str(self.row))

    def spell(self, row: str) -> str:
        column = "$" * self.column_fixed + letters(self.column) if self.column else ""
        return column + ("$" * self.row_fixed + row if self.row else "")

    @property
    def row_moves(self) -> bool:
        return bool(self.row) and not self.row_fixed

    def moved(self, down: int, across: int) -> "Corner":
        """Past an edge a reference wraps round, as Excel's shared formulas do."""
        row, column = self.row, self.column
        if self.row_moves:
            row = (row + down - 1) % MAX_ROWS + 1
        if column and not self.column_fixed:
            column = (column + across - 1) % MAX_COLUMNS + 1
        return Corner(row, column, self.row_fixed, self.column_fixed)


class Reference(NamedTuple):
    prefix: str  # As written, such as `'Q3 plan'!`, or empty.
    corners: tuple[Corner, ...]

    def __str__(self) -> str:
        return self.prefix + ":".join(map(str, self.corners))

    @property
    def area(self) -> Area:
        first, last = self.corners[0], self.corners[-1]
        top, bottom = sorted((first.row or 1, last.row or MAX_ROWS))
        left, right = sorted((first.column or 1, last.column or MAX_COLUMNS))
        return Area(top, left, bottom, right)

    def upright(self) -> "Reference":
        """Return `B9:A1` as `A1:B9`."""
        first, last, area = self.corners[0], self.corners[-1], self.area
        if first.row <= last.row and first.column <= last.column:
            return self
        first = first._replace(row=first.row and area.top, column=first.column and area.left)
        last = last._replace(row=last.row and area.bottom, column=last.column and area.right)
        return Reference(self.prefix, (first, last))


class TableReference(NamedTuple):
    prefix: str
    table: str  # Empty inside the table itself.
    selector: str  # What stands between the outer brackets.

    def __str__(self) -> str:
        return f"{self.prefix}{self.table}[{self.selector}]"


class Name(NamedTuple):
    prefix: str
    name: str

    def __str__(self) -> str:
        return self.prefix + self.name


class Call(NamedTuple):
    name: str

    def __str__(self) -> str:
        return f"{self.name}("

    @property
    def function(self) -> str:
        """The name as people know it, without the prefixes that files add."""
        return self.name.upper().removeprefix("_XLFN.").removeprefix("_XLWS.")


Piece = Reference | TableReference | Name | Call | str


class Formula:
    """`str()` gives the text back. String literals are pieces of their own."""

    def __init__(self, pieces: list[Piece]) -> None:
        self.pieces = pieces

    @classmethod
    def parse(cls, text: str) -> "Formula":
        pieces: list[Piece] = []
        end = 0
        for token in _TOKEN.finditer(text):
            if token.start() > end:
                pieces.append(text[end : token.start()])
            pieces.append(_piece(token))
            end = token.end()
        return cls([*pieces, text[end:]] if end < len(text) else pieces)

    def __str__(self) -> str:
        return "".join(map(str, self.pieces))

    @property
    def references(self) -> list[Reference]:
        return [piece for piece in self.pieces if isinstance(piece, Reference)]

    def mapped(self, change: Callable[[Piece], Piece]) -> "Formula":
        return Formula([change(piece) for piece in self.pieces])

    def moved(self, down: int, across: int = 0) -> "Formula":
        """Return the formula as Excel would copy it to another cell."""
        return self.mapped(
            lambda piece: (
                Reference(piece.prefix, tuple(c.moved(down, across) for c in piece.corners))
                if isinstance(piece, Reference)
                else piece
            )
        )

    def upright(self) -> "Formula":
        return self.mapped(lambda piece: piece.upright() if isinstance(piece, Reference) else piece)

    def copied(self, down: int, across: int = 0) -> str:
        """Return the text of `moved`, quickly enough to call for each row of a long column."""
        pattern, rows, room = self._pattern
        if across or not 0 <= down <= room:
            return str(self.moved(down, across))
        return pattern % tuple([row + down for row in rows])

    @cached_property
    def _pattern(self) -> tuple[str, list[int], int]:
        """The text with a gap for each row that moves, those rows, and how far they can move."""
        parts, rows = [], []
        for piece in self.pieces:
            if isinstance(piece, Reference):
                corners = (c.spell("%d") if c.row_moves else str(c) for c in piece.corners)
                parts.append(piece.prefix.replace("%", "%%") + ":".join(corners))
                rows += [corner.row for corner in piece.corners if corner.row_moves]
            else:
                parts.append(str(piece).replace("%", "%%"))
        return "".join(parts), rows, MAX_ROWS - max(rows, default=0)


def arguments_of(pieces: list[Piece], call: int) -> list[list[int]]:
    """Return the positions of the pieces that make up each argument of a call."""
    arguments: list[list[int]] = [[]]
    depth = 0
    for index, piece in enumerate(pieces[call + 1 :], call + 1):
        if not isinstance(piece, str) or piece[0] in '"#' or piece[0].isdigit():
            depth += isinstance(piece, Call)
            arguments[-1].append(index)
            continue
        for sign in piece:
            depth += (sign in "({") - (sign in ")}")
            if depth < 0:
                return arguments
            if sign == "," and not depth:
                arguments.append([])
            elif not sign.isspace():
                arguments[-1].append(index)
    return arguments


def sheet_in(prefix: str) -> str:
    """Return what a prefix names: a sheet, `First:Last`, or `[1]Sheet` in another workbook."""
    name = prefix.removesuffix("!")
    return name[1:-1].replace("''", "'") if name.startswith("'") else name


def split_range(text: str) -> tuple[str, Area | None]:
    """Read `B2:C9` or `'Q3 plan'!B2` as a sheet's name, which may be empty, and an area."""
    prefix, _, cells = text.strip().removeprefix("=").rpartition("!")
    is_list = "!" in prefix.rpartition("'")[2]
    return sheet_in(prefix), None if is_list else parse_area(cells)


def prefix_of(sheet: str) -> str:
    return "'" + sheet.replace("'", "''") + "'!"


def shortest_prefix(sheet: str) -> str:
    """Quote a sheet's name, or `First:Last`, only where Excel does."""
    is_bare = all(
        re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)
        and not re.fullmatch(r"[A-Z]{1,3}\d+|R\d.*|C\d.*|RC?|RC\d.*|C|TRUE|FALSE", name.upper())
        for name in sheet.split(":")
    )
    return f"{sheet}!" if is_bare else prefix_of(sheet)


def absolute(sheet: str, area: Area) -> Reference:
    corners = Corner(area.top, area.left, True, True), Corner(area.bottom, area.right, True, True)
    return Reference(prefix_of(sheet), tuple(dict.fromkeys(corners)))


def _piece(token: re.Match[str]) -> Piece:
    prefix = token["prefix"] or ""
    if token["area"]:
        corners = tuple(map(_corner, token["area"].split(":")))
        if all(c.row <= MAX_ROWS and c.column <= MAX_COLUMNS for c in corners):
            reference = Reference(prefix, corners)
            if all(c.row or len(corners) > 1 for c in corners):
                return reference
        return Name(prefix, token["area"])  # `YTD2025` lies past column XFD, so it is a name.
    if token["call"]:
        return Call(prefix + token["call"])
    if token["selector"] is not None:
        return TableReference(prefix, token["table"] or "", token["selector"])
    return Name(prefix, token["name"]) if token["name"] else token[0]


def _corner(text: str) -> Corner:
    first_sign, column, second_sign, row = _CORNER.findall(text)[0]
    row_fixed = bool(second_sign if column else first_sign)
    return Corner(int(row or 0), column_of(column), row_fixed, bool(first_sign and column))
