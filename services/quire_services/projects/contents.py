"""The documents that project tools are pointed at."""

import asyncio
from pathlib import Path

from quire_model.errors import Code, QuireError
from quire_model.parts import Entry
from quire_services.documents.gaps import Gap, describe_gaps, gap_in
from quire_services.documents.sources import Source
from quire_services.projects.blueprints import learn
from quire_services.projects.json_text import Tree
from quire_services.runtime import Services


async def entries_of(services: Services, source: Source) -> tuple[list[Entry], str | None]:
    """Return all of a document, and word of any pages that are illegible in part.

    A page that failed or was skipped would pass for a deleted one, so it is an error.
    """
    entries: list[Entry] = []
    illegible: list[Gap] = []
    async with services.library.open(source) as document:
        async for part in document.parts():
            if gap := gap_in(part):
                if gap.cause != "illegible":
                    raise QuireError(Code.DOCUMENT_INCOMPLETE, str(gap))
                illegible.append(gap)
            entries += part.entries
    return entries, describe_gaps(illegible) or None


async def named_path(services: Services, file_path: str | None) -> Path | None:
    """Resolve an optional `filePath`, whose file may have gone since the project noted it."""
    if not file_path:
        return None
    try:
        return await asyncio.to_thread(services.policy.resolve, file_path)
    except QuireError:
        return await asyncio.to_thread(services.policy.resolve_for_writing, file_path)


async def learn_blueprint(
    services: Services, file_path: str, name: str, description: str | None
) -> Tree:
    """Store a document's structure, and return the blueprint as stored."""
    source = await services.library.locate(file_path)
    entries, _ = await entries_of(services, source)
    structure = await asyncio.to_thread(learn, entries)
    save = services.project.blueprints.save
    return await asyncio.to_thread(save, name, structure, str(source.path), description)
