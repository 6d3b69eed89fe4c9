"""What a reader learns about a document beside its elements."""

import hashlib
import io
import posixpath
from collections.abc import Callable, Iterable, Iterator

from quire_model.elements import Figure
from quire_model.formats import format_of
from quire_model.parts import MAX_ATTACHMENTS, Attachment, Metadata, Notice, Sheet
from quire_model.signatures import held_format
from quire_worker.flow.spans import printable

MAX_WARNINGS = 50
MAX_NAME_CHARS = 200
Bytes = Callable[[], bytes]


class Findings:
    """Complete once the reader's entries have run out."""

    def __init__(self) -> None:
        self.metadata = Metadata()
        self.opening_title: str | None = None
        self.sheets: list[Sheet] = []
        self.warnings: list[Notice] = []
        self.pictures: dict[str, Bytes] = {}  # By the names of their figures.
        self.attached: list[tuple[str, Bytes]] = []

    def warn(self, code: str, message: str) -> None:
        notice = Notice(code=code, message=message[:1000])
        if len(self.warnings) < MAX_WARNINGS and notice not in self.warnings:
            self.warnings.append(notice)

    def figure(self, name: str, size: int, load: Bytes, alt_text: str | None = None) -> Figure:
        """Keep a picture for OCR and for viewing, and return its figure."""
        name = posixpath.basename(name)
        self.pictures.setdefault(name, load)
        kind = "image/" + name.rpartition(".")[2].lower().replace("jpg", "jpeg")[:10]
        return Figure(name=name, mime_type=kind, byte_count=size, alt_text=alt_text)

    def picture(self, data: bytes, alt_text: str | None = None) -> Figure:
        """Keep the PNG or JPEG in some bytes, which may start with a format's own record."""
        starts = [(data.find(mark, 0, _HEADER_BYTES), end) for mark, end in _PICTURES.items()]
        start, extension = min((it for it in starts if it[0] >= 0), default=(0, ""))
        if not extension:
            return Figure(alt_text=alt_text)
        name = f"image-{hashlib.sha256(data).hexdigest()[:8]}{extension}"
        return self.figure(name, len(data) - start, lambda: data[start:], alt_text)

    def attach(self, name: str, load: Bytes) -> None:
        if len(self.attached) == MAX_ATTACHMENTS:
            self.warn("many_attachments", f"Only the first {MAX_ATTACHMENTS} attachments are read.")
        else:
            plain = " ".join(printable(name).replace("\\", "/").rpartition("/")[2].split())
            self.attached.append((plain[-MAX_NAME_CHARS:] or "unnamed", load))

    def contents(self, numbers: Iterable[int]) -> Iterator[bytes]:
        """Yield the bytes of these attachments, counted from 1."""
        return (self.attached[number - 1][1]() for number in numbers)

    def attachments(self) -> tuple[Attachment, ...]:
        return tuple(_attachment(name, load()) for name, load in self.attached)


_PICTURES = {b"\x89PNG\r\n": ".png", b"\xff\xd8\xff": ".jpeg"}
_HEADER_BYTES = 2000


def _attachment(name: str, data: bytes) -> Attachment:
    row = held_format(io.BytesIO(data)) or format_of(name)
    return Attachment(
        name=name,
        byte_count=len(data),
        sha256=hashlib.sha256(data).hexdigest(),
        format=row.name if row else None,
    )
