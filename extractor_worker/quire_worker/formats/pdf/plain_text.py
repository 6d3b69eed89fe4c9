"""A page's text at the cost of MuPDF's own dump, with word of whether OCR would find more."""

import re
from collections.abc import Iterator

import pymupdf

from quire_model.geometry import Box
from quire_model.omissions import could_hold_text
from quire_model.parts import PlainPart
from quire_worker.formats.pdf.content_reader import read_content
from quire_worker.formats.pdf.layout.overlays import without_overprints
from quire_worker.formats.pdf.layout.repairs import with_spaced_letters_closed
from quire_worker.formats.pdf.layout.rows import build_rows
from quire_worker.formats.pdf.native.objects import as_name, as_text, comment_objects, get
from quire_worker.formats.pdf.native.painting import survey_graphics
from quire_worker.formats.pdf.ocr.need import (
    MAX_STAMP_CHARACTERS,
    is_inset_picture,
    looks_outlined,
    looks_scanned,
)
from quire_worker.formats.pdf.text import clean, is_meaningless, reads_as_words
from quire_worker.formats.pdf.text_lines import lines_of

MIN_BACKDROP_SHARE = 0.9
# What the dump gets wrong: right-to-left and Indic scripts, and glyphs with private codes.
_MISREAD_SCRIPT = re.compile(r"[\u0590-\u0dff\ufb1d-\ufdff\ue000-\uefff\uf700-\uf77f]")
# A line of spaced-out letters, or a drop capital.
_PARTED_LETTERS = re.compile(r"\n(?:(?:[^\W\d_] ){4}|[A-ZÀ-Þ]\n[a-zß-ÿ]\w* \w+ \w+)")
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
    if not unusable and _needs_layout(text):
        text = _text_by_rows(page)
    needs_ocr = unusable or _is_scan(page, text)
    text = "\n".join([text, *_comments(page)])
    frame = Box(0, 0, page.cropbox.width, page.cropbox.height)
    pictures = [] if needs_ocr else list(filter(could_hold_text, survey_graphics(textpage)[0]))
    return PlainPart(
        number=page.number + 1,
        text=clean(text),
        needs_ocr=needs_ocr,
        # An image behind the whole page is a scan under its own text, or a backdrop.
        has_picture=any(it.area < MIN_BACKDROP_SHARE * frame.area for it in pictures),
        has_inset=_has_inset(page, pictures, frame),
    )


def _needs_layout(text: str) -> bool:
    if not text.isascii() and _MISREAD_SCRIPT.search(text):
        return True
    return bool(_PARTED_LETTERS.search(f"\n{text}"))


def _text_by_rows(page: pymupdf.Page) -> str:
    content = read_content(page)
    lines = with_spaced_letters_closed(without_overprints(content.lines), content.words_of)
    return "\n".join(row.text for row in build_rows(lines))


def _has_inset(page: pymupdf.Page, pictures: list[Box], frame: Box) -> bool:
    if not any(is_inset_picture(it, frame, ()) for it in pictures):
        return False
    texts = [line.box for line in lines_of(page.get_textpage(flags=_WITH_CODES))]
    return any(is_inset_picture(it, frame, texts) for it in pictures)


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
