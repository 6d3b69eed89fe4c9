"""Writes a PDF, or changes one."""

from collections.abc import Iterator

from quire_model.pdf_edits import AssemblePdf, EditedPdf, FillPdf, HighlightPdf, PdfJob
from quire_model.writing import WriteDocument
from quire_worker.assignment import Assignment
from quire_worker.compose.content import Content
from quire_worker.compose.pictures import load_pictures
from quire_worker.compose.write import DocumentWriter
from quire_worker.formats.pdf.damage import worded_failures
from quire_worker.formats.pdf.edit.assembling import assemble
from quire_worker.formats.pdf.edit.file import ANNOTATING, ANYTHING, FILLING, PdfFile
from quire_worker.formats.pdf.edit.highlighting import highlight
from quire_worker.formats.pdf.write.writer import write_pdf


class Writer(DocumentWriter):
    def __init__(self, assignment: Assignment) -> None:
        super().__init__(assignment)
        self._assignment = assignment

    def encode(self, job: WriteDocument, content: Content, has_own_title: bool) -> bytes:
        return write_pdf(job, content, load_pictures(job.supplies.images))

    def fill(self, job: FillPdf) -> Iterator[EditedPdf]:
        from quire_worker.formats.pdf.edit.filling import fill

        with worded_failures("The PDF"):
            yield fill(self._open(job.source, job, ANYTHING if job.flatten else FILLING), job)

    def highlight(self, job: HighlightPdf) -> Iterator[EditedPdf]:
        with worded_failures("The PDF"):
            yield highlight(self._open(job.source, job, ANNOTATING), job)

    def assemble(self, job: AssemblePdf) -> Iterator[EditedPdf]:
        with worded_failures("A PDF"):
            yield assemble([self._open(it, job, ANYTHING) for it in job.sources], job)

    def _open(self, data: bytes, job: PdfJob, level: int) -> PdfFile:
        return PdfFile(data, job.password, self._assignment, level)
