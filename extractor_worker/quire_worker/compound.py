"""The compound file, in which Office 97-2003, Outlook and embedded objects keep their streams."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import olefile

from quire_model.errors import Code, QuireError
from quire_model.parts import Metadata
from quire_worker.flow.spans import printable
from quire_worker.ooxml.package import COMPOUND_FILE_SIGNATURE, damaged, encrypted

_MAIN_STREAMS = {
    "WordDocument": "doc",
    "Workbook": "xls",
    "Book": "xls",
    "PowerPoint Document": "ppt",
    "__properties_version1.0": "msg",
}
_KINDS = {"doc": "a Word document", "xls": "a workbook", "ppt": "a presentation", "msg": "a mail"}
_FAULTS = (struct.error, LookupError, ValueError, OverflowError, zlib.error, RecursionError)


@contextmanager
def worded_faults(*others: type[Exception]) -> Iterator[None]:
    """Records that point outside their stream fail in these ways."""
    faults: tuple[type[Exception], ...] = (*_FAULTS, *others, olefile.olefile.OleFileError)
    try:
        yield
    except faults:
        raise damaged("its records do not fit together") from None


class CompoundFile:
    def __init__(self, data: bytes) -> None:
        self._size = len(data)
        with worded_faults(OSError):  # No disk is involved: olefile words some damage so.
            self._file = olefile.OleFileIO(io.BytesIO(data))
            self.paths = {"/".join(path) for path in self._file.listdir(storages=True)}
        self.kind = next((it for name, it in _MAIN_STREAMS.items() if name in self.paths), None)

    @classmethod
    def holding(cls, kind: str, data: bytes) -> "CompoundFile":
        file = cls(data)
        if "EncryptedPackage" in file.paths:
            raise encrypted()
        if file.kind is None:
            raise damaged("its main stream is missing")
        if file.kind != kind:
            raise QuireError(
                Code.OFFICE_WRONG_TYPE,
                f"The file is {_KINDS[file.kind]}, not {_KINDS[kind]}. Rename it to end in "
                f".{file.kind}.",
            )
        return file

    def read(self, path: str) -> bytes:
        """Return a stream, which is empty if the file does not have it."""
        if path not in self.paths or self._file.get_type(path) != olefile.STGTY_STREAM:
            return b""
        if self._file.get_size(path) > self._size:  # Its sectors would go round in a loop.
            raise damaged("it is cut short")
        with worded_faults():
            return bytes(self._file.openstream(path).read())

    def metadata(self) -> Metadata:
        with suppress(*_FAULTS, OSError, TypeError):
            found = self._file.getproperties("\x05SummaryInformation")
            page = f"cp{found.get(1, 1252) % 2**16}"
            title, author = (
                it.decode(page, "replace") if isinstance(it := found.get(key), bytes) else it
                for key in (2, 4)
            )
            return Metadata(title=_property(title), author=_property(author))
        return Metadata()


def _property(value: object) -> str | None:
    return (printable(value).strip()[:1000] or None) if isinstance(value, str) else None


def unwrapped(name: str, data: bytes) -> tuple[str, bytes]:
    """Return the name and bytes of the file that an embedded object holds."""
    if not data.startswith(COMPOUND_FILE_SIGNATURE):
        return name, data
    with suppress(QuireError, *_FAULTS):
        file, stem = CompoundFile(data), name.rpartition(".")[0]
        if file.kind:
            return f"{stem}.{file.kind}", data
        for stream in ("Package", "package_stream", "CONTENTS"):
            if inner := file.read(stream):
                return stem, inner
        if native := file.read("\x01Ole10Native"):
            label, _, rest = native[6:].split(b"\0", 2)
            start = 12 + struct.unpack_from("<I", rest, 4)[0]  # After a temporary path.
            size = struct.unpack_from("<I", rest, start - 4)[0]
            return label.decode("cp1252", "replace"), rest[start : start + size]
    return name, data
