"""Reads a Word document."""

from collections.abc import Iterator

from quire_model.jobs import Picture, RenderPlace
from quire_model.parts import Entry
from quire_worker.flow.findings import Findings
from quire_worker.formats.docx.read.document import read_docx
from quire_worker.formats.flow_reader import FlowReader
from quire_worker.ooxml.opening import attach_embedded, open_package


class Reader(FlowReader):
    reads_plain_text = False

    def entries(self, data: bytes, findings: Findings) -> Iterator[Entry]:
        if not data.startswith(b"PK"):
            from quire_worker.formats.doc.reader import read_other

            if other := read_other(data, findings, self.reads_plain_text):
                return other
        package = open_package(data, self.max_bytes, "docx", findings)
        attach_embedded(package, [package.main_part], findings)
        return read_docx(package, findings)

    def draw(self, job: RenderPlace) -> Picture | None:
        from quire_worker.formats.docx.drawing import draw_page

        return draw_page(self.path.read_bytes(), job)
