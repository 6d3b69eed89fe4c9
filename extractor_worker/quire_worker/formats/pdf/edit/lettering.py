"""Draws a field's value, in any script, as small as it takes to show all of it."""

import html
import re

import pymupdf

from quire_model.errors import Code, QuireError
from quire_worker.formats.pdf.forms import Widget
from quire_worker.formats.pdf.native.changes import set_appearance
from quire_worker.formats.pdf.native.objects import (
    PdfObject,
    as_integer,
    as_text,
    get,
    inherited,
    numbers,
)

USUAL_PT, MIN_PT = 10.0, 4.0
LINE_HEIGHT = 1.1
PADDING_PT = 1.5
_SEVERAL_LINES, _SECRET, _COMB = 1 << 12, 1 << 13, 1 << 24
_SIZE = re.compile(r"(\d{1,3}(?:\.\d+)?)\s+Tf")
_SIDES = {1: "center", 2: "right"}


def draw_value(document: pymupdf.Document, widget: Widget, text: str) -> None:
    source, field = widget.raw.source, widget.field
    corners, turn = numbers(get(source, "Rect")), as_integer(get(source, "MK/R")) // 90 * 90
    frame = pymupdf.Rect(corners).normalize() if len(corners) == 4 else pymupdf.Rect()
    if min(frame.width, frame.height) < MIN_PT:  # It is never seen.
        return
    width, height = (frame.height, frame.width) if turn % 180 else (frame.width, frame.height)
    flags = as_integer(inherited(source, "Ff"))
    asked = _SIZE.search(as_text(inherited(source, "DA")) or "")
    size = min((asked and float(asked[1])) or USUAL_PT, (height - 1) / LINE_HEIGHT)
    text = "*" * len(text) if flags & _SECRET else text
    with pymupdf.open() as scratch:
        page = scratch.new_page(width=width, height=height)
        _draw_frame(page, source)
        top = PADDING_PT if flags & _SEVERAL_LINES else (height - size * LINE_HEIGHT) / 2
        if flags & _COMB and field.max_length:
            step = width / field.max_length
            boxes = [(at * step, (at + 1) * step, it, "center") for at, it in enumerate(text)]
        else:
            side = _SIDES.get(as_integer(inherited(source, "Q")), "left")
            boxes = [(PADDING_PT, width - PADDING_PT, text, side)] * bool(text.strip())
        for left, right, words, side in boxes:
            if not _write(page, pymupdf.Rect(left, top, right, height), words, size, side):
                raise QuireError(
                    Code.INVALID_ARGUMENTS,
                    f"The value of {field.name[:100]!r} is too long to show. Shorten it.",
                )
        if boxes:
            scratch.subset_fonts()
        set_appearance(document, source, page, turn)


def _write(page: pymupdf.Page, box: pymupdf.Rect, text: str, size: float, side: str) -> bool:
    look = f"font: {size}px/{LINE_HEIGHT} sans-serif; text-align: {side}; white-space: pre-wrap"
    css = f"body {{margin: 0}} p {{margin: 0; {look}}}"
    markup = f'<p dir="auto">{html.escape(text)}</p>'
    return bool(page.insert_htmlbox(box, markup, css=css, scale_low=min(MIN_PT / size, 1))[0] >= 0)


def _draw_frame(page: pymupdf.Page, widget: PdfObject) -> None:
    ground, border = (numbers(get(widget, f"MK/{key}")) for key in ("BG", "BC"))
    ground, border = (
        [min(max(n, 0), 1) for n in it] if len(it) in (1, 3, 4) else [] for it in (ground, border)
    )
    if ground or border:
        page.draw_rect(page.rect, color=border or None, fill=ground or None, width=1)
