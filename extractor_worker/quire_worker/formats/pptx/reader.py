"""Reads a presentation of either generation, since each may be saved under the other's name."""

import pymupdf

from quire_worker.formats.pptx.deck import Presentation
from quire_worker.formats.slide_reader import SlideReader
from quire_worker.ooxml.opening import open_package
from quire_worker.ooxml.package import COMPOUND_FILE_SIGNATURE
from quire_worker.slides.deck import Deck


class Reader(SlideReader):
    def open(self, data: bytes, max_bytes: int) -> Deck:
        if data.startswith(COMPOUND_FILE_SIGNATURE):
            from quire_worker.formats.ppt.deck import BinaryPresentation

            return BinaryPresentation(data, max_bytes, self.findings)
        return Presentation(open_package(data, max_bytes, "pptx", self.findings), self.findings)

    def imitation(self, number: int) -> pymupdf.Document | None:
        from quire_worker.formats.drawing import imitation

        if not isinstance(self.deck, Presentation):
            return None
        data = self.assignment.path.read_bytes()
        return imitation(data, "pptx", slide_range=f"{number}-{number}", include_hidden_slides=True)
