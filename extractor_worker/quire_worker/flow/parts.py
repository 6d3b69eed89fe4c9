"""Cuts a document's entries into parts of bounded size, and sums them up in an `Info`."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from quire_model.elements import Block, Cell, Element, Figure, Table
from quire_model.errors import Code, QuireError
from quire_model.marks import marks_within
from quire_model.omissions import Omissions
from quire_model.parts import (
    Entry,
    Extent,
    Heading,
    Image,
    Info,
    Part,
    Tally,
    current_text,
)
from quire_model.places import BlockPlace, SheetPlace
from quire_worker.flow.findings import Findings

PART_CHARS = 24_000  # About one reply.
ENTRY_COST_CHARS = 20  # So that entries with little text fill a part too.
MAX_BLOCK_CHARS = 16_000
SLICE_CHARS = 16_000
SLICE_POSITIONS = 20_000
MAX_REPEATED_HEADER_CHARS = 2_000
MAX_LISTED = 20_000  # Headings and images in the info. The parts hold them all.
MAX_TITLE_CHARS = 300


def pack(entries: Iterable[Entry], findings: Findings, max_chars: int) -> Iterator[Part | Info]:
    summary = _Summary()
    pending: list[Entry] = []
    pending_chars = total_chars = 0
    for whole in entries:
        for entry in _cut_long_block(whole):
            chars = _chars(entry.element) + ENTRY_COST_CHARS
            if pending and (
                pending_chars + chars > PART_CHARS
                or _sheet(entry) != _sheet(pending[-1])
                # A worker's deadline is for each part, and has room for the OCR of one picture.
                or (isinstance(entry.element, Figure) and entry.element.is_examined)
            ):
                yield summary.add(pending)
                pending, pending_chars = [], 0
            pending.append(entry)
            pending_chars += chars
            total_chars += chars
            # A small file can name one long string a million times.
            if total_chars > max_chars:
                raise QuireError(
                    Code.OFFICE_TOO_LARGE,
                    f"The text expands to more than {max_chars:,} characters. If you trust the "
                    "file, raise QUIRE_MAX_DECOMPRESSED_BYTES.",
                )
    if pending:
        yield summary.add(pending)
    yield summary.info(findings)


def slice_table(rows: Sequence[Sequence[Cell]], header_rows: int) -> Iterator[tuple[Table, range]]:
    """Yield slices of a table, each under its header, with the indexes of the rows that are new."""
    width = max((cell.column + cell.column_span - 1 for row in rows for cell in row), default=1)
    header = rows[:header_rows]
    if sum(map(_row_chars, header)) > MAX_REPEATED_HEADER_CHARS or header_rows > 10:
        header = []
    start = chars = 0
    for end, row in enumerate(rows, 1):
        chars += _row_chars(row)
        if end == len(rows) or chars > SLICE_CHARS or (end - start) * width > SLICE_POSITIONS:
            repeated = header if start >= len(header) else []
            cells = [*_renumbered(repeated, 1), *_renumbered(rows[start:end], len(repeated) + 1)]
            table = Table(
                cells=tuple(cells),
                row_count=len(repeated) + end - start,
                column_count=width,
                header_rows=len(repeated) if start else min(header_rows, end),
            )
            yield table, range(start, end)
            start, chars = end, 0


def _renumbered(rows: Sequence[Sequence[Cell]], first: int) -> Iterator[Cell]:
    for index, row in enumerate(rows):
        for cell in row:
            yield replace(cell, row=first + index, row_span=min(cell.row_span, len(rows) - index))


def _row_chars(row: Iterable[Cell]) -> int:
    return sum(len(cell.text) + 1 for cell in row)


def _chars(element: Element) -> int:
    if isinstance(element, Table):
        return _row_chars(element.cells)
    if isinstance(element, Block):
        return len(element.text) + sum(len(mark.target or "") for mark in element.marks)
    return len(element.text)


def _sheet(entry: Entry) -> str | None:
    return entry.place.sheet if isinstance(entry.place, SheetPlace) else None


def _cut_long_block(entry: Entry) -> Iterator[Entry]:
    block = entry.element
    if not isinstance(block, Block) or len(block.text) <= MAX_BLOCK_CHARS:
        yield entry
        return
    start = 0
    while start < len(block.text):
        end = start + MAX_BLOCK_CHARS
        if end < len(block.text):
            gaps = (block.text.rfind(gap, end - MAX_BLOCK_CHARS // 2, end) + 1 for gap in "\n ")
            end = next(filter(None, gaps), end)
        marks = marks_within(block.marks, start, end)
        piece = replace(block, text=block.text[start:end], marks=marks)
        if start:
            role = "text" if block.role == "heading" else block.role
            item = block.list_item and replace(block.list_item, continuation=True)
            piece = replace(piece, role=role, heading_level=None, list_item=item)
        yield replace(
            entry,
            element=piece,
            fields=() if start else entry.fields,
            revisions=() if start else entry.revisions,
        )
        start = end


class _Summary:
    def __init__(self) -> None:
        self._extents: list[Extent] = []
        self._outline: list[Heading] = []
        self._images: dict[str, Image] = {}
        self._tally = Tally()
        self._title: str | None = None
        self._omissions = Omissions()

    def add(self, entries: Sequence[Entry]) -> Part:
        """Take note of the entries, and return them as the next part."""
        spans = [_span(entry) for entry in entries]
        first, last = min(start for start, _ in spans), max(end for _, end in spans)
        self._extents.append(Extent(first, last, _sheet(entries[0])))
        for entry in entries:
            self._count(entry)
        part = Part(number=len(self._extents), entries=tuple(entries))
        self._omissions.add_part(part, shows_margins=True)
        return part

    def info(self, findings: Findings) -> Info:
        return Info(
            part_count=len(self._extents),
            opening_title=findings.opening_title or self._title,
            extents=tuple(self._extents),
            metadata=findings.metadata,
            outline=tuple(self._outline[:MAX_LISTED]),
            sheets=tuple(findings.sheets),
            images=tuple(self._images.values())[:MAX_LISTED],
            attachments=findings.attachments(),
            tally=self._tally,
            warnings=(*findings.warnings, *self._omissions.notices),
        )

    def _count(self, entry: Entry) -> None:
        element = entry.element
        if element.layer != "body":
            return
        self._tally.add(entry)
        match element:
            case Block():
                if element.is_title and len(self._extents) == 1 and self._title is None:
                    self._title = current_text(element)
                if element.heading_level and (title := current_text(element).strip()):
                    heading = Heading(
                        title=title[:MAX_TITLE_CHARS],
                        level=element.heading_level,
                        place=entry.place,
                        part=len(self._extents),
                    )
                    self._outline.append(heading)
            case Figure():
                if element.name and element.mime_type:
                    self._images[element.name] = Image(
                        name=element.name,
                        mime_type=element.mime_type,
                        byte_count=element.byte_count or 0,
                    )


def _span(entry: Entry) -> tuple[int, int]:
    match entry.place:
        case BlockPlace(block=number):
            return number, number
        case SheetPlace(area=area) if area:
            return area.top, area.bottom
    return 1, 1
