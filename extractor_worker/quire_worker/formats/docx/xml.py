"""Reading and making WordprocessingML elements.

Word refuses a file whose properties are out of the schema's order, so `put` is the one way to add
a property to an element that may already have some.
"""

import re
from collections.abc import Callable, Iterable
from copy import copy
from functools import cache

from lxml import etree

from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import MC, R, W

# Gives the part of a kind such as `styles`, or an empty element if the file has none.
Parts = Callable[[str], Xml]

NAMESPACES = {"w": W.strip("{}"), "r": R.strip("{}")}

_SEQUENCES = {
    "pPr": """pStyle keepNext keepLines pageBreakBefore framePr widowControl numPr
        suppressLineNumbers pBdr shd tabs suppressAutoHyphens kinsoku wordWrap overflowPunct
        topLinePunct autoSpaceDE autoSpaceDN bidi adjustRightInd snapToGrid spacing ind
        contextualSpacing mirrorIndents suppressOverlap jc textDirection textAlignment
        textboxTightWrap outlineLvl divId cnfStyle rPr sectPr pPrChange""",
    "rPr": """ins del moveFrom moveTo rStyle rFonts b bCs i iCs caps smallCaps strike dstrike
        outline shadow emboss imprint noProof snapToGrid vanish webHidden color spacing w kern
        position sz szCs highlight u effect bdr shd fitText vertAlign rtl cs em lang
        eastAsianLayout specVanish oMath rPrChange""",
    "trPr": "cantSplit tblHeader ins del trPrChange",
    "tcPr": """cnfStyle tcW gridSpan hMerge vMerge tcBorders shd noWrap tcMar textDirection
        tcFitText vAlign hideMark headers cellIns cellDel cellMerge tcPrChange""",
    "tr": "tblPrEx trPr tc sdt",
    "sectPr": """headerReference footerReference footnotePr endnotePr type pgSz pgMar paperSrc
        pgBorders lnNumType pgNumType cols formProt vAlign noEndnote titlePg textDirection bidi
        rtlGutter docGrid printerSettings sectPrChange""",
    "style": """name aliases basedOn next link autoRedefine hidden uiPriority semiHidden
        unhideWhenUsed qFormat locked personal personalCompose personalReply rsid pPr rPr tblPr
        trPr tcPr tblStylePr""",
    "numbering": "numPicBullet abstractNum num numIdMacAtCleanup",
    "document": "background body",
}
_RANKS = {
    W + parent: {W + child: rank for rank, child in enumerate(children.split())}
    for parent, children in _SEQUENCES.items()
}


@cache
def _empty(tag: str) -> Xml:
    return etree.Element(W + tag, nsmap=NAMESPACES)


def w(tag: str, *children: Xml | None, **attributes: object) -> Xml:
    """Make `<w:tag w:attribute=...>`. Children and attributes that are None are left out."""
    element = copy(_empty(tag))  # Quicker than declaring the namespaces again.
    for name, value in attributes.items():
        if value is not None:
            element.set(W + name, str(value))
    for child in children:
        if child is not None:
            element.append(child)
    return element


def text_element(text: str, tag: str = "t") -> Xml:
    element = w(tag)
    element.text = text
    element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    return element


def text_children(text: str) -> list[Xml]:
    """Return what a run holds to show this text."""
    pieces = filter(None, re.split(r"([\t\n])", text))
    return [w("tab") if p == "\t" else w("br") if p == "\n" else text_element(p) for p in pieces]


def put(parent: Xml, child: Xml, *, beside_equals: bool = False) -> Xml:
    """Add a child where the schema wants it, in place of any of the same name."""
    if not beside_equals:
        drop(parent, str(child.tag).removeprefix(W))
    ranks = _RANKS[str(parent.tag)]
    rank = ranks[str(child.tag)]
    # Word's newer properties have their own namespaces and follow the classic ones.
    unknown = -1 if parent.tag == W + "trPr" else len(ranks) - 1.5
    last = next((e for e in reversed(parent) if ranks.get(str(e.tag), unknown) <= rank), None)
    if last is None:
        parent.insert(0, child)
    else:
        last.addnext(child)
    return child


def ordered(tag: str, children: Iterable[Xml | None]) -> Xml | None:
    """Make a properties element, or None if it would be empty. Later children win."""
    latest = {str(child.tag): child for child in children if child is not None}
    ranks = _RANKS[W + tag]
    in_order = sorted(latest, key=lambda name: ranks.get(name, len(ranks) - 1.5))
    return w(tag, *(latest[name] for name in in_order)) if latest else None


def drop(parent: Xml, *tags: str) -> None:
    for child in list(parent.iterchildren(*(W + tag for tag in tags))):
        parent.remove(child)


def detach(element: Xml) -> None:
    if (parent := element.getparent()) is not None:
        parent.remove(element)


def unwrap(holder: Xml) -> None:
    for child in list(holder):
        holder.addprevious(child)
    detach(holder)


def make_ignorable(root: Xml, prefix: str, namespace: str) -> None:
    """Declare a later namespace so that programs which do not know it pass over it."""
    kept = [*filter(None, root.nsmap), prefix, "mc"]
    etree.cleanup_namespaces(root, {prefix: namespace, "mc": MC.strip("{}")}, kept)
    ignorable = dict.fromkeys((*root.get(MC + "Ignorable", "").split(), prefix))
    root.set(MC + "Ignorable", " ".join(ignorable))


def copies(elements: Iterable[Xml]) -> list[Xml]:
    """lxml's own copy is deep, and spares `deepcopy`'s bookkeeping."""
    return [copy(element) for element in elements]


def child_of(element: Xml, tag: str) -> Xml | None:
    """Several times quicker than `find` for what comes first, as properties do."""
    if len(element) and (first := element[0]).tag == tag:
        return first
    return next(element.iterchildren(tag), None)


def value_of(element: Xml | None, *path: str) -> str | None:
    """Return `w:val` at a path of children, such as `"pPr", "pStyle"`."""
    for tag in path:
        element = None if element is None else child_of(element, W + tag)
    return None if element is None else element.get(W + "val")


def is_on(switch: Xml | None) -> bool:
    return switch is not None and switch.get(W + "val") not in ("0", "false", "off")


def properties_of(element: Xml, tag: str) -> Xml:
    """Return a paragraph's `pPr` or a run's `rPr`, which is made if it is missing."""
    found = element.find(W + tag)
    if found is None:
        element.insert(0, found := w(tag))
    return found


def highest_id(elements: Iterable[Xml], attribute: str = W + "id") -> int:
    numbers = (element.get(attribute, "") for element in elements)
    return max((int(number) for number in numbers if number.isdecimal()), default=0)


def is_inside(element: Xml, *tags: str) -> bool:
    return next(element.iterancestors(*tags), None) is not None


def field_runs(instruction: str, result: str, properties: Iterable[Xml] = ()) -> list[Xml]:
    """Return the runs of a field, such as `PAGE`, that shows `result` until Word refreshes it."""
    look = list(properties)
    parts = (
        w("fldChar", fldCharType="begin"),
        text_element(f" {instruction} ", "instrText"),
        w("fldChar", fldCharType="separate"),
        text_element(result),
        w("fldChar", fldCharType="end"),
    )
    return [w("r", ordered("rPr", copies(look)), part) for part in parts]
