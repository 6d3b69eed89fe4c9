"""A formula as people type it, checked and turned into the form that files store.

Excel calls a whole file damaged for one formula that it cannot read, so those are refused here.
"""

import re
from collections.abc import Iterator
from functools import partial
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
    split_range,
)
from quire_worker.formats.xlsx.syntax import Term, parse
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.calls import Size, check_calls, needs_array
from quire_worker.formats.xlsx.write.tables import read_selector, write_selector
from quire_worker.formats.xlsx.write.workbook import Workbook, listed

MAX_FORMULA_CHARS = 8192
_PREFIXES = {0: "_xlfn.", 1: "_xlfn.", 2: "_xlfn._xlws."}  # By xlsxwriter's kind of function.
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TAKE_FUNCTIONS = {"BYCOL", "BYROW", "GROUPBY", "MAKEARRAY", "MAP", "PIVOTBY", "REDUCE", "SCAN"}


class NewFormula(NamedTuple):
    typed: Formula
    stored: Formula
    is_array: bool


def prepare(book: Workbook, text: str, sheet: str, row: int, column: int) -> NewFormula:
    """Raise ValueError, with the cause and the remedy, for what Excel could not read."""
    if len(text) > MAX_FORMULA_CHARS:
        raise ValueError(f"the formula is over Excel's limit of {MAX_FORMULA_CHARS:,} characters")
    if _NOT_IN_XML.search(text):
        raise ValueError("the formula holds a control character. Write it as UNICHAR(n)")
    book.announce("formulas")
    typed, taken = Formula.parse(text), book.taken_names()
    try:
        tree = parse(typed)
        variables = _variables(tree)
        check_calls(tree, taken | variables)
    except ValueError as error:
        raise ValueError(f"{text[:80]!r} is not a valid formula: {error}") from None
    functions = _functions_by_name(tree) - taken - variables

    def store(piece: Piece) -> Piece:
        if isinstance(piece, str):
            return piece
        if isinstance(piece, Name | Call) and piece.name.lower() in variables:
            return piece._replace(name="_xlpm." + piece.name.removeprefix("_xlpm."))
        if isinstance(piece, Name) and piece.name.lower() in functions:
            return Name("", f"_xleta.{piece.name.upper()}")
        if isinstance(piece, Call):
            kind = FUTURE_FUNCTIONS.get(piece.function)
            return piece if kind is None else Call(_PREFIXES[kind] + piece.function)
        _check_sheet(book, piece.prefix)
        if isinstance(piece, TableReference):
            return _stored_table_reference(book, piece, sheet, row, column)
        return piece

    stored = Formula(list(_spill_references(typed.mapped(store).pieces)))
    return NewFormula(typed, stored, needs_array(tree, partial(_size, book, sheet, row, column)))


def dynamic_array_mark(book: Workbook) -> str:
    """Return the attribute that makes an array formula spill and show without braces."""
    part = book.package.related(book.part, "sheetMetadata")
    if part is None:
        data = markup.DYNAMIC_ARRAYS.encode()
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


def _variables(tree: Term) -> set[str]:
    """Return the names that a LET or a LAMBDA binds."""
    bound = [
        term.head
        for head, operands in tree.walk()
        if isinstance(head, Call) and head.function in ("LET", "LAMBDA")
        for term in operands[: -1 : 2 if head.function == "LET" else 1]
    ]
    names = {piece.name.lower() for piece in bound if isinstance(piece, Name)}
    if not all(isinstance(piece, Name) for piece in bound):
        raise ValueError("a variable of LET or LAMBDA needs a name that is no cell's, such as net")
    return names


def _functions_by_name(tree: Term) -> set[str]:
    """Return the functions that are handed to another one, as in `BYROW(A1:C9, SUM)`."""
    return {
        term.head.name.lower()
        for head, operands in tree.walk()
        if isinstance(head, Call) and head.function in _TAKE_FUNCTIONS
        for operand in operands
        for term in operand.walk()
        if isinstance(term.head, Name) and engine.signature(term.head.name.upper())
    } - {"true", "false"}


def _spill_references(pieces: list[Piece]) -> Iterator[Piece]:
    """Files spell `A1#` as a function."""
    spilled = False
    for piece, following in zip(pieces, [*pieces[1:], ""], strict=True):
        if spilled:
            piece = str(piece)[1:]
        spilled = isinstance(piece, Reference) and str(following).startswith("#")
        yield from (Call("_xlfn.ANCHORARRAY"), piece, ")") if spilled else (piece,)


def _size(
    book: Workbook, sheet: str, row: int, column: int, piece: Name | TableReference
) -> Size | None:
    if isinstance(piece, TableReference):
        table = book.table_for(piece.table, sheet, row, column)
        area = table.select(piece.selector, row) if table else None
        is_row = read_selector(piece.selector)[0] in (["#this row"], ["#totals"], ["#headers"])
        return (1 if is_row else 2, len(area.columns)) if area else None
    name = piece.name.lower()
    for (_, key), text in book.definitions().items():
        if key == name and any(sign in text for sign in ":[{("):
            area = split_range(text)[1]
            return (len(area.rows), len(area.columns)) if area else (2, 2)
    return (2, 2) if book.table_for(name, sheet, row, column) else None
