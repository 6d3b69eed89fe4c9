"""The one adapter to PyMuPDF's layout model."""

from functools import cache, cached_property
from typing import Any, Literal

import msgspec
import pymupdf

from quire_model.geometry import Box
from quire_model.jobs import Announce
from quire_worker.formats.pdf.content import PageContent

# The model renders the page at 72 dpi and relates every line to every other.
MAX_PAGE_SIDE_PT = 3000.0
MAX_LINES = 2500

RegionKind = Literal[
    "text",
    "title",
    "section-header",
    "list-item",
    "table",
    "picture",
    "caption",
    "footnote",
    "formula",
    "page-header",
    "page-footer",
]


class Region(msgspec.Struct, frozen=True, gc=False):
    kind: RegionKind
    box: Box


@cache
def preload() -> None:
    """Load the model, with one thread a session so that the process can still fork."""
    import onnxruntime

    default_options = onnxruntime.SessionOptions

    def single_threaded() -> Any:
        options = default_options()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        return options

    # PyMuPDF makes its sessions on import and takes no options for them.
    onnxruntime.SessionOptions = single_threaded
    try:
        import pymupdf.layout  # noqa: F401
    finally:
        onnxruntime.SessionOptions = default_options


class PageModel:
    """The model's view of one page, computed at most once, when first asked for."""

    def __init__(self, content: PageContent, announce: Announce) -> None:
        self._content = content
        self._announce = announce
        self._scratch: pymupdf.Document | None = None  # Keeps an upright copy of the page open.

    @property
    def consulted(self) -> bool:
        """Whether the model has run, so that `regions` costs nothing more."""
        return "page" in self.__dict__

    @cached_property
    def page(self) -> pymupdf.Page:
        """A page in the content's coordinates, with `layout_information` in its raw form."""
        self._announce("layout")
        preload()
        page = self._upright_page()
        page.get_layout(return_raw=True)
        return page

    @cached_property
    def regions(self) -> list[Region]:
        """The page's regions in the model's reading order."""
        return [
            Region(group["class_name"], Box(*map(float, group["group_bbox"][:4])))
            for group in self.page.layout_information or ()
        ]

    def _upright_page(self) -> pymupdf.Page:
        source = self._content.page
        if not source.rotation and not self._content.turn:
            return source
        # Removing a rotation rewrites the page, so it is done on a copy.
        content, flat = self._content, pymupdf.open()
        flat.insert_pdf(source.parent, from_page=source.number, to_page=source.number)
        flat[0].set_rotation(0)
        self._scratch = pymupdf.open()
        page = self._scratch.new_page(width=content.width, height=content.height)
        page.show_pdf_page(page.rect, flat, 0, rotate=-(source.rotation + content.turn))
        return page


def model_for(content: PageContent, announce: Announce) -> PageModel | None:
    """Return None for a page with no text, or of a size that the model cannot take."""
    fits = (
        len(content.lines) <= MAX_LINES and max(content.width, content.height) <= MAX_PAGE_SIDE_PT
    )
    return PageModel(content, announce) if content.lines and fits else None
