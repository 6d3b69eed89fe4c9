"""Each kind of block, set in a preset's type and poured into the flow."""

from collections.abc import Callable, Mapping
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from quire_model.geometry import Box
from quire_model.presets import CAPTION_COLOR, LIST_INDENT, QUOTE_INDENT, Preset
from quire_worker.compose.content import (
    CHART_SHAPE,
    CONTENTS_DEPTH,
    Block,
    Chart,
    CodeBlock,
    Content,
    Contents,
    Divider,
    Figure,
    Grid,
    PageBreak,
    Paragraph,
    Run,
    Spacer,
    bullet,
    is_right_to_left,
)
from quire_worker.compose.page import TWIPS_PER_POINT
from quire_worker.compose.pictures import Picture
from quire_worker.formats.pdf.write.charts import draw_chart
from quire_worker.formats.pdf.write.flow import Column, Flow, Leaf
from quire_worker.formats.pdf.write.tables import TableSetter
from quire_worker.formats.pdf.write.text import Text, Type, Typesetter

KEPT_UNDER_HEADING_PT = 80.0  # Three lines, or the start of a table.
CODE_PADDING_PT = 7.0
CODE_LINES_AT_ONCE = 200  # MuPDF lays out all that is left of a text for every page.
PAGE_NUMBER_ROOM_PT = 30.0
MARKER_GAP_PT = 7.0
RIGHT_TO_LEFT_MARK = "\u200f"
INDENT_PT = LIST_INDENT / TWIPS_PER_POINT


class Spot(NamedTuple):
    page: int  # From 0.
    y: float


class BlockSetter:
    def __init__(
        self,
        content: Content,
        preset: Preset,
        pictures: Mapping[str, Picture],
        area: Box,
        new_leaf: Callable[[], Leaf],
    ) -> None:
        self._content = content
        self._preset = preset
        self._area = area
        font, look = preset.font, preset.paragraph
        self._body = Type(
            font.family, font.size, font.color, look.line_spacing, look.alignment, font.bold
        )
        self._gaps = (look.spacing_before / TWIPS_PER_POINT, look.spacing_after / TWIPS_PER_POINT)
        self._figure_numbers = count(1)
        self._contents_lines: list[tuple[int, Spot]] = []  # With the index of their heading.
        self.typesetter = Typesetter(preset, pictures, tallest=area.height * 0.75)
        self.flow = Flow(new_leaf, area, self._note)
        self.heading_spots: list[Spot] = []

    def pour(self) -> None:
        blocks = self._content.blocks
        for block, following in zip(blocks, [*blocks[1:], None], strict=True):
            self._block(block, following)
        self.flow.finish()
        self._number_contents()

    def _block(self, block: Block, following: Block | None) -> None:
        flow = self.flow
        match block:
            case Paragraph(role="title" | "heading"):
                self._heading(block, following)
            case Paragraph():
                self._paragraph(block, following)
            case CodeBlock():
                self._code(block)
            case Grid():
                TableSetter(block, flow, self.typesetter, self._preset).pour()
            case Figure():
                self._figure(block)
            case Chart():
                self._chart(block)
            case Divider():
                flow.keep(24)
                flow.y += 14
                color = block.color or self._preset.rule_color
                flow.leaf.line(self._area.left, flow.y, self._area.right, flow.y, color, 0.75)
                flow.space(14)
            case Spacer():
                flow.y = min(flow.y + block.points, self._area.bottom)
            case PageBreak() if following and not flow.is_fresh:
                flow.turn()
            case Contents():
                self._contents()

    def _column(self, block: Paragraph, type_: Type, left: float = 0, right: float = 0) -> Column:
        """`left` and `right` are indents, which swap sides for right-to-left text."""
        if is_right_to_left(block.text):
            left, right = right, left
        type_ = replace(type_, alignment=block.logical_alignment or type_.alignment)
        start, end = self._area.left + left, self._area.right - right
        return Column(self.typesetter.text(block.inlines, type_, end - start), start, end)

    def _heading(self, block: Paragraph, following: Block | None) -> None:
        flow, preset, area = self.flow, self._preset, self._area
        look = preset.heading(block.level) if block.level else preset.title
        emphasis = (look.bold, look.italic, look.underline != "none")
        type_ = Type(preset.heading_font, look.size, look.color, 1, look.alignment, *emphasis)
        column = self._column(block, type_)
        height = column.text.height(area.width)
        kept = KEPT_UNDER_HEADING_PT
        if isinstance(following, Figure):
            kept += self.typesetter.text([following.image], self._body, area.width).height(
                area.width
            )
        elif isinstance(following, Paragraph) and following.level:
            kept *= 1.6
        flow.space(look.spacing_before / TWIPS_PER_POINT)
        flow.keep(height + kept)
        flow.pour([column], whole=True)
        if block.level:
            self.heading_spots.append(Spot(len(flow.leaves) - 1, max(0, flow.y - height)))
        if line := look.border_bottom:
            for offset in {"double": (line.space, 2.5), "none": ()}.get(line.style, (line.space,)):
                flow.y += offset
                flow.leaf.line(area.left, flow.y, area.right, flow.y, line.color, line.size / 8)
        flow.space(look.spacing_after / TWIPS_PER_POINT)

    def _paragraph(self, block: Paragraph, following: Block | None) -> None:
        flow, quote = self.flow, self._preset.quote
        type_, indent = self._body, self._indent(block.depth)
        if block.depth or block.role == "quote":
            type_ = replace(type_, alignment="left")
        else:
            flow.space(self._gaps[0])
        if block.role == "quote":
            type_ = replace(type_, italic=True, color=quote.color or type_.color)
            indent = indent or QUOTE_INDENT / TWIPS_PER_POINT
        columns, is_mirrored = [self._column(block, type_, indent)], is_right_to_left(block.text)
        if item := block.item:
            is_counted = item.series.ordered and item.checked is None
            mark = (
                f"{item.number}{item.series.delimiter}"
                if is_counted
                else bullet(item, block.depth - 1)
            )
            marker = Paragraph([Run(RIGHT_TO_LEFT_MARK * is_mirrored + mark)])
            indents = (indent - 3 * INDENT_PT, self._area.width - indent + MARKER_GAP_PT)
            columns.insert(0, self._column(marker, replace(type_, alignment="right"), *indents))

        def bar(top: float, bottom: float) -> None:
            x = columns[0].right + 10 if is_mirrored else columns[0].left - 10
            flow.leaf.line(x, top, x, bottom, quote.bar_color, 1.5)

        flow.pour(columns, decorate=bar if block.role == "quote" and not block.item else None)
        is_tight = block.depth and isinstance(following, Paragraph) and following.item
        flow.space(2 if is_tight else self._gaps[1])

    def _indent(self, depth: int) -> float:
        return min((depth + 1) * INDENT_PT, self._area.width / 2) if depth else 0

    def _code(self, block: CodeBlock) -> None:
        flow, look = self.flow, self._preset.code
        left, right = self._area.left + self._indent(block.depth), self._area.right

        def frame(top: float, bottom: float) -> None:
            box = Box(left, top, right, bottom)
            flow.leaf.fill(box, look.border_color)
            flow.leaf.fill(box.grown(-0.5), look.background_color)

        lines = block.text.split("\n")
        flow.space(10)
        for start in range(0, len(lines), CODE_LINES_AT_ONCE):
            run = Run("\n".join(lines[start : start + CODE_LINES_AT_ONCE]))
            text = self.typesetter.text([run], Type("monospace", look.font_size, look.color), 0)
            column = Column(text, left + CODE_PADDING_PT, right - CODE_PADDING_PT)
            flow.pour([column], padding=CODE_PADDING_PT, whole=len(lines) < 12, decorate=frame)
        flow.space(12)

    def _figure(self, block: Figure) -> None:
        flow, centred = self.flow, replace(self._body, alignment="center", lines=1)
        picture = self._column(Paragraph([block.image]), centred)
        flow.space(10)
        flow.keep(picture.text.height(self._area.width) + 3 * centred.leading * bool(block.caption))
        flow.pour([picture], whole=True)
        if block.caption:
            label = [Run(f"Figure {next(self._figure_numbers)}. ")] if block.is_numbered else []
            type_ = replace(centred, size=centred.size - 1.5, italic=True, color=CAPTION_COLOR)
            flow.space(6)
            flow.pour([self._column(Paragraph([*label, *block.caption]), type_)])
        flow.space(12)

    def _chart(self, chart: Chart) -> None:
        flow, area = self.flow, self._area
        height = min(area.width * CHART_SHAPE, area.height * 0.75)
        flow.space(10)
        flow.keep(height)
        with draw_chart(chart, self._preset, area.width, height) as drawn:
            flow.leaf.show(drawn[0], area.left, flow.y)
        flow.y += height
        flow.space(12)

    def _contents(self) -> None:
        flow, plain = self.flow, replace(self._body, alignment="left", lines=1)
        for index, heading in enumerate(self._content.headings):
            if heading.level <= CONTENTS_DEPTH:
                entry = Paragraph([Run(heading.text, link=f"#{index}#")])
                type_ = replace(plain, bold=heading.level == 1)
                text = self.typesetter.text(entry.inlines, type_, 0)
                left = self._area.left + (heading.level - 1) * 14
                flow.space(6 if heading.level == 1 else 3)
                flow.pour([Column(text, left, self._area.right - PAGE_NUMBER_ROOM_PT)], whole=True)
                spot = Spot(len(flow.leaves) - 1, flow.y - plain.leading)
                self._contents_lines.append((index, spot))
                if flow.leaf.links:
                    self._lead(flow.leaf.links[-1][1].x1 + 6, flow.y - plain.leading / 4)
        flow.space(18)

    def _lead(self, left: float, y: float) -> None:
        right = self._area.right - PAGE_NUMBER_ROOM_PT / 2
        if left < right:
            self.flow.leaf.line(left, y, right, y, self._preset.rule_color, 0.4)

    def _number_contents(self) -> None:
        type_, area = replace(self._body, alignment="right", lines=1), self._area
        for index, (page, y) in self._contents_lines:
            number = Run(str(self.heading_spots[index].page + 1))
            text = self.typesetter.text([number], type_, 0)
            text.fit(area.left, area.right, y, y + 2 * type_.leading)
            self.flow.leaves[page].draw(text)

    def _note(self, number: int) -> list[Text]:
        first, *rest = self._content.notes[self.typesetter.note_keys[number - 1]]
        paragraphs = [[Run(str(number), script="superscript"), Run(" "), *first], *rest]
        type_ = Type(self._body.family, 8.5, self._body.color)
        return [self.typesetter.text(inlines, type_, 0) for inlines in paragraphs]
