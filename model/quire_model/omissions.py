"""What the text of a document leaves out. Every tool that gives text says so in these words."""

from collections.abc import Iterable

from quire_model.elements import Block, Element, Figure
from quire_model.geometry import Box
from quire_model.parts import Notice, Part
from quire_model.places import PagePlace, SheetPlace

MIN_PICTURE_SIDES_PT = (24.0, 72.0)  # Shorter and longer. Anything smaller is an icon.

_UNLESS_ASKED = 'left out, except by read-doc with only: "hidden".'
HIDDEN_TEXT = Notice(code="hidden_text", message=f"Hidden text is {_UNLESS_ASKED}")
HIDDEN_CELLS = Notice(
    code="hidden_cells", message=f"Hidden rows, columns, sheets or cells are {_UNLESS_ASKED}"
)
UNREAD_PICTURES = Notice(code="unread_pictures", message="Text in pictures is not read.")
MARGINS = Notice(code="margins", message="Headers and footers are left out, except by read-doc.")

# These say nothing about the text.
_UNREPORTED = ("link_", "annotation_fields_", "invalid_geometry", "layout_ambiguous", "outline_")


class Omissions:
    """Gathers one notice of each kind."""

    def __init__(self, notices: Iterable[Notice] = ()) -> None:
        self._by_code: dict[str, Notice] = {}
        self.add(notices)

    @property
    def notices(self) -> list[Notice]:
        return list(self._by_code.values())

    def add(self, notices: Iterable[Notice]) -> None:
        for notice in notices:
            if not notice.code.startswith(_UNREPORTED):
                self._by_code.setdefault(notice.code, notice)

    def add_part(self, part: Part, *, shows_margins: bool = False) -> None:
        has_read_pictures = part.page is not None and any(
            isinstance(entry.element, Block) and entry.element.ocr for entry in part.entries
        )
        for entry in part.entries:
            element = entry.element
            if element.layer == "hidden":
                self.add([HIDDEN_CELLS if isinstance(entry.place, SheetPlace) else HIDDEN_TEXT])
            elif element.layer != "body":
                # A PDF's are only the lines that repeat, such as its title and page numbers.
                if not (shows_margins or isinstance(entry.place, PagePlace)):
                    self.add([MARGINS])
            elif _is_picture(element) and not has_read_pictures:
                self.add([UNREAD_PICTURES])
        self.add(part.warnings)


def _is_picture(element: Element) -> bool:
    if not (isinstance(element, Figure) and element.kind == "image") or element.is_examined:
        return False
    return element.box is None or could_hold_text(element.box)


def could_hold_text(picture: Box) -> bool:
    shorter, longer = sorted((picture.width, picture.height))
    return shorter >= MIN_PICTURE_SIDES_PT[0] and longer >= MIN_PICTURE_SIDES_PT[1]
