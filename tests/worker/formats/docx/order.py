"""The order of children in the OOXML schemas, kept apart from the writer's own table."""

from lxml import etree

from tests.worker.formats.docx.samples import parts

SEQUENCES = {
    "document": "background body",
    "pPr": "pStyle keepNext keepLines widowControl numPr pBdr shd tabs bidi spacing ind "
    "contextualSpacing jc outlineLvl rPr sectPr",
    "rPr": "ins del rStyle rFonts b bCs i iCs smallCaps strike noProof color spacing sz szCs u shd "
    "vertAlign rtl",
    "pBdr": "top left bottom right",
    "numPr": "ilvl numId",
    "tblPr": "tblStyle tblW tblBorders tblLayout tblCellMar tblLook",
    "tblBorders": "top left bottom right insideH insideV",
    "tblCellMar": "top left bottom right",
    "tbl": "tblPr tblGrid tr",
    "tr": "trPr tc",
    "tc": "tcPr p",
    "trPr": "cantSplit tblHeader ins del",
    "tcPr": "tcW shd",
    "sectPr": "headerReference footerReference pgSz pgMar",
    "style": "name basedOn next qFormat pPr rPr tblPr",
    "numbering": "abstractNum num",
    "lvl": "start numFmt lvlText lvlJc pPr rPr",
    "settings": "displayBackgroundShape footnotePr compat",
}
ENDS = {"p": ("pPr", 0), "r": ("rPr", 0), "body": ("sectPr", -1)}


def misplaced(data, replaced=None):
    """Return the elements whose children are unknown or out of order."""
    faults = []
    for name, part in (parts(data) | (replaced or {})).items():
        for element in etree.fromstring(part).iter() if name.endswith(".xml") else ():
            tag = etree.QName(element).localname
            children = [etree.QName(child).localname for child in element]
            if tag in SEQUENCES:
                order = SEQUENCES[tag].split()
                if set(children) - set(order) or children != sorted(children, key=order.index):
                    faults.append((name, tag, children))
            elif (
                tag in ENDS and ENDS[tag][0] in children and children[ENDS[tag][1]] != ENDS[tag][0]
            ):
                faults.append((name, tag, children))
    return faults
