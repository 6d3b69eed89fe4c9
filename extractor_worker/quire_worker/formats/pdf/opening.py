"""Opening a PDF: repaired if MuPDF can, and otherwise refused with the likeliest cause."""

import re
from contextlib import suppress
from pathlib import Path

import pymupdf

from quire_model.errors import MESSAGES, Code, QuireError, standard_error
from quire_worker.assignment import Assignment
from quire_worker.formats.pdf.damage import forget_messages
from quire_worker.formats.pdf.native.documents import (
    Document,
    MupdfError,
    UnsupportedError,
    page_at,
    set_page_count,
)
from quire_worker.formats.pdf.native.objects import (
    PdfObject,
    catalog,
    exists,
    get,
    is_dictionary,
    is_true,
    item_count,
    items,
    object_number,
    trailer,
)

SIGNATURE_WINDOW_BYTES = 1024  # Viewers accept this much junk before `%PDF-`.
TRAILER_WINDOW_BYTES = 4096

_STARTXREF = re.compile(rb"startxref\s+(\d{1,18})\s")
_XREF_START = re.compile(rb"\s*(xref|\d+\s+\d+\s+obj)")
_XREF_TABLE = re.compile(rb"\s*xref\s+\d+\s+\d+\s+\d{10} \d{5} [fn]|\s*\d+\s+\d+\s+obj")


def open_pdf(assignment: Assignment) -> pymupdf.Document:
    """Return a decrypted document with at least one page, and no more than the limit."""
    with assignment.path.open("rb") as file:
        if b"%PDF-" not in file.read(SIGNATURE_WINDOW_BYTES):
            raise standard_error(Code.PDF_INVALID_SIGNATURE)
    try:
        document = Document(assignment.path, filetype="pdf")
        if not document.is_pdf:
            raise standard_error(Code.PDF_INVALID_SIGNATURE)
        if document.is_encrypted and not document.authenticate(assignment.password or ""):
            raise standard_error(Code.PDF_PASSWORD_REQUIRED)
        page_count = _count_pages(document)
    except (RuntimeError, ValueError, MupdfError) as error:
        raise standard_error(_fault_behind(error, assignment.path)) from None
    if page_count < 1:
        raise standard_error(_structural_fault(assignment.path))
    if page_count > assignment.limits.max_pages:
        raise QuireError(
            Code.PDF_PAGE_LIMIT,
            f"{MESSAGES[Code.PDF_PAGE_LIMIT]} It has {page_count:,}; "
            f"the limit is {assignment.limits.max_pages:,}.",
        )
    if _is_dynamic_form(document):
        raise QuireError(
            Code.PDF_UNSUPPORTED_FEATURE,
            "The PDF is a dynamic XFA form, whose only page is a placeholder. "
            "Open it in Adobe Reader and print it to a new PDF.",
        )
    return document


def is_encrypted(document: pymupdf.Document) -> bool:
    """Say whether the file is encrypted, even if with an empty password."""
    return bool(is_dictionary(get(trailer(document), "Encrypt")))


def needs_password(assignment: Assignment) -> bool:
    # Asking the open document would try the empty password and so lose the right one's key.
    return bool(assignment.password and Document(assignment.path, filetype="pdf").is_encrypted)


def _count_pages(document: pymupdf.Document) -> int:
    """MuPDF believes the stated count until it walks the page tree, and then only lowers it."""
    forget_messages()
    with suppress(MupdfError):
        page_at(document, 0)
    if "too many kids" in pymupdf.TOOLS.mupdf_warnings():
        set_page_count(document, _count_leaves(get(catalog(document), "Pages")))
    return int(document.page_count)


def _count_leaves(tree: PdfObject) -> int:
    count, pending, seen = 0, [tree], set()
    while pending:
        node = pending.pop()
        if not exists(kids := get(node, "Kids")):
            count += 1
        elif (number := object_number(node)) not in seen:
            seen.add(number)
            pending.extend(items(kids))
    return count


def _is_dynamic_form(document: pymupdf.Document) -> bool:
    root = catalog(document)
    return bool(
        document.page_count == 1
        and is_true(get(root, "NeedsRendering"))
        and not item_count(get(root, "AcroForm/Fields"))
    )


def _fault_behind(error: Exception, path: Path) -> Code:
    cause = error.__cause__ or error
    if "crypt" in str(cause).lower():
        return Code.PDF_UNSUPPORTED_ENCRYPTION
    if isinstance(cause, UnsupportedError):
        return Code.PDF_UNSUPPORTED_FEATURE
    return _structural_fault(path)


def _structural_fault(path: Path) -> Code:
    """Follow the file from its end as a viewer would, and name the first thing that is broken."""
    with path.open("rb") as file:
        size = file.seek(0, 2)
        file.seek(max(0, size - TRAILER_WINDOW_BYTES))
        ending = file.read()
        if b"%%EOF" not in ending:
            return Code.PDF_TRUNCATED
        offsets = _STARTXREF.findall(ending)
        if not offsets:
            return Code.PDF_INVALID_STARTXREF
        file.seek(min(int(offsets[-1]), size))
        table = file.read(128)
    if not _XREF_START.match(table):
        return Code.PDF_INVALID_STARTXREF
    return Code.PDF_MALFORMED_UNKNOWN if _XREF_TABLE.match(table) else Code.PDF_INVALID_XREF
