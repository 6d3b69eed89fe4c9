"""What stays of a template's body: a letterhead is fixed to the page, while sample text flows."""

import re
from copy import deepcopy

from quire_worker.formats.docx.walker import live_runs
from quire_worker.formats.docx.write.file import WordFile
from quire_worker.formats.docx.write.removal import clear_body, drop_broken_ranges
from quire_worker.formats.docx.xml import NAMESPACES, detach, is_inside, put, value_of, w
from quire_worker.ooxml.package import Xml
from quire_worker.ooxml.xml import W

_PICTURES = (W + "drawing", W + "pict")
_FIXED_SHAPE = re.compile(r"mso-position-vertical-relative:\s*(?:page|[a-z-]*margin)")
_PAGE_BREAK = (
    ".//w:br[@w:type='page'] | w:pPr/w:pageBreakBefore[not(@w:val)]"
    " | .//w:sectPr[following::w:sectPr[1][not(w:type/@w:val='continuous')]]"
)


def clear_but_for_letterhead(file: WordFile) -> str:
    """Return the first text that was left out, if any was."""
    kept: list[Xml] = []
    dropped = ""
    for block in _first_page(file):
        text = _flowing_text(file, block)
        if _is_fixed(block) or (not dropped and not text and _has_picture(block)):
            kept.append(block)
            continue
        dropped = dropped or text
        if block.tag == W + "p" and (shapes := list(filter(_holds_fixed_shape, live_runs(block)))):
            kept.append(w("p", *map(_without_text, shapes)))
    others = (_flowing_text(file, block) for block in file.body if block not in kept)
    dropped = dropped or next(filter(None, others), "")
    _keep_first_headers(file)
    clear_body(file, None)
    file.body[:0] = kept
    for section in file.body.findall(f".//{W}pPr/{W}sectPr"):
        detach(section)
    drop_broken_ranges(file.body)
    return dropped


def _first_page(file: WordFile) -> list[Xml]:
    """Return nothing for a page that is ended on purpose: that is the sample's cover."""
    blocks: list[Xml] = []
    for block in file.body.iterchildren(W + "p", W + "tbl", W + "sdt"):
        if block.xpath(_PAGE_BREAK, namespaces=NAMESPACES):
            return []
        if block.find(f".//{W}lastRenderedPageBreak") is not None:
            break
        blocks.append(block)
    return blocks


def _keep_first_headers(file: WordFile) -> None:
    """A letter that goes on in a continuous section shows the headers of its first one."""
    first, last = file.body.find(f".//{W}pPr/{W}sectPr"), file.last_section
    if first is None or value_of(last, "type") != "continuous":
        return
    if (different_first_page := first.find(W + "titlePg")) is not None:
        put(last, deepcopy(different_first_page))
    for reference in first.iterchildren(W + "headerReference", W + "footerReference"):
        for own in last.findall(str(reference.tag)):
            if own.get(W + "type") == reference.get(W + "type"):
                last.remove(own)


def _flowing_text(file: WordFile, block: Xml) -> str:
    own = (p for p in block.iter(W + "p") if not is_inside(p, W + "txbxContent"))
    return next(filter(None, (file.shown.of(p).strip() for p in own)), "")


def _is_fixed(block: Xml) -> bool:
    anchors = "w:tblPr/w:tblpPr/@w:vertAnchor | w:pPr/w:framePr/@w:vAnchor"
    return bool({"page", "margin"} & set(block.xpath(anchors, namespaces=NAMESPACES)))


def _has_picture(block: Xml) -> bool:
    return next(block.iter(*_PICTURES), None) is not None


def _holds_fixed_shape(run: Xml) -> bool:
    origins = {position.get("relativeFrom") for position in run.iter("{*}positionV")}
    styles = (shape.get("style", "") for shape in run.iterfind(f".//{W}pict/*"))
    return bool(origins - {"paragraph", "line"}) or any(map(_FIXED_SHAPE.search, styles))


def _without_text(run: Xml) -> Xml:
    return w("r", *(deepcopy(child) for child in run if _has_picture(child)))
