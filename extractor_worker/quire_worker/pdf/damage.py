"""Whether MuPDF had to skip a part of a page, which it reports only among its log messages."""

import re

import pymupdf

from quire_model.pages import Notice

_LOST_CONTENT = re.compile(
    "page may not be correct|treating as end of file|premature end|ignoring zlib error"
    "|ignoring rest of page|stack overflow|too (many|deep)|nest|content stream is not a stream"
)
_DAMAGED = Notice(
    code="page_warning",
    message="The page's content is damaged or nested too deeply, so a part may be missing.",
)


def forget_messages() -> None:
    """Empty MuPDF's log, which would otherwise grow for as long as the process lives."""
    pymupdf.TOOLS.mupdf_warnings(reset=True)


def damage_to(page: pymupdf.Page) -> Notice | None:
    """Judge the page that was read since the last `forget_messages`."""
    if not _LOST_CONTENT.search(pymupdf.TOOLS.mupdf_warnings()):
        return None
    # A broken font complains only on its first use. Reading the page again leaves the messages
    # that belong to this page, whichever pages came before it.
    page.get_textpage()
    return _DAMAGED if _LOST_CONTENT.search(pymupdf.TOOLS.mupdf_warnings()) else None
