"""Finds the file that an argument names."""

import asyncio
from pathlib import Path

from quire_limits.paths import PathPolicy
from quire_model.anchors import (
    Anchor,
    attachment_path,
    parse_anchor,
    parse_place,
    place_sign,
    split_attachment,
)
from quire_model.errors import Code, QuireError
from quire_model.formats import format_of, require_format
from quire_services.documents import Source
from quire_services.runtime import Services


def anchor_of(file_path: str | None, anchor: str | None) -> Anchor | None:
    """Combine the two ways to name a place. Beside `filePath`, an anchor may be a bare `p39.4`."""
    if not anchor:
        return parse_anchor(file_path) if file_path else None
    if file_path and not any(format_of(part) for part in anchor.strip("[] ").split("#")):
        path, place = parse_anchor(file_path).path, anchor.strip("[]# ")
        inner = parse_anchor(f"{path}{place_sign(path)}{place}")
        return inner if split_attachment(inner.path)[1] else Anchor(path, parse_place(place, path))
    return parse_anchor(anchor)


async def locate(services: Services, path: str, password: str | None = None) -> Source:
    services.pool.warm_up()
    file, numbers = split_attachment(path)
    try:
        real = await asyncio.to_thread(services.policy.resolve, file)
    except QuireError as error:
        if error.code == Code.SOURCE_NOT_FOUND:
            raise QuireError(error.code, f"File not found: {path[:300]}\n{error.message}") from None
        raise
    if await asyncio.to_thread(real.is_dir):
        raise QuireError(
            Code.NOT_A_FILE, "That is a folder. Name a file in it: read-doc lists them."
        )
    require_format(real)
    return await services.library.locate(attachment_path(str(real), numbers), password)


async def name_of(services: Services, source: Source) -> str:
    """Return a document's name as anchors spell it."""
    if source.path is None:
        return source.name
    return await asyncio.to_thread(short_name, services.policy, Path(source.spelled))


def short_name(policy: PathPolicy, path: Path) -> str:
    file, numbers = split_attachment(str(path))
    return attachment_path(policy.shortest_name(Path(file)), numbers)
