"""What a `read-doc` call asks for, and the cursors that carry it on to the next call."""

import hashlib
import re
import time
from typing import Literal

import msgspec

from quire_model.errors import Code, QuireError
from quire_model.parts import Part
from quire_model.places import Place
from quire_services.documents import Source
from quire_services.runtime import Services

Mode = Literal["summary", "indepth", "focused"]
Only = Literal["tables", "figures", "comments", "changes", "fields", "links", "hidden"]

MAX_REMEMBERED = 1000
REMEMBERED_REMOTE_READS = 4  # Times the largest size of one.
_CURSOR = re.compile(
    r"([0-9a-f]{6})([0-9a-f]{6})-(\d{1,9})-(\d{1,9})-(\d{1,9})-([0-9a-f]{4})?[0-9a-f]{4}"
)


class Selectors(msgspec.Struct, frozen=True, kw_only=True):
    pages: str | None = None
    section: str | None = None
    place: Place | None = None
    only: Only | None = None
    formulas: bool = False

    @property
    def is_whole(self) -> bool:
        return self == Selectors()


class Position(msgspec.Struct, frozen=True):
    """Where a reply starts: a part, a piece of it, and a character of that."""

    part: int = 0
    piece: int = 0
    offset: int = 0
    edition: str = ""  # Within a PDF page, which of its readings the numbers count in.


def edition_of(page: Part) -> str:
    """Tell apart readings of one page: by local OCR, by cloud OCR, or after a failure."""
    return short_digest([element.text for element in page.elements])[:4]


class Cursor(msgspec.Struct, frozen=True):
    """It grants nothing, so it is not signed. Its last digits catch a slip in retyping."""

    document: str
    selection: str
    position: Position

    def __str__(self) -> str:
        at = self.position
        body = f"{self.document}{self.selection}-{at.part}-{at.piece}-{at.offset}-{at.edition}"
        return body + short_digest(body)[:4]

    @classmethod
    def parse(cls, text: str) -> "Cursor":
        text = text.strip(' "')
        if found := _CURSOR.fullmatch(text):
            part, piece, offset = map(int, found.group(3, 4, 5))
            cursor = cls(found[1], found[2], Position(part, piece, offset, found[6] or ""))
            if str(cursor) == text:
                return cursor
        raise QuireError(
            Code.INVALID_CURSOR, "The cursor is mistyped. Copy it exactly as it was given."
        )

    def check(self, source: Source, selectors: Selectors) -> None:
        if self.document != source.sha256[:6]:
            raise QuireError(
                Code.STALE_CURSOR,
                "The file has changed, or the cursor is of another file. Read it again without "
                "`cursor`.",
            )
        if self.selection != short_digest(selectors):
            raise QuireError(
                Code.INVALID_CURSOR,
                "The cursor is of another selection. Repeat the arguments that gave it.",
            )


class Remembered(msgspec.Struct, frozen=True):
    source: Source
    selectors: Selectors
    expires: float


class OpenReads:
    """Lets a cursor stand alone, and keeps remote files, whose URLs cannot be read twice."""

    def __init__(self, services: Services) -> None:
        self._seconds = services.settings.cursor_ttl_ms / 1000
        self._max_remote_bytes = REMEMBERED_REMOTE_READS * services.settings.read_doc_max_bytes
        self._reads: dict[tuple[str, str], Remembered] = {}  # Oldest first.

    def cursor(self, source: Source, selectors: Selectors, position: Position) -> Cursor:
        cursor = Cursor(source.sha256[:6], short_digest(selectors), position)
        key = (cursor.document, cursor.selection)
        self._reads.pop(key, None)
        self._reads[key] = Remembered(source, selectors, time.monotonic() + self._seconds)
        self._forget_old()
        return cursor

    def recall(self, cursor: Cursor) -> Remembered | None:
        self._forget_old()
        return self._reads.get((cursor.document, cursor.selection))

    def _forget_old(self) -> None:
        remote_bytes = sum(read.source.size for read in self._reads.values() if read.source.private)
        for key, read in list(self._reads.items()):
            crowded = len(self._reads) > MAX_REMEMBERED or remote_bytes > self._max_remote_bytes
            if crowded or read.expires < time.monotonic():
                remote_bytes -= read.source.size * read.source.private
                del self._reads[key]


def short_digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:6]
