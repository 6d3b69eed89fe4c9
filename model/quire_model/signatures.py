"""What a file holds, by the marks at its two ends. Nothing is parsed, so the front may ask.

Only a sure sign counts. Text has none, and the old Office formats share one: their readers tell
them apart.
"""

import os
import re
from typing import BinaryIO

from quire_model.formats import Format, format_named

HEAD_BYTES = 128
TAIL_BYTES = 2**17  # A zip's directory, with the names of its first parts, unless it has thousands.

_OPEN_DOCUMENT = rb"PK\x03\x04.{26}mimetypeapplication/vnd\.oasis\.opendocument\."
_HEADS = {
    "pdf": rb"%PDF-\d",
    "rtf": rb"\{\\rtf",
    "image": rb"\x89PNG\r\n|\xff\xd8\xff|II\*\0|MM\0\*|RIFF.{4}WEBP|.{4}ftyp(?:hei[cx]|mif1)",
    "odt": _OPEN_DOCUMENT + rb"text",
    "ods": _OPEN_DOCUMENT + rb"spreadsheet",
    "odp": _OPEN_DOCUMENT + rb"presentation",
    "epub": rb"PK\x03\x04.{26}mimetypeapplication/epub",
}
_MAIN_PARTS = {
    "docx": b"word/document.xml",
    "xlsx": b"xl/workbook.xml",
    "xlsb": b"xl/workbook.bin",
    "pptx": b"ppt/presentation.xml",
}
SIGNED = frozenset((*_HEADS, *_MAIN_PARTS))


def held_format(stream: BinaryIO) -> Format | None:
    stream.seek(0)
    head = stream.read(HEAD_BYTES)
    for name, pattern in _HEADS.items():
        if re.match(pattern, head, re.DOTALL):
            return format_named(name)
    if head.startswith(b"PK\x03\x04"):
        stream.seek(max(stream.seek(0, os.SEEK_END) - TAIL_BYTES, 0))
        tail = stream.read(TAIL_BYTES)
        # An embedded file that is stored uncompressed shows the names of its own parts.
        named = [name for name, part in _MAIN_PARTS.items() if part in tail]
        if len(named) == 1:
            return format_named(named[0])
    return None
