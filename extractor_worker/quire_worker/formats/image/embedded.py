"""The text in the pictures of a document that is no PDF."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from quire_model.elements import Block, Element, Figure, OcrOrigin, Table
from quire_model.errors import QuireError
from quire_model.jobs import ReadParts
from quire_model.pages import ExtractionOptions
from quire_model.parts import Entry
from quire_model.profile import Profile
from quire_worker.assignment import Assignment
from quire_worker.flow.findings import Findings

MIN_SIDES_PIXELS = (32, 160)  # Shorter and longer. Anything smaller is an icon.


class PictureText:
    def __init__(
        self, assignment: Assignment, options: ExtractionOptions, findings: Findings, most: int
    ) -> None:
        self._assignment, self._options, self._findings = assignment, options, findings
        self.left = most  # How many more may be read.
        self._read: dict[str, list[Element] | None] = {}

    def added_to(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        for entry in entries:
            if isinstance(entry.element, Figure):
                figure, *text = self.with_text(entry.element)
                yield replace(entry, element=figure)
                yield from (Entry(place=entry.place, element=element) for element in text)
            else:
                yield entry

    def with_text(self, figure: Figure) -> list[Element]:
        """Return a figure, and after it what OCR reads in it."""
        name = figure.name or ""
        if not (self._options.runs_ocr and figure.layer == "body"):
            return [figure]
        if name in self._findings.pictures and name not in self._read and self.left:
            self._read[name] = self._recognise(name)
        if (found := self._read.get(name)) is None:
            return [figure]
        return [replace(figure, is_examined=True), *(replace(it, box=figure.box) for it in found)]

    def _recognise(self, name: str) -> list[Element] | None:
        """Return None for a picture that could not be read."""
        self._assignment.announce("pictures")
        from quire_worker.formats.image.reader import Reader

        try:
            reader = Reader(self._assignment, self._findings.pictures[name]())
            shorter, longer = sorted(reader.frames.size)
            if shorter < MIN_SIDES_PIXELS[0] or longer < MIN_SIDES_PIXELS[1]:
                return []
            self.left -= 1
            (page,) = reader.read(ReadParts(pages=(1,), profile=Profile(), options=self._options))
        except QuireError:
            return None
        found = [_unplaced(it) for it in page.content if isinstance(it, Block | Table)]
        if any(notice.code.startswith("ocr_") for notice in page.warnings):
            if not found:
                return None
            found.append(Block(text="(OCR was unsure of this picture's text. View it.)"))
        return found


def _unplaced(element: Block | Table) -> Element:
    """Large letters in a picture are no heading of its document."""
    if isinstance(element, Table):
        return replace(element, cells=tuple(replace(cell, box=None) for cell in element.cells))
    origin = OcrOrigin(confidence=element.ocr.confidence if element.ocr else 1, scope="image")
    role = "text" if element.role == "heading" else element.role
    return replace(element, role=role, heading_level=None, ocr=origin)
