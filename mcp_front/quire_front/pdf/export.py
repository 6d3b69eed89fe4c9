"""The whole document as Markdown. Over a limit it fails: it never truncates."""

import asyncio
import hashlib
import time
from collections.abc import Iterable
from typing import Literal

import msgspec

from quire_front import __version__
from quire_front.pdf.base import Wire
from quire_front.pdf.element_views import view_page
from quire_front.pdf.overview import PageTotals
from quire_front.pdf.projection import SEPARATOR, page_markdown
from quire_front.pdf.uris import MARKDOWN_FORMAT_VERSION, Address
from quire_limits.settings import Settings
from quire_model.errors import Code, QuireError
from quire_model.identity import Ref
from quire_model.markdown_text import escape
from quire_model.parts import Part
from quire_services.documents import Document


class ExportStatus(Wire):
    status: Literal["ready", "generatable", "partial_generation", "unavailable_limit"]
    resource_uri: str | None = None


def export_address(ref: Ref, settings: Settings) -> Address:
    limits = (
        settings.markdown_max_bytes,
        settings.markdown_max_elements,
        settings.markdown_max_table_rows,
        settings.markdown_max_table_cells,
    )
    serializer = hashlib.sha256(msgspec.json.encode((__version__, ref, limits))).hexdigest()
    return Address(ref, "markdown", f"{MARKDOWN_FORMAT_VERSION}/{serializer}")


def export_status(document: Document, totals: PageTotals, settings: Settings) -> ExportStatus:
    if len(totals.pages) < document.info.part_count:
        return ExportStatus("partial_generation")
    if _broken_limit(totals, totals.text_characters, settings):
        return ExportStatus("unavailable_limit")
    address = export_address(document.ref, settings)
    is_ready = (document.stored.generation.path / _record_name(address)).exists()
    return ExportStatus("ready" if is_ready else "generatable", address.uri)


async def full_markdown(document: Document, address: Address, settings: Settings) -> str:
    if address != export_address(document.ref, settings):
        raise QuireError(
            Code.STALE_MARKDOWN_RESOURCE, "Get the current URI from pdf_document_info."
        )
    if not document.is_complete:
        raise QuireError(
            Code.MARKDOWN_SERIALIZATION_FAILED,
            "Not every page is extracted. Continue pdf_open first.",
        )
    generation, name = document.stored.generation, _record_name(address)
    markdown = await asyncio.to_thread(generation.read, name)
    if markdown is None:
        markdown = await document.reading(
            lambda pages: _serialize(pages, document, settings), document.all_parts
        )
        if len(document.extracted) == document.info.part_count:  # An error page is not for keeps.
            try:
                await asyncio.to_thread(generation.write, name, markdown)
            except QuireError as error:
                raise QuireError(Code.MARKDOWN_CACHE_WRITE_FAILED, error.message) from None
    return markdown.decode()


def _serialize(pages: Iterable[Part], document: Document, settings: Settings) -> bytes:
    deadline = time.monotonic() + settings.markdown_timeout_ms / 1000
    totals, output = PageTotals(), bytearray()
    for page in pages:
        totals.add(page)
        items = view_page(page, document.ref, document.options.max_image_dimension)
        parts = [page_markdown(page.number, items)]
        if page.failure:
            parts.append(f"> {escape(page.failure.message)}")
        encoded = SEPARATOR.join(parts).encode()
        output += (b"\n" if output else b"") + encoded + b"\n"
        if len(encoded) > settings.markdown_max_buffer_bytes:
            raise _over(Code.MARKDOWN_SERIALIZATION_MEMORY_LIMIT, "MAX_BUFFER_BYTES")
        if limit := _broken_limit(totals, len(output), settings):
            raise _over(Code.MARKDOWN_EXPORT_TOO_LARGE, limit)
        if time.monotonic() > deadline:
            raise _over(Code.MARKDOWN_SERIALIZATION_TIMEOUT, "TIMEOUT_MS")
    return bytes(output)


def _broken_limit(totals: PageTotals, size: int, settings: Settings) -> str | None:
    broken = {
        "MAX_ELEMENTS": totals.counts.total() > settings.markdown_max_elements,
        "MAX_TABLE_ROWS": totals.table_rows > settings.markdown_max_table_rows,
        "MAX_TABLE_CELLS": totals.table_cells > settings.markdown_max_table_cells,
        "MAX_BYTES": size > settings.markdown_max_bytes,
        "MAX_CACHE_ENTRY_BYTES": size > settings.markdown_max_cache_entry_bytes,
    }
    return next((name for name, is_broken in broken.items() if is_broken), None)


def _over(code: Code, limit: str) -> QuireError:
    return QuireError(
        code, f"The export passes QUIRE_MARKDOWN_{limit}. Raise it, or use pdf_get_pages."
    )


def _record_name(address: Address) -> str:
    return f"markdown-{address.id[-32:]}"
