"""MuPDF's lists of what a page paints, and its drawing devices. Boxes are unrotated."""

from collections.abc import Iterator
from typing import Any

import pymupdf
from pymupdf import mupdf

from quire_model.geometry import Box

PaintedBlock = Any  # Text, a path or an image, with its `type`. It lives as long as its text page.
TEXT_BLOCK, IMAGE_BLOCK = mupdf.FZ_STEXT_BLOCK_TEXT, mupdf.FZ_STEXT_BLOCK_IMAGE
# Of a span's `char_flags`.
FILLED, STROKED = mupdf.FZ_STEXT_FILLED, mupdf.FZ_STEXT_STROKED
UNMAPPED = mupdf.FZ_STEXT_UNICODE_IS_CID


def painted_blocks(textpage: pymupdf.TextPage) -> Iterator[PaintedBlock]:
    return blocks_from(textpage.this.m_internal.first_block)


def blocks_from(block: PaintedBlock) -> Iterator[PaintedBlock]:
    while block:
        yield block
        block = block.next


def block_box(block: PaintedBlock) -> Box:
    frame = block.bbox
    return Box(frame.x0, frame.y0, frame.x1, frame.y1)


def line_boxes(block: PaintedBlock) -> list[Box]:
    return [block_box(line.m_internal) for line in mupdf.FzStextBlock(block)]


def block_text(block: PaintedBlock) -> str:
    return "".join(chr(char.m_internal.c) for line in mupdf.FzStextBlock(block) for char in line)


def survey_graphics(textpage: pymupdf.TextPage) -> tuple[list[Box], bool]:
    """Return the boxes of the images, and whether any path is painted."""
    images, has_drawings = [], False
    for block in painted_blocks(textpage):
        kind = block.type
        if kind == mupdf.FZ_STEXT_BLOCK_VECTOR:
            has_drawings = True
        elif kind == IMAGE_BLOCK:
            images.append(block_box(block))
    return images, has_drawings


def characters_in(textpage: pymupdf.TextPage, box: Box) -> str:
    rect = mupdf.FzRect(box.left, box.top, box.right, box.bottom)
    return str(mupdf.fz_copy_rectangle(textpage.this, rect, 0))


def widget_text(page: pymupdf.Page) -> pymupdf.TextPage:
    """Return what the page's form fields draw, and nothing else."""
    native_page = page._pdf_page().super()
    textpage = mupdf.FzStextPage(mupdf.fz_bound_page(native_page))
    device = mupdf.fz_new_stext_device(textpage, mupdf.FzStextOptions(pymupdf.TEXTFLAGS_TEXT))
    mupdf.fz_run_page_widgets(native_page, device, mupdf.FzMatrix(), mupdf.FzCookie())
    mupdf.fz_close_device(device)
    return pymupdf.TextPage(textpage)


def draw(
    drawing: pymupdf.DisplayList, pixmap: pymupdf.Pixmap, matrix: pymupdf.Matrix, *, with_text: bool
) -> None:
    device = mupdf.fz_new_draw_device(mupdf.FzMatrix(), pixmap.this)
    if not with_text:
        # MuPDF skips an operation that a device has no function for.
        device.m_internal.fill_text = device.m_internal.stroke_text = None
    frame, scaling = mupdf.FzRect(0, 0, pixmap.w, pixmap.h), mupdf.FzMatrix(*matrix)
    mupdf.fz_run_display_list(drawing.this, device, scaling, frame, mupdf.FzCookie())
    mupdf.fz_close_device(device)


class Recording:
    """Whatever is drawn on `device`, kept to be drawn again on a page."""

    def __init__(self, width: float, height: float) -> None:
        self._drawing = mupdf.fz_new_display_list(mupdf.FzRect(0, 0, width, height))
        self.device = pymupdf.DeviceWrapper(mupdf.fz_new_list_device(self._drawing))

    def fill(self, box: Box, color: str) -> None:
        path = mupdf.fz_new_path()
        mupdf.fz_rectto(path, box.left, box.top, box.right, box.bottom)
        shades = mupdf.new_floats(3)
        for index, channel in enumerate(bytes.fromhex(color)):
            mupdf.floats_setitem(shades, index, channel / 255)
        space, identity, usual = mupdf.fz_device_rgb(), mupdf.FzMatrix(), mupdf.FzColorParams()
        mupdf.fz_fill_path(self.device.this, path, 0, identity, space, shades, 1, usual)
        mupdf.delete_floats(shades)

    def show(self, page: pymupdf.Page, left: float, top: float) -> None:
        shift = mupdf.FzMatrix(1, 0, 0, 1, left, top)
        mupdf.fz_run_page(page.this, self.device.this, shift, mupdf.FzCookie())

    def replay(self, page: pymupdf.DeviceWrapper) -> None:
        """End the recording, and draw it."""
        mupdf.fz_close_device(self.device.this)
        everything, identity = mupdf.FzRect(mupdf.FzRect.Fixed_INFINITE), mupdf.FzMatrix()
        mupdf.fz_run_display_list(self._drawing, page.this, identity, everything, mupdf.FzCookie())
