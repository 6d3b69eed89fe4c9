"""A page's tables, at the cost that the effort and the page's difficulty call for.

What runs depends on the page's content alone, never on time or load.
"""

import pymupdf
from msgspec.structs import replace

from quire_model.elements import Table
from quire_model.geometry import Box
from quire_model.jobs import Announce
from quire_model.pages import Effort
from quire_worker.formats.pdf.content import Line, PageContent
from quire_worker.formats.pdf.graphics import Graphics
from quire_worker.formats.pdf.native.layout_model import PageModel
from quire_worker.formats.pdf.tables import wording
from quire_worker.formats.pdf.tables.agreement import agreement, has_same_characters
from quire_worker.formats.pdf.tables.camelot import read_with_camelot
from quire_worker.formats.pdf.tables.finder import Finding, TableFinder, lines_left
from quire_worker.formats.pdf.tables.judge import CERTAIN, SURE
from quire_worker.formats.pdf.tables.marking import with_marks
from quire_worker.formats.pdf.tables.pixels import with_pictured_rules
from quire_worker.formats.pdf.tables.refined import refined_tables
from quire_worker.formats.pdf.tables.screening import has_divided_rows, has_row_of_headings

MIN_OVERLAP_SHARE = 0.5
MODEL_MARGIN_PT = 2.0
MAX_FRAGMENT_SHARE = 0.65
MIN_AGREEMENT = 0.7
DISPUTED_CONFIDENCE_SHARE = 0.7  # What is left of a table's confidence when Camelot disagrees.
MAX_SECOND_OPINIONS = 4  # On one page, so that it stays within its deadline.
MIN_PICTURED_LINES = 8
MIN_FORM_FIELDS = 12
MAX_CAPTIONS = 4  # More on one page are a list of tables.


def extract_tables(
    content: PageContent,
    graphics: Graphics,
    effort: Effort,
    model: PageModel | None,
    announce: Announce,
) -> tuple[list[Table], list[Line]]:
    """Return the page's tables, and the lines that are not in any of them."""
    if effort != "fast" and _has_rows_on_a_picture(content):
        graphics = with_pictured_rules(content, graphics)
    finder = TableFinder(content, graphics)
    found = finder.find()
    if found and _is_fillable_form(content):
        # A form's boxes and line numbers line up everywhere, so only a full grid counts there.
        found = [finding for finding in found if finding.table.confidence == CERTAIN]
    elif model and (effort == "best" or _is_unsure(found, content)):
        found = _settled_by_model(found, finder, content.lines, model)
        _hear_second_opinions(found, effort, model, announce)
    else:
        found = [finding for finding in found if finding.is_table]
    return [with_marks(it.table, it.lines) for it in found], lines_left(content.lines, found)


def is_pictured_table(content: PageContent, recognised: list[Line]) -> bool:
    """Whether the lines that OCR read in a picture are, for the most part, one table."""
    picture = replace(content, lines=recognised, textpage=None)
    if not has_divided_rows(recognised):
        return False
    found = TableFinder(picture, with_pictured_rules(picture, Graphics())).find()
    return any(f.table.confidence >= SURE and len(f.lines) > 0.8 * len(recognised) for f in found)


def _is_fillable_form(content: PageContent) -> bool:
    annotations = content.page.annot_xrefs() if content.page else ()
    return sum(kind == pymupdf.PDF_ANNOT_WIDGET for _, kind, _ in annotations) >= MIN_FORM_FIELDS


def _is_unsure(found: list[Finding], content: PageContent) -> bool:
    """Whether a table is in doubt, or headings or captions promise more tables than there are."""
    if any(finding.table.confidence < SURE for finding in found):
        return True
    if has_row_of_headings(lines_left(content.lines, found)):
        return True
    captions = sum([wording.is_table_caption(line.spans[0].text) for line in content.lines])
    return len(found) + len(content.images) < captions <= MAX_CAPTIONS


def _has_rows_on_a_picture(content: PageContent) -> bool:
    lines = content.lines
    if not (lines and lines[len(lines) // 2].spans[0].is_recognised):
        if not content.images:
            return False
        largest = sorted(content.images, key=lambda image: -image.area)[:3]
        lines = [line for line in lines if any(i.holds_center_of(line.box) for i in largest)]
    return len(lines) >= MIN_PICTURED_LINES and has_divided_rows(lines)


def _settled_by_model(
    found: list[Finding], finder: TableFinder, lines: list[Line], model: PageModel
) -> list[Finding]:
    """Keep what geometry is sure of. Elsewhere the model says where tables are."""
    settled = [finding for finding in found if finding.table.confidence >= SURE]
    doubts = [finding for finding in found if finding.table.confidence < SURE]
    for region in model.regions:
        box = region.box.grown(MODEL_MARGIN_PT)
        if region.kind != "table":
            continue
        others = [finding for finding in settled if not _overlap(box, finding.box)]
        parts = [finding for finding in settled if _overlap(box, finding.box)]
        if parts and not _are_fragments(parts, box):
            continue
        if reading := finder.read(box, "model", lines_left(lines, others)):
            settled = [*others, reading]
    if any(finding.table.confidence < SURE for finding in settled):
        refined = refined_tables(model)
        settled = [f if f.table.confidence >= SURE else _refined(f, refined) for f in settled]
    # The model misses small tables of figures more often than geometry invents them.
    for doubt in doubts:
        if (
            doubt.is_table
            and doubt.is_numeric
            and not _is_in_figure(doubt.box, model)
            and not any(doubt.box.intersection(f.box).area for f in settled)
        ):
            settled.append(doubt)
    return sorted(settled, key=lambda finding: finding.box.top)


def _are_fragments(parts: list[Finding], whole: Box) -> bool:
    covered = sum(part.box.area for part in parts)
    return covered < MAX_FRAGMENT_SHARE * whole.area and all(p.evidence != "lattice" for p in parts)


def _is_in_figure(box: Box, model: PageModel) -> bool:
    return any(r.kind in ("picture", "formula") and _overlap(box, r.box) for r in model.regions)


def _refined(reading: Finding, refined: list[Table]) -> Finding:
    """Take the model's own grid for an irregular table, if it holds just the text that we see."""
    for table in refined:
        if (
            table.box
            and _overlap(table.box, reading.box)
            and table.column_count > 1
            and has_same_characters(_cell_text(table), _cell_text(reading.table))
        ):
            return replace(reading, table=table)
    return reading


def _cell_text(table: Table) -> str:
    return "".join(cell.text for cell in table.cells)


def _hear_second_opinions(
    found: list[Finding], effort: Effort, model: PageModel, announce: Announce
) -> None:
    """Camelot is a weaker reader than ours but a good witness, so it only moves the confidence."""
    hard = [f for f in found if effort == "best" or f.table.confidence < SURE]
    for finding in sorted(hard, key=lambda f: f.table.confidence)[:MAX_SECOND_OPINIONS]:
        table = finding.table
        rows = read_with_camelot(model.page, finding.box, announce)
        if rows is None:
            continue
        if agreement(table.rows, rows) >= MIN_AGREEMENT:
            table.confidence = max(table.confidence, SURE)
        elif table.confidence <= SURE:
            table.confidence = round(table.confidence * DISPUTED_CONFIDENCE_SHARE, 2)


def _overlap(one: Box, other: Box) -> bool:
    return one.overlap(other) >= MIN_OVERLAP_SHARE
