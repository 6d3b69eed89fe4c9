"""Page setup, headers and footers."""

import re
from copy import deepcopy

from quire_model.writing import PageSetup, RunningText
from quire_worker.compose.page import PAGE_FIELD, Sheet
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.xml import field_runs, put, text_children, w
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import R, W

_TWIPS_PER_UNIT = {"": 1, "pt": 20, "pc": 240, "pi": 240, "in": 1440, "cm": 567, "mm": 56.7}
_MEASURE = re.compile(r"-?(\d{1,6}(?:\.\d+)?)(pt|p[ci]|in|[cm]m|)")
_SIDES = ("top", "right", "bottom", "left")
_SETTINGS_BEFORE_BACKGROUND = (
    *("writeProtection", "view", "zoom", "removePersonalInformation", "removeDateAndTime"),
    "doNotDisplayPageBoundaries",
)


def sheet_of(section: Xml | None) -> Sheet:
    """Return a section's measures. The default stands in for those that are missing."""
    if section is None:
        return Sheet()
    places = {"width": ("pgSz", "w"), "height": ("pgSz", "h")}
    places |= {side: ("pgMar", side) for side in _SIDES}
    found = {name: _twips(section.find(W + tag), key) for name, (tag, key) in places.items()}
    sheet = Sheet(**{name: twips for name, twips in found.items() if twips is not None})
    return sheet if min(sheet.text_width, sheet.text_height) > 0 else Sheet()


def room_at(file: WordFile, place: Xml | None) -> Sheet:
    """Return the page that a block lies on, narrowed to its column. None is the body's end."""
    section, block = file.body.find(W + "sectPr"), place
    while block is not None and block.getparent() is not file.body:
        block = block.getparent()
    if block is not None:
        later = (e for b in (block, *block.itersiblings()) for e in b.iter(W + "sectPr"))
        section = next(later, section)
    sheet = sheet_of(section)
    columns = _twips(None if section is None else section.find(W + "cols"), "num") or 1
    if columns == 1:
        return sheet
    width = max(720, (sheet.text_width - 720 * (columns - 1)) // columns)
    return Sheet(width, sheet.height, sheet.top, sheet.bottom, 0, 0)


def set_up_page(file: WordFile, setup: PageSetup) -> None:
    """Apply what the caller chose, and leave the rest as the file has it."""
    section = file.last_section
    before = sheet_of(section)
    sheet = before.set_up(setup)
    if section.find(W + "pgSz") is None or setup.size or setup.orientation:
        turned = "landscape" if sheet.width > sheet.height else None
        put(section, w("pgSz", w=sheet.width, h=sheet.height, orient=turned))
    margins = section.find(W + "pgMar")
    if margins is None:
        header, footer = min(708, sheet.top // 2), min(708, sheet.bottom // 2)
        margins = put(section, w("pgMar", header=header, footer=footer, gutter=0))
    for side in _SIDES:
        if getattr(setup.margins, side) is not None or margins.get(W + side) is None:
            margins.set(W + side, str(getattr(sheet, side)))
    for kind, running in (("header", setup.header), ("footer", setup.footer)):
        if running:
            _add_running_text(file, kind, running)
    if setup.background:
        _set_background(file, setup.background)


def inherit_running_text(file: WordFile) -> None:
    """Give the last section the headers and footers that it has only from earlier sections."""
    last = file.last_section
    references = (W + "headerReference", W + "footerReference")
    has = {(own.tag, own.get(W + "type")) for own in last.iterchildren(*references)}
    for earlier in reversed(list(file.body.iter(*references))):
        if (kind := (earlier.tag, earlier.get(W + "type"))) not in has:
            has.add(kind)
            last.insert(0, deepcopy(earlier))


def _add_running_text(file: WordFile, kind: str, running: RunningText) -> None:
    layout = w("pPr", w("pStyle", val=file.styles.id_of(kind)), w("jc", val=running.alignment))
    paragraph = w("p", layout)
    for piece in filter(None, PAGE_FIELD.split(running.text)):
        color = w("color", val=running.color)
        if PAGE_FIELD.fullmatch(piece):
            paragraph.extend(field_runs("NUMPAGES" if piece == "{total}" else "PAGE", "1", [color]))
        else:
            paragraph.append(w("r", w("rPr", color), *text_children(piece)))
    section = file.last_section
    for old in section.findall(f"{W}{kind}Reference[@{W}type='default']"):
        section.remove(old)
    reference = w(f"{kind}Reference", type="default")
    reference.set(
        R + "id", file.add_part(kind, w("hdr" if kind == "header" else "ftr", paragraph))[1]
    )
    put(section, reference, beside_equals=True)


def _set_background(file: WordFile, color: str) -> None:
    put(file.root, w("background", color=color))
    settings = file.part("settings")
    if settings.find(W + "displayBackgroundShape") is None:
        earlier = settings.iterchildren(*(W + tag for tag in _SETTINGS_BEFORE_BACKGROUND))
        settings.insert(len(list(earlier)), w("displayBackgroundShape"))


def _twips(element: Xml | None, attribute: str) -> int | None:
    found = None if element is None else _MEASURE.fullmatch(element.get(W + attribute, ""))
    return round(float(found[1]) * _TWIPS_PER_UNIT[found[2]]) if found else None
