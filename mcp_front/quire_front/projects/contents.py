"""The documents that project tools are pointed at."""

import asyncio
from pathlib import Path

from quire_front.services import Services
from quire_model.errors import QuireError
from quire_model.office import Entry
from quire_retrieval.documents import open_document
from quire_retrieval.library.sources import Source


async def entries_of(services: Services, source: Source) -> list[Entry]:
    """Return all of a document. A lost page would pass for a deleted one, so it is an error."""
    entries: list[Entry] = []
    async with open_document(services.library, source) as document:
        async for part in document.parts():
            for warning in part.warnings:
                if warning.code == "page_extraction_failed":
                    raise QuireError("DOCUMENT_INCOMPLETE", warning.message)
            entries += part.entries
    return entries


async def named_path(services: Services, file_path: str | None) -> Path | None:
    """Resolve an optional `filePath`, whose file may have gone since the project noted it."""
    if not file_path:
        return None
    try:
        return await asyncio.to_thread(services.policy.resolve, file_path)
    except QuireError:
        return await asyncio.to_thread(services.policy.resolve_for_writing, file_path)
