"""Citations short enough to retype: `10k.pdf#p39.4`, `offer.docx#b112`, `plan.xlsx#Q3!A1:F20`.

`str()` formats an anchor or a place, and `parse_anchor` gives it back. A path that would not
survive being quoted is written as a `file:` URI, which every tool takes for a path.
"""

import os
import re
import unicodedata
from typing import Annotated
from urllib.parse import quote, unquote

import msgspec
from msgspec import Meta

from quire_model.elements import Ordinal
from quire_model.errors import Code, QuireError
from quire_model.formats import Format, format_of

MAX_ANCHOR_CHARS = 4096
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
RowNumber = Annotated[int, Meta(ge=1, le=MAX_ROWS)]
ColumnNumber = Annotated[int, Meta(ge=1, le=MAX_COLUMNS)]

_NUMBER = r"0{0,8}([1-9][0-9]{0,8})"
_PAGE = re.compile(rf"(?:p|page=){_NUMBER}(?:\.{_NUMBER})?", re.IGNORECASE)
_BLOCK = re.compile(rf"b{_NUMBER}", re.IGNORECASE)
_CORNER = re.compile(r"\$?([A-Za-z]{1,3})?\$?([1-9][0-9]{0,6})?")
_QUOTED_SHEET = re.compile(r"'((?:[^']|'')+)'(?:!(.*))?", re.DOTALL)
# Brackets, spaces that get trimmed or merged, and a `#` that could be taken to start the place.
_UNQUOTABLE = re.compile(r"[\[\]]|^[ #]| $|  |#\.|\.\w+/*#")
_EXAMPLES: dict[Format | None, str] = {
    "pdf": "a page or an element of a page, such as #p39 or #p39.4",
    "xlsx": "a sheet and a range, such as #Q3!A1:F20",
    "xls": "a sheet and a range, such as #Q3!A1:F20",
}


class Area(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A rectangle of cells, both corners included."""

    top: RowNumber
    left: ColumnNumber
    bottom: RowNumber
    right: ColumnNumber

    def __str__(self) -> str:
        first = f"{column_letters(self.left)}{self.top}"
        last = f"{column_letters(self.right)}{self.bottom}"
        return first if first == last else f"{first}:{last}"

    def overlaps(self, other: "Area") -> bool:
        return (
            self.top <= other.bottom
            and other.top <= self.bottom
            and self.left <= other.right
            and other.left <= self.right
        )


class PagePlace(msgspec.Struct, frozen=True, tag="page", gc=False):
    """`element` counts the elements of `Page.body` from 1."""

    page: Ordinal
    element: Ordinal | None = None

    def __str__(self) -> str:
        return f"p{self.page}.{self.element}" if self.element else f"p{self.page}"


class BlockPlace(msgspec.Struct, frozen=True, tag="block", gc=False):
    """In DOCX, the body's paragraphs and tables count from 1, empty ones included."""

    block: Ordinal

    def __str__(self) -> str:
        return f"b{self.block}"


class SheetPlace(msgspec.Struct, frozen=True, tag="sheet", gc=False):
    """Without an area, the whole sheet."""

    sheet: Annotated[str, Meta(min_length=1, max_length=255)]
    area: Area | None = None

    def __str__(self) -> str:
        name = self.sheet
        if any(sign in name for sign in "#!'[]") or name != name.strip() or format_of(name):
            name = "'" + name.replace("'", "''") + "'"
        return f"{name}!{self.area}" if self.area else name


Place = PagePlace | BlockPlace | SheetPlace


class Anchor(msgspec.Struct, frozen=True):
    """Without a place, the whole document."""

    path: str
    place: Place | None = None

    def __str__(self) -> str:
        path = quotable_path(self.path)
        return f"{path}#{self.place}" if self.place else path


def quotable_path(path: str) -> str:
    """Return a path as it is, or as a URI if it would not come back whole from a reply."""
    if not unicodedata.is_normalized("NFC", path):
        return escaped_path(path)
    if path.isprintable() and not _UNQUOTABLE.search(path):
        return path
    return "file:" + "".join(sign if sign.isalnum() else _escaped(sign) for sign in path)


def escaped_path(path: str) -> str:
    """Return a path as a URI in ASCII, which no normalisation changes. It may be relative."""
    return f"file:{_escaped(path)}"


def names_file(path: str, file_name: str) -> bool:
    """Tell whether an anchor's path ends in this name, whatever its case or composition."""
    if path.startswith("file:"):
        path = unquote(path.removeprefix("file:"), errors="surrogateescape")
    given, name = (
        unicodedata.normalize("NFC", it.replace("\\", "/").rpartition("/")[2].strip().lower())
        for it in (path, file_name)
    )
    return given == name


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
    return sought == actual


def parse_anchor(text: str) -> Anchor:
    """Read an anchor or a bare path, with or without the square brackets that replies put round it.

    File names may hold `#`, so only one that follows a document's extension starts a place.
    """
    if len(text) > MAX_ANCHOR_CHARS:
        raise _invalid(f"The anchor is longer than {MAX_ANCHOR_CHARS} characters.")
    text = text.rstrip()  # A name may start with a space, and only the disk can tell.
    if text.lstrip().startswith("[") and text.endswith("]"):
        text = text.lstrip()[1:-1].rstrip()
    if not text or (text.lstrip().startswith("#") and not any(map(format_of, text.split("#")))):
        raise _invalid("The anchor names no file. Write it as path#place, such as 10k.pdf#p39.")
    if format_of(text):
        return Anchor(text)
    splits = [(text[: sign.start()], text[sign.end() :]) for sign in re.finditer("#", text)]
    documents = [(path, rest) for path, rest in splits if format_of(path)]
    for path, rest in documents:
        if place := _match_place(rest, format_of(path)):
            return Anchor(path, place)
    if documents:
        path, rest = documents[-1]
        return Anchor(path, parse_place(rest, format_of(path)) if rest else None)
    return Anchor(text)


def parse_place(text: str, document_format: Format | None) -> Place:
    """Read the part of an anchor after its `#`."""
    if place := _match_place(text.strip().strip("[]").removeprefix("#"), document_format):
        return place
    expected = _EXAMPLES.get(document_format, "a block number, such as #b112")
    raise _invalid(f'"{text[:80]}" is not a place in this kind of file. Give {expected}.')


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


def _match_place(text: str, document_format: Format | None) -> Place | None:
    if document_format in ("xlsx", "xls"):
        return _match_sheet(text)
    if document_format == "pdf":
        page = _PAGE.fullmatch(text)
        return PagePlace(int(page[1]), int(page[2]) if page[2] else None) if page else None
    block = _BLOCK.fullmatch(text)
    return BlockPlace(int(block[1])) if block else None


def _match_sheet(text: str) -> SheetPlace | None:
    if quoted := _QUOTED_SHEET.fullmatch(text):
        sheet, cells = quoted[1].replace("''", "'"), quoted[2]
    elif "!" in text:
        sheet, _, cells = text.rpartition("!")
    else:
        sheet, cells = text, None
    area = parse_area(cells) if cells else None
    return SheetPlace(sheet, area) if sheet and (area or not cells) else None


def _escaped(text: str) -> str:
    return quote(os.fsencode(text), safe="/\\:")


def _invalid(message: str) -> QuireError:
    return QuireError(Code.INVALID_ANCHOR, message)
