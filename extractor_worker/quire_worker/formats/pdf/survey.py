"""The steps before layout, which leave in a page's lines just what a reader sees of its text."""

import msgspec
import pymupdf

from quire_model.elements import Annotation, Block, FormField, Link
from quire_model.geometry import Box
from quire_model.jobs import Announce
from quire_model.pages import ExtractionOptions, VisualSignals
from quire_model.parts import Notice
from quire_worker.formats.pdf.annotations import list_annotations, read_comments
from quire_worker.formats.pdf.appearances import remove_appearances
from quire_worker.formats.pdf.classes import visual_signals
from quire_worker.formats.pdf.content import PageContent
from quire_worker.formats.pdf.decorations import mark_decorations
from quire_worker.formats.pdf.forms import blanks_of, field_blocks, read_widgets
from quire_worker.formats.pdf.layout.overlays import without_overprints
from quire_worker.formats.pdf.links import read_links
from quire_worker.formats.pdf.ocr.policy import OcrOutcome, apply_ocr
from quire_worker.formats.pdf.spans import TextIndex
from quire_worker.formats.pdf.visibility.hidden import take_hidden_text


class Survey(msgspec.Struct, kw_only=True):
    """What was found beside the lines, to be joined with them once they are laid out."""

    scanned: bool  # The text comes from OCR, ours or the file's own, so its sizes are rough.
    signals: VisualSignals
    ocr: OcrOutcome
    fields: list[Block]
    blanks: list[FormField]
    comments: list[Annotation]
    links: list[Link]
    hidden: list[Block]
    widget_count: int
    warnings: list[Notice]


def survey_page(
    page: pymupdf.Page, content: PageContent, options: ExtractionOptions, announce: Announce
) -> Survey:
    annotations, warnings = list_annotations(page)
    remove_appearances(annotations, content)
    hidden = take_hidden_text(content)
    content.lines[:] = without_overprints(content.lines)
    signals = visual_signals(content, len(annotations))
    ocr = apply_ocr(content, options, announce, has_ocr_layer=hidden.has_ocr_layer)
    scanned = hidden.has_ocr_layer or ocr.read_page
    if scanned:
        _remove_backdrop(content)
    index = TextIndex(content)
    widgets = read_widgets(annotations, index, page.parent)
    comments, comment_warnings = read_comments(annotations, index)
    links, link_warnings = read_links(page.parent, annotations, index)
    mark_decorations(content, index)
    return Survey(
        scanned=scanned,
        signals=signals,
        ocr=ocr,
        fields=field_blocks(widgets),
        blanks=blanks_of(widgets),
        comments=comments,
        links=links,
        hidden=hidden.blocks,
        widget_count=sum(annotation.subtype == "Widget" for annotation in annotations),
        warnings=[*warnings, *ocr.warnings, *comment_warnings, *link_warnings],
    )


def _remove_backdrop(content: PageContent) -> None:
    """Leave layout only the images that are pictures, not those whose text it already has."""

    def holds_text(image: Box) -> bool:
        return any(image.holds_center_of(line.box) for line in content.lines)

    content.images[:] = [image for image in content.images if not holds_text(image)]
