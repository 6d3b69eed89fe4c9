"""Answers the jobs that write and edit documents."""

from collections.abc import Iterator

from msgspec.structs import replace

from quire_model.writing import (
    EditedDocument,
    ImageList,
    ListImages,
    WriteDocument,
    WritingJob,
    WrittenDocument,
)
from quire_worker.assignment import Assignment
from quire_worker.compose.markup.body import without_controls
from quire_worker.compose.markup.dialect import dialect
from quire_worker.compose.write import image_paths, write_document
from quire_worker.formats.docx.write.edit import edit_docx


class DocumentWriter:
    def __init__(self, assignment: Assignment) -> None:
        self._max_bytes = assignment.limits.max_decompressed_bytes

    @staticmethod
    def preload() -> None:
        import quire_worker.formats.pdf.write.writer  # noqa: F401

        dialect().parse("The first text compiles the parser's rules.")

    def answer(self, job: WritingJob) -> Iterator[ImageList | WrittenDocument | EditedDocument]:
        warnings: list[str] = []
        job = without_controls(job, warnings)
        if isinstance(job, ListImages):
            yield ImageList(paths=tuple(path[:2000] for path in image_paths(job.bodies)))
            return
        result: WrittenDocument | EditedDocument
        if isinstance(job, WriteDocument):
            result = write_document(job, self._max_bytes)
        else:
            result = edit_docx(job, self._max_bytes)
        yield replace(result, warnings=(*warnings, *result.warnings))
