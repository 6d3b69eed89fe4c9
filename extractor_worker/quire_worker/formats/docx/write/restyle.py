"""Giving a document another preset: its styles are redefined, and its text stays as it is."""

from quire_model.presets import Preset
from quire_worker.compose.content import row_fill
from quire_worker.formats.docx.walker import live_runs
from quire_worker.formats.docx.write.definitions import INFO_TABLE_STYLE, TABLE_STYLE, font, shading
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.write.shown import paragraphs_in
from quire_worker.formats.docx.xml import drop, is_inside, properties_of, put, value_of, w
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import W

_STYLES = (
    *(f"heading {level}" for level in range(1, 7)),
    *("Title", "TOC Heading", "Quote", "caption", "Divider", "Table Text"),
    *("HTML Code", "HTML Preformatted", TABLE_STYLE, INFO_TABLE_STYLE),
)
# Another typeface would turn these fonts' symbols into letters, or misalign code.
_KEPT_FONTS = ("symbol", "wingdings", "webdings", "math", "gothic", "mono", "courier", "consolas")
_DARKEST_MEANT_COLOR = 0x60  # A colour with no channel above this is just somebody's black.


def restyle(file: WordFile, preset: Preset) -> int:
    """Return the number of paragraphs with text."""
    styles, shown = file.styles, file.shown
    styles.redefine("Normal")
    for name in filter(styles.has, _STYLES):
        styles.redefine(name)
    paragraphs = [p for p in paragraphs_in(shown.blocks) if shown.of(p).strip()]
    used = {value_of(paragraph, "pPr", "pStyle") for paragraph in paragraphs}
    for style in file.part("styles").iterchildren(W + "style"):
        name = styles.name_of(identifier := style.get(W + "styleId"))
        if identifier in used and name not in ("normal", *map(str.lower, _STYLES)):
            for look in style.iterchildren(W + "rPr"):
                if not _has_kept_font(look):
                    put(look, font(preset.font.family))
    for paragraph in paragraphs:
        if not is_inside(paragraph, W + "txbxContent"):  # A box is sized for its present type.
            _clear_direct_formatting(paragraph, file)
    for table in file.body.iter(W + "tbl"):
        if styles.name_of(value_of(table, "tblPr", "tblStyle")) == TABLE_STYLE.lower():
            _recolor(table, preset)
    shown.forget(shown.blocks)
    return len(paragraphs)


def _clear_direct_formatting(paragraph: Xml, file: WordFile) -> None:
    """Remove what would hide the new styles. Emphasis and colours that mean something stay."""
    style = file.styles.name_of(value_of(paragraph, "pPr", "pStyle"))
    is_heading = style == "title" or style.startswith("heading")
    for layout in paragraph.iterchildren(W + "pPr"):
        if not is_inside(paragraph, W + "tc"):
            drop(layout, "spacing", *(("pBdr", "jc") if is_heading else ()))
        if value_of(layout, "jc") == "both":
            drop(layout, "jc")
    # Without its tiny size or its colour, hidden text would come to light.
    hidden = file.shown.hidden_runs(paragraph)
    runs = (run for run in live_runs(paragraph) if run not in hidden)
    looks = [look for run in runs for look in run.iterchildren(W + "rPr")]
    for look in looks:
        if not _has_kept_font(look):
            drop(look, "rFonts")
        if is_heading or not _is_display_size(look):
            drop(look, "sz", "szCs")
        is_on_fill = look.find(W + "shd") is not None or is_inside(paragraph, W + "tc")
        if is_heading or (_is_black(value_of(look, "color")) and not is_on_fill):
            drop(look, "color")


def _is_display_size(look: Xml) -> bool:
    """Type over 14 points is a title or heading made by hand, which would sink into the body."""
    half_points = value_of(look, "sz") or ""
    return half_points.isdecimal() and int(half_points) >= 28


def _is_black(color: str | None) -> bool:
    try:
        return max(bytes.fromhex(color or "")) <= _DARKEST_MEANT_COLOR
    except ValueError:
        return False


def _has_kept_font(look: Xml) -> bool:
    fonts = look.find(W + "rFonts")
    name = "" if fonts is None else fonts.get(W + "ascii", "").lower()
    return any(word in name for word in _KEPT_FONTS) and name != "century gothic"


def _recolor(table: Xml, preset: Preset) -> None:
    """Our tables carry their fills on the cells, where every program shows them."""
    for index, row in enumerate(table.iterchildren(W + "tr")):
        fill = row_fill(index, preset.table)
        for cell in row.iterchildren(W + "tc"):
            properties = properties_of(cell, "tcPr")
            drop(properties, "shd")
            if fill:
                put(properties, shading(fill))
        for run in row.iter(W + "r") if index == 0 else ():
            put(properties_of(run, "rPr"), w("color", val=preset.table.header_font_color))
