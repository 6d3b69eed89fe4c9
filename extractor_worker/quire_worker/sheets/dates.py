"""Excel's serial numbers of days, and the dates, times and durations that they are shown as."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

_DATE_TOKEN = re.compile(r"y+|m+|d+|h+|s+|am/pm|a/p|\[(?:h+|m+|s+)\]", re.IGNORECASE)
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_DAY_SECONDS = 86_400
_LAST_SERIAL_1904 = 2_957_003  # 31 December 9999.
_LAST_SERIAL_1900 = 2_958_465
_ZERO_1900, _ZERO_1904 = datetime(1899, 12, 30), datetime(1904, 1, 1)
_FALSE_LEAP_DAY = 60  # Excel keeps Lotus 1-2-3's 29 February 1900.


def to_serial(moment: datetime, date1904: bool) -> float:
    """Excel has no time zones, so a moment counts as its clock reads."""
    zero = _ZERO_1904 if date1904 else _ZERO_1900
    days = (moment.replace(tzinfo=None) - zero) / timedelta(days=1)
    return days - (not date1904 and 1 <= days < _FALSE_LEAP_DAY + 1)


def is_on_calendar(serial: float, date1904: bool) -> bool:
    return 0 <= serial < (_LAST_SERIAL_1904 if date1904 else _LAST_SERIAL_1900) + 0.99999


def is_date_token(token: str) -> bool:
    return bool(_DATE_TOKEN.fullmatch(token))


def date_display(
    tokens: Sequence[str], literals: Sequence[str], date1904: bool
) -> Callable[[float], str | None]:
    """Return a display that gives None for a number beyond the calendar."""
    codes = _codes(tokens)
    twelve_hours = any(code in ("am/pm", "a/p") for code in codes)
    places = codes.count("0")
    scale = 10**places

    def display(serial: float) -> str | None:
        if not is_on_calendar(serial, date1904):
            return None
        total, fraction = divmod(round(serial * _DAY_SECONDS * scale), scale)
        days, seconds = divmod(total, _DAY_SECONDS)
        decimals = iter(f"{fraction:0{places}}")
        pieces = []
        for code, literal in zip(codes, literals, strict=True):
            if not code:
                pieces.append(literal)
            elif code == "0":
                pieces.append(next(decimals))
            elif code[0] == "[":
                pieces.append(f"{total // _SECONDS[code[1]]:0{len(code) - 2}}")
            elif code[0] in "ymd":
                pieces.append(_calendar_part(code, days, date1904))
            else:
                pieces.append(_clock_part(code, seconds, twelve_hours))
        return "".join(pieces)

    return display


def _codes(tokens: Sequence[str]) -> list[str]:
    """Return the tokens' codes: "" for a literal, "n" for minutes, "0" for a second's decimal."""
    codes = [token.lower() if is_date_token(token) else "" for token in tokens]
    used = [index for index, code in enumerate(codes) if code]
    units = ["", *(codes[index].lstrip("[")[0] for index in used), ""]
    for position, index in enumerate(used, 1):
        if codes[index] in ("m", "mm") and (
            units[position - 1] == "h" or units[position + 1] == "s"
        ):
            codes[index] = "n" * len(codes[index])
    for index, token in enumerate(tokens):
        if token == "0" and index and (tokens[index - 1] == "." or codes[index - 1] == "0"):
            codes[index] = "0"
    return codes


def _calendar_part(code: str, days: int, date1904: bool) -> str:
    if date1904:
        day = _ZERO_1904 + timedelta(days)
    else:
        day = _ZERO_1900 + timedelta(days + (days < _FALSE_LEAP_DAY))
    size = len(code)
    if code[0] == "y":
        return str(day.year) if size > 2 else f"{day.year % 100:02}"
    if size <= 2:
        leap = days == _FALSE_LEAP_DAY and not date1904
        return f"{day.month if code[0] == 'm' else day.day + leap:0{size}}"
    # In English on any machine, since a worker never sets a locale for times.
    name = day.strftime("%B" if code[0] == "m" else "%A")
    return name[:3] if size == 3 else name[0] if code == "mmmmm" else name


def _clock_part(code: str, seconds: int, twelve_hours: bool) -> str:
    hour = seconds // 3600
    if code[0] == "a":
        return code.upper().split("/")[hour >= 12]
    values = {"h": (hour % 12 or 12) if twelve_hours else hour, "n": seconds // 60 % 60}
    return f"{values.get(code[0], seconds % 60):0{min(len(code), 2)}}"
