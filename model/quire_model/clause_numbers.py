"""Which numbers that open paragraphs count clauses. The others are prices, terms or dates."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from quire_model.numerals import roman_value

_PARTS = re.compile(r"(?:([^\W\d]{3,}|§) *(?=\d| \w))? ?\(?([\d.]*\d|[a-zA-Z]{1,6})([.:)]?)")
_LETTER = re.compile(r"([a-z])\1?")
_ROMAN = re.compile("[ivxlc]+")


class _Count(NamedTuple):
    series: tuple[str, ...]  # What all the numbers of one list share.
    steps: tuple[int, ...]  # 2.4 is (2, 4).


def in_sequence(numbers: Sequence[str]) -> list[bool]:
    """Tell of each number whether it opens a list, or is next to its neighbour in one."""
    readings = list(map(_readings, numbers))
    counts = [not it for it in readings]  # Only a list's own marker has another form.
    latest: dict[tuple[str, ...], tuple[int, tuple[int, ...]]] = {}
    by_depth: dict[int, tuple[int, ...]] = {0: ()}
    for at, own in enumerate(readings):
        fitting = []
        for count in own:
            series, steps = count
            before, earlier = latest.get(series, (at, ()))
            if earlier == (*steps[:-1], steps[-1] - 1):
                counts[before] = True
                fitting.append(count)
            elif steps[-1] == 1 and by_depth.get(len(steps) - 1) == steps[:-1]:
                fitting.append(count)
        counts[at] |= bool(fitting)
        for series, steps in fitting or own:
            latest[series] = (at, steps)
            if "digits" in series:
                by_depth[len(steps)] = steps
    return counts


def _readings(number: str) -> list[_Count]:
    """(i) is the ninth letter, or the first numeral."""
    if not (found := _PARTS.fullmatch(number.strip())):
        return []
    label, core, closer = (found[1] or "").lower(), found[2], found[3].strip(".:")
    if core[0].isdigit():
        steps = tuple(int(it[:9]) for it in core.removesuffix(".0").split(".") if it)
        return [_Count((label, closer, "digits", str(len(steps))), steps)]
    readings, series, core = [], (label, closer, str(core.isupper())), core.lower()
    if _LETTER.fullmatch(core):
        value = ord(core[0]) - ord("a") + 1 + 26 * (len(core) - 1)
        readings.append(_Count((*series, "letters"), (value,)))
    if _ROMAN.fullmatch(core):
        readings.append(_Count((*series, "numerals"), (roman_value(core),)))
    return readings
