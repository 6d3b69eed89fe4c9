"""Reads an OpenDocument text."""

from collections.abc import Iterator

from quire_model.parts import Entry
from quire_worker.flow.findings import Findings
from quire_worker.formats.flow_reader import FlowReader
from quire_worker.odf.package import OpenDocument
from quire_worker.odf.text import TextReader, margins_of


class Reader(FlowReader):
    def entries(self, data: bytes, findings: Findings) -> Iterator[Entry]:
        document = OpenDocument(data, self.max_bytes, findings)
        story = TextReader(document).story(document.body)
        story.aside(margins_of(document))
        return story.entries()
