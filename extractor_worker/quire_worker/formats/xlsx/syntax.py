"""The grammar of a formula: its operands, operators and calls as a tree."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from quire_worker.formats.xlsx.formulas import Call, Formula, Piece

MAX_LITERAL_CHARS = 255
MAX_NESTED_CALLS = 64
MAX_ARGUMENTS = 255
_MAX_BRACKETS = 150  # Of any kind. Well within Python's limit on recursion.

# Heads of terms that are neither a call nor an operand.
OMITTED, ARITHMETIC, RANGE, UNION, CONSTANTS, SPILL, APPLIED = "", "+", ":", ",", "{", "#", "("

_LITERAL = r"""
    "(?:[^"]|"")*+" | (?:\d+\.?\d*|\.\d+)(?:[Ee][-+]?\d+)?(?![\w.])
    | \#(?:NULL!|DIV/0!|VALUE!|REF!|NAME\?|NUM!|N/A|SPILL!|CALC!)"""
_IS_LITERAL = re.compile(_LITERAL, re.VERBOSE)
_SIGN = re.compile(rf"{_LITERAL} | [ \t\r\n]+ | <> | <= | >= | .", re.VERBOSE | re.DOTALL)
_BINARY = {"+", "-", "*", "/", "^", "&", "=", "<", ">", "<>", "<=", ">="}
_REMEDIES = {
    "!": "Write <> for not equal",
    "=": "Compare with one =, and write <= and >= in that order",
    "@": "Name the one cell that is meant",
    ";": "Put commas between arguments, and a point in numbers",
    '"': "Close the text with a double quote",
    "'": "Put text in double quotes",
    "“": "Put text in straight double quotes",
    "&": "Write AND(a, b) for a condition",
    "|": "Write OR(a, b) for a condition",
    "*": "Write ^ for a power",
    "$": "Write amounts without a currency sign",
}


class Term(NamedTuple):
    head: Piece
    operands: tuple["Term", ...] = ()

    def walk(self) -> Iterator["Term"]:
        waiting = [self]
        while waiting:
            yield (term := waiting.pop())
            waiting += reversed(term.operands)


def parse(formula: Formula) -> Term:
    """Raise ValueError, with the cause and the remedy, where Excel's grammar does not hold."""
    parser = _Parser(formula)
    term = parser.expression()
    parser.expect("")
    return term


class _Parser:
    def __init__(self, formula: Formula) -> None:
        tokens: list[Piece] = []
        for is_text, group in groupby(formula.pieces, lambda piece: isinstance(piece, str)):
            pieces = list(group)
            tokens += _SIGN.findall("".join(map(str, pieces))) if is_text else pieces
        self._tokens = ["", *reversed(tokens)]  # The next one is last.
        self._calls = self._brackets = 0

    def expression(self) -> Term:
        operands = [self._signed()]
        while self._peek() in _BINARY:
            self._tokens.pop()
            operands.append(self._signed())
        return operands[0] if len(operands) == 1 else Term(ARITHMETIC, tuple(operands))

    def expect(self, sign: str) -> None:
        if not self._take(sign):
            raise self._unexpected()

    def _peek(self) -> Piece:
        if isinstance(token := self._tokens[-1], str) and token.isspace():
            self._tokens.pop()
        return self._tokens[-1]

    def _take(self, *signs: str) -> bool:
        if is_next := self._peek() in signs:
            self._tokens.pop()
        return is_next

    def _signed(self) -> Term:
        is_plain = True
        while self._take("+", "-"):
            is_plain = False
        ends = [self._operand()]
        while self._intersects() or self._take(":"):
            ends.append(self._operand())
        term = ends[0] if len(ends) == 1 else Term(RANGE, tuple(ends))
        while self._take("%"):
            is_plain = False
        return term if is_plain else Term(ARITHMETIC, (term,))

    def _intersects(self) -> bool:
        """A space between two references is an operator."""
        is_spaced = str(self._tokens[-1]).isspace()
        return is_spaced and not isinstance(self._peek(), str)

    def _operand(self) -> Term:
        token = self._peek()
        if isinstance(token, Call):
            self._tokens.pop()
            self._calls += 1
            if self._calls > MAX_NESTED_CALLS + 1:
                raise ValueError(
                    f"Excel allows {MAX_NESTED_CALLS} levels of nested functions. Use a lookup "
                    "table, or split the formula over several cells"
                )
            term = Term(token, self._listed())
            self._calls -= 1
            while self._tokens[-1] == "(" and token.function == "LAMBDA" and self._take("("):
                term = Term(APPLIED, (term, *self._listed()))
            return term
        if self._take("{"):
            return self._constants()
        if self._take("("):
            inner = self._listed()
            if not inner or any(term.head == OMITTED for term in inner):
                raise ValueError("a pair of brackets lacks a value. Fill or remove it")
            return inner[0] if len(inner) == 1 else Term(UNION, inner)
        if isinstance(token, str):
            return self._literal()
        self._tokens.pop()
        is_spill = self._tokens[-1] == "#" and self._take("#")
        return Term(SPILL, (Term(token),)) if is_spill else Term(token)

    def _listed(self) -> tuple[Term, ...]:
        """Read up to the closing bracket."""
        self._brackets += 1
        if self._brackets > _MAX_BRACKETS:
            raise ValueError("the brackets are nested too deeply. Split the formula")
        terms: list[Term] = []
        while self._take(",") if terms else self._peek() != ")":
            terms.append(Term(OMITTED) if self._peek() in (",", ")") else self.expression())
        self.expect(")")
        self._brackets -= 1
        return tuple(terms)

    def _literal(self) -> Term:
        token = str(self._peek())
        if not _IS_LITERAL.fullmatch(token):
            raise self._unexpected()
        if len(token.replace('""', '"').encode("utf-16-le", "replace")) > 2 * MAX_LITERAL_CHARS + 4:
            raise ValueError(
                f"a text in a formula has at most {MAX_LITERAL_CHARS} characters. Put it in a "
                "cell, or join shorter ones with &"
            )
        return Term(self._tokens.pop())

    def _constants(self) -> Term:
        widths = [0]
        while True:
            self._take("-", "+")
            if str(self._peek()).upper() in ("TRUE", "FALSE"):
                self._tokens.pop()
            elif isinstance(self._peek(), str):
                self._literal()
            else:
                raise ValueError("braces hold only numbers and text. For cells, use HSTACK")
            widths[-1] += 1
            if self._take(";"):
                widths.append(0)
            elif not self._take(","):
                break
        self.expect("}")
        if len(set(widths)) > 1:
            raise ValueError("the rows within braces differ in length. Make them equal")
        return Term(CONSTANTS)

    def _unexpected(self) -> ValueError:
        token = str(self._peek())
        if not token:
            return ValueError("it ends too early. Check its brackets and its last operator")
        remedy = _REMEDIES.get(token, "Check its brackets, commas and operators")
        rest = "".join(map(str, reversed(self._tokens[-12:])))
        return ValueError(f"Excel cannot read on from {rest[:20]!r}. {remedy}")
