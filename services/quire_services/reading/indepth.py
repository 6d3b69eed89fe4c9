"""`read-doc` in depth: the selected content, a reply's worth at a time."""

import asyncio
from collections.abc import Sequence

from msgspec.structs import replace

from quire_model.continuation import continued_table, repeated_header_rows
from quire_model.elements import Table
from quire_model.markdown import cell_markdown
from quire_model.parts import Part
from quire_model.places import PagePlace
from quire_model.ranges import printed_as
from quire_services.documents import Document
from quire_services.reading import sections
from quire_services.reading.context import Reading
from quire_services.reading.filling import Filling, fitted, size_of
from quire_services.reading.request import Position, Selectors, edition_of
from quire_services.reading.selection import Selection, select
from quire_services.reading.view import ReplyPiece, RunOn, View, field_piece

PAGES_AHEAD = 4  # Extracted together. A reply holds about eight.
MAX_PAGES_BACK = 12  # To the header of a table that runs on without repeating it.
CONTINUATION_BYTES = 230  # The two lines that carry the cursor.
MIN_CLOUD_NOTICE_BYTES = 150
MIN_BYTES_FOR_APPENDIX = 3000
APPENDIX_LIST_SHARE = 0.012  # For each of its two lists, which only repeat the content.
CLASSIFICATION_BYTES = 300


async def read_in_depth(reading: Reading, selectors: Selectors, start: Position | None) -> str:
    document = reading.document
    selection = await select(document, selectors)
    head = sections.title_lines("In-Depth Document Analysis", reading)
    head += fitted([selection.note], reading.max_bytes // 6) if selection.note else []
    is_first = start is None or start in (Position(), *map(Position, selection.parts[:1]))
    # With a selector, these blocks would be most of a short reply.
    is_selected = replace(selectors, formulas=False) != Selectors()
    has_appendix = is_first and not is_selected and reading.max_bytes >= MIN_BYTES_FOR_APPENDIX
    room = reading.max_bytes - size_of(*head, "", "=== Document Content ===") - CONTINUATION_BYTES
    notice_bytes = max(reading.max_bytes // 50, MIN_CLOUD_NOTICE_BYTES)
    room -= notice_bytes if reading.services.settings.uses_cloud_ocr else 0
    filling = Filling(room - (_appendix_bytes(reading) if has_appendix else 0))
    view = View(
        only=selectors.only,
        formulas=selectors.formulas,
        place=selection.place,
        is_plain_text=document.format.is_verbatim,
        has_ids=document.format.edited_by == "edit-doc",
    )
    resume, late = await _fill(reading, selection, view, filling, start or Position())
    if not filling.pieces and not resume and selection.place and not selectors.only and is_first:
        raise document.nothing_at(selection.place)
    if reading.cloud_notice:
        head.append(sections.one_line(reading.cloud_notice, notice_bytes - 5))
    has_appendix &= bool(filling.pieces) or resume is None  # Or it comes with the next reply.
    content = filling.text or _nothing_found(selectors, is_end=resume is None)
    appendix = await asyncio.to_thread(_appendix, reading, filling) if has_appendix else []
    more = [_continuation(reading, selectors, resume, late)] if resume else []
    return "\n".join(
        [
            *head,
            *more,
            "",
            "=== Document Content ===",
            content,
            *appendix,
            *(["", *more] if more else []),
        ]
    )


async def _fill(
    reading: Reading, selection: Selection, view: View, filling: Filling, start: Position
) -> tuple[Position | None, bool]:
    """Return where the next reply starts, and whether time ran out before space did."""
    numbers = [number for number in selection.parts if number >= start.part]
    document = reading.document
    for index, number in enumerate(numbers):
        position = start if number == start.part else Position(number)
        if index and reading.seconds_left <= 0:
            return position, True
        ahead = [number] if number in document.extracted else numbers[index : index + PAGES_AHEAD]
        if number not in await reading.ready(ahead):
            return position, True
        (part,) = await document.load([number])
        run_on, marker, edition = None, "", ""
        if part.page:
            if position.edition != edition_of(part):  # A page that was begun goes on as it was.
                part = await reading.with_cloud_text(part, numbers[index + 1 :])
            run_on = await _run_on(document, part)
            marker, edition = _page_marker(part), edition_of(part)
            if position.edition not in ("", edition):
                position = Position(number)
                marker += " (read anew, so given from its start)"
        pieces = await asyncio.to_thread(_pieces, part, selection, view, run_on)
        if resume := filling.add(pieces, position, marker):
            return replace(resume, edition=edition if resume != Position(number) else ""), False
    return None, False


def _pieces(part: Part, selection: Selection, view: View, run_on: RunOn | None) -> list[ReplyPiece]:
    pieces = list(view.pieces(selection.entries_of(part), run_on))
    if view.only == "fields":
        pieces += (field_piece(PagePlace(part.number), it) for it in part.fields)
    is_element = isinstance(view.place, PagePlace) and view.place.element is not None
    warnings = [
        ReplyPiece(f"({notice.message})")
        for notice in part.warnings
        # The view has its own line about hidden text.
        if "hidden" not in notice.code
        and (view.only == "links" or not notice.code.startswith("link_"))
        and not (is_element and part.body)
    ]
    if not (pieces or warnings or view.only or part.body or is_element):
        return (
            [ReplyPiece("(No text on this page.)")]
            if view.place is None or isinstance(view.place, PagePlace)
            else []
        )
    return [*warnings, *pieces]


def _page_marker(part: Part) -> str:
    label = sections.one_line(part.label or "", 20)
    return f"[p{part.number}]{printed_as(label, part.number)}"


async def _run_on(document: Document, page: Part) -> RunOn | None:
    """Return the page's first table, with the header of its first part, if it is a continuation."""
    found: RunOn | None = None
    for number in range(page.number - 1, max(page.number - 1 - MAX_PAGES_BACK, 0), -1):
        if not any(isinstance(element, Table) for element in page.content[:3]):
            break
        (previous,) = await document.read([number])
        if not (pair := continued_table(previous, page)):
            break
        earlier, later = pair
        if found and sum(isinstance(element, Table) for element in page.content) > 1:
            break  # What ran on from this page began on it.
        repeated = repeated_header_rows(earlier, later)
        header = earlier.grid(cell_markdown)[: max(earlier.header_rows, 1)]
        found = (
            RunOn(found.table, header, found.repeated_rows)
            if found
            else RunOn(later, header, repeated)
        )
        if repeated:
            break
        page = previous
    return found


def _nothing_found(selectors: Selectors, is_end: bool) -> str:
    if not is_end:
        return "(Nothing so far.)"
    if selectors.only:
        what = "hidden content" if selectors.only == "hidden" else selectors.only
        return f"(No {what} found in this part of the document.)"
    return "(There is no text.)"


def _continuation(reading: Reading, selectors: Selectors, resume: Position, late: bool) -> str:
    unit = "p" if reading.document.format.has_pages else "part "
    where = f"{unit}{resume.part} of {reading.document.info.part_count}"
    state = f"Incomplete: still reading {where}" if late else f"Cut in {where}"
    return f'{state}. To go on, repeat with cursor: "{reading.cursor(selectors, resume)}"'


def _list_bytes(reading: Reading) -> int:
    return max(int(reading.max_bytes * APPENDIX_LIST_SHARE), 100)


def _appendix_bytes(reading: Reading) -> int:
    headings = size_of("=== Document Structure ===", "=== Metadata ===", "=== Images ===") + 50
    lists = 2 * _list_bytes(reading)
    return headings + size_of(*sections.metadata_lines(reading)) + lists + CLASSIFICATION_BYTES


def _appendix(reading: Reading, filling: Filling) -> Sequence[str]:
    headings = filter(None, (piece.heading for piece in filling.pieces))
    structure = [f"# [L{level}] {sections.one_line(title)}" for level, title in headings]
    figures = filter(None, (piece.figure for piece in filling.pieces))
    return [
        *(
            "",
            "=== Document Structure ===",
            *fitted(structure or ["No headings."], _list_bytes(reading)),
        ),
        *("", "=== Metadata ===", *sections.metadata_lines(reading)),
        *("", "=== Images ===", *sections.image_lines(reading, figures, _list_bytes(reading))),
        *("", *sections.classification_lines(reading, filling.text)),
    ]
