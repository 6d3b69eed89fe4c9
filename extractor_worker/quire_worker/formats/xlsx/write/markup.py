"""SpreadsheetML's markup: cells as text, and the order that Excel insists on.

Cells stay strings, such as `<c r="D2" s="3"><f>B2*C2</f><v>7.5</v></c>`, because a tree of a
million elements takes ten times the time and memory.
"""

import html
import re
from collections.abc import Callable
from typing import NamedTuple

from lxml import etree

from quire_worker.formats.xlsx.spelling import spell, unspell
from quire_worker.ooxml.package import Xml, is_true, local_name
from quire_worker.ooxml.xml import SPREADSHEET, S

CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"

_ORDER = {
    "worksheet": """sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetCalcPr
        sheetProtection protectedRanges scenarios autoFilter sortState dataConsolidate
        customSheetViews mergeCells phoneticPr conditionalFormatting dataValidations hyperlinks
        printOptions pageMargins pageSetup headerFooter rowBreaks colBreaks customProperties
        cellWatches ignoredErrors smartTags drawing legacyDrawing legacyDrawingHF drawingHF picture
        oleObjects controls webPublishItems tableParts extLst""",
    "workbook": """fileVersion fileSharing workbookPr workbookProtection bookViews sheets
        functionGroups externalReferences definedNames calcPr oleSize customWorkbookViews
        pivotCaches smartTagPr smartTagTypes webPublishing fileRecoveryPr webPublishObjects
        extLst""",
    "styleSheet": """numFmts fonts fills borders cellStyleXfs cellXfs cellStyles dxfs tableStyles
        colors extLst""",
    "font": """b i strike condense extend outline shadow u vertAlign sz color name family charset
        scheme""",
    "xf": "alignment protection extLst",
    "sheetView": "pane selection pivotSelection extLst",
    "tableColumn": "calculatedColumnFormula totalsRowFormula xmlColumnPr extLst",
}
# A metadata part whose first record, `cm="1"`, marks an array that spills.
DYNAMIC_ARRAYS = f"""<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<metadata xmlns="{SPREADSHEET}" \
xmlns:xda="http://schemas.microsoft.com/office/spreadsheetml/2017/dynamicarray">\
<metadataTypes count="1"><metadataType name="XLDAPR" minSupportedVersion="120000" copy="1" \
pasteAll="1" pasteValues="1" merge="1" splitFirst="1" rowColShift="1" clearFormats="1" \
clearComments="1" assign="1" coerce="1" cellMeta="1"/></metadataTypes>\
<futureMetadata name="XLDAPR" count="1"><bk><extLst>\
<ext uri="{{bdbb8cdc-fa1e-496e-a857-3c3f30c029c3}}">\
<xda:dynamicArrayProperties fDynamic="1" fCollapsed="0"/></ext></extLst></bk></futureMetadata>\
<cellMetadata count="1"><bk><rc t="1" v="0"/></bk></cellMetadata></metadata>"""
_MAY_BE_EMPTY = ("commentList", "autoFilter", "sheetView", "customSheetView")
_ATTRIBUTE = re.compile(r'([\w:]+)="([^"]*)"')
_VALUE = re.compile(r"<v(?: [^>]*)?>([^<]*)</v>")
_TEXT = re.compile(r"<rPh\b.*?</rPh>|<t(?: [^>]*)?>([^<]*)</t>", re.DOTALL)
FORMULA = re.compile(r"<f\b([^>]*?)(?:/>|>([^<]*)</f>)")
CONTENT = re.compile(r"<(?:f\b|is>|v(?: [^>]*)?>[^<])")


class ErrorValue(NamedTuple):
    code: str


Value = str | float | bool | ErrorValue | None


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def spell_number(number: float) -> str:
    return repr(number).removesuffix(".0")


def attributes(tag: str) -> dict[str, str]:
    """Return the attributes of the first tag in `tag`, still escaped."""
    return dict(_ATTRIBUTE.findall(tag.partition(">")[0]))


def spell_attributes(values: dict[str, str]) -> str:
    return "".join(f' {name}="{value}"' for name, value in values.items())


def style_of(cell: str) -> int:
    style = attributes(cell).get("s", "")
    return int(style) if style.isdecimal() else 0


def with_style(cell: str, style: int) -> str:
    opening, _, rest = cell.partition(">")
    changed = spell_attributes(attributes(cell) | {"s": str(style)})
    return f"<c{changed}{'/' * opening.endswith('/')}>{rest}"


def value_cell(address: str, style: int, value: str | float | bool | None) -> str:
    if value is None:
        return f'<c r="{address}" s="{style}"/>'
    if isinstance(value, str):
        # Inline, so that an edit has no reason to touch the shared strings.
        space = ' xml:space="preserve"' if value != value.strip() or "\n" in value else ""
        text = escape(spell(value))
        return f'<c r="{address}" s="{style}" t="inlineStr"><is><t{space}>{text}</t></is></c>'
    if isinstance(value, bool):
        return f'<c r="{address}" s="{style}" t="b"><v>{value:d}</v></c>'
    return f'<c r="{address}" s="{style}"><v>{value!r}</v></c>'


def with_result(cell: str, result: Value) -> str:
    """Return the cell with another stored result, or with none."""
    if type(result) is float and cell.endswith("</f></c>") and ' t="' not in cell:
        return f"{cell[:-4]}<v>{spell_number(result)}</v></c>"  # A new formula.
    kept = attributes(cell)
    for stale in ("t", "vm"):
        kept.pop(stale, None)
    if result is None:
        stored = ""
    elif isinstance(result, ErrorValue):
        kept["t"], stored = "e", f"<v>{result.code}</v>"
    elif isinstance(result, str):
        space = ' xml:space="preserve"' if result != result.strip() else ""
        kept["t"], stored = "str", f"<v{space}>{escape(spell(result))}</v>"
    elif isinstance(result, bool):
        kept["t"], stored = "b", f"<v>{result:d}</v>"
    else:
        stored = f"<v>{spell_number(result)}</v>"
    formula = FORMULA.search(cell)
    return f"<c{spell_attributes(kept)}>{formula[0] if formula else ''}{stored}</c>"


def with_formula(cell: str, text: str | None, options: dict[str, str] | None = None) -> str:
    """Return a formula's cell with another formula, or with its result alone."""
    element = "" if text is None else f"<f{spell_attributes(options or {})}>{escape(text)}</f>"
    return FORMULA.sub(lambda _: element, cell, count=1)


def reworded(cell: str, text: str) -> str:
    """Return a formula's cell with another text. An array's range, and other options, stay."""
    return FORMULA.sub(lambda found: f"<f{found[1]}>{escape(text)}</f>", cell, count=1)


def text_in(item: str) -> str:
    """Return the text of an inline or a shared string."""
    return unspell(html.unescape("".join(_TEXT.findall(item)).replace("\r\n", "\n")))


def value_of(cell: str, shared_string: Callable[[int], str]) -> Value:
    kind = attributes(cell).get("t", "n")
    if kind == "inlineStr":
        return text_in(cell)
    stored = _VALUE.search(cell)
    if not stored or not stored[1]:
        return None
    text = html.unescape(stored[1])
    if kind == "e":
        return ErrorValue(text)
    if kind == "b":
        return is_true(text)
    try:
        if kind in ("s", "n"):
            return shared_string(int(text)) if kind == "s" else float(text)
    except (ValueError, IndexError):
        return None
    return unspell(text)


def add(parent: Xml, tag: str, /, **values: object) -> Xml:
    """Add a child at its place in the schema's sequence."""
    child = etree.SubElement(parent, S + tag)
    child.attrib.update({name: str(value) for name, value in values.items()})
    order = _ORDER.get(local_name(parent), "").split()
    if tag in order:
        later = order[order.index(tag) + 1 :]
        for sibling in parent:
            # Excel wraps late elements, such as `controls`, in an mc:AlternateContent.
            wrapped = sibling.find("*/*") if local_name(sibling) == "AlternateContent" else None
            if local_name(sibling if wrapped is None else wrapped) in later:
                sibling.addprevious(child)
                break
    return child


def sort_children(parent: Xml) -> None:
    ranks = {name: rank for rank, name in enumerate(_ORDER[local_name(parent)].split())}
    parent[:] = sorted(parent, key=lambda child: ranks.get(local_name(child), len(ranks)))


def ensure(parent: Xml, tag: str) -> Xml:
    found = parent.find(f"{{*}}{tag}")
    return add(parent, tag) if found is None else found


def remove(element: Xml | None) -> None:
    if element is not None and (parent := element.getparent()) is not None:
        parent.remove(element)


def prune(element: Xml) -> None:
    """Remove an element, and the lists that it leaves empty, which Excel would call damage."""
    parent = element.getparent()
    if parent is None:
        return
    parent.remove(element)
    if "count" in parent.attrib:
        parent.set("count", str(len(parent)))
    if not len(parent) and local_name(parent) not in _MAY_BE_EMPTY:
        prune(parent)
