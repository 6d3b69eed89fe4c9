"""The files that a PDF embeds, such as an invoice's XML or the documents of a portfolio."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import pymupdf

from quire_worker.flow.findings import Findings
from quire_worker.formats.pdf.native.documents import MupdfError, decoded_size, stream_bytes
from quire_worker.formats.pdf.native.objects import (
    PdfObject,
    as_text,
    catalog,
    exists,
    get,
    items,
    object_number,
)


def find_attachments(document: pymupdf.Document, max_bytes: int) -> Findings:
    """`max_bytes` is for all of them together."""
    findings = Findings()
    with suppress(MupdfError):
        for file in _leaves(get(catalog(document), "Names/EmbeddedFiles")):
            if not exists(stream := get(file, "EF/F")):
                continue
            if (max_bytes := max_bytes - decoded_size(stream, max_bytes)) < 0:
                findings.warn(
                    "large_attachments",
                    "Some attachments expand past QUIRE_MAX_DECOMPRESSED_BYTES and are not read.",
                )
                break
            name = as_text(get(file, "UF")) or as_text(get(file, "F")) or ""
            findings.attach(name, partial(stream_bytes, stream))
    return findings


def _leaves(tree: PdfObject) -> Iterator[PdfObject]:
    pending, seen = [tree], set[int]()
    while pending:
        node = pending.pop()
        yield from list(items(get(node, "Names")))[1::2]
        kids = [kid for kid in items(get(node, "Kids")) if object_number(kid) not in seen]
        seen.update(map(object_number, kids))
        pending += reversed(kids)
