"""What a cell's style does to its text: it formats a number, strikes it out or conceals it."""

from typing import NamedTuple

from quire_worker.flow.colors import WHITE, hue_name, look_alike
from quire_worker.flow.symbols import symbol_font
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import S, integer
from quire_worker.sheets.number_formats import BUILT_IN, GENERAL

_INDEXED = {"10": "FF0000", "11": "00FF00", "12": "0000FF", "13": "FFFF00", "17": "008000"}


class CellLook(NamedTuple):
    number_format: str = ""
    is_struck: bool = False
    hides_words: bool = False  # The format ends in an empty section for text, as ";;;" does.
    matches_fill: bool = False
    symbol_font: str | None = None
    colour: str = ""  # The name of its fill, unless that is white or grey.


def format_codes(styles: Xml) -> dict[int, str]:
    """Return a workbook's number formats by their IDs."""
    return BUILT_IN | {
        integer(node.get("numFmtId")): node.get("formatCode", GENERAL)
        for node in styles.iterfind(f"{S}numFmts/{S}numFmt")
    }


def read_looks(styles: Xml) -> dict[str, CellLook]:
    """Return the looks by the `s` attribute of a cell."""
    codes = format_codes(styles)
    fonts = dict(enumerate(styles.iterfind(f"{S}fonts/{S}font")))
    inks = {index: _color(font.find(S + "color")) for index, font in fonts.items()}
    struck = {index for index, font in fonts.items() if is_struck(font)}
    faces = {index: font.find(S + "name") for index, font in fonts.items()}
    symbols = {at: symbol_font(it.get("val", "")) for at, it in faces.items() if it is not None}
    colours = dict(enumerate(map(_colour_name, styles.iterfind(f"{S}fills/{S}fill"))))
    grounds = dict(enumerate(map(_ground, styles.iterfind(f"{S}fills/{S}fill"))))
    looks = {}
    for index, style in enumerate(styles.iterfind(f"{S}cellXfs/{S}xf")):
        code, font = codes.get(integer(style.get("numFmtId")), ""), integer(style.get("fontId"))
        ground = grounds.get(integer(style.get("fillId")), "")
        looks[str(index)] = CellLook(
            number_format=code,
            is_struck=font in struck,
            symbol_font=symbols.get(font),
            colour=colours.get(integer(style.get("fillId")), ""),
            hides_words=code.count(";") == 3 and code.endswith(";"),
            # A colour in the format, such as [Red], overrules the font's.
            matches_fill="[" not in code and look_alike(inks.get(font, ""), ground),
        )
    return looks


def is_struck(font: Xml | None) -> bool:
    strike = None if font is None else font.find(S + "strike")
    return strike is not None and strike.get("val") not in ("0", "false")


def _colour_name(fill: Xml) -> str:
    color = fill.find(f"{S}patternFill[@patternType='solid']/{S}fgColor")
    if color is None:
        return ""
    if (accent := integer(color.get("theme"), 0) - 3) > 0:
        return f"theme colour {accent}"
    return hue_name(color.get("rgb", "")[-6:] or _INDEXED.get(color.get("indexed", ""), ""))


def _ground(fill: Xml) -> str:
    pattern = fill.find(S + "patternFill")
    if pattern is None:
        return ""
    kind = pattern.get("patternType", "none")
    return {"none": WHITE, "solid": _color(pattern.find(S + "fgColor"))}.get(kind, "")


def _color(color: Xml | None) -> str:
    if color is None or color.get("tint", "0") != "0":
        return ""
    is_white = color.get("theme") == "0" or color.get("indexed") in ("1", "9")
    return WHITE if is_white else color.get("rgb", "")[-6:]
