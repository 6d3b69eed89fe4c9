"""A page's tables, at the cost that the effort and the page's difficulty call for."""

import pymupdf

from quire_model.elements import Table
from quire_model.pages import Effort
from quire_worker.assignment import Assignment
from quire_worker.pdf.content import Line, PageContent
from quire_worker.pdf.graphics import Graphics


def extract_tables(
    page: pymupdf.Page,
    content: PageContent,
    graphics: Graphics,
    effort: Effort,
    assignment: Assignment,
) -> tuple[list[Table], list[Line]]:
    """Return the page's tables, and the lines that are not in any of them."""
    return [], content.lines
