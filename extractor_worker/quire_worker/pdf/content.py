"""What is painted on a page, in display space: the raw material of layout analysis."""

from typing import Any

import msgspec
import pymupdf

from quire_model.geometry import Box

MAX_RULE_THICKNESS_PT = 3.0  # A filled rectangle thinner than this reads as a line.

_TEXT_FLAGS = pymupdf.TEXTFLAGS_TEXT & ~pymupdf.TEXT_PRESERVE_LIGATURES


class Span(msgspec.Struct, gc=False):
    """A run of text in one style."""

    text: str
    box: Box
    size: float
    font: str = ""
    bold: bool = False
    italic: bool = False
    monospace: bool = False
    superscript: bool = False
    color: int = 0
    alpha: int = 255
    struck: bool = False
    underlined: bool = False
    url: str | None = None
    ocr_confidence: float | None = None


class Line(msgspec.Struct, gc=False):
    """Spans on one baseline with no wide gap between them. `direction` is a unit vector."""

    spans: list[Span]
    box: Box
    direction: tuple[float, float] = (1.0, 0.0)

    @property
    def text(self) -> str:
        return "".join([span.text for span in self.spans])


class PageContent(msgspec.Struct):
    width: float
    height: float
    lines: list[Line]
    images: list[Box]
    drawings: list[Any]  # As `get_cdrawings` gives them: unrotated, so apply `to_display`.
    to_display: Any
    textpage: Any


def read_content(page: pymupdf.Page) -> PageContent:
    matrix = page.rotation_matrix
    rotated = page.rotation != 0

    def placed(corners: tuple[float, float, float, float]) -> Box:
        return Box(*(pymupdf.Rect(corners) * matrix)) if rotated else Box(*corners)

    textpage = page.get_textpage(flags=_TEXT_FLAGS)
    lines = []
    for block in textpage.extractDICT()["blocks"]:
        for line in block.get("lines", ()):
            spans = [
                Span(
                    text=span["text"],
                    box=placed(span["bbox"]),
                    size=span["size"],
                    font=span["font"],
                    bold=bool(span["flags"] & pymupdf.TEXT_FONT_BOLD),
                    italic=bool(span["flags"] & pymupdf.TEXT_FONT_ITALIC),
                    monospace=bool(span["flags"] & pymupdf.TEXT_FONT_MONOSPACED),
                    superscript=bool(span["flags"] & pymupdf.TEXT_FONT_SUPERSCRIPT),
                    color=span["color"],
                    alpha=span["alpha"],
                )
                for span in line["spans"]
            ]
            x, y = line["dir"]
            direction = (x * matrix.a + y * matrix.c, x * matrix.b + y * matrix.d)
            if any(span.text.strip() for span in spans):
                lines.append(Line(spans, placed(line["bbox"]), direction))
    images = [placed(image["bbox"]) for image in page.get_image_info()]
    return PageContent(
        page.rect.width, page.rect.height, lines, images, page.get_cdrawings(), matrix, textpage
    )
