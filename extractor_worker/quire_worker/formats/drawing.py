"""Pictures of formats that have no fixed pages. Each becomes a PDF, and is drawn as one."""

import html
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal

import pymupdf
from msgspec.structs import astuple, replace

from quire_model.elements import Block, Element, Figure, Table
from quire_model.errors import Code, QuireError
from quire_model.geometry import Box, enclose
from quire_model.jobs import Picture, RenderPage, RenderPlace
from quire_model.marks import spelled
from quire_model.parts import current_text
from quire_model.places import WHOLE_SHEET, column_letters
from quire_worker.flow.findings import Bytes
from quire_worker.formats.image.frames import Frames, fill_page, pixmap_of
from quire_worker.formats.pdf.render import render_page
from quire_worker.slides.deck import Shape

SHEET_PAGE_ROWS = 50
MARGIN_PT = 6.0
MIN_LEGIBLE_PIXELS_PER_PT = 0.6  # Usual text is then about six pixels high.
_CANVAS = pymupdf.Rect(0, 0, 2000, 2000)
_CSS = (
    "* {font-family: sans-serif} p {margin: 2px 0} table {border-collapse: collapse}"
    "td, th {border: 0.5px solid #999; padding: 2px 4px} th {background-color: #eee}"
)


def imitation(
    data: bytes, kind: str, page_side: float | None = None, **options: Any
) -> pymupdf.Document | None:
    """Lay out an OOXML file much as Office would. Return None where that cannot be done."""
    try:
        import office2pdf
    except ImportError:  # It has no build for this machine.
        return None
    try:
        paper = office2pdf.CustomPaperSize(page_side, page_side) if page_side else None
        settings = office2pdf.ConvertOptions(paper_size=paper, **options)
        return pymupdf.open(stream=office2pdf.convert_bytes(data, kind, settings).pdf)
    except office2pdf.Office2PdfError:
        return None


def picture_of(
    page: pymupdf.Page,
    job: RenderPlace,
    layout: Literal["file", "own", "plain"],
    numbers: tuple[int, int] = (0, 0),
) -> Picture:
    """Draw a page, which is the first of `numbers` out of the second. A sheet loses its margins."""
    painted = [Box(*box) for _, box in page.get_bboxlog()] if job.sheet else []
    painted = [box for box in painted if 0 < box.area < page.rect.get_area() - 1]
    request = RenderPage(
        page=1,
        max_dimension=job.max_dimension,
        max_bytes=job.max_bytes,
        highlight=job.highlight,
        crop=enclose(painted).grown(MARGIN_PT) if painted else None,
    )
    picture = render_page(page, request)
    crop = request.crop
    is_illegible = crop is not None and picture.width < MIN_LEGIBLE_PIXELS_PER_PT * crop.width
    return replace(
        picture, layout=layout, page=numbers[0], page_count=numbers[1], is_illegible=is_illegible
    )


def checked_page(number: int, count: int) -> int:
    if number > count:
        raise QuireError(Code.PAGE_UNAVAILABLE, f"There is no page {number}: ask for 1 to {count}.")
    return number or 1


def draw_picture(data: bytes, job: RenderPlace) -> Picture | None:
    try:
        image = Frames(data).upright(0)
    except QuireError:  # Such as a Windows metafile.
        return None
    with pymupdf.open() as document:
        fill_page(page := document.new_page(), image)
        return picture_of(document.reload_page(page), job, "file")


def draw_cells(job: RenderPlace) -> Picture:
    """Draw the values of a sheet's range under column letters and behind row numbers."""
    area = (job.sheet and job.sheet.area) or WHOLE_SHEET
    texts: dict[int, dict[int, str]] = {}
    for entry in job.entries:
        for cell in entry.element.cells if isinstance(entry.element, Table) and entry.rows else ():
            row, column = entry.rows[cell.row - 1], entry.columns[cell.column - 1]
            if row in area.rows and column in area.columns:
                texts.setdefault(row, {})[column] = spelled(cell.text, cell.marks)
    count = max(1, -(-len(texts) // SHEET_PAGE_ROWS))
    number = checked_page(job.page, count)
    rows = sorted(texts)[(number - 1) * SHEET_PAGE_ROWS : number * SHEET_PAGE_ROWS]
    columns = sorted({column for row in rows for column in texts[row]})
    grid = [["", *map(column_letters, columns)]]
    grid += ([str(row), *(texts[row].get(column, "") for column in columns)] for row in rows)
    with pymupdf.open() as document:
        page = document.new_page(width=_CANVAS.width, height=_CANVAS.height)
        page.insert_htmlbox(_CANVAS, _table_html(grid), css=_CSS)
        return picture_of(page, job, "plain", (number, count))


def draw_shapes(
    size: tuple[float, float], shapes: Iterable[Shape], pictures: Mapping[str, Bytes]
) -> pymupdf.Document:
    """Put a slide's text and pictures where they belong, the text as small as it takes."""
    document = pymupdf.open()
    page = document.new_page(width=size[0], height=size[1])
    for shape in shapes:
        frame = pymupdf.Rect(astuple(shape.box)) if shape.box else page.rect
        shown = [it for it in shape.elements if it.layer == "body" and not frame.is_empty]
        for figure in (it for it in shown if isinstance(it, Figure) and it.name in pictures):
            with suppress(QuireError):
                image = Frames(pictures[figure.name or ""]()).upright(0)
                page.insert_image(frame, pixmap=pixmap_of(image), keep_proportion=False)
                shown.remove(figure)
        if markup := "".join(map(_html, shown)):
            css = f"{_CSS} body {{font-size: {28 if shape.is_title else 18}px}}"
            page.insert_htmlbox(frame, markup, css=css)
    return document


def _html(element: Element) -> str:
    if isinstance(element, Table):
        return _table_html(element.rows)
    text = current_text(element)
    if isinstance(element, Figure):
        return f"<p>[Not drawn: {_escaped(text) or 'a picture'}]</p>"
    if isinstance(element, Block):
        text = spelled(text, element.marks)
        text = f"{element.list_item.marker} {text}" if element.list_item else text
    return f"<p>{_escaped(text)}</p>" if text else ""


def _table_html(rows: Sequence[Sequence[str]]) -> str:
    lines = (
        "".join(f"<{tag}>{_escaped(text)}</{tag}>" for text in row)
        for at, row in enumerate(rows)
        for tag in ["td" if at else "th"]
    )
    return f"<table><tr>{'</tr><tr>'.join(lines)}</tr></table>"


def _escaped(text: str) -> str:
    return html.escape(text).replace("\n", "<br>")
