"""`read-doc`'s summary: what a document is and holds, and where to read on."""

import asyncio
from collections.abc import Iterable

import msgspec

from quire_model.elements import Figure
from quire_model.omissions import Omissions
from quire_model.parts import Entry, Heading, Part, Tally, current_text
from quire_model.places import SheetPlace
from quire_services.reading import sections
from quire_services.reading.context import Reading, is_scanned
from quire_services.reading.filling import clipped, fitted, size_of
from quire_services.reading.request import Position, Selectors
from quire_services.reading.selection import headings_in, outline_of

PREVIEW_CHARS = 500
OPENING_PARTS = 3
CLASSIFIED_CHARS = 24_000
COUNT_SECONDS = 6.0  # A summary is a first look: a long PDF's counts are not worth a longer wait.
MAX_OUTLINE_BYTES = 6000


class Summary(msgspec.Struct):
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


async def summary_of(reading: Reading) -> Summary:
    document = reading.document
    if not document.format.on_demand:
        summary = Summary(tally=document.info.tally, headings=outline_of(document))
        for part in await document.read(document.all_parts[:OPENING_PARTS]):
            summary.add_text(part)
        return summary
    await reading.ready([1])
    ready = await reading.ready(document.all_parts, COUNT_SECONDS)
    summary = await document.reading(_count, ready)
    summary.headings = outline_of(document) or summary.headings
    if len(ready) < document.info.part_count:
        summary.notes.append(
            f"Incomplete: the counts cover {len(ready)} of {document.info.part_count} pages. The "
            "rest is being read in the background, and any page can be read now."
        )
    for page in await document.load(ready[:1]):
        if (better := await reading.with_cloud_text(page)) is not page:
            summary.text = "".join(f"{element.text}\n" for element in better.content)
    summary.notes += filter(None, [reading.cloud_notice])
    return summary


def _count(parts: Iterable[Part]) -> Summary:
    summary, unread = Summary(), []
    for part in parts:
        summary.add_text(part)
        summary.headings += headings_in(part)
        summary.figures += (entry for entry in part.body if isinstance(entry.element, Figure))
        summary.scanned_pages += is_scanned(part)
        for entry in part.body:
            summary.tally.add(entry)
        if part.warnings and not any(element.text for element in part.content):
            unread.append(part)
        else:
            summary.omissions.add_part(part)
    if unread:
        first = unread[0]
        summary.notes.append(
            f"No text on {len(unread)} page(s). p{first.number}: {first.warnings[0].message}"
        )
    return summary


def read_on(reading: Reading) -> str:
    if reading.source.private:
        return (
            f'To read it all, call again with cursor: "{reading.cursor(Selectors(), Position())}"'
        )
    return 'Read on with mode: "indepth", or with `pages`, `section` or `anchor`.'


async def summarize(reading: Reading) -> str:
    summary = await summary_of(reading)
    preview = summary.text[:PREVIEW_CHARS].strip()
    preview = clipped(
        preview, reading.max_bytes // 4 if reading.max_bytes < 6000 else len(preview) * 4
    )
    more = "..." if len(preview) < len(summary.text.strip()) else ""
    opening = [
        *sections.title_lines("Document Summary", reading, summary.omissions.notices),
        *summary.notes,
        *_facts(reading, summary),
        *("", "Content Preview:", preview + more or "(There is no text.)"),
    ]
    closing = [
        *("", *sections.image_lines(reading, summary.figures, reading.max_bytes // 40)),
        *("", *await asyncio.to_thread(sections.classification_lines, reading, summary.text)),
    ]
    last = read_on(reading)
    room = reading.max_bytes - size_of(last) - 1
    outline = _outline(
        reading, summary, min(room - size_of(*opening, *closing) - 12, MAX_OUTLINE_BYTES)
    )
    return "\n".join([*fitted([*opening, *outline, *closing], room), "", last])


def _facts(reading: Reading, summary: Summary) -> list[str]:
    info, tally = reading.document.info, summary.tally
    has_pages = reading.document.format.has_pages
    facts = {
        "Title": info.metadata.title,
        "Author": info.metadata.author,
        "Page Count": info.part_count * has_pages,
        "Sheet Count": len(info.sheets),
    }
    counts = f"Words: {tally.words}, Tables: {tally.tables}, "
    counts += f"Figures: {tally.figures}, Comments: {tally.comments}"
    counts += f", Scanned pages: {summary.scanned_pages}" if has_pages else ""
    counts += f", Tracked changes: {tally.changes}" if tally.changes else ""
    return [
        *(f"{name}: {sections.one_line(str(value))}" for name, value in facts.items() if value),
        counts,
    ]


def _outline(reading: Reading, summary: Summary, max_bytes: int) -> list[str]:
    info = reading.document.info
    if info.sheets:
        sheets = [
            f"[{SheetPlace(s.name, s.area)}]{' (hidden)' * s.hidden}{' (no cells)' * (not s.area)}"
            for s in info.sheets
        ]
        return ["", "Sheets:", *fitted(sheets, max_bytes)]
    lines = sections.outline_lines(summary.headings, max_bytes)
    return ["", "Outline:", *lines] if lines else []
