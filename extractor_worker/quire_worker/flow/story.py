"""Gathers text into blocks, for the readers that meet it as a stream of runs."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

import msgspec
from msgspec.structs import replace

from quire_model.elements import Block, Cell, Element, HiddenReason, ListItem, Table
from quire_model.parts import Entry
from quire_model.places import BlockPlace
from quire_worker.flow.flatten import cell_content, flatten
from quire_worker.flow.parts import slice_table
from quire_worker.flow.spans import Spans, Style, printable

MAX_COLUMNS = 1000
PLAIN = Block(text="")


def heading(level: int) -> Block:
    return Block(text="", role="heading", heading_level=max(1, min(level, 6)))


def list_item(marker: str, level: int, number: int | None = None) -> Block:
    """A marker without a letter or digit is a bullet, whatever its glyph."""
    ordered = number is not None or any(map(str.isalnum, marker))
    item = ListItem(
        ordered=ordered,
        level=max(0, min(level, 32)),
        number=None if number is None else max(0, min(number, 10**6)),
        marker=marker if ordered else "•",
    )
    return Block(text="", role="list", list_item=item)


class Story:
    """A document's body, or the content of a cell, note or frame."""

    def __init__(self) -> None:
        self.blocks: list[list[Element]] = []  # Each with what it anchors.
        self._spans = Spans()
        self._hidden: dict[HiddenReason, list[str]] = {}
        self._asides: list[Element] = []

    @property
    def elements(self) -> list[Element]:
        self.end()
        return [element for block in self.blocks for element in block]

    @property
    def last_character(self) -> str:
        return self._spans.last_character

    def add(
        self, text: str, styles: Iterable[Style] = (), hidden: HiddenReason | None = None
    ) -> None:
        if hidden:
            self._hidden.setdefault(hidden, []).append(printable(text))
        else:
            self._spans.add(printable(text), styles)

    def aside(self, elements: Iterable[Element], hidden: HiddenReason | None = None) -> None:
        """Have elements follow the current paragraph."""
        self._asides += concealed(elements, hidden)

    def note(self, label: str, content: "Story", hidden: HiddenReason | None = None) -> None:
        self.add(f"[^{label}]", hidden=hidden)
        self.aside(content.as_one(Block(text=f"[^{label}] ", role="footnote")), hidden)

    def as_one(self, shell: Element) -> list[Element]:
        """Return all of the text in one block or comment, after the text that it has."""
        text, aside = flatten(self.elements)
        return [replace(shell, text=shell.text + text), *aside] if text else aside

    def end(self, shell: Block = PLAIN) -> bool:
        """End the paragraph, after the text that `shell` has. Tell whether it had any to show."""
        text, marks = self._spans.finish(keep_indent=shell.role == "code")
        if text and shell.text:
            text, marks = self._spans.finish(shell.text)
        block: list[Element] = [replace(shell, text=text, marks=marks)] if text else []
        for reason, pieces in self._hidden.items():
            if unseen := " ".join("".join(pieces).split()):
                block.append(Block(text=unseen, layer="hidden", hidden_reason=reason))
        if block := block + self._asides:
            self.blocks.append(block)
        self._spans, self._hidden, self._asides = Spans(), {}, []
        return bool(text)

    def table(self, rows: Sequence[Sequence["StoryCell"]], header_rows: int = 1) -> None:
        self.end()
        filled = [[cell for cell in row if cell.story.elements] for row in rows]
        if all(len(row) <= 1 for row in filled):  # A frame around ordinary text.
            self.blocks += (block for row in filled for it in row for block in it.story.blocks)
            return
        asides: list[Element] = []
        grid = _without_gaps(_placed(rows, asides))
        if block := [*(table for table, _ in slice_table(grid, header_rows)), *asides]:
            self.blocks.append(block)

    def entries(self) -> Iterator[Entry]:
        self.end()
        for number, block in enumerate(self.blocks, 1):
            for at, element in enumerate(block):
                is_slice = at > 0 and all(isinstance(it, Table) for it in (block[0], element))
                is_slice = is_slice and element.layer == "body"
                yield Entry(place=BlockPlace(number), element=element, continued=is_slice)


class StoryCell(msgspec.Struct):
    story: Story
    row_span: int = 1
    column_span: int = 1
    column: int | None = None  # From 1. Without it, the next that no span covers.


def concealed(elements: Iterable[Element], reason: HiddenReason | None) -> list[Element]:
    return [replace(it, layer="hidden", hidden_reason=reason) if reason else it for it in elements]


def _placed(rows: Sequence[Sequence[StoryCell]], asides: list[Element]) -> list[list[Cell]]:
    covered_until: dict[int, int] = {}  # The last row that a span covers, by column.
    grid: list[list[Cell]] = []
    for number, row in enumerate(rows, 1):
        grid.append([])
        column = 1
        for cell in row:
            column = max(column, min(cell.column or 0, MAX_COLUMNS))
            while covered_until.get(column, 0) >= number:
                column += 1
            down = max(1, min(cell.row_span, len(rows) - number + 1))
            end = column + 1
            limit = min(column + cell.column_span, MAX_COLUMNS)
            while end < limit and covered_until.get(end, 0) < number:
                end += 1
            if down > 1:
                covered_until |= dict.fromkeys(range(column, end), number + down - 1)
            text, marks, aside = cell_content(cell.story.elements)
            asides += aside
            if text:
                grid[-1].append(Cell(number, column, text, down, end - column, marks=marks))
            column = end
    return grid


def _without_gaps(grid: list[list[Cell]]) -> list[list[Cell]]:
    """Drop the rows and columns in which no text starts, which only space the others."""
    reaches: dict[int, int] = {}  # How far all the cells that start in a column go.
    for cell in (cell for row in grid for cell in row):
        end = cell.column + cell.column_span
        reaches[cell.column] = min(reaches.get(cell.column, end), end)
    lasts: list[int] = []  # For each column that is kept, the last at which its cells start.
    reach = 0
    for column, end in sorted(reaches.items()):
        if column >= reach:
            lasts.append(column)
            reach = end
        else:  # It is only an indent within the column before.
            lasts[-1], reach = column, min(reach, end)
    rows = [0, *accumulate(map(bool, grid))]
    return [
        [
            replace(
                cell,
                row=int(rows[cell.row]),
                column=(before := bisect_left(lasts, cell.column)) + 1,
                row_span=rows[cell.row + cell.row_span - 1] - rows[cell.row] + 1,
                column_span=bisect_left(lasts, cell.column + cell.column_span) - before,
            )
            for cell in row
        ]
        for row in grid
        if row
    ]
