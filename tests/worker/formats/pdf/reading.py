"""Running PDF jobs in this process, as a worker would."""

from functools import cached_property

import msgspec

import fixtures
from quire_model.jobs import Describe, ParseLimits, ReadParts, SampleProfile
from quire_model.pages import ExtractionOptions
from quire_model.parts import Part
from quire_worker.assignment import Assignment
from quire_worker.formats.pdf.reader import Reader


class Opened:
    """A fixture by name, or anything that `bytes` accepts."""

    def __init__(self, folder, source, password=None, **limits):
        path = folder / f"document-{len(list(folder.iterdir()))}"
        path.write_bytes(fixtures.build(source) if isinstance(source, str) else bytes(source))
        self.announced = []
        self._reader = Reader(
            Assignment(path, password, ParseLimits(**limits), self.announced.append)
        )

    def ask(self, job):
        (answer,) = getattr(self._reader, job.method)(job)
        # The front sees only what survives the wire and its types' bounds.
        return msgspec.msgpack.decode(msgspec.msgpack.encode(answer), type=type(answer))

    def info(self):
        return self.ask(Describe())

    @cached_property
    def _profile(self):
        return self.ask(SampleProfile())

    def page(self, number=1, **options) -> Part:
        options = ExtractionOptions(**options)
        return self.ask(ReadParts(pages=(number,), profile=self._profile, options=options))


def text_of(*pages):
    return " ".join(" ".join(element.text for page in pages for element in page.content).split())


def codes_of(record):
    return [warning.code for warning in record.warnings]


def of_type(page, kind):
    return [element for element in page.elements if isinstance(element, kind)]
