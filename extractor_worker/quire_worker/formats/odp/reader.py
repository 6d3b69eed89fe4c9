"""Reads an OpenDocument presentation."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from quire_model.elements import Block
from quire_worker.formats.slide_reader import SlideReader
from quire_worker.odf.package import DRAW, OpenDocument, attributes
from quire_worker.odf.text import TextReader
from quire_worker.ooxml.package import Xml
from quire_worker.slides.deck import Deck, Shape, Slide, box_at

_LENGTH = re.compile(r"(-?\d{0,9}\.?\d{1,20})(cm|mm|in|pt)")
_POINTS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pt": 1}
_MARGINS = ("header", "footer", "date-time", "page-number")


class Reader(SlideReader):
    def open(self, data: bytes, max_bytes: int) -> Deck:
        return _Presentation(OpenDocument(data, max_bytes, self.findings))


class _Presentation:
    def __init__(self, document: OpenDocument) -> None:
        self._document = document
        self._pages = document.body.findall(DRAW + "page")
        self.count = len(self._pages)
        master = attributes(document.shared.find(".//{*}master-page")).get("page-layout-name")
        layouts = (
            it
            for it in document.shared.iter("{*}page-layout")
            if attributes(it).get("name") == master
        )
        page = next((attributes(it[0]) for it in layouts if len(it)), {})
        frame = box_at(
            0, 0, _points(page.get("page-width")) or 720, _points(page.get("page-height")) or 540
        )
        self.size = frame.width, frame.height

    def slide(self, number: int) -> Slide:
        page, reader = self._pages[number - 1], TextReader(self._document)
        notes = (it for node in page.iterfind("{*}notes") for it in _shapes(node, reader))
        settings = self._document.settings(page.get(DRAW + "style-name"))
        own = attributes(page)
        masters = self._document.shared.iter("{*}master-page")
        master = (it for it in masters if attributes(it).get("name") == own.get("master-page-name"))
        fixed = (it for node in master for it in node.iter(DRAW + "frame", DRAW + "custom-shape"))
        backdrop = [Shape(reader.drawing(it)) for it in fixed if "class" not in attributes(it)]
        used = {
            own.get(f"use-{it}-name") for it in _MARGINS if settings.get(f"display-{it}") == "true"
        }
        lines = (
            it.text for it in self._document.body if attributes(it).get("name") in used - {None}
        )
        backdrop.append(Shape([Block(text=line) for line in lines if line and line.strip()]))
        return Slide(
            backdrop=backdrop,
            shapes=list(_shapes(page, reader)),
            notes=[it for shape in notes for it in shape.elements if it.layer == "body"],
            comments=[it for node in page.iterfind("{*}annotation") for it in reader.comment(node)],
            is_hidden=settings.get("visibility") == "hidden",
        )


def _shapes(group: Xml, reader: TextReader) -> Iterator[Shape]:
    for node in group.iterchildren(DRAW + "*"):
        if node.tag in (DRAW + "g", DRAW + "a"):
            yield from _shapes(node, reader)
            continue
        own, elements = attributes(node), reader.drawing(node)
        if own.get("class") in _MARGINS:
            elements = [replace(it, layer="footer") for it in elements if isinstance(it, Block)]
        box = box_at(*(_points(own.get(key)) for key in ("x", "y", "width", "height")))
        yield Shape(elements, box if "x" in own else None, own.get("class") == "title")


def _points(length: str | None) -> float:
    found = _LENGTH.fullmatch(length or "")
    return float(found[1]) * _POINTS[found[2]] if found else 0.0
