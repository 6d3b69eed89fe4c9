"""A preset as Word styles, under the names that Word has built in wherever it has one."""

from collections.abc import Sequence

from msgspec import Struct

from quire_model.presets import (
    CAPTION_COLOR,
    LINK_COLOR,
    QUOTE_INDENT,
    HeadingStyle,
    Preset,
    TableStyle,
)
from quire_worker.compose.columns import CELL_PADDING_PT
from quire_worker.compose.page import TWIPS_PER_POINT
from quire_worker.formats.docx.xml import w
from quire_worker.ooxml.package import Xml

SINGLE_LINE = 240
TABLE_STYLE = "Quire Table"
INFO_TABLE_STYLE = "Quire Info Table"


class Definition(Struct):
    kind: str = "paragraph"
    paragraph: Sequence[Xml | None] = ()
    run: Sequence[Xml | None] = ()
    table: Sequence[Xml] = ()
    leads_to_body: bool = False  # Pressing Enter after it starts an ordinary paragraph.


def font(family: str) -> Xml:
    return w("rFonts", ascii=family, hAnsi=family, cs=family)


def size(points: float) -> list[Xml]:
    return [w("sz", val=round(points * 2)), w("szCs", val=round(points * 2))]


def bold(is_on: bool = True) -> list[Xml]:
    return [w("b"), w("bCs")] if is_on else []


def italic(is_on: bool = True) -> list[Xml]:
    return [w("i"), w("iCs")] if is_on else []


def shading(fill: str) -> Xml:
    return w("shd", val="clear", color="auto", fill=fill)


def spacing(before: int, after: int, lines: float = 1) -> Xml:
    line = round(lines * SINGLE_LINE)
    return w("spacing", before=before, after=after, line=line, lineRule="auto")


def border(side: str, color: str, width: int, space: int = 0, style: str = "single") -> Xml:
    return w(side, val=style if width else "none", sz=width, space=space, color=color)


def define(name: str, preset: Preset) -> Definition:
    """Return the definition of a style, by its name in Word's English."""
    family, _, level = name.partition(" ")
    if family == "heading":
        heading = _heading(preset.heading(int(level)), preset.heading_font)
        heading.paragraph = [*heading.paragraph, w("outlineLvl", val=int(level) - 1)]
        return heading
    if family == "toc":
        indent = w("ind", left=(int(level) - 1) * 280)
        before = 120 if level == "1" else 0
        return Definition(paragraph=[spacing(before, 60), indent, _left()], run=bold(level == "1"))
    if name in (TABLE_STYLE, INFO_TABLE_STYLE):
        return _table(preset.table, is_info=name == INFO_TABLE_STYLE)
    if name in ("Title", "TOC Heading"):
        return _heading(preset.title if name == "Title" else preset.heading1, preset.heading_font)
    return _character_style(name, preset) or _paragraph_style(name, preset)


def _character_style(name: str, preset: Preset) -> Definition | None:
    code = preset.code
    match name:
        case "Hyperlink":
            run = [w("color", val=LINK_COLOR), w("u", val="single")]
        case "footnote reference":
            run = [w("vertAlign", val="superscript")]
        case "annotation reference":
            run = size(8)
        case "HTML Code":
            run = [font(code.font_family), w("noProof"), shading(code.background_color)]
            run += [w("color", val=code.color), *size(preset.font.size - 1)]
        case _:
            return None
    return Definition("character", run=run)


def _paragraph_style(name: str, preset: Preset) -> Definition:
    text, look, code = preset.font, preset.paragraph, preset.code
    before, after = look.spacing_before, look.spacing_after
    paragraph: list[Xml | None]
    run: list[Xml | None] = []
    match name:
        case "Normal":
            paragraph = [w("widowControl"), spacing(before, after, look.line_spacing)]
            paragraph.append(w("jc", val=look.alignment))
            run += [font(text.family), *size(text.size), w("color", val=text.color)]
            run += bold(text.bold)
        case "List Paragraph":
            paragraph = [w("ind", left=720), w("contextualSpacing"), _left()]
        case "Quote":
            bar = w("pBdr", border("left", preset.quote.bar_color, 12, 10))
            paragraph = [bar, w("ind", left=QUOTE_INDENT), _left()]
            run += [*italic(), w("color", val=preset.quote.color) if preset.quote.color else None]
        case "HTML Preformatted":
            sides = ("top", "left", "bottom", "right")
            box = w("pBdr", *(border(side, code.border_color, 4, 6) for side in sides))
            paragraph = [box, shading(code.background_color), spacing(200, 240), _left()]
            paragraph.append(w("ind", left=130, right=130, firstLine=0))
            run += [font(code.font_family), w("noProof"), w("color", val=code.color)]
            run += size(code.font_size)
        case "Table Text":
            paragraph = [spacing(0, 0), w("ind", left=0, firstLine=0), _left()]
            run += size(text.size - 1)
        case "Figure":
            paragraph = [spacing(200, 120), w("ind", firstLine=0), w("jc", val="center")]
        case "caption":
            paragraph = [w("keepLines"), spacing(0, 240), w("jc", val="center")]
            run += [*italic(), w("color", val=CAPTION_COLOR), *size(text.size - 1.5)]
        case "Divider":
            paragraph = [w("pBdr", border("bottom", preset.rule_color, 4, 1)), spacing(120, 240)]
            run += size(4)
        case "header" | "footer":
            paragraph = [spacing(0, 0), _left()]
            run += [font("Arial"), *size(10)]
        case _:  # "footnote text" and "annotation text".
            paragraph = [spacing(0, 60), _left()]
            run += size(9)
    return Definition(paragraph=paragraph, run=run, leads_to_body=name in ("caption", "Divider"))


def _left() -> Xml:
    return w("jc", val="left")


def _heading(look: HeadingStyle, family: str) -> Definition:
    line = look.border_bottom
    paragraph = [
        w("keepNext"),
        w("keepLines"),
        w("pBdr", border("bottom", line.color, line.size, line.space, line.style))
        if line
        else None,
        spacing(look.spacing_before, look.spacing_after),
        w("jc", val=look.alignment),
    ]
    run = [
        font(family),
        *bold(look.bold),
        *italic(look.italic),
        w("smallCaps") if look.small_caps else None,
        w("color", val=look.color),
        w("spacing", val=look.character_spacing) if look.character_spacing else None,
        *size(look.size),
        w("u", val=look.underline) if look.underline != "none" else None,
    ]
    return Definition(paragraph=paragraph, run=run, leads_to_body=True)


def _table(look: TableStyle, is_info: bool) -> Definition:
    outer = (look.border_color, look.outside_border_width, 0, look.border_style)
    inner = (look.inside_border_color, look.inside_border_width)
    if is_info:
        lines = [border(side, *inner) for side in ("top", "bottom", "insideH")]
    else:
        lines = [border(side, *outer) for side in ("top", "left", "bottom", "right")]
        lines += [border(side, *inner) for side in ("insideH", "insideV")]
    padding = round(CELL_PADDING_PT * TWIPS_PER_POINT)
    margins = {"top": 80, "left": padding, "bottom": 80, "right": padding}
    cell_margins = (w(side, w=width, type="dxa") for side, width in margins.items())
    table = [w("tblPr", w("tblBorders", *lines), w("tblCellMar", *cell_margins))]
    return Definition("table", table=table)
