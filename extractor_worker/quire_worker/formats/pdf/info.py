"""What can be said of a PDF without reading a page."""

from collections.abc import Iterator

import pymupdf

from quire_model.parts import Info, Metadata, Notice
from quire_worker.assignment import Assignment
from quire_worker.formats.pdf.attachments import find_attachments
from quire_worker.formats.pdf.native.objects import as_text, catalog, exists, get, trailer
from quire_worker.formats.pdf.opening import is_encrypted, needs_password
from quire_worker.formats.pdf.outline import MAX_OUTLINE_ENTRIES, read_outline

MAX_METADATA_LENGTH = 4096


def describe(document: pymupdf.Document, assignment: Assignment) -> Info:
    outline = read_outline(document)
    encrypted = is_encrypted(document)
    attached = find_attachments(document, assignment.limits.max_decompressed_bytes)
    return Info(
        part_count=document.page_count,
        metadata=_metadata(document),
        outline=outline,
        encrypted=encrypted,
        needs_password=encrypted and needs_password(assignment),
        attachments=attached.attachments(),
        warnings=(*_warnings(document, len(outline)), *attached.warnings),
    )


def _metadata(document: pymupdf.Document) -> Metadata:
    info = get(trailer(document), "Info")

    def value(key: str) -> str | None:
        return as_text(get(info, key), MAX_METADATA_LENGTH)

    return Metadata(
        title=value("Title"),
        author=value("Author"),
        subject=value("Subject"),
        keywords=value("Keywords"),
        creator=value("Creator"),
        creation_date=value("CreationDate"),
        mod_date=value("ModDate"),
    )


def _warnings(document: pymupdf.Document, bookmark_count: int) -> Iterator[Notice]:
    if document.is_repaired:
        yield Notice(
            code="document_repaired",
            message="The PDF is damaged and was repaired to be read. Some content may be missing.",
        )
    if bookmark_count == MAX_OUTLINE_ENTRIES:
        yield Notice(
            code="outline_truncated",
            message=f"Only the first {MAX_OUTLINE_ENTRIES:,} bookmarks are listed.",
        )
    if exists(get(catalog(document), "Collection")):
        yield Notice(
            code="embedded_files",
            message="The PDF is a portfolio: its page is a cover, and its documents are attached.",
        )
