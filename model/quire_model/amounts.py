"""Amounts as people write them: (1,577), 1.234,56 €, 12% or 30.00-."""

import re
from typing import Literal, NamedTuple

DecimalSign = Literal[".", ","]
MAX_AMOUNT_CHARS = 48

CURRENCY = (
    r"[A-Z]{0,2}[$€£¥₹₩₽₪₺]|zł|kr\.?|Kč|Ft"
    r"|USD|EUR|GBP|CHF|JPY|CAD|AUD|NZD|SGD|HKD|CNY|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR"
)
_AMOUNT = re.compile(
    rf"(?P<before>[-−–+(]?) ?(?P<lead>{CURRENCY})? ?(?P<inner>[-−–+(]?) ?"
    r"(?P<digits>[0-9](?:[0-9.,'’ ]*[0-9])?|[.,][0-9]+)(?P<power>[eE][-+]?[0-9]{1,2})? ?"
    rf"(?P<close>\)?) ?(?P<unit>%|{CURRENCY})? ?(?P<after>[-−)]?)"
)
_NOTHING = re.compile(
    rf"(?:{CURRENCY})? ?(?:[-–—−]{{1,3}}|(?i:n/?a|n\.a\.|nil|none|null)) ?(?:%|{CURRENCY})?"
)
_DIGITS = {
    sign: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[{group}'’ ][0-9]{{3}})+"
        rf"|[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}})"
        rf"(?:[{sign}]([0-9]+))?"
    )
    for sign, group in (".,", ",.")
}
_GROUPING = str.maketrans("", "", ".,'’ ")
# Fixed spaces, and the full-width forms of ASCII.
_PLAIN_FORMS = dict.fromkeys((0xA0, 0x202F, 0x2009), 32) | {
    it + 0xFEE0: it for it in range(33, 127)
}


class Amount(NamedTuple):
    digits: str
    is_negative: bool
    unit: str  # A currency, "%" or nothing.
    power: str = ""

    def written(self, decimal: DecimalSign) -> str | None:
        """Return it as a plain number, or None if it cannot have that decimal sign."""
        if not (found := _DIGITS[decimal].fullmatch(self.digits)):
            return None
        whole, fraction = found[1].translate(_GROUPING) or "0", found[2] or ""
        if self.unit == "%":
            whole, fraction = whole[:-2] or "0", whole[-2:].zfill(2) + fraction
        return f"{'-' * self.is_negative}{whole}{'.' * bool(fraction)}{fraction}{self.power}"


def read_amount(text: str) -> Amount | None:
    found = (
        _AMOUNT.fullmatch(text.translate(_PLAIN_FORMS)) if len(text) <= MAX_AMOUNT_CHARS else None
    )
    if not found:
        return None
    before, lead, inner, digits, power, close, unit, after = found.groups("")
    signs = before + inner + close + after
    if (lead and unit) or (len(signs) > 1 and signs != "()") or signs in ("(", ")"):
        return None
    return Amount(digits, signs not in ("", "+"), lead or unit, power)


def stands_for_nothing(text: str) -> bool:
    return _NOTHING.fullmatch(text) is not None
