"""What a sheet's validation rules allow. Excel applies them only to what a person types."""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from quire_model.places import Area, SheetPlace
from quire_worker.formats.xlsx.compute.dependencies import Cells
from quire_worker.formats.xlsx.formulas import Formula, split_range
from quire_worker.formats.xlsx.write import markup
from quire_worker.formats.xlsx.write.markup import Value
from quire_worker.formats.xlsx.write.rewriting import rule_areas
from quire_worker.formats.xlsx.write.workbook import Workbook, listed
from quire_worker.ooxml.package import Xml
from quire_worker.sheets.number_formats import iso_date

MAX_NAMED_CHOICES = 30
_TESTS: dict[str, tuple[str, Callable[..., bool]]] = {
    "between": ("from {} to {}", lambda value, low, high: low <= value <= high),
    "notBetween": ("outside {} to {}", lambda value, low, high: not low <= value <= high),
    "equal": ("of {}", operator.eq),
    "notEqual": ("other than {}", operator.ne),
    "greaterThan": ("over {}", operator.gt),
    "lessThan": ("under {}", operator.lt),
    "greaterThanOrEqual": ("of {} or more", operator.ge),
    "lessThanOrEqual": ("of {} or less", operator.le),
}
_KINDS = {
    "whole": "a whole number",
    "decimal": "a number",
    "date": "a date",
    "textLength": "a length",
}


class Rule(NamedTuple):
    kind: str
    test: str
    areas: tuple[Area, ...]
    operands: list[str]  # Formulas.


def rules_in(sheet: Xml) -> Iterator[Rule]:
    for rule in sheet.iter("{*}dataValidation"):
        found = rule.iterchildren("{*}formula1", "{*}formula2")
        operands = ["".join(map(str, each.itertext())).strip() for each in found]
        if operands and (areas := rule_areas(rule)):
            yield Rule(rule.get("type", ""), rule.get("operator", "between"), areas, operands)


def choices(book: Workbook, sheet: str, source: str) -> list[str] | None:
    """Return a drop-down list's entries, or None if a formula works them out."""
    if source.startswith('"'):
        entries = source[1:-1].replace('"&"', "").replace('""', '"').split(",")
        return [entry.strip() for entry in entries if entry.strip()]
    scope, names = str(book.names.index(sheet)), book.definitions()
    source = names.get((scope, source.lower())) or names.get((None, source.lower()), source)
    name, area = split_range(source)
    corners = (corner for it in Formula.parse(source).references for corner in it.corners)
    if area is None or any(corner.row_moves for corner in corners):
        return None
    if book.find(name or sheet) not in book.sheet_parts:
        return None
    cells = book.sheet(name or sheet).filled_cells(area)
    return list(dict.fromkeys(filter(None, (_shown(book, cell) for _, _, cell in cells))))


def warn_of_invalid(book: Workbook, written: Sequence[Cells]) -> None:
    for name in dict(written):
        sheet = book.sheet(name)
        for rule in rules_in(sheet.root):
            areas = [a for n, a in written if n == name and any(map(a.overlaps, rule.areas))]
            if not areas or (demand := _demand(book, name, rule)) is None:
                continue
            wording, allows = demand
            places = [
                str(SheetPlace(name, Area.cell(row, column)))
                for area in areas
                for row, column, cell in sheet.filled_cells(area)
                if any(map(Area.cell(row, column).overlaps, rule.areas))
                and cell != sheet.as_read.cell(row, column)
                and not (markup.FORMULA.search(cell) or allows(cell))
            ]
            if places:
                book.warn(
                    f"The sheet's validation does not allow what was written to {listed(places)}. "
                    f"It asks for {wording}."
                )


def _demand(book: Workbook, sheet: str, rule: Rule) -> tuple[str, Callable[[str], bool]] | None:
    """Return a rule in words, and as a test of a cell. None if it rests on formulas."""
    if rule.kind == "list":
        if not (entries := choices(book, sheet, rule.operands[0])):
            return None
        keys = {entry.casefold() for entry in entries}
        wording = f"one of its drop-down list: {listed(entries, MAX_NAMED_CHOICES)}"
        return wording, lambda cell: _shown(book, cell).casefold() in keys
    try:
        wording, test = _TESTS[rule.test]
        limits = [float(operand) for operand in rule.operands[: wording.count("{}")]]
        code = "yyyy-mm-dd" if rule.kind == "date" else ""
        spelled = (iso_date(n, code, book.date1904) or markup.spell_number(n) for n in limits)
        wording = f"{_KINDS[rule.kind]} {wording.format(*spelled)}"
    except (KeyError, IndexError, ValueError):
        return None

    def allows(cell: str) -> bool:
        is_length = rule.kind == "textLength"
        value: Value = float(len(_shown(book, cell))) if is_length else book.value_in(cell)
        is_number = isinstance(value, float) and (rule.kind != "whole" or value.is_integer())
        return is_number and test(value, *limits)

    return wording, allows


def _shown(book: Workbook, cell: str) -> str:
    value = book.value_in(cell)
    if isinstance(value, float):
        code = book.styles.number_format(markup.style_of(cell))
        return iso_date(value, code, book.date1904) or f"{value:.15g}"
    if isinstance(value, bool):
        return str(value).upper()
    return value.strip() if isinstance(value, str) else ""
