"""A column's type, by the evidence of all its cells. What does not fit is named, never guessed."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date
from functools import partial
from typing import Literal

import msgspec

from quire_model.amounts import DecimalSign, read_amount, stands_for_nothing
from quire_model.queries import EXACT, SEPARATOR

MIN_FITTING_SHARE = 0.6
MAX_EXACT_DECIMALS = 6
MAX_WHOLE_DIGITS = 18
SAMPLED_TEXTS = 200
CENTURY_TURNS_AT = 70
_SIGNS: tuple[DecimalSign, DecimalSign] = (".", ",")
_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.(?:[0-9]{1,2}|[0-9]{4,15}))?")
_NOT_PLAIN = re.compile(
    rf"{SEPARATOR}(?!(?:{_PLAIN.pattern}|{EXACT}-?[0-9]{{1,15}}(?:\.[0-9]+)?)?(?:{SEPARATOR}|$))"
)
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}")
_IN_TEXT = re.compile(
    r"[0-9]{1,3}(?:([.,])[0-9]{3}){2,}"
    r"|(?<![0-9.,])[0-9]{1,3}[.,][0-9]{3}([.,])[0-9]+|[$£] ?[0-9]+(\.)[0-9]{1,2}\b"
)
_CLOCK = r"(?:[T ]([01]?[0-9]|2[0-3])(:[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?))?"
_ISO = re.compile(rf"([0-9]{{4}})[-/.]([0-9]{{1,2}})[-/.]([0-9]{{1,2}}){_CLOCK}")
_NUMERIC = re.compile(rf"([0-9]{{1,2}})([-/.])([0-9]{{1,2}})\2([0-9]{{4}}|[0-9]{{2}}){_CLOCK}")
_DAY_FIRST = re.compile(r"([0-9]{1,2})[ -]([A-Za-z]{3,9})\.?[ -]([0-9]{4}|[0-9]{2})")
_MONTH_FIRST = re.compile(r"([A-Za-z]{3,9})\.? ([0-9]{1,2}),? ([0-9]{4})")
MONTHS = (
    "january february march april may june july august september october november december".split()
)

Convention = DecimalSign | Literal["day first", "month first"]


class Typed(msgspec.Struct):
    sql_type: str = "VARCHAR"
    values: dict[str, str] = {}  # As SQL reads them. A text that is missing here is NULL.
    misfits: set[str] = set()
    remark: str = ""
    units: set[str] = set()
    convention: Convention | None = None  # If its own cells show it.
    reads_two_ways: bool = False

    @property
    def is_number(self) -> bool:
        return self.sql_type not in ("VARCHAR", "DATE", "TIMESTAMP")


def decimal_sign_in(text: str) -> DecimalSign | None:
    """Return the decimal sign of a text's amounts, where some leave no doubt and none disagrees."""
    signs = {
        {".": ",", ",": "."}[group] if group else sign or point
        for group, sign, point in _IN_TEXT.findall(text)
    }
    return next((it for it in _SIGNS if signs == {it}), None)


def decimal_sign_of(texts: Iterable[str]) -> DecimalSign | None:
    votes: Counter[DecimalSign] = Counter()
    for amount in filter(None, map(read_amount, texts)):
        if len(fitting := [it for it in _SIGNS if amount.written(it)]) == 1:
            votes[fitting[0]] += 1
    return next(iter(votes)) if len(votes) == 1 else None


def plain_type(column: str) -> str | None:
    """Return the type of a column of bare numbers, which need no look at each one."""
    if _NOT_PLAIN.search(SEPARATOR + column) or not column.strip(SEPARATOR):
        return None
    decimals = 0
    while decimals <= MAX_EXACT_DECIMALS and re.search(rf"\.[0-9]{{{decimals + 1}}}", column):
        decimals += 1
    return _with_decimals(decimals)


def _with_decimals(count: int) -> str:
    if count > MAX_EXACT_DECIMALS:
        return "DOUBLE"
    return f"DECIMAL({MAX_WHOLE_DIGITS + count}, {count})" if count else "BIGINT"


def type_column(
    counts: Mapping[str, int], decimal: Callable[[], DecimalSign | None], known: Convention | None
) -> Typed:
    """`counts` has each text of the column. `decimal` gives what its neighbours show, and `known`
    is what the same column shows in another file.
    """
    known_sign = next((it for it in _SIGNS if it == known), None)
    texts = [it for it in counts if it and not stands_for_nothing(it)]
    enough = MIN_FITTING_SHARE * sum(counts[it] for it in texts)
    sample = texts[:: len(texts) // SAMPLED_TEXTS + 1]
    for fits, read in (
        (may_be_date, partial(_dates, texts, known)),
        (_may_be_number, partial(_numbers, texts, counts, lambda: known_sign or decimal())),
    ):
        if any(map(fits, sample)):
            typed = read()
            if sum(counts[it] for it in typed.values) >= enough:
                if typed.sql_type == "VARCHAR":
                    return Typed(remark=typed.remark, reads_two_ways=True)
                typed.misfits = set(texts) - typed.values.keys()
                return typed
    return Typed()


def _may_be_number(text: str) -> bool:
    return text[0] == EXACT or read_amount(text) is not None


def may_be_date(text: str) -> bool:
    return bool(_date(text, True) or _date(text, False))


def _numbers(
    texts: list[str], counts: Mapping[str, int], decimal: Callable[[], DecimalSign | None]
) -> Typed:
    if any(map(_CODE.fullmatch, texts)):  # Zeros in front, or a card's number.
        return Typed()
    sure = {
        it: it[1:] for it in texts if it[0] == EXACT and ":" not in it and not _ISO.match(it, 1)
    }
    plain = {it: it for it in texts if _PLAIN.fullmatch(it)}
    amounts = {
        it: found
        for it in texts
        if it not in sure and it not in plain and (found := read_amount(it))
    }
    readings = {
        sign: {text: value for text, it in amounts.items() if (value := it.written(sign))}
        for sign in _SIGNS
    }
    readings["."] |= plain
    readings[","] |= {it: it for it in plain if "." not in it}
    point, comma = (sum(map(counts.__getitem__, readings[it])) for it in _SIGNS)
    units = {it.unit for it in amounts.values()} - {""}
    sign: DecimalSign | None = (
        "." if point > comma or readings["."] == readings[","] else "," if comma > point else None
    )
    sign = sign or decimal() or ("." if units and units <= {"$", "£"} else None)
    if sign is None:
        example = next(it for it in amounts if readings["."].get(it) != readings[","].get(it))
        remark = (
            f"stays text, since {example} reads two ways. Cast it with amount(column, '.') if the "
            "decimal sign is a point, or with amount(column, ',')"
        )
        return Typed(values=readings["."] | sure, remark=remark)
    values = readings[sign] | sure
    if point != comma and any(it not in values for it in readings["," if sign == "." else "."]):
        # Where both signs are in use, a cell that fits either is not known.
        values = {
            k: v
            for k, v in values.items()
            if k in sure or readings["."].get(k, v) == readings[","].get(k, v)
        }
    remark = mixed_units(units) or "holds fractions: 12% is 0.12" * (units == {"%"})
    shown = sign if point != comma else None
    return Typed(_number_type(values.values()), values, set(), remark, units, shown)


def mixed_units(units: set[str]) -> str:
    return f"mixes {', '.join(sorted(units))}, which a sum would add up" * (len(units) > 1)


def _number_type(values: Iterable[str]) -> str:
    return plain_type(SEPARATOR.join(EXACT + it for it in values)) or "DOUBLE"


def _dates(texts: list[str], known: Convention | None) -> Typed:
    days, months = (
        {it: value for it in texts if (value := _date(it, first))} for first in (True, False)
    )
    shown: Convention | None = None
    if len(days) != len(months):
        shown = "day first" if len(days) > len(months) else "month first"
    values = months if (shown or known) == "month first" else days
    if _may_open_with_year(values):
        return _left_as_text(values, next(iter(values)), may_open_with_year=True)
    if not (shown or known) and days != months:
        return _left_as_text(days, next(it for it in texts if days.get(it) != months.get(it)))
    has_times = any(" " in it for it in values.values())
    return Typed("TIMESTAMP" if has_times else "DATE", values, convention=shown)


def _may_open_with_year(texts: Iterable[str]) -> bool:
    """26/03/01, 26/03/15 and 26/03/20 are more likely one month than three years."""
    firsts, lasts = set[str](), set[str]()
    for found in map(_NUMERIC.fullmatch, texts):
        if not (found and len(found[1]) == len(found[4]) == 2 and 1 <= int(found[4]) <= 31):
            return False
        firsts.add(found[1])
        lasts.add(found[4])
    return len(lasts) > len(firsts) + 1


def _left_as_text(values: dict[str, str], example: str, may_open_with_year: bool = False) -> Typed:
    """The casts that are offered have the example's own signs, since %Y reads 26 as the year 26."""
    found = _NUMERIC.fullmatch(example)
    assert found
    year = "%Y" if len(found[4]) == 4 else "%y"
    clock = " %H" + ":%M:%S"[: 3 * found[6].count(":")] if found[5] else ""
    other = ("%y", "%m", "%d") if may_open_with_year else ("%m", "%d", year)
    usual, unusual = (found[2].join(it) + clock for it in (("%d", "%m", year), other))
    remark = (
        f"stays text, since {example} may have its day or its "
        f"{'year' if may_open_with_year else 'month'} first. Cast it with "
        f"strptime(column, '{usual}') or strptime(column, '{unusual}')"
    )
    return Typed(values=values, remark=remark)


def _date(text: str, day_first: bool) -> str | None:
    hour = clock = ""
    if found := _ISO.fullmatch(text.removeprefix(EXACT)):
        year, month, day, hour, clock = found.groups("")
    elif found := _NUMERIC.fullmatch(text):
        day, sign, month, year, hour, clock = found.groups("")
        if sign == "." and len(year) == 2 and len(day + month) < 4:  # A version or a clause.
            return None
        day, month = (day, month) if day_first or sign == "." else (month, day)
    elif found := _DAY_FIRST.fullmatch(text) or _MONTH_FIRST.fullmatch(text):
        day, name, year = found.groups() if found.re is _DAY_FIRST else found.group(2, 1, 3)
        month = str(next((n for n, it in enumerate(MONTHS, 1) if it.startswith(name.lower())), 0))
    else:
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < CENTURY_TURNS_AT else 1900
    with suppress(ValueError):
        return f"{date(century + int(year), int(month), int(day))} {hour}{clock}".rstrip()
    return None
