"""Laying out a generated PDF in this process."""

import msgspec
import pymupdf

from quire_model.elements import Block
from quire_model.pages import ExtractionOptions
from quire_model.parts import Part
from quire_worker.assignment import Assignment
from quire_worker.formats.pdf.page import extract_page
from quire_worker.formats.pdf.profile import build_profile


def prose(name, sentences=3):
    """Return a paragraph that opens with `name`, by which a test finds it."""
    filler = "The keeper walks along the wall each morning and notes how far the water has risen."
    return " ".join([f"{name} opens here.", *[filler] * sentences])


def read(pdf, effort="fast", announce=lambda engine: None, numbers=None):
    document = pdf if isinstance(pdf, pymupdf.Document) else pymupdf.open(stream=bytes(pdf))
    profile = build_profile(document)
    options = ExtractionOptions(effort=effort, ocr_policy="off")
    assignment = Assignment(None, announce=announce)
    pages = [
        extract_page(document[number - 1], profile, options, assignment)
        for number in numbers or range(1, len(document) + 1)
    ]
    return msgspec.msgpack.decode(msgspec.msgpack.encode(pages), type=list[Part])


def blocks(*pages):
    return [element for page in pages for element in page.content if isinstance(element, Block)]


def texts(*pages):
    return [block.text for block in blocks(*pages)]


def openings(*pages):
    return [text.split()[0] for text in texts(*pages)]


def headings(*pages):
    return [(b.heading_level, b.text) for b in blocks(*pages) if b.role == "heading"]
