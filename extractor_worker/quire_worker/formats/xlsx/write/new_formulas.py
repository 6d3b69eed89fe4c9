"""A formula as people type it, checked and turned into the form that files store.

Excel calls a whole file damaged for one formula that it cannot read, so those are refused here.
"""

from collections.abc import Iterator
from typing import NamedTuple

from xlsxwriter.worksheet import FUTURE_FUNCTIONS

from quire_worker.formats.xlsx.compute import engine
from quire_worker.formats.xlsx.formulas import (
    Call,
    Formula,
    Name,
    Piece,
    Reference,
    TableReference,
    sheet_in,
)
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.tables import read_selector, write_selector
from quire_worker.formats.xlsx.write.workbook import Workbook, listed
from quire_worker.ooxml.xml import SPREADSHEET

MAX_FORMULA_CHARS = 8192
_PREFIXES = {0: "_xlfn.", 1: "_xlfn.", 2: "_xlfn._xlws."}  # By xlsxwriter's kind of function.
_GIVE_ARRAYS = {"TRANSPOSE", "MMULT", "MINVERSE", "FREQUENCY", "LINEST", "TREND", "GROWTH"}
# A range means the same to these in any formula. Elsewhere it needs an array formula.
_TAKE_RANGES = frozenset(
    """AGGREGATE AND AVERAGE AVERAGEA AVERAGEIF AVERAGEIFS COLUMNS CONCAT CORREL COUNT COUNTA
    COUNTBLANK COUNTIF COUNTIFS HLOOKUP INDEX INTERCEPT IRR LARGE LOOKUP MATCH MAX MAXIFS MEDIAN
    MIN MINIFS MODE NPV OFFSET OR PERCENTILE PERCENTILE.INC PRODUCT QUARTILE QUARTILE.INC RANK
    RANK.EQ ROWS SLOPE SMALL STDEV STDEV.P STDEV.S SUBTOTAL SUM SUMIF SUMIFS SUMPRODUCT TEXTJOIN
    VAR VAR.P VAR.S VLOOKUP XIRR XLOOKUP XMATCH XNPV""".split()
)
_NEVER_SPILL = {"XLOOKUP", "XMATCH", "LET"}
_METADATA = """<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<metadata xmlns="{}" xmlns:xda="http://schemas.microsoft.com/office/spreadsheetml/2017/dynamicarray">\
<metadataTypes count="1"><metadataType name="XLDAPR" minSupportedVersion="120000" copy="1" \
pasteAll="1" pasteValues="1" merge="1" splitFirst="1" rowColShift="1" clearFormats="1" \
clearComments="1" assign="1" coerce="1" cellMeta="1"/></metadataTypes>\
<futureMetadata name="XLDAPR" count="1"><bk><extLst>\
<ext uri="{{bdbb8cdc-fa1e-496e-a857-3c3f30c029c3}}">\
<xda:dynamicArrayProperties fDynamic="1" fCollapsed="0"/></ext></extLst></bk></futureMetadata>\
<cellMetadata count="1"><bk><rc t="1" v="0"/></bk></cellMetadata></metadata>"""


class NewFormula(NamedTuple):
    typed: Formula
    stored: Formula
    is_array: bool


def prepare(book: Workbook, text: str, sheet: str, row: int, column: int) -> NewFormula:
    """Raise ValueError, with the cause and the remedy, for what Excel could not read."""
    if len(text) > MAX_FORMULA_CHARS:
        raise ValueError(f"the formula is over Excel's limit of {MAX_FORMULA_CHARS:,} characters")
    if any(ord(c) < 32 and c not in "\t\r\n" for c in text) or not (
        text and engine.can_parse(text)
    ):
        raise ValueError(
            f"{text[:80]!r} is not a valid formula. Check its brackets and quotes, and use English "
            "function names with commas between arguments"
        )
    typed = Formula.parse(text)
    variables = _variables(book, typed)

    def store(piece: Piece) -> Piece:
        if isinstance(piece, str):
            return piece
        if isinstance(piece, Name | Call) and piece.name.lower() in variables:
            return piece._replace(name=f"_xlpm.{piece.name}")
        if isinstance(piece, Call):
            kind = FUTURE_FUNCTIONS.get(piece.function)
            return piece if kind is None else Call(_PREFIXES[kind] + piece.function)
        _check_sheet(book, piece.prefix)
        if isinstance(piece, TableReference):
            return _stored_table_reference(book, piece, sheet, row, column)
        return piece

    stored = Formula(list(_spill_references(typed.mapped(store).pieces)))
    return NewFormula(typed, stored, _needs_array(book, stored))


def dynamic_array_mark(book: Workbook) -> str:
    """Return the attribute that makes an array formula spill and show without braces."""
    part = book.package.related(book.part, "sheetMetadata")
    if part is None:
        data = _METADATA.format(SPREADSHEET).encode()
        part = book.new_part("metadata{}.xml", data, markup.CONTENT_TYPE.format("sheetMetadata"))
        book.package.relate(book.part, "sheetMetadata", part)
    root = book.package.xml(part)
    kinds = [entry.get("name") for entry in root.findall("{*}metadataTypes/*")]
    for number, record in enumerate(root.findall("{*}cellMetadata/{*}bk/{*}rc"), 1):
        if "XLDAPR" in kinds and record.get("t") == str(kinds.index("XLDAPR") + 1):
            return f' cm="{number}"'
    return ""


def _check_sheet(book: Workbook, prefix: str) -> None:
    named = sheet_in(prefix)
    if "[" in named:
        raise ValueError("a new formula cannot read another workbook. Copy the values into a sheet")
    if prefix and not all(map(book.find, named.split(":"))):
        raise ValueError(
            f"the formula reads sheet {named!r}, which does not exist. The sheets are "
            f"{listed(book.names, 40)}; a name with spaces goes in single quotes"
        )


def _stored_table_reference(
    book: Workbook, reference: TableReference, sheet: str, row: int, column: int
) -> TableReference:
    table = book.table_for(reference.table, sheet, row, column)
    if table is None or table.select(reference.selector, row) is None:
        known = [f"{table.name} ({listed(table.headers, 20)})" for table in book.tables]
        raise ValueError(
            f"{reference} names no table column. The tables are: {listed(known) or 'none'}"
        )
    return TableReference("", table.name, write_selector(*read_selector(reference.selector)))


def _variables(book: Workbook, formula: Formula) -> set[str]:
    """Return the names that a LET or a LAMBDA binds."""
    if not any(isinstance(p, Call) and p.function in ("LET", "LAMBDA") for p in formula.pieces):
        return set()
    names = {piece.name.lower() for piece in formula.pieces if isinstance(piece, Name)}
    free = names - book.taken_names() - {"true", "false"}
    return {name for name in free if not name.startswith("_xlpm.")}


def _spill_references(pieces: list[Piece]) -> Iterator[Piece]:
    """Files spell `A1#` as a function."""
    spilled = False
    for piece, following in zip(pieces, [*pieces[1:], ""], strict=True):
        if spilled:
            piece = str(piece)[1:]
        spilled = isinstance(piece, Reference) and str(following).startswith("#")
        yield from (Call("_xlfn.ANCHORARRAY"), piece, ")") if spilled else (piece,)


def _needs_array(book: Workbook, formula: Formula) -> bool:
    """Tell whether Excel would cut a range down to one cell unless told that this is an array."""
    open_calls: list[str] = []
    pieces = formula.pieces
    for before, piece, after in zip(["", *pieces], pieces, [*pieces[1:], ""], strict=False):
        if isinstance(piece, Call):
            function = piece.function
            if function in _GIVE_ARRAYS or (
                FUTURE_FUNCTIONS.get(function) and function not in _NEVER_SPILL
            ):
                return True
            open_calls.append(function)
        elif isinstance(piece, str):
            for sign in "" if piece.startswith('"') else piece:
                if sign == "(":
                    open_calls.append("")
                elif sign == ")" and open_calls:
                    open_calls.pop()
        elif _is_range(book, piece):
            is_argument = str(before).rstrip()[-1:] in "(," and str(after).lstrip()[:1] in ",)"
            if not (is_argument and open_calls and open_calls[-1] in _TAKE_RANGES):
                return True
    return False


def _is_range(book: Workbook, piece: Reference | TableReference | Name) -> bool:
    if isinstance(piece, Reference):
        return len(piece.corners) > 1
    if isinstance(piece, TableReference):
        keywords, names = read_selector(piece.selector)
        return len(names) != 1 or keywords not in (["#this row"], ["#totals"], ["#headers"])
    definitions = (
        text for (_, key), text in book.definitions().items() if key == piece.name.lower()
    )
    return any(":" in text or "[" in text for text in definitions)
