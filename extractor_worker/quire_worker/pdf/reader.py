"""Answers the jobs on one open PDF."""

from collections.abc import Iterator

import pymupdf

from quire_model.elements import Record
from quire_model.jobs import DescribePdf, ExtractPages, PdfJob, ProfilePdf, ReadPlainText
from quire_model.pages import PdfInfo, PlainPage
from quire_model.profile import Profile
from quire_worker.assignment import Assignment
from quire_worker.pdf.page import extract_page


class PdfReader:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._document = pymupdf.open(assignment.path, filetype="pdf")

    def answer(self, job: PdfJob) -> Iterator[Record]:
        document = self._document
        match job:
            case DescribePdf():
                yield PdfInfo(page_count=document.page_count)
            case ProfilePdf():
                yield Profile()
            case ExtractPages():
                for number in job.pages:
                    page = document[number - 1]
                    yield extract_page(page, job.profile, job.options, self._assignment)
            case ReadPlainText():
                for number in job.pages:
                    yield PlainPage(number=number, text=document[number - 1].get_text())
