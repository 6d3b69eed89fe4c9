"""Checks that a figure stands in the row and the column that it is said to."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from quire_model.amounts import read_amount
from quire_model.continuation import continued_table, repeated_header_rows
from quire_model.doubts import doubt_about
from quire_model.elements import Table
from quire_model.errors import Code, QuireError
from quire_model.parts import Entry, Part
from quire_model.places import Area, Place, SheetPlace, covers
from quire_model.quotes import QuoteCheck
from quire_model.table_context import group_labels, is_label_row, table_unit
from quire_model.text import unify_typography
from quire_services.documents import Document
from quire_services.documents.gaps import describe_gaps, gap_in
from quire_services.search.analysis import words_of
from quire_services.search.passages import rank_pages
from quire_services.tables.gathering import cell_grid, tables_in
from quire_services.tables.headers import header_paths

FEW_PARTS = 12
LIKELY_PAGES = 12
MAX_PAGES_BACK = 12
NAMED_CELLS = 4


class Figure(NamedTuple):
    """A cell whose labels hold all the words that were given for them."""

    spare: tuple[int, int]  # The labels' other words. Fewer fit better.
    text: str
    label: str
    about: str
    place: Place
    page_label: str | None
    elsewhere: Sequence[str]  # The other cells of its row, each after its header.
    unit: str | None


async def verify_figure(
    document: Document, place: Place | None, quote: str, row: str, column: str
) -> QuoteCheck:
    wanted = set(words_of(row)), set(words_of(column))
    if not (quote.strip() and all(wanted)):
        raise QuireError(
            Code.INVALID_QUOTE, "A figure needs its `quote`, and both `row` and `column`."
        )
    place = place and document.spelled_as_stored(place)
    near = document.info.parts_at(place) if place else []
    found = await _figures(document, near, wanted)
    here = [it for it in found if place and covers(place, it.place)]
    if not here:
        found += await _figures(
            document,
            [n for n in await _likely(document, f"{row} {column} {quote}") if n not in near],
            wanted,
        )
    if not (candidates := here or found):
        return QuoteCheck(verdict="missing", about="No table has such a row and column.")
    least = min(it.spare for it in candidates)
    best = [it for it in candidates if it.spare == least]
    holding = [it for it in best if _says(it, quote)]
    rivals = [it for it in best if holding and it.place == holding[0].place and it not in holding]
    rivals = rivals or ([it for it in best if it not in holding] if here and holding else [])
    if rivals or (holding and isinstance(best[0].place, SheetPlace) and len(holding) < len(best)):
        named = "; ".join(f"{it.text} ({it.about})" for it in best[:NAMED_CELLS])
        raise QuireError(
            Code.INVALID_QUOTE,
            f"Several cells have those labels: {named}. Add the group to `row`, or give the "
            "table's anchor.",
        )
    cell = (holding or best)[0]
    verdict = QuoteCheck(
        verdict="exact" if here or not place else "moved",
        place=cell.place,
        page_label=cell.page_label,
        about=cell.about,
        unit=cell.unit,
    )
    if holding:
        return verdict
    beside = [it for it in cell.elsewhere if _is_same(it.rpartition("\t")[2], quote)]
    differences = [f"that cell has {cell.text or 'nothing'}, not {quote}"]
    differences += (f"{quote} stands under {it.rpartition(chr(9))[0]}" for it in beside[:1])
    return QuoteCheck(
        verdict="differs",
        place=cell.place,
        page_label=cell.page_label,
        passage=cell.text,
        differences=tuple(differences),
        about=cell.about,
    )


async def _likely(document: Document, words: str) -> Sequence[int]:
    if document.info.part_count <= FEW_PARTS or not document.format.on_demand:
        return document.all_parts
    pages = await document.plain_text()
    ranked = await asyncio.to_thread(rank_pages, pages, words.replace('"', " "), LIKELY_PAGES)
    return sorted({*ranked, *(it.number for it in pages if it.needs_ocr)})


async def _figures(
    document: Document, numbers: Sequence[int], wanted: tuple[set[str], set[str]]
) -> list[Figure]:
    found: list[Figure] = []
    async for part in document.parts(numbers):
        if (gap := gap_in(part)) and (gap.cause != "illegible" or len(numbers) == 1):
            raise QuireError(
                Code.PAGE_UNREADABLE, f"The figure could not be checked. {describe_gaps([gap])}"
            )
        for at, (entry, table) in enumerate(tables_in(part)):
            head = await _head_of(document, part, table) if part.page and not at else table
            found += await asyncio.to_thread(list, _cells(part, entry, table, head, wanted))
    return found


async def _head_of(document: Document, part: Part, table: Table) -> Table:
    """Return the table on an earlier page that this one goes on from without a header."""
    for number in range(part.number - 1, max(part.number - MAX_PAGES_BACK, 0), -1):
        (previous,) = await document.read([number])
        pair = continued_table(previous, part)
        if not pair or pair[1] is not table or repeated_header_rows(*pair):
            break
        part, table = previous, pair[0]
    return table


def _cells(
    part: Part, entry: Entry, table: Table, head: Table, wanted: tuple[set[str], set[str]]
) -> Iterator[Figure]:
    header_rows = max(head.header_rows, 1)
    headers = [" ".join(path) for path in header_paths(head, header_rows)]
    columns = {
        at: len(words - wanted[1])
        for at, it in enumerate(headers)
        if wanted[1] <= (words := set(words_of(it)))
    }
    rows, first = cell_grid(table), header_rows if head is table else 0
    content = part.content
    index = next(at for at, it in enumerate(content) if it is table)
    for at, groups in enumerate(group_labels(rows, first) if columns else ()):
        # A row is known by its first cell, or by any with words, as a payment is by its payee.
        labels = [
            text for n, text in enumerate(rows[at]) if text and (not n or not read_amount(text))
        ]
        own = set(words_of(" ".join(labels)))
        if (
            at < first
            or is_label_row(rows[at])
            or not (own & wanted[0] and wanted[0] <= own.union(words_of(" ".join(groups))))
        ):
            continue
        spare = min(
            len(words - wanted[0]) for it in labels if (words := set(words_of(it))) & wanted[0]
        )
        unit = table_unit(rows, first, content[:index], content[index + 1 :])
        for column, extra in columns.items():
            about = " > ".join((*groups, " ".join(labels)[:120])) + f", under {headers[column]}"
            about = ", ".join(filter(None, (about, unit, doubt_about(table))))
            place = entry.place
            if entry.rows and isinstance(place, SheetPlace):
                place = SheetPlace(place.sheet, Area.cell(entry.rows[at], entry.columns[column]))
            amount = read_amount(rows[at][column])
            own_unit = ", ".join(filter(None, (amount and amount.unit, unit))) or None
            others = [f"{header}\t{text}" for header, text in zip(headers, rows[at], strict=True)]
            yield Figure(
                (spare, extra),
                rows[at][column],
                " ".join(labels),
                about,
                place,
                part.label,
                others,
                own_unit,
            )


def _says(cell: Figure, quote: str) -> bool:
    """The quote may start with its row's label."""
    return _is_same(cell.text, quote) or _is_same(
        cell.text, quote.strip().removeprefix(cell.label).lstrip(" |:")
    )


def _is_same(text: str, quote: str) -> bool:
    """A currency sign may stand on one side only, and brackets may be given as a minus."""
    text, quote = (" ".join(unify_typography(it).split()) for it in (text, quote))
    shown, quoted = read_amount(text), read_amount(quote)
    if not (shown and quoted):
        return bool(text) and text == quote
    is_same_unit = quoted.unit == shown.unit or {quoted.unit, shown.unit} - {"%"} > {""}
    return is_same_unit and quoted._replace(unit="") == shown._replace(unit="")
