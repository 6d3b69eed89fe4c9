"""Reads a Word document."""

from collections.abc import Iterator

from quire_model.parts import Entry
from quire_worker.flow.findings import Findings
from quire_worker.flow.reader import FlowReader
from quire_worker.formats.docx.read.document import read_docx
from quire_worker.ooxml.opening import open_package


class Reader(FlowReader):
    def entries(self, data: bytes, findings: Findings) -> Iterator[Entry]:
        return read_docx(open_package(data, self.max_bytes, "docx", findings), findings)
