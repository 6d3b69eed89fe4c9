"""The properties, styles and lists of a binary Word file, as DOCX spells them."""

import struct
from xml.sax.saxutils import quoteattr

from quire_worker.flow.spans import printable
from quire_worker.formats.doc.binary import (
    LIST_USES,
    LISTS,
    STYLE,
    STYLES,
    Properties,
    WordFile,
    number,
    properties_in,
    wide_text,
)

_TOGGLES = {0x0835: "b", 0x0836: "i", 0x0837: "strike", 0x2A53: "dstrike", 0x083C: "vanish"}
_UNDERLINE, _RAISED, _RUN_STYLE, _FONT = 0x2A3E, 0x2A48, 0x4A30, 0x4A4F
_LIST_LEVEL, _LIST, _OUTLINE_LEVEL = 0x260A, 0x460B, 0x2640
_AS_STYLE = 0x80
_NUMBER_STYLES = {
    1: "upperRoman", 2: "lowerRoman", 3: "upperLetter", 4: "lowerLetter", 5: "ordinal",
    6: "cardinalText", 7: "ordinalText", 11: "japaneseCounting", 18: "decimalEnclosedCircle",
    22: "decimalZero", 23: "bullet", 24: "ganada", 30: "ideographTraditional",
    37: "chineseCounting", 39: "chineseCountingThousand", 58: "russianLower", 59: "russianUpper",
    255: "none",
}  # fmt: skip
_TITLE_STYLE, _NO_STYLE = 62, 0xFFF


def quoted(value: object) -> str:
    return quoteattr(printable(str(value)))


def valued(tag: str, value: object) -> str:
    return f"<w:{tag} w:val={quoted(value)}/>"


def run_properties(found: Properties, fonts: list[str]) -> str:
    parts = [valued("rStyle", number(found[_RUN_STYLE]))] if _RUN_STYLE in found else []
    if _FONT in found and number(found[_FONT]) < len(fonts):
        parts.append(f"<w:rFonts w:ascii={quoted(fonts[number(found[_FONT])])}/>")
    for key, tag in _TOGGLES.items():
        if key in found and number(found[key]) != _AS_STYLE:
            parts.append(valued(tag, number(found[key]) & 1))
    if _UNDERLINE in found:
        parts.append(valued("u", "single" if number(found[_UNDERLINE]) else "none"))
    if _RAISED in found:
        parts.append(valued("vertAlign", "superscript" if found[_RAISED] == b"\1" else "baseline"))
    return "".join(parts)


def paragraph_properties(found: Properties) -> str:
    parts = [valued("pStyle", number(found[STYLE]))] if STYLE in found else []
    keys = {_LIST_LEVEL: "ilvl", _LIST: "numId"}
    if listed := [valued(tag, number(found[key])) for key, tag in keys.items() if key in found]:
        parts.append(f"<w:numPr>{''.join(listed)}</w:numPr>")
    if _OUTLINE_LEVEL in found:
        parts.append(valued("outlineLvl", number(found[_OUTLINE_LEVEL])))
    return "".join(parts)


def styles_of(file: WordFile) -> str:
    data = file.table(STYLES)
    count, head = struct.unpack_from("<HH", data, 2)
    at, styles = 2 + number(data), []
    for index in range(count):
        size = number(data, at)
        if size:
            styles.append(_style(data[at + 2 : at + 2 + size], head, index, file.fonts))
        at += 2 + size + size % 2
    return "".join(styles)


def _style(data: bytes, head: int, index: int, fonts: list[str]) -> str:
    built_in, kind, base = number(data) & 0xFFF, number(data, 2) & 0xF, number(data, 2) >> 4
    if kind not in (1, 2):
        return ""
    name, at = wide_text(data, head)
    # The names of Word's own styles are stored in the language of their writer.
    name = (
        f"heading {built_in}"
        if 1 <= built_in <= 9
        else "Title"
        if built_in == _TITLE_STYLE
        else name
    )
    at, paragraph = at + 2, ""
    if kind == 1:
        size = number(data, at)
        paragraph = paragraph_properties(properties_in(data[at + 4 : at + 2 + size]))
        at += 2 + size + size % 2
    run = run_properties(properties_in(data[at + 2 : at + 2 + number(data, at)]), fonts)
    return (
        f'<w:style w:type="{"paragraph" if kind == 1 else "character"}" w:styleId="{index}">'
        f"{valued('name', name)}{valued('basedOn', base) * (base != _NO_STYLE)}"
        f"<w:pPr>{paragraph}</w:pPr><w:rPr>{run}</w:rPr></w:style>"
    )


def numbering_of(file: WordFile) -> str:
    data, parts = file.table(LISTS, to_end=True), []
    at = 2 + 28 * number(data)
    for start in range(2, at, 28):
        levels = []
        for depth in range(1 if data[start + 26] & 1 else 9):
            level, at = _level(data, at, depth, number(data, start + 8 + 2 * depth))
            levels.append(level)
        key = number(data, start, 4)
        parts.append(f'<w:abstractNum w:abstractNumId="{key}">{"".join(levels)}</w:abstractNum>')
    data = file.table(LIST_USES)
    at = 4 + 16 * number(data, size=4)
    for index, start in enumerate(range(4, at, 16), 1):
        overrides, at = [], at + 4
        for _ in range(data[start + 12]):
            first, flags = struct.unpack_from("<iI", data, at)
            level, at = _level(data, at + 8, flags & 0xF) if flags & 0x20 else ("", at + 8)
            restart = valued("startOverride", first) if flags & 0x30 == 0x10 else ""
            overrides.append(
                f'<w:lvlOverride w:ilvl="{flags & 0xF}">{restart}{level}</w:lvlOverride>'
            )
        link = valued("abstractNumId", number(data, start, 4))
        parts.append(f'<w:num w:numId="{index}">{link}{"".join(overrides)}</w:num>')
    return "".join(parts)


def _level(data: bytes, at: int, depth: int, style: int = _NO_STYLE) -> tuple[str, int]:
    start, kind, flags = struct.unpack_from("<iBB", data, at)
    pattern, end = wide_text(data, at + 28 + data[at + 24] + data[at + 25])
    pattern = "".join(f"%{ord(it) + 1}" if it < "\t" else it for it in pattern)
    parts = (
        valued("start", start),
        valued("numFmt", _NUMBER_STYLES.get(kind, "decimal")),
        valued("pStyle", style) * (style != _NO_STYLE),
        "<w:isLgl/>" * bool(flags & 4),
        valued("lvlText", pattern),
    )
    return f'<w:lvl w:ilvl="{depth}">{"".join(parts)}</w:lvl>', end
