"""One PDF page to its canonical form."""

import pymupdf

from quire_model.pages import ExtractionOptions
from quire_model.parts import Notice, Part
from quire_model.profile import Profile
from quire_worker.assignment import Assignment
from quire_worker.formats.pdf.assembly import assemble_page
from quire_worker.formats.pdf.content_reader import read_content
from quire_worker.formats.pdf.figures import extract_figures
from quire_worker.formats.pdf.graphics import read_graphics
from quire_worker.formats.pdf.layout.advice import take_advice, wants_advice
from quire_worker.formats.pdf.layout.blocks import draft_page, finish_page, with_furniture
from quire_worker.formats.pdf.layout.flow import paragraph_of_line
from quire_worker.formats.pdf.layout.furniture import take_furniture
from quire_worker.formats.pdf.layout.orientation import turn_back, turn_upright
from quire_worker.formats.pdf.layout.overlays import take_watermarks
from quire_worker.formats.pdf.layout.repairs import add_drawn_bullets, with_spaced_letters_closed
from quire_worker.formats.pdf.mathematics import transcribe_formulas
from quire_worker.formats.pdf.native.layout_model import model_for
from quire_worker.formats.pdf.survey import survey_page
from quire_worker.formats.pdf.tables.cascade import extract_tables

ORDER_IN_DOUBT = Notice(
    code="layout_ambiguous",
    message="Passages stand side by side with no clear gutter, so their order may be wrong.",
)


def extract_page(
    page: pymupdf.Page, profile: Profile, options: ExtractionOptions, assignment: Assignment
) -> Part:
    number, effort, announce = page.number + 1, options.effort, assignment.announce
    displayed = read_content(page)
    survey = survey_page(page, displayed, options, announce)
    content = turn_upright(displayed)
    graphics = read_graphics(content)
    furniture, content.lines = take_furniture(
        content.lines, number, content.height, profile, graphics.verticals
    )

    watermarks, content.lines = take_watermarks(content.lines)
    content.lines = with_spaced_letters_closed(content.lines, content.words_of)
    model = None if effort == "fast" or survey.scanned else model_for(content, announce)
    tables, lines = extract_tables(content, graphics, effort, model, announce)
    figures, lines = extract_figures(content, graphics, tables, lines)

    lines = add_drawn_bullets(lines, [*graphics.shapes, *(fill.box for fill in graphics.fills)])
    bookmarks = profile.bookmarks.get(number, ())
    draft = draft_page(lines, [*tables, *figures], content.height, profile.body, bookmarks)
    if model and (effort == "best" or model.consulted or wants_advice(draft.paragraphs, profile)):
        take_advice(draft.paragraphs, model.regions)
    transcribe_formulas(draft.paragraphs, content, graphics)

    draft.parts += map(paragraph_of_line, watermarks)
    elements = turn_back(with_furniture(finish_page(draft, profile), furniture), content)
    warnings = [ORDER_IN_DOUBT] if draft.order_is_guessed else []
    return assemble_page(page, displayed, survey, elements, warnings, furniture.page_label)
