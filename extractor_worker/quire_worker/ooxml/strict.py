"""Strict Open XML. It is edited in the transitional vocabulary and saved in its own."""

import re

from quire_worker.formats.docx.write.xml import W
from quire_worker.ooxml.package import Xml, serialize_xml

_STRICT_NAME = re.compile(rb'(xmlns(?::\w+)?|uri)="http://purl\.oclc\.org/ooxml/(\w+)/(\w+)"')
_TRANSITIONAL_NAME = re.compile(
    rb'(xmlns(?::\w+)?|uri)="http://schemas\.openxmlformats\.org/'
    rb'(wordprocessingml|drawingml|officeDocument|schemaLibrary)/2006/(\w+)"'
)
_SIDES = {"left": "start", "right": "end"}


def to_transitional(data: bytes) -> bytes:
    return _STRICT_NAME.sub(rb'\1="http://schemas.openxmlformats.org/\2/2006/\3"', data)


def to_strict(root: Xml) -> bytes:
    """Serialise a part, respelling the few things that we write and Strict spells otherwise."""
    for side, strict_side in _SIDES.items():
        for element in root.iter(W + "jc", W + "lvlJc", W + "tab"):
            if element.get(W + "val") == side:
                element.set(W + "val", strict_side)
        for element in root.iter(W + "ind"):
            if (size := element.attrib.pop(W + side, None)) is not None:
                element.set(W + strict_side, size)
        for holder in root.iter(W + "tblBorders", W + "tcBorders", W + "tblCellMar"):
            for element in holder.findall(W + side):
                element.tag = W + strict_side
    for element in root.iter(W + "tblLook"):
        element.attrib.pop(W + "val", None)
    return _TRANSITIONAL_NAME.sub(rb'\1="http://purl.oclc.org/ooxml/\2/\3"', serialize_xml(root))
