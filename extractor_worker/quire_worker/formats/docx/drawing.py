"""A page of a Word document, in a layout that imitates Word's."""

import pymupdf

from quire_model.errors import Code, QuireError
from quire_model.jobs import Picture, RenderPlace
from quire_model.parts import current_text
from quire_model.text import letters
from quire_worker.formats.drawing import checked_page, imitation, picture_of

SOUGHT_LETTERS = 60


def draw_page(data: bytes, job: RenderPlace) -> Picture | None:
    if (document := imitation(data, "docx")) is None:
        return None
    with document:
        number = job.page or (_page_with_place(document, job) if job.entries else 1)
        number = checked_page(number, document.page_count)
        return picture_of(document[number - 1], job, "own", (number, document.page_count))


def _page_with_place(document: pymupdf.Document, job: RenderPlace) -> int:
    """Find a block by its opening words, on the last page that has them: contents come first."""
    pages = [letters(page.get_text()) for page in document]
    for entry in job.entries:
        text = letters(current_text(entry.element))
        # A heading's number may be drawn apart, and a table's cells in another order.
        for sought in filter(None, (text[:SOUGHT_LETTERS], text[-SOUGHT_LETTERS // 2 :])):
            if found := [number for number, page in enumerate(pages, 1) if sought in page]:
                return found[-1]
    raise QuireError(
        Code.PLACE_NOT_FOUND,
        f"That block was not found in the layout. Give `page`, 1 to {len(pages)}.",
    )
