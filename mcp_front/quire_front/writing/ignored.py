"""Undeclared arguments are tolerated, but one may hold the very text that was to be written."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from quire_front.writing.documents import json_in

MAX_NAMED = 10


def warn_of_ignored(given: Mapping[str, Any], parsed: msgspec.Struct) -> list[str]:
    """Return a warning that names the keys of `given`, at any depth, that `parsed` left out."""
    names = [name[:80] for name in dict.fromkeys(_ignored(given, parsed))][:MAX_NAMED]
    return [f"These arguments are unknown and had no effect: {', '.join(names)}."] if names else []


def _ignored(given: Any, parsed: msgspec.Struct) -> Iterator[str]:
    known = dict(zip(parsed.__struct_encode_fields__, msgspec.structs.astuple(parsed), strict=True))
    fields = _decoded(given)
    for key, value in fields.items() if isinstance(fields, dict) else ():
        if key in known:
            for pair in _nested(value, known[key]):
                yield from (f"{key}.{name}" for name in _ignored(*pair))
        elif value not in (None, "", [], {}):
            yield key


def _nested(given: Any, parsed: Any) -> Iterator[tuple[Any, msgspec.Struct]]:
    """Pair each object of one argument with what it was parsed into."""
    structs = parsed if isinstance(parsed, list | tuple) else [parsed]
    if given and structs and isinstance(structs[0], msgspec.Struct):
        objects = _decoded(given)
        yield from zip(objects if isinstance(objects, list) else [objects], structs, strict=False)


def _decoded(given: Any) -> Any:
    return json_in(given) if isinstance(given, str) else given
