"""Citations short enough to retype: `10k.pdf#p39.4`, `offer.docx#b112`, `plan.xlsx#Q3!A1:F20`.

`str()` formats an anchor or a place, and `parse_anchor` gives it back. A path that would not
survive being quoted is written as a `file:` URI, which every tool takes for a path.
"""

import os
import re
import unicodedata
from pathlib import PurePath
from urllib.parse import quote, unquote

import msgspec

from quire_model.errors import Code, QuireError
from quire_model.formats import format_of
from quire_model.places import BLOCKS, Place, PlaceScheme

MAX_ANCHOR_CHARS = 4096
# Brackets, spaces that get trimmed or merged, and a `#` that could be taken to start the place.
_UNQUOTABLE = re.compile(r"[\[\]]|^[ #]| $|  |#\.|\.\w+/*#")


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


def names_file(path: str, file: PurePath) -> bool:
    """Tell whether a file's path ends in an anchor's, whatever its case or composition."""
    if path.startswith("file:"):
        path = unquote(path.removeprefix("file:"), errors="surrogateescape")
    given, whole = (
        [name.strip() for name in re.split(r"[/\\]", text) if name not in ("", ".")]
        for text in (unicodedata.normalize("NFC", it.lower()) for it in (path, str(file)))
    )
    return given == whole[-len(given) :]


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
        if place := _scheme_of(path).match(rest):
            return Anchor(path, place)
    if documents:
        path, rest = documents[-1]
        return Anchor(path, parse_place(rest, path) if rest else None)
    return Anchor(text)


def parse_place(text: str, path: str) -> Place:
    """Read the part of an anchor after its `#`."""
    scheme = _scheme_of(path)
    if place := scheme.match(text.strip().strip("[]").removeprefix("#")):
        return place
    raise _invalid(f'"{text[:80]}" is not a place in this kind of file. Give {scheme.description}.')


def _scheme_of(path: str) -> PlaceScheme:
    return found.places if (found := format_of(path)) else BLOCKS


def _escaped(text: str) -> str:
    return quote(os.fsencode(text), safe="/\\:")


def _invalid(message: str) -> QuireError:
    return QuireError(Code.INVALID_ANCHOR, message)
