"""Which numbers that open paragraphs count clauses. The others are prices, terms or dates."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from quire_model.numerals import roman_value

MAX_STEP = 3  # A few clauses may have been struck out.
_PARTS = re.compile(r"(?:([^\W\d]{3,}|§) *(?=\d| \w))? ?\(?([\d.]*\d|[a-zA-Z]{1,6})([.:)]?)")
_LETTER = re.compile(r"([a-z])\1?")
_ROMAN = re.compile("[ivxlc]+")


class _Count(NamedTuple):
    series: tuple[str, ...]  # What all the numbers of one list share.
    steps: tuple[int, ...]  # 2.4 is (2, 4).


def in_sequence(numbers: Sequence[str]) -> list[bool]:
    """Tell of each number whether it opens a list, or goes on from one that does."""
    counts = []
    latest: dict[tuple[str, ...], tuple[int, ...]] = {}
    by_depth: dict[int, tuple[int, ...]] = {}
    for readings in map(_readings, numbers):
        fitting = [it for it in readings if _fits(it, latest.get(it.series), by_depth)]
        counts.append(bool(fitting) or not readings)  # Only a list's own marker has another form.
        for series, steps in fitting:
            latest[series] = steps
            if "digits" in series:
                by_depth[len(steps)] = steps
    return counts


def _fits(
    count: _Count, earlier: tuple[int, ...] | None, by_depth: Mapping[int, tuple[int, ...]]
) -> bool:
    (label, *_), steps = count
    is_first_child = steps[-1] == 1 and by_depth.get(len(steps) - 1) == steps[:-1]
    if label or is_first_child or set(steps) == {1}:
        return True
    # One step goes up, and all that follow it start again.
    at = next((at for at, it in enumerate(earlier or ()) if it != steps[at]), None)
    if earlier is None or at is None:
        return False
    return 0 < steps[at] - earlier[at] <= MAX_STEP and set(steps[at + 1 :]) <= {1}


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
