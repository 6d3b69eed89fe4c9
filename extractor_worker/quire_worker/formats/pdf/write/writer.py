"""A PDF from `Content`: pages, then running text, then links, bookmarks and properties."""

import io
import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote, unquote

import pymupdf

from quire_model.errors import Code, QuireError
from quire_model.geometry import Box
from quire_model.writing import PageSetup, Properties, WriteDocument
from quire_worker.compose.content import URL_PUNCTUATION, Content, Grid, Run, slug
from quire_worker.compose.page import PAGE_FIELD, TWIPS_PER_POINT, Sheet
from quire_worker.compose.pictures import Picture
from quire_worker.formats.pdf.write.blocks import BlockSetter, Spot
from quire_worker.formats.pdf.write.flow import Leaf
from quire_worker.formats.pdf.write.shaped_words import add_characters
from quire_worker.formats.pdf.write.text import Type, Typesetter

MAX_PIECES = 10_000  # Paragraphs and cells. Each takes about a millisecond to set.
MAX_PIECES_TO_ESTIMATE = 2000
RUNNING_SIZE_PT = 9
_BLANK = re.compile(r".{0,20}\0.{0,20}")


def write_pdf(job: WriteDocument, content: Content, pictures: Mapping[str, Picture]) -> bytes:
    if _piece_count(content) > MAX_PIECES:
        raise QuireError(
            Code.INVALID_ARGUMENTS,
            f"A PDF takes {MAX_PIECES:,} paragraphs and table cells. Split it, or write a DOCX.",
        )
    setter, page = _lay_out(job, content, pictures)
    leaves = setter.flow.leaves
    _add_running_text(leaves, setter.typesetter, job.page, page, setter.flow.area)
    document = _bound(leaves, page)
    _add_links(document, leaves, content, setter.heading_spots)
    document.set_toc(_bookmarks(content, setter.heading_spots))
    document.set_metadata(_metadata(job.properties))
    _warn_of_blanks(document, content)
    document.subset_fonts()
    for sheet, leaf in zip(document, leaves, strict=True):
        if leaf.shaped_words:
            add_characters(sheet, leaf.shaped_words)
    return bytes(document.tobytes(garbage=2, deflate=True, use_objstms=True))


def heading_pages(
    job: WriteDocument, content: Content, pictures: Mapping[str, Picture]
) -> list[int]:
    """Return the page of each heading, or nothing if finding out would take seconds."""
    if _piece_count(content) > MAX_PIECES_TO_ESTIMATE:
        return []
    return [spot.page + 1 for spot in _lay_out(job, content, pictures)[0].heading_spots]


def _lay_out(
    job: WriteDocument, content: Content, pictures: Mapping[str, Picture]
) -> tuple[BlockSetter, Box]:
    sheet = Sheet().set_up(job.page)
    page = Box(0, 0, sheet.width / TWIPS_PER_POINT, sheet.height / TWIPS_PER_POINT)
    edges = (sheet.left, sheet.top, sheet.width - sheet.right, sheet.height - sheet.bottom)
    area = Box(*(twips / TWIPS_PER_POINT for twips in edges))

    def new_leaf() -> Leaf:
        leaf = Leaf(page.width, page.height)
        if job.page.background:
            leaf.fill(page, job.page.background)
        return leaf

    setter = BlockSetter(content, job.preset, pictures, area, new_leaf)
    setter.pour()
    return setter, page


def _piece_count(content: Content) -> int:
    return sum(len(b.rows) * len(b.rows[0]) if isinstance(b, Grid) else 1 for b in content.blocks)


def _add_running_text(
    leaves: Sequence[Leaf], typesetter: Typesetter, setup: PageSetup, page: Box, area: Box
) -> None:
    for running, low, high in (
        (setup.header, 0, area.top),
        (setup.footer, area.bottom, page.bottom),
    ):
        if running is None:
            continue
        type_ = Type("Arial", RUNNING_SIZE_PT, running.color, alignment=running.alignment)
        for number, leaf in enumerate(leaves, 1):
            words = PAGE_FIELD.sub(str(number), running.text.replace("{total}", str(len(leaves))))
            text = typesetter.text([Run(words)], type_, area.width)
            top = max(0, (low + high - text.height(area.width)) / 2)
            text.fit(area.left, area.right, top, top + page.height)
            leaf.draw(text)


def _bound(leaves: Sequence[Leaf], page: Box) -> Any:
    buffer = io.BytesIO()
    writer = pymupdf.DocumentWriter(buffer)
    for leaf in leaves:
        leaf.replay(writer.begin_page(pymupdf.Rect(0, 0, page.width, page.height)))
        writer.end_page()
    writer.close()
    return pymupdf.open("pdf", buffer.getvalue())


def _warn_of_blanks(document: Any, content: Content) -> None:
    for page in document:
        # The first glyph of a font stands for any that it lacks, and reads as NUL.
        if found := _BLANK.search(page.get_text()):
            near = " ".join(found[0].replace("\0", "□").split())
            content.warn(
                f"No built-in font has a character on page {page.number + 1}, which is left blank: "
                f'"{near}". Replace it, or write a DOCX.'
            )


def _add_links(document: Any, leaves: Sequence[Leaf], content: Content, spots: list[Spot]) -> None:
    # The contents table names a heading by its index, since two may have the same text.
    places = {f"#{index}#": spot for index, spot in enumerate(spots)}
    for heading, spot in zip(content.headings, spots, strict=True):
        places.setdefault(f"#{slug(heading.text)}", spot)
    for page, leaf in zip(document, leaves, strict=True):
        for address, box in leaf.links:
            if not address.startswith("#"):
                uri = quote(address, URL_PUNCTUATION.replace("()", ""))
                page.insert_link({"kind": pymupdf.LINK_URI, "from": box, "uri": uri})
            elif place := places.get(unquote(address).lower()):
                goal = {"page": place.page, "to": pymupdf.Point(0, place.y)}
                page.insert_link({"kind": pymupdf.LINK_GOTO, "from": box, **goal})
            else:
                content.warn(f"No heading matches the link {address[:80]}: left as text.")


def _bookmarks(content: Content, spots: list[Spot]) -> list[list[object]]:
    """An outline cannot skip a level, so a heading's depth is the count of those above it."""
    bookmarks: list[list[object]] = []
    above: list[int] = []
    for heading, spot in zip(content.headings, spots, strict=True):
        above = [*(level for level in above if level < heading.level), heading.level]
        bookmarks.append([len(above), heading.text, spot.page + 1, spot.y])
    return bookmarks


def _metadata(properties: Properties) -> dict[str, str]:
    return {
        "title": properties.title,
        "subject": properties.description or "",
        "keywords": ", ".join(properties.keywords),
        "creator": "Quire",
        "creationDate": "D:" + re.sub(r"[-:T]", "", properties.created_at),
    }
