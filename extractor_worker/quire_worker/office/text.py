"""Plain text, and the bytes of a Markdown file."""

import re
from collections.abc import Iterator

from charset_normalizer import from_bytes

from quire_model.anchors import BlockPlace
from quire_model.elements import Block
from quire_model.errors import QuireError
from quire_model.office import Entry
from quire_worker.office.findings import Findings
from quire_worker.office.spans import printable

# Markdown is parsed whole, which takes about a second a megabyte.
MAX_MARKDOWN_CHARS = 4_000_000
MAX_PARAGRAPH_LINES = 40  # A log or a list of records has no blank lines to cut it at.
_PARAGRAPH = re.compile(rf"(?:^[^\S\n]*\S.*\n?){{1,{MAX_PARAGRAPH_LINES}}}", re.MULTILINE)
_TERMINAL_COLOR = re.compile(r"\x1b\[[0-9;]{0,40}m")  # In the saved output of a program.
# What editors save as "Unicode", "ANSI" or a national standard. There is only one Latin code page:
# with a second among the candidates, most short Western texts are misread as that one.
_ENCODINGS = [
    "ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp1253",
    "cp1255", "cp874", "koi8_r", "cp932", "euc_jp", "gb18030", "big5", "cp949",
]  # fmt: skip


def read_text(data: bytes, findings: Findings, markdown: bool) -> Iterator[Entry]:
    text = _decode(data, findings)
    if markdown and len(text) <= MAX_MARKDOWN_CHARS:
        from quire_worker.office.markdown import read_markdown

        return read_markdown(text, findings)
    if markdown:
        findings.warn(
            "large_markdown",
            f"The file has over {MAX_MARKDOWN_CHARS:,} characters, so it is read as plain text, "
            "without an outline.",
        )
    return (
        Entry(place=BlockPlace(number), element=Block(text=paragraph[0].rstrip()))
        for number, paragraph in enumerate(_PARAGRAPH.finditer(text), 1)
    )


def _decode(data: bytes, findings: Findings) -> str:
    match = from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if match is None or "\0" in str(match).rstrip("\0"):
        raise QuireError(
            "NOT_TEXT",
            "The file is not text: it has NUL bytes or no known encoding. Save it as UTF-8.",
        )
    if not match.encoding.startswith(("utf", "ascii")):
        findings.warn(
            "guessed_encoding",
            f"The file is not Unicode and was read as {match.encoding}. If letters look wrong, "
            "save it as UTF-8.",
        )
    return printable(_TERMINAL_COLOR.sub("", str(match)))
