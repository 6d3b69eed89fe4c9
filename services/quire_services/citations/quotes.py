"""Looks for a quote at its anchor first, and then in the whole document.

No verdict is given that a page which could not be read might overturn.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from functools import reduce

from msgspec.structs import replace
from rapidfuzz import fuzz

from quire_model.elements import Block, Cell, Table
from quire_model.errors import Code, QuireError
from quire_model.marks import raised, spelled, without
from quire_model.parts import FILTERED_MARK, Entry, Part, PlainPart
from quire_model.places import Area, PagePlace, Place, SheetPlace, covers
from quire_model.quotes import QuoteCheck
from quire_model.text import letters
from quire_services.citations.wording import Quote, differences, fold, key_of
from quire_services.documents import Document
from quire_services.documents.gaps import Gap, describe_gaps, gap_in
from quire_services.tables.figures import verify_figure

MAX_QUOTE_CHARS = 4000
MIN_SIMILARITY = 72  # Of 100. Unrelated prose reaches about 55 by chance.
ANCHOR_ADVANTAGE = 10  # A passage at the anchor beats a slightly closer one elsewhere.
MIN_TWIN_SIMILARITY = 90 + ANCHOR_ADVANTAGE
FEW_PARTS = 12  # A longer document is narrowed down by its plain text first.
SIMILAR_PAGES = 4
MAX_MATCHING_PAGES = 24
RUN_ON_ENTRIES = 4  # Of the next part, for a quote that crosses into it.
MAX_ALIGNED_CHARS = 400  # Alignment time grows with the square of a quote's length.
SLACK_CHARS = 30
# A sheet's row, copied from a reply, starts with its number. No cell can be taken for this label.
_ROW_NUMBER = re.compile(r"^\|(\d+)\|", re.MULTILINE)
_ROW_LABEL = "\ue000{}\ue000"
_NOTE_REFERENCE = re.compile(r"\[\^\w+\]")
_BEFORE_NOTE_MARK = re.compile(r"(?:[^\W\d]{4}|[.,;:)”\"])$")  # Not the m of m², nor the 10 of 10².


async def verify_quote(
    document: Document,
    place: Place | None,
    quote: str,
    row: str | None = None,
    column: str | None = None,
) -> QuoteCheck:
    if row or column:
        return await verify_figure(document, place, quote, row or "", column or "")
    quote = quote.replace(f" {FILTERED_MARK}", "")
    readings = Quote.readings(quote[:MAX_QUOTE_CHARS])
    if not readings or len(quote) > MAX_QUOTE_CHARS:
        raise QuireError(Code.INVALID_QUOTE, f"A quote needs 1 to {MAX_QUOTE_CHARS:,} characters.")
    place = place and document.spelled_as_stored(place)
    numbered = _ROW_NUMBER.sub(_ROW_LABEL.format(r"\1"), quote.strip())
    search = _QuoteSearch(
        readings, Quote.readings(numbered) if numbered != quote.strip() else [], place
    )
    near = document.info.parts_at(place) if place else []
    async for part in document.parts(near):
        if found := await asyncio.to_thread(search.examine, part, None):
            return found
    async for part, following in _pairs(document, await _worth_reading(document, readings, near)):
        if found := await asyncio.to_thread(search.examine, part, following):
            return found
        if search.moved and part.number >= max(near, default=0):
            break
    return search.outcome(near)


async def _worth_reading(document: Document, quotes: list[Quote], near: list[int]) -> Iterable[int]:
    if document.info.part_count <= FEW_PARTS:
        return document.all_parts
    pages = await document.plain_text()
    likely = [*near, *await asyncio.to_thread(_likely_pages, pages, quotes[-1])]
    with_neighbours = {number + step for number in likely for step in (-1, 0, 1)}
    scanned = {page.number for page in pages if page.needs_ocr}
    return sorted((with_neighbours | scanned).intersection(document.all_parts))


def _likely_pages(pages: Sequence[PlainPart], quote: Quote) -> list[int]:
    from quire_services.search.passages import rank_pages

    sought = letters(quote.text)
    matching = [page.number for page in pages if sought in letters(page.text)]
    similar = rank_pages(pages, quote.text.replace('"', " "), SIMILAR_PAGES) if sought else []
    return [*matching[:MAX_MATCHING_PAGES], *similar]


async def _pairs(
    document: Document, numbers: Iterable[int]
) -> AsyncIterator[tuple[Part, Part | None]]:
    previous = None
    async for part in document.parts(numbers):
        if previous:
            yield previous, part if part.number == previous.number + 1 else None
        previous = part
    if previous:
        yield previous, None


class _Text:
    """Entries as one folded text, with a line for each block and for each cell."""

    def __init__(self, entries: Iterable[Entry], as_printed: bool, numbered: bool = False) -> None:
        lines = [line for entry in entries for line in _lines(entry, as_printed, numbered)]
        self._origins = [(entry, cell) for _, entry, cell in lines]
        self.folded = fold("\n".join([text.replace("\n", " ") for text, _, _ in lines]))

    def places(self, start: int, end: int) -> list[Place]:
        first = self.folded.count("\n", 0, start)
        last = first + self.folded.count("\n", start, end)
        return [_place_of(entry, cell) for entry, cell in self._origins[first : last + 1]]

    def find(self, quotes: Sequence[Quote]) -> Iterator[list[Place]]:
        key = key_of(self.folded)
        for quote in quotes:
            for start, end in quote.spans_in(self.folded, key):
                yield self.places(start, end)


class _QuoteSearch:
    """The best that has been found so far."""

    def __init__(self, quotes: Sequence[Quote], rows: Sequence[Quote], place: Place | None) -> None:
        self._quotes, self._rows, self._place = quotes, rows, place
        self.moved: QuoteCheck | None = None
        self._hidden: QuoteCheck | None = None
        self._nearest: QuoteCheck | None = None
        self._similarity: float = MIN_SIMILARITY
        self._gaps: dict[int, Gap] = {}

    def examine(self, part: Part, following: Part | None) -> QuoteCheck | None:
        """Return the verdict if the quote is at its anchor. Otherwise note what this part has."""
        run_on = [e for e in following.body if _is_flow(e)][:RUN_ON_ENTRIES] if following else []
        visible = [entry for entry in part.entries if entry.element.layer != "hidden"]
        flow = [*filter(_is_flow, visible), *run_on]
        printed = _Text(visible, as_printed=True)
        searches = [(printed, self._quotes), (_Text(flow, as_printed=False), self._quotes)]
        if self._rows and any(entry.rows for entry in visible):
            searches.append(
                (_Text([*visible, *run_on], as_printed=True, numbered=True), self._rows)
            )
        for text, quotes in searches:
            for places in text.find(quotes):
                label = part.label if _page_of(places[0]) == part.number else None
                found = QuoteCheck(verdict="exact", place=_spanning(places), page_label=label)
                found = replace(found, is_filtered=_is_filtered(places, visible))
                if self._is_at_anchor(places):
                    return found
                self.moved = self.moved or replace(found, verdict="moved")
        unseen = _Text((e for e in part.entries if e.element.layer == "hidden"), as_printed=True)
        if not self._hidden and (hit := next(unseen.find(self._quotes), None)):
            self._hidden = QuoteCheck(verdict="hidden", place=hit[0], page_label=part.label)
        if not self.moved:
            self._consider(printed, part.label)
        elif self._place and (own := [it for it in visible if covers(self._place, it.place)]):
            self._consider(_Text(own, as_printed=True), part.label)
        if gap := gap_in(part):
            self._gaps[part.number] = gap
        return None

    def outcome(self, near: Sequence[int]) -> QuoteCheck:
        """Give the verdict on a quote that is not at its anchor, which is in the parts `near`."""
        best = self.moved or self._hidden or self._nearest or QuoteCheck(verdict="missing")
        gaps = sorted(self._gaps.values(), key=lambda gap: (gap.page not in near, gap.page))
        if blocking := [gap for gap in gaps if self._could_overturn(gap, best, near)]:
            message = f"The quote could not be checked. {describe_gaps(blocking)}"
            if best.verdict == "moved":
                message += f" The same words stand at {best.place}."
            elif best.passage:
                message += f' Nearest in what was read, at {best.place}: "{best.passage[:300]}"'
            raise QuireError(Code.PAGE_UNREADABLE, message)
        twin = self._nearest if self._similarity >= MIN_TWIN_SIMILARITY else None
        if self.moved and twin and twin.place and self._place and covers(self._place, twin.place):
            # The words may always have stood elsewhere too, and have been changed at the anchor.
            return replace(best, passage=twin.passage, differences=twin.differences)
        if gaps and best.verdict == "differs":
            unsearched = f"not searched: {describe_gaps(gaps)}"
            return replace(best, differences=(*best.differences, unsearched))
        return best

    def _could_overturn(self, gap: Gap, best: QuoteCheck, near: Sequence[int]) -> bool:
        if best.verdict == "moved":
            return gap.page in near
        # A likeness at the anchor stands, or one scan would bar every such verdict in its file.
        is_settled = bool(near and best.place and self._is_at_anchor([best.place]))
        could_run_on = any(abs(gap.page - number) <= 1 for number in near)
        return not is_settled or could_run_on or gap.cause == "failed"

    def _is_at_anchor(self, places: Iterable[Place]) -> bool:
        return self._place is None or any(covers(self._place, place) for place in places)

    def _consider(self, text: _Text, label: str | None) -> None:
        quote, source = self._quotes[-1].text, text.folded.replace("\n", " ")
        head = quote[:MAX_ALIGNED_CHARS]
        cutoff = self._similarity - ANCHOR_ADVANTAGE
        # Padding keeps a part that is shorter than the quote from counting as a full match.
        match = fuzz.partial_ratio_alignment(head, source.ljust(len(head)), score_cutoff=cutoff)
        if match is None or not source.strip():
            return
        end = min(match.dest_end + len(quote) - len(head), len(source))
        start, end = _whole_words(quote, source, match.dest_start, end)
        places = text.places(start, end)
        at_anchor = self._place is not None and self._is_at_anchor(places)
        similarity = match.score + ANCHOR_ADVANTAGE * at_anchor
        if similarity > self._similarity:
            self._similarity = similarity
            passage = " ".join(source[start:end].split())
            self._nearest = QuoteCheck(
                verdict="differs",
                place=_spanning(places),
                page_label=label,
                passage=_with_context(source, start, end) if quote in passage else passage,
                differences=differences(quote, passage),
            )


def _whole_words(quote: str, source: str, start: int, end: int) -> tuple[int, int]:
    """Move an alignment's ends to the gaps between words that make it most like the quote."""

    def gaps(around: int) -> list[int]:
        nearby = range(max(around - SLACK_CHARS, 0), min(around + SLACK_CHARS, len(source)) + 1)
        found = [at for at in nearby if at in (0, len(source)) or source[at] == " "]
        return found or [min(around, len(source))]

    def likeness(first: int, last: int) -> float:
        return fuzz.ratio(quote, source[first:last].strip(" .,;:"))

    start = max(gaps(start), key=lambda at: likeness(at, end))
    end = max(gaps(end), key=lambda at: likeness(start, at))
    return min(start + (source[start : start + 1] == " "), end), end


def _with_context(source: str, start: int, end: int) -> str:
    before, after = source[max(start - 40, 0) : start].split(), source[end : end + 40].split()
    return " ".join([*before[-2:], *source[start:end].split(), *after[:2]])


def _is_flow(entry: Entry) -> bool:
    """Whether a sentence can run through an entry, and not around it."""
    element = entry.element
    is_prose = isinstance(element, Block) and element.role not in ("footnote", "caption")
    return element.layer == "body" and (is_prose or isinstance(element, Table))


def _lines(
    entry: Entry, as_printed: bool, numbered: bool
) -> Iterator[tuple[str, Entry, Cell | None]]:
    element = entry.element
    if isinstance(element, Table):
        row = 0
        for cell in element.cells:
            if numbered and entry.rows and cell.row != row:
                row = cell.row
                yield _ROW_LABEL.format(entry.rows[row - 1]), entry, cell
            yield _wording(cell, as_printed), entry, cell
    elif isinstance(element, Block):
        item = element.list_item if as_printed else None
        marker = f"{item.marker if item.ordered else '-'} " if item else ""
        yield marker + _wording(element, as_printed), entry, None
    else:
        yield element.text, entry, None


def _wording(source: Block | Cell, as_printed: bool) -> str:
    """Return a text as printed, or as read out: without note marks and struck words."""
    text = source.text
    if source.marks:
        text, marks = without("deleted", text, source.marks)
        for mark in marks:
            if mark.kind == "superscript":
                before, passage = text[: mark.start], text[mark.start : mark.end]
                if before[-1:].isdigit():
                    passage = raised(passage)
                elif not as_printed and _BEFORE_NOTE_MARK.search(before[-4:]):
                    passage = " " * len(passage)
                text = before + passage + text[mark.end :]
        struck = [mark for mark in marks if mark.kind == "strike"]
        text = spelled(text, struck, "~~{}~~" if as_printed else "")
    return text if as_printed else _NOTE_REFERENCE.sub("", text)


def _place_of(entry: Entry, cell: Cell | None) -> Place:
    if not (cell and entry.rows and isinstance(entry.place, SheetPlace)):
        return entry.place
    row, column = entry.rows[cell.row - 1], entry.columns[cell.column - 1]
    return SheetPlace(entry.place.sheet, Area.cell(row, column))


def _is_filtered(places: Iterable[Place], entries: Iterable[Entry]) -> bool:
    rows = {place.area.top for place in places if isinstance(place, SheetPlace) and place.area}
    return any(rows & entry.filtered_rows for entry in entries)


def _page_of(place: Place) -> int | None:
    return place.page if isinstance(place, PagePlace) else None


def _spanning(places: Sequence[Place]) -> Place:
    first = places[0]
    areas = [p.area for p in places if isinstance(p, SheetPlace) and p.area]
    if not isinstance(first, SheetPlace) or not areas:
        return first
    return SheetPlace(first.sheet, reduce(Area.union, areas))
