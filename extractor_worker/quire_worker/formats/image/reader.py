"""Reads a picture as a scan. Each frame of a TIFF is a page."""

from collections.abc import Iterator
from contextlib import contextmanager

import pymupdf

from quire_model.elements import Figure
from quire_model.errors import Code, QuireError
from quire_model.jobs import Describe, ReadParts, ReadPlainText, SampleProfile
from quire_model.pages import PageFacts
from quire_model.parts import Info, Part, PlainPart, on_page
from quire_model.profile import Profile
from quire_worker.assignment import Assignment
from quire_worker.formats.image.frames import Frames, fill_page
from quire_worker.formats.image.screening import GLANCE_PIXELS, holds_text
from quire_worker.formats.pdf.page import extract_page
from quire_worker.formats.pdf.reader import Reader as PdfReader


class Reader(PdfReader):
    def __init__(self, assignment: Assignment, data: bytes | None = None) -> None:
        self._assignment = assignment
        self.frames = Frames(assignment.path.read_bytes() if data is None else data)
        if self.frames.count > assignment.limits.max_pages:
            raise QuireError(
                Code.IMAGE_TOO_LARGE, "The picture has too many pages. Raise QUIRE_MAX_PAGES."
            )

    def describe(self, job: Describe) -> Iterator[Info]:
        yield Info(part_count=self.frames.count)

    def profile(self, job: SampleProfile) -> Iterator[Profile]:
        yield Profile()

    def read_plain_text(self, job: ReadPlainText) -> Iterator[PlainPart]:
        return (PlainPart(number=number, text="", needs_ocr=True) for number in job.pages)

    def read(self, job: ReadParts) -> Iterator[Part]:
        for number in job.pages:
            self._assignment.announce("ocr")
            glance = self.frames.upright(number - 1, GLANCE_PIXELS)
            if job.options.runs_ocr and not holds_text(glance):
                facts = PageFacts(width=glance.width, height=glance.height, content_class="visual")
                entries = on_page(number, [Figure(kind="page")])
                yield Part(number=number, entries=entries, page=facts)
                continue
            with self._page(number) as page:
                part = extract_page(page, job.profile, job.options, self._assignment)
            yield part

    @contextmanager
    def _page(self, number: int) -> Iterator[pymupdf.Page]:
        with pymupdf.open() as document:
            for _ in range(number):  # A page's places come from its position.
                page = document.new_page()
            fill_page(page, self.frames.upright(number - 1))
            yield document.reload_page(page)
