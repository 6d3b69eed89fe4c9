"""Plain text, and the bytes of a Markdown file."""

import re
from collections.abc import Iterator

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
    from bs4.dammit import UnicodeDammit

    # Detectors that weigh letter frequencies take some valid UTF-8 for a code page.
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if "\0" in text.rstrip("\0"):
        raise QuireError("NOT_TEXT", "The file is not text: it has NUL bytes. Save it as UTF-8.")
    if decoded.contains_replacement_characters or not encoding.startswith("utf"):
        findings.warn(
            "guessed_encoding",
            f"The file is not valid Unicode and was read as {encoding}. If letters look wrong, "
            "save it as UTF-8.",
        )
    return printable(_TERMINAL_COLOR.sub("", text))
