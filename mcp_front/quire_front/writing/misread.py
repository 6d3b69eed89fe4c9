"""Arguments are parsed leniently. This refuses what that would rearrange."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec

from quire_front.writing.documents import invalid, json_in


def refuse_flat_rows(given: Mapping[str, Any], parsed: msgspec.Struct) -> None:
    for name, value, result in _fields(given, parsed):
        if _lacks_rows(value, result):
            rows = 'a list of rows, such as [["West", 8]]'
            wanted = f"a list of tables, each {rows}" if name.endswith("tables") else rows
            raise invalid(f"`{name}` lacks one level of brackets. Give {wanted}")


def _fields(given: Any, parsed: msgspec.Struct, prefix: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Yield each key at any depth, with its value as it was given and as it was parsed."""
    known = dict(zip(parsed.__struct_encode_fields__, msgspec.structs.astuple(parsed), strict=True))
    fields = _decoded(given)
    for key, value in fields.items() if isinstance(fields, dict) else ():
        result = known.get(key)
        yield prefix + key, value, result
        structs: Sequence[Any] = result if isinstance(result, list | tuple) else [result]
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
