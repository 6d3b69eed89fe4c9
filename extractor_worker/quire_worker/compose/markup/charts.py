"""A fenced `chart` block: the chart keys of create-excel, and a small table."""

import csv
import re
from contextlib import suppress
from typing import Any

import msgspec

from quire_model.errors import Code, QuireError
from quire_model.workbooks import ChartKind
from quire_worker.compose.content import Chart

MAX_ROWS = 200
MAX_SERIES = 8
_KEY = re.compile(r"(type|title|range|at)\s*[:=]\s*(.*)", re.IGNORECASE)
_RULE = re.compile(r"[|:\s-]+")
# Only one way to read it: a point before decimals, and commas between thousands.
_NUMBER = re.compile(r"[-−+]?[$€£¥]?[-−]?((?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?)\s?[%€]?")
_EXAMPLE = "Write `type: column`, `title: …` and then a table, with labels in its first column"


class _Spec(msgspec.Struct, forbid_unknown_fields=True):
    type: ChartKind = "column"
    title: str | None = None
    data: list[list[str | int | float | None]] = []


def read_chart(text: str) -> Chart:
    try:
        keys = msgspec.json.decode(text) if text.lstrip().startswith("{") else _keys_in(text)
        spec = msgspec.convert(keys, _Spec)
    except msgspec.MsgspecError as error:
        raise _invalid(f"{str(error)[:200]}. {_EXAMPLE}") from None
    header, *rows = [
        ["" if it is None else str(it).strip() for it in row] for row in spec.data or [[]]
    ]
    if not (0 < len(rows) <= MAX_ROWS and 1 < len(header) <= MAX_SERIES + 1):
        raise _invalid(f"It needs 1 to {MAX_ROWS} rows of 1 to {MAX_SERIES} numbers. {_EXAMPLE}")
    for row in (it for it in rows if len(it) != len(header)):
        raise _invalid(
            f"The row {row[0][:40]!r} has {len(row)} cells, and the header {len(header)}"
        )
    values = tuple(tuple(_number(row[at]) for row in rows) for at in range(1, len(header)))
    if spec.type in ("pie", "doughnut") and (
        len(values) > 1 or any(it and it < 0 for it in values[0])
    ):
        raise _invalid("A pie or doughnut shows one column of numbers, none of them negative")
    if not all(any(it is not None for it in series) for series in values):
        raise _invalid("One of its columns has no numbers")
    labels = tuple(row[0] for row in rows)
    return Chart(
        kind=spec.type,
        title=spec.title or ", ".join(header[1:4]),
        header=tuple(header),
        labels=labels,
        values=values,
        places=tuple(_number(it) or 0 for it in labels) if spec.type == "scatter" else (),
        unit="%" * all(it.endswith("%") for row in rows for it in row[1:] if it),
    )


def _keys_in(text: str) -> dict[str, Any]:
    keys: dict[str, Any] = {"data": []}
    for line in filter(None, map(str.strip, text.splitlines())):
        if not keys["data"] and (found := _KEY.fullmatch(line)):
            name, value = found[1].lower(), found[2].strip("\"' ")
            keys[name] = value.lower() if name == "type" else value
        elif "|" in line:
            keys["data"] += [line.removeprefix("|").removesuffix("|").split("|")] * (
                not _RULE.fullmatch(line)
            )
        else:
            keys["data"] += csv.reader(
                [line], delimiter="\t" if "\t" in line else ",", skipinitialspace=True
            )
    return keys


def _number(text: str) -> float | None:
    bare = text.removeprefix("(").removesuffix(")")
    with suppress(ValueError):
        if found := _NUMBER.fullmatch(bare):
            is_negative = bare != text or any(sign in bare for sign in "-−")
            return float(found[1].replace(",", "")) * (-1 if is_negative else 1)
    if text:
        raise _invalid(
            f"{text[:40]!r} is no number. Write it like 1,234.5, and put units in the header"
        )
    return None


def _invalid(cause: str) -> QuireError:
    return QuireError(Code.INVALID_CHART, f"The chart block cannot be drawn. {cause}.")
