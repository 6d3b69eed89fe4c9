"""Finds the file that an argument names."""

import asyncio

from quire_model.anchors import Anchor, parse_anchor, parse_place
from quire_model.errors import Code, QuireError
from quire_model.formats import format_of, require_format
from quire_model.places import Place
from quire_services.documents import Source
from quire_services.runtime import Services


def anchor_of(file_path: str | None, anchor: str | None) -> Anchor | None:
    """Combine the two ways to name a place. Beside `filePath`, an anchor may be a bare `p39.4`."""
    if not anchor:
        return parse_anchor(file_path) if file_path else None
    if file_path and not any(format_of(part) for part in anchor.strip("[] ").split("#")):
        path = parse_anchor(file_path).path
        place: Place = parse_place(anchor, path)
        return Anchor(path, place)
    return parse_anchor(anchor)


async def locate(services: Services, path: str) -> Source:
    services.pool.warm_up()
    try:
        real = await asyncio.to_thread(services.policy.resolve, path)
    except QuireError as error:
        if error.code == Code.SOURCE_NOT_FOUND:
            raise QuireError(error.code, f"File not found: {path[:300]}\n{error.message}") from None
        raise
    if await asyncio.to_thread(real.is_dir):
        raise QuireError(
            Code.NOT_A_FILE, "That is a folder. Name a file in it, or use search-docs."
        )
    require_format(real)
    return await services.library.locate(real)


async def name_of(services: Services, source: Source) -> str:
    """Return a file's name as anchors spell it."""
    if source.path is None:
        return source.name
    return await asyncio.to_thread(services.policy.shortest_name, source.path)
