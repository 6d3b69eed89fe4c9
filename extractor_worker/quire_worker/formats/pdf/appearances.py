"""Text that form widgets and typed notes draw for themselves, which MuPDF lists with the page's."""

from collections.abc import Iterator

import pymupdf

from quire_model.geometry import Box
from quire_worker.formats.pdf.annotations import RawAnnotation
from quire_worker.formats.pdf.content import PageContent, Span
from quire_worker.formats.pdf.native.objects import as_text, get
from quire_worker.formats.pdf.native.painting import widget_text
from quire_worker.formats.pdf.spans import TextIndex, remove_spans

OVERHANG_PT = 2.0


def remove_appearances(annotations: list[RawAnnotation], content: PageContent) -> None:
    """Take that text out of the page's lines: it is reported with its field or its note."""
    drawn: list[tuple[Box, str]] = [
        (raw.box, as_text(get(raw.source, "Contents")) or "")
        for raw in annotations
        if raw.subtype == "FreeText" and raw.box
    ]
    if any(raw.subtype == "Widget" for raw in annotations):
        drawn += _widget_lines(content.page)
    index = TextIndex(content)
    spans: list[Span] = []
    for box, text in drawn:
        letters, area = "".join(text.split()), box.grown(OVERHANG_PT)
        for line in index.lines_at(area):
            inside = index.isolate(line, area) if line.box.share_inside(area) < 0.9 else line.spans
            spans += [span for span in inside if "".join(span.text.split()) in letters]
    remove_spans(content, spans)


def _widget_lines(page: pymupdf.Page) -> Iterator[tuple[Box, str]]:
    for block in widget_text(page).extractDICT()["blocks"]:
        for line in block["lines"]:
            yield Box(*line["bbox"]), "".join(span["text"] for span in line["spans"])
