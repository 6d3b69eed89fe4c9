"""Changing a PDF's objects."""

import pymupdf
from pymupdf import mupdf

from quire_worker.formats.pdf.native.objects import PdfObject, exists, get, native_document

MAX_FIELD_DEPTH = 32


def set_name(owner: PdfObject, key: str, name: str) -> None:
    mupdf.pdf_dict_puts(owner, key, mupdf.pdf_new_name(name))


def set_text(owner: PdfObject, key: str, text: str) -> None:
    mupdf.pdf_dict_puts(owner, key, mupdf.pdf_new_text_string(text))


def remove(owner: PdfObject, *keys: str) -> None:
    for key in keys if exists(owner) else ():
        mupdf.pdf_dict_dels(owner, key)


def value_holder(widget: PdfObject) -> PdfObject:
    """Return the field that a widget shows: the nearest object with a name."""
    for _ in range(MAX_FIELD_DEPTH):
        if exists(get(widget, "T")) or not exists(get(widget, "Parent")):
            break
        widget = get(widget, "Parent")
    return widget


def set_appearance(
    document: pymupdf.Document, widget: PdfObject, page: pymupdf.Page, turn: int
) -> None:
    """Make a page of another document the look of a widget."""
    target, source = native_document(document), mupdf.pdf_page_from_fz_page(page.this).obj()
    resources = mupdf.pdf_graft_object(target, get(source, "Resources"))
    content = mupdf.fz_new_buffer_from_copied_data(b"/Tx BMC\n" + page.read_contents() + b"\nEMC")
    frame = mupdf.FzRect(0, 0, page.rect.width, page.rect.height)
    form = mupdf.pdf_new_xobject(target, frame, mupdf.fz_rotate(turn), resources, content)
    remove(widget, "AP")
    mupdf.pdf_dict_putp(widget, "AP/N", form)
