"""Numbers as Excel displays them, with the separators and month names of American English.

A format code has up to four sections (positive; negative; zero; text), each compiled once.
"""

import math
import operator
import re
from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from quire_worker.sheets.dates import date_display, is_date_token, is_on_calendar

Display = Callable[[float], str]

GENERAL = "General"
MAX_CODE_CHARS = 255  # Excel's own limit.
# Date formats 14 to 22 follow the reader's locale, so they are shown in the unambiguous ISO order.
BUILT_IN = {
    0: GENERAL, 49: "@",
    1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 5: "$#,##0;($#,##0)", 6: "$#,##0;($#,##0)",
    7: "$#,##0.00;($#,##0.00)", 8: "$#,##0.00;($#,##0.00)", 9: "0%", 10: "0.00%", 11: "0.00E+00",
    12: "# ?/?", 13: "# ??/??", 14: "yyyy-mm-dd", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy",
    18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss", 22: "yyyy-mm-dd h:mm",
    **dict.fromkeys((*range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd"),
    **dict.fromkeys(range(32, 36), "h:mm:ss"),
    37: "#,##0;(#,##0)", 38: "#,##0;(#,##0)", 39: "#,##0.00;(#,##0.00)", 40: "#,##0.00;(#,##0.00)",
    41: '#,##0;(#,##0);"-"', 42: '$#,##0;$(#,##0);$"-"', 43: '#,##0.00;(#,##0.00);"-"',
    44: '$#,##0.00;$(#,##0.00);$"-"', 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0", 48: "##0.0E+0",
}  # fmt: skip

_TOKEN = re.compile(
    r'"[^"]*"?|\[[^\]]*\]|[\\_*].|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.I | re.DOTALL
)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+\.?\d*)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_PLACEHOLDERS = ("0", "#", "?")
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)


def general(value: float) -> str:
    """Give all 15 digits that Excel keeps, since how many it shows depends on a column's width."""
    return f"{value:.15g}".replace("e", "E") if value else "0"


@lru_cache(maxsize=1024)
def shows_dates(code: str) -> bool:
    """Times and durations count too."""
    return any(map(is_date_token, _TOKEN.findall(code)))


def iso_date(value: float, code: str, date1904: bool) -> str | None:
    """Return in full the date, time or duration that a format shows, if it shows one."""
    if not (shows_dates(code) and is_on_calendar(value, date1904)):
        return None
    if re.search(r"\[[hms]+\]", code, re.IGNORECASE):
        return compile_format("[hh]:mm:ss")(value)
    full = "hh:mm:ss" if value < 1 else "yyyy-mm-ddThh:mm:ss"
    return compile_format(full, date1904)(value).removesuffix("T00:00:00")


@lru_cache(maxsize=1024)
def compile_format(code: str, date1904: bool = False) -> Display:
    if code.lower() in ("", "general", "@") or len(code) > MAX_CODE_CHARS:
        return general
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    sections = [section for section in sections[:3] if "@" not in section] or [[GENERAL]]
    displays = [_compile_section(section, date1904) for section in sections]
    choose = _chooser(sections)
    is_date = [any(map(is_date_token, section)) for section in sections]

    def display(value: float) -> str:
        index, signed = choose(value)
        if not math.isfinite(value) or (value < 0 and is_date[index] and not date1904):
            return general(value)
        text = displays[index](abs(value)).strip()
        # Where only its colour says that a number is negative, plain text needs the sign.
        signed = signed or (index == 1 and value < 0 and text == displays[0](-value).strip())
        return f"-{text}" if value < 0 and signed and re.search("[1-9]", text) else text

    return display


def _chooser(sections: Sequence[Sequence[str]]) -> Callable[[float], tuple[int, bool]]:
    """Return what picks a value's section, and says whether a minus sign must be added to it."""
    last = len(sections) - 1
    conditions = [next(filter(None, map(_CONDITION.fullmatch, s)), None) for s in sections]

    def by_sign(value: float) -> tuple[int, bool]:
        index = 1 if value < 0 and last else 2 if value == 0 and last == 2 else 0
        return index, index == 0

    def by_condition(value: float) -> tuple[int, bool]:
        for index, condition in enumerate(conditions):
            if condition and _COMPARISONS[condition[1]](value, float(condition[2])):
                only_negative = condition[1] in ("<", "<=") and float(condition[2]) <= 0
                return index, not only_negative
            if not condition and index == 1 and last == 2 and value < 0:
                return index, False
        return last, True

    return by_condition if any(conditions) else by_sign


def _literal(token: str) -> str:
    if token.startswith("[$"):  # A currency and a locale: [$€-407].
        return token[2:-1].partition("-")[0]
    if len(token) > 1 and token[0] in '"\\_*[':
        return {'"': token.strip('"'), "\\": token[1:]}.get(token[0], "")
    return token


def _compile_section(tokens: list[str], date1904: bool) -> Display:
    if any(token.lower() == "general" for token in tokens):
        return lambda value: "".join(
            general(value) if token.lower() == "general" else _literal(token) for token in tokens
        )
    if any(map(is_date_token, tokens)):
        show_date = date_display(tokens, list(map(_literal, tokens)), date1904)
        return lambda value: show_date(value) or general(value)
    if not any(token in _PLACEHOLDERS for token in tokens):
        text = "".join(map(_literal, tokens))
        # A section of only a colour or a condition shows the number as it is.
        return (
            general if tokens and all(t[0] == "[" for t in tokens) and not text else lambda _: text
        )
    for index, token in enumerate(tokens):
        if token.lower() in ("e+", "e-"):
            return _scientific(tokens[:index], token, tokens[index + 1 :])
        if token == "/" and index and tokens[index - 1] in _PLACEHOLDERS:
            return _fraction(tokens[:index], tokens[index + 1 :])
    return _decimal(tokens)


def _decimal(tokens: list[str]) -> Display:
    slots = [index for index, token in enumerate(tokens) if token in _PLACEHOLDERS] or [0]
    point = tokens.index(".") if "." in tokens[: slots[-1] + 2] else slots[-1] + 1
    last_whole = max((slot for slot in slots if slot < point), default=-1)
    commas = [index for index, token in enumerate(tokens) if token == "," and index > slots[0]]
    grouped = any(index < last_whole for index in commas)
    thousands = sum(index > last_whole and tokens[index - 1] in "0#?," for index in commas)
    shift = 2 * tokens.count("%") - 3 * thousands
    has_point = tokens[point : point + 1] == ["."]
    before = [token for token in tokens[:point] if token != ","]
    after = [token for token in tokens[point + has_point :] if token != ","]
    places = sum(token in _PLACEHOLDERS for token in after)
    step = Decimal(1).scaleb(-places)
    width = sum(token == "0" for token in before)
    if grouped or last_whole < 0:  # All digits go into one placeholder.
        first = next((i for i, token in enumerate(before) if token in _PLACEHOLDERS), len(before))
        before = [*before[:first], "#", *(t for t in before[first:] if t not in _PLACEHOLDERS)]

    def display(value: float) -> str:
        rounded = Decimal(f"{value:.15g}").scaleb(shift).quantize(step, context=_EXACT)
        whole, _, decimals = f"{rounded:f}".partition(".")
        whole = whole.lstrip("0").zfill(width)
        if grouped and len(whole) > 3:
            whole = f"{int('1' + whole):,}"[1:].lstrip(",")
        return _fill_whole(before, whole) + "." * has_point + _fill_decimals(after, decimals)

    return display


def _fill_whole(tokens: Sequence[str], digits: str) -> str:
    """Deal digits to the placeholders from the right. The first one takes all that are left."""
    remaining = sum(token in _PLACEHOLDERS for token in tokens)
    pieces = []
    for token in reversed(tokens):
        if token not in _PLACEHOLDERS:
            pieces.append(_literal(token))
            continue
        remaining -= 1
        cut = max(len(digits) - 1, 0) if remaining else 0
        pieces.append(digits[cut:] or ("0" if token == "0" else ""))
        digits = digits[:cut]
    return "".join(reversed(pieces))


def _fill_decimals(tokens: Sequence[str], decimals: str) -> str:
    digits = iter(decimals.rstrip("0"))
    return "".join(
        next(digits, "0" if token == "0" else "") if token in _PLACEHOLDERS else _literal(token)
        for token in tokens
    )


def _scientific(mantissa: list[str], sign: str, exponent: list[str]) -> Display:
    point = mantissa.index(".") if "." in mantissa else len(mantissa)
    period = max(sum(token in _PLACEHOLDERS for token in mantissa[:point]), 1)
    places = sum(token in _PLACEHOLDERS for token in mantissa[point:])
    show_mantissa = _decimal(mantissa)

    def display(value: float) -> str:
        power = int(f"{value:.{places + period - 1}e}".partition("e")[2]) // period * period
        shown = show_mantissa(float(Decimal(value).scaleb(-power)))
        mark = "-" if power < 0 else sign[1].replace("-", "")
        return shown + sign[0] + mark + _fill_whole(exponent, str(abs(power)))

    return display


def _fraction(before: list[str], after: list[str]) -> Display:
    slots = [index for index, token in enumerate(before) if token in _PLACEHOLDERS]
    is_mixed = slots[-1] - slots[0] >= len(slots)  # Something parts a whole number from the rest.
    size = next((i for i, token in enumerate(after) if token not in "0123456789#?"), len(after))
    spelled = "".join(after[:size])
    fixed = int(spelled) if spelled.isdigit() else 0
    prefix, suffix = ("".join(map(_literal, part)) for part in (before[: slots[0]], after[size:]))

    def display(value: float) -> str:
        nearest = Fraction(value).limit_denominator(10 ** min(max(size, 1), 7) - 1)
        below = fixed or nearest.denominator
        above = round(Fraction(value) * fixed) if fixed else nearest.numerator
        whole, above = divmod(above, below) if is_mixed else (0, above)
        parts = (str(whole) if whole or not above else "", f"{above}/{below}" if above else "")
        return prefix + " ".join(filter(None, parts)) + suffix

    return display


def in_full(value: float, code: str, date1904: bool) -> str:
    """Return a number or a date to compute with, whatever its format leaves out."""
    return iso_date(value, code, date1904) or general(value)
