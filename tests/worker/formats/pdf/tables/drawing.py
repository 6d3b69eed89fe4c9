"""Pages with tables drawn on them, in the ways that real programs draw them."""

from itertools import pairwise

import pymupdf

from quire_model.elements import Figure, Table
from quire_model.pages import ExtractionOptions
from quire_model.profile import Profile
from quire_worker.assignment import Assignment
from quire_worker.formats.pdf.page import extract_page

SIZE = 10
PITCH = 18
PARAGRAPH = (
    "The harbour authority reviewed its berths during the winter and found that most of "
    "them would need dredging before the larger ferries could call, although the eastern "
    "quay, which was rebuilt not long ago, may be left as it is for some years to come. "
)
FRUIT = [
    ["Fruit", "Crates", "Price"],
    ["Apples", "120", "3.50"],
    ["Pears", "85", "4.10"],
    ["Plums", "240", "2.75"],
    ["Figs", "16", "9.00"],
]
EDGES = [72, 200, 300, 400]


class Sheet:
    def __init__(self, width=595, height=842):
        self.document = pymupdf.open()
        self.page = self.document.new_page(width=width, height=height)
        self.engines = []

    def text(self, x, y, text, font="helv", size=SIZE, right=False):
        if right:
            x -= pymupdf.get_text_length(text, font, size)
        self.page.insert_text((x, y), text, fontname=font, fontsize=size)

    def paragraph(self, left, top, right, repeats=1):
        assert (
            self.page.insert_textbox((left, top, right, 820), PARAGRAPH * repeats, fontsize=SIZE)
            > 0
        )

    def rule(self, x0, y0, x1, y1):
        self.page.draw_line((x0, y0), (x1, y1), width=0.5)

    def fill(self, *corners, color=(0.8, 0.9, 1.0)):
        self.page.draw_rect(corners, color=None, fill=color, width=0)

    def cells(self, rows, edges=EDGES, top=100, pitch=PITCH, font="helv"):
        for index, row in enumerate(rows):
            for left, text in zip(edges, row, strict=False):
                if text:
                    self.text(left + 4, top + index * pitch + 12, text, font)

    def table(self, rows, style, edges=EDGES, top=100, font="helv"):
        ys = [top + index * PITCH for index in range(len(rows) + 1)]
        if style == "shaded":  # Cell by cell, with a sliver between them, as browsers print.
            for y in ys[1:-1:2]:
                for left, right in pairwise(edges):
                    self.fill(left, y, right - 1.5, y + PITCH)
                    self.fill(right - 1.5, y, right, y + PITCH)
        for y in {"grid": ys, "rows": ys, "booktabs": [ys[0], ys[1], ys[-1]]}.get(style, ()):
            self.rule(edges[0], y, edges[-1], y)
        for x in edges if style == "grid" else ():
            self.rule(x, ys[0], x, ys[-1])
        self.cells(rows, edges, top, font=font)

    def read(self, effort="fast", ocr_policy="off"):
        document = pymupdf.open(stream=self.document.tobytes())
        return self.read_from(document, effort, ocr_policy)

    def read_from(self, document, effort, ocr_policy="off"):
        assignment = Assignment(path=None, announce=self.engines.append)
        options = ExtractionOptions(effort=effort, ocr_policy=ocr_policy)
        return extract_page(document[0], Profile(), options, assignment)

    def tables(self, effort="fast", ocr_policy="off"):
        return [e for e in self.read(effort, ocr_policy).content if isinstance(e, Table)]

    def only_table(self, effort="fast", ocr_policy="off"):
        (table,) = self.tables(effort, ocr_policy)
        return table

    def figures(self):
        return [element for element in self.read().content if isinstance(element, Figure)]

    def picture(self, dpi=150):
        return self.page.get_pixmap(dpi=dpi, colorspace=pymupdf.csGRAY)


def merged_cells(table):
    return {
        cell.text: (cell.row_span, cell.column_span)
        for cell in table.cells
        if cell.row_span * cell.column_span > 1
    }
