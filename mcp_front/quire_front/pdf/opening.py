"""The first steps of `pdf_open`: get the bytes, and clear the way for a refresh."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import PurePosixPath

from quire_front.pdf.handles import Handles
from quire_limits.scratch import remove_tree
from quire_model.errors import Code, QuireError
from quire_model.formats import PDF
from quire_model.pages import ExtractionOptions
from quire_services.documents import Source
from quire_services.documents.sources import SIZE_SETTING, hash_stream
from quire_services.runtime import Services

_MAX_REDIRECTS = 5
_URL = re.compile(r"\s*(?!file:)[a-z][a-z0-9+.-]+://|\s*(?:data|javascript):", re.IGNORECASE)


@asynccontextmanager
async def obtain(services: Services, spelled: str) -> AsyncIterator[tuple[Source, str | None]]:
    """Yield a local file or a download, and the host that the download came from."""
    if not _URL.match(spelled):
        yield await services.library.locate(spelled), None
        return
    from quire_limits.https import Request, checked_url

    url, limit = checked_url(spelled), services.settings.max_document_bytes
    request = Request(
        url=spelled, max_bytes=limit, limit_name=SIZE_SETTING, max_redirects=_MAX_REDIRECTS
    )
    download = services.library.scratch.new_folder() / "download"
    try:
        with download.open("w+b") as stream:
            response = await services.https.send(request, stream.write)
            if not 200 <= response.status < 300:
                raise QuireError(
                    Code.FETCH_FAILED,
                    f"{url.host} answered HTTP {response.status}. Check the address.",
                )
            size = stream.tell()
            stream.seek(0)
            sha256 = await asyncio.to_thread(hash_stream, stream, limit)
        yield (
            Source(PurePosixPath(url.path).name, sha256, size, lambda: download.open("rb")),
            url.host,
        )
    finally:
        remove_tree(download.parent)


async def discard_for_refresh(
    services: Services, source: Source, password: str | None, options: ExtractionOptions
) -> None:
    library = services.library
    ref = await library.document_ref(source, PDF, password, options)
    if ref not in services.shared(Handles).open:
        await library.settled(ref)
        if await asyncio.to_thread(library.store_for(source, password).remove, ref, "deleted"):
            library.failure_cache.forget(ref)
            return
    raise QuireError(Code.ACTIVE_GENERATION, "The document is in use. Close it, then refresh.")
