"""Where a bookmark or a link leads inside its own document."""

import pymupdf

from quire_model.elements import Destination
from quire_model.geometry import MAX_COORDINATE_PT
from quire_worker.document_state import kept_for_document
from quire_worker.formats.pdf.native.documents import index_of, named_destination, page_at
from quire_worker.formats.pdf.native.objects import (
    PdfObject,
    as_integer,
    as_name,
    as_number,
    as_text,
    display_matrix,
    exists,
    get,
    is_array,
    is_dictionary,
    is_integer,
    item_at,
)

MAX_NAME_LENGTH = 256

# For each way to fit the target page: the positions in the array of its left, top and zoom.
_OPERANDS: dict[str, tuple[int | None, int | None, int | None]] = {
    "XYZ": (2, 3, 4),
    "FitH": (None, 2, None),
    "FitBH": (None, 2, None),
    "FitV": (2, None, None),
    "FitBV": (2, None, None),
    "FitR": (2, 5, None),
}


def target_of(owner: PdfObject) -> PdfObject | None:
    """Return the destination that a bookmark or link names, itself or through its action."""
    if exists(target := get(owner, "Dest")):
        return target
    return get(owner, "A/D") if as_name(get(owner, "A/S")) == "GoTo" else None


def page_of(document: pymupdf.Document, target: PdfObject) -> int | None:
    return _page_number(document, _view_of(document, target))


def resolve(document: pymupdf.Document, target: PdfObject) -> Destination:
    """Return the page, and the point on it as displayed, as far as the file gives them."""
    name = as_text(target, MAX_NAME_LENGTH)
    view = _view_of(document, target)
    page = _page_number(document, view)
    if page is None:
        return Destination(kind="unresolved", name=name)
    positions = _OPERANDS.get(as_name(item_at(view, 1)), (None, None, None))
    left, top, zoom = (None if at is None else as_number(item_at(view, at)) for at in positions)
    x, y = _displayed(_display_matrix(document, page), left, top)
    zoom = _bounded(zoom) or None  # Zero means "as it was".
    return Destination(
        kind="named" if name else "explicit", name=name, page=page, x=x, y=y, zoom=zoom
    )


def _view_of(document: pymupdf.Document, target: PdfObject) -> PdfObject:
    view = target if is_array(target) else named_destination(document, target)
    return get(view, "D") if is_dictionary(view) else view


def _page_number(document: pymupdf.Document, view: PdfObject) -> int | None:
    page = item_at(view, 0)
    if is_dictionary(page):
        index = index_of(document, page)
    else:
        index = as_integer(page) if is_integer(page) else -1
    return index + 1 if 0 <= index < document.page_count else None


@kept_for_document(1024)
def _display_matrix(document: pymupdf.Document, page: int) -> pymupdf.Matrix:
    return display_matrix(page_at(document, page - 1))


def _displayed(
    matrix: pymupdf.Matrix, left: float | None, top: float | None
) -> tuple[float | None, float | None]:
    if matrix.a:
        x = None if left is None else left * matrix.a + matrix.e
        y = None if top is None else top * matrix.d + matrix.f
    else:  # The page lies on its side, so the axes change places.
        x = None if top is None else top * matrix.c + matrix.e
        y = None if left is None else left * matrix.b + matrix.f
    return _bounded(x), _bounded(y)


def _bounded(value: float | None) -> float | None:
    return round(value, 3) if value is not None and abs(value) <= MAX_COORDINATE_PT else None
