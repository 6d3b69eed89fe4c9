"""How a generation is stored, as `pdf_open` and `pdf_document_info` report it."""

from msgspec import UNSET, UnsetType

from quire_cache.location import PERMISSION_STATUS, cache_folder
from quire_front.pdf.base import Wire
from quire_limits.settings import CacheMode
from quire_services.documents import Document
from quire_services.runtime import Services

RESOURCE_LIFETIMES = {
    "persistent": "until_generation_deleted_or_evicted",
    "ephemeral": "owning_process_and_document_lifetime",
    "none": "active_document_lifetime",
}
_STORES = (
    "original_pdf canonical_json extracted_text images renders markdown_exports bm25_index "
    "semantic_index metadata embeddings"
).split()


class CacheStatus(Wire, kw_only=True):
    mode: CacheMode
    location: str
    permission_status: str
    retention_days: float
    max_bytes: int
    stores: list[str]
    process_local: bool
    active_leases: int | UnsetType = UNSET


def cache_status(services: Services, document: Document) -> CacheStatus:
    settings, store = services.settings, document.stored.store
    is_private = store is services.library.private_store
    # A document that took a password is kept like an ephemeral one, whatever the mode.
    mode = (
        "ephemeral" if is_private and settings.cache_mode == "persistent" else settings.cache_mode
    )
    location = str(store.root if is_private else cache_folder(settings))
    return CacheStatus(
        mode=mode,
        location=location.encode(errors="replace").decode(),
        permission_status="owner-restricted-temporary" if is_private else PERMISSION_STATUS,
        retention_days=store.retention_days,
        max_bytes=store.max_bytes,
        stores=_STORES,
        process_local=is_private,
    )
