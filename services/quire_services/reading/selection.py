"""Which entries of a document a read's selectors mean."""

import re
from collections.abc import Callable, Iterator, Sequence

import msgspec

from quire_model.elements import Block
from quire_model.errors import Code, QuireError
from quire_model.parts import Entry, Heading, Part, current_text
from quire_model.places import PagePlace, Place, SheetPlace, covers
from quire_model.sections import Opening, division_of, find_clauses, is_clause_number, opening_of
from quire_model.text import caseless
from quire_services.documents import Document
from quire_services.reading.request import Selectors

MAX_SUGGESTIONS = 8
MAX_CANDIDATE_PAGES = 40
MAX_DIVISION_PAGES = 80  # How far the next of its kind is looked for.
_RANGE = re.compile(r"p?(\d{1,9})(?:\s*(-|–|\.\.)\s*p?(\d{1,9})?)?", re.IGNORECASE)
_NUMBERING = re.compile(r"^(?:(?:chapter|section|part|item|note|article|appendix|annex|sheet) )?")
_NUMBER = re.compile(r"^(?:\d+[a-z]?|[a-z]|[ivx]+)(?:\.\d+)*(?: |$)")


class Selection(msgspec.Struct, frozen=True):
    parts: Sequence[int]
    place: Place | None = None
    start: tuple[int, int] = (0, 0)  # A part, and the index of an entry in it.
    end: tuple[int, int] | None = None  # The first entry that is not selected.
    note: str | None = None

    def entries_of(self, part: Part) -> list[Entry]:
        return [
            entry
            for index, entry in enumerate(part.entries)
            if self.start <= (part.number, index)
            and (self.end is None or (part.number, index) < self.end)
            and (self.place is None or covers(self.place, entry.place))
        ]


async def select(document: Document, selectors: Selectors) -> Selection:
    if sum(each is not None for each in (selectors.pages, selectors.section, selectors.place)) > 1:
        raise QuireError(Code.INVALID_SELECTION, "Give one of `pages`, `section` and `anchor`.")
    if selectors.pages is not None:
        if not document.format.has_pages:
            raise QuireError(
                Code.INVALID_SELECTION,
                "This file has no pages. Use `section`, or `anchor` with a block (#b12) or a sheet "
                "and range (#Q3!A1:F20).",
            )
        return parse_pages(selectors.pages, document.info.part_count)
    if selectors.section is not None:
        return await _section(document, selectors.section)
    if selectors.place is None:
        return Selection(document.all_parts)
    place = document.spelled_as_stored(selectors.place)
    if not (parts := document.info.parts_at(place)):
        raise document.nothing_at(place)
    return Selection(parts, place)


def parse_pages(text: str, page_count: int) -> Selection:
    spans, note = page_spans(text, page_count)
    pages: list[int] = []
    for first, last in sorted(spans):
        pages += range(max(first, pages[-1] + 1 if pages else 1), last + 1)
    return Selection(pages, note=note)


def page_spans(text: str, page_count: int) -> tuple[list[tuple[int, int]], str | None]:
    """Read `3-7,12` or `40-`. A range may run past the last page, which is noted."""
    spans, note = [], None
    for item in re.split("[,;]", text.strip("[] ")):
        found = _RANGE.fullmatch(item.strip())
        first = int(found[1]) if found else 0
        last = (
            int(found[3])
            if found and found[3]
            else max(page_count, first)
            if found and found[2]
            else first
        )
        if not 1 <= first <= last:
            raise QuireError(
                Code.INVALID_SELECTION,
                f'"{item.strip()[:40]}" is not a page or a rising range. Write `pages` like '
                '"3-7,12", with positions in the file from 1.',
            )
        if first > page_count:
            raise QuireError(
                Code.PAGE_UNAVAILABLE, f"There is no page {first}: ask for 1 to {page_count}."
            )
        if last > page_count:
            note = f"The file ends at page {page_count}."
        spans.append((first, min(last, page_count)))
    return spans, note


def outline_of(document: Document) -> list[Heading]:
    """Return the headings or bookmarks that are known without reading pages."""
    return [heading for heading in document.info.outline if heading.part in document.all_parts]


def headings_in(part: Part) -> Iterator[Heading]:
    for entry in part.body:
        if isinstance(block := entry.element, Block) and block.role == "heading":
            level = block.heading_level or 1
            yield Heading(
                title=current_text(block), level=level, place=entry.place, part=part.number
            )


async def _section(document: Document, name: str) -> Selection:
    if is_clause_number(name) and (clause := await _clause(document, name)):
        return clause
    outline = outline_of(document)
    matches = _best_matches(name, outline)
    if matches:
        heading = matches[0]
        later = outline[outline.index(heading) + 1 :]
        closing = next((each for each in later if each.level <= heading.level), None)
    else:
        printed = await _printed_headings(document, name)
        if not (matches := _best_matches(name, printed)):
            raise _no_section(name, outline or printed)
        heading = matches[0]
        closing = await _printed_closing(document, heading)
    start = await _locate(document, heading) or (heading.part, 0)
    end = closing and (await _locate(document, closing) or (closing.part + 1, 0))
    last = max(end[0] - (end[1] == 0), heading.part) if end else document.info.part_count
    others = "; ".join(f"{each.title[:60]} [{each.place}]" for each in matches[1:4])
    return Selection(
        range(heading.part, last + 1),
        start=start,
        end=end if end and end > start else None,
        note=f"Other headings match too: {others}" if others else None,
    )


async def _clause(document: Document, name: str) -> Selection | None:
    """A clause need not be a heading. A long PDF is searched by its headings alone."""
    if document.format.on_demand and (
        outline_of(document) or document.info.part_count > MAX_CANDIDATE_PAGES
    ):
        return None
    found = [
        (opening, (part.number, index), entry)
        async for part in document.parts()
        for index, entry in enumerate(part.entries)
        if (opening := _opening(entry))
    ]
    if not (spans := find_clauses([opening for opening, _, _ in found], name)):
        return None
    start, end = found[spans[0].start][1], next((it[1] for it in found[spans[0].stop :]), None)
    entries = (found[span.start][2] for span in spans[1:4])
    others = "; ".join(f"{current_text(it.element)[:60]} [{it.place}]" for it in entries)
    return Selection(
        range(start[0], (end[0] - (end[1] == 0) if end else document.info.part_count) + 1),
        start=start,
        end=end,
        note=f"Other clauses have that number too: {others}" if others else None,
    )


def _opening(entry: Entry) -> Opening | None:
    block = entry.element
    if not isinstance(block, Block) or block.layer != "body" or block.role == "footnote":
        return None
    if item := block.list_item:
        is_numbered = item.ordered and not item.continuation
        return opening_of("", 0, item.marker, item.level) if is_numbered else None
    return opening_of(current_text(block), block.heading_level or 0)


def _words(title: str) -> str:
    return " ".join(re.findall(r"\w+(?:\.\d+)*", caseless(title)))


def _unnumbered(words: str) -> str:
    return _NUMBER.sub("", _NUMBERING.sub("", words))


def _best_matches(name: str, headings: Sequence[Heading]) -> list[Heading]:
    """Prefer the whole title, then the title without its number, then its start, then any part."""
    sought = _words(name)
    titles = [(heading, _words(heading.title)) for heading in headings if sought]
    is_number = not _unnumbered(sought)
    rules: tuple[Callable[[str], bool], ...] = (
        lambda title: title == sought,
        lambda title: sought in (_NUMBERING.sub("", title), _unnumbered(title)),
        lambda title: any(t.startswith(f"{sought} ") for t in (title, _NUMBERING.sub("", title))),
        lambda title: not is_number and (sought in title or title == _unnumbered(sought)),
    )
    for is_match in rules:
        if matches := [heading for heading, title in titles if is_match(title)]:
            return matches
    return []


async def _printed_headings(document: Document, name: str) -> list[Heading]:
    """Return the headings on those pages, not read at opening, that could hold one of this name."""
    if not document.format.on_demand:
        return []
    sought = _words(name)
    pages = await document.plain_text()
    likely = [page.number for page in pages if page.needs_ocr or sought in _words(page.text)]
    numbers = document.all_parts if len(pages) <= MAX_CANDIDATE_PAGES else likely
    found: list[Heading] = []
    async for part in document.parts(numbers):
        found += headings_in(part)
    return found


async def _printed_closing(document: Document, heading: Heading) -> Heading | None:
    """Levels are guessed from type, so "Item 2" ends "Item 1" more surely than any level does."""
    passed, by_level, own = False, None, division_of(heading.title)
    async for part in document.parts(range(heading.part, document.info.part_count + 1)):
        for each in headings_in(part):
            if passed and own and (other := division_of(each.title)) and own.is_ended_by(other):
                return each
            if passed and each.level <= heading.level:
                by_level = by_level or each
            passed |= each == heading
        if by_level and not (own and part.number < by_level.part + MAX_DIVISION_PAGES):
            break
    return by_level


async def _locate(document: Document, heading: Heading) -> tuple[int, int] | None:
    """Find a heading's entry. A bookmark names only a page, where its title may not be printed."""
    (part,) = await document.read([heading.part])
    is_bookmark = isinstance(heading.place, PagePlace) and heading.place.element is None
    if isinstance(heading.place, SheetPlace):
        return part.number, 0
    title = _unnumbered(_words(heading.title))
    found = [
        (block.role != "heading", index)
        for index, entry in enumerate(part.entries)
        if isinstance(block := entry.element, Block)
        and block.layer == "body"
        and (
            _unnumbered(_words(block.text)) == title
            if is_bookmark
            else entry.place == heading.place
        )
    ]
    return (part.number, min(found)[1]) if found else None


def _no_section(name: str, headings: Sequence[Heading]) -> QuireError:
    from rapidfuzz import process, utils

    titles = [f"{heading.title[:80]} [{heading.place}]" for heading in headings]
    nearest = process.extract(
        name[:200], titles, processor=utils.default_process, limit=MAX_SUGGESTIONS
    )
    hint = f"The nearest are: {'; '.join(title for title, _, _ in nearest)}." if nearest else ""
    return QuireError(
        Code.SECTION_NOT_FOUND,
        f'No heading matches "{name[:80]}". {hint or "Look for the words with search-docs."}',
    )
