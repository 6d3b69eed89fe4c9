"""Reads what is painted on a page. One run of the page gives its text and its images' boxes."""

import pymupdf

from quire_worker.formats.pdf.content import Line, PageContent, transform_line, transformed
from quire_worker.formats.pdf.glyphs import mend_glyphs
from quire_worker.formats.pdf.native.objects import exists, get, inherited, page_object
from quire_worker.formats.pdf.native.painting import survey_graphics
from quire_worker.formats.pdf.text_lines import lines_of

_TEXT_FLAGS = (
    pymupdf.TEXTFLAGS_TEXT & ~pymupdf.TEXT_PRESERVE_LIGATURES & ~pymupdf.TEXT_PRESERVE_WHITESPACE
)
_EVERYWHERE = pymupdf.INFINITE_RECT()  # Text beyond the page is read too, to be labelled hidden.


def read_content(page: pymupdf.Page) -> PageContent:
    flags = _TEXT_FLAGS | pymupdf.TEXT_PRESERVE_IMAGES | pymupdf.TEXT_COLLECT_VECTORS
    textpage = page.get_textpage(None if _may_shade(page) else _EVERYWHERE, flags)
    paint_order = textpage
    images, has_drawings = survey_graphics(textpage)
    if images or _is_tagged(page):
        # Listing a text page that holds images would decode and encode every one of them.
        textpage = page.get_textpage(_EVERYWHERE, _TEXT_FLAGS | pymupdf.TEXT_COLLECT_STRUCTURE)
    lines = lines_of(textpage)
    mend_glyphs(lines, page)
    matrix = pymupdf.Identity
    if page.rotation:
        matrix = page.rotation_matrix
        lines = [transform_line(line, matrix) for line in lines]
        images = [transformed(box, matrix) for box in images]
    frame = page.rect
    return PageContent(
        frame.width,
        frame.height,
        lines,
        images,
        matrix,
        page,
        textpage,
        has_drawings,
        0,
        paint_order,
    )


def read_lines(page: pymupdf.Page) -> list[Line]:
    """Return the page's text alone, which is cheaper than all of its content."""
    lines = lines_of(page.get_textpage(flags=_TEXT_FLAGS))
    mend_glyphs(lines, page)
    matrix = page.rotation_matrix
    return [transform_line(line, matrix) for line in lines] if page.rotation else lines


def _may_shade(page: pymupdf.Page) -> bool:
    """MuPDF lists a gradient as an image as large as the area read, which must then be bounded."""
    resources = inherited(page_object(page), "Resources")
    return exists(get(resources, "Shading")) or exists(get(resources, "XObject"))


def _is_tagged(page: pymupdf.Page) -> bool:
    return exists(get(page_object(page), "StructParents"))
