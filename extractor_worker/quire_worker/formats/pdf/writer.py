"""Writes a PDF."""

from quire_model.writing import WriteDocument
from quire_worker.compose.content import Content
from quire_worker.compose.pictures import load_pictures
from quire_worker.compose.write import DocumentWriter
from quire_worker.formats.pdf.write.writer import write_pdf


class Writer(DocumentWriter):
    def encode(self, job: WriteDocument, content: Content, has_own_title: bool) -> bytes:
        return write_pdf(job, content, load_pictures(job.supplies.images))
