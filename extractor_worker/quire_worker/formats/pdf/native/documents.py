"""An open document's page tree, layers and streams, and the errors that MuPDF raises on them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import pymupdf
from pymupdf import mupdf

from quire_worker.document_state import kept_for_document
from quire_worker.formats.pdf.native.objects import PdfObject, catalog, get, native_document

MupdfError = mupdf.FzErrorBase
UnsupportedError = mupdf.FzErrorUnsupported
SYSTEM_ERROR_CODE = mupdf.FZ_ERROR_SYSTEM
UNSUPPORTED_ERROR_CODES = (mupdf.FZ_ERROR_UNSUPPORTED, mupdf.FZ_ERROR_LIMIT)
CHUNK_BYTES = 2**20


class Document(pymupdf.Document):  # type: ignore[misc]
    def _loadOutline(self) -> None:
        """Load nothing: MuPDF's loader recurses, so a deep outline would crash the process."""


def page_at(document: pymupdf.Document, index: int) -> PdfObject:
    return mupdf.pdf_lookup_page_obj(native_document(document), index)


def index_of(document: pymupdf.Document, page: PdfObject) -> int:
    """Return -1 for an object that is none of the pages."""
    try:
        return int(mupdf.pdf_lookup_page_number(native_document(document), page))
    except MupdfError:
        return -1


def set_page_count(document: pymupdf.Document, count: int) -> None:
    mupdf.pdf_dict_puts(get(catalog(document), "Pages"), "Count", mupdf.pdf_new_int(count))
    mupdf.ll_pdf_drop_page_tree_internal(native_document(document).m_internal)


def named_destination(document: pymupdf.Document, name: PdfObject) -> PdfObject:
    return mupdf.pdf_lookup_dest(native_document(document), name)


@kept_for_document()
def off_layers(document: pymupdf.Document) -> list[int]:
    pdf = native_document(document)
    return [n for n in range(mupdf.pdf_count_layers(pdf)) if not mupdf.pdf_layer_is_enabled(pdf, n)]


@contextmanager
def all_layers_on(document: pymupdf.Document) -> Iterator[None]:
    pdf, off = native_document(document), off_layers(document)
    try:
        for layer in off:
            mupdf.pdf_enable_layer(pdf, layer, 1)
        yield
    finally:
        for layer in off:
            mupdf.pdf_enable_layer(pdf, layer, 0)


def decoded_size(stream: PdfObject, limit: int) -> int:
    """Count a stream's bytes without keeping them, and stop soon after `limit`."""
    size = 0
    with suppress(MupdfError):  # The interpreter will stop at the same place, and the page say so.
        reader = mupdf.pdf_open_stream(stream)
        while size <= limit and (skipped := mupdf.fz_skip(reader, CHUNK_BYTES)):
            size += skipped
    return size


def stream_bytes(stream: PdfObject) -> bytes:
    """Return what can be decoded of a stream."""
    with suppress(MupdfError):
        return bytes(mupdf.fz_buffer_extract_copy(mupdf.pdf_load_stream(stream)))
    return b""
