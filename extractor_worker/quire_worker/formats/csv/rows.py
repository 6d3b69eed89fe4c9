"""Delimited text as rows. Every value stays as it was written."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from quire_model.errors import Code, QuireError
from quire_model.places import MAX_COLUMNS, MAX_ROWS
from quire_worker.sheets.grid import Row, text_value

DELIMITERS = "\t;,|"  # Where two fit, the earlier is less likely to be part of the values.
SAMPLE_CHARS = 100_000
SAMPLE_ROWS = 200
_DECLARED = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # How exports make Excel keep leading zeros.

csv.field_size_limit(2**31 - 1)


def delimited_rows(text: str) -> Iterator[Row]:
    declared = _DECLARED.match(text)
    text = text[declared.end() :] if declared else text
    delimiter = declared[1] if declared else delimiter_of(text)
    lines = _Lines(text)
    for number, fields in enumerate(
        csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    ):
        if lines.have_ended:
            raise QuireError(
                Code.INVALID_TABLE,
                f"Row {number:,} opens a quotation mark that is never closed, so the rows after it "
                "cannot be told apart. Close or remove it.",
            )
        if number > MAX_ROWS or len(fields) > MAX_COLUMNS:
            raise QuireError(
                Code.SHEET_TOO_LARGE,
                f"A sheet has at most {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns. Split it.",
            )
        values = [
            text_value(column, kept[1] if kept else field)
            for column, field in enumerate(map(str.strip, fields), 1)
            if field
            for kept in [field[0] == "=" and _KEPT_AS_TEXT.fullmatch(field)]
        ]
        if values := [it for it in values if it.text]:
            yield Row(number, values)


def delimiter_of(text: str) -> str:
    """Choose the sign that cuts most rows into one number of fields. A title may stand above."""

    def fitting_rows(delimiter: str) -> int:
        rows = csv.reader(
            io.StringIO(text[:SAMPLE_CHARS]), delimiter=delimiter, skipinitialspace=True
        )
        widths = Counter(len(row) for row in islice(rows, SAMPLE_ROWS) if len(row) > 1)
        return max(widths.values(), default=0)

    best = max(DELIMITERS, key=fitting_rows)
    return "\0" if best == "," and _is_one_column_of_decimals(text) else best


def _is_one_column_of_decimals(text: str) -> bool:
    first, *rest = text[:SAMPLE_CHARS].splitlines()[:SAMPLE_ROWS]
    return "," not in first and all(re.fullmatch(r"[-+]?[\d.]*,?\d*", line) for line in rest)


class _Lines:
    """Only a field that is never closed makes the parser ask for a line after the last."""

    def __init__(self, text: str) -> None:
        self._text, self.have_ended = text, False

    def __iter__(self) -> Iterator[str]:
        yield from (line[0] for line in re.finditer(r".*\n|.+", self._text))
        self.have_ended = True
