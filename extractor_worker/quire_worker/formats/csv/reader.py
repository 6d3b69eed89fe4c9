"""Reads a .csv or .tsv file as the sheet that it holds."""

from collections.abc import Iterator

from quire_model.parts import Entry
from quire_worker.flow.findings import Findings
from quire_worker.formats.flow_reader import FlowReader
from quire_worker.formats.xls.exports import read_export


class Reader(FlowReader):
    def entries(self, data: bytes, findings: Findings) -> Iterator[Entry]:
        return read_export(data, findings)
