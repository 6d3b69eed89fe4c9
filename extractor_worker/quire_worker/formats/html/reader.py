"""Reads a web page, saved alone or as one archive with its pictures."""

import re
from collections.abc import Iterator

from quire_model.parts import Entry
from quire_worker.flow.findings import Findings
from quire_worker.flow.story import Story
from quire_worker.formats.flow_reader import FlowReader
from quire_worker.formats.html.elements import parse_html, read_html
from quire_worker.formats.text.decoding import decode

_ARCHIVE = re.compile(rb"(?:[\w-]+:.*\r?\n(?:[ \t].*\r?\n)*){0,20}Content-Type: *multipart/", re.I)
_MARKUP = re.compile(r"<(?:!doctype html|html|head|body|table|meta|div|style)\b", re.IGNORECASE)


class Reader(FlowReader):
    def entries(self, data: bytes, findings: Findings) -> Iterator[Entry]:
        return page_entries(pages_in(data, findings), findings)


def page_entries(pages: list[str], findings: Findings) -> Iterator[Entry]:
    story = Story()
    for root in map(parse_html, pages):
        title = " ".join((root.findtext(".//title") or "").split())[:1000]
        findings.metadata.title = findings.metadata.title or title or None
        read_html(root, story, findings)
        if not story.blocks and root.find(".//script") is not None:
            findings.warn(
                "scripted_page",
                "The page is drawn by scripts, which are not run. Print it to a PDF.",
            )
    return story.entries()


def pages_in(data: bytes, findings: Findings) -> list[str]:
    """Return a file's text, or the HTML parts of a web archive."""
    if not _ARCHIVE.match(data[:4096]):
        return [decode(data, findings)]
    from quire_worker.formats.mail.message import parse_message, text_of

    parts = parse_message(data).walk()
    return [text_of(it, findings) for it in parts if it.get_content_type() == "text/html"]


def is_markup(text: str) -> bool:
    return text.lstrip().startswith("<") and _MARKUP.search(text, 0, 2000) is not None
