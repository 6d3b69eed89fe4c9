"""What a tool module declares, and what its handler is given and gives back."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Generic, TypeVar

import msgspec

from quire_front.timing import Timing
from quire_model.errors import QuireError
from quire_model.jobs import Picture
from quire_services.deadlines import Progress, no_progress
from quire_services.projects.json_text import serialize
from quire_services.runtime import Services


class Arguments(msgspec.Struct, kw_only=True, rename="camel"):
    """Base of a tool's arguments, from which its input schema is generated."""


_AMPLE_REPLY_BYTES = 2**31

ArgumentsT = TypeVar("ArgumentsT", bound=Arguments)


class Call(msgspec.Struct, kw_only=True):
    services: Services
    name: str  # As called, which may be an alias.
    raw_arguments: Mapping[str, Any]
    progress: Progress = no_progress
    timing: Timing = msgspec.field(default_factory=Timing)


class ResourceLink(msgspec.Struct, frozen=True):
    uri: str
    name: str
    description: str
    mime_type: str


class Reply(msgspec.Struct, frozen=True):
    text: str
    attachment: Picture | ResourceLink | None = None
    structured: dict[str, Any] | None = None
    is_error: bool = False


def reply_bytes(asked: int | None, default: int) -> int:
    """Return the room for a reply. Any number may be asked for, to mean that there is no limit."""
    return min(asked or default, _AMPLE_REPLY_BYTES)


def json_reply(value: object, *, is_error: bool = False) -> Reply:
    return Reply(serialize(msgspec.to_builtins(value)).decode().rstrip(), is_error=is_error)


def json_success(*shapes: object, **fields: object) -> Reply:
    """Reply with one object, of the fields of `shapes` and then `fields`."""
    merged: dict[str, Any] = {"success": True}
    for shape in (*shapes, fields):
        merged |= msgspec.to_builtins(shape)
    return json_reply(merged)


def present(**fields: object) -> dict[str, object]:
    """Keep the fields that are neither empty nor false."""
    return {name: value for name, value in fields.items() if value}


def text_failure(call: Call, error: QuireError) -> Reply:
    return Reply(f"Error: {error.line}", is_error=True)


def json_failure(call: Call, error: QuireError) -> Reply:
    failure = {"success": False, "error": error.code, **error.details, "message": error.message}
    return json_reply(failure, is_error=True)


class Alias(msgspec.Struct, frozen=True):
    """Another name for a tool: callable, but not listed."""

    name: str
    defaults: Mapping[str, Any] = {}
    forced: Mapping[str, Any] = {}


class Tool(msgspec.Struct, Generic[ArgumentsT], kw_only=True, frozen=True):
    name: str
    title: str
    description: str
    arguments: type[ArgumentsT]
    run: Callable[[Call, ArgumentsT], Awaitable[Reply]]
    failure: Callable[[Call, QuireError], Reply] = json_failure
    output_schema: Callable[[], dict[str, Any]] | None = None  # Of `Reply.structured`.
    aliases: tuple[Alias, ...] = ()
    read_only: bool = True
    read_only_form: "Tool[Any] | None" = None  # What `--read-only` offers in its place.
    destructive: bool = False
    idempotent: bool = True
    open_world: bool = False
