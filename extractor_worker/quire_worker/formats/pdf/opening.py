"""Opening a PDF: repaired if MuPDF can, and otherwise refused with the likeliest cause."""

import re
from contextlib import suppress
from pathlib import Path

import pymupdf
from pymupdf import mupdf

from quire_model.errors import PDF_MESSAGES, Code, QuireError, pdf_error
from quire_worker.assignment import Assignment
from quire_worker.formats.pdf.damage import forget_messages
from quire_worker.formats.pdf.objects import (
    PdfObject,
    catalog,
    exists,
    get,
    items,
    native,
    object_number,
)

SIGNATURE_WINDOW_BYTES = 1024  # Viewers accept this much junk before `%PDF-`.
TRAILER_WINDOW_BYTES = 4096

_STARTXREF = re.compile(rb"startxref\s+(\d{1,18})\s")
_XREF_START = re.compile(rb"\s*(xref|\d+\s+\d+\s+obj)")
_XREF_TABLE = re.compile(rb"\s*xref\s+\d+\s+\d+\s+\d{10} \d{5} [fn]|\s*\d+\s+\d+\s+obj")


class _Document(pymupdf.Document):  # type: ignore[misc]
    def _loadOutline(self) -> None:
        """Load nothing: MuPDF's loader recurses, so a deep outline would crash the process."""


def open_pdf(assignment: Assignment) -> pymupdf.Document:
    """Return a decrypted document with at least one page, and no more than the limit."""
    with assignment.path.open("rb") as file:
        if b"%PDF-" not in file.read(SIGNATURE_WINDOW_BYTES):
            raise pdf_error(Code.PDF_INVALID_SIGNATURE)
    try:
        document = _Document(assignment.path, filetype="pdf")
        if not document.is_pdf:
            raise pdf_error(Code.PDF_INVALID_SIGNATURE)
        if document.is_encrypted and not document.authenticate(assignment.password or ""):
            raise pdf_error(Code.PDF_PASSWORD_REQUIRED)
        page_count = _count_pages(document)
    except (RuntimeError, ValueError, mupdf.FzErrorBase) as error:
        raise pdf_error(_fault_behind(error, assignment.path)) from None
    if page_count < 1:
        raise pdf_error(_structural_fault(assignment.path))
    if page_count > assignment.limits.max_pages:
        raise QuireError(
            Code.PDF_PAGE_LIMIT,
            f"{PDF_MESSAGES[Code.PDF_PAGE_LIMIT]} It has {page_count:,}; "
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
    return bool(mupdf.pdf_is_dict(get(mupdf.pdf_trailer(native(document)), "Encrypt")))


def needs_password(assignment: Assignment) -> bool:
    # Asking the open document would try the empty password and so lose the right one's key.
    return bool(assignment.password and _Document(assignment.path, filetype="pdf").is_encrypted)


def _count_pages(document: pymupdf.Document) -> int:
    """MuPDF believes the stated count until it walks the page tree, and then only lowers it."""
    forget_messages()
    with suppress(mupdf.FzErrorBase):
        mupdf.pdf_lookup_page_obj(native(document), 0)
    if "too many kids" not in pymupdf.TOOLS.mupdf_warnings():
        return int(document.page_count)
    tree = get(catalog(document), "Pages")
    mupdf.pdf_dict_puts(tree, "Count", mupdf.pdf_new_int(_count_leaves(tree)))
    mupdf.ll_pdf_drop_page_tree_internal(native(document).m_internal)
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
        and mupdf.pdf_to_bool(get(root, "NeedsRendering"))
        and not mupdf.pdf_array_len(get(root, "AcroForm/Fields"))
    )


def _fault_behind(error: Exception, path: Path) -> Code:
    cause = error.__cause__ or error
    if "crypt" in str(cause).lower():
        return Code.PDF_UNSUPPORTED_ENCRYPTION
    if isinstance(cause, mupdf.FzErrorUnsupported):
        return Code.PDF_UNSUPPORTED_FEATURE
    return _structural_fault(path)


def _structural_fault(path: Path) -> Code:
    """Follow the file from its end as a viewer would, and name the first thing that is broken."""
    with path.open("rb") as file:
        size = file.seek(0, 2)
        file.seek(max(0, size - TRAILER_WINDOW_BYTES))
        trailer = file.read()
        if b"%%EOF" not in trailer:
            return Code.PDF_TRUNCATED
        offsets = _STARTXREF.findall(trailer)
        if not offsets:
            return Code.PDF_INVALID_STARTXREF
        file.seek(min(int(offsets[-1]), size))
        table = file.read(128)
    if not _XREF_START.match(table):
        return Code.PDF_INVALID_STARTXREF
    return Code.PDF_MALFORMED_UNKNOWN if _XREF_TABLE.match(table) else Code.PDF_INVALID_XREF
