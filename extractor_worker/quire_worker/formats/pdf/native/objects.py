"""Reading a PDF's own dictionaries. A missing or mistyped value reads as empty, never raises."""

from collections.abc import Iterator
from typing import Any

import pymupdf
from pymupdf import mupdf

from quire_worker.document_state import kept_for_document
from quire_worker.formats.pdf.text import tidy

PdfObject = Any  # MuPDF's `PdfObj`, which resolves references by itself.

is_array, is_dictionary, is_integer = mupdf.pdf_is_array, mupdf.pdf_is_dict, mupdf.pdf_is_int
is_true = mupdf.pdf_to_bool
item_at, item_count = mupdf.pdf_array_get, mupdf.pdf_array_len
value_for = mupdf.pdf_dict_gets  # One key, which may hold a "/".
as_string = mupdf.pdf_to_text_string  # Untidied.
field_value = mupdf.pdf_field_value


@kept_for_document()  # It is asked for every link.
def native_document(document: pymupdf.Document) -> Any:
    """Return MuPDF's `Document` behind a PyMuPDF document."""
    return pymupdf._as_pdf_document(document)


def trailer(document: pymupdf.Document) -> PdfObject:
    return mupdf.pdf_trailer(native_document(document))


def catalog(document: pymupdf.Document) -> PdfObject:
    return get(trailer(document), "Root")


@kept_for_document()  # Several steps ask for it, and each time costs five calls into MuPDF.
def page_object(page: pymupdf.Page) -> PdfObject:
    return page._pdf_page().obj()


def comment_objects(page: pymupdf.Page) -> Iterator[PdfObject]:
    """Yield the page's annotations, but not its links and widgets."""
    annotation = mupdf.pdf_first_annot(page._pdf_page())
    while annotation.m_internal:
        yield mupdf.pdf_annot_obj(annotation)
        annotation = mupdf.pdf_next_annot(annotation)


def display_matrix(page: PdfObject) -> pymupdf.Matrix:
    """Return the matrix from the file's coordinates on a page to the displayed ones."""
    matrix = mupdf.FzMatrix()
    mupdf.pdf_page_obj_transform(page, mupdf.FzRect(), matrix)
    return pymupdf.Matrix(matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f)


def get(owner: PdfObject, path: str) -> PdfObject:
    """Follow keys joined by "/"."""
    return mupdf.pdf_dict_getp(owner, path)


def inherited(owner: PdfObject, key: str) -> PdfObject:
    """Look in a page or form field, then in its parents."""
    return mupdf.pdf_dict_gets_inheritable(owner, key)


def exists(value: PdfObject) -> bool:
    return bool(value.m_internal) and not mupdf.pdf_is_null(value)


def object_number(value: PdfObject) -> int:
    """Return the number of an indirect object, and 0 for a direct one."""
    return int(mupdf.pdf_to_num(value))


def as_name(value: PdfObject) -> str:
    return str(mupdf.pdf_to_name(value))


def as_integer(value: PdfObject) -> int:
    return int(mupdf.pdf_to_int(value))


def as_number(value: PdfObject) -> float | None:
    return mupdf.pdf_to_real(value) if mupdf.pdf_is_number(value) else None


def as_text(value: PdfObject, max_length: int | None = None) -> str | None:
    """Decode a text string or a name. None stands for one that is absent or blank."""
    return tidy(as_name(value) or as_string(value), max_length)


def items(array: PdfObject) -> Iterator[PdfObject]:
    for index in range(item_count(array)):
        yield item_at(array, index)


def one_or_many(value: PdfObject) -> list[PdfObject]:
    """Read a value that the format allows to be either one object or an array of them."""
    if is_array(value):
        return list(items(value))
    return [value] if exists(value) else []


def entries(dictionary: PdfObject) -> Iterator[tuple[str, PdfObject]]:
    for index in range(mupdf.pdf_dict_len(dictionary)):
        key = as_name(mupdf.pdf_dict_get_key(dictionary, index))
        yield key, mupdf.pdf_dict_get_val(dictionary, index)


def numbers(array: PdfObject) -> list[float]:
    return [mupdf.pdf_array_get_real(array, n) for n in range(item_count(array))]
