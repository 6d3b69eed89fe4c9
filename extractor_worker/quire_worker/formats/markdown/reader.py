"""Reads a Markdown file."""

from collections.abc import Iterator

from quire_model.elements import Block
from quire_model.parts import Entry
from quire_worker.flow.findings import Findings
from quire_worker.formats.flow_reader import FlowReader
from quire_worker.formats.markdown.elements import read_markdown
from quire_worker.formats.text.decoding import decode
from quire_worker.formats.text.reader import paragraphs

# Markdown is parsed whole, which takes about a second a megabyte.
MAX_MARKDOWN_CHARS = 4_000_000


class Reader(FlowReader):
    def entries(self, data: bytes, findings: Findings) -> Iterator[Entry]:
        text = decode(data, findings)
        if len(text) > MAX_MARKDOWN_CHARS:
            findings.warn(
                "large_markdown",
                f"The file has over {MAX_MARKDOWN_CHARS:,} characters, so it is read as plain "
                "text, without an outline.",
            )
            return paragraphs(text)
        entries = list(read_markdown(text, findings))
        first = next((it.element for it in entries if it.element.layer == "body"), None)
        if isinstance(first, Block) and first.heading_level == 1:
            findings.opening_title = first.text
        return iter(entries)
