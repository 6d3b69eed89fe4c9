"""MuPDF's complaints in our words: those that it raises, and those that it only logs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import pymupdf

from quire_model.errors import Code, QuireError
from quire_model.parts import Notice
from quire_worker.formats.pdf.native.documents import (
    SYSTEM_ERROR_CODE,
    UNSUPPORTED_ERROR_CODES,
    MupdfError,
)

_LOST_CONTENT = re.compile(
    "page may not be correct|treating as end of file|premature end|ignoring zlib error"
    "|ignoring rest of page|stack overflow|too (many|deep)|nest|content stream is not a stream"
)
_DAMAGED = Notice(
    code="page_warning",
    message="The page's content is damaged or nested too deeply, so a part may be missing.",
)


@contextmanager
def worded_failures(subject: str) -> Iterator[None]:
    try:
        yield
    except (MupdfError, RuntimeError) as error:
        # PyMuPDF's compiled helpers raise a plain RuntimeError, with the same text.
        found = re.match(r"code=(\d+): ", str(error))
        if found is None:
            raise
        code = int(found[1])
        if code == SYSTEM_ERROR_CODE and "alloc" in str(error):
            raise MemoryError from None
        if code in UNSUPPORTED_ERROR_CODES:
            raise QuireError(
                Code.PDF_UNSUPPORTED_FEATURE,
                f"{subject} is too complex or uses a feature that cannot be read. "
                "Print it to a new PDF.",
            ) from None
        raise _beyond_repair(subject) from None
    except SystemError as error:
        if not isinstance(error.__cause__, UnicodeError):  # PyMuPDF met a name that is no text.
            raise
        raise _beyond_repair(subject) from None


def _beyond_repair(subject: str) -> QuireError:
    return QuireError(
        Code.PDF_MALFORMED_UNKNOWN, f"{subject} is damaged beyond repair. Get a fresh copy."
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
