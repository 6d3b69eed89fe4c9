"""Answers the jobs on one open PDF."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import msgspec
import pymupdf

from quire_model.elements import Record
from quire_model.errors import Code, QuireError
from quire_model.jobs import (
    DescribePdf,
    ExtractPages,
    MakeSearchable,
    PdfJob,
    Picture,
    ProfilePdf,
    ReadPlainText,
    RenderPage,
)
from quire_model.pages import Page, PlainPage
from quire_worker.assignment import Assignment
from quire_worker.formats.pdf.damage import damage_to, forget_messages, worded_failures
from quire_worker.formats.pdf.decompression import check_expansion
from quire_worker.formats.pdf.info import describe
from quire_worker.formats.pdf.opening import open_pdf
from quire_worker.formats.pdf.page import extract_page
from quire_worker.formats.pdf.plain_text import read_plain_page
from quire_worker.formats.pdf.profile import build_profile

# MuPDF keeps up to 256 MB of fonts and images. Loading them again this seldom costs about 1%.
PAGES_BETWEEN_SWEEPS = 100


class PdfReader:
    def __init__(self, assignment: Assignment) -> None:
        pymupdf.TOOLS.mupdf_display_errors(False)  # They may quote the document.
        self._assignment = assignment
        self._document = open_pdf(assignment)
        self._pages_read = 0

    @staticmethod
    def preload() -> None:
        for module in ("render", "visibility.pixels"):
            import_module(f"quire_worker.formats.pdf.{module}")

    def answer(self, job: PdfJob) -> Iterator[Record]:
        # Linking colour profiles can cost more than the rest of a page, and only pictures need it.
        pymupdf.TOOLS.set_icc(isinstance(job, RenderPage))
        match job:
            case DescribePdf():
                with worded_failures("The PDF"):
                    yield describe(self._document, self._assignment)
            case ProfilePdf():
                with worded_failures("The PDF"):
                    yield build_profile(self._document, self._is_readable)
            case ExtractPages():
                yield from (self._extract(number, job) for number in job.pages)
            case ReadPlainText():
                yield from map(self._read_plain_text, job.pages)
            case RenderPage():
                yield self._render(job)
            case MakeSearchable():
                from quire_worker.formats.pdf.ocr.searchable import make_searchable

                with worded_failures("The PDF"):
                    yield make_searchable(self._assignment, job.language)

    def _extract(self, number: int, job: ExtractPages) -> Page:
        with self._page(number) as page:
            result = extract_page(page, job.profile, job.options, self._assignment)
            damage = damage_to(page)
        if damage is None:
            return result
        return msgspec.structs.replace(result, warnings=(*result.warnings, damage))

    def _read_plain_text(self, number: int) -> PlainPage:
        with self._page(number) as page:
            return read_plain_page(page)

    def _render(self, job: RenderPage) -> Picture:
        from quire_worker.formats.pdf.render import render_page

        with self._page(job.page) as page:
            return render_page(page, job)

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
