"""A `Grid` as a Word table."""

from quire_model.presets import Preset
from quire_worker.compose.columns import CELL_PADDING_PT, column_widths
from quire_worker.compose.content import Grid, is_right_to_left, plain_text, row_fill
from quire_worker.compose.page import TWIPS_PER_POINT
from quire_worker.formats.docx.write.definitions import INFO_TABLE_STYLE, TABLE_STYLE, bold, shading
from quire_worker.formats.docx.write.looks import Look, Looks
from quire_worker.formats.docx.write.runs import RunWriter
from quire_worker.formats.docx.write.styles import PresetStyles
from quire_worker.formats.docx.xml import copies, ordered, value_of, w
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import W

LONGEST_UNSPLIT_ROW = 600  # Characters. Word cuts off an unsplittable row taller than the page.
ROWS_KEPT_TOGETHER = 8  # A table this short moves to the next page whole.
_FIRST_ROW, _FIRST_COLUMN, _NO_COLUMN_BANDS = 0x20, 0x80, 0x400


class TableWriter:
    def __init__(self, styles: PresetStyles, looks: Looks, runs: RunWriter, preset: Preset) -> None:
        self._styles = styles
        self._looks = looks
        self._runs = runs
        self._preset = preset

    def write(self, grid: Grid) -> Xml:
        points = column_widths(grid, self._runs.page_room[0], self._preset.font.size - 1)
        widths = [round(width * TWIPS_PER_POINT) for width in points]
        model = None if grid.is_info else self._looks.table
        own_style = INFO_TABLE_STYLE if grid.is_info else TABLE_STYLE
        style = value_of(model, "tblPr", "tblStyle") or self._styles.id_of(own_style)
        borders = () if model is None else model.iterfind(f"{W}tblPr/{W}tblBorders")
        gap = round(CELL_PADDING_PT * TWIPS_PER_POINT)
        padding = (w(side, w=gap, type="dxa") for side in ("left", "right"))
        properties = w(
            "tblPr",
            w("tblStyle", val=style),
            w("tblW", w=sum(widths), type="dxa"),
            *copies(borders),
            w("tblLayout", type="fixed"),
            None if model is None else w("tblCellMar", *padding),  # Its style may have none.
            w(
                "tblLook",
                val=f"{(_FIRST_COLUMN if grid.is_info else _FIRST_ROW) | _NO_COLUMN_BANDS:04X}",
                firstRow=int(not grid.is_info),
                firstColumn=int(grid.is_info),
                noVBand=1,
            ),
        )
        table = w("tbl", properties, w("tblGrid", *(w("gridCol", w=width) for width in widths)))
        for index in range(len(grid.rows)):
            table.append(self._row(grid, index, widths, model))
        return table

    def _row(self, grid: Grid, index: int, widths: list[int], model: Xml | None) -> Xml:
        cells, is_header = grid.rows[index], index == 0 and not grid.is_info
        is_short = max(len(plain_text(cell)) for cell in cells) <= LONGEST_UNSPLIT_ROW
        marks = [w("cantSplit") if is_short else None, w("tblHeader") if is_header else None]
        row = w("tr", ordered("trPr", marks))
        fill, color = self._colors(grid, index, model)
        text = self._looks.get("Table Text")
        stays = is_short and index < len(grid.rows) - 1
        stays = stays and (is_header or len(grid.rows) <= ROWS_KEPT_TOGETHER)
        for column, (cell, width) in enumerate(zip(cells, widths, strict=True)):
            is_label = is_header or (grid.is_info and column == 0)
            look = Look(run=[*text.run, *bold(is_label), *([w("color", val=color)] * bool(color))])
            side = grid.alignments[column]
            layout = [
                *copies(text.paragraph),
                w("keepNext") if stays else None,
                w("bidi") if is_right_to_left(plain_text(cell)) else None,
                w("jc", val=side) if side != "left" else None,
            ]
            room = max(1, width / TWIPS_PER_POINT - 2 * CELL_PADDING_PT)
            paragraph = w("p", ordered("pPr", layout), *self._runs.write(cell, look.run, room))
            properties = w("tcPr", w("tcW", w=width, type="dxa"), shading(fill) if fill else None)
            row.append(w("tc", properties, paragraph))
        return row

    def _colors(self, grid: Grid, index: int, model: Xml | None) -> tuple[str | None, str | None]:
        """Return a row's fill and text colour: the preset's, or those of the file's own table."""
        if grid.is_info:
            return None, None
        if model is None:
            look = self._preset.table
            return row_fill(index, look), look.header_font_color if index == 0 else None
        rows = model.findall(W + "tr")
        like = 0 if index == 0 else 2 - index % 2
        cell = rows[like].find(W + "tc") if like < len(rows) else None
        shade = None if cell is None else cell.find(f"{W}tcPr/{W}shd")
        color = value_of(cell, "p", "r", "rPr", "color") if index == 0 else None
        return None if shade is None else shade.get(W + "fill"), color
