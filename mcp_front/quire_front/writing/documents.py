"""What create-doc, create-markdown and edit-doc share: from their arguments to a worker's job."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar
from urllib.parse import unquote

import msgspec
from msgspec import Meta

from quire_front.arguments import parse_arguments
from quire_model.errors import Code, QuireError
from quire_model.presets import PRESETS, Preset, preset_named
from quire_model.style_overrides import restyled
from quire_model.writing import (
    MAX_BODY_CHARACTERS,
    MAX_IMAGES,
    Body,
    BodyItem,
    ImageList,
    ListImages,
    Rows,
    Supplies,
    WritingJob,
)
from quire_services.documents.sources import SIZE_SETTING
from quire_services.projects.records import Citation
from quire_services.runtime import Services

Result = TypeVar("Result")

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
        raise invalid(f"Cells of `tables` are text or numbers: {error}") from None
    body = Body(entries=tuple(_entry(entry) for entry in given), tables=rows)
    if _size(body) > MAX_BODY_CHARACTERS:
        raise invalid(
            f"The text is over {MAX_BODY_CHARACTERS:,} characters. Write it in parts, with "
            "edit-doc's append"
        )
    return body


def warn_of_preset(name: str | None) -> list[str]:
    if name and name.strip().lower() not in PRESETS:
        return [f"There is no preset {name[:40]!r}, so minimal was used."]
    return []


def preset_of(name: str | None, style: Mapping[str, Any] | None, warnings: list[str]) -> Preset:
    warnings += warn_of_preset(name)
    return restyled(preset_named(name), style) if style else preset_named(name)


async def supplies_for(
    services: Services, bodies: Sequence[Body], cited: Sequence[Citation]
) -> Supplies:
    """Read the pictures that the bodies show, under the path policy."""
    images: dict[str, bytes] = {}
    written = msgspec.json.encode(bodies)
    if b"![" in written or b'"image":' in written:  # Most bodies need no second worker.
        paths = (await run_job(services, ListImages(bodies=tuple(bodies)), ImageList)).paths
        if len(paths) > MAX_IMAGES:
            raise invalid(f"One call takes {MAX_IMAGES} pictures. Add the rest with edit-doc")
        room = services.settings.max_document_bytes
        for path in paths:
            images[path] = await read_input(services, path, "picture", room)
            room -= len(images[path])
    return Supplies(images=images, footnotes=footnotes_of(cited))


def footnotes_of(cited: Sequence[Citation]) -> dict[str, str]:
    return {citation.key: citation.footnote for citation in cited}


async def read_input(services: Services, spelled: str, kind: str, max_bytes: int) -> bytes:
    def read() -> bytes:
        try:
            path = services.policy.resolve(spelled)
        except QuireError:  # Markdown spells a space in a path as %20.
            path = services.policy.resolve(unquote(spelled))
        return services.policy.read(path, max_bytes, SIZE_SETTING)

    try:
        return await asyncio.to_thread(read)
    except QuireError as error:
        raise QuireError(error.code, f"The {kind} {spelled[:200]}: {error.message}") from None


async def run_job(services: Services, job: WritingJob, result: type[Result]) -> Result:
    try:
        return await services.pool.run(job, result)
    except OverflowError:
        raise invalid("A cell holds a number of 20 digits or more. Give it as text") from None


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _entry(given: str | dict[str, Any]) -> str | BodyItem:
    if isinstance(given, str):
        decoded = json_in(given)
        # Other JSON is text that the writer wants shown.
        if not isinstance(decoded, dict) or not decoded or decoded.keys() - _ENTRY_KEYS:
            return given
        given = decoded
    entry = parse_arguments(given, BodyItem, "paragraphs[].")
    if not given.keys() & (_ENTRY_KEYS - _STYLING_KEYS):
        raise invalid(f"An object in `paragraphs` has no `text`, only {sorted(given)[:10]}")
    return entry


def json_in(text: str) -> Any:
    """Return the value of a string that holds JSON, as some clients send objects, or else None."""
    with suppress(msgspec.DecodeError, RecursionError, UnicodeEncodeError):
        return msgspec.json.decode(text)
    return None


def _size(body: Body) -> int:
    try:
        return len(msgspec.json.encode(body).decode())
    except UnicodeEncodeError:
        raise invalid("The text holds half of a surrogate pair. Send whole characters") from None


def invalid(message: str) -> QuireError:
    return QuireError(Code.INVALID_ARGUMENTS, f"{message}.")
