"""A cursor is pinned to the pages that were ready when its chain began, so replay stays exact."""

import hashlib
from collections.abc import Collection

import msgspec

from quire_front.pdf.cursors import stale_cursor
from quire_services.documents import Document

_EVERY_PAGE = "all"


async def pin_pages(document: Document, pages: Collection[int]) -> str:
    """Return a short name for a set of pages, which could itself outgrow a cursor."""
    if len(pages) == document.info.part_count:
        return _EVERY_PAGE
    ordered = sorted(pages)
    name = hashlib.sha256(msgspec.json.encode(ordered)).hexdigest()[:24]
    await document.stored.write(f"pin-{name}", ordered)
    return name


async def pinned_pages(document: Document, name: str) -> list[int]:
    if name == _EVERY_PAGE:
        return list(document.all_parts)
    pages = await document.stored.read(f"pin-{name}", list[int])
    if pages is None:
        raise stale_cursor("belongs to a state that is no longer cached")
    return pages
