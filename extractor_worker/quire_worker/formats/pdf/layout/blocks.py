"""Text layout from end to end: lines in, elements in reading order out."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

import msgspec

from quire_model.elements import Block, Element, Figure, Layer, OcrOrigin, Table
from quire_model.profile import Bookmark, Profile, Style
from quire_worker.formats.pdf.content import Line
from quire_worker.formats.pdf.layout.flow import Part, flow_columns, sideways_paragraphs
from quire_worker.formats.pdf.layout.furniture import Furniture
from quire_worker.formats.pdf.layout.headings import MAX_LENGTH, body_style, mark_headings
from quire_worker.formats.pdf.layout.inline import (
    Vocabulary,
    code_text,
    join_rows,
    with_small_capitals_lowered,
)
from quire_worker.formats.pdf.layout.levels import assign_levels
from quire_worker.formats.pdf.layout.lists import mark_lists
from quire_worker.formats.pdf.layout.markers import read_marker
from quire_worker.formats.pdf.layout.notes import mark_captions, mark_footnotes, tie_captions
from quire_worker.formats.pdf.layout.orientation import MIN_AXIS_COSINE
from quire_worker.formats.pdf.layout.paragraphs import Paragraph, is_set_by_line, paragraph_of
from quire_worker.formats.pdf.layout.regrouping import regroup
from quire_worker.formats.pdf.layout.rows import Row, build_rows

DEFAULT_BODY = Style(size=12.0)
MAX_BODY_SIZE = 14.0
MIN_OWN_BODY_CHARACTERS = 800  # With this much text, a page can have a body style of its own.


class Draft(msgspec.Struct):
    """A page in reading order, while the roles of its paragraphs can still change."""

    parts: list[Part]
    body: Style
    order_is_guessed: bool

    @property
    def paragraphs(self) -> list[Paragraph]:
        return [part for part in self.parts if isinstance(part, Paragraph)]


def draft_page(
    lines: Sequence[Line],
    insets: Sequence[Table | Figure],
    height: float,
    document_body: Style | None = None,
    bookmarks: Sequence[Bookmark] = (),
) -> Draft:
    rows = build_rows(line for line in lines if line.direction[0] >= MIN_AXIS_COSINE)
    body = _body_for(rows, insets, document_body)
    flowed, order_is_guessed = flow_columns(rows, insets, body, height, document_body is not None)
    columns = [regroup(column, body) for column in flowed]
    for above, below in (pair for column in columns for pair in pairwise(column)):
        if isinstance(above, Paragraph):
            above.leads_inset = not isinstance(below, Paragraph)
    draft = Draft([part for column in columns for part in column], body, order_is_guessed)
    paragraphs = draft.paragraphs
    mark_captions(paragraphs)
    mark_headings(paragraphs, body, bookmarks)
    for column in columns:
        own = [part for part in column if isinstance(part, Paragraph) and not part.marginal]
        mark_footnotes(own, body.size, height)
    draft.parts.sort(key=lambda part: _place_after_flow(part, height))
    draft.parts += sideways_paragraphs(
        [line for line in lines if line.direction[0] < MIN_AXIS_COSINE], body
    )
    return draft


def finish_page(draft: Draft, profile: Profile) -> list[Element]:
    paragraphs = draft.paragraphs
    mark_lists(paragraphs)
    assign_levels([paragraph for paragraph in paragraphs if paragraph.role == "heading"], profile)
    vocabulary = Vocabulary([row for paragraph in paragraphs for row in paragraph.rows])
    elements: list[Element] = [
        _block(part, vocabulary, not draft.body.monospace) if isinstance(part, Paragraph) else part
        for part in draft.parts
    ]
    captions = [
        (block.box, block.text)
        for block in elements
        if isinstance(block, Block) and block.role == "caption" and block.box
    ]
    tie_captions(captions, [e for e in elements if isinstance(e, Figure)], draft.body.size)
    return elements


def with_furniture(body: list[Element], furniture: Furniture) -> list[Element]:
    def labelled(row: Row, layer: Layer) -> Block:
        block = _block(paragraph_of([row], 0, 0), Vocabulary([]), mark_code=False)
        block.layer = layer
        return block

    headers = [labelled(row, "header") for row in furniture.headers]
    return [*headers, *body, *(labelled(row, "footer") for row in furniture.footers)]


def _body_for(rows: list[Row], insets: Sequence[Table | Figure], document: Style | None) -> Style:
    """Return the document's body style, unless the page is full of text that is no smaller."""
    own = body_style(rows)
    if own is None:
        return document or DEFAULT_BODY
    amount = sum(len(row.text) for row in rows if abs(row.size - own.size) < 0.5)
    if document:
        full = amount >= MIN_OWN_BODY_CHARACTERS and own.size >= document.size
        return own if full and not own.monospace else document
    # A cover or a slide may hold nothing but its title.
    only_titles = amount < MAX_LENGTH and (own.size > MAX_BODY_SIZE or (own.bold and bool(insets)))
    return Style(size=min(own.size, DEFAULT_BODY.size), font=own.font) if only_titles else own


def _place_after_flow(part: Part, height: float) -> int:
    """Footnotes wait for the last column, so that they part no sentence."""
    if not isinstance(part, Paragraph):
        return 0
    return 2 if part.marginal and part.box.top > height / 2 else int(part.role == "footnote")


def _block(paragraph: Paragraph, vocabulary: Vocabulary, mark_code: bool) -> Block:
    rows, item = paragraph.rows, paragraph.list_item
    if paragraph.role == "code":
        block = Block(text=code_text(rows))
    elif paragraph.latex:
        block = Block(text=paragraph.latex, code_language="latex")
    else:
        if paragraph.role == "heading":
            rows = [with_small_capitals_lowered(row) for row in rows]
        marker = read_marker(rows[0].text) if item and not item.continuation else None
        text, marks = join_rows(
            rows, vocabulary, marker.length if marker else 0, mark_code, is_set_by_line(paragraph)
        )
        block = Block(text=text, marks=marks)
    block.box = paragraph.box
    block.role, block.role_confidence = paragraph.role, paragraph.confidence
    block.heading_level = paragraph.heading_level if paragraph.role == "heading" else None
    block.list_item = item
    if rows[0].spans[0].ocr_confidence is not None:
        confidences = [span.ocr_confidence or 0.0 for row in rows for span in row.spans]
        block.ocr = OcrOrigin(confidence=round(fmean(confidences), 3))
    return block
