"""Outlook's MSG as the MIME message that it stands for."""

import struct
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.utils import format_datetime

import compressed_rtf

from quire_worker.compound import CompoundFile
from quire_worker.formats.mail.message import MAX_NESTING, too_nested

# The IDs of MAPI properties.
_SUBJECT, _SENT, _DELIVERED, _CREATED = 0x0037, 0x0039, 0x0E06, 0x3007
_SENDER = (0x0C1A, 0x5D01, 0x0C1F)  # A name, and then addresses from best to worst.
_RECIPIENT = (0x3001, 0x39FE, 0x3003)
_RECIPIENT_KIND, _KINDS = 0x0C15, {1: "To", 2: "Cc", 3: "Bcc"}
_TEXT, _RTF, _HTML = 0x1000, 0x1009, 0x1013
_CODE_PAGE, _BODY_CODE_PAGE = 0x3FFD, 0x3FDE
_DATA, _FILE_NAMES = 0x3701, (0x3707, 0x3704, 0x3001)
_CODECS = {20866: "koi8-r", 50220: "iso2022-jp", 51932: "euc-jp", 54936: "gb18030"}
_TIME_ZERO = datetime(1601, 1, 1, tzinfo=UTC)


class _Item:
    """A message, recipient or attachment: a folder of streams."""

    def __init__(self, file: CompoundFile, folder: str, header_bytes: int, page: int) -> None:
        self.file, self.folder = file, folder
        table = file.read(f"{folder}__properties_version1.0")[header_bytes:]
        records = struct.iter_unpack("<HHIQ", table[: len(table) // 16 * 16])
        self.numbers = {
            key: value % 2**32 if kind == 3 else value for kind, key, _, value in records
        }
        self.page = self.numbers.get(_CODE_PAGE) or page

    def data(self, key: int, kind: str = "0102") -> bytes:
        return self.file.read(f"{self.folder}__substg1.0_{key:04X}{kind}")

    def text(self, key: int) -> str:
        if wide := self.data(key, "001F"):
            return wide.decode("utf-16-le", "replace").rstrip("\0")
        return _decoded(self.data(key, "001E"), self.page)

    def line(self, key: int) -> str:
        return " ".join(self.text(key).split())

    def person(self, keys: tuple[int, ...]) -> str:
        name, *addresses = map(self.line, keys)
        address = next((it for it in addresses if "@" in it), "")
        quoted = name.replace('"', "'").replace("\\", "")
        return (
            f'"{quoted}" <{address}>' if address and name not in ("", address) else address or name
        )

    def children(self, prefix: str) -> list["_Item"]:
        start = self.folder + prefix
        found = (
            it for it in self.file.paths if it.startswith(start) and "/" not in it[len(start) :]
        )
        return [_Item(self.file, f"{folder}/", 8, self.page) for folder in sorted(found)]


def message_of(data: bytes) -> EmailMessage:
    return _message(_Item(CompoundFile.holding("msg", data), "", 32, 1252), 0)


def _message(item: _Item, depth: int) -> EmailMessage:
    if depth > MAX_NESTING:
        raise too_nested()
    message = EmailMessage()
    people: dict[str, list[str]] = {"From": [item.person(_SENDER)]}
    for recipient in item.children("__recip_version1.0_"):
        kind = _KINDS.get(recipient.numbers.get(_RECIPIENT_KIND, 1) & 3, "To")
        people.setdefault(kind, []).append(recipient.person(_RECIPIENT))
    for name, listed in people.items():
        message.set_raw(name, ", ".join(listed))
    message["Subject"] = item.line(_SUBJECT)
    if ticks := next(filter(None, map(item.numbers.get, (_SENT, _DELIVERED, _CREATED))), 0):
        with suppress(OverflowError):
            message["Date"] = format_datetime(_TIME_ZERO + timedelta(microseconds=ticks // 10))
    _set_body(message, item)
    for attached in item.children("__attach_version1.0_"):
        name = next(filter(None, map(attached.line, _FILE_NAMES)), "")
        folder = f"{attached.folder}__substg1.0_{_DATA:04X}000D/"
        if f"{folder}__properties_version1.0" in item.file.paths:
            message.add_attachment(_message(_Item(item.file, folder, 24, item.page), depth + 1))
        else:
            message.add_attachment(
                attached.data(_DATA), "application", "octet-stream", filename=name
            )
    return message


def _set_body(message: EmailMessage, item: _Item) -> None:
    page = item.numbers.get(_BODY_CODE_PAGE, item.page)
    if html := item.text(_HTML) or _decoded(item.data(_HTML), page):
        message.set_content(html, "html")
    elif (text := item.text(_TEXT)) or not item.data(_RTF):
        message.set_content(text)
    else:
        message.set_content(compressed_rtf.decompress(item.data(_RTF)), "text", "rtf")


def _decoded(data: bytes, page: int) -> str:
    name = _CODECS.get(page, f"iso8859-{page - 28590}" if 28590 < page < 28606 else f"cp{page}")
    try:
        return data.decode(name, "replace").rstrip("\0")
    except LookupError:
        return data.decode("cp1252", "replace").rstrip("\0")
