"""The table that an anchor names, with its continuation, as columns for a query."""

import re
from collections.abc import Iterator, Sequence

import msgspec

from quire_model.amounts import read_amount
from quire_model.anchors import Anchor
from quire_model.continuation import continued_table, has_same_columns, repeated_header_rows
from quire_model.doubts import doubt_about
from quire_model.elements import Table
from quire_model.errors import Code, QuireError
from quire_model.parts import Entry, Part
from quire_model.places import PagePlace, Place, covers
from quire_model.queries import EXACT, SEPARATOR, SourceTable
from quire_model.table_context import group_labels, is_label_row, table_unit
from quire_services.documents import Document
from quire_services.documents.gaps import describe_gaps, gap_in
from quire_services.tables.headers import column_names, header_paths, standing_text

PAGES_LOOKED_AT = 12  # For other tables to name.
NAMED_TABLES = 6
MIN_TELLING_HEADERS = 3  # So many equal words over two tables make them one.

_DATED = re.compile(r"\d{1,4}[./-]\d\d?[./-]|\d\d?/\d\d\b|\d\d?\.? [^\W\d]{3}|[^\W\d]{3} \d\d?\b")
_MONEY = re.compile(r"(?<![\d.,/])\d[\d.,' ]{0,20}[.,]\d\d(?![\d.,/])(?<!\d\.\d\d\.\d\d)")


class Gathered(msgspec.Struct):
    table: SourceTable
    notes: list[str]


def tables_in(part: Part) -> Iterator[tuple[Entry, Table]]:
    return ((it, it.element) for it in part.body if isinstance(it.element, Table))


def no_table(anchor: Anchor) -> QuireError:
    return QuireError(
        Code.INVALID_SELECTION,
        f'There is no table at {anchor}. read-doc with only: "tables" shows where they are.',
    )


def other_tables(found: Sequence[tuple[Place, Sequence[str]]]) -> list[str]:
    """`found` has each table's place and first row."""
    named = "; ".join(
        f"#{place} ({', '.join(filter(None, row))[:70]})" for place, row in found[:NAMED_TABLES]
    )
    more = f" and {len(found) - NAMED_TABLES} more" * (len(found) > NAMED_TABLES)
    return [f"Other tables, not read: {named}{more}."] * bool(found)


async def gather_table(document: Document, anchor: Anchor, name: str) -> Gathered:
    """For a document that is no workbook."""
    place = anchor.place
    near = document.info.parts_at(place) if place else document.all_parts
    slices: list[tuple[Entry, Table, int]] = []  # Each with the rows that head it.
    others: list[tuple[Place, Sequence[str]]] = []
    strays: list[str] = []
    home: Part | None = None
    previous: Part | None = None
    is_open = False
    for number in range(near[0], document.info.part_count + 1) if near else ():
        looks_around = place is None and number <= PAGES_LOOKED_AT
        if not (is_open or looks_around or (not slices and number in near)):
            break
        (part,) = await document.read([number])
        if (is_open or not slices) and (gap := gap_in(part)) and gap.cause != "illegible":
            raise QuireError(
                Code.PAGE_UNREADABLE, f"The table may go on there. {describe_gaps([gap])}"
            )
        pair = continued_table(previous, part) if previous else None
        was_open, is_open = is_open, False
        for at, (entry, table) in enumerate(tables_in(part)):
            if not slices and (not place or covers(place, entry.place)):
                home, is_open = part, True
                slices.append((entry, table, _header_rows(table)))
            elif (is_open and entry.continued) or (
                was_open
                and not at
                and (
                    entry.continued
                    or (pair and pair[1] is table)
                    or _has_same_header(slices[0][1], table)
                    or (_is_entry(table.rows[0]) and has_same_columns(slices[-1][1], table))
                )
            ):
                is_open = True
                slices.append((entry, table, repeated_header_rows(slices[0][1], table)))
            else:
                is_open = False
                if not entry.continued and (not place or covers(place, entry.place)):
                    others.append((entry.place, table.rows[max(table.header_rows, 1) - 1]))
        if was_open and not any(tables_in(part)):
            strays += _lines_like_rows(slices[-1][1], part)
        previous = part
    if home is None:
        raise no_table(anchor)
    gathered = _as_columns(slices, home, anchor, name)
    gathered.notes += [*strays[:NAMED_TABLES], *other_tables(others)]
    return gathered


def _has_same_header(first: Table, later: Table) -> bool:
    """A statement repeats its header under each page's letterhead."""
    words = sum(
        it[:1].isalpha() and not any(map(str.isdigit, it))
        for it in first.rows[max(first.header_rows, 1) - 1]
    )
    is_alike = first.column_count == later.column_count and repeated_header_rows(first, later) > 0
    return is_alike and words >= MIN_TELLING_HEADERS and later.box is not None


def _is_entry(row: Sequence[str]) -> bool:
    """A row that opens with a date and holds money is no header."""
    return bool(_DATED.match(row[0])) and any(map(_MONEY.search, row[1:]))


def _lines_like_rows(table: Table, page: Part) -> Iterator[str]:
    """A last page may hold too few of a statement's rows to be seen as a table."""
    body = list(page.body)
    if any(map(_is_entry, table.rows)) and any(_MONEY.search(it.element.text) for it in body):
        for entry in (it for it in body if _DATED.match(it.element.text)):
            yield f'Not counted, but it may be a row: #{entry.place} "{entry.element.text[:80]}"'


def _as_columns(
    slices: list[tuple[Entry, Table, int]], home: Part, anchor: Anchor, name: str
) -> Gathered:
    entry, first, header_rows = slices[0]
    rows, places = list[list[str]](), list[str]()
    for own, table, skipped in slices:
        filled = [row for row in cell_grid(table)[skipped:] if any(row)]
        if rows and filled and _is_rest_of_row(filled[0], rows[-1]) and own.place != entry.place:
            rows[-1] = [f"{a} {b}".strip() for a, b in zip(rows[-1], filled.pop(0), strict=True)]
        rows += filled
        places += [str(own.place)] * len(filled)
    groups = [" > ".join(it) for it in group_labels(rows, 0)]
    # A row of nothing but a label heads a group, where the other rows have figures.
    has_figures = any(any(map(str.isdigit, text)) for row in rows for text in row[1:])
    kept = [at for at, row in enumerate(rows) if not (has_figures and is_label_row(row))]
    notes = list(dict.fromkeys(filter(None, (doubt_about(table) for _, table, _ in slices))))
    if labels := len(rows) - len(kept):
        notes.append(f"{labels} row(s) with only a label are set aside. _group has each row's.")
    content = home.content
    at = next(at for at, it in enumerate(content) if it is first)
    if unit := table_unit(first.rows, header_rows, content[:at], content[at + 1 :]):
        notes.append(f"Unit: {unit}")
    if isinstance(last := slices[-1][0].place, PagePlace) and len(slices) > 1:
        notes.append(f"It runs on to page {last.page}.")
    width = first.column_count
    source = SourceTable(
        name=name,
        anchor=str(Anchor(anchor.path, entry.place)),
        headers=column_names(
            header_paths(first, header_rows), [f"column{n + 1}" for n in range(width)]
        ),
        columns=[SEPARATOR.join(rows[row][at] for row in kept) for at in range(width)],
        row_count=len(kept),
        anchor_pattern=str(Anchor(anchor.path, entry.place)).removesuffix(str(entry.place)) + EXACT,
        places=SEPARATOR.join(places[at] for at in kept),
        groups=SEPARATOR.join(groups[at] for at in kept),
        surroundings=" ".join(it.text for it in content),
    )
    return Gathered(source, notes)


def _is_rest_of_row(row: list[str], above: list[str]) -> bool:
    """A page may end in the middle of a row."""
    return not row[0] and bool(above[0]) and not any(map(read_amount, row)) and not row[-1]


def _header_rows(table: Table) -> int:
    """Labels and amounts may start at once, with no header."""
    if _is_entry(table.rows[0]):
        return 0
    amounts = filter(None, map(read_amount, table.rows[0][1:]))
    has_figures = any(it.unit or not it.digits.isdecimal() for it in amounts)
    return 0 if has_figures and table.column_count == 2 else max(table.header_rows, 1)


def cell_grid(table: Table) -> list[list[str]]:
    """Words that span rows count in each of them. A figure counts once."""
    grid = table.grid(standing_text)
    for cell in (it for it in table.cells if it.row_span > 1 and any(map(str.isalpha, it.text))):
        for row in grid[cell.row : cell.row + cell.row_span - 1]:
            row[cell.column - 1] = standing_text(cell)
    return grid
