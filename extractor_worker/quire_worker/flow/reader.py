"""The handler of a format that is read whole, from start to end."""

from collections.abc import Iterator

from quire_model.jobs import Describe
from quire_model.parts import Entry, Info, Part
from quire_worker.assignment import Assignment
from quire_worker.flow.findings import Findings
from quire_worker.flow.parts import pack


class FlowReader:
    def __init__(self, assignment: Assignment) -> None:
        self.path = assignment.path
        self.announce = assignment.announce
        self.max_bytes = assignment.limits.max_decompressed_bytes

    def describe(self, job: Describe) -> Iterator[Part | Info]:
        findings = Findings()
        return pack(self.entries(self.path.read_bytes(), findings), findings, self.max_bytes)

    def entries(self, data: bytes, findings: Findings) -> Iterator[Entry]:
        """Yield the document's entries in reading order."""
        raise NotImplementedError
