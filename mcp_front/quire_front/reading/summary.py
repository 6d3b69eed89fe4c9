"""`read-doc`'s summary: what a document is and holds, and where to read on."""

import asyncio
from collections.abc import Iterable

import msgspec

from quire_front.reading import sections
from quire_front.reading.context import Reading, is_scanned
from quire_front.reading.filling import clipped, fitted, size_of
from quire_front.reading.request import Position, Selectors
from quire_front.reading.selection import headings_in, outline_of
from quire_model.elements import Annotation, Figure, Table
from quire_model.omissions import Omissions
from quire_model.pages import Page
from quire_model.parts import Entry, Heading, OfficeInfo, Part, Tally, current_text, part_of_page
from quire_model.places import SheetPlace
from quire_services.documents import PdfDocument

PREVIEW_CHARS = 500
CLASSIFIED_CHARS = 24_000
SURVEY_SECONDS = 6.0  # A summary is a first look: a long PDF's counts are not worth a longer wait.
MAX_OUTLINE_BYTES = 6000


class Survey(msgspec.Struct):
    text: str = ""  # The opening.
    tally: Tally = msgspec.field(default_factory=Tally)
    headings: list[Heading] = []
    figures: list[Entry] = []
    scanned_pages: int = 0
    notes: list[str] = []
    omissions: Omissions = msgspec.field(default_factory=Omissions)

    def add_text(self, part: Part) -> None:
        if len(self.text) < CLASSIFIED_CHARS:
            self.text += "".join(
                f"{text}\n" for e in part.body if (text := current_text(e.element))
            )


async def survey_of(reading: Reading) -> Survey:
    stored = reading.document.stored
    if isinstance(stored, PdfDocument):
        return await _survey_pdf(reading, stored)
    survey = Survey(tally=stored.info.tally, headings=list(stored.info.outline))
    async for part in reading.document.parts(reading.document.all_parts[:3]):
        survey.add_text(part)
    return survey


async def _survey_pdf(reading: Reading, pdf: PdfDocument) -> Survey:
    await reading.ready(pdf, [1])
    ready = await reading.ready(pdf, pdf.all_pages, SURVEY_SECONDS)
    survey = await pdf.reading(_count, ready)
    survey.headings = outline_of(reading.document) or survey.headings
    if len(ready) < pdf.info.page_count:
        survey.notes.append(
            f"Incomplete: the counts cover {len(ready)} of {pdf.info.page_count} pages. The rest "
            "is being read in the background, and any page can be read now."
        )
    for page in await pdf.load(ready[:1]):
        if (better := await reading.with_cloud_text(pdf, page)) is not page:
            survey.text = "".join(f"{element.text}\n" for element in better.body)
    survey.notes += filter(None, [reading.cloud_notice])
    return survey


def _count(pages: Iterable[Page]) -> Survey:
    survey, unread = Survey(), []
    for page in pages:
        part = part_of_page(page)
        survey.add_text(part)
        survey.headings += headings_in(part)
        survey.figures += (entry for entry in part.body if isinstance(entry.element, Figure))
        survey.scanned_pages += is_scanned(page)
        survey.tally.tables += sum(isinstance(element, Table) for element in page.body)
        survey.tally.comments += sum(isinstance(element, Annotation) for element in page.body)
        survey.tally.words += sum(len(element.text.split()) for element in page.body)
        if page.warnings and not any(element.text for element in page.body):
            unread.append(page)
        else:
            survey.omissions.add_part(part)
    survey.tally.figures = len(survey.figures)
    if unread:
        first = unread[0]
        survey.notes.append(
            f"No text on {len(unread)} page(s). p{first.number}: {first.warnings[0].message}"
        )
    return survey


def read_on(reading: Reading) -> str:
    if reading.document.source.private:
        return (
            f'To read it all, call again with cursor: "{reading.cursor(Selectors(), Position())}"'
        )
    return 'Read on with mode: "indepth", or with `pages`, `section` or `anchor`.'


async def summarize(reading: Reading) -> str:
    survey = await survey_of(reading)
    preview = survey.text[:PREVIEW_CHARS].strip()
    preview = clipped(
        preview, reading.max_bytes // 4 if reading.max_bytes < 6000 else len(preview) * 4
    )
    more = "..." if len(preview) < len(survey.text.strip()) else ""
    opening = [
        *sections.title_lines("Document Summary", reading, survey.omissions.notices),
        *survey.notes,
        *_facts(reading, survey),
        *("", "Content Preview:", preview + more or "(There is no text.)"),
    ]
    closing = [
        *("", *sections.image_lines(reading, survey.figures, reading.max_bytes // 40)),
        *("", *await asyncio.to_thread(sections.classification_lines, reading, survey.text)),
    ]
    last = read_on(reading)
    room = reading.max_bytes - size_of(last) - 1
    outline = _outline(
        reading, survey, min(room - size_of(*opening, *closing) - 12, MAX_OUTLINE_BYTES)
    )
    return "\n".join([*fitted([*opening, *outline, *closing], room), "", last])


def _facts(reading: Reading, survey: Survey) -> list[str]:
    info, tally = reading.document.info, survey.tally
    is_office = isinstance(info, OfficeInfo)
    facts = {
        "Title": info.metadata.title,
        "Author": info.metadata.author,
        "Page Count": None if is_office else reading.document.part_count,
        "Sheet Count": len(info.sheets) if isinstance(info, OfficeInfo) else None,
    }
    counts = f"Words: {tally.words}, Tables: {tally.tables}, "
    counts += f"Figures: {tally.figures}, Comments: {tally.comments}"
    counts += "" if is_office else f", Scanned pages: {survey.scanned_pages}"
    counts += f", Tracked changes: {tally.changes}" if tally.changes else ""
    return [
        *(f"{name}: {sections.one_line(str(value))}" for name, value in facts.items() if value),
        counts,
    ]


def _outline(reading: Reading, survey: Survey, max_bytes: int) -> list[str]:
    info = reading.document.info
    if isinstance(info, OfficeInfo) and info.sheets:
        sheets = [
            f"[{SheetPlace(s.name, s.area)}]{' (hidden)' * s.hidden}{' (no cells)' * (not s.area)}"
            for s in info.sheets
        ]
        return ["", "Sheets:", *fitted(sheets, max_bytes)]
    lines = sections.outline_lines(survey.headings, max_bytes)
    return ["", "Outline:", *lines] if lines else []
