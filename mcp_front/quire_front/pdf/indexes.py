"""The search indexes of the last few PDFs searched. They are rebuilt from the cached pages."""

import asyncio
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from quire_model.identity import Ref
from quire_model.parts import Info, Part
from quire_services.documents import Document
from quire_services.runtime import Services

if TYPE_CHECKING:
    from quire_services.search.element_search import ElementIndex

MAX_INDEXED_PAGES = 6000  # In all. The newest index stays whatever its size.
MAX_INDEXES = 16


class Indexes:
    def __init__(self, services: Services) -> None:
        self._indexes: dict[tuple[Ref, tuple[int, ...]], ElementIndex] = {}
        self._building = asyncio.Lock()

    async def index_of(self, document: Document, pages: list[int]) -> "ElementIndex":
        readable = tuple(number for number in pages if number in document.extracted)
        key = (document.ref, readable)
        if key not in self._indexes:
            async with self._building:  # One at a time bounds memory, and builds none twice.
                if key not in self._indexes:
                    self._indexes[key] = await document.reading(
                        partial(_build, document.info), readable
                    )
        index = self._indexes[key] = self._indexes.pop(key)
        while len(self._indexes) > 1 and self._is_over_limit():
            del self._indexes[next(iter(self._indexes))]
        return index

    def forget(self, ref: Ref) -> None:
        self._indexes = {key: index for key, index in self._indexes.items() if key[0] != ref}

    def _is_over_limit(self) -> bool:
        page_count = sum(len(pages) for _, pages in self._indexes)
        return len(self._indexes) > MAX_INDEXES or page_count > MAX_INDEXED_PAGES


def _build(info: Info, pages: Iterable[Part]) -> "ElementIndex":
    from quire_services.search.element_search import ElementIndex  # Slow, so not on the event loop.

    return ElementIndex(info, pages)
