"""The limit on how far one page's content may expand, checked before the page is interpreted.

Nothing is inflated into memory. A page whose streams are too short to pass the limit at any
compression ratio, as nearly all are, is not inflated at all.
"""

from collections.abc import Iterable, Iterator

import pymupdf

from quire_model.errors import Code, standard_error
from quire_worker.formats.pdf.native.documents import decoded_size
from quire_worker.formats.pdf.native.objects import (
    PdfObject,
    as_integer,
    as_name,
    entries,
    get,
    inherited,
    object_number,
    one_or_many,
    page_object,
)

MAX_FLATE_RATIO = 1032  # The format's own ceiling: 258 bytes from two bits.
MAX_SEARCHED_BYTES = 16 * 2**20


def check_expansion(page: pymupdf.Page, limit: int) -> None:
    """Raise if the page's content streams, with the forms that they call, pass `limit` bytes."""
    owner = page_object(page)
    contents = one_or_many(get(owner, "Contents"))
    listed = dict(entries(get(inherited(owner, "Resources"), "XObject")))
    if sum(map(_largest_size, [*contents, *_forms(listed.values())])) <= limit:
        return
    remaining = limit
    for stream in contents:
        remaining = _spend(stream, remaining)
    # Pages often share one list of forms, and only those that draw a bomb should fail.
    if listed and limit - remaining <= MAX_SEARCHED_BYTES:
        program = page.read_contents()
        listed = {name: form for name, form in listed.items() if _may_call(program, name)}
    for stream in _forms(listed.values()):
        remaining = _spend(stream, remaining)


def _may_call(program: bytes, name: str) -> bool:
    # A name can be spelt with `#` escapes, and then only the interpreter could tell.
    return b"#" in program or f"/{name}".encode(errors="surrogateescape") in program


def _forms(xobjects: Iterable[PdfObject]) -> Iterator[PdfObject]:
    """Yield the forms among `xobjects` and all the forms that those list, each once."""
    pending = list(xobjects)
    seen: set[int] = set()
    while pending:
        xobject = pending.pop()
        number = object_number(xobject)
        if number not in seen and as_name(get(xobject, "Subtype")) == "Form":
            seen.add(number)
            yield xobject
            pending.extend(inner for _, inner in entries(get(xobject, "Resources/XObject")))


def _largest_size(stream: PdfObject) -> float:
    length = as_integer(get(stream, "Length"))
    filters = [as_name(name) for name in one_or_many(get(stream, "Filter"))]
    if length <= 0:  # MuPDF then looks for the stream's end by itself.
        return float("inf")
    if not filters:
        return length
    return length * MAX_FLATE_RATIO if filters == ["FlateDecode"] else float("inf")


def _spend(stream: PdfObject, allowance: int) -> int:
    """Return what is left of `allowance` after the stream's real size."""
    allowance -= decoded_size(stream, allowance)
    if allowance < 0:
        raise standard_error(Code.PDF_DECOMPRESSION_LIMIT)
    return allowance
