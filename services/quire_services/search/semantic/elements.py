"""The cosine of each of a PDF's elements with a query. Vectors are cached beside the pages."""

import asyncio
import time

from quire_model.errors import Code, QuireError
from quire_services.documents import Document
from quire_services.search.element_search import ElementIndex
from quire_services.search.semantic.model import SemanticModel


async def element_cosines(
    model: SemanticModel, document: Document, index: ElementIndex, query: str, seconds: float
) -> list[float]:
    """Return one for each of the index's units, or raise why there are none within `seconds`."""
    deadline = time.monotonic() + seconds
    embedder = await model.embedder(deadline)
    pages, held = index.pages, dict[int, bytes]()
    try:
        async with asyncio.timeout(deadline - time.monotonic()):
            await model.fill(
                document.stored,
                embedder,
                held,
                pages,
                lambda page: [unit.text for unit in index.units_of(page)],
            )
    except TimeoutError:
        raise QuireError(
            Code.SEMANTIC_UNAVAILABLE,
            f"Only {len(held)} of {len(pages)} pages have vectors so far. Search again to go on.",
        ) from None
    return await asyncio.to_thread(embedder.cosines, query, [held[page] for page in pages])
