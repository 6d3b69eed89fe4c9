"""What callers give for a cell, checked. Nothing is guessed: a string is always text."""

import math
import re
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Any

import msgspec

from quire_model.names import unknown_name
from quire_model.presets import color_of
from quire_model.workbooks import CellSpec
from quire_worker.formats.xlsx.write.styles import Restyle
from quire_worker.sheets.dates import to_serial
from quire_worker.sheets.number_formats import shows_dates

MAX_TEXT_CHARS = 32_767
DATE_FORMAT = "yyyy-mm-dd"
MOMENT_FORMAT = "yyyy-mm-dd hh:mm"
_FORMAT_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[([^\[\]]*)\]|General|AM/PM|A/P', re.IGNORECASE)
# A colour, a condition, a currency or locale, elapsed time, or a script for digits.
_IN_BRACKETS = re.compile(
    r"black|blue|cyan|green|magenta|red|white|yellow|color ?(?:[1-9]|[1-4]\d|5[0-6])"
    r"|(?:[<>]=?|<>|=) ?-?[\d.]+(?:e[-+]?\d+)?|\$.*|h+|m+|s+|dbnum[1-4]",
    re.IGNORECASE,
)


class Content(msgspec.Struct, gc=False):
    value: str | float | bool | None = None
    formula: str | None = None  # Without its `=`.
    restyle: Restyle | None = None
    utc_offset: str = ""  # Of a time that names its zone.
    date_format: str | None = None  # For a date, unless its cell already shows dates.


def read_content(given: Any, date1904: bool) -> Content:
    """Raise ValueError, with the cause and the remedy, for what no cell can hold."""
    if not isinstance(given, dict):
        return Content(_checked(given))
    if unknown := given.keys() - CellSpec.__struct_fields__:
        raise ValueError(unknown_name(min(unknown), CellSpec.__struct_fields__))
    try:
        spec = msgspec.convert(given, CellSpec)
    except msgspec.ValidationError as error:
        raise ValueError(
            f"{error}. A cell object has one of value, formula and date, and may have format, "
            "bold, color and fill"
        ) from None
    formula = spec.f if spec.formula is None else spec.formula
    if (spec.value is not None) + (formula is not None) + (spec.date is not None) > 1:
        raise ValueError("give only one of value, formula and date")
    content = Content(_checked(spec.value))
    if formula is not None:
        content.formula = formula.strip().removeprefix("=")
    if spec.date is not None:
        content.value, content.date_format, content.utc_offset = _serial(
            spec.date.strip(), date1904
        )
    if spec.format or spec.color or spec.fill or spec.bold is not None:
        content.restyle = Restyle(
            number_format=spec.format and checked_format(spec.format),
            bold=spec.bold,
            color=color_of(spec.color) if spec.color else None,
            fill=color_of(spec.fill) if spec.fill else None,
        )
    return content


def is_look_only(given: Any) -> bool:
    """Tell whether a cell is given a look, such as `{"bold": true}`, and no word on its content."""
    return isinstance(given, dict) and given.keys().isdisjoint(("value", "formula", "f", "date"))


def checked_format(code: str) -> str:
    """Excel calls a file damaged if it cannot read one of its number formats."""
    bare = _FORMAT_LITERALS.sub("", code)
    bracketed = (found[1] for found in _FORMAT_LITERALS.finditer(code))
    if (
        re.search(r"[\x00-\x1f\ufffe\uffff]", code)
        or bare.count(";") > 3
        or not all(it is None or _IN_BRACKETS.fullmatch(it) for it in bracketed)
        or re.search(r'["\[\]\\]|[acfi-lnopqrt-xz]', bare, re.IGNORECASE)
        or (shows_dates(bare) and ";" not in bare and re.search(r"#|(?<![.0])0", bare))
    ):
        raise ValueError(
            f"{code[:60]!r} is not an Excel number format. Write one such as #,##0.00, 0.0%, "
            'yyyy-mm-dd or 0 "days", with any words in double quotes'
        )
    return code


def _checked(value: Any) -> str | float | bool | None:
    if isinstance(value, str):
        if len(value) > MAX_TEXT_CHARS // 2 and len(value.encode("utf-16-le")) > 2 * MAX_TEXT_CHARS:
            raise ValueError(f"a cell holds at most {MAX_TEXT_CHARS:,} characters. Split the text")
        return value or None
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("a cell cannot hold infinity or NaN. Give null or text")
    if value is None or isinstance(value, int | float):
        return value
    raise ValueError("a cell is text, a number, true, false, null or an object, not a list")


@lru_cache(maxsize=4096)
def _serial(text: str, date1904: bool) -> tuple[float, str, str]:
    """Return Excel's count of days for an ISO date or time, a format for it, and its UTC offset."""
    is_time = text[2:3] == ":"
    try:
        moment = (
            datetime.combine(date.min, time.fromisoformat(text))
            if is_time
            else datetime.fromisoformat(text)
        )
    except ValueError:
        raise ValueError(
            f"{text[:40]!r} is not an ISO date. Write it as 2026-03-31, 2026-03-31T14:30 or 14:30"
        ) from None
    offset = moment.strftime("%z")
    moment, seconds = moment.replace(tzinfo=None), ":ss" if moment.second else ""
    if is_time:
        return (moment - datetime.min) / timedelta(days=1), f"hh:mm{seconds}", offset
    if moment.year < (1904 if date1904 else 1900):
        raise ValueError(f"{text} is earlier than this workbook's first date. Give it as text")
    days = to_serial(moment, date1904)
    if ":" in text or days % 1:
        return days, MOMENT_FORMAT + seconds, offset
    return int(days), DATE_FORMAT, offset
