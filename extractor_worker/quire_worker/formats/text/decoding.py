"""Bytes to text, in whichever encoding they were saved."""

import re

import chardet

from quire_model.errors import Code, QuireError
from quire_worker.flow.findings import Findings
from quire_worker.flow.spans import printable
from quire_worker.ooxml.package import COMPOUND_FILE_SIGNATURE

_DOCUMENT_SIGNATURES = (b"%PDF-", b"PK\x03\x04", COMPOUND_FILE_SIGNATURE)
_TERMINAL_COLOR = re.compile(r"\x1b\[[0-9;]{0,40}m")  # In the saved output of a program.
# What editors and spreadsheets save. Among all code pages, a short text fits too many.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{number}" for number in (866, 874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5hkscs", "euc_jis_2004", "koi8-r"),
)

# The first call loads chardet's models, in 60 ms. Made here, forked workers inherit them.
chardet.detect(b"Any text", include_encodings=_ENCODINGS)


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
