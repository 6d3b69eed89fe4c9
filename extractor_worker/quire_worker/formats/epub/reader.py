"""Reads a book: the pages of its spine, in order."""

import re
from collections.abc import Iterator
from functools import partial

from quire_model.elements import Figure
from quire_model.errors import Code, QuireError
from quire_model.parts import Entry
from quire_worker.archive import Archive, target_of
from quire_worker.flow.findings import Findings
from quire_worker.flow.story import Story
from quire_worker.formats.flow_reader import FlowReader
from quire_worker.formats.html.elements import parse_html, read_html
from quire_worker.formats.text.decoding import decode
from quire_worker.ooxml.package import damaged

# XHTML may close these at once. As HTML, they would take in the rest of the page.
_EMPTY_RAW_TEXT = re.compile(r"<(?:title|script|style|textarea|iframe)\b[^<>]*/>")


class Reader(FlowReader):
    def entries(self, data: bytes, findings: Findings) -> Iterator[Entry]:
        book = Archive(data, self.max_bytes, "an EPUB")
        root = book.xml("META-INF/container.xml").find(".//{*}rootfile")
        if root is None:
            raise damaged("its table of files is missing")
        package = book.xml(home := root.get("full-path", ""))
        findings.metadata.title = (package.findtext(".//{*}title") or "")[:1000] or None
        findings.metadata.author = (package.findtext(".//{*}creator") or "")[:1000] or None
        links = {it.get("id"): it.get("href", "") for it in package.iter("{*}item")}
        spine = (links.get(it.get("idref"), "") for it in package.iter("{*}itemref"))
        pages = dict.fromkeys(target_of(link, home) for link in spine)
        locked = book.xml("META-INF/encryption.xml").iter("{*}CipherReference")
        if any(target_of(it.get("URI", "")) in pages for it in locked):
            raise QuireError(
                Code.OFFICE_ENCRYPTED, "The book is locked by DRM. Get a copy without it."
            )

        def picture_at(page: str, link: str, alt_text: str | None) -> Figure | None:
            if (name := target_of(link, page)) not in book.sizes:
                return None
            return findings.figure(name, book.sizes[name], partial(book.read, name), alt_text)

        story = Story()
        for page in pages:
            text = _EMPTY_RAW_TEXT.sub("", decode(book.read(page), findings))
            read_html(parse_html(text), story, findings, partial(picture_at, page))
        return story.entries()
