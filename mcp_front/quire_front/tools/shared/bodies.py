"""The arguments that hold a document's text: `content`, `paragraphs` and `tables`."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from quire_front.arguments import json_in, parse_arguments
from quire_model.errors import invalid_arguments
from quire_model.writing import MAX_BODY_CHARACTERS, Body, BodyItem, Rows

# Objects are checked here and not in the schema, which every client pays for in tokens.
Paragraphs = list[str | dict[str, Any]] | str | None
Tables = Annotated[list[list[list[Any]]], Meta(description="Each is rows of cells, header first")]

_ENTRY_KEYS = {field.encode_name for field in msgspec.structs.fields(BodyItem)}
_STYLING_KEYS = {"headingLevel", "bold", "italics", "underline", "alignment", "size", "color"}


def body_of(content: str | None, paragraphs: Paragraphs, tables: Sequence[Any]) -> Body:
    if isinstance(paragraphs, str):
        decoded = json_in(paragraphs)
        is_list = isinstance(decoded, list) and all(isinstance(e, str | dict) for e in decoded)
        paragraphs = decoded if is_list else [paragraphs]
    given = [*([content] if content else []), *(paragraphs or ())]
    try:
        rows = msgspec.convert(tables, tuple[Rows, ...])
    except msgspec.ValidationError as error:
        raise invalid_arguments(f"Cells of `tables` are text or numbers: {error}") from None
    body = Body(entries=tuple(_entry(entry) for entry in given), tables=rows)
    if _size(body) > MAX_BODY_CHARACTERS:
        raise invalid_arguments(
            f"The text is over {MAX_BODY_CHARACTERS:,} characters. Write it in parts, with "
            "edit-doc's append"
        )
    return body


def _entry(given: str | dict[str, Any]) -> str | BodyItem:
    if isinstance(given, str):
        decoded = json_in(given)
        # Other JSON is text that the writer wants shown.
        if not isinstance(decoded, dict) or not decoded or decoded.keys() - _ENTRY_KEYS:
            return given
        given = decoded
    entry = parse_arguments(given, BodyItem, "paragraphs[].")
    if not given.keys() & (_ENTRY_KEYS - _STYLING_KEYS):
        raise invalid_arguments(
            f"An object in `paragraphs` has no `text`, only {sorted(given)[:10]}"
        )
    return entry


def _size(body: Body) -> int:
    try:
        return len(msgspec.json.encode(body).decode())
    except UnicodeEncodeError:
        raise invalid_arguments(
            "The text holds half of a surrogate pair. Send whole characters"
        ) from None
