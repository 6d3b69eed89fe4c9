"""A page's text at the cost of MuPDF's own dump, with word of whether OCR would find more."""

from collections.abc import Iterator

import pymupdf

from quire_model.geometry import Box
from quire_model.omissions import could_hold_text
from quire_model.parts import PlainPart
from quire_worker.formats.pdf.native.objects import as_name, as_text, comment_objects, get
from quire_worker.formats.pdf.native.painting import survey_graphics
from quire_worker.formats.pdf.ocr.need import MAX_STAMP_CHARACTERS, looks_outlined, looks_scanned
from quire_worker.formats.pdf.text import clean, is_meaningless, reads_as_words

MIN_BACKDROP_SHARE = 0.9
_WITH_CODES = pymupdf.TEXTFLAGS_TEXT & ~pymupdf.TEXT_PRESERVE_LIGATURES
_WITH_REPLACEMENTS = _WITH_CODES & ~pymupdf.TEXT_CID_FOR_UNKNOWN_UNICODE


def read_plain_page(page: pymupdf.Page) -> PlainPart:
    textpage = page.get_textpage(flags=_WITH_REPLACEMENTS | pymupdf.TEXT_PRESERVE_IMAGES)
    text = textpage.extractText()
    unusable = False
    if not text.isascii() and is_meaningless(text):
        codes = page.get_textpage(flags=_WITH_CODES).extractText()
        if reads_as_words(codes):
            text = codes
        else:
            unusable = True
    needs_ocr = unusable or _is_scan(page, text)
    text = "\n".join([text, *_comments(page)])
    return PlainPart(
        number=page.number + 1,
        text=clean(text),
        needs_ocr=needs_ocr,
        has_picture=not needs_ocr and _has_picture(page, textpage),
    )


def _has_picture(page: pymupdf.Page, textpage: pymupdf.TextPage) -> bool:
    """An image behind the whole page is a scan under its own text, or a backdrop."""
    frame = page.rect
    return any(
        could_hold_text(image) and image.area < MIN_BACKDROP_SHARE * frame.width * frame.height
        for image in survey_graphics(textpage)[0]
    )


def _comments(page: pymupdf.Page) -> Iterator[str]:
    """Yield the notes that the page does not draw."""
    for source in comment_objects(page):
        if as_name(get(source, "Subtype")) != "FreeText":
            yield as_text(get(source, "Contents")) or ""


def _is_scan(page: pymupdf.Page, text: str) -> bool:
    if len(text) > 2 * MAX_STAMP_CHARACTERS:  # Spares ordinary pages the search for images.
        return False
    images = [
        Box(*(pymupdf.Rect(image["bbox"]) * page.rotation_matrix))
        for image in page.get_image_info()
    ]
    characters = len("".join(text.split()))
    if looks_scanned(characters, images, Box(*page.rect)):
        return True
    return not characters and looks_outlined(page.get_cdrawings())
