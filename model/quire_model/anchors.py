"""Citations short enough to retype: `10k.pdf#p39.4`, `offer.docx#b112`, `plan.xlsx#Q3!A1:F20`.

`str()` formats an anchor or a place, and `parse_anchor` gives it back. A path that would not
survive being quoted is written as a `file:` URI, which every tool takes for a path. An attachment
is a document of its own, whose path is `mail.eml#a1`, and a place in it is `mail.eml#a1/p2`.
"""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import PurePath
from urllib.parse import quote, unquote

import msgspec

from quire_model.errors import Code, QuireError
from quire_model.formats import format_of
from quire_model.places import BLOCKS, PAGES, RANGES, Place, PlaceScheme

MAX_ANCHOR_CHARS = 4096
# Brackets, spaces that get trimmed or merged, and a `#` that could be taken to start the place.
_UNQUOTABLE = re.compile(r"[\[\]]|^[ #]| $|  |#\.|\.\w+/*#")
_ATTACHED = re.compile(r"(.+?\.\w+)#(a[1-9]\d{0,5}(?:[/\\]a[1-9]\d{0,5})*)(?:/(.*))?", re.DOTALL)


class Anchor(msgspec.Struct, frozen=True):
    """Without a place, the whole document."""

    path: str
    place: Place | None = None

    def __str__(self) -> str:
        path = quotable_path(self.path)
        return f"{path}{place_sign(self.path)}{self.place}" if self.place else path


def split_attachment(path: str) -> tuple[str, tuple[int, ...]]:
    """Return the file that a path leads to, and the numbers of the attachments down from it."""
    found = _attached(path)
    if not found or found[3] is not None:
        return path, ()
    return found[1], tuple(map(int, re.findall(r"\d+", found[2])))


def attachment_path(path: str, numbers: Sequence[int]) -> str:
    file, outer = split_attachment(path)
    steps = "/".join(f"a{number}" for number in (*outer, *numbers))
    return f"{file}#{steps}" if steps else file


def place_sign(path: str) -> str:
    return "/" if split_attachment(path)[1] else "#"


def _attached(text: str) -> re.Match[str] | None:
    found = _ATTACHED.fullmatch(text) if "#a" in text else None
    row = found and format_of(found[1])
    return found if row and row.has_attachments else None


def quotable_path(path: str) -> str:
    """Return a path as it is, or as a URI if it would not come back whole from a reply."""
    file, numbers = split_attachment(path)
    if numbers:
        return attachment_path(quotable_path(file), numbers)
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
    if attached := _attached(text):
        path = f"{attached[1]}#{attached[2]}"
        return Anchor(path, parse_place(attached[3], path) if attached[3] else None)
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
    text, scheme = text.strip().strip("[]").removeprefix("#"), _scheme_of(path)
    # What an attachment or a misnamed file holds is known only once it is open.
    others = (PAGES, BLOCKS, RANGES) if "!" in text or place_sign(path) == "/" else (PAGES, BLOCKS)
    return next(filter(None, (it.match(text) for it in (scheme, *others))), None) or place_in(
        scheme, text
    )


def place_in(scheme: PlaceScheme, text: str) -> Place:
    if place := scheme.match(text):
        return place
    raise _invalid(f'"{text[:80]}" is not a place in this kind of file. Give {scheme.description}.')


def _scheme_of(path: str) -> PlaceScheme:
    return found.places if (found := format_of(path)) else BLOCKS


def _escaped(text: str) -> str:
    return quote(os.fsencode(text), safe="/\\:")


def _invalid(message: str) -> QuireError:
    return QuireError(Code.INVALID_ANCHOR, message)
