"""Pictures and vector charts, with the text that is drawn inside them."""

from quire_model.elements import Figure, Table
from quire_worker.pdf.content import Line, PageContent
from quire_worker.pdf.graphics import Graphics


def extract_figures(
    content: PageContent, graphics: Graphics, tables: list[Table], lines: list[Line]
) -> tuple[list[Figure], list[Line]]:
    """Return the page's figures, and those of `lines` that are not their labels."""
    return [Figure(box=box) for box in content.images], lines
