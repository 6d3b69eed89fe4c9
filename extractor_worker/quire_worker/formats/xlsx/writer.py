"""Answers the jobs that write or edit a workbook."""

from collections.abc import Iterator

from quire_model.workbooks import EditWorkbook, WriteWorkbook, WrittenWorkbook
from quire_worker.assignment import Assignment
from quire_worker.formats.xlsx.write.create import write_workbook
from quire_worker.formats.xlsx.write.edit import edit_workbook


class Writer:
    def __init__(self, assignment: Assignment) -> None:
        self._limits = assignment.limits
        self._announce = assignment.announce

    def write(self, job: WriteWorkbook) -> Iterator[WrittenWorkbook]:
        yield write_workbook(job, self._announce)

    def edit(self, job: EditWorkbook) -> Iterator[WrittenWorkbook]:
        yield edit_workbook(job, self._limits.max_decompressed_bytes, self._announce)
