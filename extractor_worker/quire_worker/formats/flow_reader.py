"""The handler of a format that is read whole, from start to end."""

from collections import deque
from collections.abc import Iterator

from quire_model.elements import Figure
from quire_model.errors import Code, QuireError
from quire_model.jobs import Describe, Picture, ReadAttachment, RenderPlace
from quire_model.parts import Entry, Info, Part
from quire_worker.assignment import Assignment
from quire_worker.flow.findings import Findings
from quire_worker.flow.parts import pack
from quire_worker.formats.image.embedded import PictureText

MAX_EXAMINED_PICTURES = 24  # A document waits for their OCR.


class FlowReader:
    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.path = assignment.path
        self.announce = assignment.announce
        self.max_bytes = assignment.limits.max_decompressed_bytes

    def describe(self, job: Describe) -> Iterator[Part | Info]:
        findings = Findings()
        pictures = PictureText(self.assignment, job.options, findings, MAX_EXAMINED_PICTURES)
        entries = pictures.added_to(self.entries(self.path.read_bytes(), findings))
        return pack(entries, findings, self.max_bytes)

    def read_attachment(self, job: ReadAttachment) -> Iterator[bytes]:
        return self._findings().contents(job.numbers)

    def render_place(self, job: RenderPlace) -> Iterator[Picture]:
        self.announce("pictures")
        from quire_worker.formats.drawing import draw_cells, draw_picture

        names = [it.element.name for it in job.entries if isinstance(it.element, Figure)]
        if not job.sheet and not job.page and any(names):
            pictures = self._findings().pictures
            loads = (pictures[name] for name in names if name and name in pictures)
            if picture := next(filter(None, (draw_picture(load(), job) for load in loads)), None):
                yield picture
                return
        if not (picture := self.draw(job) or (draw_cells(job) if job.sheet else None)):
            raise QuireError(Code.RENDER_FAILED, "That cannot be drawn. Use read-doc for it.")
        yield picture

    def entries(self, data: bytes, findings: Findings) -> Iterator[Entry]:
        """Yield the document's entries in reading order."""
        raise NotImplementedError

    def draw(self, job: RenderPlace) -> Picture | None:
        """Imitate the look that the file has in its program, where that can be done."""
        return None

    def _findings(self) -> Findings:
        findings = Findings()
        deque(self.entries(self.path.read_bytes(), findings), maxlen=0)
        return findings
