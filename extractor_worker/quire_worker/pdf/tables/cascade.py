"""A page's tables, at the cost that the effort and the page's difficulty call for."""

from quire_model.elements import Table
from quire_model.jobs import Announce
from quire_model.pages import Effort
from quire_worker.pdf.content import Line, PageContent
from quire_worker.pdf.graphics import Graphics
from quire_worker.pdf.layout_model import PageModel
from quire_worker.pdf.tables.finder import TableFinder
from quire_worker.pdf.tables.judge import LIKELY


def extract_tables(
    content: PageContent,
    graphics: Graphics,
    effort: Effort,
    model: PageModel | None,
    announce: Announce,
) -> tuple[list[Table], list[Line]]:
    """Return the page's tables, and the lines that are not in any of them."""
    found = [f for f in TableFinder(content, graphics).find() if f.table.confidence >= LIKELY]
    used = {id(line) for finding in found for line in finding.lines}
    return [f.table for f in found], [line for line in content.lines if id(line) not in used]
