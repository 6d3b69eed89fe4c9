"""Places in a document, and the three schemes by which formats number them."""

import re
from collections.abc import Callable
from typing import Annotated

import msgspec
from msgspec import Meta

from quire_model.elements import Ordinal

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
RowNumber = Annotated[int, Meta(ge=1, le=MAX_ROWS)]
ColumnNumber = Annotated[int, Meta(ge=1, le=MAX_COLUMNS)]

_NUMBER = r"0{0,8}([1-9][0-9]{0,8})"
_PAGE = re.compile(rf"(?:p|page=){_NUMBER}(?:\.{_NUMBER})?", re.IGNORECASE)
_BLOCK = re.compile(rf"b{_NUMBER}(?:-b?{_NUMBER})?", re.IGNORECASE)
_CORNER = re.compile(r"\$?([A-Za-z]{1,3})?\$?([1-9][0-9]{0,6})?")
_QUOTED_SHEET = re.compile(r"'((?:[^']|'')+)'(?:!(.*))?", re.DOTALL)
# An anchor's own signs, and what could pass for a file's extension or an attachment's number.
_NEEDS_QUOTES = re.compile(r"[#!'\[\]]|.\.[A-Za-z][A-Za-z0-9]{1,7}/*$|^a\d+$")


class Area(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A rectangle of cells, both corners included."""

    top: RowNumber
    left: ColumnNumber
    bottom: RowNumber
    right: ColumnNumber

    @classmethod
    def cell(cls, row: int, column: int) -> "Area":
        return cls(row, column, row, column)

    def __str__(self) -> str:
        first = f"{column_letters(self.left)}{self.top}"
        last = f"{column_letters(self.right)}{self.bottom}"
        return first if first == last else f"{first}:{last}"

    @property
    def rows(self) -> range:
        return range(self.top, self.bottom + 1)

    @property
    def columns(self) -> range:
        return range(self.left, self.right + 1)

    @property
    def size(self) -> int:
        return len(self.rows) * len(self.columns)

    def union(self, other: "Area") -> "Area":
        """Return the smallest area that holds both."""
        top, left = min(self.top, other.top), min(self.left, other.left)
        return Area(top, left, max(self.bottom, other.bottom), max(self.right, other.right))

    def encloses(self, other: "Area") -> bool:
        return self.union(other) == self

    def overlaps(self, other: "Area") -> bool:
        return (
            self.top <= other.bottom
            and other.top <= self.bottom
            and self.left <= other.right
            and other.left <= self.right
        )


WHOLE_SHEET = Area(1, 1, MAX_ROWS, MAX_COLUMNS)


class PagePlace(msgspec.Struct, frozen=True, tag="page", gc=False):
    """`element` counts the elements of `Part.body` from 1."""

    page: Ordinal
    element: Ordinal | None = None

    def __str__(self) -> str:
        return f"p{self.page}.{self.element}" if self.element else f"p{self.page}"


class BlockPlace(msgspec.Struct, frozen=True, tag="block", gc=False):
    """In DOCX, the body's paragraphs and tables count from 1, empty ones included."""

    block: Ordinal
    last: Ordinal | None = None  # Of a range, which only anchors name.

    def __str__(self) -> str:
        return f"b{self.block}-b{self.last}" if self.last else f"b{self.block}"


class SheetPlace(msgspec.Struct, frozen=True, tag="sheet", gc=False):
    """Without an area, the whole sheet."""

    sheet: Annotated[str, Meta(min_length=1, max_length=255)]
    area: Area | None = None

    def __str__(self) -> str:
        name = self.sheet
        if _NEEDS_QUOTES.search(name) or name != name.strip():
            name = "'" + name.replace("'", "''") + "'"
        return f"{name}!{self.area}" if self.area else name


Place = PagePlace | BlockPlace | SheetPlace


def covers(sought: Place, actual: Place) -> bool:
    """Tell whether an anchor's place takes in, or touches, the place of an element."""
    if isinstance(sought, PagePlace) and isinstance(actual, PagePlace):
        return sought.page == actual.page and sought.element in (None, actual.element)
    if (
        isinstance(sought, SheetPlace)
        and isinstance(actual, SheetPlace)
        and sought.sheet == actual.sheet
    ):
        return not sought.area or (actual.area is not None and sought.area.overlaps(actual.area))
    if isinstance(sought, BlockPlace) and isinstance(actual, BlockPlace):
        return sought.block <= actual.block <= (sought.last or sought.block)
    return False


def parse_area(text: str) -> Area | None:
    """Read `B2`, `A1:F20`, `$A$1:$B$2`, `A:C` or `3:9`. Return None for anything else."""
    corners = [_CORNER.fullmatch(corner.strip()) for corner in text.split(":", 1)]
    first, last = corners[0], corners[-1]
    if not first or not last or not any(first.groups()) or not any(last.groups()):
        return None
    if len(corners) == 1 and not all(first.groups()):
        return None
    top, bottom = sorted((int(first[2] or 1), int(last[2] or MAX_ROWS)))
    left, right = sorted((column_number(first[1] or "A"), column_number(last[1] or "XFD")))
    return Area(top, left, bottom, right) if bottom <= MAX_ROWS and right <= MAX_COLUMNS else None


def column_letters(number: int) -> str:
    letters = ""
    while number > 0:
        number, remainder = divmod(number - 1, 26)
        letters = chr(ord("A") + remainder) + letters
    return letters


def column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


def _match_page(text: str) -> PagePlace | None:
    page = _PAGE.fullmatch(text)
    return PagePlace(int(page[1]), int(page[2]) if page[2] else None) if page else None


def _match_block(text: str) -> BlockPlace | None:
    block = _BLOCK.fullmatch(text)
    if not block:
        return None
    first, last = sorted((int(block[1]), int(block[2] or block[1])))
    return BlockPlace(first, last if last > first else None)


def _match_sheet(text: str) -> SheetPlace | None:
    if quoted := _QUOTED_SHEET.fullmatch(text):
        sheet, cells = quoted[1].replace("''", "'"), quoted[2]
    elif "!" in text:
        sheet, _, cells = text.rpartition("!")
    else:
        sheet, cells = text, None
    area = parse_area(cells) if cells else None
    return SheetPlace(sheet, area) if sheet and (area or not cells) else None


class PlaceScheme(msgspec.Struct, frozen=True):
    description: str
    match: Callable[[str], Place | None]


PAGES = PlaceScheme("a page or an element of a page, such as #p39 or #p39.4", _match_page)
BLOCKS = PlaceScheme("a block or blocks, such as #b112 or #b12-b15", _match_block)
RANGES = PlaceScheme("a sheet and a range, such as #Q3!A1:F20", _match_sheet)
