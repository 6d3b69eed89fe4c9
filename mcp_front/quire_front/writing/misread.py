"""Arguments are parsed leniently. This notices where that would lose or rearrange content."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from quire_front.writing.documents import invalid, json_in

MAX_NAMED = 10
_UNKNOWN = object()


def check_parsed(given: Mapping[str, Any], parsed: msgspec.Struct) -> list[str]:
    """Refuse cells that come without rows, and return a warning that names the unknown keys."""
    unknown: dict[str, None] = {}
    for name, value, result in _fields(given, parsed):
        if result is _UNKNOWN and value not in (None, "", [], {}):
            unknown[name[:80]] = None
        elif _lacks_rows(value, result):
            rows = 'a list of rows, such as [["West", 8]]'
            wanted = f"a list of tables, each {rows}" if name.endswith("tables") else rows
            raise invalid(f"`{name}` lacks one level of brackets. Give {wanted}")
    names = ", ".join(list(unknown)[:MAX_NAMED])
    return [f"These arguments are unknown and had no effect: {names}."] if names else []


def _fields(given: Any, parsed: msgspec.Struct, prefix: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Yield each key at any depth, with its value as it was given and as it was parsed."""
    known = dict(zip(parsed.__struct_encode_fields__, msgspec.structs.astuple(parsed), strict=True))
    fields = _decoded(given)
    for key, value in fields.items() if isinstance(fields, dict) else ():
        result = known.get(key, _UNKNOWN)
        yield prefix + key, value, result
        structs = result if isinstance(result, list | tuple) else [result]
        if structs and isinstance(structs[0], msgspec.Struct):
            for item, struct in zip(_items(value), structs, strict=False):
                yield from _fields(item, struct, f"{prefix}{key}.")


def _lacks_rows(given: Any, parsed: Any) -> bool:
    """Parsing makes a row of each such cell, which turns a row into a column."""
    rows = [given]
    while isinstance(parsed, list) and parsed and isinstance(parsed := parsed[0], list):
        rows = [item for holder in rows for item in _items(holder)]
    return len(rows) > 1 and not any(isinstance(_decoded(row), list) for row in rows)


def _items(given: Any) -> list[Any]:
    decoded = _decoded(given)
    return decoded if isinstance(decoded, list) else [given]


def _decoded(given: Any) -> Any:
    return json_in(given) if isinstance(given, str) else given
