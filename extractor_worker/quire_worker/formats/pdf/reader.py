"""Answers the jobs on one open PDF."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import pymupdf

from quire_model.errors import Code, QuireError
from quire_model.jobs import (
    Describe,
    MakeSearchable,
    Picture,
    ReadAttachment,
    ReadParts,
    ReadPlainText,
    RenderPage,
    SampleProfile,
    SearchablePdf,
)
from quire_model.parts import Info, Part, PlainPart
from quire_model.profile import Profile
from quire_worker.assignment import Assignment
from quire_worker.document_state import on_release
from quire_worker.formats.pdf.attachments import find_attachments
from quire_worker.formats.pdf.damage import damage_to, forget_messages, worded_failures
from quire_worker.formats.pdf.decompression import check_expansion
from quire_worker.formats.pdf.info import describe
from quire_worker.formats.pdf.opening import open_pdf
from quire_worker.formats.pdf.page import extract_page
from quire_worker.formats.pdf.plain_text import read_plain_page
from quire_worker.formats.pdf.profile import build_profile

# MuPDF keeps up to 256 MB of fonts and images. Loading them again this seldom costs about 1%.
PAGES_BETWEEN_SWEEPS = 100

on_release(lambda: pymupdf.TOOLS.set_icc(True))  # As a reader of another format expects it.


class Reader:
    def __init__(self, assignment: Assignment) -> None:
        pymupdf.TOOLS.mupdf_display_errors(False)  # They may quote the document.
        # Linking colour profiles can cost more than the rest of a page, and only pictures need it.
        pymupdf.TOOLS.set_icc(False)
        self._assignment = assignment
        self._document = open_pdf(assignment)
        self._pages_read = 0

    @staticmethod
    def preload() -> None:
        for module in ("render", "visibility.pixels"):
            import_module(f"quire_worker.formats.pdf.{module}")

    def describe(self, job: Describe) -> Iterator[Info]:
        with worded_failures("The PDF"):
            yield describe(self._document, self._assignment)

    def profile(self, job: SampleProfile) -> Iterator[Profile]:
        with worded_failures("The PDF"):
            yield build_profile(self._document, self._is_readable)

    def read(self, job: ReadParts) -> Iterator[Part]:
        for number in job.pages:
            with self._page(number) as page:
                part = extract_page(page, job.profile, job.options, self._assignment)
                if damage := damage_to(page):
                    part.warnings += (damage,)
            yield part

    def read_plain_text(self, job: ReadPlainText) -> Iterator[PlainPart]:
        for number in job.pages:
            with self._page(number) as page:
                yield read_plain_page(page)

    def read_attachment(self, job: ReadAttachment) -> Iterator[bytes]:
        found = find_attachments(self._document, self._assignment.limits.max_decompressed_bytes)
        return found.contents(job.numbers)

    def render(self, job: RenderPage) -> Iterator[Picture]:
        from quire_worker.formats.pdf.render import render_page

        pymupdf.TOOLS.set_icc(True)
        try:
            with self._page(job.page) as page:
                yield render_page(page, job)
        finally:
            pymupdf.TOOLS.set_icc(False)

    def make_searchable(self, job: MakeSearchable) -> Iterator[SearchablePdf]:
        from quire_worker.formats.pdf.ocr.searchable import make_searchable

        with worded_failures("The PDF"):
            yield make_searchable(self._assignment, job.language)

    def _is_readable(self, number: int) -> bool:
        try:
            with self._page(number):
                return True
        except QuireError:
            return False

    @contextmanager
    def _page(self, number: int) -> Iterator[pymupdf.Page]:
        """Lend a page that is within the limits, and word MuPDF's failures on it."""
        if not 1 <= number <= self._document.page_count:
            raise QuireError(
                Code.PAGE_UNAVAILABLE,
                f"There is no page {number}: the PDF has {self._document.page_count}.",
            )
        self._pages_read += 1
        if self._pages_read % PAGES_BETWEEN_SWEEPS == 0:
            pymupdf.TOOLS.store_shrink(100)
        forget_messages()
        with worded_failures(f"Page {number}"):
            page = self._document[number - 1]
            check_expansion(page, self._assignment.limits.max_decompressed_bytes)
            yield page
