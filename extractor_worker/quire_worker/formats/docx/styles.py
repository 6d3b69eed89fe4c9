"""What a paragraph or run looks like, through its chain of styles."""

import re
from typing import Literal

import msgspec

from quire_worker.flow.colors import WHITE
from quire_worker.formats.docx.xml import child_of, is_on, value_of
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import W, integer

MAX_STYLE_DEPTH = 20  # Also ends a cycle.
BODY_OUTLINE_LEVEL = 9
_HEADING_NAME = re.compile(r"heading ?([1-9])")
_CODE_NAME = re.compile(r"\b(?:code|verbatim|preformatted)|codeblock|sourcecode")
_SWITCHES = {W + name: name for name in ("b", "i", "strike", "dstrike", "vanish")}
_SETTINGS = {W + name: name for name in ("u", "vertAlign", "color", "sz", "highlight", "rStyle")}

UNKNOWN_COLOR = "?"  # A pattern, a picture, or what a table's style paints.

# A run's properties by their XML names. A switch that is on has the value "on", else "".
RunLook = dict[str, str]


class ParagraphLook(msgspec.Struct):
    role: Literal["text", "code", "caption"] = "text"
    outline_level: int = BODY_OUTLINE_LEVEL  # From 0.
    is_title: bool = False
    is_bold: bool = False
    list_id: str | None = None
    list_level: int | None = None
    shade: str = ""
    run: RunLook = {}

    @property
    def heading_level(self) -> int:
        """1 to 9 for a heading or a title, else 0."""
        return self.outline_level + 1 if self.outline_level < BODY_OUTLINE_LEVEL else 0

    @property
    def is_listed(self) -> bool:
        return self.list_id not in (None, "0")


class Styles:
    def __init__(self, root: Xml) -> None:
        self._styles = {style.get(W + "styleId", ""): style for style in root.iterfind(W + "style")}
        language = value_of(root, "docDefaults", "rPrDefault", "rPr", "lang")
        self.is_english = (language or "en").startswith("en")
        self._paragraphs: dict[str | None, ParagraphLook] = {}
        self._runs: dict[str | None, RunLook] = {}

    def forget_looks(self) -> None:
        """Call this when a definition has changed."""
        self._paragraphs.clear()
        self._runs.clear()

    def name_of(self, style_id: str | None) -> str:
        """Return a style's name in lower case. No style is `normal`."""
        if style_id is None:
            return "normal"
        return (value_of(self._styles.get(style_id), "name") or style_id).lower()

    def paragraph(self, paragraph: Xml) -> ParagraphLook:
        properties = child_of(paragraph, W + "pPr")
        if properties is None:
            return self.paragraph_style(None)
        style = child_of(properties, W + "pStyle")
        return _overlaid(self.paragraph_style(value_of(style)), properties)

    def paragraph_style(self, style_id: str | None) -> ParagraphLook:
        if style_id not in self._paragraphs:
            # Word shows "Heading1" as a heading even when the file does not define it.
            look = _named(ParagraphLook(), (style_id or "").lower())
            for style in self._chain(style_id):
                if (properties := style.find(W + "pPr")) is not None:
                    look = _overlaid(look, properties)
                look = _named(look, self.name_of(style.get(W + "styleId")))
            # A paragraph style's bold or italic is the block's look, not emphasis within it.
            inherited = self._run_style(style_id).items()
            look.is_bold = bool(self._run_style(style_id).get("b"))
            look.run = {key: value for key, value in inherited if key not in ("b", "i", "u")}
            self._paragraphs[style_id] = look
        return self._paragraphs[style_id]

    def run(self, properties: Xml, paragraph: RunLook) -> RunLook:
        own = _run_look(properties)
        return paragraph | self._run_style(own.get("rStyle")) | own

    def shades_cells(self, table_style_id: str | None) -> bool:
        shadings = (each for style in self._chain(table_style_id) for each in style.iter(W + "shd"))
        return any(shade_of(each) not in ("", WHITE) for each in shadings)

    def _run_style(self, style_id: str | None) -> RunLook:
        if style_id not in self._runs:
            look: RunLook = {}
            for style in self._chain(style_id):
                look |= _run_look(style.find(W + "rPr"))
                if _CODE_NAME.search((value_of(style, "name") or "").lower()):
                    look["code"] = "on"
            self._runs[style_id] = look
        return self._runs[style_id]

    def _chain(self, style_id: str | None) -> list[Xml]:
        """Return a style after those that it is based on."""
        chain: list[Xml] = []
        while style_id and style_id in self._styles and len(chain) < MAX_STYLE_DEPTH:
            chain.append(self._styles[style_id])
            style_id = value_of(chain[-1], "basedOn")
        return chain[::-1]


def _named(look: ParagraphLook, name: str) -> ParagraphLook:
    look.is_title = name == "title"
    if heading := _HEADING_NAME.fullmatch(name):
        look.outline_level = int(heading[1]) - 1
    elif name == "title":
        look.outline_level = 0
    elif name == "subtitle" or name.startswith("toc "):
        look.outline_level = BODY_OUTLINE_LEVEL
    elif name == "caption":
        look.role = "caption"
    elif _CODE_NAME.search(name):
        look.role = "code"
    return look


def _overlaid(base: ParagraphLook, properties: Xml) -> ParagraphLook:
    look = msgspec.structs.replace(base)
    for item in properties:
        tag = item.tag
        if tag == W + "outlineLvl":
            look.outline_level = max(0, integer(item.get(W + "val"), BODY_OUTLINE_LEVEL))
        elif tag == W + "numPr":
            look.list_id = value_of(item, "numId") or look.list_id
            if level := value_of(item, "ilvl"):
                look.list_level = integer(level)
        elif tag == W + "shd":
            look.shade = shade_of(item)
    return look


def _run_look(properties: Xml | None) -> RunLook:
    look: RunLook = {}
    for item in () if properties is None else properties:
        tag = item.tag
        if tag in _SWITCHES:
            look[_SWITCHES[str(tag)]] = "on" if is_on(item) else ""
        elif tag in _SETTINGS:
            value = item.get(W + "val", "")
            look[_SETTINGS[str(tag)]] = "" if value == "none" else value
        elif tag == W + "shd":
            look["shd"] = shade_of(item)
    return look


def shade_of(shading: Xml | None) -> str:
    """Return the colour that a `w:shd` paints, or "" if it paints none."""
    if shading is None:
        return ""
    if shading.get(W + "val", "clear") not in ("clear", "nil"):
        return UNKNOWN_COLOR
    return shading.get(W + "fill", "").upper().replace("AUTO", "")
