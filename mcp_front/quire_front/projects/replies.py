"""The JSON replies of the project tools."""

from typing import Any

import msgspec

from quire_front.tool import Reply
from quire_model.errors import Code, QuireError
from quire_services.projects.json_text import serialize


def reply(*shapes: object, **fields: object) -> Reply:
    """Reply with one object, of the fields of `shapes` and then `fields`."""
    merged: dict[str, Any] = {"success": True}
    for shape in (*shapes, fields):
        merged |= msgspec.to_builtins(shape)
    return stored_reply(merged)


def stored_reply(tree: object) -> Reply:
    """Reply with values from project files, which may hold half of a surrogate pair."""
    return Reply(serialize(tree).decode().rstrip())


def required(value: str | None, name: str, action: str) -> str:
    if value is None or not value.strip():
        raise QuireError(Code.INVALID_ARGUMENTS, f'The action "{action}" needs `{name}`.')
    return value.strip()
