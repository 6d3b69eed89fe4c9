"""Writes and edits Word documents."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from quire_model.errors import QuireError
from quire_model.writing import EditDocument, EditedDocument, WriteDocument
from quire_worker.compose.content import Content, Contents
from quire_worker.compose.markup.body import without_controls
from quire_worker.compose.pictures import Picture, load_pictures
from quire_worker.compose.write import DocumentWriter
from quire_worker.formats.docx.write.create import write_docx
from quire_worker.formats.docx.write.edit import edit_docx


class Writer(DocumentWriter):
    def encode(self, job: WriteDocument, content: Content, has_own_title: bool) -> bytes:
        pictures = load_pictures(job.supplies.images)
        _estimate_pages(job, content, pictures)
        return write_docx(job, content, pictures, self.max_bytes)

    def edit(self, job: EditDocument) -> Iterator[EditedDocument]:
        warnings: list[str] = []
        result = edit_docx(without_controls(job, warnings), self.max_bytes)
        yield replace(result, warnings=(*warnings, *result.warnings))


def _estimate_pages(job: WriteDocument, content: Content, pictures: dict[str, Picture]) -> None:
    """Give a contents table page numbers for the viewers that, unlike Word, never work them out."""
    tables = [block for block in content.blocks if isinstance(block, Contents)]
    if not tables:
        return
    content.warn("The contents table's page numbers are final once Word has updated its fields.")
    if job.template is None:
        from quire_worker.formats.pdf.write.writer import heading_pages

        with suppress(QuireError):  # Word can set what does not fit our own layout.
            tables[0].pages = heading_pages(job, content, pictures)
