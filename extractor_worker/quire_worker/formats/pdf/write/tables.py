"""A `Grid` on PDF pages, with its header repeated on each."""

from functools import partial
from itertools import accumulate, pairwise

from msgspec.structs import replace

from quire_model.geometry import Box
from quire_model.presets import Preset
from quire_worker.compose.columns import CELL_PADDING_PT, column_widths
from quire_worker.compose.content import Grid, row_fill
from quire_worker.formats.pdf.write.flow import Column, Flow
from quire_worker.formats.pdf.write.text import Type, Typesetter

ROW_PADDING_PT = 4.0
GAP_PT = 10.0
ROWS_AT_START = 3  # A table does not begin where fewer rows fit.
TALLEST_REPEATED_HEADER = 0.25  # Of the page.


class TableSetter:
    def __init__(self, grid: Grid, flow: Flow, typesetter: Typesetter, preset: Preset) -> None:
        self._grid = grid
        self._flow = flow
        self._typesetter = typesetter
        self._look = preset.table
        widths = column_widths(grid, flow.area.width, preset.font.size - 1)
        self._edges = list(accumulate(widths, initial=flow.area.left))
        self._padding = min(CELL_PADDING_PT, min(widths) / 6)
        self._type = Type(preset.font.family, preset.font.size - 1, preset.font.color)

    def pour(self) -> None:
        flow, rows = self._flow, self._grid.rows
        flow.space(GAP_PT)
        flow.keep(min(len(rows), ROWS_AT_START) * (self._type.leading + 2 * ROW_PADDING_PT))
        header = self._cells(0)
        height = max(c.text.height(c.right - c.left) for c in self._columns(header))
        repeats = not self._grid.is_info and height < flow.area.height * TALLEST_REPEATED_HEADER
        # A repeated header shows its footnote marks, but does not call up the notes again.
        again = [html.replace('href="note:', 'title="') for html in header]
        self._pour_row(0, header, None)
        for index in range(1, len(rows)):
            self._pour_row(index, self._cells(index), again if repeats else None)
        flow.space(GAP_PT + 4)

    def _pour_row(self, index: int, cells: list[str], header: list[str] | None) -> None:
        self._flow.pour(
            self._columns(cells),
            padding=ROW_PADDING_PT,
            whole=True,
            decorate=partial(self._decorate, index),
            on_turn=partial(self._pour_row, 0, header, None) if header else None,
        )

    def _cells(self, index: int) -> list[str]:
        grid, cells = self._grid, []
        is_header = index == 0 and not grid.is_info
        color = self._look.header_font_color if is_header else self._type.color
        for column, (left, right) in enumerate(pairwise(self._edges)):
            is_label = is_header or (grid.is_info and column == 0)
            type_ = replace(
                self._type, bold=is_label, color=color, alignment=grid.alignments[column]
            )
            room = right - left - 2 * self._padding
            cells.append(self._typesetter.html(grid.rows[index][column], type_, room))
        return cells

    def _columns(self, cells: list[str]) -> list[Column]:
        return [
            Column(
                self._typesetter.set(html, self._type), left + self._padding, right - self._padding
            )
            for html, (left, right) in zip(cells, pairwise(self._edges), strict=True)
        ]

    def _decorate(self, index: int, top: float, bottom: float) -> None:
        leaf, look, left, right = self._flow.leaf, self._look, self._edges[0], self._edges[-1]
        inner = (look.inside_border_color, look.inside_border_width / 8)
        outer = (
            look.border_color,
            0 if look.border_style == "none" else look.outside_border_width / 8,
        )
        if self._grid.is_info:
            outer = inner
        else:
            if fill := row_fill(index, look):
                leaf.fill(Box(left, top, right, bottom), fill)
            for x in self._edges:
                leaf.line(x, top, x, bottom, *(outer if x in (left, right) else inner))
        leaf.line(left, top, right, top, *(outer if index == 0 else inner))
        is_last = index == len(self._grid.rows) - 1
        leaf.line(left, bottom, right, bottom, *(outer if is_last else inner))
