"""Text that is never drawn: it lies off the page, outside a clip, or in a layer that is off."""

import re

import pymupdf

from quire_model.geometry import Box
from quire_worker.formats.pdf.content import PageContent, Span, transformed
from quire_worker.formats.pdf.content_reader import read_lines
from quire_worker.formats.pdf.grouping import without
from quire_worker.formats.pdf.native.documents import all_layers_on, off_layers
from quire_worker.formats.pdf.native.objects import (
    exists,
    get,
    inherited,
    numbers,
    page_object,
)
from quire_worker.formats.pdf.spans import TextIndex, remove_spans

_UNCLIPPED = pymupdf.TEXTFLAGS_TEXT & ~pymupdf.TEXT_CLIP & ~pymupdf.TEXT_PRESERVE_LIGATURES
_CLIP_OPERATOR = re.compile(rb"W\*?\s")


def take_off_page_spans(content: PageContent) -> list[Span]:
    """Remove what lies beyond the page's edges from its lines, and return it."""
    frame = content.frame
    index = TextIndex(content)
    outside: list[Span] = []
    for line in content.lines:
        box = line.box
        if box.left < 0 or box.top < 0 or box.right > frame.right or box.bottom > frame.bottom:
            inside = index.isolate(line, frame) if box.touches(frame) else []
            outside += without(line.spans, inside)
    remove_spans(content, outside)
    return _cropped_words(content, frame) if _is_cropped(content.page) else outside


def clipped_words(content: PageContent) -> list[Span]:
    """Return the words on the page that a clipping path, or a form's frame, cuts off."""
    page = content.page
    has_forms = exists(get(inherited(page_object(page), "Resources"), "XObject"))
    if not (has_forms or _CLIP_OPERATOR.search(page.read_contents())):
        return []  # Spares the page a second reading.
    whole = page.get_textpage(pymupdf.INFINITE_RECT(), _UNCLIPPED)
    if _length(whole.extractText()) == sum(_length(line.text) for line in content.lines):
        return []
    clipped = page.get_textpage(pymupdf.INFINITE_RECT(), _UNCLIPPED | pymupdf.TEXT_CLIP)
    shown = {(span.text, span.box) for span in _words(clipped, content)}
    words = _words(whole, content)
    return [it for it in words if (it.text, it.box) not in shown and it.box.touches(content.frame)]


def spans_in_off_layers(page: pymupdf.Page) -> list[Span]:
    if not off_layers(page.parent):
        return []
    shown = {(span.text, span.box) for line in read_lines(page) for span in line.spans}
    with all_layers_on(page.parent):
        lines = read_lines(page)
    return [span for line in lines for span in line.spans if (span.text, span.box) not in shown]


def _is_cropped(page: pymupdf.Page) -> bool:
    owner = page_object(page)
    crop = inherited(owner, "CropBox")
    return exists(crop) and numbers(crop) != numbers(inherited(owner, "MediaBox"))


def _cropped_words(content: PageContent, frame: Box) -> list[Span]:
    """MuPDF clips a cropped page, so what the crop cut off takes a reading of its own."""
    textpage = content.page.get_textpage(clip=pymupdf.INFINITE_RECT(), flags=_UNCLIPPED)
    return [word for word in _words(textpage, content) if not word.box.touches(frame)]


def _words(textpage: pymupdf.TextPage, content: PageContent) -> list[Span]:
    words = ((w[4], transformed(Box(*w[:4]), content.to_display)) for w in textpage.extractWORDS())
    return [Span(f"{text} ", box, box.height) for text, box in words]


def _length(text: str) -> int:
    return len("".join(text.split()))
