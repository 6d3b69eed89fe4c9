"""Strict Open XML. A `Package` gives it out as transitional XML, and saves it as Strict again."""

import re

from lxml import etree

_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_W = f"{{{_WORD}}}"
_DECLARED = rb"""((?:xmlns(?::[\w.-]+)?|uri)=["'])"""
_IN_A_TAG = rb"(?=[^<>]*+>)"  # A document's own text may quote a declaration.
_STRICT_NAME = re.compile(_DECLARED + rb"http://purl\.oclc\.org/ooxml/(\w+)/" + _IN_A_TAG)
_TRANSITIONAL_NAME = re.compile(
    _DECLARED + rb"http://schemas\.openxmlformats\.org/"
    rb"(wordprocessingml|spreadsheetml|drawingml|officeDocument|schemaLibrary)/2006/"
    rb"""(?=\w+["'])""" + _IN_A_TAG
)
_SIDES = {"left": "start", "right": "end"}


def to_transitional(data: bytes) -> bytes:
    if b"purl.oclc.org" not in data:
        return data
    return _STRICT_NAME.sub(rb"\1http://schemas.openxmlformats.org/\2/2006/", data)


def to_strict(data: bytes) -> bytes:
    """Convert a part that we have written."""
    if f'="{_WORD}"'.encode() in data:
        root = etree.fromstring(data)
        _respell_word(root)
        data = etree.tostring(root.getroottree(), encoding="UTF-8", standalone=True)
    return _TRANSITIONAL_NAME.sub(rb"\1http://purl.oclc.org/ooxml/\2/", data)


def _respell_word(root: etree._Element) -> None:
    """Change the few things that we write and Strict spells otherwise."""
    for side, strict_side in _SIDES.items():
        for element in root.iter(_W + "jc", _W + "lvlJc", _W + "tab"):
            if element.get(_W + "val") == side:
                element.set(_W + "val", strict_side)
        for element in root.iter(_W + "ind"):
            if (size := element.attrib.pop(_W + side, None)) is not None:
                element.set(_W + strict_side, size)
        for holder in root.iter(_W + "tblBorders", _W + "tcBorders", _W + "tblCellMar"):
            for element in holder.findall(_W + side):
                element.tag = _W + strict_side
    for element in root.iter(_W + "tblLook"):
        element.attrib.pop(_W + "val", None)
