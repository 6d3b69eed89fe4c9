"""Reading a resource: a picture, the canonical JSON or the full Markdown."""

from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager

import msgspec

from quire_front.pdf.element_types import Asset, FigureView
from quire_front.pdf.element_views import view_page
from quire_front.pdf.envelope import ToolWarning
from quire_front.pdf.export import full_markdown
from quire_front.pdf.handles import Handles
from quire_front.pdf.overview import Overview, PageTotals, document_warnings, overview_fields
from quire_front.pdf.renders import asset_picture
from quire_front.pdf.uris import parse_uri
from quire_model.errors import Code, QuireError
from quire_model.identity import Ref
from quire_model.parts import Part
from quire_services.documents import Document
from quire_services.runtime import Services

MAX_CANONICAL_BYTES = 32 * 2**20  # It is one message, which the front holds several times over.
# The failures which mean that a URI names nothing, and not that reading went wrong.
MISSING = (
    Code.INVALID_RESOURCE_URI,
    Code.MISSING_ASSET,
    Code.DELETED_GENERATION,
    Code.EVICTED_GENERATION,
    Code.CLOSED_DOCUMENT,
    Code.CACHE_GENERATION_MISSING,
    Code.PROCESS_LOCAL_RESOURCE_EXPIRED,
    Code.STALE_EXTRACTION_FINGERPRINT,
    Code.STALE_MARKDOWN_RESOURCE,
)
_OPEN_AGAIN = "Call pdf_open, and use the URIs that follow from it."


class Canonical(Overview, kw_only=True):
    elements: list[msgspec.Raw]
    assets: list[Asset]
    warnings: list[ToolWarning]


async def read_resource(services: Services, uri: str) -> tuple[str, str | bytes]:
    """Return the media type and the content."""
    address = parse_uri(uri)
    async with _generation(services, address.ref) as document:
        if address.kind == "asset":
            picture = await asset_picture(document, address.id)
            return f"image/{picture.format}", picture.data
        if address.kind == "markdown":
            return "text/markdown", await full_markdown(document, address, services.settings)
        processed = sorted(document.processed)
        text = await document.reading(lambda pages: _canonical(pages, document), processed)
        return "application/json", text


def _generation(services: Services, ref: Ref) -> AbstractAsyncContextManager[Document]:
    handles, store = services.shared(Handles), services.library.store
    if ref in handles.open:
        return handles.use(ref)
    if services.settings.cache_mode == "persistent":
        if store.holds(ref):
            return services.library.reopen(ref)
        if reason := store.tombstone(ref):
            raise QuireError(
                Code(f"{reason}_generation"), f"That generation is gone. {_OPEN_AGAIN}"
            )
    if ref in handles.closed_refs:
        raise QuireError(Code.CLOSED_DOCUMENT, f"The document was closed. {_OPEN_AGAIN}")
    if services.settings.cache_mode != "persistent":
        raise QuireError(Code.PROCESS_LOCAL_RESOURCE_EXPIRED, f"It is not open. {_OPEN_AGAIN}")
    if store.holds_other_fingerprint(ref):
        raise QuireError(Code.STALE_EXTRACTION_FINGERPRINT, f"Settings have changed. {_OPEN_AGAIN}")
    raise QuireError(Code.CACHE_GENERATION_MISSING, f"That document is not cached. {_OPEN_AGAIN}")


def _canonical(pages: Iterable[Part], document: Document) -> str:
    totals, elements, assets, size = PageTotals(), [], [], 0
    for page in pages:
        totals.add(page)
        for item in view_page(page, document.ref, document.options.max_image_dimension):
            elements.append(msgspec.Raw(msgspec.json.encode(item.view)))
            size += len(elements[-1])
            assets += [item.view.asset] if isinstance(item.view, FigureView) else []
        if size > MAX_CANONICAL_BYTES:
            raise QuireError(
                Code.RESPONSE_BUDGET_EXCEEDED,
                "The model is too large for one message. Use pdf_get_pages, or "
                "`quire convert --format json`.",
            )
    canonical = Canonical(
        **overview_fields(document, [page.number for page in totals.pages], timed_out=False),
        pages=totals.pages,
        elements=elements,
        assets=assets,
        warnings=document_warnings(document, totals.notices),
    )
    return msgspec.json.encode(canonical).decode()
