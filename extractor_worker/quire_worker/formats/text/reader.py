"""Reads plain text, in whichever encoding it was saved."""

import re
from collections.abc import Iterator

import chardet

from quire_model.elements import Block
from quire_model.errors import Code, QuireError
from quire_model.parts import Entry
from quire_model.places import BlockPlace
from quire_worker.flow.findings import Findings
from quire_worker.flow.spans import printable
from quire_worker.formats.flow_reader import FlowReader
from quire_worker.ooxml.package import COMPOUND_FILE_SIGNATURE

_DOCUMENT_SIGNATURES = (b"%PDF-", b"PK\x03\x04", COMPOUND_FILE_SIGNATURE)
MAX_PARAGRAPH_LINES = 40  # A log or a list of records has no blank lines to cut it at.
_PARAGRAPH = re.compile(rf"(?:^[^\S\n]*\S.*\n?){{1,{MAX_PARAGRAPH_LINES}}}", re.MULTILINE)
_TERMINAL_COLOR = re.compile(r"\x1b\[[0-9;]{0,40}m")  # In the saved output of a program.
# What editors and spreadsheets save. Among all code pages, a short text fits too many.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{number}" for number in (866, 874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5hkscs", "euc_jis_2004", "koi8-r"),
)


class Reader(FlowReader):
    def entries(self, data: bytes, findings: Findings) -> Iterator[Entry]:
        return paragraphs(decode(data, findings))


def paragraphs(text: str) -> Iterator[Entry]:
    for number, paragraph in enumerate(_PARAGRAPH.finditer(text), 1):
        yield Entry(place=BlockPlace(number), element=Block(text=paragraph[0].rstrip()))


def decode(data: bytes, findings: Findings) -> str:
    if data.startswith(_DOCUMENT_SIGNATURES):
        raise QuireError(
            Code.OFFICE_WRONG_TYPE,
            "The file is not text, but a PDF or an Office file. Correct its extension.",
        )
    guess = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)
    encoding = (guess["encoding"] or "utf-8").lower()  # It names none for control characters.
    text = data.decode(encoding, errors="replace")
    if "\0" in text.rstrip("\0"):
        raise QuireError(Code.NOT_TEXT, "The file is not text: it has NUL bytes. Save it as UTF-8.")
    if not encoding.startswith(("utf", "ascii")) or text.count("\ufffd") > data.count(
        "\ufffd".encode()
    ):
        findings.warn(
            "guessed_encoding",
            f"The file is not valid Unicode and was read as {encoding}. If letters look wrong, "
            "save it as UTF-8.",
        )
    return printable(_TERMINAL_COLOR.sub("", text))
