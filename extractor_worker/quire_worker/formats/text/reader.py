"""Reads plain text, as paragraphs."""

import re
from collections.abc import Iterator

from quire_model.elements import Block
from quire_model.parts import Entry
from quire_model.places import BlockPlace
from quire_worker.flow.findings import Findings
from quire_worker.formats.flow_reader import FlowReader
from quire_worker.formats.text.decoding import decode

MAX_PARAGRAPH_LINES = 40  # A log or a list of records has no blank lines to cut it at.
_PARAGRAPH = re.compile(rf"(?:^[^\S\n]*\S.*\n?){{1,{MAX_PARAGRAPH_LINES}}}", re.MULTILINE)


class Reader(FlowReader):
    def entries(self, data: bytes, findings: Findings) -> Iterator[Entry]:
        return paragraphs(decode(data, findings))


def paragraphs(text: str) -> Iterator[Entry]:
    for number, paragraph in enumerate(_PARAGRAPH.finditer(text), 1):
        yield Entry(place=BlockPlace(number), element=Block(text=paragraph[0].rstrip()))
