"""`read-doc` focused on a question, with the ranking of `search-docs`."""

import asyncio

from quire_model.omissions import Omissions
from quire_model.parts import Part
from quire_model.ranges import printed_as
from quire_services.reading import sections
from quire_services.reading.context import Reading
from quire_services.reading.filling import fitted, size_of
from quire_services.reading.summary import read_on, summary_of
from quire_services.search.passages import PASSAGE_BYTES, Passage, rank_pages, rank_passages

MAX_PASSAGES = 8
CANDIDATE_PAGES = 12
MIN_PASSAGE_BYTES = 600


async def focus(reading: Reading, query: str) -> str:
    parts, notes = await _candidates(reading, query)
    omissions = Omissions()
    for part in parts:
        if part.body or not part.warnings:  # The notes name the pages that gave nothing.
            omissions.add_part(part, shows_margins=True)
    head = [
        *sections.title_lines("Focused Analysis", reading, omissions.notices),
        f"Query: {sections.one_line(query, 80)}",
        *notes,
    ]
    last = read_on(reading)
    room = reading.max_bytes - size_of(*head, last) - 40
    limit = min(max(room // MIN_PASSAGE_BYTES, 1), MAX_PASSAGES)
    each = min(max(room // limit - 200, 100), PASSAGE_BYTES)
    passages = await asyncio.to_thread(rank_passages, parts, query, limit, each)
    if passages:
        texts = [_passage(reading, passage) for passage in passages]
        body = [f"Found {len(passages)} relevant sections:", *fitted(texts, room)]
    else:
        outline = sections.outline_lines((await summary_of(reading)).headings, room - 40)
        body = ["Found 0 relevant sections.", *(["The headings are:", *outline] if outline else [])]
    return "\n".join([*head, *body, "", last])


async def ask_for_focus(reading: Reading) -> str:
    summary = await summary_of(reading)
    lines = [
        *sections.title_lines("Document Analysis", reading, summary.omissions.notices),
        *summary.notes,
        f"Length: {summary.tally.words} words",
        f"Images: {summary.tally.figures}",
        "",
        "What do you want to know from it? Is there a section, term or figure to look for?",
        "Pass the question as `userQuery`.",
    ]
    return "\n".join(fitted(lines, reading.max_bytes))


async def _candidates(reading: Reading, query: str) -> tuple[list[Part], list[str]]:
    document = reading.document
    if not document.format.on_demand:
        return await document.read(document.all_parts), []
    pages = await document.plain_text()
    best = await asyncio.to_thread(rank_pages, pages, query, CANDIDATE_PAGES)
    wanted = list(dict.fromkeys([*best, *(page.number for page in pages if page.needs_ocr)]))
    parts = await document.load(sorted(await reading.ready(wanted)))
    unread = [
        f"p{it.number}: {it.warnings[0].message}" for it in parts if it.warnings and not it.body
    ]
    notes = fitted(unread, reading.max_bytes // 10)
    if late := len(wanted) - len(parts):
        notes.append(f"Incomplete: {late} page(s) are still being read. Ask again shortly.")
    return parts, notes


def _passage(reading: Reading, passage: Passage) -> str:
    about = sections.one_line(" > ".join(passage.headings), 120)
    printed = printed_as(passage.label, passage.part)
    return f"\n[{reading.name}#{passage.place}]{printed} {about}".rstrip() + f"\n{passage.text}"
