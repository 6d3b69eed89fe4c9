"""JSON that people may have edited: strict reading, faithful writing, and the line of a value."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

Tree = dict[str, Any]
Steps = Sequence[str | int]

_SEPARATORS = re.compile(r"[\s,:]*")
_SKIPPER = json.JSONDecoder()


class NotJson(Exception):
    def __init__(self, line: int, problem: str) -> None:
        self.line = line
        self.problem = problem


class _Unfaithful(Exception):
    """Python reads this, but would not write it back as it stood."""


def decode_text(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise NotJson(data.count(b"\n", 0, error.start) + 1, "the text is not UTF-8") from None


def parse(text: str) -> Any:
    try:
        try:
            return json.loads(
                text, object_pairs_hook=_object, parse_float=_finite, parse_constant=_finite
            )
        except _Unfaithful:
            json.loads(text)  # The search below relies on sound syntax.
            position, problem = next(_unfaithful_places(text, _skip(text, 0)))
            raise NotJson(_line_at(text, position), problem) from None
    except json.JSONDecodeError as error:
        raise _explained(text, error) from None
    except (RecursionError, ValueError):
        raise NotJson(1, "a value is nested too deeply or is too long") from None


def serialize(tree: object) -> bytes:
    try:
        return msgspec.json.format(msgspec.json.encode(tree), indent=2) + b"\n"
    except UnicodeEncodeError:
        # JavaScript cuts descriptions in the middle of an emoji, and only escapes can say that.
        return json.dumps(tree, indent=2).encode() + b"\n"


def line_of(text: str, steps: Steps) -> int:
    """Return the line of the value that `steps` lead to, or of the last one found on the way."""
    position = _skip(text, 0)
    for step in steps:
        position = next((at for key, at in _members(text, position) if key == step), position)
    return _line_at(text, position)


def _object(pairs: list[tuple[str, Any]]) -> Tree:
    tree = dict(pairs)
    if len(tree) < len(pairs):
        raise _Unfaithful
    return tree


def _finite(literal: str) -> float:
    if not math.isfinite(number := float(literal)):
        raise _Unfaithful
    return number


def _explained(text: str, error: json.JSONDecodeError) -> NotJson:
    before = text[: error.pos].rstrip()
    if before.endswith(",") and text[error.pos : error.pos + 1] in ("]", "}"):
        return NotJson(_line_at(text, len(before)), "a comma stands before a closing bracket")
    if not text[error.pos :].strip():
        return NotJson(error.lineno, "the file ends too early" if before else "the file is empty")
    if text.startswith(("//", "/*", "#", "```"), error.pos):
        return NotJson(error.lineno, "JSON allows no comments or code fences")
    return NotJson(error.lineno, f"{error.msg.removesuffix(' at')} at column {error.colno}")


def _unfaithful_places(text: str, position: int) -> Iterator[tuple[int, str]]:
    if text[position] not in "[{":
        value, _ = _SKIPPER.raw_decode(text, position)
        if isinstance(value, float) and not math.isfinite(value):
            yield position, "the value is not a finite number"
    seen: Counter[str | int] = Counter()
    for key, start in _members(text, position):
        seen[key] += 1
        if seen[key] > 1:
            yield start, f"the key {json.dumps(key)} is given twice"
        yield from _unfaithful_places(text, start)


def _members(text: str, position: int) -> Iterator[tuple[str | int, int]]:
    """Yield each key or index of the container at `position`, with the start of its value."""
    opener, index = text[position], 0
    if opener not in "[{":
        return
    position = _skip(text, position + 1)
    while text[position] not in "]}":
        key: str | int = index
        if opener == "{":
            key, end = _SKIPPER.raw_decode(text, position)
            position = _skip(text, end)
        yield key, position
        position = _skip(text, _SKIPPER.raw_decode(text, position)[1])
        index += 1


def _skip(text: str, position: int) -> int:
    gap = _SEPARATORS.match(text, position)
    return gap.end() if gap else position


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
