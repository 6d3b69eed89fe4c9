"""Running PDF jobs in this process, as a worker would."""

from functools import cached_property

import msgspec

import fixtures
from quire_model.jobs import DescribePdf, ExtractPages, ParseLimits, ProfilePdf
from quire_model.pages import ExtractionOptions, Page
from quire_worker.assignment import Assignment
from quire_worker.formats.pdf.reader import PdfReader


class Opened:
    """A fixture by name, or anything that `bytes` accepts."""

    def __init__(self, folder, source, password=None, **limits):
        path = folder / f"document-{len(list(folder.iterdir()))}"
        path.write_bytes(fixtures.build(source) if isinstance(source, str) else bytes(source))
        self.announced = []
        self._reader = PdfReader(
            Assignment(path, password, ParseLimits(**limits), self.announced.append)
        )

    def ask(self, job):
        (answer,) = self._reader.answer(job)
        # The front sees only what survives the wire and its types' bounds.
        return msgspec.msgpack.decode(msgspec.msgpack.encode(answer), type=type(answer))

    def info(self):
        return self.ask(DescribePdf())

    @cached_property
    def _profile(self):
        return self.ask(ProfilePdf())

    def page(self, number=1, **options) -> Page:
        options = ExtractionOptions(**options)
        return self.ask(ExtractPages(pages=(number,), profile=self._profile, options=options))


def text_of(*pages):
    return " ".join(" ".join(element.text for page in pages for element in page.body).split())


def codes_of(record):
    return [warning.code for warning in record.warnings]


def of_type(page, kind):
    return [element for element in page.elements if isinstance(element, kind)]
