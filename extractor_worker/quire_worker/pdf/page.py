"""One PDF page to its canonical form."""

import pymupdf

from quire_model.pages import ExtractionOptions, Page
from quire_model.profile import Profile
from quire_worker.assignment import Assignment
from quire_worker.pdf.assembly import assemble_page
from quire_worker.pdf.content_reader import read_content
from quire_worker.pdf.figures import extract_figures
from quire_worker.pdf.graphics import read_graphics
from quire_worker.pdf.layout.advice import take_advice, wants_advice
from quire_worker.pdf.layout.blocks import draft_page, finish_page, furniture_blocks
from quire_worker.pdf.layout.furniture import take_furniture
from quire_worker.pdf.layout.orientation import turn_back, turn_upright
from quire_worker.pdf.layout.repairs import add_drawn_bullets, close_spaced_letters
from quire_worker.pdf.layout_model import PageModel
from quire_worker.pdf.mathematics import transcribe_formulas
from quire_worker.pdf.survey import survey_page
from quire_worker.pdf.tables.cascade import extract_tables


def extract_page(
    page: pymupdf.Page, profile: Profile, options: ExtractionOptions, assignment: Assignment
) -> Page:
    number, announce = page.number + 1, assignment.announce
    displayed = read_content(page)
    survey = survey_page(page, displayed, options, announce)
    content = turn_upright(displayed)
    furniture, content.lines = take_furniture(content.lines, number, content.height, profile)

    model = PageModel(content, announce)
    adviser = model if options.effort != "fast" and not survey.scanned and model.usable else None
    graphics = read_graphics(content)
    tables, lines = extract_tables(content, graphics, options.effort, adviser, announce)
    figures, lines = extract_figures(content, graphics, tables, lines)

    lines = [close_spaced_letters(line, content.words_of) for line in lines]
    lines = add_drawn_bullets(lines, [*graphics.shapes, *(fill.box for fill in graphics.fills)])
    bookmarks = profile.bookmarks.get(number, ())
    draft = draft_page(lines, [*tables, *figures], content.height, profile.body, bookmarks)
    if adviser and (
        options.effort == "best" or adviser.consulted or wants_advice(draft.paragraphs, profile)
    ):
        take_advice(draft.paragraphs, adviser.regions)
    transcribe_formulas(draft.paragraphs, content, graphics)
    elements = [
        *furniture_blocks(furniture.headers, "header"),
        *finish_page(draft, profile),
        *furniture_blocks(furniture.footers, "footer"),
    ]
    return assemble_page(
        page,
        displayed,
        survey,
        turn_back(elements, content),
        [],
        printed_label=furniture.page_label,
    )
